"""Record who is shown a question before it leaves, so that a kill cannot hide a call under way."""

from collections.abc import Sequence
from itertools import islice
from typing import Generic, Protocol, TypeVar

from juryroom.domain.records import Question
from juryroom.jobs.pools import Task
from juryroom.jobs.queues import CallQueue
from juryroom.models.providers import routes
from juryroom.store import exposures
from juryroom.store.database import Database

CLUSTER = "Dask workers"

# Each record is a write, so several questions are recorded at once. A stopped job may never send the last of them.
_AHEAD = 32


class QuestionTask(Task, Protocol):
    @property
    def question(self) -> Question: ...


T = TypeVar("T", bound=QuestionTask)


def cluster_name(scheduler: str) -> str:
    return f"dask {routes.host(scheduler)}"


class ExposureLog(Generic[T]):
    """Give `record` to a call loop as its `before_call`.

    Only private questions are recorded, as stored calls are the record of the others. But a stored call does not say
    that the environment or a cluster took it elsewhere, so then all are. Work that stores no calls records `every` one.
    """

    def __init__(
        self,
        database: Database,
        set_id: str,
        purpose: str,
        queues: Sequence[CallQueue[T]],
        scheduler: str | None = None,
        *,
        every: bool = False,
    ) -> None:
        self._database, self._set_id, self._purpose, self._scheduler = database, set_id, purpose, scheduler
        with database.read() as tables:
            private = exposures.private_keys(tables, set_id)
        asked = [task for queue in queues if queue.role == "agent" for task in queue.waiting]
        self._unrecorded: dict[CallQueue[T], dict[str, None]] = {}
        for queue in (queue for queue in queues if scheduler or queue.spec.kind != "rule"):
            # A judge will also see the questions that the agents have yet to answer.
            keys = (task.question.key for task in [*queue.waiting, *(asked if queue.role == "judge" else ())])
            public_too = every or scheduler or routes.variable(queue.spec)
            self._unrecorded[queue] = dict.fromkeys(key for key in keys if public_too or key in private)

    def record(self, queue: CallQueue[T], task: T) -> None:
        unrecorded, spec = self._unrecorded.get(queue, {}), queue.spec
        if task.question.key not in unrecorded:
            return
        # A model's first call goes alone, so a wrong key or address puts one question on record.
        keys = {task.question.key, *islice(unrecorded, _AHEAD if queue.ended else 0)}
        with self._database.write() as tables:
            if spec.kind != "rule":
                exposures.note(tables, self._set_id, keys, routes.recipient(spec), spec.model_name, self._purpose)
            if self._scheduler:
                exposures.note(tables, self._set_id, keys, cluster_name(self._scheduler), CLUSTER, self._purpose)
        for key in keys:
            del unrecorded[key]
