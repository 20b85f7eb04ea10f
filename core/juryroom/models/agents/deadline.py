"""Run the user's code, which may never return, so that its call ends all the same."""

import ctypes
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from juryroom.models.providers.delays import Wait

_LOOK_SECONDS = 0.2


class Overdue(Exception):
    """The code used up its time."""


class CodeThreads:
    """Threads are used again, since code may keep a connection or a browser for each. They are daemons."""

    def __init__(self) -> None:
        self._idle: list[_Thread] = []

    def run(
        self, work: Callable[[], Any], seconds: float, clock: Wait, excused: Callable[[], bool] = lambda: False
    ) -> Any:
        """The result, or Overdue after `seconds` on the `clock`, which stands still while the work is `excused`."""
        try:
            thread = self._idle.pop()
        except IndexError:
            thread = _Thread()
        result: Future[Any] = Future()
        thread.tasks.put((work, result))
        looked = time.monotonic()
        while not wait([result], _LOOK_SECONDS).done:
            now = time.monotonic()
            if excused():
                clock.since += now - looked
            looked = now
            if now - clock.since >= seconds:
                thread.abandon()
                raise Overdue
        self._idle.append(thread)
        return result.result()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().tasks.put(None)


class _Thread(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.tasks: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self.start()

    def run(self) -> None:
        with suppress(SystemExit):
            while task := self.tasks.get():
                work, result = task
                try:
                    result.set_result(work())
                except BaseException as error:
                    result.set_exception(error)
                # A reply that is too long to keep must not stay in memory until the next task.
                del task, work, result

    def abandon(self) -> None:
        """A loop would go on using the CPU, or spending money, so it gets SystemExit at its next line of Python."""
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.ident or 0), ctypes.py_object(SystemExit))
        self.tasks.put(None)
