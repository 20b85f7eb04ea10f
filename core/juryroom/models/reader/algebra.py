"""Ask math-verify whether two expressions are the same, from any thread and under a time limit."""

import atexit
import json
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from juryroom.models import installing

SECONDS = 5.0


class Unfinished(Exception):
    """The comparison was not made, though another try may succeed."""


class Comparison(NamedTuple):
    """`same` is None if either could not be parsed. The others are the expressions' values, if they are real."""

    same: bool | None
    reference: float | None
    given: float | None


class _Process:
    """Started on first use, and again after a comparison that ran out of time has ended it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: subprocess.Popen[str] | None = None

    def compare(self, reference: str, given: str) -> Comparison:
        with self._lock:
            if not self._running or self._running.poll() is not None:
                self._start()
            try:
                reply = self._exchange(json.dumps([SECONDS, reference, given]) + "\n")
            except BaseException:
                # Its reply would be taken for the next pair's.
                self.close()
                raise
            if not reply:
                self.close()
                raise Unfinished(f"Comparing the answer's mathematics took more than {SECONDS:g} seconds.")
            return Comparison(*json.loads(reply))

    def close(self) -> None:
        running, self._running = self._running, None
        if running:
            with suppress(OSError), running:
                running.kill()

    def _start(self) -> None:
        self.close()
        # -P keeps this folder's modules from hiding the standard library's.
        program = [sys.executable, "-P", str(Path(__file__).with_name("algebra_process.py"))]
        pipe = subprocess.PIPE
        self._running = subprocess.Popen(program, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
        if self._exchange("") != "ready\n":
            self.close()
            raise Unfinished(f"math-verify did not start. Install it:\n{installing.advice('math-verify')}")

    def _exchange(self, request: str) -> str:
        running = self._running
        assert running and running.stdin and running.stdout
        with suppress(OSError):
            running.stdin.write(request)
            running.stdin.flush()
        return running.stdout.readline()


_PROCESS = _Process()
atexit.register(_PROCESS.close)
compare = _PROCESS.compare
