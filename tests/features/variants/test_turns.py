"""Variants of a conversation."""

import json
import re

import pandas as pd
import pytest

from juryroom import JuryroomError
from juryroom.domain.records import NEXT_TURN
from juryroom.models import specs
from juryroom.store import drafts, questions

HISTORY = [
    {"role": "system", "content": "Be a tutor."},
    {"role": "user", "content": "What is 12 plus 3?"},
    {"role": "assistant", "content": "It is 15."},
]
TURNS = ["What is 12 plus 3?", "What is half of 40?", "Why?"]


@pytest.fixture
def chat(workspace):
    talk = {"id": "talk", "question": TURNS[1], "history": json.dumps(HISTORY), "turns": TURNS[2:]}
    workspace.save_questions(pd.DataFrame([talk, {"id": "task", "question": "", "reference_material": "Goal"}]), "s")
    return workspace


def write(workspace, *turns, key="talk"):
    return workspace.accept_variants(pd.DataFrame([{"id": key, "level": "formal", "text": NEXT_TURN.join(turns)}]), "s")


def test_each_of_the_users_turns_is_drafted_and_checked_and_no_other(chat, server, monkeypatch):
    monkeypatch.setattr(specs, "has_runtime", lambda: False)
    server.script = lambda _, prompt: "Kindly state: " + re.search(r"Wh.*\?", prompt)[0].replace("40", "41")
    chat.generate_variants("s", model="openai/writer", base_url=server.url, levels=["formal"])
    assert len(server.requests) == 3
    assert "tutor" not in json.dumps(server.requests)
    found = chat.variants("s", levels=["formal"])
    assert list(found.id) == ["talk"]
    assert found.findings[0][:2] == [
        "Turn 2: The number 40 is missing.",
        "Turn 2: The number 41 is not in the original.",
    ]
    chat.accept_variants(found, "s")
    with questions.reading(chat._database, "s") as (tables, set_id):
        asked = questions.latest(tables, set_id)["talk"].question
    said = ["Be a tutor.", "Kindly state: What is 12 plus 3?", "It is 15.", "Kindly state: What is half of 41?"]
    assert [one.text for one in asked.messages("formal")] == said
    assert asked.further_turns("formal") == ["Kindly state: Why?"]


def test_a_variant_passes_only_once_each_changed_turn_entails_its_original(chat):
    formal = ["Could you please state what 12 plus 3 is?", "Could you please state what half of 40 is?", "Why?"]
    write(chat, *formal)
    results = []
    for turn, shares in ((0, (0.9, 0.9)), (1, (0.9, 0.9))):
        with questions.editing(chat._database, "s") as (tables, set_id):
            drafts.add_entailments(tables, set_id, {drafts.pair_id(TURNS[turn], formal[turn]): shares})
        results.append(chat.variants("s", levels=["formal"]).checks[0])
    assert results == ["incomplete", "passed"]


@pytest.mark.parametrize(
    ("key", "turns", "why"),
    [
        ("talk", ["One?", "Two?"], "it has 2 turns and the question has 3"),
        ("talk", ["One?", "Two?", " "], "turn 3 has no text"),
        ("task", ["One?"], "no text to reword"),
    ],
)
def test_a_wording_that_does_not_fit_is_refused(chat, key, turns, why):
    with pytest.raises(JuryroomError, match=why):
        write(chat, *turns, key=key)
