"""The calls that wait for each model, and the choice of which goes next."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from juryroom.domain.records import Outcome
from juryroom.errors import JuryroomError
from juryroom.jobs.pools import Task
from juryroom.models.embedded import catalog
from juryroom.models.specs import TOO_LONG, WITHHELD, ModelSpec, Role

FAILURES_IN_A_ROW = 10

T = TypeVar("T", bound=Task)


@dataclass(eq=False)
class ModelCalls:
    """Counts the calls to one model. `limit` is how many its provider may have at once.

    `member_id` is the model's id in the set, once it has one. `stored` calls were made before, and are not made again.
    """

    role: Role
    spec: ModelSpec
    limit: int = 1
    member_id: str | None = None
    stored: int = 0
    in_flight: int = 0
    ended: int = 0
    _failures_in_a_row: int = 0

    def check_failures(self, outcome: Outcome, failed_before: bool) -> None:
        """Raises once too many calls in a row have failed.

        Only failures that point at the server count: calls that always fail must not block the rest for good.
        """
        if outcome.status != "failed":
            self._failures_in_a_row = 0
            return
        due_to_the_text = failed_before or outcome.text.startswith((TOO_LONG, WITHHELD))
        self._failures_in_a_row += outcome.model is None and not due_to_the_text
        if self._failures_in_a_row >= FAILURES_IN_A_ROW:
            raise JuryroomError(
                f"Stopped after {FAILURES_IN_A_ROW} failed calls in a row to {self.spec.name}. {outcome.text}"
            )


@dataclass(eq=False)
class CallQueue(ModelCalls, Generic[T]):
    """More calls may join `waiting` while the work goes on."""

    waiting: deque[T] = field(default_factory=deque)


class Schedule(Generic[T]):
    """Chooses whose call goes next: judges before agents, so that no backlog grows, and then whoever is behind."""

    def __init__(self, queues: Sequence[CallQueue[T]], affords: Callable[[ModelCalls], bool]) -> None:
        self._queues, self._affords = queues, affords
        self._providers = {queue: queue.spec.provider for queue in queues}
        self._embedded = [queue for queue in queues if queue.spec.embedded]
        self._in_flight: Counter[str] = Counter()

    def take(self) -> CallQueue[T] | None:
        """The queue whose next call may start now, with that call counted as under way."""
        ready = [queue for queue in self._queues if queue.waiting and self._may_start(queue)]
        if not ready:
            return None
        queue = min(ready, key=lambda queue: (queue.ended > 0, queue.role == "agent", queue.ended + queue.in_flight))
        queue.in_flight += 1
        self._in_flight[self._providers[queue]] += 1
        return queue

    def release(self, queue: CallQueue[T]) -> None:
        queue.in_flight -= 1
        self._in_flight[self._providers[queue]] -= 1

    def _may_start(self, queue: CallQueue[T]) -> bool:
        embedded = queue in self._embedded
        if self._in_flight[self._providers[queue]] >= (catalog.EMBEDDED_BATCH if embedded else queue.limit):
            return False
        if embedded and queue is not self._embedded_turn():
            return False
        # First calls go one at a time: a wrong key is sent once, and models join the set in the order chosen.
        if not queue.ended and not (embedded and queue.in_flight):
            starting = (other for other in self._queues if other.role == queue.role and not other.ended)
            if any(other.in_flight for other in starting):
                return False
        return self._affords(queue)

    def _embedded_turn(self) -> CallQueue[T] | None:
        """A judge keeps its turn while answers may still come, so that no model is loaded twice."""
        if busy := next((queue for queue in self._embedded if queue.in_flight), None):
            return busy
        agents = (queue for queue in self._queues if queue.role == "agent")
        coming = any(agent.in_flight or (agent.waiting and self._affords(agent)) for agent in agents)
        return next((queue for queue in self._embedded if queue.waiting or (coming and queue.role == "judge")), None)
