"""The record of each import, and how to take one back.

An import is one transaction, and DuckDB gives all rows of a transaction the same time of creation. That time finds the
import's rows again. Items have no time, and are found by their `seq`.
"""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from juryroom.domain.scales import Kind, Scale
from juryroom.store import questions, ratings
from juryroom.store.database import Database, Tables

# The only stored values that an import changes in place.
_ALTERABLE = {"raters": ("kind",), "criteria": ("key", "spec", "scale_kind", "scale_values", "scale_inferred")}
_APPENDED = ("questions", "levels", "answers", "ratings", "statements")

Rows = dict[str, dict[str, dict[str, Any]]]


@dataclass(frozen=True)
class Record:
    """`altered` has, by table and id, a row's columns `before` and `after` the import."""

    seq: int
    since: int
    set_id: str
    number: int
    kind: str
    source: str
    summary: str
    altered: Rows
    repeats: bool
    undone: bool
    created: datetime


class Replacement(NamedTuple):
    """A rating's status, value and justification `before` and `after`. The import made `total` such replacements."""

    question: str
    agent: str
    rater: str
    criterion_id: str
    before: tuple[str, str | None, str]
    after: tuple[str, str | None, str]
    total: int


class Batch(Database):
    """Its first write begins a transaction, which every later block shares and `record` is the last part of."""

    def __init__(self, database: Database, stack: ExitStack) -> None:
        self.folder, self._whole, self._stack = database.folder, database, stack
        self._tables: Tables | None = None
        self._since, self._before = 0, Rows()

    def read(self) -> AbstractContextManager[Tables]:
        return self._whole.read() if self._tables is None else nullcontext(self._tables)

    def write(self) -> AbstractContextManager[Tables]:
        if self._tables is None:
            self._tables = self._stack.enter_context(self._whole.write())
            self._since = self._tables.count("SELECT nextval('appended')")
            self._before = _alterable(self._tables)
        return nullcontext(self._tables)

    def record(self, set_name: str, kind: str, source: str, summary: str, *, repeats: bool = False) -> Record:
        with self.write() as tables:
            set_id, altered = questions.find_set(tables, set_name), Rows()
            for table, rows in _alterable(tables).items():
                for id_, before in self._before[table].items():
                    if before != rows[id_]:
                        altered.setdefault(table, {})[id_] = {"before": before, "after": rows[id_]}
            last = tables.count("SELECT count(*) FROM imports WHERE set_id = $set_id", set_id=set_id)
            row = {"since": self._since, "set_id": set_id, "number": last + 1, "kind": kind, "source": source}
            tables.append("imports", [row | {"summary": summary, "altered": json.dumps(altered), "repeats": repeats}])
            return of_set(tables, set_id)[-1]


@contextmanager
def batch(database: Database) -> Iterator[Batch]:
    """All that is written through it is stored as the block ends, or none of it."""
    with ExitStack() as stack:
        yield Batch(database, stack)


def of_set(tables: Tables, set_id: str) -> list[Record]:
    """Oldest first."""
    rows = tables.records("FROM imports WHERE set_id = $set_id ORDER BY number", set_id=set_id)
    return [Record(**row | {"altered": json.loads(row["altered"])}) for row in rows]


def edited_questions(tables: Tables, record: Record) -> list[tuple[str, str]]:
    """For each question that the import changed, the ids of the version before it and of the latest."""
    sql = """
        SELECT arg_max(id, version) FILTER (version < own), arg_max(id, version) FROM questions
        JOIN (
            SELECT key, min(version) AS own FROM questions WHERE set_id = $set_id AND created = $created GROUP BY key
        ) USING (key)
        WHERE set_id = $set_id AND own > 1 GROUP BY key ORDER BY min(position)
    """
    return tables.rows(sql, set_id=record.set_id, created=record.created)


def replaced_ratings(tables: Tables, record: Record, most: int) -> list[Replacement]:
    """The first current ratings that the import put in place of others."""
    sql = """
        WITH own AS (FROM ratings WHERE created = $created),
        replaced AS (
            SELECT item_id, criterion_id, rater_id, shown_order,
                any_value([own.status, own.value, own.justification]) AS after,
                arg_max([other.status, other.value, other.justification], other.seq) AS before
            FROM own JOIN (FROM ratings WHERE created != $created) other
                USING (item_id, criterion_id, rater_id, shown_order)
            GROUP BY item_id, criterion_id, rater_id, shown_order HAVING max(other.seq) < max(own.seq)
        )
        SELECT q.key AS question, g.name AS agent, r.name AS rater, criterion_id, before, after,
            count(*) OVER () AS total
        FROM replaced JOIN items i ON i.id = item_id JOIN questions q ON q.id = i.question_id
        JOIN answers a ON a.id = i.answer_id JOIN agents g ON g.id = a.agent_id JOIN raters r ON r.id = rater_id
        ORDER BY q.position, i.seq, criterion_id, r.position, shown_order LIMIT $most
    """
    return tables.typed(Replacement, sql, created=record.created, most=most)


def delete_own_rows(tables: Tables, record: Record) -> None:
    """The first step of undoing it. An item that others have rated since stays, unless its answer or question goes."""
    sql = """
        CREATE OR REPLACE TEMP TABLE undone_versions AS
        SELECT key, min(version) AS own FROM questions WHERE set_id = $set_id AND created = $created GROUP BY key
    """
    tables.rows(sql, set_id=record.set_id, created=record.created)
    for table in _APPENDED:
        tables.rows(f"DELETE FROM {table} WHERE created = $created", created=record.created)
    sql = """
        DELETE FROM items WHERE set_id = $set_id AND seq BETWEEN $since AND $seq AND id NOT IN (
            SELECT item_id FROM ratings UNION SELECT item_id FROM rulings UNION SELECT item_id FROM run_items
        )
    """
    tables.rows(sql, set_id=record.set_id, since=record.since, seq=record.seq)
    sql = "UPDATE imports SET undone = true WHERE set_id = $set_id AND number = $number"
    tables.rows(sql, set_id=record.set_id, number=record.number)


def delete_later_versions(tables: Tables, record: Record) -> None:
    """The second step. An edit is a copy of the version before it, and so holds the import's text too."""
    sql = """
        DELETE FROM questions USING undone_versions undone
        WHERE set_id = $set_id AND questions.key = undone.key AND version > own
    """
    tables.rows(sql, set_id=record.set_id)


def restore_altered(tables: Tables, record: Record) -> list[str]:
    """The last step. Returns the ids of the rows that must stay as they are, because of later work."""
    now, stay = _alterable(tables), []
    for table, rows in record.altered.items():
        for id_, was in rows.items():
            if id_ not in now[table]:
                continue
            fits = table != "criteria" or _fits(tables, id_, was["before"]["scale_kind"], was["before"]["scale_values"])
            if now[table][id_] != was["after"] or not fits:
                stay.append(id_)
                continue
            columns = ", ".join(f"{name} = ${name}" for name in _ALTERABLE[table])
            tables.rows(f"UPDATE {table} SET {columns} WHERE id = $id", id=id_, **was["before"])
    return stay


def leaves_nothing(tables: Tables, record: Record) -> bool:
    """Whether an import made the set, and now that it is undone the set has no question and no other import."""
    sql = """
        FROM sets WHERE id = $set_id AND created IN (SELECT created FROM imports WHERE set_id = $set_id)
            AND id NOT IN (SELECT set_id FROM questions UNION SELECT set_id FROM imports WHERE NOT undone)
    """
    return bool(tables.rows(sql, set_id=record.set_id))


def _fits(tables: Tables, criterion_id: str, kind: Kind, values: list[str]) -> bool:
    scale = Scale(kind, tuple(values))
    return all(scale.read(value) == value for value in ratings.values_used(tables, criterion_id))


def _alterable(tables: Tables) -> Rows:
    return {
        table: {row.pop("id"): row for row in tables.records(f"SELECT id, {', '.join(columns)} FROM {table}")}
        for table, columns in _ALTERABLE.items()
    }
