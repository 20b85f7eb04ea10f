"""What runs and the drafting of variants share: a process of their own, and many model calls at once.

Whoever does the work holds its lock file. The system frees that lock when the process dies, so work that is
stored as running while its lock is free was interrupted.
"""

import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, fields, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from juryroom.errors import JuryroomError
from juryroom.models import catalog
from juryroom.models.specs import ModelSpec
from juryroom.store.runs import Progress

ACTIVE = ("starting", "running")
STOPPED = "Stopped. All that was done is stored."
FLUSH_SECONDS = 1.0
FAILURES_IN_A_ROW = 10

_START_SECONDS = 60
_EMBEDDED_BATCH = 16

Call = TypeVar("Call")
Result = TypeVar("Result")
OnProgress = Callable[[Progress], None]


class Stopped(JuryroomError):
    """The user asked the work to stop."""


@dataclass(frozen=True)
class Job:
    """The files through which the processes of one workspace see to one piece of work."""

    workspace: Path
    name: str

    def file(self, extension: str) -> Path:
        folder = self.workspace / "runs"
        folder.mkdir(exist_ok=True)
        return folder / f"{self.name}.{extension}"

    def spawn(self, module: str, argument: str) -> None:
        """Run `python -m MODULE WORKSPACE ARGUMENT`, which outlives this process."""
        # A new session on POSIX, a detached process group on Windows: Ctrl-C in the app's terminal spares it.
        apart: dict[str, Any] = {"creationflags": 0x208} if sys.platform == "win32" else {"start_new_session": True}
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
        starting = progress.state == "starting" and stored["quiet_seconds"] < _START_SECONDS
        if progress.state not in ACTIVE or starting or not (lock := self.take(0)):
            return progress
        lock.release()
        message = (
            f"Its process ended early, but what it stored is safe. The workspace's runs/{self.name}.log may say why."
        )
        return replace(progress, state="interrupted", message=message, seconds_left=None, download=None)


def call_all(
    spec: ModelSpec,
    concurrency: int,
    calls: Iterable[Call],
    make: Callable[[Call], Result],
    collect: Callable[[Call, Result], None],
    tick: Callable[[bool], None],
    asked_to_stop: Callable[[], bool],
    stopping: threading.Event,
) -> None:
    """Make the calls on threads, and collect each result on this one.

    `tick` is called at least twice a second, with whether the work is stopping. A JuryroomError from `make`
    or `collect` stops it, and is raised once the calls under way are collected: those are paid for.
    """

    def attempt(call: Call) -> list[Result]:
        return [] if stopping.is_set() else [make(call)]

    queue = iter(calls)
    flying: dict[Future[list[Result]], Call] = {}
    width = _EMBEDDED_BATCH if spec.embedded else concurrency
    # A served model's first call goes alone, so that a wrong key or name is sent once.
    window = 1 if spec.kind == "served" else 2 * width
    refusal: JuryroomError | None = None
    pool = ThreadPoolExecutor(width)
    try:
        while True:
            if not refusal:
                flying |= {pool.submit(attempt, call): call for call in islice(queue, window - len(flying))}
            if not flying:
                break
            finished, _ = wait(flying, timeout=FLUSH_SECONDS / 2, return_when=FIRST_COMPLETED)
            for future in finished:
                window, call = 2 * width, flying.pop(future)
                try:
                    for result in future.result():
                        collect(call, result)
                except JuryroomError as error:
                    refusal = refusal or error
            if not refusal and asked_to_stop():
                refusal = Stopped()
            if refusal:
                stopping.set()
            tick(refusal is not None)
    except BaseException:
        stopping.set()
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if refusal:
        raise refusal


def downloading(name: str, megabytes: float, of: float) -> tuple[str, float]:
    """The message and the share to report while a model is fetched."""
    size = f": {catalog.size_text(megabytes)} of {catalog.size_text(of)}" if of else ""
    return f"Downloading {name}{size}", min(megabytes / of, 1.0) if of else 0.0
