"""Make many model calls at once, within each provider's limit and the spending cap."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from typing import Generic

from juryroom.domain.records import Outcome
from juryroom.errors import JuryroomError, listed
from juryroom.jobs.budget import Budget
from juryroom.jobs.pools import Pool, ThreadPool
from juryroom.jobs.queues import CallQueue, Schedule, T
from juryroom.jobs.worker import Cancelled, Worker

NO_VERDICT = ("unreadable", "cut off")

_REPORT_SECONDS = 1.0
_POLL_SECONDS = 0.1


def _waiting_or_under_way(queue: CallQueue[T]) -> int:
    return len(queue.waiting) + queue.in_flight


@dataclass
class CallLoop(Generic[T]):
    """Starts the queues' calls, and hands each outcome to `collect` on this thread. It keeps the worker's counts.

    `doing` is the progress message, which otherwise names the busy models. Calls that the `budget` does not afford
    stay waiting. If `before_call` raises, the call is not made. `remaining` counts a queue's calls to come, for the
    time left; with None, no time is estimated. Without a `pool`, the calls are made on threads of the loop's own.
    """

    worker: Worker
    queues: Sequence[CallQueue[T]]
    collect: Callable[[CallQueue[T], T, Outcome], None]
    doing: str = ""
    budget: Budget | None = None
    before_call: Callable[[CallQueue[T], T], None] | None = None
    remaining: Callable[[CallQueue[T]], int] | None = _waiting_or_under_way
    pool: Pool | None = None

    def __post_init__(self) -> None:
        self._schedule = Schedule(self.queues, (self.budget or Budget(None)).affords)
        self._ended: SimpleQueue[tuple[CallQueue[T], T, Outcome | Exception]] = SimpleQueue()
        self._efforts = {queue: queue.spec.effort(queue.role, queue.limit) for queue in self.queues}
        self._effort_spent, self._began = 0.0, time.monotonic()

    def run(self) -> None:
        """A JuryroomError stops the work. It is raised once the calls under way are collected: those are paid for."""
        if self.budget:
            self.budget.watch(queue for queue in self.queues if queue.waiting)
        with nullcontext(self.pool) if self.pool else closing(ThreadPool()) as pool:
            if refusal := self._call_all(pool):
                raise refusal

    def _call_all(self, pool: Pool) -> JuryroomError | None:
        refusal: JuryroomError | None = None
        polled = reported = -_REPORT_SECONDS
        while True:
            try:
                if time.monotonic() - polled >= _POLL_SECONDS:
                    polled = time.monotonic()
                    self.worker.check_for_stop()
                paused = not refusal and self.worker.is_behind()
                while not (refusal or paused) and (queue := self._schedule.take()):
                    self._start(pool, queue, queue.waiting.popleft())
                if not paused and not any(queue.in_flight for queue in self.queues):
                    return refusal
                if time.monotonic() - reported >= _REPORT_SECONDS or self.worker.results_due():
                    reported = time.monotonic()
                    doing = "Stopping after the calls under way" if refusal else self._describe()
                    self.worker.progress = replace(self.worker.progress, seconds_left=self._seconds_left())
                    self.worker.report("\n".join([doing, *pool.delays()]))
                self._collect_ended(_POLL_SECONDS)
            except Cancelled:
                with suppress(JuryroomError):
                    self._collect_ended(0)
                raise
            except JuryroomError as error:
                if not refusal:
                    refusal = error
                    pool.stop()

    def _start(self, pool: Pool, queue: CallQueue[T], task: T) -> None:
        try:
            if self.before_call:
                self.before_call(queue, task)
        except JuryroomError:
            self._schedule.release(queue)
            queue.waiting.appendleft(task)
            raise
        pool.submit(queue.spec, queue.role, task, lambda result: self._ended.put((queue, task, result)))

    def _collect_ended(self, seconds: float) -> None:
        with suppress(Empty):
            while True:
                queue, task, result = self._ended.get(timeout=seconds)
                seconds = 0
                self._schedule.release(queue)
                if isinstance(result, Outcome):
                    self._count(queue, task, result)
                    continue
                # The requests that a call made before it was halted are paid for, so they are kept.
                if (outcome := getattr(result, "outcome", None)) and outcome.input_tokens:
                    with suppress(JuryroomError):
                        self._count(queue, task, outcome)
                else:
                    queue.waiting.appendleft(task)
                raise result

    def _count(self, queue: CallQueue[T], task: T, outcome: Outcome) -> None:
        queue.ended += 1
        self._effort_spent += self._efforts[queue]
        self.collect(queue, task, outcome)
        before, failed = self.worker.progress, outcome.status == "failed"
        self.worker.progress = replace(
            before,
            done=before.done + 1,
            total=max(before.total, before.done + 1),
            failed=before.failed + failed,
            no_verdict=before.no_verdict + (queue.role == "judge" and outcome.status in NO_VERDICT),
            cost=(before.cost or 0) + outcome.cost if self.budget and outcome.cost is not None else before.cost,
        )
        if failed:
            self.worker.last_failure = f"The last was to {queue.spec.name}. {outcome.text}"
        if self.budget:
            self.budget.count(queue, outcome)
        queue.check_failures(outcome, task.failed_before)

    def _describe(self) -> str:
        busy = [queue for queue in self.queues if queue.in_flight]
        if loading := [queue.spec.model_name for queue in busy if queue.spec.embedded and not queue.ended]:
            return f"Loading {loading[0]}"
        parts = []
        for role, verb in (("agent", "Answering"), ("judge", "Judging")):
            if names := dict.fromkeys(queue.spec.name for queue in busy if queue.role == role):
                parts.append(f"{verb}: {listed(names)}")
        return self.doing or ". ".join(parts) or "Storing results"

    def _seconds_left(self) -> float | None:
        left = {queue: self.remaining(queue) for queue in self.queues} if self.remaining else {}
        slowest = max((self._efforts[queue] for queue, count in left.items() if count), default=0)
        # A rule's instant verdicts, given while a model loads, say nothing of that model's pace.
        if not self._effort_spent >= slowest > 0:
            return None
        ahead = sum(count * self._efforts[queue] for queue, count in left.items())
        return ahead * (time.monotonic() - self._began) / self._effort_spent
