"""Send a request again while its failure may pass, and slow down when a provider asks."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import dspy
from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential, wait_random

from juryroom.errors import Stopped
from juryroom.models.providers import failures
from juryroom.models.providers.delays import Delays, Wait

LONGEST_TRYING_SECONDS = 900

_ATTEMPTS_TO_CONNECT = 3
# A provider bills for a reply that came too late, and the next is likely to be as slow.
_MOST_TIMEOUTS = 2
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

    def __init__(self, gate: Gate, stopping: threading.Event, attempts: int, delays: Delays) -> None:
        self._gate, self._stopping, self._attempts, self._delays = gate, stopping, attempts, delays
        self.reached = False

    def send(self, request: Callable[[], Reply], step: dict[str, Any]) -> Reply:
        """The cause of each attempt that fails joins the step's `errors`. It is marked `lost` if one may be billed."""
        timeouts = 0

        def timed() -> Reply:
            wait.since, wait.next_try = time.monotonic(), None
            return request()

        def attempt() -> Reply:
            nonlocal timeouts
            try:
                return self._gate.send(timed, self._stopping)
            except dspy.LMError as error:
                self.reached |= error.status is not None
                timeouts += failures.timed_out(error)
                # A provider's refusal of a key may repeat part of it.
                refused = isinstance(error, dspy.LMAuthError)
                step["errors"].append("The key was refused." if refused else failures.said(error))
                step.update({"lost": True} if failures.lost(error) else {})
                raise

        with self._delays.waiting() as wait:
            # The time spent at the gate is not the server's.
            wait.next_try = wait.since
            reply = Retrying(
                retry=retry_if_exception(failures.passing),
                stop=lambda state: self._enough(state, timeouts),
                wait=_wait,
                before_sleep=lambda state: self._announce(state, wait, timeouts),
                sleep=self._sleep,
                reraise=True,
            )(attempt)
        self.reached = True
        return reply

    def _enough(self, state: RetryCallState, timeouts: int) -> bool:
        timed_out = failures.timed_out(_error(state))
        return (
            state.attempt_number >= self._attempts
            or (not self.reached and not timed_out and state.attempt_number >= _ATTEMPTS_TO_CONNECT)
            or (timed_out and (timeouts >= _MOST_TIMEOUTS or self._stopping.is_set()))
            or (state.seconds_since_start or 0) > LONGEST_TRYING_SECONDS
            or state.upcoming_sleep > failures.LONGEST_WAIT_SECONDS
        )

    def _announce(self, state: RetryCallState, wait: Wait, timeouts: int) -> None:
        error = _error(state)
        assert error
        wait.attempt, wait.next_try = state.attempt_number + 1, time.monotonic() + state.upcoming_sleep
        if failures.timed_out(error):
            wait.attempts = state.attempt_number + _MOST_TIMEOUTS - timeouts
        else:
            wait.attempts = self._attempts if self.reached else min(self._attempts, _ATTEMPTS_TO_CONNECT)
        wait.trouble = failures.trouble(error)

    def _sleep(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise Stopped


def _error(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _wait(state: RetryCallState) -> float:
    asked = getattr(_error(state), "retry_after", None)
    if asked is None:
        return _BACKOFF(state)
    # A server that keeps asking for a few milliseconds would use up every attempt within a second.
    return float(asked) if state.attempt_number <= _WAITS_AS_ASKED else max(float(asked), _BACKOFF(state))
