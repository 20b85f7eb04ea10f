"""Other tools' real logs, imported as they are, against the counts that come with them."""

import json
from collections import Counter

import pytest

from juryroom.domain.chat_formats import read_messages

FILES = [
    "tau-airline/gpt-4o-airline.json.gz",
    *(f"agent-logs/{name}" for name in (
        "inspect_browser.json.gz", "atif_openhands.json", "atif_terminus/trajectory.json", "swe_agent.traj.gz",
        "langfuse_openai_responses.json", "langfuse_anthropic_blocks.json", "tau2_telecom.json.gz",
    )),
    *(f"otel-traces/{name}" for name in (
        "genai_messages.jsonl.gz", "openinference_rag.json", "openinference_tools.json.gz",
        "tempo_genai_indexed.json.gz",
    )),
    "healthbench-graded/judge_responses.jsonl.gz",
    "healthbench-graded/simple_evals_allresults.json.gz",
]  # fmt: skip


@pytest.fixture
def written(workspace, tmp_path):
    def export(kind, set_name="s"):
        getattr(workspace, f"export_{kind}")(path := tmp_path / f"{set_name}-{kind}.jsonl", set_name)
        return [json.loads(line) for line in path.read_bytes().splitlines()]

    return export


@pytest.fixture
def real(shared, workspace, written):
    """The answers as they are exported, with their messages read again, and what is expected of the file."""

    def load(path):
        folder, _, name = path.partition("/")
        workspace.import_results(shared / "data" / path, "s")
        expected = json.loads((shared / "data" / folder / "expected.json").read_text())
        answers = [row | {"messages": read_messages(row["messages"])} for row in written("answers")]
        return answers, expected.get(name, expected)

    return load


def tools(messages):
    return [call.name for one in messages for call in one.calls]


def counts(transcripts):
    messages = [one for transcript in transcripts for one in transcript]
    results = [one.text for one in messages if one.role == "tool"]
    ids = [[call.id for one in transcript for call in one.calls] for transcript in transcripts]
    return {
        "transcripts": len(transcripts),
        "messages": len(messages),
        "by_role": Counter(one.role for one in messages),
        "tool_calls": len(tools(messages)),
        "calls_by_tool": Counter(tools(messages)),
        "tool_calls_by_role": Counter(one.role for one in messages for _ in one.calls),
        "text_and_calls_together": sum(bool(one.text and one.calls) for one in messages),
        "messages_with_several_calls": sum(len(one.calls) > 1 for one in messages),
        "empty_tool_results": results.count(""),
        "tool_results_starting_Error": sum(text.startswith("Error") for text in results),
        "transcripts_reusing_a_call_id": sum(len(set(own)) < len(own) for own in ids),
        "last_role": Counter(transcript[-1].role for transcript in transcripts),
        "longest": max(map(len, transcripts)),
    }


@pytest.mark.parametrize("path", [path for path in FILES if any(word in path for word in ("tau", "inspect", "swe"))])
def test_transcripts_have_every_message_and_call(path, real, written):
    answers, expected = real(path)
    found = counts([row["messages"] for row in answers])
    assert found == {name: expected[name] for name in found}
    if "inspect" in path:
        assert [(row["rater"], row["value"]) for row in written("ratings")] == [("includes", "1")]
        assert (answers[0]["input_tokens"], answers[0]["output_tokens"]) == (15235, 281)
    if "tau" in path:
        assert (
            sum(not one.text and bool(one.calls) for row in answers for one in row["messages"])
            == expected["null_content"]
        )
        trials, passed = Counter(), Counter()
        for row in written("ratings"):
            trials[row["question_id"]] += 1
            passed[row["question_id"]] += int(row["value"])
        assert (len(trials), set(trials.values())) == (expected["tasks"], {expected["trials_per_task"]})
        assert passed.total() == expected["successes"]
        assert Counter(map(str, passed.values())) == expected["tasks_by_successes"]
        assert all(row["reference_material"] and not row["question"] for row in answers)


def test_atif_has_each_step_and_its_tokens(real):
    (answer,), expected = real("agent-logs/atif_openhands.json")
    roles = Counter(one.role.replace("assistant", "agent") for one in answer["messages"])
    assert roles == expected["by_source"] | {"tool": expected["observations"]}
    assert tools(answer["messages"]) == expected["tool_calls"]
    assert answer["input_tokens"] == expected["prompt_tokens_stated"]


def test_a_continued_run_is_one_answer_with_its_prompt_and_tokens_once(real, shared):
    real("agent-logs/atif_terminus/trajectory.json")
    (answer,), second = real("agent-logs/atif_terminus/trajectory.cont-1.json")
    first = json.loads((shared / "data/agent-logs/expected.json").read_text())["atif_terminus/trajectory.json"]
    roles = Counter(one.role for one in answer["messages"])
    assert roles.pop("tool") == first["observations"] + second["observations"]
    # Of the four copied steps only the prompt is in the first file. The others are the handover.
    assert roles.total() == first["steps"] + second["steps"] - 1
    assert answer["input_tokens"] == second["prompt_tokens_stated"]


@pytest.mark.parametrize(
    ("name", "tokens", "cost", "scores"),
    [
        ("openai_responses", (140, 44), 0.000632, {"toxicity": "0.8", "hallucination": "0"}),
        ("anthropic_blocks", (34, 232), 0.003582, {"correctness": "0", "hallucination": "1", "toxicity": "0"}),
    ],
)
def test_langfuse_has_each_tool_once_and_its_scores(name, tokens, cost, scores, real, written):
    (answer,), expected = real(f"agent-logs/langfuse_{name}.json")
    messages = answer["messages"]
    assert tools(messages) == [one.name for one in messages if one.role == "tool"] == expected["tools_run"]
    assert [one.role for one in messages if one.role in ("system", "user")] == ["system", "user"]
    assert answer["question"].startswith("What's the weather") and answer["answer"] == messages[-1].text.strip()
    assert (answer["input_tokens"], answer["output_tokens"], answer["cost"]) == (*tokens, cost)
    assert {row["criterion"]: row["value"] for row in written("ratings")} == scores


def test_genai_traces_are_joined_into_conversations(real):
    answers, expected = real("otel-traces/genai_messages.jsonl.gz")
    found = []
    for row in answers:
        assert row["messages"][0].role == "system"
        messages = row["messages"][1:]
        parts = Counter(
            "user:tool_call_response" if one.role == "tool" else f"{one.role}:{'tool_call' if one.calls else 'text'}"
            for one in messages
        )
        found.append({"messages_without_system": len(messages), "parts": parts})
    assert sorted(found, key=lambda one: -one["messages_without_system"]) == expected["conversations"]
    assert Counter(name for row in answers for name in tools(row["messages"])) == Counter(expected["tools_run"])


@pytest.mark.parametrize("name", ["rag.json", "tools.json.gz"])
def test_openinference_has_its_passages_and_no_doubled_call(name, real):
    (answer,), expected = real(f"otel-traces/openinference_{name}")
    assert len(answer["messages"]) == max(expected["input_messages_per_llm_span"]) + 1
    assert tools(answer["messages"]) == expected["distinct_tool_calls"]
    assert len(answer.get("passages") or ()) == expected["retrieved_passages"]
    assert answer["answer"].startswith(expected["last_llm_output_starts"])
    tokens = [answer.get(f"{side}_tokens") or 0 for side in ("input", "output")]
    assert tokens == [expected["prompt_tokens"], expected["completion_tokens"]]


def test_tempos_tokens_are_not_tripled(real):
    (answer,), expected = real("otel-traces/tempo_genai_indexed.json.gz")
    assert (answer["question"], answer["input_tokens"]) == (expected["question"].strip(), expected["input_tokens"])
    assert answer["answer"].startswith(expected["answer_starts"])
    assert tools(answer["messages"]) == expected["tools_run"]
    assert sum(one.role == "assistant" for one in answer["messages"]) == expected["model_calls"]


def scored(answers, ratings):
    weights = {(row["question_id"], one["text"]): one["weight"] for row in answers for one in row["checklist"]}
    met, most = Counter(), Counter()
    for row in ratings:
        weight = weights[row["question_id"], row["point"]]
        met[row["question_id"]] += weight * int(row["value"])
        most[row["question_id"]] += max(weight, 0)
    return weights, {key: round(met[key] / most[key], 6) for key in most}


def test_healthbench_has_every_point_with_its_weight_and_verdict(real, written):
    answers, expected = real("healthbench-graded/judge_responses.jsonl.gz")
    ratings = written("ratings")
    weights, scores = scored(answers, ratings)
    sizes, prompts = [len(row["checklist"]) for row in answers], [len(row["messages"]) - 1 for row in answers]
    found = {
        "questions": len(answers),
        "multi_turn": sum(size > 1 for size in prompts),
        "prompt_messages": sum(prompts),
        "criteria": len(weights),
        "negative_criteria": sum(weight < 0 for weight in weights.values()),
        "positive_points": sum(max(weight, 0) for weight in weights.values()),
        "negative_points": sum(min(weight, 0) for weight in weights.values()),
        "fewest_and_most_criteria": [min(sizes), max(sizes)],
        "verdict_values": Counter(str(row["value"] == "1") for row in ratings),
        "negative_criteria_met": sum(weights[r["question_id"], r["point"]] < 0 for r in ratings if r["value"] == "1"),
        "per_question": scores,
    }
    assert found == {name: expected[name] for name in found}


def test_simple_evals_results_have_their_verdicts(real, written):
    answers, expected = real("healthbench-graded/simple_evals_allresults.json.gz")
    ratings = written("ratings")
    assert (len(answers), len(ratings)) == (expected["answers"], expected["verdicts"])
    assert scored(answers, ratings)[1] == dict(expected["scores"])
    assert (answers[0]["input_tokens"], answers[0]["output_tokens"]) == (46, 1552)


@pytest.mark.parametrize("path", FILES)
def test_exports_import_again_unchanged(path, shared, workspace, written, tmp_path):
    workspace.import_results(shared / "data" / path, "s")
    answers = written("answers")
    again = workspace.import_answers(tmp_path / "s-answers.jsonl", "s")
    assert (again.added, again.changed) == (0, 0)
    workspace.import_answers(tmp_path / "s-answers.jsonl", "copy")
    assert written("answers", "copy") == answers
    if any(word in path for word in ("tau2", "inspect", "healthbench", "langfuse")):
        ratings = written("ratings")
        workspace.import_ratings(tmp_path / "s-ratings.jsonl", "copy")
        assert (written("ratings", "copy"), written("answers", "copy")) == (ratings, answers)
