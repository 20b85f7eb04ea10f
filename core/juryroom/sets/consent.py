"""What the user lets a workspace run or call. The record lies in the user's own folder, never in the workspace.

It holds a file for each thing agreed to, under the moment at which the workspace was created. So it follows a
workspace through a move, a backup and a restore, and covers neither another workspace in the same folder nor
anything that someone else has added to a copy.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from juryroom.errors import JuryroomError
from juryroom.models.reach import Reach
from juryroom.records import digest
from juryroom.store import origin
from juryroom.store.database import Tables

HOME = "JURYROOM_HOME"

_HOW = (
    "If you trust where it came from, agree on the studio's Workspace page, with `juryroom workspace consent "
    "--agree`, or with Workspace.consent(). `juryroom workspace consent` lists all that you would agree to."
)


def home() -> Path:
    return Path(os.environ.get(HOME) or "~/.juryroom").expanduser().resolve()


class Consent:
    def __init__(self, tables: Tables) -> None:
        self.created = origin.created(tables)

    @property
    def recorded(self) -> bool:
        return self._folder.is_dir()

    def lacking(self, reaches: Iterable[Reach]) -> list[Reach]:
        # os.path.exists, unlike Path's, says no where the folder may not be read.
        return [one for one in dict.fromkeys(reaches) if not os.path.exists(self._file(one))]  # noqa: PTH110

    def check(self, user: str, reaches: Iterable[Reach]) -> None:
        """For whatever comes out of the workspace, before any of it is read, run or called."""
        if lacking := self.lacking(reaches):
            heading = f"In this workspace, {user} would do what you have not agreed to on this computer:"
            raise JuryroomError("\n".join([heading, *(f"- {one}" for one in lacking), _HOW]))

    def give(self, reaches: Iterable[Reach]) -> None:
        """For what the user has agreed to, or has named."""
        if lacking := self.lacking(reaches):
            self.record(lacking)

    def record(self, reaches: list[Reach]) -> None:
        try:
            self._write(reaches)
        except OSError:
            # With no home to write to, as in some containers, it holds for this process and those that it starts.
            os.environ[HOME] = tempfile.mkdtemp(prefix="juryroom-")
            self._write(reaches)

    def withdraw(self) -> None:
        try:
            if self.recorded:
                shutil.rmtree(self._folder)
            self._write([])
        except OSError as error:
            raise JuryroomError(f"Cannot change {self._folder}: {error.strerror}.") from error

    @property
    def _folder(self) -> Path:
        return home() / "consent" / digest(self.created)

    def _file(self, reach: Reach) -> Path:
        return self._folder / digest(ascii((reach.kind, reach.target, reach.address, reach.key)))

    def _write(self, reaches: list[Reach]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        for reach in reaches:
            self._file(reach).write_text(f"{reach}\n", encoding="utf-8", errors="replace")
