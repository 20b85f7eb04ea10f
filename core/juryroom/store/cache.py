"""Figures that several parts of one page need, kept until anything that a figure rests on changes."""

from collections.abc import Callable, Hashable
from typing import TypeVar, cast

from juryroom.store import memo
from juryroom.store.database import Database

Result = TypeVar("Result")


def remembered(database: Database, key: Hashable, make: Callable[[], Result]) -> Result:
    """The result is shared, so callers must not change it."""
    with database.read() as tables:
        key, now = (key, tables.public), memo.stamp(tables)
        then, result = (tables.memo or {}).pop(key, (None, None))
        if then == now and tables.memo is not None:
            memo.store(tables.memo, key, (now, result))
            return cast(Result, result)
    del result
    made = make()
    with database.read() as tables:
        if tables.memo is not None:
            memo.store(tables.memo, key, (now, made))
    return made
