"""Slow reads, kept until a table that they rest on grows or any row is deleted.

A page asks for the same ratings many times over. Only reading blocks use it: a write sees rows that may yet be rolled
back.
"""

import copy
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar, cast

from juryroom.store.file import Tables
from juryroom.store.registry import TABLES

Given = ParamSpec("Given")
Read = TypeVar("Read")
Reader = Callable[Concatenate[Tables, Given], Read]

_MOST_KEPT = 24


def store(memo: dict[Hashable, object], key: Hashable, entry: object) -> None:
    """The entry that has gone unused longest makes room."""
    memo[key] = entry
    if len(memo) > _MOST_KEPT:
        del memo[next(iter(memo))]


def _newest(source: str) -> str:
    return "max(created)" if TABLES[source.split()[0]].dated else "0"


def kept(*sources: str) -> Callable[[Reader[Given, Read]], Reader[Given, Read]]:
    """`sources` are tables that are only appended to, or such a table with a WHERE. The result is a shallow copy.

    The time of the last row tells a file that was swapped for another, or a demo that was reset. The questions always
    count, because they decide what a guest may see.
    """
    counts = (
        f"(SELECT (count(*), {_newest(source)})::TEXT FROM workspace.{source})"
        for source in dict.fromkeys(("removals", "sets", "questions", *sources))
    )
    sql = f"SELECT {', '.join(counts)}"

    def keeping(read: Reader[Given, Read]) -> Reader[Given, Read]:
        @wraps(read)
        def recall(tables: Tables, /, *given: Given.args, **named: Given.kwargs) -> Read:
            if (memo := tables.memo) is None:
                return read(tables, *given, **named)
            key: Hashable = read, tables.public, given, tuple(named.items())
            then, result = memo.pop(key, (None, None))
            if then != (now := tables.rows(sql)):
                del result
                result = read(tables, *given, **named)
            store(memo, key, (now, result))
            return cast(Read, copy.copy(result))

        return recall

    return keeping
