"""Rows with messages, passages and points: what is stored, and that its export imports again unchanged."""

import csv
import gzip
import io
import json

import pandas as pd
import pytest

from juryroom import JuryroomError
from juryroom.domain.messages import Message, ToolCall, from_json
from juryroom.domain.records import Point
from juryroom.files import limits
from juryroom.files.checklists import read_checklist
from juryroom.files.writers import EXTENSIONS
from juryroom.store import questions


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def call(arguments='{"city": "Oslo"}'):
    function = {"name": "weather", "arguments": arguments}
    return say("assistant", None, tool_calls=[{"id": "c1", "type": "function", "function": function}])


SYSTEM, ASK, REPLY = say("system", "Be brief."), say("user", "Weather?"), say("assistant", "Rain.")
RESULT = say("tool", "wet", tool_call_id="c1", name="weather")
CHAT = [SYSTEM, ASK, call(), RESULT, REPLY]
STEPS = (
    Message("system", "Be brief."),
    Message("assistant", calls=(ToolCall("weather", '{"city": "Oslo"}', "c1"),)),
    Message("tool", "wet", name="weather", call_id="c1"),
    Message("assistant", "Rain."),
)


@pytest.fixture
def rows(file):
    return lambda *records, name="rows.jsonl": file("\n".join(map(json.dumps, records)), name)


def asked(workspace, name="s"):
    with questions.reading(workspace._database, name) as (tables, set_id):
        return [version.question for version in questions.current(tables, set_id)]


def answers(workspace, columns="text, messages"):
    with workspace._database.read() as tables:
        found = tables.records(f"SELECT {columns} FROM answers ORDER BY seq")
    return [tuple(from_json(v) if name == "messages" else v for name, v in row.items()) for row in found]


def as_csv(records, write):
    text = io.StringIO()
    writer = csv.DictWriter(text, records[0])
    writer.writeheader()
    writer.writerows({k: write(v) if isinstance(v, list) else v for k, v in row.items()} for row in records)
    return text.getvalue()


# Questions


@pytest.mark.parametrize(("column", "write"), [("input", None), ("messages", json.dumps), ("conversation", repr)])
def test_messages_as_the_question(workspace, rows, file, column, write):
    record = {column: [SYSTEM, ASK, REPLY, say("user", "Sure?")], "ideal": "Yes"}
    path = file(as_csv([record], write)) if write else rows(record)
    assert workspace.preview_import(path, "s").kind == "questions"
    workspace.import_questions(path, "s")
    [question] = asked(workspace)
    assert (question.text, question.references, question.context) == ("Sure?", ("Yes",), "")
    assert [one.role for one in question.history] == ["system", "user", "assistant"]
    assert workspace.import_questions(path, "s").unchanged == 1


def test_scripted_turns_with_their_references_and_replies(workspace, rows):
    two = {"question_id": 1, "turns": ["One?", "Two?"], "reference": ["1", "2"]}
    workspace.import_questions(rows(two, two | {"question_id": 2, "reference": ["1", ""]}), "s")
    assert [(q.text, q.turns, q.references, q.reference_material) for q in asked(workspace)] == [
        ("One?", ("Two?",), ("2",), "Reference for turn 1: 1"),
        ("One?", ("Two?",), (), "Reference for turn 1: 1"),
    ]
    replies = rows({"question_id": 1, "model_id": "m", "choices": [{"turns": ["a", "b", "c"]}]})
    assert "later replies of 1 answer" in str(workspace.import_answers(replies, "s").notes)
    assert answers(workspace) == [
        ("b", (Message("assistant", "a"), Message("user", "Two?"), Message("assistant", "b")))
    ]


def test_a_chat_file_replaces_the_context_that_an_earlier_release_made_of_it(workspace, rows):
    workspace.import_questions(rows({"id": "k", "question": "Weather?", "context": "Be brief."}), "s")
    workspace.import_questions(rows({"id": "k", "messages": [SYSTEM, ASK, REPLY]}), "s")
    [question] = asked(workspace)
    assert (question.context, question.history, question.references) == ("", STEPS[:1], ("Rain.",))


@pytest.mark.parametrize(
    ("cell", "points"),
    [
        (
            "+5 Names the dose\n-2: Invents a study\n3 items listed",
            [("Names the dose", 5), ("Invents a study", -2), ("3 items listed", 1)],
        ),
        (
            "- Is short (+1,5)\n\n2. [−3] Is rude\n* Cites Li (2020)",
            [("Is short", 1.5), ("Is rude", -3), ("Cites Li (2020)", 1)],
        ),
        ("Is short | Is kind", [("Is short", 1), ("Is kind", 1)]),
        ('["-2 is the root", {"criterion": "B", "points": -4}]', [("-2 is the root", 1), ("B", -4)]),
        ("[{'text': 'A', 'weight': 0}]", [("A", 0)]),
    ],
)
def test_checklist_cells(cell, points):
    assert read_checklist(cell) == tuple(Point(*one) for one in points)


def test_a_rubric_column_must_look_like_a_checklist(workspace, rows):
    levels = ["correctness", "1: wrong\n5: right", ["Score 1: bad", "Score 5: good"], {"score1_description": "bad"}]
    for rubric in [*levels, [{"score": 1, "description": "bad"}]]:
        done = workspace.import_questions(rows({"question": "Q?", "rubric": rubric}), "s")
        assert "does not look like a checklist" in str(done.notes) and not asked(workspace)[0].checklist
    workspace.import_questions(rows({"question": "Q?", "rubrics": [{"criterion": "A", "points": -2.5}]}), "s")
    assert asked(workspace)[0].checklist == (Point("A", -2.5),)


# Answers


def test_the_forms_of_one_transcript_are_one_answer(workspace, rows, file):
    use = {"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Oslo"}}
    blocks = [
        ASK,
        say("assistant", [use]),
        say("user", [{"type": "tool_result", "tool_use_id": "c1", "content": "wet"}]),
        REPLY,
    ]
    items = [
        {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": '{"city": "Oslo"}'},
        {"type": "function_call_output", "call_id": "c1", "output": "wet"},
        {"type": "message", **say("assistant", [{"type": "output_text", "text": "Rain."}])},
    ]
    packed = file(gzip.compress(json.dumps({"model": "m", "trajectory": CHAT}).encode()), "a.jsonl.gz")
    assert workspace.preview_import(packed, "s").kind == "answers"
    workspace.import_results(packed, "s")
    assert answers(workspace) == [("Rain.", STEPS)]
    assert [(q.text, q.history) for q in asked(workspace)] == [("Weather?", ())]
    for path in (
        rows({"model": "m", "system": "Be brief.", "messages": blocks}, name="anthropic.jsonl"),
        rows({"model": "m", "input": [SYSTEM, ASK], "output": items}, name="responses.jsonl"),
        rows({"model": "m", "messages": CHAT[:-1], "response": "Rain."}, name="apart.jsonl"),
        file(as_csv([{"model": "m", "transcript": CHAT}], json.dumps)),
    ):
        assert workspace.import_answers(path, "s").unchanged == 1, path.name


def test_arguments_keep_their_numbers_and_media_are_counted(workspace, rows):
    image = say("user", [{"type": "text", "text": "See \ud800"}, {"type": "image_url", "image_url": {"url": "data:x"}}])
    done = workspace.import_answers(rows({"messages": [image, call({"days": 3, "heat": 1.5, "id": "7"})]}), "s")
    [(status, text, messages)] = answers(workspace, "status, text, messages")
    assert (status, text, messages[0].calls[0].arguments) == ("answered", "", '{"days": 3, "heat": 1.5, "id": "7"}')
    assert "1 attachment (image: 1)" in str(done.notes) and "empty" not in str(done.notes)


def test_answers_differ_by_their_messages_and_agents_by_their_prompts(workspace, rows):
    other = [say("system", "Be long."), ASK, REPLY]
    records = [{"agent": "a", "messages": CHAT}, {"agent": "a", "messages": [SYSTEM, ASK, REPLY]}]
    assert workspace.import_answers(rows(*records, {"agent": "b", "messages": other}), "s").added == 3
    assert len(asked(workspace)) == 1
    rating = {"question": "Weather?", "answer": "Rain.", "rater": "j", "value": 1}
    workspace.import_ratings(rows(rating | {"agent": "b"}), "s")
    assert len(answers(workspace)) == 3
    with pytest.raises(JuryroomError, match="add a messages column"):
        workspace.import_ratings(rows(rating | {"agent": "a"}), "s")


def test_an_answer_that_was_stored_without_its_steps_is_not_counted_twice(workspace, rows):
    workspace.import_answers(rows({"agent": "a", "question": "Weather?", "answer": "Rain."}), "s")
    with pytest.raises(JuryroomError, match="without its steps"):
        workspace.import_answers(rows({"agent": "a", "messages": CHAT}), "s")
    assert workspace.import_answers(rows({"agent": "a", "messages": CHAT, "repeat": 2}), "s").added == 1


def test_a_system_prompt_that_holds_the_task_belongs_to_the_question(workspace, rows):
    workspace.import_answers(rows(*({"messages": [say("system", task), ASK, REPLY]} for task in "AB")), "s")
    assert [q.history[0].text for q in asked(workspace)] == ["A", "B"]
    assert answers(workspace) == [("Rain.", ())] * 2


def test_transcripts_join_the_stored_question_only_if_they_ask_it(workspace, rows):
    workspace.import_questions(rows({"id": "k", "question": "Weather?", "context": "In Oslo."}), "s")
    full = say("user", "In Oslo.\n\nWeather?")
    workspace.import_answers(rows({"messages": [full, REPLY], "answer": "Rain."}), "s")
    assert (len(asked(workspace)), answers(workspace)) == (1, [("Rain.", ())])
    with pytest.raises(JuryroomError, match="another text"):
        workspace.import_answers(rows({"id": "k", "messages": [say("user", "Time?"), REPLY]}), "s")


def test_an_answer_column_that_differs_from_the_transcript_may_be_the_reference(workspace, rows):
    path = rows({"messages": CHAT, "answer": "sun"})
    with pytest.raises(JuryroomError, match="--column answer=references"):
        workspace.import_answers(path, "s")
    workspace.import_answers(path, "s", columns={"answer": "references"})
    assert (asked(workspace)[0].references, answers(workspace)) == (("sun",), [("Rain.", STEPS)])


def test_a_simulated_user_rewards_trials_and_costs(workspace, rows):
    def episode(trial, reward):
        usage = {"prompt_tokens": 10, "completion_tokens": 0}
        facts = {"task_id": 7, "trial": trial, "reward": reward, "usage": usage, "cost": "$0.25", "latency_ms": 1500}
        return facts | {"info": {"a": 1}, "messages": [say("user", f"Hi {trial}"), REPLY]}

    path = rows(episode(0, 1.0), episode(1, 0.0))
    seen = workspace.preview_import(path, "s")
    assert (seen.kind, seen.rows["messages"].iloc[0]) == ("ratings", '2 messages. User: "Hi 0" … Assistant: "Rain."')
    done = workspace.import_results(path, "s", agent="bot")
    assert "No opening is fixed" in str(done.notes) and "cannot show" not in str(done.notes)
    assert [(q.key, q.text) for q in asked(workspace)] == [("7", "")]
    assert answers(workspace, "repeat, input_tokens, output_tokens, cost, seconds") == [
        (n, 10, 0, 0.25, 1.5) for n in (0, 1)
    ]
    assert [(s.agent, s.value) for s in workspace.scores("s").itertuples()] == [("bot", 0.5)]
    workspace.undo_import("s")
    assert not answers(workspace)


def test_a_cost_that_differs_between_raters_is_not_the_answers(workspace, file):
    done = workspace.import_ratings(file("question,answer,rater,value,cost,seconds\nQ?,A,j,1,1,2\nQ?,A,k,1,3,2"), "s")
    assert answers(workspace, "cost, seconds") == [(None, 2)] and "Left out cost" in str(done.notes)


@pytest.mark.parametrize(
    "names",
    [("question", "answer", "contexts", "ground_truth"), ("user_input", "response", "retrieved_contexts", "reference")],
)
def test_ragas_rows_have_passages_for_each_answer(workspace, rows, file, names):
    records = [dict(zip(names, ("Sky?", "Blue", [own, "x | y"], "blue"), strict=True)) | {"model": own} for own in "ab"]
    assert workspace.preview_import(rows(*records), "s").kind == "answers"
    workspace.import_answers(rows(*records), "s")
    assert [(q.context, q.references) for q in asked(workspace)] == [("", ("blue",))]
    assert [[one.text for one in own] for _, own in answers(workspace)] == [[own, "x | y", "Blue"] for own in "ab"]
    scored = [record | {"faithfulness": 0.5, "answer_relevancy": 1} for record in records]
    assert workspace.import_results(file(as_csv(scored, repr)), "s").added == 4
    assert len(answers(workspace)) == 2
    assert workspace.scores("s", criterion="faithfulness").value.tolist() == [0.5, 0.5]


# Points


def test_verdicts_on_points(workspace, rows):
    row = {"question_id": "k", "question": "Q?", "agent": "a", "answer": "A", "rater": "j"}
    path = rows(row | {"point": "Kind", "weight": 3, "value": "met"}, row | {"point": "Rude", "weight": -1, "value": 0})
    workspace.import_questions(rows({"id": "k", "question": "Q?"}, name="q.jsonl"), "s")
    assert [change.field for change in workspace.preview_import(path, "s").changes.listed] == ["checklist"]
    assert workspace.import_ratings(path, "s").added == 2
    assert asked(workspace)[0].checklist == (Point("Kind", 3), Point("Rude", -1))
    assert workspace.import_ratings(rows(row | {"point": "Rude", "value": 0}), "s").unchanged == 1
    for record, cause in (
        ({"point": "Long"}, 'has no point "Long"'),
        ({"criterion": "checklist"}, "both on a checklist's points and on whole answers"),
        ({"point": "Kind", "checklist": ["Kind", "Rude"]}, "another checklist"),
    ):
        with pytest.raises(JuryroomError, match=cause):
            workspace.import_ratings(rows(row | record | {"value": 1}), "s")
    workspace.undo_import("s", 2, later_work=True)
    assert not asked(workspace)[0].checklist


# Refusals


def test_what_is_malformed_or_too_large_stores_nothing(workspace, rows, file, monkeypatch):
    monkeypatch.setattr(limits, "MOST_MESSAGES", 5)
    monkeypatch.setattr(limits, "MOST_POINTS", 2)
    monkeypatch.setattr(limits, "MOST_CHARACTERS", 1000)
    for record, cause in (
        ({"messages": [ASK, say("wizard", "x")]}, 'row 2: message 2 has the unknown role "wizard"'),
        ({"messages": [ASK, {"text": "x"}]}, "row 2: message 2"),
        ({"messages": "Hello"}, "row 2 has no list of messages"),
        ({"messages": json.dumps(CHAT)[:50]}, "row 2 has messages that are not valid JSON"),
        ({"messages": [REPLY]}, "row 2 names no question"),
        ({"messages": [*CHAT, ASK]}, "more than 5 messages"),
        ({"messages": [ASK, call("x" * 1000)]}, "more than 1,000 characters"),
        ({"messages": CHAT, "checklist": list("abc")}, "more than 2 points"),
        ({"messages": CHAT, "checklist": list("aa")}, '"a" twice'),
        ({"messages": CHAT, "checklist": [{"text": "a", "points": "many"}]}, "not a number"),
        ({"messages": CHAT, "passages": [{"score": 1}]}, "passage 1 has no"),
        ({"messages": CHAT, "passages": '["One", "Tw'}, "passages that are not valid JSON"),
    ):
        with pytest.raises(JuryroomError, match=cause):
            workspace.import_results(rows({"messages": CHAT}, record), "s")
    assert workspace.sets().empty


# Exports


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_exports_import_again_unchanged(workspace, rows, tmp_path, extension):
    talk = {"id": "talk", "messages": [SYSTEM, ASK, REPLY, say("user", "Sure?")], "turns": ["Why | not?"]}
    talk |= {"checklist": [{"text": "=Two\nlines", "weight": -0.5}, "+1 as text"], "conversation": "c"}
    talk |= {"casual": "hi\n\n[next user turn]\n\nsure\n\n[next user turn]\n\nwhy", "reference_material": "Hidden"}
    workspace.import_questions(rows(talk, {"id": "plain", "question": "Weather?", "choices": ["x", "y"]}), "s")
    found = say("passage", " spaced\r\n", name="Title")
    given = [
        {
            "question_id": "talk",
            "messages": [say("system", "Own."), found, REPLY, say("user", "Why | not?"), found, REPLY],
        },
        {
            "question_id": "talk",
            "formality": "casual",
            "messages": CHAT[2:3],
            "point": "+1 as text",
            "criterion": "checklist",
        },
        {"question_id": "plain", "answer": "Rain.", "passages": ["One", "Two"], "cost": 0.125, "input_tokens": 0},
        {"question_id": "plain", "answer": "Plain", "repeat": 2},
        *({"question_id": "user", "repeat": n, "messages": [say("user", f"Hi {n}"), *CHAT[2:4]]} for n in (1, 2)),
    ]
    workspace.import_ratings(
        rows(*({"agent": "a", "rater": "j", "criterion": "c", "value": 1} | row for row in given)), "s"
    )
    pair = {"question_id": "plain", "model_a": "a", "model_b": "b", "rater": "j", "winner": "A", "criterion": "better"}
    workspace.import_ratings(rows(pair | {"conversation_a": [REPLY], "conversation_b": [found, *CHAT[2:]]}), "s")
    workspace.import_answers(
        rows({"id": "plain", "agent": "c", "answer": "Crashed", "status": "failed", "messages": CHAT[2:3]}), "s"
    )

    def exported(kind, set_name, name="out.jsonl"):
        getattr(workspace, f"export_{kind}")(tmp_path / name, set_name)
        return (tmp_path / name).read_bytes()

    for kind in ("questions", "answers", "ratings"):
        exported(kind, "s", f"trip{extension}")
        again = workspace.import_file(tmp_path / f"trip{extension}", "s", kind=kind)
        assert (again.added, again.changed) == (0, 0), kind
        workspace.import_file(tmp_path / f"trip{extension}", kind, kind=kind)
        assert exported(kind, kind) == exported(kind, "s")
    if extension == ".jsonl":
        written = [json.loads(line) for line in exported("answers", "s").splitlines()]
        assert [one["role"] for one in written[2]["messages"]] == ["user", "assistant"]
        assert (written[2]["passages"], written[2]["cost"]) == (["One", "Two"], 0.125)
        assert written[1]["messages"][-1]["tool_calls"] == call()["tool_calls"]
        assert workspace.save_questions(workspace.questions("s"), "s").unchanged == 3


def test_an_answer_whose_id_is_older_than_its_messages_is_found_again(workspace, rows, tmp_path):
    workspace.import_answers(rows({"question": "Weather?", "answer": "Rain."}), "s")
    steps = [{"role": "tool", "text": "", "name": "f", "error": False}, {"role": "assistant", "text": "Rain."}]
    with workspace._database.write() as tables:
        tables.rows("UPDATE answers SET messages = $steps", steps=json.dumps(steps))
    workspace.export_answers(tmp_path / "out.csv", "s")
    assert workspace.import_answers(tmp_path / "out.csv", "s").unchanged == 1


def test_a_transcript_too_long_for_a_sheet_is_refused(workspace, rows, tmp_path):
    workspace.import_answers(rows({"messages": [ASK, call("x" * 40_000)]}), "s")
    with pytest.raises(JuryroomError, match="Export as CSV, JSONL or Parquet"):
        workspace.export_answers(tmp_path / "out.xlsx", "s")
    workspace.export_answers(tmp_path / "out.csv", "s")
    assert len(pd.read_csv(tmp_path / "out.csv").messages[0]) > 40_000
