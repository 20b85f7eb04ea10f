"""Questions with a history, further turns, a checklist, reference material, or no text."""

import json

import pandas as pd
import pytest

from juryroom import JuryroomError
from juryroom.domain.records import NEXT_TURN

CALL = {"id": "c1", "type": "function", "function": {"name": "forecast", "arguments": '{"city": "Oslo"}'}}
HISTORY = [
    {"role": "system", "content": "You plan journeys."},
    {"role": "user", "content": "Is it cold in Oslo?"},
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "tool", "content": "sleet", "tool_call_id": "c1"},
    {"role": "assistant", "content": "Quite."},
]
TRIP = {
    "id": "trip",
    "question": "What shall I pack?",
    "history": json.dumps(HISTORY),
    "turns": ["And for the ferry?"],
    "checklist": "+5 Names a coat\n-2 Suggests sandals",
    "reference_material": "Wants to travel light.",
    "conversation": "norway",
}


def save(workspace, **fields):
    return workspace.save_questions(pd.DataFrame([{"id": "trip", "question": TRIP["question"]} | fields]), "s")


@pytest.fixture
def trip(workspace):
    hidden = {"id": "task", "question": "", "reference_material": "Cancel the booking."}
    workspace.save_questions(pd.DataFrame([TRIP, hidden]), "s")
    return workspace


def test_saving_tagging_and_restoring_lose_nothing(trip):
    before = trip.questions("s")
    assert json.loads(before.history[0])[2]["tool_calls"] == [CALL]
    assert trip.save_questions(before, "s").unchanged == 2
    save(trip, question="What shall I leave?")
    trip.restore_questions(["trip"], "s", version=1)
    trip.tag_questions(["trip", "task"], "s", add=["x"])
    assert trip.questions("s").drop(columns=["tags", "version"]).equals(before.drop(columns=["tags", "version"]))
    with pytest.raises(JuryroomError, match="row 1 has no question"):
        save(trip, question="", reference_material="Light.")


@pytest.mark.parametrize("word", ["journeys", "forecast", "sleet", "ferry", "sandals", "light", "norway"])
def test_search_reads_every_part(trip, word):
    assert list(trip.questions("s", search=word).id) == ["trip"]
    assert trip.questions("s", search="next user turn").empty


def test_history_and_the_command_line_show_the_parts(trip, cli):
    save(trip, history=json.dumps(HISTORY).replace("Quite", "Very"), checklist="+5 Names a coat")
    changes = trip.history("trip", "s").changes[0]
    assert changes["checklist"] == (TRIP["checklist"], "+5 Names a coat")
    assert changes["history"][1].endswith('Assistant: forecast({"city": "Oslo"})\nTool: sleet\nAssistant: Very.')
    listed = " ".join(cli("questions", "--set", "s")[1].split())
    assert "system prompt, 4 earlier messages, 1 further turn, 1 point" in listed
    assert "No text. Reference material: Cancel" in listed


def test_the_same_words_in_another_conversation_are_no_duplicate(trip):
    save(trip, id="other", history=json.dumps([{"role": "user", "content": "I go to Cairo."}]), turns=TRIP["turns"])
    trip.save_questions(pd.DataFrame([TRIP | {"id": "copy"}]), "s")
    assert trip.duplicates("s")[["id", "other_id"]].to_numpy().tolist() == [["copy", "trip"]]


def test_editing_one_point_outdates_only_its_verdicts(trip, file):
    same = {"question_id": "trip", "agent": "bot", "answer": "A coat.", "criterion": "checklist", "rater": "j"}
    rows = [same | {"point": point, "value": "pass"} for point in ("Names a coat", "Suggests sandals")]
    trip.import_ratings(file("\n".join(map(json.dumps, rows)), "r.jsonl"), "s")
    assert save(trip, checklist="+4 Names a coat\n-2 Suggests shorts").notes == (
        "Verdicts on 1 reworded or removed point are kept, but no longer count. Those on the other points stand.",
        "Run the rubric checklist to judge 1 new or reworded point.",
        "The weight of 1 point changed. Scores follow at once, with no new verdict.",
    )
    assert len(trip.disagreements("s", agreed=True)) == 1
    assert "Ratings of the earlier text" in save(trip, reference_material="Has a trunk.").notes[0]


def test_a_variant_follows_the_number_of_turns(trip):
    with pytest.raises(JuryroomError, match="it has 1 turn and the question has 3"):
        save(trip, formal="What ought I to pack?")
    save(trip, formal="Is Oslo cold? [next user turn] What ought I to pack?\n[next user turn]\nAnd at sea?")
    assert trip.questions("s").formal[0] == NEXT_TURN.join(["Is Oslo cold?", "What ought I to pack?", "And at sea?"])
    assert "Check the variants of trip" in " ".join(save(trip, turns=["And for the train?"]).notes)
    assert "Took variants out of trip" in save(trip, turns=[]).notes[0]
    assert trip.questions("s").formal[0] == ""


def test_a_new_set_cannot_take_a_name(trip):
    with pytest.raises(JuryroomError, match='already a set named "s"'):
        trip.save_questions(pd.DataFrame(), " S ", new=True)
