"""The earlier call loop, which goes once the checks use loop.py."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Protocol

from juryroom.errors import JuryroomError, Stopped
from juryroom.jobs.job import Job
from juryroom.jobs.pools import Clients as Clients
from juryroom.jobs.pools import Task
from juryroom.jobs.queues import CallQueue as Line
from juryroom.jobs.queues import Schedule
from juryroom.jobs.worker import Cancelled
from juryroom.models.embedded import catalog, hub
from juryroom.models.specs import ModelSpec

if TYPE_CHECKING:
    pass

TICK_SECONDS = 1.0
FAILURES_IN_A_ROW = 10

_LOOK_SECONDS = 0.1


class Crew(Protocol):
    """Whoever makes the calls. Each one's line, task and result, or else its exception, goes into `ended`."""

    ended: SimpleQueue[tuple[Line, Any, Any]]

    def submit(self, line: Line, task: Task) -> None: ...

    def delays(self) -> list[str]:
        """Why calls under way are taking long, in sentences."""

    def stop(self) -> None:
        """Cut short what is only waiting."""

    def close(self) -> None: ...


class Threads:
    """The crew in this process. Its threads are daemons, so a call that hangs cannot keep the process alive."""

    def __init__(self) -> None:
        self.ended: SimpleQueue[tuple[Line, Any, Any]] = SimpleQueue()
        self._clients = Clients()
        self._tasks: SimpleQueue[tuple[Line, Task] | None] = SimpleQueue()
        self._idle = threading.Semaphore(0)
        self._count = 0

    def submit(self, line: Line, task: Task) -> None:
        self._tasks.put((line, task))
        if not self._idle.acquire(blocking=False):
            self._count += 1
            threading.Thread(target=self._serve, daemon=True).start()

    def delays(self) -> list[str]:
        return self._clients.delays()

    def stop(self) -> None:
        self._clients.stopping.set()

    def close(self) -> None:
        for _ in range(self._count):
            self._tasks.put(None)
        self._clients.close()

    def _serve(self) -> None:
        while given := self._tasks.get():
            line, task = given
            try:
                result = task.call(self._clients.get(line.spec, line.role))
            except Exception as error:
                result = error
            self._idle.release()
            self.ended.put((line, task, result))


class Caller(ABC):
    """Starts the lines' calls and collects each result on this thread. A subclass says what becomes of them."""

    def __init__(self, job: Job) -> None:
        self.job = job

    @abstractmethod
    def limit(self, spec: ModelSpec) -> int:
        """How many calls the model's provider may have at once."""

    @abstractmethod
    def collect(self, line: Line, task: Any, result: Any) -> None: ...

    @abstractmethod
    def report(self, message: str, download: float | None = None) -> None:
        """Called about once a second. Each line of the message after the first explains a delay."""

    @abstractmethod
    def doing(self, lines: Sequence[Line]) -> str:
        """In words, for the lines that have calls under way."""

    def affords(self, line: Line) -> bool:
        """Whether another of its calls may start. The work ends when none may, and none is under way."""
        return True

    def held(self) -> bool:
        """Whether to start nothing for now."""
        return False

    def heed(self) -> None:
        if self.job.file("cancel").exists():
            raise Cancelled
        if self.job.file("stop").exists():
            raise Stopped

    def download(self, chosen: Iterable[ModelSpec]) -> None:
        reported = 0.0

        def on_download(megabytes: float, of: float) -> None:
            nonlocal reported
            if time.monotonic() - reported >= TICK_SECONDS / 2:
                reported = time.monotonic()
                self.heed()
                size = f": {catalog.size_text(megabytes)} of {catalog.size_text(of)}" if of else ""
                self.report(f"Downloading {spec.model_name}{size}", min(megabytes / of, 1.0) if of else 0.0)

        for spec in chosen:
            if spec.embedded:
                hub.fetch(spec, on_download)

    def call_all(self, lines: Sequence[Line], crew: Crew) -> None:
        """A JuryroomError stops the work. It is raised once the calls under way are collected: those are paid for."""
        for line in lines:
            line.limit = self.limit(line.spec)
        schedule = Schedule(lines, self.affords)
        refusal: JuryroomError | None = None
        looked = ticked = 0.0
        while True:
            try:
                if time.monotonic() - looked >= _LOOK_SECONDS:
                    looked = time.monotonic()
                    self.heed()
                held = not refusal and self.held()
                while not (refusal or held) and (line := schedule.take()):
                    crew.submit(line, line.waiting.popleft())
                flying = [line for line in lines if line.in_flight]
                if not flying and not held:
                    break
                if time.monotonic() - ticked >= TICK_SECONDS:
                    ticked = time.monotonic()
                    doing = "Stopping after the calls under way" if refusal else self.doing(flying)
                    self.report("\n".join([doing, *crew.delays()]))
                self._collect_ended(crew, schedule, _LOOK_SECONDS)
            except Cancelled:
                with suppress(JuryroomError):
                    self._collect_ended(crew, schedule, 0)
                raise
            except JuryroomError as error:
                if not refusal:
                    refusal = error
                    crew.stop()
        if refusal:
            raise refusal

    def _collect_ended(self, crew: Crew, schedule: Schedule, seconds: float) -> None:
        with suppress(Empty):
            while True:
                line, task, result = crew.ended.get(timeout=seconds)
                seconds = 0
                schedule.release(line)
                if not isinstance(result, Exception):
                    line.ended += 1
                    self.collect(line, task, result)
                    continue
                # The requests that a call made before it was halted are paid for, so they are kept.
                if (outcome := getattr(result, "outcome", None)) and outcome.input_tokens:
                    line.ended += 1
                    with suppress(JuryroomError):
                        self.collect(line, task, outcome)
                else:
                    line.waiting.appendleft(task)
                raise result
