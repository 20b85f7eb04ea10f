"""Carry out a job: hold its lock, store its results and progress, and record how it ended.

The work is a function of a `Worker`. If it returns, the job is done, and text that it returns is the closing message.
If it raises `Stopped` or another `JuryroomError`, the job is stopped or failed, with the error as the message.
"""

import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from filelock import FileLock

from juryroom.domain.progress import OnProgress, Progress
from juryroom.errors import JuryroomError, Stopped
from juryroom.jobs.job import STARTING, Job
from juryroom.models.embedded import catalog, hub
from juryroom.models.specs import ModelSpec
from juryroom.store import runs
from juryroom.store.database import Database, Tables

CANCELLED = "Cancelled. Its results stay stored, and the same launch would build on them."

_WRITE_SECONDS = 0.5
_RESULTS_SECONDS = 1.0
# No call starts while a result has waited this long for the disk. That bounds what a kill makes the user pay twice.
_LONGEST_UNSTORED_SECONDS = 1.5

Row = TypeVar("Row")
Result = TypeVar("Result")
_Write = Callable[[Tables], None]


class Cancelled(Stopped):
    """The user asked the work to end without waiting for the calls under way."""


def start(
    database: Database, job: Job, work: Callable[["Worker"], object], *, wait: bool, on_progress: OnProgress | None
) -> Progress:
    """Carry out a claimed job: here if `wait`, else in a process of its own. A failure is returned, not raised.

    For that process, `work` must pickle: use a module's function, or a `partial` of one.
    """
    if not wait:
        job.spawn(partial(_in_background, job, work))
        return STARTING
    worker = Worker(database, job, on_progress)
    worker.attempt(work)
    return worker.progress


def run(database: Database, job: Job, work: Callable[["Worker"], Result], on_progress: OnProgress | None) -> Result:
    """Carry out a claimed job here. Returns what the work returns, and raises what it raises."""
    result = Worker(database, job, on_progress).attempt(work)
    if isinstance(result, JuryroomError):
        raise result
    return result


def _in_background(job: Job, work: Callable[["Worker"], object]) -> None:
    Worker(Database(job.workspace), job).attempt(work)


class Worker:
    """One go at a job. The work may set its `progress`, and the `stop_message` that a stop is to leave.

    Results are written with the progress, in one transaction, so a kill leaves whole results or none. After a write
    fails, nothing more is stored: later verdicts would rest on answers that are not there.
    """

    def __init__(self, database: Database, job: Job, on_progress: OnProgress | None = None) -> None:
        self.database, self.job, self._on_progress = database, job, on_progress or (lambda progress: None)
        self.progress = Progress("running")
        self.stop_message = "Stopped. All that was done is stored."
        self.last_failure = ""
        self._locks = ExitStack()
        self._batches: list[Callable[[], _Write]] = []
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="writer")
        self._writing: Future[None] = self._writer.submit(lambda: None)
        self._last_write = self._last_results = -math.inf
        # When the oldest result came in, of those that wait for a write and of those that are being written.
        self._oldest_waiting: float | None = None
        self._oldest_writing = 0.0

    def attempt(self, work: Callable[["Worker"], Result], lock: FileLock | None = None) -> Result | JuryroomError:
        """Do the work and store how it ended. It takes the job's lock, unless it is handed that."""
        with self._locks, self._writer:
            if not (lock := lock or self.job.take(seconds=5)):
                raise JuryroomError("Another process is doing this work. Wait for it, or stop it.")
            self._locks.callback(lock.release)
            with self.database.read() as tables:
                before = self.job.status(tables) or STARTING
            self.progress = Progress("running", done=before.done, total=before.total, cost=before.cost)
            try:
                result = work(self)
            except JuryroomError as error:
                state = "cancelled" if isinstance(error, Cancelled) else "stopped"
                self._end(state if isinstance(error, Stopped) else "failed", str(error) or self.stop_message)
                return error
            except Exception:
                self._end("interrupted", self.job.why_interrupted())
                raise
            except BaseException:
                self._end("stopped", self.stop_message)
                raise
            self._end("done", result if isinstance(result, str) else "")
            return result

    def check_for_stop(self) -> None:
        # After Ctrl-C, a thread of the work may still be going although the job has ended.
        if self.progress.state != "running" or self.job.file("cancel").exists():
            raise Cancelled(CANCELLED)
        if self.job.file("stop").exists():
            raise Stopped(self.stop_message)

    def expect(self, total: int, done: int = 0) -> None:
        """Set the counts, as a stage of the work begins."""
        self.progress = replace(self.progress, done=done, total=total, seconds_left=None)

    def report(self, message: str, download: float | None = None) -> None:
        """Say what the work is doing. If a write is due, it starts on another thread, so that calls go on."""
        if self.progress.state != "running":
            return
        self.progress = replace(self.progress, message=message, download=download)
        if self.results_due() or (self._writing.done() and time.monotonic() - self._last_write >= _WRITE_SECONDS):
            self._start_write()
        self._on_progress(self.progress)

    def batched(self, store: Callable[[Tables, list[Row]], None]) -> Callable[[Row], None]:
        """A function that takes results one at a time. Each write hands `store` those that came since the last."""
        rows: list[Row] = []

        def add(row: Row) -> None:
            self._oldest_waiting = self._oldest_waiting or time.monotonic()
            rows.append(row)

        def take() -> _Write:
            batch = rows.copy()
            rows.clear()
            return lambda tables: store(tables, batch)

        self._batches.append(take)
        return add

    def flush(self) -> None:
        """Store the progress and every result so far, before going on."""
        self._start_write()
        self._writing.result()

    def results_due(self) -> bool:
        """Whether a report now would store results. The first go at once, and then a batch each second."""
        waiting = self._oldest_waiting is not None and self._writing.done()
        return waiting and time.monotonic() - self._last_results >= _RESULTS_SECONDS

    def is_behind(self) -> bool:
        """Whether a result has waited too long for the disk. Raises if the last write failed."""
        oldest: float | None = self._oldest_writing
        if self._writing.done():
            self._writing.result()
            oldest = self._oldest_waiting
        return oldest is not None and time.monotonic() - oldest > _LONGEST_UNSTORED_SECONDS

    def hold(self, other: Job, waiting: str) -> None:
        """Wait for another lock, and keep it until the last result is stored."""
        while not (lock := other.take(seconds=0.5)):
            self.check_for_stop()
            self.report(waiting)
        self._locks.callback(lock.release)

    def download(self, models: Iterable[ModelSpec]) -> None:
        """Fetch the embedded ones that are not on this machine."""
        reported = 0.0

        def on_download(megabytes: float, of: float) -> None:
            nonlocal reported
            if time.monotonic() - reported >= _WRITE_SECONDS:
                reported = time.monotonic()
                self.check_for_stop()
                size = f": {catalog.size_text(megabytes)} of {catalog.size_text(of)}" if of else ""
                self.report(f"Downloading {spec.model_name}{size}", min(megabytes / of, 1.0) if of else 0.0)

        for spec in models:
            if spec.embedded:
                hub.fetch(spec, on_download)

    def _start_write(self) -> None:
        self._writing.result()
        self._last_write = time.monotonic()
        if self._oldest_waiting:
            self._last_results = self._last_write
        self._oldest_writing, self._oldest_waiting = self._oldest_waiting or self._last_write, None
        self._writing = self._writer.submit(self._write, [take() for take in self._batches], self.progress)

    def _write(self, writes: list[_Write], progress: Progress) -> None:
        with self.database.write() as tables:
            for write in writes:
                write(tables)
            self.job.store(tables, progress)

    def _end(self, state: str, message: str) -> None:
        self.progress = replace(self.progress, state=state, message=message, seconds_left=None, download=None)
        try:
            self.flush()
        except JuryroomError as refusal:
            # The counts stay those of the last write, if there is room to say even that.
            with suppress(JuryroomError), self.database.write() as tables:
                runs.set_state(tables, self.job.progress_id or self.job.name, "failed", str(refusal))
            raise
        self._on_progress(self.progress)
