"""Run the user's code under a timeout, since it may never return."""

import ctypes
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import TypeVar

from juryroom.models.providers.delays import Wait

_POLL_SECONDS = 0.2

Result = TypeVar("Result")


class Overdue(Exception):
    """The code used up its time."""


class CodeThreads:
    """Daemon threads that are reused, since the code may keep a connection or a browser for each thread."""

    def __init__(self) -> None:
        self._idle: list[_Thread] = []

    def run(self, work: Callable[[], Result], seconds: float, clock: Wait, paused: Callable[[], bool]) -> Result:
        """The result, or Overdue after `seconds` on the `clock`, which stands still while `paused` is true."""
        try:
            thread = self._idle.pop()
        except IndexError:
            thread = _Thread()
        result: Future[Result] = Future()
        thread.tasks.put(partial(_resolve, result, work))
        polled = time.monotonic()
        while not wait([result], _POLL_SECONDS).done:
            now = time.monotonic()
            if paused():
                clock.since += now - polled
            polled = now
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
        self.tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self.start()

    def run(self) -> None:
        with suppress(SystemExit):
            while task := self.tasks.get():
                task()
                # A reply that is too long to keep must not stay in memory until the next task.
                del task

    def abandon(self) -> None:
        """A loop would go on using the CPU, or spending money, so it gets SystemExit at its next line of Python."""
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.ident or 0), ctypes.py_object(SystemExit))
        self.tasks.put(None)


def _resolve(result: Future[Result], work: Callable[[], Result]) -> None:
    try:
        result.set_result(work())
    except BaseException as error:
        result.set_exception(error)
