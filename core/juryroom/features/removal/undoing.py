"""List a set's imports, and take one back."""

from collections.abc import Sequence

import pandas as pd

from juryroom.domain.records import Level
from juryroom.errors import JuryroomError, listed
from juryroom.features.imports import overwritten
from juryroom.features.removal.result import Removal
from juryroom.store import imports, members, questions, removal
from juryroom.store.database import Database, Tables
from juryroom.store.imports import Record

# Not counted as later work: these go with the import's own rows, or with later rows that are counted.
_NOT_WORK = ("set", "question", "agent", "rater", "criterion")


def overview(database: Database, set_name: str) -> pd.DataFrame:
    with database.read() as tables:
        records = imports.of_set(tables, questions.find_set(tables, set_name))
    rows = [
        (one.number, f"{one.created:%Y-%m-%dT%H:%M:%S}Z", one.kind, one.source, one.summary, one.undone)
        for one in reversed(records)
    ]
    return pd.DataFrame(rows, columns=["number", "created", "kind", "source", "summary", "undone"])


def undo(number: int | None, later_work_too: bool, tables: Tables, set_id: str) -> Removal:
    every, notes = imports.of_set(tables, set_id), []
    record, levels = _chosen(every, number), questions.levels(tables, set_id)
    changes = overwritten.of_import(tables, record).reversed()
    with removal.from_set(tables, set_id):
        imports.delete_own_rows(tables, record)
        without_import = removal.count_all(tables)
        imports.delete_later_versions(tables, record)
    _keep_levels_in_use(tables, set_id, levels)
    if stay := imports.restore_altered(tables, record):
        rows = [*members.every(tables, "raters", set_id), *members.every(tables, "criteria", set_id)]
        names = listed(row["name"] for row in rows if row["id"] in stay)
        notes.append(f"The kind or scale of {names} stays as it is now, because later work changed or uses it.")
    if imports.leaves_nothing(tables, record):
        notes.append("An import made this set and nothing else is in it, so the set goes too.")
        removal.remove_set(tables, set_id)
    later = without_import - removal.count_all(tables)
    repeating = (one for one in every[record.number :] if one.repeats and not one.undone and _overlap(one, record))
    result = Removal(
        f"Undoing import {record.number} ({record.source})",
        notes=tuple(notes),
        changes=changes,
        later_work={noun: count for noun, count in later.items() if noun not in _NOT_WORK},
        later_imports=tuple(one.number for one in repeating),
    )
    if result.warning and not later_work_too:
        raise JuryroomError(f"{result.warning} To undo it all the same, add --yes (in Python, later_work=True).")
    return result


def _overlap(later: Record, record: Record) -> bool:
    """Whether the rows that a `later` import found already stored may have come from this `record`."""
    return later.kind == record.kind or (record.kind in ("answers", "ratings", "results") and later.kind != "templates")


def _chosen(every: Sequence[Record], number: int | None) -> Record:
    standing = [one for one in every if not one.undone]
    if not standing:
        raise JuryroomError("The set has no import to undo.")
    for record in reversed(standing):
        if number in (None, record.number):
            return record
    why = "is already undone" if number in [one.number for one in every] else "does not exist"
    raise JuryroomError(f"Import {number} {why}. These can be undone: {listed(one.number for one in standing)}.")


def _keep_levels_in_use(tables: Tables, set_id: str, before: Sequence[Level]) -> None:
    """A formality level that the import added stays if a question that is left has a variant at it."""
    if lost := [level for level in before if level not in questions.levels(tables, set_id)]:
        now = questions.levels(tables, set_id)
        used = {level for version in questions.current(tables, set_id) for level in version.question.variants}
        kept = [level for level in lost if level.key in used - {one.name for one in now}]
        questions.put_levels(tables, set_id, [*now, *kept])
