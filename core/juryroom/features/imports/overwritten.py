"""What an import changed that was already stored, before and after."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import pandas as pd

from juryroom.domain import diffs
from juryroom.domain.scales import Scale
from juryroom.features.sets.browse import as_text
from juryroom.store import imports, members, questions
from juryroom.store.database import Tables
from juryroom.store.imports import Record, Replacement

MOST_LISTED = 200


@dataclass(frozen=True)
class Change:
    """One `field` of `what`, which is a question, a rating, a rater or a criterion."""

    what: str
    field: str
    before: str
    after: str


@dataclass(frozen=True)
class Changes:
    """`listed` has the first 200 questions and ratings, and `more` counts the rest."""

    listed: tuple[Change, ...] = ()
    more: int = 0

    def reversed(self) -> "Changes":
        return replace(self, listed=tuple(replace(one, before=one.after, after=one.before) for one in self.listed))

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.listed), columns=["what", "field", "before", "after"])


def of_import(tables: Tables, record: Record) -> Changes:
    """A question's `after` is its latest version, so it includes the edits made since."""
    edited = imports.edited_questions(tables, record)
    replaced = imports.replaced_ratings(tables, record, MOST_LISTED)
    listed = (
        *_of_members(tables, record),
        *_of_questions(tables, edited[:MOST_LISTED]),
        *_of_ratings(tables, record, replaced),
    )
    more = len(edited[MOST_LISTED:]) + (replaced[0].total - len(replaced) if replaced else 0)
    return Changes(listed, more)


def _of_questions(tables: Tables, edited: Sequence[tuple[str, str]]) -> Iterator[Change]:
    versions = {one.id: one for one in questions.by_id(tables, [id_ for pair in edited for id_ in pair])}
    for before, after in edited:
        for field, texts in diffs.changes(as_text(versions[before]), as_text(versions[after])).items():
            yield Change(f"question {versions[after].question.key}", field, *texts)


def _of_ratings(tables: Tables, record: Record, replaced: Sequence[Replacement]) -> Iterator[Change]:
    criteria = {one.id: one.criterion for one in members.criteria(tables, record.set_id)}
    for row in replaced:
        criterion, what = criteria[row.criterion_id], f"{row.rater} on {row.agent}'s answer to {row.question}"
        before, after = (_verdict(criterion.scale, status, value) for status, value, _ in (row.before, row.after))
        if before != after:
            yield Change(what, criterion.name, before, after)
        elif row.before[2] != row.after[2]:
            yield Change(what, f"{criterion.name}: justification", row.before[2], row.after[2])


def _verdict(scale: Scale, status: str, value: str | None) -> str:
    if value is None:
        return "none" if status == "retracted" else f"no verdict ({status})"
    return scale.label(value) if scale.read(value) == value else value


def _of_members(tables: Tables, record: Record) -> Iterator[Change]:
    for rater in members.every(tables, "raters", record.set_id):
        if was := record.altered.get("raters", {}).get(rater["id"]):
            yield Change(f"rater {rater['name']}", "kind", was["before"]["kind"], was["after"]["kind"])
    for criterion in members.every(tables, "criteria", record.set_id):
        if was := record.altered.get("criteria", {}).get(criterion["id"]):
            before, after = (str(Scale(one["scale_kind"], tuple(one["scale_values"]))) for one in was.values())
            if before != after:
                yield Change(f"criterion {criterion['name']}", "scale", before, after)
