"""Store a run's results. Each batch is one transaction, so a kill leaves whole results or none."""

import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from juryroom.domain.records import Outcome
from juryroom.features.runs.plan import Plan
from juryroom.features.runs.work import Ask, Call, Step
from juryroom.models.specs import ModelSpec, Role
from juryroom.store import answers, calls, members, ratings, runs
from juryroom.store.answers import Answer, Item
from juryroom.store.database import Database, Tables
from juryroom.store.ratings import Rating
from juryroom.store.runs import Progress

# No call starts while a result has waited this long for the disk. That bounds what a kill makes the user pay twice.
_LONGEST_UNSTORED_SECONDS = 1.5

Result = tuple[Step, Call, Outcome]


def enrol(tables: Tables, set_id: str, role: Role, spec: ModelSpec) -> str:
    """A model joins the set with its first result, so a mistyped name or address leaves nothing behind."""
    if role == "agent":
        return members.specified(tables, "agents", set_id, spec.name, spec.to_json(), spec.terms.version)
    kind = "rule" if spec.kind == "rule" else "judge"
    return members.specified(tables, "raters", set_id, spec.name, spec.to_json(), spec.terms.version, kind=kind)


def store(
    tables: Tables, set_id: str, run_id: str, plan: Plan, items: Sequence[Item], results: Sequence[Result]
) -> None:
    given, rated, made = [], [], []
    criteria: dict[str, str] = {}
    for step, call, outcome in results:
        member = step.member_id = step.member_id or enrol(tables, set_id, step.role, step.spec)
        about: dict[str, object]
        if isinstance(call, Ask):
            given.append(Answer(call.wording.variant_id, member, call.repeat, outcome))
            about = {"variant_id": call.wording.variant_id, "repeat": call.repeat}
        else:
            # All of them and in the rubric's order, whichever call happened to end first.
            criteria = criteria or {one.name: members.rubric_criterion(tables, set_id, one) for one in plan.criteria}
            rated.append(Rating(call.item_id, criteria[call.criterion.name], member, outcome, call.order))
            about = {"item_id": call.item_id, "criterion_id": rated[-1].criterion_id, "shown_order": call.order}
        made.append(calls.row(run_id, member, call.question.key, outcome, about))
    answers.add_answers(tables, set_id, given, run_id)
    answers.add_items(tables, set_id, items)
    runs.include(tables, run_id, (item.id for item in items))
    ratings.add_ratings(tables, rated, run_id)
    calls.add(tables, made)


@dataclass
class _Batch:
    items: list[Item] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    oldest: float | None = None


class Ledger:
    """Writes on a thread of its own, so that calls go on meanwhile.

    After a write fails, nothing more is stored: later verdicts would rest on answers that are not there.
    """

    def __init__(self, database: Database, set_id: str, run_id: str, plan: Plan) -> None:
        self._database, self._set_id, self._run_id, self._plan = database, set_id, run_id, plan
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="ledger")
        self._next, self._writing_since = _Batch(), time.monotonic()
        self._writing: Future[None] = self._thread.submit(lambda: None)

    def add(self, step: Step, call: Call, outcome: Outcome) -> None:
        self._next.oldest = self._next.oldest or time.monotonic()
        self._next.results.append((step, call, outcome))

    def file(self, items: list[Item]) -> None:
        self._next.items += items
        items.clear()

    def behind(self) -> bool:
        """Raises if the last write failed."""
        if self._writing.done():
            self._writing.result()
        oldest = self._next.oldest if self._writing.done() else self._writing_since
        return oldest is not None and time.monotonic() - oldest > _LONGEST_UNSTORED_SECONDS

    def flush(self, progress: Progress) -> None:
        """Start a write, unless one is under way."""
        if self._writing.done():
            self._writing.result()
            batch, self._next = self._next, _Batch()
            self._writing_since = batch.oldest or time.monotonic()
            self._writing = self._thread.submit(self._write, batch, progress)

    def close(self, progress: Progress) -> None:
        """Store all that is left."""
        self._thread.shutdown()
        self._writing.result()
        self._write(self._next, progress)

    def _write(self, batch: _Batch, progress: Progress) -> None:
        with self._database.write() as tables:
            store(tables, self._set_id, self._run_id, self._plan, batch.items, batch.results)
            runs.report(tables, self._run_id, progress)
