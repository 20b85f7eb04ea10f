"""Draft the variants that a set lacks, then check each wording's entailment, storing results as they come."""

import json
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from juryroom.domain.progress import OnProgress, Progress
from juryroom.domain.records import NEXT_TURN, Outcome, Question
from juryroom.errors import JuryroomError, counted
from juryroom.features.sets import privacy
from juryroom.features.sets.turns import split_turns
from juryroom.features.variants import slots
from juryroom.features.variants.slots import Slot
from juryroom.jobs.exposure import ExposureLog
from juryroom.jobs.job import Job
from juryroom.jobs.loop import CallLoop
from juryroom.jobs.queues import CallQueue
from juryroom.jobs.worker import Worker, start
from juryroom.models import specs
from juryroom.models.embedded import catalog
from juryroom.models.specs import ModelSpec
from juryroom.store import drafts, exposures, questions
from juryroom.store.database import Database, Tables
from juryroom.store.drafts import Draft, Entailment

if TYPE_CHECKING:
    from juryroom.models.client import Client


@dataclass(frozen=True)
class _Rewrite:
    slot: Slot
    question: Question
    failed_before: bool

    def call(self, client: "Client") -> Outcome:
        """Each of the user's turns is reworded by itself, so the model can neither merge turns nor answer one."""
        reworded = []
        for turn in self.question.user_turns():
            outcome = Outcome("answered", turn)
            if turn.strip():
                outcome = client.rewrite(Question(self.question.key, turn), self.slot.level, self.slot.attempts)
            if outcome.status == "failed":
                return outcome
            reworded.append(" ".join(split_turns(outcome.text)))
        return Outcome("answered", NEXT_TURN.join(reworded))


@dataclass(frozen=True)
class _Compare:
    original: str
    text: str
    failed_before = False

    def call(self, client: "Client") -> Outcome:
        return Outcome("rated", json.dumps(client.entailment(self.original, self.text)))


def rewriter(model: str, base_url: str | None, key_variable: str | None) -> ModelSpec:
    """The model that is to draft. Refuses whatever can be seen to fail without calling it."""
    spec = specs.with_key(specs.parse(model, "agent", base_url), key_variable)
    specs.check_address([spec], base_url)
    specs.check_fit(spec, spec.family, None)
    return spec


@dataclass(frozen=True)
class Drafter:
    """With no model, the variants are only checked."""

    spec: ModelSpec | None = None
    ids: Sequence[str] | None = None
    levels: Sequence[str] | None = None
    concurrency: int = 1
    send_private: bool = False
    set_id: str = ""

    def start(self, database: Database, set_name: str, wait: bool, on_progress: OnProgress | None) -> Progress:
        specs.check_concurrency(self.concurrency)
        if self.spec is None or self.spec.embedded:
            specs.check_runtime()
        with questions.editing(database, set_name) as (tables, set_id):
            if not slots.read(tables, set_id, self.ids, self.levels):
                raise JuryroomError("The set has no questions with a text to reword. Add or import some first.")
            job = Job.of_set(database.folder, "variants", set_id)
            if not job.claim(tables):
                raise JuryroomError(f"The variants of {set_name} are being worked on. Wait for that, or stop it.")
        # Not every kind of collection can be sent to another process.
        ids, levels = (given if isinstance(given, str | None) else list(given) for given in (self.ids, self.levels))
        work = replace(self, ids=ids, levels=levels, set_id=set_id).run
        return start(database, job, work, wait=wait, on_progress=on_progress)

    def run(self, worker: Worker) -> str:
        parts = [*(self._draft(worker, self.spec) if self.spec else ()), self._check(worker)]
        message = " ".join(filter(None, parts))
        if failed := worker.progress.failed:
            raise JuryroomError(f"{message} {counted(failed, 'call')} gave no draft. {worker.last_failure}")
        return message

    def _slots(self, worker: Worker) -> list[Slot]:
        with worker.database.read() as tables:
            return slots.read(tables, self.set_id, self.ids, self.levels)

    def _draft(self, worker: Worker, spec: ModelSpec) -> tuple[str, str]:
        """Returns what was drafted and what was withheld, in words."""
        wanted = [slot for slot in self._slots(worker) if slot.state in ("missing", "rejected", "failed")]
        private, withheld = {slot.question.key for slot in wanted if slot.question.private}, ""
        if private and not self.send_private and (readers := privacy.outside([spec])):
            wanted = [slot for slot in wanted if not slot.question.private]
            withheld = privacy.left_out(len(private), readers)
        # Those that failed before go last, so that they cannot block the rest for good. Calls at one level share their
        # examples, and so a batch.
        levels = list(dict.fromkeys(slot.level for slot in wanted))
        wanted.sort(key=lambda slot: (slot.state == "failed", levels.index(slot.level)))
        add: Callable[[Draft], None] = worker.batched(lambda tables, batch: drafts.add(tables, self.set_id, batch))

        def collect(_: object, task: _Rewrite, outcome: Outcome) -> None:
            state = "failed" if outcome.status == "failed" else "draft"
            add(Draft(task.question.key, task.slot.level.key, task.slot.original, state, outcome.text, spec.name))

        if tasks := deque(_Rewrite(slot, slot.question, slot.state == "failed") for slot in wanted):
            worker.expect(len(tasks))
            worker.download([spec])
            queues = [CallQueue("agent", spec, self.concurrency, waiting=tasks)]
            log = ExposureLog(worker.database, self.set_id, exposures.DRAFTING, queues, every=True)
            CallLoop(worker, queues, collect, f"{spec.name} is drafting", before_call=log.record).run()
            worker.flush()
        return f"Drafted {counted(len(wanted) - worker.progress.failed, 'variant')}.", withheld

    def _check(self, worker: Worker) -> str:
        worded = [slot for slot in self._slots(worker) if slot.state in ("draft", "accepted")]
        with worker.database.read() as tables:
            checked = drafts.entailments(tables, self.set_id)
        pairs = dict.fromkeys(pair for slot in worded for pair in slot.compared)
        tasks = deque(_Compare(*pair) for pair in pairs if drafts.pair_id(*pair) not in checked)
        if tasks and not specs.has_runtime():
            return "Entailment was not checked: that needs the embedded models."
        add = worker.batched(self._store_entailments)

        def collect(_: object, task: _Compare, outcome: Outcome) -> None:
            add((drafts.pair_id(task.original, task.text), json.loads(outcome.text)))

        if count := len(tasks):
            spec = specs.parse(catalog.ENTAILMENT, "judge")
            worker.expect(count)
            worker.download([spec])
            CallLoop(worker, [CallQueue("agent", spec, waiting=tasks)], collect, "Checking the meaning").run()
        return f"Checked the meaning of {count:,}."

    def _store_entailments(self, tables: Tables, batch: list[tuple[str, Entailment]]) -> None:
        drafts.add_entailments(tables, self.set_id, dict(batch))
