"""What all of a workspace's methods share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from juryroom.store import memo
from juryroom.store.database import Database
from juryroom.store.location import locate

Names = Sequence[str] | None
Method = TypeVar("Method", bound=Callable[..., object])

FOR_GUESTS: set[str] = set()


def for_guests(method: Method) -> Method:
    """Let guests call this method, on the workspace without its private questions.

    It must not write, call a model, take or return a path, or return a model's settings or prompts.
    """
    FOR_GUESTS.add(method.__name__)
    return method


class Base:
    def __init__(self, path: str | Path | None = None) -> None:
        self.path = locate(path)
        self._database = Database(self.path)

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r})"

    def revision(self) -> object:
        """A value that changes whenever a figure might. Use it as a cache key."""
        with self._database.read() as tables:
            return memo.stamp(tables)
