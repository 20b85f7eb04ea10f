"""Calibration rounds, and the practice scores given in them."""

import json
from typing import NotRequired, TypedDict

import pandas as pd

from juryroom.domain.records import digest
from juryroom.store.database import Tables
from juryroom.store.public import private_items


class Example(TypedDict):
    """A copy of an item's texts, with its known score as `key`. Its `place` counts from 1, and is not stored."""

    place: NotRequired[int]
    item: str
    question_id: str
    question: str
    references: list[str]
    answers: list[str]
    key: str
    key_source: str
    key_note: str


class StoredRound(TypedDict):
    id: str
    number: int
    people: list[str]
    examples: list[Example]
    private: bool


def of_criterion(tables: Tables, criterion_id: str) -> list[StoredRound]:
    """Oldest first. An example whose question is private by now is left out, unless the round is `private` too."""
    sql = "SELECT id, number, examples FROM rounds WHERE criterion_id = $criterion_id ORDER BY number"
    rows, found = tables.rows(sql, criterion_id=criterion_id), []
    hidden = private_items(tables, criterion_id) if rows else set()
    for id_, number, text in rows:
        content = json.loads(text)
        private, numbered = "private" in content, enumerate(content["examples"], start=1)
        kept = [{"place": at} | one for at, one in numbered if one and (private or one["item"] not in hidden)]
        found.append(StoredRound(id=id_, number=number, people=content["people"], examples=kept, private=private))
    return found


def add(
    tables: Tables, criterion_id: str, number: int, people: list[str], examples: list[Example], *, private: bool
) -> None:
    content = {"people": people, "examples": examples, **({"private": True} if private else {})}
    # The id covers the content, because a removal can give an earlier round another number.
    row = {"id": digest("round", criterion_id, number, content), "criterion_id": criterion_id, "number": number}
    tables.append("rounds", [row | {"examples": json.dumps(content)}])


def scores(tables: Tables, round_id: str) -> pd.DataFrame:
    sql = """
        SELECT annotator, place, value, note FROM round_scores WHERE round_id = $round_id
        QUALIFY seq = max(seq) OVER (PARTITION BY annotator, place) ORDER BY place
    """
    return tables.frame(sql, round_id=round_id)


def add_score(tables: Tables, round_id: str, annotator: str, place: int, value: str, note: str) -> None:
    row = {"round_id": round_id, "annotator": annotator, "place": place, "value": value, "note": note}
    tables.append("round_scores", [row])
