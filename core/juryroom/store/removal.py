"""Delete rows, and with them all that depends on them. store/registry.py says what depends on what."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from juryroom.store import trimming
from juryroom.store.database import Database, Tables
from juryroom.store.registry import TABLES

_OF_SET = "set_id = $set_id"


def sweep(tables: Tables) -> None:
    """Delete each row that has lost something that it needs."""
    for name, table in TABLES.items():
        if table.needs:
            tables.rows(f"DELETE FROM {name} WHERE ({table.needs}) IS NOT TRUE")


def count_all(tables: Tables) -> Counter[str]:
    """How many there are of each thing that a confirmation counts, in the whole workspace."""
    found: Counter[str] = Counter()
    for name, table in TABLES.items():
        if table.counts:
            [row] = tables.rows(f"SELECT {', '.join(table.counts.values())} FROM {name}")
            found.update(dict(zip(table.counts, row, strict=True)))
    return found


def _note_removal(tables: Tables) -> None:
    """Tell the caches of every process that rows were deleted."""
    tables.rows("INSERT INTO removals DEFAULT VALUES")


def remove_set(tables: Tables, set_id: str) -> None:
    trimming.remember(tables, set_id)
    tables.rows("DELETE FROM sets WHERE id = $set_id", set_id=set_id)
    sweep(tables)
    trimming.trim_readings(tables)
    _note_removal(tables)


@contextmanager
def from_set(tables: Tables, set_id: str) -> Iterator[None]:
    """The block deletes some of a set's rows. Afterwards all that depended on them goes, and what is left is mended."""
    trimming.remember(tables, set_id)
    had_results = {role: _with_results(tables, role, set_id) for role in TABLES if TABLES[role].has_results}
    yield
    trimming.follow_questions(tables, set_id)
    named = trimming.members_gone(tables)
    sweep(tables)
    # An agent, rater or criterion joins a set with its first result, and so it leaves with its last.
    for role, before in had_results.items():
        delete_members(tables, role, list(before - _with_results(tables, role, set_id)))
    trimming.trim_all(tables, set_id, named)
    sweep(tables)
    trimming.renumber(tables, set_id)
    _note_removal(tables)


def delete_members(tables: Tables, role: str, ids: Sequence[str]) -> None:
    tables.rows(f"DELETE FROM {role} WHERE id IN (SELECT unnest($ids::TEXT[]))", ids=list(ids))


def delete_questions(tables: Tables, set_id: str, keys: Sequence[str]) -> None:
    """In all their versions."""
    trimming.trim_indicators(tables, set_id, keys)
    sql = f"DELETE FROM questions WHERE {_OF_SET} AND key IN (SELECT unnest($keys::TEXT[]))"
    tables.rows(sql, set_id=set_id, keys=list(keys))


def delete_named(tables: Tables, table: str, **key: str) -> None:
    """Every version of a rubric, of a saved agent or judge, or of a statement."""
    tables.rows(f"DELETE FROM {table} WHERE {' AND '.join(f'{column} = ${column}' for column in key)}", **key)
    _note_removal(tables)


def _with_results(tables: Tables, role: str, set_id: str) -> set[str]:
    return set(tables.texts(f"SELECT id FROM {role} WHERE {_OF_SET} AND ({TABLES[role].has_results})", set_id=set_id))


def came_recorded(tables: Tables, set_id: str) -> bool:
    """Whether a run or a check was stored in the transaction that made the set. Only loading the demo does that."""
    results = f"SELECT created FROM runs WHERE {_OF_SET} UNION SELECT created FROM checks WHERE {_OF_SET}"
    return bool(tables.rows(f"FROM sets WHERE id = $set_id AND created IN ({results})", set_id=set_id))


def jobs(tables: Tables, set_id: str) -> list[dict[str, Any]]:
    """The last report of each piece of work on the set, with the name of its `job`."""
    sql = f"""
        SELECT *, epoch(now()) - epoch(updated) AS quiet_seconds,
            coalesce((SELECT number::TEXT FROM runs WHERE id = run_id), run_id) AS job
        FROM run_progress
        WHERE run_id IN (SELECT id FROM runs WHERE {_OF_SET}) OR contains(run_id, $set_id)
            OR run_id IN (SELECT 'improvement-' || number FROM improvements WHERE {_OF_SET})
    """
    return tables.records(sql, set_id=set_id)


class Within(Database):
    """A database whose blocks all run inside one block that is already open, and so in its transaction."""

    def __init__(self, database: Database, tables: Tables) -> None:
        self.folder, self._tables = database.folder, tables

    def read(self) -> AbstractContextManager[Tables]:
        return nullcontext(self._tables)

    def write(self) -> AbstractContextManager[Tables]:
        return nullcontext(self._tables)
