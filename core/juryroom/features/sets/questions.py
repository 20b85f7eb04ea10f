"""Add and edit a set's questions, from a file or a table."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import pandas as pd

from juryroom.domain.records import NEXT_TURN, Question
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, counted, listed, quoted, refuse_rows
from juryroom.features.sets import duplicates, edit_notes, levels, turns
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


def refuse_taken(database: Database, set_name: str) -> None:
    with database.read() as tables:
        names = stored_questions.set_names(tables).values()
    if taken := next((name for name in names if fold(name) == fold(set_name)), None):
        raise JuryroomError(f"There is already a set named {quoted(taken)}. Choose another name.")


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
        resolved = _resolved(rows, stored, match_text, whole)
        questions = _checked(source, rows, resolved, before, typed=not match_text)
        if outdated := [
            q.key for q, was in zip(questions, resolved, strict=True) if len(q.variants) < len(was.variants)
        ]:
            notes.append(
                f"Took variants out of {listed(outdated)}: the number of turns changed. History has their text."
            )
        if back := [q.key for q in questions if q.key in stored and stored[q.key].archived]:
            notes.append(f"Back from the archive: {listed(back)}.")
        used = {level for question in questions for level in question.variants}
        notes += levels.admit(tables, set_id, used, [*rows[0].question.variants], not stored) if rows else []
        added, changed = stored_questions.put(tables, set_id, stored, questions)
    if archive:
        notes.append(f"{counted(len(leaving), 'question')} archived. Restoring or importing one brings it back.")
    edited = [(row, before[q.key], q) for row, q in zip(rows, questions, strict=True) if q.key in before]
    notes += edit_notes.notes(edited)
    if bare := sum(not (q.references or q.checklist or q.reference_material) for q in questions):
        notes.append(f"No reference in {counted(bare, 'question')}: judges that compare with one will skip them.")
    if unscored := [q.key for q in questions if q.checklist and max(point.weight for point in q.checklist) <= 0]:
        notes.append(f"The checklist of {listed(unscored)} has no point with a positive weight, and so gives no score.")
    if fresh := {q.key for q in questions if q.key not in before or before[q.key].prompt() != q.prompt()}:
        notes += duplicates.warning([version.question for version in stored.values() if not version.archived], fresh)
    summary = Imported("question", added, changed, len(questions) - added - changed, tuple(notes))
    return summary, [question.key for question in questions]


def _with_fitting_variants(question: Question, before: Question | None, typed: bool) -> tuple[Question, list[str]]:
    """Without the stored variants that a changed number of turns has outdated, and with the new ones' problems.

    A file's variant may reword the question's text alone. One that is `typed` for a stored question rewords each turn.
    """
    variants, problems = {}, []
    for level, text in question.variants.items():
        given = turns.split_turns(text)
        wording = NEXT_TURN.join(given)
        if before and before.variants.get(level) == wording:
            if len(given) > 1 and len(given) != len(question.user_turns()):
                continue
        elif (len(given) > 1 or (typed and before)) and (problem := turns.turn_problem(question, text)):
            problems.append(f"has a {level} variant that does not fit: {problem}")
        variants[level] = wording
    return question if variants == question.variants else replace(question, variants=variants), problems


def _checked(
    source: str, rows: Sequence[QuestionRow], resolved: Sequence[Question], before: Mapping[str, Question], typed: bool
) -> list[Question]:
    """The rows' questions as they are to be stored. Refuses those whose parts do not fit each other."""
    # A row that changes only the choices or only the references must still fit the other.
    touched = rows and not {"choices", "references"}.isdisjoint(rows[0].given)
    questions, problems = [], []
    for row, given in zip(rows, resolved, strict=True):
        old = before.get(given.key)
        question, unfit = _with_fitting_variants(given, old, typed)
        problems += [f"row {row.number} {problem}" for problem in unfit]
        if touched and (cause := choice_problem(question.choices, question.references)):
            problems.append(f"row {row.number}{cause}")
        if old and old.text and not question.text:
            problems.append(f"row {row.number} has no question")
        questions.append(question)
    refuse_rows(source, problems)
    return questions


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
        if whole:
            base = replace(base, references=(), choices=(), context="", variants={})
            base = replace(base, history=(), turns=(), checklist=(), reference_material="")
        questions.append(row.over(base))
    return questions
