"""What runs and the drafting of variants share: a process of their own.

Whoever does the work holds its lock file. The system frees that lock when the process dies, so work that is
stored as running while its lock is free was interrupted.
"""

import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from juryroom.errors import JuryroomError, quoted
from juryroom.store.runs import Progress

ACTIVE = ("starting", "running")
STOPPED = "Stopped. All that was done is stored."

_START_SECONDS = 60
_FULL_BYTES = 2**22
# With no console at all (DETACHED_PROCESS), a virtual environment's launcher opens a blank one for the real Python.
_CREATE_NO_WINDOW, _CREATE_NEW_PROCESS_GROUP = 0x08000000, 0x200

OnProgress = Callable[[Progress], None]


@dataclass(frozen=True)
class Job:
    """The files through which the processes of one workspace see to one piece of work."""

    workspace: Path
    name: str

    def file(self, extension: str) -> Path:
        folder = self.workspace / "runs"
        folder.mkdir(exist_ok=True)
        path = folder / f"{self.name}.{extension}"
        # The folder may be someone else's. Neither a stored name nor a link may lead a write out of it.
        if path.parent != folder:
            raise JuryroomError(f"The workspace is damaged: {quoted(self.name)} cannot be the name of a job.")
        if path.is_symlink():
            path.unlink(missing_ok=True)
        return path

    def clear_requests(self) -> None:
        """Forget that the work was asked to stop."""
        for request in ("stop", "cancel"):
            self.file(request).unlink(missing_ok=True)

    def spawn(self, module: str, argument: str) -> None:
        """Run `python -m MODULE WORKSPACE ARGUMENT`, which outlives this process."""
        # A new session on POSIX, a new process group on Windows: Ctrl-C in the app's terminal spares it.
        windows = {"creationflags": _CREATE_NO_WINDOW | _CREATE_NEW_PROCESS_GROUP}
        apart: dict[str, Any] = {**windows} if sys.platform == "win32" else {"start_new_session": True}
        with self.file("log").open("ab") as log:
            command = [sys.executable, "-P", "-m", module, str(self.workspace), argument]
            worker = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **apart)
        threading.Thread(target=worker.wait, daemon=True).start()

    def take(self, seconds: float) -> FileLock | None:
        """The lock, held; or None if another process has it."""
        lock = FileLock(self.file("lock"))
        try:
            lock.acquire(timeout=seconds)
        except Timeout:
            return None
        return lock

    def progress(self, stored: Mapping[str, Any]) -> Progress:
        """Call inside the block that read `stored`: the work cannot then end and free its lock between the looks."""
        progress = Progress(**{field.name: stored[field.name] for field in fields(Progress)})
        starting = progress.state == "starting" and just_started(stored["quiet_seconds"])
        if progress.state not in ACTIVE or starting or not (lock := self.take(0)):
            return progress
        lock.release()
        message = (
            f"Its process ended early, but what it stored is safe. The workspace's runs/{self.name}.log may say why."
        )
        if shutil.disk_usage(self.workspace).free < _FULL_BYTES:
            message = "The disk is full. Free some space and resume; what was stored is safe."
        return replace(progress, state="interrupted", message=message, seconds_left=None, download=None)


def just_started(quiet_seconds: float) -> bool:
    """Whether the process of a job that is stored as starting may still take its lock. A clock may be set back."""
    return abs(quiet_seconds) < _START_SECONDS


def any_held(workspace: Path) -> bool:
    for file in (workspace / "runs").glob("*.lock"):
        if not (lock := Job(workspace, file.stem).take(0)):
            return True
        lock.release()
    return False
