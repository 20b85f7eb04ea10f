"""Where a workspace lies, and what all its methods share."""

import os
from collections.abc import Sequence
from pathlib import Path

from juryroom.store import ratings as stored_ratings
from juryroom.store.database import Database

VARIABLE = "JURYROOM_WORKSPACE"
DEFAULT_FOLDER = "~/.juryroom/workspace"

Names = Sequence[str] | None


def locate(path: str | Path | None = None) -> Path:
    return Path(path or os.environ.get(VARIABLE) or DEFAULT_FOLDER).expanduser().resolve()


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
