"""One item as a reviewer sees it, and the ruling on it."""

import json
import uuid
from dataclasses import dataclass
from typing import Any

import pandas as pd

from juryroom.analysis.panel import Scope, only
from juryroom.errors import JuryroomError, quoted
from juryroom.files.cells import to_cell
from juryroom.records import Criterion, Question
from juryroom.store import answers, calls, members, questions, ratings
from juryroom.store.database import Database, Tables
from juryroom.store.members import StoredCriterion


@dataclass(frozen=True)
class Case:
    """`answers` holds (agent, text) for one answer, or for A and B. `asked` is the wording that they got."""

    item: str
    criterion: Criterion
    question: Question
    formality: str
    asked: str
    answers: tuple[tuple[str, str], ...]
    cut_off: bool
    stale: bool
    ratings: pd.DataFrame
    ruling: str | None
    note: str


def case(database: Database, scope: Scope, item_id: str) -> Case:
    with database.read() as tables:
        stored, item = _find(tables, scope, item_id)
        rated = ratings.of_item(tables, stored.id, item_id)
        ruling, note = ratings.rulings(tables, stored.id).get(item_id, (None, ""))
    sides = [(item["agent"], item["answer"]), (item["other_agent"], item["other_answer"])]
    lists: dict[str, Any] = {name: tuple(item[name]) for name in ("references", "choices", "tags")}
    return Case(
        item=item_id,
        criterion=stored.criterion,
        question=Question(item["question_id"], item["question"], context=item["context"], **lists),
        formality=item["formality"],
        asked=item["variant"],
        answers=tuple(side for side in sides if side[0] is not None),
        cut_off=item["answer_status"] == "cut off",
        stale=item["stale"],
        ratings=rated,
        ruling=ruling,
        note=note,
    )


def calls_of(database: Database, scope: Scope, item_id: str) -> list[dict[str, Any]]:
    with database.read() as tables:
        set_id = questions.find_set(tables, scope.set_name)
        criterion_id = None if scope.criterion is None else only(members.criteria(tables, set_id), scope).id
        _item(tables, scope, set_id, item_id)
        found = calls.of_item(tables, item_id, criterion_id)
    return [call | {"steps": json.loads(call["steps"])} for call in found]


def ruled(database: Database, scope: Scope) -> pd.DataFrame:
    with database.read() as tables:
        stored = only(members.criteria(tables, questions.find_set(tables, scope.set_name)), scope)
        rows = [(item, *ruling) for item, ruling in ratings.rulings(tables, stored.id).items()]
    return pd.DataFrame(rows, columns=["item", "ruling", "note"])


def rule(database: Database, scope: Scope, item_id: str, verdict: object, note: str, submission: str | None) -> None:
    with database.write() as tables:
        stored, item = _find(tables, scope, item_id)
        scale = stored.criterion.scale
        value = scale.read(str(verdict))
        if value is None:
            raise JuryroomError(f"{quoted(str(verdict))} is not on the scale of {stored.criterion.name}: {scale}.")
        if (item["other_agent"] is not None) != (scale.kind == "pairwise"):
            raise JuryroomError(f"{stored.criterion.name} does not apply to item {item_id}. Choose another criterion.")
        ratings.add_ruling(tables, stored.id, item_id, value, str(to_cell(note)), submission or uuid.uuid4().hex)


def retract(database: Database, scope: Scope, item_id: str) -> None:
    with database.write() as tables:
        stored, _ = _find(tables, scope, item_id)
        if item_id not in ratings.rulings(tables, stored.id):
            raise JuryroomError(f"Item {item_id} has no ruling on {stored.criterion.name} to retract.")
        ratings.add_ruling(tables, stored.id, item_id, None, "", uuid.uuid4().hex)


def _find(tables: Tables, scope: Scope, item_id: str) -> tuple[StoredCriterion, dict[str, Any]]:
    set_id = questions.find_set(tables, scope.set_name)
    return only(members.criteria(tables, set_id), scope), _item(tables, scope, set_id, item_id)


def _item(tables: Tables, scope: Scope, set_id: str, item_id: str) -> dict[str, Any]:
    if item := answers.item(tables, set_id, item_id):
        return item
    raise JuryroomError(f"{scope.set_name} has no item {quoted(item_id)}. `juryroom disagreements` lists the ids.")
