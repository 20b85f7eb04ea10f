"""Make a run's calls on a Dask cluster. Workers only call models: results come back to the process that writes."""

import threading
import time
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import Any

from juryroom.domain.records import Outcome
from juryroom.errors import JuryroomError
from juryroom.jobs.pools import Clients, OnEnd, Task
from juryroom.models import installing
from juryroom.models.specs import VERSIONS, ModelSpec, Role

WAIT_SECONDS = 30

# On a worker: the models that it has open, for the run that it last served.
_serving: dict[str, Clients] = {}
_switching = threading.Lock()


def check_installed() -> None:
    if find_spec("distributed") is None:
        raise JuryroomError(f"A scheduler needs Dask. To install it:\n{installing.advice('dask[distributed]')}")


class Cluster:
    """A pool of Dask workers. Dask gives a dead worker's calls to another."""

    def __init__(self, address: str) -> None:
        check_installed()
        import distributed

        self._address, self._killed = address, distributed.KilledWorker
        self._futures: set[Any] = set()
        self._closed = threading.Event()
        self._delays: list[str] = []
        try:
            self._client = distributed.Client(address, timeout=WAIT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise JuryroomError(
                f"Could not reach a Dask scheduler at {address}. Check the address, such as tcp://localhost:8786."
            ) from error
        try:
            self._check_workers()
        except BaseException:
            self._client.close()
            raise
        threading.Thread(target=self._watch_workers, daemon=True).start()

    def submit(self, spec: ModelSpec, role: Role, task: Task, on_end: OnEnd) -> None:
        try:
            future = self._client.submit(_call, self._client.id, spec, role, task, pure=False)
        except Exception:
            # Dask has no one class for a connection that is gone.
            on_end(self._lost())
            return
        self._futures.add(future)
        future.add_done_callback(partial(self._deliver, on_end))

    def delays(self) -> list[str]:
        return self._delays

    def stop(self) -> None:
        with suppress(Exception):
            self._client.run(_stop, self._client.id, on_error="ignore")

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _check_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError as error:
            raise JuryroomError(
                f"The scheduler at {self._address} has no worker. Start one with `dask worker`."
            ) from error
        # An expression, because a worker without Juryroom could not load a function from it.
        found = self._client.run(eval, "__import__('juryroom.models.specs').models.specs.VERSIONS", on_error="return")
        if unfit := [worker for worker, versions in found.items() if versions != VERSIONS]:
            raise JuryroomError(f"The worker {unfit[0]} lacks this version of Juryroom. Install it there.")

    def _watch_workers(self) -> None:
        """Dask would wait for ever for a worker to come back."""
        seen = time.monotonic()
        while not self._closed.wait(WAIT_SECONDS / 10):
            with suppress(Exception):
                seen = time.monotonic() if self._client.nthreads() else seen
                if time.monotonic() - seen > WAIT_SECONDS:
                    self._client.cancel(list(self._futures))
                # Each worker would say much the same.
                delays = self._client.run(_delays, self._client.id, on_error="ignore")
                self._delays = max(delays.values(), key=len, default=[])

    def _deliver(self, on_end: OnEnd, future: Any) -> None:
        result: Outcome | Exception
        try:
            result = future.result()
        except self._killed:
            result = Outcome("failed", "Each worker that took this call died.")
        except (CancelledError, OSError):
            result = self._lost()
        except Exception as error:
            result = JuryroomError(f"A worker could not make a call. {type(error).__name__}: {error}")
        self._futures.discard(future)
        on_end(result)

    def _lost(self) -> JuryroomError:
        return JuryroomError(f"The cluster at {self._address} has lost its scheduler or all its workers. Resume later.")


def _call(run: str, spec: ModelSpec, role: Role, task: Task) -> Outcome | JuryroomError:
    from distributed import secede

    # Waiting for a server, or for a batch to fill, must not take up one of the worker's few threads.
    secede()
    with _switching:
        if run not in _serving:
            _serving.clear()
        clients = _serving.setdefault(run, Clients())
    try:
        return task.call(clients.get(spec, role))
    except JuryroomError as refusal:
        return refusal


def _delays(run: str) -> list[str]:
    return clients.delays() if (clients := _serving.get(run)) else []


def _stop(run: str) -> None:
    if clients := _serving.get(run):
        clients.stopping.set()
