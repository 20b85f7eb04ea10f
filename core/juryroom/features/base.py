"""What all of a workspace's methods share."""

from collections.abc import Sequence
from pathlib import Path

from juryroom.store import ratings as stored_ratings
from juryroom.store.database import Database
from juryroom.store.location import locate

Names = Sequence[str] | None


class Base:
    def __init__(self, path: str | Path | None = None) -> None:
        self.path = locate(path)
        self._database = Database(self.path)

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r})"

    def revision(self) -> object:
        """A value that changes whenever a figure might. Use it as a cache key."""
        with self._database.read() as tables:
            return stored_ratings.stamp(tables)
