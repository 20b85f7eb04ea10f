"""Many model calls at once, within each provider's limit. Runs and the drafting of variants both go through here."""

import threading
import time
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Protocol

from juryroom.domain.records import Outcome
from juryroom.errors import JuryroomError, Stopped
from juryroom.jobs.job import Job
from juryroom.models.embedded import catalog, hub
from juryroom.models.specs import TOO_LONG, WITHHELD, ModelSpec, Role

if TYPE_CHECKING:
    from juryroom.models.client import Client

TICK_SECONDS = 1.0
FAILURES_IN_A_ROW = 10

_LOOK_SECONDS = 0.1


class Cancelled(Stopped):
    """The user asked the work to end without waiting for the calls under way."""


class Task(Protocol):
    def call(self, client: "Client") -> Any: ...


@dataclass(eq=False)
class Line:
    """The calls to one model. More may join `waiting` while the work goes on."""

    role: Role
    spec: ModelSpec
    waiting: deque[Any] = field(default_factory=deque)
    flying: int = 0
    ended: int = 0
    _in_a_row: int = 0

    def watch(self, outcome: Outcome, failed_before: bool) -> None:
        """Raises once too many calls in a row have failed.

        Only what points at the server counts: calls that always fail must not block the rest for good.
        """
        if outcome.status != "failed":
            self._in_a_row = 0
            return
        of_the_text = failed_before or outcome.text.startswith((TOO_LONG, WITHHELD))
        self._in_a_row += outcome.model is None and not of_the_text
        if self._in_a_row >= FAILURES_IN_A_ROW:
            raise JuryroomError(
                f"Stopped after {FAILURES_IN_A_ROW} failed calls in a row to {self.spec.name}. {outcome.text}"
            )


class Crew(Protocol):
    """Whoever makes the calls. Each one's line, task and result, or else its exception, goes into `ended`."""

    ended: SimpleQueue[tuple[Line, Any, Any]]

    def submit(self, line: Line, task: Task) -> None: ...

    def delays(self) -> list[str]:
        """Why calls under way are taking long, in sentences."""

    def stop(self) -> None:
        """Cut short what is only waiting."""

    def close(self) -> None: ...


class Clients:
    """Opens each model on first use, and keeps one embedded model in memory at a time."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._open: dict[tuple[ModelSpec, Role], Client] = {}
        self._gates: dict[str, Any] = {}
        self._opening = {embedded: threading.Lock() for embedded in (True, False)}

    def get(self, spec: ModelSpec, role: Role) -> "Client":
        if client := self._open.get((spec, role)):
            return client
        with self._opening[spec.embedded]:
            if (spec, role) not in self._open:
                from juryroom.models.client import Client
                from juryroom.models.providers.retries import Gate

                for other in [key for key in list(self._open) if spec.embedded and key[0].embedded]:
                    self._open.pop(other).close()
                gate = self._gates.setdefault(spec.provider, Gate())
                self._open[spec, role] = Client(spec, role, self.stopping, lambda *_: None, gate)
            return self._open[spec, role]

    def delays(self) -> list[str]:
        return list(dict.fromkeys(line for client in list(self._open.values()) for line in client.delays.describe()))

    def close(self) -> None:
        self.stopping.set()
        while self._open:
            self._open.popitem()[1].close()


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
        schedule = _Schedule(lines, self.limit, self.affords)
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
                flying = [line for line in lines if line.flying]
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

    def _collect_ended(self, crew: Crew, schedule: "_Schedule", seconds: float) -> None:
        with suppress(Empty):
            while True:
                line, task, result = crew.ended.get(timeout=seconds)
                seconds = 0
                schedule.landed(line)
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


class _Schedule:
    """Chooses whose call goes next: judges before agents, so that no backlog grows, and then whoever is behind."""

    def __init__(
        self, lines: Sequence[Line], limit: Callable[[ModelSpec], int], affords: Callable[[Line], bool]
    ) -> None:
        self._lines, self._affords = lines, affords
        self._providers = {line: line.spec.provider for line in lines}
        self._limits = {line: catalog.EMBEDDED_BATCH if line.spec.embedded else limit(line.spec) for line in lines}
        self._embedded = [line for line in lines if line.spec.embedded]
        self._flying: Counter[str] = Counter()

    def take(self) -> Line | None:
        """The line whose next call may start now, with that call counted as under way."""
        ready = [line for line in self._lines if line.waiting and self._may_start(line)]
        if not ready:
            return None
        line = min(ready, key=lambda line: (line.ended > 0, line.role == "agent", line.ended + line.flying))
        line.flying += 1
        self._flying[self._providers[line]] += 1
        return line

    def landed(self, line: Line) -> None:
        line.flying -= 1
        self._flying[self._providers[line]] -= 1

    def _may_start(self, line: Line) -> bool:
        if self._flying[self._providers[line]] >= self._limits[line]:
            return False
        if line.spec.embedded and line is not self._embedded_turn():
            return False
        # First calls go one at a time: a wrong key is sent once, and models join the set in the order chosen.
        if not line.ended and not (line.spec.embedded and line.flying):
            starting = (other for other in self._lines if other.role == line.role and not other.ended)
            if any(other.flying for other in starting):
                return False
        return self._affords(line)

    def _embedded_turn(self) -> Line | None:
        """A judge keeps its turn while answers may still come, so that no model is loaded twice."""
        if busy := next((line for line in self._embedded if line.flying), None):
            return busy
        coming = any(a.role == "agent" and (a.flying or (a.waiting and self._affords(a))) for a in self._lines)
        return next((line for line in self._embedded if line.waiting or (coming and line.role == "judge")), None)
