import contextlib
import copy
import gzip
import io
import json
import struct
from collections import defaultdict

import pytest

from juryroom import JuryroomError
from juryroom.files import limits
from juryroom.files.logs import read_log, tool_of
from juryroom.files.logs.inspect_ai import zipfile

NAN = float("nan")
KEY = "sk-" + "a1" * 12


def upload(content, name="log"):
    source = io.BytesIO(content if isinstance(content, bytes) else json.dumps(content).encode())
    source.name = name
    return source


def lines(*values):
    return "\n".join(map(json.dumps, values)).encode()


def read(content, **options):
    return read_log(upload(content), **options)


def column(log, name):
    return [record.get(name) for _, record in log.records]


def verdicts(log):
    """For each criterion and rater, the values in order, with the status in place of a missing one."""
    found = defaultdict(list)
    for _, record in log.records:
        if "rater" in record:
            assert ("value" in record) == (record["status"] == "rated")
            found[record["criterion"], record["rater"]].append(record.get("value", record["status"]))
    return dict(found)


def noted(log, words):
    return any(words in note for note in log.notes)


@pytest.fixture
def store(workspace, file):
    def load(log):
        workspace.import_ratings(file(lines(*(r for _, r in log.records if "rater" in r)), "ratings.jsonl"), "s")
        scores = workspace.scores("s", by="rater").dropna(subset="value")
        return {row.group: row.value for row in scores.itertuples()}

    return load


# Real logs


def test_inspects_two_formats_give_its_own_means_two_disagreements_and_two_missing_verdicts(shared, store, workspace):
    packed, plain = (read_log(shared / "data/peer-files" / f"inspect_small.{end}") for end in ("eval", "json"))
    assert (packed.tool, packed.records, packed.notes) == ("Inspect AI", plain.records, plain.notes)
    assert store(packed) == pytest.approx({"openai-api/mock/judge-strict": 0.7, "openai-api/mock/judge-lenient": 0.875})
    queue = workspace.disagreements("s")
    assert list(zip(queue.question_id, queue.no_verdict, strict=True)) == [("q3", 0), ("q4", 0), ("q5", 1), ("q5", 1)]
    assert packed.records[0] == (
        1,
        {
            "question_id": "007", "question": "What is 3 plus 4?", "references": ["7"], "repeat": 1,
            "tags": ["formality: neutral", "family: f1"], "agent": "openai-api/mock/agent",
            "answer": "The answer is 7.", "answer_status": "answered", "criterion": "correct", "scale": "pass/fail",
            "rater": "openai-api/mock/judge-strict", "rater_kind": "judge", "value": "1", "status": "rated",
            "justification": "The number matches the reference.\n\nGRADE: C",
            "input_tokens": 4, "output_tokens": 4, "seconds": 0.427,
        },
    )  # fmt: skip


def test_promptfoos_judges_meet_on_one_criterion_and_its_failed_ones_score_nothing(shared, store, workspace):
    log = read_log(shared / "data/peer-files/promptfoo_results.json")
    assert store(log) == pytest.approx({"openai:chat:judge-strict": 7 / 12, "openai:chat:judge-lenient": 10 / 12})
    assert list(workspace.disagreements("s", criterion="correct").question_id) == ["q3", "q4", "q6"]
    assert verdicts(log)["rubric 2", "openai:chat:judge-echo (garbled)"] == ["unreadable"] * 2
    assert column(log, "repeat")[:4] == [1, 1, 2, 2]
    assert "127.0.0.1" not in str(log)


def test_lm_evals_filters_are_raters_of_one_answer(shared):
    log = read_log(shared / "data/peer-files/lm_eval_samples.jsonl")
    assert verdicts(log) == {
        ("correct", "exact_match (strict)"): ["1", "1", "unreadable", "0", "1"],
        ("correct", "exact_match (loose)"): ["1", "1", "1", "0", "1"],
    }
    assert column(log, "question_id")[::2] == ["007", "q2", "q3", "q4", "q5"]
    assert noted(log, "its own mean is 0.6") and noted(log, '"unnamed agent"')


# Inspect AI


def sample(key, scores=None, answer="Paris", **more):
    choices = [{"message": {"content": answer}, "stop_reason": more.pop("stop", "stop")}]
    scores = {name: s if isinstance(s, dict) and "value" in s else {"value": s} for name, s in (scores or {}).items()}
    return {"id": key, "epoch": 1, "input": f"Question {key}?", "target": "Paris", "scores": scores,
            "output": {"choices": choices}} | more  # fmt: skip


def scorer(name, metric="accuracy", **options):
    return {"name": name, "options": options, "metrics": [{"name": f"inspect_ai/{metric}"}]}


def inspect_log(samples, scorers=(), model="bot", **run):
    run = {"model": model, "scorers": list(scorers), "dataset": {"samples": len(samples)}} | run
    return {"version": 2, "status": "success", "eval": run, "samples": samples}


def archive(log, method=zipfile.ZIP_ZSTANDARD, finished=True):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as file:
        file.writestr("_journal/start.json", json.dumps({"version": 2, "eval": log["eval"]}))
        for one in reversed(log["samples"]):
            file.writestr(f"samples/{one['id']}_epoch_{one['epoch']}.json", json.dumps(one))
        if finished:
            file.writestr("header.json", json.dumps(log | {"samples": None}))
    return packed.getvalue()


JUDGED = inspect_log(
    [
        sample("a", {"model_graded_qa": "C", "model_graded_qa1": "N"}, metadata={"level": "easy"}),
        sample("b", {"model_graded_qa": NAN, "model_graded_qa1": {"value": NAN, "reason": "scoring_failed"}}),
        sample(
            "c",
            {
                "model_graded_qa": {"value": "I", "explanation": "Grade not found in model output: hm"},
                "model_graded_qa1": {"value": NAN, "reason": "excluded"},
            },
        ),
    ],
    [scorer("model_graded_qa", model="x"), scorer("model_graded_qa", model={"model": "y", "api_key": KEY})],
)


@pytest.mark.parametrize("method", [None, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
def test_a_missing_grade_is_never_a_zero(method):
    log = read(archive(JUDGED, method) if method else JUDGED)
    assert verdicts(log) == {
        ("correct", "x"): ["1", "unreadable", "unreadable"],
        ("correct", "y"): ["0", "failed", "skipped"],
    }
    assert [position for position, _ in log.records] == [1, 1, 2, 2, 3, 3]


def test_partial_credit_is_a_half(store):
    log = read(inspect_log([sample("a", {"judge": "P", "match": "C"}), sample("b", {"judge": "C", "match": "I"})]))
    assert set(column(log, "scale")) == {"0 to 1"}
    assert store(log) == pytest.approx({"judge": 0.75, "match": 0.5})


def test_scores_of_other_things_get_criteria_of_their_own():
    first = {"f1": 1.0, "ok": True, "refused": False, "grade": "C", "parts": {"style": 4, "safe": True}, "many": [1]}
    second = {"f1": 0.0, "ok": 0.0, "refused": True, "grade": "A", "parts": NAN, "never": NAN}
    scorers = [scorer("f1", "mean"), scorer("ok"), scorer("refused", "mean"), scorer("grade")]
    log = read(inspect_log([sample("a", first), sample("b", second)], scorers))
    assert verdicts(log) == {
        ("f1", "f1"): ["1", "0"],
        ("correct", "ok"): ["1", "0"],
        ("refused", "refused"): ["0", "1"],
        ("grade", "grade"): ["C", "A"],
        ("style", "parts"): ["4", "unreadable"],
        ("safe", "parts"): ["1", "unreadable"],
    }
    assert noted(log, "lists: many") and noted(log, "no verdict at all: never")


def test_a_criterion_is_shared_only_by_scorers_that_measure_alike():
    scorers = [scorer("rate", "mean", grader=name) for name in "xy"] + [scorer("of", "mean", what=n) for n in "pq"]
    scores = {"rate": 4, "rate1": 2, "of": 3, "of1": 5, "one": {"score": 0.5}, "two": {"score": 7}}
    assert list(verdicts(read(inspect_log([sample("a", scores)], scorers)))) == [
        ("rate", "rate"), ("rate", "rate1"), ("of", "of"), ("of1", "of1"), ("score", "one"), ("score (two)", "two"),
    ]  # fmt: skip


def test_each_vote_of_a_panel_is_a_rater():
    panel = {"votes": ["C", "I", None], "failures": [{"index": 2, "reason": "grader_failed"}]}
    scores = {"model_graded_qa": {"value": NAN, "metadata": {"panel": panel}}, "model_graded_fact": "C"}
    scorers = [scorer("model_graded_qa", model=["x", "y", "z"]), scorer("model_graded_fact")]
    log = read(inspect_log([sample("a", scores)], scorers, model_roles={"grader": {"model": "x"}}))
    assert verdicts(log) == {
        ("correct", "x (model_graded_qa vote 1)"): ["1"],
        ("correct", "y"): ["0"],
        ("correct", "z"): ["unreadable"],
        ("correct", "x (model_graded_fact)"): ["1"],
    }


def test_an_error_is_the_agents_or_a_scorers():
    scoring, error = {"event": "span_begin", "type": "scorer", "id": "s", "name": "match"}, {"event": "error"}
    samples = [
        sample("a", {"match": "I"}, error={"message": f"401 for {KEY}\nTraceback"}, events=[error, scoring]),
        sample("b", {"match": "C"}, error={"message": "Timeout()"}, events=[scoring, error]),
        sample("c", error={"message": "CancelledError()"}),
        sample("d", stop="max_tokens"),
        sample("e", {"match": "I"}, invalidation={"author": "me"}),
    ]
    log = read(inspect_log(samples, [scorer("match"), scorer("model_graded_qa", model="x")]))
    assert verdicts(log) == {("correct", "match"): ["1"], ("correct", "x"): ["failed"]}
    assert column(log, "answer_status") == ["failed", "answered", "answered", "cut off"]
    assert column(log, "answer")[0] == "401 for [removed]"
    assert noted(log, "Left out 2 samples")


def test_chat_input_choices_and_attachments():
    chat = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "attachment://h"}, {"type": "image", "image": "…"}]},
    ]
    reply = [{"type": "reasoning", "reasoning": "hm"}, {"type": "text", "text": "B"}]
    one = sample("a", answer=reply, input=chat, attachments={"h": "Which?"}, choices=["x", "y"], target=["B", "A"])
    first, second = (record for _, record in read(inspect_log([one, sample("b", choices=["x", "y"])])).records)
    assert [first[name] for name in ("question", "context", "choices", "references", "answer")] == [
        "Which?\n[image]", "Be brief.", ["x", "y"], ["B", "A"], "B",
    ]  # fmt: skip
    assert (second.get("choices"), second["context"]) == (None, "A) x\nB) y")


def test_two_models_share_questions_that_inspect_numbered_after_a_shuffle(store, workspace):
    for model, order in (("one", "xy"), ("two", "yx")):
        samples = [sample(n, {"match": "C"}, input=asked) for n, asked in enumerate(order, start=1)]
        store(read(inspect_log(samples, model=model)))
    assert len(workspace.questions("s")) == 2
    twins = [sample(1, input="x"), sample(2, input="x", target="other"), sample(3)]
    assert column(read(inspect_log(twins)), "question_id") == ["1", "2", None]
    assert column(read(inspect_log([sample(10), sample(9)])), "question_id") == ["9", "10"]


def test_an_edited_score_is_pointed_out():
    log = read(inspect_log([sample("a", {"match": {"value": "C", "history": [{"value": "I"}, {"value": "C"}]}})]))
    assert verdicts(log) == {("correct", "match"): ["1"]} and noted(log, "edited after the run")


def test_an_unfinished_run_says_so():
    log = read(archive(inspect_log([sample("a", {"match": "C"})], dataset={"sample_ids": ["a", "b"]}), finished=False))
    assert noted(log, "did not finish") and noted(log, "1 of the 2 samples")
    with pytest.raises(JuryroomError, match="holds no finished samples"):
        read(inspect_log([]))


def test_an_archive_that_unpacks_too_far_is_refused_whatever_it_declares(monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 2**20)
    packed = archive(inspect_log([sample("a", answer="x" * 2**21)]), finished=False)
    with pytest.raises(JuryroomError, match="more than 1 MB"):
        read(packed)
    size_at = packed.rindex(b"PK\x01\x02") + 24
    with pytest.raises(JuryroomError, match="damaged"):
        read(packed[:size_at] + struct.pack("<I", 100) + packed[size_at + 4 :])


@pytest.mark.parametrize("reducer", ["max", "pass_at_2", "mean"])
def test_a_reducer_other_than_the_mean_is_reported_with_inspects_figure(reducer):
    epochs = [sample("a", {"match": value}, epoch=n) for n, value in enumerate("CII", start=1)]
    result = {"name": "match", "scorer": "match", "reducer": reducer, "metrics": {"accuracy": {"value": 1.0}}}
    log = read(inspect_log(epochs, config={"epochs_reducer": [reducer]}) | {"results": {"scores": [result]}})
    assert noted(log, f"(match accuracy 1.00), which reduces each sample's epochs with {reducer}") == (
        reducer != "mean"
    )


def test_an_unknown_kind_of_event_is_noted():
    samples = [sample("a", {"match": "C"}, events=[{"event": "modle"}, {"event": "tool"}])]
    [note] = [note for note in read(inspect_log(samples)).notes if "unknown kind" in note]
    assert '"modle" in 1 sample' in note


def test_a_filtered_answer_and_another_models_are_not_scored_as_the_agents():
    fallback = {"model": "bot", "fallback_model": "spare"}
    judged = [{"event": "span_begin", "type": "scorer", "id": "1", "name": "match"}]
    judged.append({"event": "model", "model": "bot", "output": {"fallback": fallback}})
    samples = [
        sample("a", {"match": "I"}, "Blocked by policy", stop="content_filter"),
        sample("b", {"match": "C"}, model_fallbacks=[fallback]),
        sample("c", {"match": "C"}, model_fallbacks=[fallback], events=judged),
        sample("d", {"match": "I"}, model_fallbacks=[fallback | {"model": "judge"}]),
    ]
    log = read(inspect_log(samples, model="lab/bot"))
    assert column(log, "answer_status") == ["failed", "failed", "answered", "answered"]
    assert verdicts(log) == {("correct", "match"): ["1", "0"]}
    assert "content filter" in column(log, "answer")[0] and "(spare)" in column(log, "answer")[1]
    assert noted(log, "missing from scores") and noted(log, "such as a judge's, were served by spare")


def test_inspects_target_is_a_letter_also_where_a_choice_is(workspace):
    workspace.import_results(upload(inspect_log([sample("a", choices=["H", "He", "B"], target="B")])), "s")
    assert workspace.questions("s").references[0] == ["He"]


# promptfoo


def check(kind, passed=True, score=None, reason="Why", failed=False, **assertion):
    return {"pass": passed, "score": int(passed) if score is None else score, "reason": reason,
            "metadata": {"graderError": failed}, "assertion": {"type": kind} | assertion}  # fmt: skip


def row(*checks, test=0, column=0, provider="bot", prompt="{{q}}", **more):
    return {
        "promptIdx": column, "testIdx": test, "provider": {"id": provider}, "prompt": {"label": prompt, "raw": "Q"},
        "vars": {"q": f"Question {test}?"}, "testCase": {}, "response": {"output": "Paris"},
        "gradingResult": {"componentResults": list(checks)},
    } | more  # fmt: skip


def results(*rows):
    return {"evalId": "e", "results": {"version": 3, "results": list(rows)}}


def test_assertions_share_a_criterion_only_where_they_judge_the_same_thing():
    asserted = row(
        check("llm-rubric", value="Is right", metric="strict"),
        check("llm-rubric", False, value="Is right", metric="lenient", provider={"id": "y"}),
        check("llm-rubric", value="Is short"),
        check("llm-rubric", False, value="Is kind", metric="tone"),
        check("contains", value="P"),
        check("contains", False, value="Z"),
        check("latency"),
        testCase={"options": {"provider": "x"}},
    )
    assert verdicts(read(results(asserted))) == verdicts(read(lines(asserted))) == {
        ("correct", "x"): ["1"], ("correct", "y"): ["0"], ("rubric 2", "x"): ["1"], ("tone", "x"): ["0"],
        ("correct", "contains"): ["0"], ("latency", "latency"): ["1"],
    }  # fmt: skip


def test_a_score_is_kept_beside_its_pass_and_a_weightless_pass_is_no_verdict():
    log = read(results(row(check("llm-rubric", score=0.7), check("javascript", score=0, weight=0, metric="m"))))
    assert verdicts(log) == {
        ("correct", "llm-rubric"): ["1"],
        ("correct score", "llm-rubric"): ["0.7"],
        ("m score", "javascript"): ["0"],
    }


def test_a_set_of_judges_is_its_votes_and_a_set_of_rules_is_one_verdict():
    judges = [check("llm-rubric", provider="x"), check("llm-rubric", False, provider="y")]
    rules = [check("contains", value="a"), check("contains", False, value="b")]
    sets = [[{"pass": True, "score": 1, "componentResults": parts}, *parts] for parts in (judges, rules)]
    assert verdicts(read(results(row(*sets[0], *sets[1])))) == {
        ("correct", "x"): ["1"], ("correct", "y"): ["0"], ("correct", "assert-set"): ["1"],
    }  # fmt: skip


def test_promptfoos_failures_stay_failures():
    rubric = {"assert": [{"type": "llm-rubric"}]}
    log = read(
        results(
            row(check("llm-rubric", False, reason="The server is down", failed=True)),
            row(check("llm-rubric", False, reason="Could not extract JSON from llm-rubric response"), test=1),
            row(test=2, failureReason=2, error="The judge threw", testCase=rubric),
            row(check("llm-rubric", False), test=3, failureReason=1, error="Why"),
            row(check("python", False, reason="Python code execution failed: x"), test=4),
            row(test=5, failureReason=2, response={"error": "HTTP 500"}, testCase=rubric),
        )
    )
    assert verdicts(log) == {
        ("correct", "llm-rubric"): ["failed", "unreadable", "failed", "0"],
        ("correct", "python"): ["failed"],
    }
    assert log.records[-1] == (
        6,
        {"question": "Question 5?", "agent": "bot", "repeat": 1, "answer": "HTTP 500", "answer_status": "failed"},
    )


def test_each_provider_and_prompt_is_an_agent_and_a_test_run_again_is_a_repeat():
    again = row(test=1, vars={"q": "Question 0?"})
    both = results(row(), row(column=1, prompt="Say {{q}}"), row(column=2), again)
    assert column(read(both), "agent") == ["bot / prompt 1", "bot / prompt 2", "bot / prompt 1 #2", "bot / prompt 1"]
    assert column(read(both), "repeat") == [1, 1, 1, 2]
    assert column(read(results(row()), agent="mine"), "agent") == ["mine"]
    with pytest.raises(JuryroomError, match=r"several agents.*Leave out --agent"):
        read(both, agent="mine")


def test_a_var_that_the_prompt_shows_is_no_reference():
    given = {"question": "Why?", "answer": "So"}
    assert column(read(results(row(vars=given))), "references") == [["So"]]
    shown = read(results(row(vars=given, prompt="{{question}} {{ answer }}")))
    assert (column(shown, "references"), column(shown, "context")) == ([None], ["answer: So"])


def test_keys_and_headers_reach_no_record():
    judge = {"id": "https://me:hunter22@host/v1?key=hunter22", "config": {"apiKey": "hunter22"}}
    log = read(
        results(
            row(
                check("llm-rubric", False, reason='API error {"headers": {"x": "hunter22"}}', provider=judge),
                provider="https://host/chat?api_key=hunter22",
                vars={"q": "Why?", "apiKey": "hunter22", "other": KEY},
                testCase={"metadata": {"token": "hunter22", "note": KEY, "http": {"headers": {"a": "hunter22"}}}},
            ),
            row(test=1, response={"error": "Refused Authorization: Bearer hunter22"}),
        )
    )
    assert "hunter22" not in str(log) and KEY not in str(log)


# lm-evaluation-harness


def generated(number, reply="4", **more):
    return {
        "doc_id": number, "doc": {"question": f"Question {number}?"}, "target": "4",
        "arguments": {"gen_args_0": {"arg_0": "Examples, then the question", "arg_1": {}}},
        "resps": [[reply]], "filtered_resps": [reply],
    } | more  # fmt: skip


def chosen(number, choices, best, target, prompt="Pick", **more):
    scores = [[str(-1 if index == best else -10), "False"] for index in range(len(choices))]
    arguments = {f"gen_args_{n}": {"arg_0": prompt, "arg_1": f" {choice}"} for n, choice in enumerate(choices)}
    return (
        generated(number, target=target, arguments=arguments, resps=[[s] for s in scores], filtered_resps=scores) | more
    )


def test_metrics_that_are_not_right_or_wrong_stay_apart():
    first = generated(0, target="['4', 'four']", exact_match=1.0, f1=1.0, bleu=["4", "4"])
    log = read(lines(first, generated(1, exact_match=NAN, f1=0.25, bleu=["4", "4"])), agent="bot")
    assert verdicts(log) == {("correct", "exact_match"): ["1", "failed"], ("f1", "f1"): ["1", "0.25"]}
    assert column(log, "references")[0] == ["4", "four"]
    assert set(column(log, "agent")) == {"bot"} and set(column(log, "question_id")) == {None}
    assert noted(log, "bleu") and not noted(log, "unnamed")


def test_the_likeliest_choice_is_the_answer():
    doc = {"question": "Sky?", "choices": ["red", "blue"]}
    log = read(lines(chosen(0, "AB", 0, "1", "Sky?\nA. red\nB. blue", doc=doc, acc=0.0, acc_norm=1.0)))
    assert verdicts(log) == {("correct", "acc"): ["0"], ("acc_norm", "acc_norm"): ["1"]}
    assert [column(log, name)[0] for name in ("answer", "choices", "references")] == ["red", ["red", "blue"], ["blue"]]


@pytest.mark.parametrize(("best", "acc", "references"), [(0, 1.0, ["1"]), (1, 1.0, ["0"]), (2, 0.0, None)])
def test_a_numeric_target_is_read_as_the_logged_score_implies(best, acc, references):
    assert column(read(lines(chosen(0, "102", best, "1", acc=acc))), "references") == [references]


def test_an_older_harness_lists_its_arguments():
    rows = [generated(0, exact_match=1.0), chosen(1, "xy", 0, 1, acc=0.0)]
    for row in rows:
        older = row | {"arguments": [list(request.values()) for request in row["arguments"].values()]}
        assert read(lines(older)).records == read(lines(row)).records


def test_all_of_a_row_that_the_prompt_shows_is_kept():
    doc = {"question": {"stem": "Who won?"}, "sentence": "Ann beat Bob.", "support": ["They ran.", "It rained."]}
    doc |= {"answer": "Ann beat", "explanation": "She was faster.", "subject": "a race"}
    prompt = "On a race. It rained. They ran.\nAnn beat Bob.\nQ: Who won?"
    log = read(lines(chosen(0, ["Ann", "Bob"], 0, "0", prompt, doc=doc, acc=1.0)))
    assert column(log, "question") == ["Who won?"]
    assert column(log, "context") == ["It rained.\n\nThey ran.\n\nAnn beat Bob."]


def test_a_signed_metric_has_a_numeric_scale(workspace):
    rows = (generated(n, bleu_diff=value) for n, value in enumerate([-6.5, 1, 2, 3, 40.5]))
    workspace.import_results(upload(lines(*rows)), "s")
    assert (workspace.criteria("s").scale[0], workspace.scores("s").value[0]) == ("numeric, -7 to 41", 8)
    workspace.import_results(upload(lines(generated(9, bleu_diff=0))), "s", scale="bleu_diff=-100 to 100")
    assert workspace.criteria("s").scale[0] == "numeric, -100 to 100"


def test_lm_eval_files_without_answers_or_with_several_runs_are_refused():
    two_prompts = chosen(0, "ab", 0, "0")
    two_prompts["arguments"]["gen_args_1"]["arg_0"] = "Another"
    for line in (chosen(0, "a", 0, "a"), two_prompts, generated(0, arguments={"gen_args_0": {"arg_0": "Text"}})):
        with pytest.raises(JuryroomError, match="likelihood of a given text"):
            read(lines(line))
    with pytest.raises(JuryroomError, match="several tasks or runs"):
        read(lines(generated(0, filter="none"), generated(0, filter="none")))


# Label Studio


def label(name, form, value, to="answer"):
    field = {"pairwise": "selected", "textarea": "text"}.get(form, form)
    return {"from_name": name, "to_name": to, "type": form, "value": {field: value}}


def annotation(who, *labels, **more):
    return {"completed_by": who, "result": list(labels)} | more


TASKS = [
    {
        "id": 51,
        "annotations": [
            annotation(1, label("correct", "choices", ["Yes"]), label("why", "textarea", ["Fine"]), updated_at="2"),
            annotation(1, label("correct", "choices", ["No"]), updated_at="1"),
            annotation({"id": 2, "email": "b@x.org"}, label("style", "rating", 4), label("flaws", "choices", [*"ab"])),
            annotation(3, label("correct", "choices", ["No"]), was_cancelled=True),
        ],
        "drafts": [annotation(4, label("correct", "choices", ["No"]))],
        "predictions": [{"model_version": "judge", "result": [label("correct", "choices", ["No"])]}, 7],
        "data": {"question_id": "007", "question": "Sum?", "response": "", "answer": "7", "model": "bot"},
    }
]


def test_annotations_are_peoples_verdicts_and_predictions_a_judges(store, workspace):
    log = read(TASKS)
    assert verdicts(log) == {
        ("correct", "annotator 1"): ["Yes"], ("style", "b@x.org"): ["4"], ("correct", "judge"): ["No"],
    }  # fmt: skip
    first = next(record for _, record in log.records if record["rater"] == "annotator 1")
    wanted = {"question_id": "007", "answer": "", "references": ["7"], "agent": "bot", "justification": "Fine"}
    assert first | wanted == first
    assert column(log, "rater_kind") == ["human", "human", "judge"]
    assert all(noted(log, words) for words in ("skipped", "a later one", "only the id", "pair: flaws"))
    store(log)
    assert list(workspace.disagreements("s").criterion) == ["correct"]


def test_pairs_keep_their_sides(store):
    annotations = [
        annotation(1, label("better", "pairwise", "left", "better"), label("style", "rating", 2, "answer2")),
        annotation(2, label("better", "pairwise", "left", "answer2,answer1")),
        annotation(
            3, label("better", "pairwise", "none", "better"), label("kinder", "choices", ["Answer 2"], "prompt")
        ),
    ]
    data = {"prompt": "Sum?", "answer1": "7", "answer2": "8", "model1": "x", "model2": "y"}
    log = read([{"annotations": annotations, "data": data}])
    assert verdicts(log) == {
        ("better", "annotator 1"): ["A"], ("better", "annotator 2"): ["B"], ("better", "annotator 3"): ["skipped"],
        ("kinder", "annotator 3"): ["B"], ("style", "annotator 1"): ["2"],
    }  # fmt: skip
    assert [column(log, name)[0] for name in ("agent_a", "answer_a", "agent_b", "answer_b")] == ["x", "7", "y", "8"]
    assert (column(log, "agent")[-1], column(log, "answer")[-1]) == ("y", "8")
    assert noted(log, "stood on the left")
    store(log)


def test_json_min_is_refused_with_the_way_out():
    with pytest.raises(JuryroomError, match="Export the project as JSON"):
        read([{"question": "Sum?", "correct": "Yes", "annotator": 1, "annotation_id": 1, "lead_time": 2}])


# Any log

LOGS = {
    "Inspect AI": JUDGED,
    "promptfoo": results(row(check("llm-rubric", provider={"id": "x"}), check("contains"))),
    "lm-evaluation-harness": chosen(0, "ab", 0, "0", acc=1.0, filter="none", metrics=["acc"]),
    "Label Studio": TASKS,
}


@pytest.mark.parametrize("tool", LOGS)
def test_a_log_is_known_by_its_content_even_when_cut_short(tool):
    whole = json.dumps(LOGS[tool])
    assert tool_of(upload(whole.encode("utf-16"), "x.csv")) == tool
    assert read_log(upload(gzip.compress(whole.encode()), "x.gz")).tool == tool
    with pytest.raises(JuryroomError, match="damaged or cut short"):
        read(whole[:-20].encode())


def test_a_damaged_archive_is_refused():
    packed = archive(JUDGED)
    inside = packed.index(b"samples/") + 60
    for broken in (packed[:-200], packed[:inside] + b"\xff" * 8 + packed[inside + 8 :]):
        assert tool_of(upload(broken)) == "Inspect AI"
        with pytest.raises(JuryroomError, match="damaged or cut short"):
            read(broken)


@pytest.mark.parametrize(
    "content",
    [
        b"question,answer\nWhy?,So",
        b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml",
        b"\x00\xff\xfe",
        b'{"' + b'\\"' * 100_000,
        lines({"question": "Why?", "doc_id": 1, "doc": "x", "more": {"target": 1, "arguments": 2}}),
        {"data": [{"question": "Why?"}], "annotations": []},
        [],
    ],
    ids=range(7),
)
def test_other_files_are_no_logs(content):
    assert tool_of(upload(content)) is None
    with pytest.raises(JuryroomError, match="not a log that Juryroom reads"):
        read(content)


def test_a_wrong_shape_names_its_sample():
    broken = copy.deepcopy(JUDGED)
    del broken["samples"][1]["target"]
    with pytest.raises(JuryroomError, match="sample 2 has no 'target'"):
        read(broken)
    with pytest.raises(JuryroomError, match=r"samples/b_epoch_1\.json has no 'target'"):
        read(archive(broken))


@pytest.mark.parametrize("tool", LOGS)
def test_any_wrong_shape_is_read_or_refused(tool):
    log = copy.deepcopy(LOGS[tool])

    def spoil(holder):
        for key, kept in list(holder.items() if isinstance(holder, dict) else enumerate(holder)):
            for wrong in (None, "x", NAN, True, [], [[1]], {"a": {}}):
                holder[key] = wrong
                with contextlib.suppress(JuryroomError):
                    verdicts(read(log))
            holder[key] = kept
            if isinstance(kept, dict | list):
                spoil(kept)

    spoil(log)
