"""Send a request again while its failure may pass, and slow down when a provider asks."""

import math
import random
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import dspy

from juryroom.errors import Stopped
from juryroom.models.providers import failures
from juryroom.models.providers.delays import Delays
from juryroom.models.steps import Step

LONGEST_TRYING_SECONDS = 900

_ATTEMPTS_TO_CONNECT = 3
# A provider bills for a reply that came too late, and the next is likely to be as slow.
_MOST_TIMEOUTS = 2
_WAITS_AS_ASKED = 2
_RECOVERY = 0.2

Reply = TypeVar("Reply")


class RateLimiter:
    """The rate limiter of one provider, shared by all its models.

    A rate limit halves the requests let through at once, and each success adds a fifth of one back.
    Its Retry-After holds every request, not only the one that got it.
    """

    def __init__(self) -> None:
        self._condition = threading.Condition()
        self._in_flight, self._limit = 0, math.inf
        self._held_until = self._halved_at = 0.0

    def send(self, request: Callable[[], Reply], stopping: threading.Event) -> Reply:
        with self._condition:
            while time.monotonic() < self._held_until or self._in_flight >= self._limit:
                if stopping.is_set():
                    raise Stopped
                self._condition.wait(0.1)
            self._in_flight += 1
        began = time.monotonic()
        try:
            reply = request()
        except dspy.LMRateLimitError as error:
            with self._condition:
                wait = min(error.retry_after or 0, failures.LONGEST_WAIT_SECONDS)
                self._held_until = max(self._held_until, time.monotonic() + wait)
                # Requests that were already under way met the same limit, and must not halve it again.
                if began > self._halved_at:
                    self._limit = max(min(self._limit, self._in_flight) / 2, 1)
                    self._halved_at = time.monotonic()
            raise
        finally:
            with self._condition:
                self._in_flight -= 1
                self._condition.notify()
        self._limit += _RECOVERY
        return reply


class Sender:
    """Retries one model's requests. `reached` says whether its server has ever replied."""

    def __init__(self, limiter: RateLimiter, stopping: threading.Event, attempts: int, delays: Delays) -> None:
        self._limiter, self._stopping, self._attempts, self._delays = limiter, stopping, attempts, delays
        self.reached = False

    def send(self, request: Callable[[], Reply], step: Step) -> Reply:
        """Notes each failed attempt in the step. Raises Stopped if `stopping` is set during a wait."""

        def timed() -> Reply:
            wait.since, wait.next_try = time.monotonic(), None
            return request()

        timeouts, give_up_at = 0, time.monotonic() + LONGEST_TRYING_SECONDS
        with self._delays.waiting() as wait:
            # The time spent waiting for the rate limit is not the server's.
            wait.next_try = wait.since
            while True:
                try:
                    reply = self._limiter.send(timed, self._stopping)
                except dspy.LMError as error:
                    self.reached |= error.status is not None
                    _note(error, step)
                    if failures.timed_out(error):
                        timeouts += 1
                        most = wait.attempt + (0 if self._stopping.is_set() else _MOST_TIMEOUTS - timeouts)
                    else:
                        most = self._attempts if self.reached else _ATTEMPTS_TO_CONNECT
                    wait.attempts, pause = min(most, self._attempts), _pause(error.retry_after, wait.attempt)
                    too_late = time.monotonic() > give_up_at or pause > failures.LONGEST_WAIT_SECONDS
                    if not failures.is_transient(error) or wait.attempt >= wait.attempts or too_late:
                        raise
                    wait.attempt += 1
                    wait.next_try, wait.trouble = time.monotonic() + pause, failures.trouble(error)
                else:
                    self.reached = True
                    return reply
                self._sleep(pause)

    def _sleep(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise Stopped


def _note(error: dspy.LMError, step: Step) -> None:
    # A provider's refusal of a key may repeat part of it.
    step["errors"].append("The key was refused." if isinstance(error, dspy.LMAuthError) else failures.cause(error))
    if failures.may_be_billed(error):
        step["lost"] = True


def _pause(asked: float | None, attempt: int) -> float:
    if asked is None:
        return _BACKOFF(attempt)
    # A server that keeps asking for a few milliseconds would use up every attempt within a second.
    return float(asked) if attempt <= _WAITS_AS_ASKED else max(float(asked), _BACKOFF(attempt))


def _exponential(attempt: int, first: float, longest: float) -> float:
    return min(first * math.pow(2, attempt - 1), longest) + random.uniform(0, first)


_BACKOFF = partial(_exponential, first=0.5, longest=8)
