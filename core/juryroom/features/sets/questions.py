"""Add and edit a set's questions, from a file or a table."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import pandas as pd

from juryroom.domain.records import Question
from juryroom.errors import JuryroomError, counted, listed, quoted, refuse_rows
from juryroom.features.sets import duplicates, levels
from juryroom.files.keys import choice_problem
from juryroom.files.questions import QuestionRow, layout, read_questions
from juryroom.files.reading import from_records
from juryroom.files.tables import Reading, Table
from juryroom.frames import records
from juryroom.store import questions as stored_questions
from juryroom.store.database import Database
from juryroom.store.questions import Version

# A table is shaped like the stored questions, so its cells mean what those do.
_AS_STORED = Reading(key_type="text", references="one")


@dataclass(frozen=True)
class Imported:
    """What an import or an edit did. `notes` say what was inferred or left out; read them."""

    noun: str
    added: int
    changed: int
    unchanged: int
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        counts = {"added": self.added, "changed": self.changed, "already there": self.unchanged}
        if self.changed and not self.added:
            counts = {"changed": self.changed, "unchanged": self.unchanged}
        (word, first), *rest = counts.items()
        return ", ".join([f"{counted(first, self.noun)} {word}", *(f"{n:,} {w}" for w, n in rest if n)]) + "."


def import_table(
    database: Database, table: Table, set_name: str, dates: str | None, *, whole: bool = False
) -> tuple[Imported, list[str]]:
    """Also gives the rows' ids. With `whole`, nothing that agents or judges see is kept from earlier versions."""
    return _store(database, table.name, *read_questions(table, dates), set_name, (), match_text=True, whole=whole)


def save(database: Database, frame: pd.DataFrame, set_name: str, archive: Collection[str]) -> Imported:
    """Store rows as a file's would be, and archive others, in one step. Rows are named by the frame's index."""
    given = records(frame.drop(columns=["version", "type"], errors="ignore"))
    if not given:
        return _store(database, "", [], [], set_name, archive, match_text=False)[0]
    numbers = frame.index if pd.api.types.is_integer_dtype(frame.index) else range(len(frame))
    columns = layout(levels.names(database, set_name))
    table = from_records("The table", zip((int(n) + 1 for n in numbers), given, strict=True), columns, _AS_STORED)
    columns.check(table)
    return _store(database, table.name, *read_questions(table), set_name, archive, match_text=False)[0]


def free_keys(taken: Collection[str]) -> Iterator[str]:
    return (key for number in count(1) if (key := f"q{number:03}") not in taken)


def known(stored: Mapping[str, Version], keys: Collection[str]) -> list[Version]:
    """The latest versions under these ids, each once."""
    keys = [keys] if isinstance(keys, str) else list(dict.fromkeys(keys))
    if unknown := [quoted(str(key)) for key in keys if key not in stored]:
        raise JuryroomError(f"The set has no question with the id {listed(unknown)}, so nothing was changed.")
    return [stored[key] for key in keys]


def _store(
    database: Database,
    source: str,
    rows: Sequence[QuestionRow],
    notes: list[str],
    set_name: str,
    archive: Collection[str],
    *,
    match_text: bool,
    whole: bool = False,
) -> tuple[Imported, list[str]]:
    with stored_questions.editing(database, set_name, create=not archive) as (tables, set_id):
        stored = stored_questions.latest(tables, set_id)
        before = {key: version.question for key, version in stored.items()}
        leaving = [version.question for version in known(stored, archive)]
        stored_questions.put(tables, set_id, stored, leaving, archived=True)
        questions = _resolved(rows, stored, match_text, whole)
        # A row that changes only the choices or only the references must still fit the other.
        touched = rows and not {"choices", "references"}.isdisjoint(rows[0].given)
        causes = ((row, choice_problem(q.choices, q.references)) for row, q in zip(rows, questions, strict=True))
        refuse_rows(source, [f"row {row.number}{cause}" for row, cause in causes if cause and touched])
        if back := [q.key for q in questions if q.key in stored and stored[q.key].archived]:
            notes.append(f"Back from the archive: {listed(back)}.")
        used = {level for question in questions for level in question.variants}
        notes += levels.admit(tables, set_id, used, [*rows[0].question.variants], not stored) if rows else []
        added, changed = stored_questions.put(tables, set_id, stored, questions)
    if archive:
        notes.append(f"{counted(len(leaving), 'question')} archived. Restoring or importing one brings it back.")
    edited = [(row, before[q.key], q) for row, q in zip(rows, questions, strict=True) if q.key in before]
    notes += _edit_notes(edited)
    if bare := sum(not question.references for question in questions):
        notes.append(f"No reference in {counted(bare, 'question')}: judges that compare with one will skip them.")
    if fresh := {q.key for q in questions if q.key not in before or before[q.key].prompt() != q.prompt()}:
        notes += duplicates.warning([version.question for version in stored.values() if not version.archived], fresh)
    summary = Imported("question", added, changed, len(questions) - added - changed, tuple(notes))
    return summary, [question.key for question in questions]


def _edit_notes(edited: Sequence[tuple[QuestionRow, Question, Question]]) -> Iterator[str]:
    if reworded := sum(_seen_differently(old, new) for _, old, new in edited):
        yield (
            f"The wording or references of {counted(reworded, 'question')} changed. Ratings of the earlier "
            "text are kept, but no longer count; run again to replace them."
        )
    retold = [(row, old, new) for row, old, new in edited if old.text != new.text]
    if kept := sum("references" not in row.given and bool(new.references) for row, _, new in retold):
        yield f"Check {counted(kept, 'question')} whose text changed: the earlier references were kept."
    if behind := [new.key for _, old, new in retold if old.variants.items() & new.variants.items()]:
        yield f"Check the variants of {listed(behind)}: the question changed, and they did not."
    if opened := [new.key for _, old, new in edited if old.private and not new.private]:
        yield f"No longer private, and so in exports: {listed(opened)}."


def _resolved(
    rows: Sequence[QuestionRow], stored: Mapping[str, Version], match_text: bool, whole: bool
) -> list[Question]:
    """Each row as a whole question. One without an id is new, unless `match_text` finds one that asks the same."""
    claimed = {row.question.key for row in rows}
    unclaimed: dict[str, list[str]] = defaultdict(list)
    for key, version in reversed(list(stored.items())):
        if match_text and key not in claimed:
            unclaimed[version.question.prompt()].append(key)
    fresh = free_keys(claimed | stored.keys())
    questions = []
    for row in rows:
        twins = [] if row.question.key else unclaimed[row.question.prompt()]
        key = row.question.key or (twins.pop() if twins else next(fresh))
        base = stored[key].question if key in stored else Question(key, "")
        questions.append(row.over(replace(base, references=(), choices=(), context="", variants={}) if whole else base))
    return questions


def _seen_differently(before: Question, after: Question) -> bool:
    return before.basis != after.basis or any(after.variants.get(k) != v for k, v in before.variants.items())
