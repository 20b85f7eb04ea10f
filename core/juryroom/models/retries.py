"""Send a request again while its failure may pass, and slow down when a provider asks."""

import math
import threading
import time
from collections.abc import Callable
from typing import TypeVar

import dspy
from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential, wait_random

from juryroom.errors import Stopped
from juryroom.models import failures

LONGEST_TRYING_SECONDS = 900

_ATTEMPTS_TO_CONNECT = 3
_WAITS_AS_ASKED = 2
_BACKOFF = wait_exponential(0.5, max=8) + wait_random(0, 0.5)
_RECOVERY = 0.2

Reply = TypeVar("Reply")


class Gate:
    """The way to one provider, for all its models.

    A rate limit halves the requests let through at once, and each success adds a fifth of one back.
    Its Retry-After holds every request, not only the one that got it.
    """

    def __init__(self) -> None:
        self._turn = threading.Condition()
        self._inside, self._most = 0, math.inf
        self._opens = self._halved = 0.0

    def send(self, request: Callable[[], Reply], stopping: threading.Event) -> Reply:
        with self._turn:
            while time.monotonic() < self._opens or self._inside >= self._most:
                if stopping.is_set():
                    raise Stopped
                self._turn.wait(0.1)
            self._inside += 1
        began = time.monotonic()
        try:
            reply = request()
        except dspy.LMRateLimitError as limit:
            with self._turn:
                wait = min(limit.retry_after or 0, failures.LONGEST_WAIT_SECONDS)
                self._opens = max(self._opens, time.monotonic() + wait)
                # Requests that were already under way met the same limit, and must not halve it again.
                if began > self._halved:
                    self._most, self._halved = max(min(self._most, self._inside) / 2, 1), time.monotonic()
            raise
        finally:
            with self._turn:
                self._inside -= 1
                self._turn.notify()
        self._most += _RECOVERY
        return reply


class Sender:
    """One model's requests. Setting `stopping` ends a wait with Stopped."""

    def __init__(self, gate: Gate, stopping: threading.Event, attempts: int) -> None:
        self._gate, self._stopping, self._attempts = gate, stopping, attempts
        self.reached = False
        self._retrying = Retrying(
            retry=retry_if_exception(failures.passing), stop=self._enough, wait=_wait, sleep=self._sleep, reraise=True
        )

    def send(self, request: Callable[[], Reply], errors: list[str]) -> Reply:
        """The cause of each attempt that fails is added to `errors`."""

        def attempt() -> Reply:
            try:
                return self._gate.send(request, self._stopping)
            except dspy.LMError as error:
                self.reached |= error.status is not None
                # A provider's refusal of a key may repeat part of it.
                errors.append("The key was refused." if isinstance(error, dspy.LMAuthError) else failures.said(error))
                raise

        reply = self._retrying(attempt)
        self.reached = True
        return reply

    def _enough(self, state: RetryCallState) -> bool:
        error = state.outcome.exception() if state.outcome else None
        absent = not self.reached and not failures.timed_out(error)
        return (
            state.attempt_number >= self._attempts
            or (absent and state.attempt_number >= _ATTEMPTS_TO_CONNECT)
            or (state.seconds_since_start or 0) > LONGEST_TRYING_SECONDS
            or state.upcoming_sleep > failures.LONGEST_WAIT_SECONDS
        )

    def _sleep(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise Stopped


def _wait(state: RetryCallState) -> float:
    asked = getattr(state.outcome.exception(), "retry_after", None) if state.outcome else None
    if asked is None:
        return _BACKOFF(state)
    # A server that keeps asking for a few milliseconds would use up every attempt within a second.
    return float(asked) if state.attempt_number <= _WAITS_AS_ASKED else max(float(asked), _BACKOFF(state))
