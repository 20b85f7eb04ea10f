"""What the user lets a workspace run or call. The record lies in the user's own folder, never in the workspace.

It holds a file for each thing agreed to, under the moment at which the workspace was created. So it follows a
workspace through a move, a backup and a restore, and covers neither another workspace in the same folder nor
anything that someone else has added to a copy. Consent to someone else's code also holds a digest of that code.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from juryroom.domain.records import digest
from juryroom.errors import JuryroomError
from juryroom.models.actions import Action
from juryroom.models.agents import code
from juryroom.scratch import HOME, home
from juryroom.store import origin
from juryroom.store.database import Tables

_CONTENTS = "contents: "
_HOW = (
    "If you trust where it came from, agree on the studio's Workspace page, with `juryroom workspace consent "
    "--agree`, or with Workspace.consent(). `juryroom workspace consent` lists all that you would agree to."
)


class Consent:
    def __init__(self, tables: Tables) -> None:
        self._created = origin.created(tables)

    def lacking(self, reaches: Iterable[Action]) -> list[Action]:
        return [one for one in dict.fromkeys(reaches) if self._agreed(one) is not True]

    def describe(self, reach: Action) -> str:
        return f"{reach} (changed since you agreed)" if self._agreed(reach) is False else str(reach)

    def check(self, user: str, reaches: Iterable[Action]) -> None:
        """Refuse what lacks consent. Call this before anything stored in the workspace is read, run or called."""
        if lacking := self.lacking(reaches):
            heading = f"In this workspace, {user} would do what you have not agreed to on this computer:"
            raise JuryroomError("\n".join([heading, *(f"- {self.describe(one)}" for one in lacking), _HOW]))

    def give(self, reaches: Iterable[Action]) -> None:
        """For what the user has named. It is their own, so consent survives their edits to its files."""
        self._record(reaches, contents=False)

    def agree(self, reaches: Iterable[Action]) -> None:
        """For what came with the workspace. Consent holds only while the files stay as they are now."""
        self._record(reaches, contents=True)

    def withdraw(self) -> None:
        try:
            if self._folder.is_dir():
                shutil.rmtree(self._folder)
        except OSError as error:
            raise JuryroomError(f"Cannot change {self._folder}: {error.strerror}.") from error

    def _record(self, reaches: Iterable[Action], *, contents: bool) -> None:
        lacking = self.lacking(reaches)
        try:
            self._write(lacking, contents)
        except OSError:
            # With no home to write to, as in some containers, it holds for this process and those that it starts.
            os.environ[HOME] = tempfile.mkdtemp(prefix="juryroom-")
            self._write(lacking, contents)

    @property
    def _folder(self) -> Path:
        return home() / "consent" / digest(self._created)

    def _file(self, reach: Action) -> Path:
        return self._folder / digest(ascii((reach.kind, reach.target, reach.address, reach.key)))

    def _agreed(self, reach: Action) -> bool | None:
        """None if the user never agreed, and False if its files have changed since."""
        try:
            last = self._file(reach).read_text(encoding="utf-8").rstrip("\n").rpartition("\n")[2]
        except OSError:
            return None
        return not last.startswith(_CONTENTS) or last == _contents(reach)

    def _write(self, reaches: list[Action], contents: bool) -> None:
        for reach in reaches:
            self._folder.mkdir(parents=True, exist_ok=True)
            text = f"{reach}\n{_contents(reach) if contents else ''}"
            self._file(reach).write_text(text, encoding="utf-8", errors="replace")


def _contents(reach: Action) -> str:
    """A line that changes with the files that it would run or load. Empty if it has none. Runs nothing."""
    try:
        if reach.kind == "code":
            return _CONTENTS + code.fingerprint([reach.target])
        if reach.kind == "program":
            return _CONTENTS + code.fingerprint([], reach.target)
        if reach.kind == "folder":
            # Reading gigabytes of weights at each check would be too slow. Copying cannot carry a change time over.
            about = [(file.name, file.stat()) for file in sorted(Path(reach.target).iterdir())]
            return _CONTENTS + digest([(name, one.st_size, one.st_mtime_ns, one.st_ctime_ns) for name, one in about])
    except (JuryroomError, OSError, ValueError):
        return f"{_CONTENTS}unreadable"
    return ""
