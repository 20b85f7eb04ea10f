"""Start, watch and stop a job from any process.

Whoever does the work holds its lock file. The system frees that lock when the process dies, so a job that is
stored as running while its lock is free was interrupted.
"""

import pickle
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from juryroom.domain.progress import Progress
from juryroom.errors import JuryroomError, quoted
from juryroom.store import runs
from juryroom.store.database import Tables

STARTING = Progress("starting", "Starting")

_START_SECONDS = 60
_FULL_BYTES = 2**22
# CREATE_NO_WINDOW and CREATE_NEW_PROCESS_GROUP. With no console at all (DETACHED_PROCESS), a virtual environment's
# launcher opens a blank one for the real Python.
_WINDOWS_FLAGS = 0x08000000 | 0x200


@dataclass(frozen=True)
class Job:
    """`name` names the job's files in the workspace, and also its stored progress unless that has a `progress_id`."""

    workspace: Path
    name: str
    progress_id: str = ""

    @classmethod
    def of_set(cls, workspace: Path, kind: str, set_id: str) -> "Job":
        """Removal finds a set's jobs by the id in their names."""
        return cls(workspace, f"{kind}-{set_id}")

    def status(self, tables: Tables) -> Progress | None:
        """None if the job was never started."""
        stored = runs.reported(tables, self.progress_id or self.name)
        return self.progress(stored) if stored else None

    def is_active(self, tables: Tables) -> bool:
        progress = self.status(tables)
        return progress is not None and progress.active

    def progress(self, stored: Mapping[str, Any]) -> Progress:
        """Call inside the block that read `stored`, so that the job cannot end and free its lock in between."""
        progress = Progress(**{field.name: stored[field.name] for field in fields(Progress)})
        starting = progress.state == "starting" and just_started(stored["quiet_seconds"])
        if not progress.active or starting or not (lock := self.take(0)):
            return progress
        lock.release()
        return replace(progress, state="interrupted", message=self.why_interrupted(), seconds_left=None, download=None)

    def why_interrupted(self) -> str:
        if shutil.disk_usage(self.workspace).free < _FULL_BYTES:
            return "The disk is full. Free some space and resume; what was stored is safe."
        return f"Its process ended early, but what it stored is safe. The workspace's runs/{self.name}.log may say why."

    def store(self, tables: Tables, progress: Progress) -> None:
        runs.report(tables, self.progress_id or self.name, progress)

    def claim(self, tables: Tables, progress: Progress = STARTING) -> bool:
        """Mark the job as starting, unless it is active. Of two launches at once, only one gets True."""
        if self.is_active(tables):
            return False
        self.clear_requests()
        self.store(tables, progress)
        return True

    def stop(self) -> None:
        """Ask the work to end once its calls under way have ended."""
        self.file("stop").touch()

    def cancel(self) -> None:
        """Ask the work to end at once."""
        self.file("cancel").touch()

    def clear_requests(self) -> None:
        for request in ("stop", "cancel"):
            self.file(request).unlink(missing_ok=True)

    def spawn(self, function: Callable[[], object]) -> None:
        """Call the function in a process that outlives this one. It is pickled into a pipe, never into a file."""
        windows = sys.platform == "win32"
        with self.file("log").open("ab") as log:
            # A new session on POSIX, a new process group on Windows: Ctrl-C in the app's terminal spares it.
            process = subprocess.Popen(
                # The arguments only tell a person which process this is.
                [sys.executable, "-P", "-m", "juryroom.jobs", str(self.workspace), self.name],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=not windows,
                creationflags=_WINDOWS_FLAGS if windows else 0,
            )
        # A process that dies at once leaves the cause in its log.
        with suppress(OSError):
            if process.stdin:
                process.stdin.write(pickle.dumps(function))
                process.stdin.close()
        threading.Thread(target=process.wait, daemon=True).start()

    def take(self, seconds: float) -> FileLock | None:
        """The lock, held; or None if another process has it."""
        lock = FileLock(self.file("lock"))
        try:
            lock.acquire(timeout=seconds)
        except Timeout:
            return None
        return lock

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


def just_started(quiet_seconds: float) -> bool:
    """Whether the process of a job that is stored as starting may still take its lock. A clock may be set back."""
    return abs(quiet_seconds) < _START_SECONDS


def any_held(workspace: Path) -> bool:
    for file in (workspace / "runs").glob("*.lock"):
        if not (lock := Job(workspace, file.stem).take(0)):
            return True
        lock.release()
    return False
