"""Export a set's questions, ratings and rulings."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from juryroom.errors import JuryroomError
from juryroom.files import writers
from juryroom.files.questions import question_record
from juryroom.records import ORIGINAL
from juryroom.store import members, questions, ratings
from juryroom.store.database import Database

Out = str | Path | io.BytesIO

# Written only when some row needs them.
_OPTIONAL = {
    "formality": ORIGINAL, "variant": "", "repeat": 1, "tags": [], "choices": [], "context": "", "answer_id": "",
    "answer_status": "answered", "pair_id": "", "order": "", "selection": None, "stale": False,
}  # fmt: skip
_SINGLE = {"agent": "agent", "answer": "answer"}
_PAIR = {"agent_a": "agent", "answer_a": "answer", "agent_b": "other_agent", "answer_b": "other_answer"}


def export_questions(database: Database, out: Out, set_name: str) -> int:
    with database.read() as tables:
        versions = questions.current(tables, questions.find_set(tables, set_name))
    return _write([question_record(version.question) for version in versions], out, set_name, "questions")


def export_ratings(database: Database, out: Out, set_name: str, *, stale: bool) -> int:
    return _write(rating_records(database, set_name, stale=stale), out, set_name, "ratings")


def rating_records(database: Database, set_name: str, *, stale: bool) -> list[dict[str, Any]]:
    with database.read() as tables:
        set_id = questions.find_set(tables, set_name)
        rows = ratings.with_items(tables, set_id)
        scales = {c.criterion.name: c.criterion.scale.declaration for c in members.criteria(tables, set_id)}
    for row in rows:
        row["scale"] = scales[row["criterion"]]
    own = ["criterion", "rater", "rater_kind", "value", "justification", "status", "scale"]
    return _long_form(rows, own, stale)


def export_rulings(database: Database, out: Out, set_name: str, *, stale: bool) -> int:
    with database.read() as tables:
        rows = ratings.rulings_with_items(tables, questions.find_set(tables, set_name))
    return _write(_long_form(rows, ["criterion", "ruling", "note", "item"], stale), out, set_name, "rulings")


def _long_form(stored: Sequence[dict[str, Any]], own: Sequence[str], stale: bool) -> list[dict[str, Any]]:
    rows = [row for row in stored if stale or not row["stale"]]
    for row in rows:
        row["variant"] = "" if row["formality"] == ORIGINAL else row["variant"]
    paired = {row["other_agent"] is not None for row in rows}
    sides = (_SINGLE if False in paired else {}) | (_PAIR if True in paired else {})
    optional = [name for name, usual in _OPTIONAL.items() if any(row.get(name, usual) != usual for row in rows)]
    return [
        {"question_id": row["question_id"], "question": row["question"], "reference": row["references"]}
        | {
            column: row[name] if (column in _PAIR) == (row["other_agent"] is not None) else ""
            for column, name in sides.items()
        }
        | {name: row[name] for name in (*own, *optional)}
        for row in rows
    ]


def _write(records: Sequence[Mapping[str, Any]], out: Out, set_name: str, what: str) -> int:
    if not records:
        raise JuryroomError(f"{set_name} has no {what} to export.")
    writers.write(records, out)
    return len(records)
