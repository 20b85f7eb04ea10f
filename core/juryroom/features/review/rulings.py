"""One item as a reviewer sees it, and the ruling on it."""

import json
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from juryroom.domain.messages import Messages
from juryroom.domain.records import Criterion, Point, Question
from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.domain.subject import Subject
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.labels.labels import clean_name, of_other_kind, read_verdict
from juryroom.features.people.annotators import distinct
from juryroom.features.ratings import table as rating_table
from juryroom.features.ratings.table import criterion_of
from juryroom.files.cells import to_cell
from juryroom.files.ratings import settled_rank
from juryroom.frames import records
from juryroom.store import answers, calls, labels, members, questions, ratings, subjects
from juryroom.store.database import Database, Tables
from juryroom.store.ratings import Ruling

# Why an item needed a ruling.
CAUSES = (
    "judge wrong", "person wrong", "reference wrong", "rubric unclear", "question ambiguous",
    "variant changed the meaning",
)  # fmt: skip
NO_CAUSE = "no cause given"


@dataclass(frozen=True)
class Case:
    """`answers` holds (agent, text) for one answer, or for A and B. `asked` is the wording that they got.

    `note`, `cause` and `annotator` are the ruling's. `transcripts` has each answer's whole conversation, with the
    question's messages. An item of a checklist has its `point`, and `other_points` are its answer's other items.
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
    transcripts: tuple[Messages, ...] = ()
    point: Point | None = None
    other_points: tuple[str, ...] = ()

    @property
    def subject(self) -> Subject:
        """What a rater reads."""
        question, agents = self.question, tuple(agent for agent, _ in self.answers)
        steps = len(replace(question, variants={self.formality: self.asked}).messages(self.formality))
        return Subject(self.transcripts, steps, question.references, question.reference_material, self.point, agents)

    def verdict_lines(self, raters: Collection[str] | None = None) -> Iterator[str]:
        """The verdicts of these raters, or of all, and the ruling, as plain text."""
        label = self.criterion.scale.label
        for rating in records(self.ratings):
            if raters is None or rating["rater"] in raters:
                verdict = label(rating["value"]) if rating["value"] else rating["status"]
                kind = rating["rater_kind"] + ", shown B first" * (rating["order"] == "BA")
                yield f"\n{rating['rater']} ({kind}): {verdict}\n{rating['justification']}".rstrip()
        yield f"\nRuling: {label(self.ruling) if self.ruling else 'none'}"
        if self.note:
            yield f"Note: {self.note}"

    def without_agents(self) -> "Case":
        return replace(self, answers=tuple(("", text) for _, text in self.answers))

    def blind(self) -> "Case":
        """Without its ratings, its ruling and the agents' names."""
        return replace(self.without_agents(), ratings=self.ratings[:0], ruling=None, note="", cause="", annotator="")


def cases(database: Database, scope: Scope, ids: Sequence[str]) -> list[Case]:
    ids = [ids] if isinstance(ids, str) else list(ids)
    with database.read() as tables:
        stored = criterion_of(tables, scope)
        items = answers.items(tables, stored.set_id, ids)
        if unknown := [id_ for id_ in ids if id_ not in items]:
            raise _no_item(scope.set_name, unknown[0])
        rated, ruled = ratings.of_items(tables, stored.id, ids), ratings.rulings(tables, stored.id)
        other_points = subjects.other_points(tables, [id_ for id_ in ids if items[id_]["point"]])
    if _settled_columns(rated.rater.unique()):
        ruled = current(database, scope, imported=True)
    rows, rated, found = rated.groupby("item").indices, rated.drop(columns="item"), []
    for id_ in ids:
        item, ruling = items[id_], ruled.get(id_, Ruling())
        question, subject = subjects.read(item)
        sides = [(item["agent"], item["answer"]), (item["other_agent"], item["other_answer"])]
        case = Case(
            item=id_,
            criterion=stored.criterion,
            question=question,
            formality=item["formality"],
            asked=item["variant"],
            answers=tuple((agent, text) for agent, text in sides if agent is not None and text is not None),
            cut_off=item["answer_status"] == "cut off",
            stale=item["stale"],
            ratings=rated.take(list(rows.get(id_, ()))).reset_index(drop=True),
            ruling=ruling.value,
            note=ruling.note,
            cause=ruling.cause,
            annotator=ruling.annotator,
            transcripts=subject.transcripts,
            point=subject.point,
            other_points=tuple(other_points.get(id_, ())),
        )
        found.append(case)
    return found


def transcript(database: Database, set_name: str, number: int) -> Subject:
    with questions.reading(database, set_name) as (tables, set_id):
        found = answers.with_questions(tables, set_id, only=number - 1).to_pylist() if number >= 1 else []
    if not found:
        raise JuryroomError(f"{set_name} has no answer number {number}.")
    return subjects.read(found[0] | {"other_answer": None, "point": ""})[1]


def calls_of(database: Database, scope: Scope, item_id: str) -> list[dict[str, Any]]:
    with database.read() as tables:
        criterion_id = None if scope.criterion is None else criterion_of(tables, scope).id
        find_items(tables, scope.set_name, [item_id])
        found = calls.of_item(tables, item_id, criterion_id)
    return [call | {"steps": json.loads(call["steps"])} for call in found]


def current(database: Database, scope: Scope, *, imported: bool) -> dict[str, Ruling]:
    """Oldest first. The `imported` ones come from a file's column of settled verdicts, which stands as their author."""
    with database.read() as tables:
        stored = criterion_of(tables, scope)
        made_here = ratings.rulings(tables, stored.id)
        raters = members.every(tables, "raters", stored.set_id) if imported else []
    people = [rater["name"] for rater in raters if rater["kind"] == "human"]
    if not (author := " or ".join(_settled_columns(people))):
        return made_here
    [table] = rating_table.load(database, Scope(scope.set_name, scope.criterion, people), single=True, stale=True)
    ruled = table.items[table.items.ruling.notna() & ~table.items["item"].isin(made_here)]
    from_file = zip(ruled["item"], ruled.ruling, strict=True)
    return {id_: Ruling(value, annotator=author) for id_, value in from_file} | made_here


def _settled_columns(raters: Iterable[str]) -> list[str]:
    return [name for name in raters if settled_rank(name) is not None]


def rule(database: Database, scope: Scope, item_id: str, given: Ruling, submission: str | None) -> None:
    about = str(to_cell(given.note)), _read_cause(given.cause), clean_name(given.annotator) if given.annotator else ""
    with database.write() as tables:
        stored, is_pair = criterion_of(tables, scope), find_items(tables, scope.set_name, [item_id])[item_id]
        value = read_verdict(given.value, stored.criterion)
        if is_pair != (stored.criterion.scale.kind == "pairwise") or of_other_kind(tables, stored, [item_id]):
            raise JuryroomError(f"{stored.criterion.name} does not apply to item {item_id}. Choose another criterion.")
        ratings.add_ruling(tables, stored.id, item_id, Ruling(value, *about), submission or uuid.uuid4().hex)


def annotate(database: Database, scope: Scope, item_id: str, note: str | None, cause: str | None) -> None:
    with database.write() as tables:
        criterion_id, before = _made_here(tables, scope, item_id, "add a note or a cause to")
        after = before._replace(
            note=before.note if note is None else str(to_cell(note)),
            cause=before.cause if cause is None else _read_cause(cause),
        )
        if after != before:
            ratings.add_ruling(tables, criterion_id, item_id, after, uuid.uuid4().hex)


def retract(database: Database, scope: Scope, item_id: str) -> None:
    with database.write() as tables:
        criterion_id, _ = _made_here(tables, scope, item_id, "retract")
        ratings.add_ruling(tables, criterion_id, item_id, Ruling(), uuid.uuid4().hex)


def count_causes(rulings: pd.DataFrame) -> pd.DataFrame:
    given = [int((rulings.cause == cause).sum()) for cause in (*CAUSES, "")]
    return pd.DataFrame({"cause": [*CAUSES, NO_CAUSE], "count": given, "n": len(rulings)})


def _read_cause(text: str) -> str:
    """The stored spelling, which is empty for no cause. Hyphens may stand for spaces."""
    cause = fold(str(text or "").replace("-", " "))
    if cause and cause not in CAUSES:
        raise JuryroomError(f"{quoted(str(text))} is not a cause. The causes are: {listed(CAUSES)}.")
    return cause


def find_items(tables: Tables, set_name: str, ids: Iterable[str]) -> dict[str, bool]:
    """Whether each item is a pair. Refuses one that the set does not have."""
    set_id, ids = questions.find_set(tables, set_name), distinct(ids)
    found = labels.are_pairs(tables, set_id, ids) if ids else {}
    if unknown := [id_ for id_ in ids if id_ not in found]:
        raise _no_item(set_name, unknown[0])
    return found


def _no_item(set_name: str, item_id: str) -> JuryroomError:
    return JuryroomError(f"{set_name} has no item {quoted(item_id)}. `juryroom disagreements` lists the ids.")


def _made_here(tables: Tables, scope: Scope, item_id: str, action: str) -> tuple[str, Ruling]:
    """The criterion's id, and the item's ruling."""
    stored = criterion_of(tables, scope)
    find_items(tables, scope.set_name, [item_id])
    if (ruling := ratings.rulings(tables, stored.id).get(item_id)) is None:
        raise JuryroomError(f"Item {item_id} has no ruling made here on {stored.criterion.name} to {action}.")
    return stored.id, ruling
