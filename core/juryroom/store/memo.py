"""Slow reads, kept until a table that they rest on grows or any row is deleted.

A page asks for the same ratings many times over. Only reading blocks use it: a write sees rows that may yet be rolled
back.
"""

import copy
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar, cast

from juryroom.store.database import Database
from juryroom.store.file import Memo, Tables
from juryroom.store.registry import TABLES

Given = ParamSpec("Given")
Read = TypeVar("Read")
Reader = Callable[Concatenate[Tables, Given], Read]

_MOST_KEPT = 24


def store(memo: Memo, key: Hashable, entry: tuple[object, object]) -> None:
    """The entry that has gone unused longest makes room."""
    memo[key] = entry
    if len(memo) > _MOST_KEPT:
        del memo[next(iter(memo))]


def stamp(tables: Tables, *sources: str) -> tuple[int, ...]:
    """Changes whenever these tables do, or by default any that a figure rests on. A source may end in a WHERE.

    It is the whole workspace's, in a guest's view too. Each source is read once for each state of the file.
    """
    wanted = sources or [name for name, table in TABLES.items() if table.stamp]
    known = {} if tables.stamps is None else tables.stamps
    if unknown := [source for source in wanted if source not in known]:
        known.update(zip(unknown, tables.rows(f"SELECT {', '.join(map(_stamp_sql, unknown))}")[0], strict=True))
    return tuple(known[source] for source in wanted)


def _stamp_sql(source: str) -> str:
    table = TABLES[source.split()[0]]
    # The time of the last row tells a file that was swapped for another, or a demo that was reset.
    newest = ", max(created)" if table.dated and table.stamp == "count(*)" else ""
    return f"(SELECT hash({table.stamp}{newest}) FROM workspace.{source})"


def kept(*sources: str) -> Callable[[Reader[Given, Read]], Reader[Given, Read]]:
    """Keep a read until the `stamp` of its sources changes. The result is a shallow copy.

    The questions always count, because they decide what a guest may see.
    """

    def keeping(read: Reader[Given, Read]) -> Reader[Given, Read]:
        @wraps(read)
        def recall(tables: Tables, /, *given: Given.args, **named: Given.kwargs) -> Read:
            if (memo := tables.memo) is None:
                return read(tables, *given, **named)
            key: Hashable = read, tables.public, given, tuple(named.items())
            then, result = memo.pop(key, (None, None))
            if then != (now := stamp(tables, "removals", "sets", "questions", *sources)):
                del result
                result = read(tables, *given, **named)
            store(memo, key, (now, result))
            return cast(Read, copy.copy(result))

        return recall

    return keeping


def remembered(database: Database, key: Hashable, make: Callable[[], Read]) -> Read:
    """A figure, kept until anything that figures rest on changes. It is shared, so callers must not change it."""
    with database.read() as tables:
        key, now = (key, tables.public), stamp(tables)
        then, result = (tables.memo or {}).pop(key, (None, None))
        if then == now and tables.memo is not None:
            store(tables.memo, key, (now, result))
            return cast(Read, result)
    del result
    made = make()
    with database.read() as tables:
        if tables.memo is not None:
            store(tables.memo, key, (now, made))
    return made
