"""Where model calls are made: the interface, and the threads of this process. cluster.py has the other pool."""

import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import TYPE_CHECKING, Protocol

from juryroom.domain.records import Outcome
from juryroom.models.specs import ModelSpec, Role

if TYPE_CHECKING:
    from juryroom.models.client import Client
    from juryroom.models.providers.retries import RateLimiter

OnEnd = Callable[[Outcome | Exception], None]


class Task(Protocol):
    """One model call. If it `failed_before`, failing again says nothing about the server."""

    @property
    def failed_before(self) -> bool: ...

    def call(self, client: "Client") -> Outcome: ...


class Pool(Protocol):
    def submit(self, spec: ModelSpec, role: Role, task: Task, on_end: OnEnd) -> None:
        """Start the call. Its outcome or its exception goes to `on_end`, on whichever thread it ends."""

    def delays(self) -> list[str]:
        """Why calls under way are taking long, in sentences."""

    def stop(self) -> None:
        """End the calls that are only waiting to try again."""

    def close(self) -> None: ...


class Clients:
    """Opens each model on first use, and keeps one embedded model in memory at a time."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._open: dict[tuple[ModelSpec, Role], Client] = {}
        self._limiters: dict[str, RateLimiter] = {}
        self._opening = {embedded: threading.Lock() for embedded in (True, False)}

    def get(self, spec: ModelSpec, role: Role) -> "Client":
        if client := self._open.get((spec, role)):
            return client
        with self._opening[spec.embedded]:
            if (spec, role) not in self._open:
                from juryroom.models.client import Client
                from juryroom.models.providers.retries import RateLimiter

                for other in [key for key in list(self._open) if spec.embedded and key[0].embedded]:
                    self._open.pop(other).close()
                limiter = self._limiters.setdefault(spec.provider, RateLimiter())
                self._open[spec, role] = Client(spec, role, self.stopping, limiter)
            return self._open[spec, role]

    def delays(self) -> list[str]:
        return list(dict.fromkeys(line for client in list(self._open.values()) for line in client.delays.describe()))

    def close(self) -> None:
        self.stopping.set()
        while self._open:
            self._open.popitem()[1].close()


class ThreadPool:
    """Its threads are daemons, so a call that hangs cannot keep the process alive."""

    def __init__(self) -> None:
        self._clients = Clients()
        self._tasks: SimpleQueue[tuple[ModelSpec, Role, Task, OnEnd] | None] = SimpleQueue()
        self._idle = threading.Semaphore(0)
        self._threads = 0

    def submit(self, spec: ModelSpec, role: Role, task: Task, on_end: OnEnd) -> None:
        self._tasks.put((spec, role, task, on_end))
        if not self._idle.acquire(blocking=False):
            self._threads += 1
            threading.Thread(target=self._serve, daemon=True).start()

    def delays(self) -> list[str]:
        return self._clients.delays()

    def stop(self) -> None:
        self._clients.stopping.set()

    def close(self) -> None:
        for _ in range(self._threads):
            self._tasks.put(None)
        self._clients.close()

    def _serve(self) -> None:
        while submitted := self._tasks.get():
            spec, role, task, on_end = submitted
            result: Outcome | Exception
            try:
                result = task.call(self._clients.get(spec, role))
            except Exception as error:
                result = error
            self._idle.release()
            on_end(result)
