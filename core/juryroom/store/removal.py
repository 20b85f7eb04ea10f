"""Remove a set with all its rows, so that the demo can be loaded afresh. Nothing else is ever deleted."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from juryroom.store.database import Database, Tables

_OF_SET = "set_id = $set_id"


def _of(table: str, column: str, where: str = _OF_SET, key: str = "id") -> str:
    return f"{column} IN (SELECT {key} FROM {table} WHERE {where})"


_OF_CRITERIA = _of("criteria", "criterion_id")
# Work that is no run reports under a name with its set's id, or with its number.
_OF_JOBS = f"""
    {_of("runs", "run_id")} OR contains(run_id, $set_id)
    OR {_of("improvements", "run_id", key="'improvement-' || number")}
"""
_NAMED = "EXISTS (FROM statements WHERE set_id {} $set_id AND contains(statements.value, indicator_values.id))"

# Each table comes before those through which its rows are found.
ROWS = {
    "variants": _of("questions", "question_id"),
    "calls": f"{_of('agents', 'member_id')} OR {_of('raters', 'member_id')}",
    "run_items": _of("runs", "run_id"),
    "run_progress": _OF_JOBS,
    "draw_items": _of("draws", "draw_id", _OF_CRITERIA),
    "round_scores": _of("rounds", "round_id", _OF_CRITERIA),
    "check_rows": _of("checks", "check_seq", key="seq"),
    "indicator_values": f"{_NAMED.format('=')} AND NOT {_NAMED.format('!=')}",
    **dict.fromkeys(("ratings", "rulings", "draws", "picks", "thresholds", "assignments", "rounds"), _OF_CRITERIA),
    **dict.fromkeys(("questions", "agents", "raters", "criteria", "answers", "items", "levels", "drafts"), _OF_SET),
    **dict.fromkeys(("entailments", "improvements", "statements", "checks", "exposures", "runs"), _OF_SET),
    "imports": _OF_SET,
    "sets": "id = $set_id",
}
SHARED = ("juryroom_migrations", "rubrics", "saved_models", "annotators", "tuned_on", "removals")


def remove_set(tables: Tables, set_id: str) -> None:
    for table, where in ROWS.items():
        tables.rows(f"DELETE FROM {table} WHERE {where}", set_id=set_id)


def came_recorded(tables: Tables, set_id: str) -> bool:
    """Whether a run or a check was stored in the transaction that made the set. Only loading the demo does that."""
    results = f"SELECT created FROM runs WHERE {_OF_SET} UNION SELECT created FROM checks WHERE {_OF_SET}"
    return bool(tables.rows(f"FROM sets WHERE id = $set_id AND created IN ({results})", set_id=set_id))


def jobs(tables: Tables, set_id: str) -> list[dict[str, Any]]:
    """The last report of each piece of work on the set, with the name of its `job`."""
    return tables.records(
        f"""
        SELECT *, epoch(now()) - epoch(updated) AS quiet_seconds,
            coalesce((SELECT number::TEXT FROM runs WHERE id = run_id), run_id) AS job
        FROM run_progress WHERE {_OF_JOBS}
        """,
        set_id=set_id,
    )


class Within(Database):
    """Makes the blocks of code that wants a database part of one that is open, and so of its transaction."""

    def __init__(self, database: Database, tables: Tables) -> None:
        self.folder, self._tables = database.folder, tables

    def read(self) -> AbstractContextManager[Tables]:
        return nullcontext(self._tables)

    def write(self) -> AbstractContextManager[Tables]:
        return nullcontext(self._tables)
