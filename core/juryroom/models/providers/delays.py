"""Explain why a model's calls are slow, for a run's progress message."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from juryroom.models.specs import ModelSpec

_SLOW_SECONDS = 20


@dataclass(eq=False)
class Wait:
    """One request, or one run of the user's code. `since` is when its `attempt` began.

    After a failed attempt, `trouble` says what happened, and the next is due at `next_try`, one of `attempts`.
    """

    since: float = field(default_factory=time.monotonic)
    attempt: int = 1
    attempts: int = 1
    trouble: str = ""
    next_try: float | None = None


class Delays:
    """Written by the threads that make one model's calls, and read by the one that reports."""

    def __init__(self, spec: ModelSpec) -> None:
        self._name, self._timeout = spec.name, spec.calling.timeout
        self._waits: set[Wait] = set()

    @contextmanager
    def waiting(self) -> Iterator[Wait]:
        self._waits.add(wait := Wait())
        try:
            yield wait
        finally:
            self._waits.discard(wait)

    def describe(self) -> list[str]:
        """A sentence or two on the call that has been silent longest, and on the next one to be tried again."""
        now, waits, lines = time.monotonic(), self._waits.copy(), []
        slow = min(_SLOW_SECONDS, self._timeout / 3)
        if silent := [wait for wait in waits if wait.next_try is None and now - wait.since >= slow]:
            oldest = min(silent, key=lambda wait: wait.since)
            attempt = f", on attempt {oldest.attempt} of {oldest.attempts}" if oldest.attempt > 1 else ""
            lines.append(
                f"{self._name} has not finished a reply in {now - oldest.since:,.0f} s{attempt}. "
                f"The wait ends at the timeout of {self._timeout:,g} s (--timeout)."
            )
        if again := [wait for wait in waits if wait.trouble and wait not in silent]:
            first = min(again, key=lambda wait: wait.next_try or math.inf)
            seconds = math.ceil((first.next_try or now) - now)
            when = f"Next try in {seconds} s" if seconds > 0 else "Trying again now"
            lines.append(f"{self._name} {first.trouble}. {when}, attempt {first.attempt} of {first.attempts}.")
        return lines
