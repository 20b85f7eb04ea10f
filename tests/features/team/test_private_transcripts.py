"""What guests, outside models and removals make of a question's conversation, checklist and transcripts."""

import json
from pathlib import Path

import pandas as pd
import pytest

from juryroom.domain.chat_formats import read_messages, to_openai
from juryroom.domain.messages import Message, ToolCall, from_json
from juryroom.domain.records import Outcome
from juryroom.store import answers, exposures, questions, rounds
from juryroom.store.public import Public
from juryroom.store.registry import TABLES

SYSTEM = "You are a helpful airline agent."
PARTS = {
    "earlier": "My zebrafish has stopped eating.",
    "further": "Would a second zebrafish help?",
    "point": "Names the zebrafish's diet",
    "material": "The zebrafish is overfed.",
    "simulated": "I want to fly with my zebrafish.",
}


def lines(file, *rows):
    return file("\n".join(map(json.dumps, rows)), "rows.jsonl")


def chat(*texts):
    return [{"role": role, "content": text} for role, text in zip(("system", "user", "assistant"), texts, strict=False)]


@pytest.fixture
def hidden(workspace, file):
    """`talk` and `task` are private. `open` has the same system prompt and the same last turn as `talk`."""
    talk = {"id": "talk", "question": "Why?", "history": json.dumps(chat(SYSTEM, PARTS["earlier"], "Oh."))}
    talk |= {"turns": [PARTS["further"]], "checklist": PARTS["point"], "reference_material": PARTS["material"]}
    public = {"id": "open", "question": "Why?", "history": json.dumps(chat(SYSTEM, "My cat sleeps.", "Oh."))}
    workspace.save_questions(
        pd.DataFrame([talk, public, {"id": "task", "question": "", "reference_material": "Go"}]), "s"
    )
    same = {"agent": "bot", "criterion": "checklist", "rater": "j", "value": "pass"}
    workspace.import_ratings(
        lines(file, same | {"question_id": "talk", "answer": "Less.", "point": PARTS["point"]}), "s"
    )
    episode = {
        "question_id": "task",
        "question": "",
        "agent": "bot",
        "messages": chat(SYSTEM, PARTS["simulated"], "No."),
    }
    workspace.import_answers(lines(file, episode), "s")
    workspace.tag_questions(["talk", "task"], "s", split="private")
    return workspace


def dump(database, without=()):
    with database.read() as tables:
        names = [name for name, table in TABLES.items() if table.guests or not tables.public]
        return str([tables.rows(f"FROM {name}") for name in names if name not in without])


def test_no_view_of_a_guests_has_any_part_even_in_an_anchor(hidden, server):
    anchors = [{"value": "pass", "question": "Another", "answer": f"So: {text}"} for text in [*PARTS.values(), SYSTEM]]
    hidden.save_rubric("r", [{"name": "kind", "scale": "pass/fail", "description": "Kind?", "anchors": anchors}])
    hidden.run("s", agents=["imported"], judges=["openai/kind"], rubric="r", base_url=server.url)
    assert all(text in dump(hidden._database) for text in PARTS.values())
    # A run's plan stays whole, since its criteria are found by their digests. No method gives a guest a plan.
    shown = dump(Public(hidden._database), without=["runs"])
    assert "zebrafish" not in shown
    assert f"So: {SYSTEM}" in shown


def test_each_part_counts_as_its_private_question_but_a_shared_prompt_does_not(hidden):
    with questions.reading(hidden._database, "s") as (tables, set_id):
        found = [[key for _, key in exposures.private_in(tables, f"See: {text}")] for text in [*PARTS.values(), SYSTEM]]
        assert found == [["talk"]] * 4 + [["task"], []]
        assert exposures.public_copies(tables, set_id) == []


def test_a_guest_gets_no_cause_path_or_prompt_from_a_runs_messages(hidden):
    said = (
        Message("system", "Our own prompt."),
        Message("assistant", calls=(ToolCall("read", "{}", "1"),)),
        Message("tool", "FileNotFoundError('/home/host/a.txt')", name="read", call_id="1", error=True),
        Message("passage", "Cats sleep.", name="/home/host/cats.txt"),
        Message("passage", "Dogs too.", name="C:\\host\\dogs.txt"),
        Message("passage", "And owls.", name="Owls/bats"),
        Message("assistant", "Tired."),
    )
    with questions.editing(hidden._database, "s") as (tables, set_id):
        wording, [agent] = questions.latest(tables, set_id)["open"].original_id, tables.texts("SELECT id FROM agents")
        outcomes = Outcome("answered", "Tired.", messages=said), Outcome("failed", "No /home/host", messages=said)
        answers.add_answers(tables, set_id, [answers.Answer(wording, agent, 1, one) for one in outcomes], "run")
        version, answer = questions.latest(tables, set_id)["open"], answers.Answer(wording, agent, 1, outcomes[0])
        item = answers.Item(version.id, wording, version.basis, answer.id)
        tables.append("items", [vars(item) | {"id": item.id, "set_id": set_id}])
        example = {"item": item.id, "point": None, "transcripts": [to_openai([Message("system", SYSTEM), *said])]}
        rounds.add(tables, "c", 1, ["Ann"], [example], private=False)
    with Public(hidden._database).read() as tables:
        shown, failed = map(from_json, tables.texts("SELECT messages FROM answers ORDER BY status"))
        [copy] = rounds.of_criterion(tables, "c")[0]["examples"]
    assert read_messages(copy["transcripts"][0]) == (Message("system", SYSTEM), *shown)
    assert copy["point"] is None
    assert failed == ()
    assert shown == (
        said[0]._replace(text="Not shown to guests."),
        said[1],
        said[2]._replace(text="The tool failed."),
        said[3]._replace(name="cats.txt"),
        said[4]._replace(name="dogs.txt"),
        *said[5:],
    )


def test_removal_takes_every_part_and_names_the_copies(hidden):
    anchors = [{"value": "pass", "answer": text} for text in PARTS.values()]
    hidden.save_rubric("r", [{"name": "kind", "scale": "pass/fail", "description": "Kind?", "anchors": anchors}])
    hidden.save_questions(pd.DataFrame([{"question": "Diet?", "checklist": PARTS["point"]}]), "t")
    assert hidden.remove_from_set("s", questions=["talk", "task"]).notes == (
        "The rubric r has its own copy of 5 removed texts, which stays.",
        "The set t has its own copy of 1 removed text, which stays.",
    )
    hidden.delete_rubric("r")
    hidden.delete_set("t")
    assert "zebrafish" not in dump(hidden._database)


def test_undoing_the_import_of_a_point_takes_its_items_and_leaves_the_others(hidden, file):
    longer = {"id": "talk", "question": "Why?", "checklist": [PARTS["point"], "Mentions the quokka"]}
    hidden.import_questions(lines(file, longer), "s")
    number = int(hidden.imports("s").number[0])
    rated = {"question_id": "talk", "agent": "bot", "answer": "Less.", "criterion": "checklist", "rater": "j"}
    hidden.import_ratings(lines(file, rated | {"point": "Mentions the quokka", "value": "fail"}), "s")
    hidden.undo_import("s", number, later_work=True)
    assert "quokka" not in dump(hidden._database)
    assert len(hidden.disagreements("s", agreed=True)) == 1


def test_a_guest_reads_none_of_the_hosts_folders(workspace):
    folders = [str(workspace.path), str(Path.cwd()), str(Path.cwd().resolve())]
    listing = "\n".join(f"{folder}/a.txt" for folder in folders) + "\n/v1/users/3"

    def agent(question):
        call = {"id": "1", "type": "function", "function": {"name": "ls", "arguments": json.dumps({"in": folders[1]})}}
        result = {"role": "tool", "tool_call_id": "1", "content": listing}
        return [{"role": "assistant", "tool_calls": [call]}, result, {"role": "assistant", "content": listing}]

    workspace.save_questions(pd.DataFrame({"question": ["Which files?"]}), "s")
    workspace.run("s", agents=[agent], judges=[lambda answer: (True, answer)])
    [item] = workspace.disagreements("s", agreed=True)["item"]
    case, shown = workspace.as_guest("Ann").case(item, "s"), "…/a.txt\n" * 3 + "/v1/users/3"
    assert [case.transcripts[0][2].text, case.answers[0][1], case.ratings.justification[0]] == [shown] * 3
    assert json.loads(case.transcripts[0][1].calls[0].arguments) == {"in": "…"}
    assert workspace.case(item, "s").answers[0][1] == listing


def test_the_reply_in_a_private_transcript_counts_as_its_question(hidden, file):
    reply = "Your zebrafish is booked on Friday."
    episode = {"question_id": "task", "question": "", "agent": "other", "messages": chat(SYSTEM, "Go on.", reply)}
    hidden.import_answers(lines(file, episode), "s")
    with hidden._database.read() as tables:
        assert [key for _, key in exposures.private_in(tables, f"A good answer: {reply}")] == ["task"]


def test_a_private_turn_takes_its_conversation_with_it(workspace):
    first = {"id": "one", "question": PARTS["earlier"], "conversation": "c"}
    history = json.dumps(chat(SYSTEM, PARTS["earlier"], "Oh."))
    second = {"id": "two", "question": "Why?", "conversation": "c", "history": history}
    workspace.save_questions(pd.DataFrame([first, second, {"id": "apart", "question": "Who?"}]), "s")
    assert workspace.tag_questions(["one"], "s", split="private").changed == 2
    assert "zebrafish" not in dump(Public(workspace._database))
    assert list(workspace.questions("s", split="dev").id) == ["apart"]
    workspace.tag_questions(["two"], "s", split="dev")
    with questions.reading(workspace._database, "s") as (tables, set_id):
        assert exposures.public_copies(tables, set_id) == ["one"]
