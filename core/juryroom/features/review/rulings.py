"""One item as a reviewer sees it, and the ruling on it."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from juryroom.domain.records import Criterion, Question
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, quoted
from juryroom.features.labels.labels import clean_name
from juryroom.features.ratings.table import criterion_of, only
from juryroom.features.review import causes
from juryroom.files.cells import to_cell
from juryroom.store import answers, calls, labels, members, questions, ratings
from juryroom.store.database import Database, Tables
from juryroom.store.members import StoredCriterion
from juryroom.store.ratings import Ruling


@dataclass(frozen=True)
class Case:
    """`answers` holds (agent, text) for one answer, or for A and B. `asked` is the wording that they got.

    `note`, `cause` and `annotator` are the ruling's.
    """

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
    cause: str = ""
    annotator: str = ""


def cases(database: Database, scope: Scope, ids: Sequence[str]) -> list[Case]:
    ids = [ids] if isinstance(ids, str) else list(ids)
    with database.read() as tables:
        set_id = questions.find_set(tables, scope.set_name)
        stored = only(members.criteria(tables, set_id), scope)
        found = answers.items(tables, set_id, ids)
        if unknown := [id_ for id_ in ids if id_ not in found]:
            raise no_item(scope.set_name, unknown[0])
        rated, ruled = ratings.of_items(tables, stored.id, ids), ratings.rulings(tables, stored.id)
    rows, rated = rated.groupby("item").indices, rated.drop(columns="item")
    return [_case(found[id_], stored.criterion, rated.take(rows.get(id_, [])), ruled.get(id_, Ruling())) for id_ in ids]


def _case(item: dict[str, Any], criterion: Criterion, rated: pd.DataFrame, ruling: Ruling) -> Case:
    sides = [(item["agent"], item["answer"]), (item["other_agent"], item["other_answer"])]
    lists: dict[str, Any] = {name: tuple(item[name]) for name in ("references", "choices", "tags")}
    return Case(
        item=item["item"],
        criterion=criterion,
        question=Question(item["question_id"], item["question"], context=item["context"], **lists),
        formality=item["formality"],
        asked=item["variant"],
        answers=tuple(side for side in sides if side[0] is not None),
        cut_off=item["answer_status"] == "cut off",
        stale=item["stale"],
        ratings=rated.reset_index(drop=True),
        ruling=ruling.value,
        note=ruling.note,
        cause=ruling.cause,
        annotator=ruling.annotator,
    )


def calls_of(database: Database, scope: Scope, item_id: str) -> list[dict[str, Any]]:
    with database.read() as tables:
        set_id = questions.find_set(tables, scope.set_name)
        criterion_id = None if scope.criterion is None else only(members.criteria(tables, set_id), scope).id
        _is_pair(tables, scope, set_id, item_id)
        found = calls.of_item(tables, item_id, criterion_id)
    return [call | {"steps": json.loads(call["steps"])} for call in found]


def ruled(database: Database, scope: Scope) -> pd.DataFrame:
    with database.read() as tables:
        stored = criterion_of(tables, scope)
        rows = [(item, *ruling) for item, ruling in ratings.rulings(tables, stored.id).items()]
    return pd.DataFrame(rows, columns=["item", "ruling", "note", "cause", "annotator"])


def rule(
    database: Database,
    scope: Scope,
    item_id: str,
    verdict: object,
    submission: str | None,
    *,
    note: str,
    cause: str,
    annotator: str,
) -> None:
    about = str(to_cell(note)), causes.read(cause), clean_name(annotator) if annotator else ""
    with database.write() as tables:
        stored, is_pair = _find(tables, scope, item_id)
        scale = stored.criterion.scale
        value = scale.read(str(verdict))
        if value is None:
            raise JuryroomError(f"{quoted(str(verdict))} is not on the scale of {stored.criterion.name}: {scale}.")
        if is_pair != (scale.kind == "pairwise"):
            raise JuryroomError(f"{stored.criterion.name} does not apply to item {item_id}. Choose another criterion.")
        ratings.add_ruling(tables, stored.id, item_id, Ruling(value, *about), submission or uuid.uuid4().hex)


def annotate(database: Database, scope: Scope, item_id: str, note: str | None, cause: str | None) -> None:
    with database.write() as tables:
        stored, _ = _find(tables, scope, item_id)
        if (before := ratings.rulings(tables, stored.id).get(item_id)) is None:
            raise JuryroomError(f"Item {item_id} has no ruling on {stored.criterion.name} to add a note or a cause to.")
        after = before._replace(
            note=before.note if note is None else str(to_cell(note)),
            cause=before.cause if cause is None else causes.read(cause),
        )
        if after != before:
            ratings.add_ruling(tables, stored.id, item_id, after, uuid.uuid4().hex)


def retract(database: Database, scope: Scope, item_id: str) -> None:
    with database.write() as tables:
        stored, _ = _find(tables, scope, item_id)
        if item_id not in ratings.rulings(tables, stored.id):
            raise JuryroomError(f"Item {item_id} has no ruling on {stored.criterion.name} to retract.")
        ratings.add_ruling(tables, stored.id, item_id, Ruling(), uuid.uuid4().hex)


def no_item(set_name: str, item_id: str) -> JuryroomError:
    return JuryroomError(f"{set_name} has no item {quoted(item_id)}. `juryroom disagreements` lists the ids.")


def _find(tables: Tables, scope: Scope, item_id: str) -> tuple[StoredCriterion, bool]:
    set_id = questions.find_set(tables, scope.set_name)
    return only(members.criteria(tables, set_id), scope), _is_pair(tables, scope, set_id, item_id)


def _is_pair(tables: Tables, scope: Scope, set_id: str, item_id: str) -> bool:
    if (is_pair := labels.are_pairs(tables, set_id, [item_id]).get(item_id)) is None:
        raise no_item(scope.set_name, item_id)
    return is_pair
