"""Add, edit and archive a set's questions."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import count

import pandas as pd

from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.files.formats import Source
from juryroom.files.questions import LAYOUT, QuestionRow, question_record, read_questions
from juryroom.files.tables import Table, from_records, read_table
from juryroom.records import Question
from juryroom.sets.summary import Imported
from juryroom.store import questions as stored_questions
from juryroom.store.database import Database, Tables
from juryroom.store.questions import Version


def current(database: Database, set_name: str) -> pd.DataFrame:
    with database.read() as tables:
        versions = stored_questions.current(tables, stored_questions.find_set(tables, set_name))
    columns = [*question_record(Question("", "")), "version"]
    return pd.DataFrame([{**question_record(v.question), "version": v.number} for v in versions], columns=columns)


def import_file(database: Database, source: Source, set_name: str) -> Imported:
    return _store(database, read_table(source, LAYOUT), set_name, (), match_text=True)


def save(database: Database, frame: pd.DataFrame, set_name: str, archive: Collection[str]) -> Imported:
    """Store rows as a file's would be, and archive others, in one step. Rows are named by the frame's index."""
    plain = frame.drop(columns="version", errors="ignore").astype(object)
    records = plain.where(plain.notna(), None).to_dict("records")
    numbers = frame.index if pd.api.types.is_integer_dtype(frame.index) else range(len(frame))
    numbered = [(int(number) + 1, record) for number, record in zip(numbers, records, strict=True)]
    return _store(
        database, from_records("The table", numbered, LAYOUT) if records else None, set_name, archive, match_text=False
    )


def free_keys(taken: Collection[str]) -> Iterator[str]:
    return (key for number in count(1) if (key := f"q{number:03}") not in taken)


def _store(
    database: Database, table: Table | None, set_name: str, archive: Collection[str], *, match_text: bool
) -> Imported:
    rows, notes = read_questions(table) if table else ([], [])
    with database.write() as tables:
        set_id = stored_questions.find_set(tables, set_name, create=not archive)
        _archive(tables, set_id, archive)
        stored = stored_questions.latest(tables, set_id)
        questions = _resolve(rows, stored, match_text)
        added, changed = stored_questions.put(tables, set_id, questions)
    if archive:
        notes.append(f"{counted(len(set(archive)), 'question')} archived. Importing one again brings it back.")
    if reworded := sum(q.key in stored and _seen_differently(stored[q.key].question, q) for q in questions):
        notes.append(
            f"The wording or references of {counted(reworded, 'question')} changed. Ratings of the earlier "
            "text are kept, but no longer count; run again to replace them."
        )
    if kept := sum(
        "references" not in row.fields and bool(q.references) and stored[q.key].question.text != q.text
        for row, q in zip(rows, questions, strict=True)
        if q.key in stored
    ):
        notes.append(f"Check {counted(kept, 'question')} whose text changed: the earlier references were kept.")
    if bare := sum(not question.references for question in questions):
        notes.append(f"No reference in {counted(bare, 'question')}: judges that compare with one will skip them.")
    return Imported("question", added, changed, len(questions) - added - changed, tuple(notes))


def _archive(tables: Tables, set_id: str, keys: Collection[str]) -> None:
    stored = stored_questions.latest(tables, set_id) if keys else {}
    if unknown := [quoted(key) for key in keys if key not in stored]:
        raise JuryroomError(f"The set has no question with the id {listed(unknown)}, so nothing was changed.")
    stored_questions.put(tables, set_id, (stored[key].question for key in set(keys)), archived=True)


def _resolve(rows: Sequence[QuestionRow], stored: dict[str, Version], match_text: bool) -> list[Question]:
    """A row without an id is new, or with `match_text` the next unclaimed question that asks the same."""
    claimed = {row.key for row in rows}
    unclaimed: dict[str, list[str]] = defaultdict(list)
    for key, version in reversed(stored.items()):
        if match_text and key not in claimed:
            unclaimed[version.question.prompt()].append(key)
    fresh = free_keys(claimed | stored.keys())
    questions = []
    for row in rows:
        twins = [] if row.key else unclaimed[Question("", **row.fields).prompt()]
        key = row.key or (twins.pop() if twins else next(fresh))
        base = stored[key].question if key in stored else Question(key, "")
        variants = {level: text for level, text in {**base.variants, **row.variants}.items() if text}
        questions.append(replace(base, **row.fields, variants=variants))
    return questions


def _seen_differently(before: Question, after: Question) -> bool:
    return before.basis != after.basis or any(after.variants.get(k) != v for k, v in before.variants.items())
