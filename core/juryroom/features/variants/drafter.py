"""Draft the variants that a set lacks, then check each wording's entailment, storing results as they come."""

import time
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from juryroom.domain.records import Outcome, Question
from juryroom.errors import JuryroomError, Stopped, counted
from juryroom.features.sets import privacy
from juryroom.features.variants import slots
from juryroom.features.variants.slots import Slot
from juryroom.jobs.calls import Caller, Line, Threads
from juryroom.jobs.job import STOPPED, Job, OnProgress
from juryroom.models import specs
from juryroom.models.embedded import catalog
from juryroom.models.specs import ModelSpec
from juryroom.store import drafts, exposures, runs
from juryroom.store.database import Database
from juryroom.store.drafts import Draft, Entailment
from juryroom.store.runs import Progress

if TYPE_CHECKING:
    from juryroom.models.client import Client


@dataclass(frozen=True)
class _Rewrite:
    slot: Slot

    @property
    def question(self) -> Question:
        return self.slot.question

    def call(self, client: "Client") -> Outcome:
        return client.rewrite(self.slot.question, self.slot.level, self.slot.attempts)


@dataclass(frozen=True)
class _Compare:
    slot: Slot

    def call(self, client: "Client") -> Entailment:
        return client.entailment(self.slot.question.text, self.slot.text)


class Drafter(Caller):
    """The caller holds the job's lock."""

    def __init__(
        self, database: Database, set_id: str, job: Job, on_progress: OnProgress | None, *, send_private: bool = False
    ) -> None:
        super().__init__(job)
        self._database, self._set_id, self._send_private = database, set_id, send_private
        self._on_progress = on_progress or (lambda progress: None)
        self._progress = Progress("running")
        self._drafts: list[Draft] = []
        self._entailments: dict[str, Entailment] = {}
        self._began = 0.0
        self._drafted, self._concurrency = 0, 1
        self._doing = self._last_failure = ""

    def run(
        self, spec: ModelSpec | None, ids: Sequence[str] | None, levels: Sequence[str] | None, concurrency: int
    ) -> Progress:
        def read() -> list[Slot]:
            with self._database.read() as tables:
                return [slot for slot in slots.read(tables, self._set_id, ids, levels) if slot.question.text]

        withheld = ""
        try:
            if spec:
                # Those that failed before go last, so that they cannot block the rest for good. Calls at one
                # level share their examples, and so a batch.
                open_slots = [slot for slot in read() if slot.state in ("missing", "rejected", "failed")]
                private = {slot.question.key for slot in open_slots if slot.question.private}
                if private and not self._send_private and (readers := privacy.outside([spec])):
                    open_slots = [slot for slot in open_slots if not slot.question.private]
                    withheld = privacy.left_out(len(private), readers)
                order = list(dict.fromkeys(slot.level for slot in open_slots))
                open_slots.sort(key=lambda slot: (slot.state == "failed", order.index(slot.level)))
                self._concurrency = concurrency
                self._step(spec, f"{spec.name} is drafting", [*map(_Rewrite, open_slots)])
                self._flush()
            checked = self._check(read())
        except (Stopped, KeyboardInterrupt) as cause:
            self._flush(state="stopped", message=STOPPED)
            if isinstance(cause, KeyboardInterrupt):
                raise
        except JuryroomError as refusal:
            self._flush(state="failed", message=str(refusal))
        else:
            said = [f"Drafted {counted(self._drafted, 'variant')}." if spec else "", withheld, checked]
            if failed := self._progress.failed:
                said.append(f"{counted(failed, 'call')} gave no draft. The last: {self._last_failure}")
            self._flush(state="failed" if failed else "done", message=" ".join(filter(None, said)))
        return self._progress

    def limit(self, spec: ModelSpec) -> int:
        return self._concurrency

    def doing(self, lines: Sequence[Line]) -> str:
        return next(
            (f"Loading {line.spec.name}" for line in lines if line.spec.embedded and not line.ended), self._doing
        )

    def report(self, message: str, download: float | None = None) -> None:
        self._flush(message=message, download=download)

    def collect(self, line: Line, task: _Rewrite | _Compare, result: Any) -> None:
        slot, question = task.slot, task.slot.question
        left = (time.monotonic() - self._began) / line.ended * (self._progress.total - line.ended)
        self._progress = replace(self._progress, done=line.ended, seconds_left=left)
        if isinstance(task, _Compare):
            self._entailments[drafts.pair_id(question.text, slot.text)] = result
            return
        failed = result.status == "failed"
        state = "failed" if failed else "draft"
        self._drafts.append(Draft(question.key, slot.level.key, question.text, state, result.text, line.spec.name))
        self._drafted += not failed
        if failed:
            self._progress, self._last_failure = replace(self._progress, failed=self._progress.failed + 1), result.text
        line.watch(result, failed_before=slot.state == "failed")

    def _check(self, every: Sequence[Slot]) -> str:
        with self._database.read() as tables:
            checked = drafts.entailments(tables, self._set_id)
        pairs = {drafts.pair_id(s.question.text, s.text): s for s in every if s.state in ("draft", "accepted")}
        wanted = [slot for pair, slot in pairs.items() if pair not in checked]
        if wanted and not specs.has_runtime():
            return "Entailment was not checked: that needs the embedded models."
        self._step(specs.parse(catalog.ENTAILMENT, "judge"), "Checking the meaning", [*map(_Compare, wanted)])
        return f"Checked the meaning of {len(wanted):,}."

    def _step(self, spec: ModelSpec, doing: str, tasks: Sequence[_Rewrite | _Compare]) -> None:
        if not tasks:
            return
        self._progress = replace(self._progress, done=0, total=len(tasks), seconds_left=None)
        self.download([spec])
        self._doing, self._began = doing, time.monotonic()
        line = Line("agent", spec, deque(tasks))
        coming = {line: [task.slot.question.key for task in tasks]} if isinstance(tasks[0], _Rewrite) else {}
        with closing(Threads()) as crew:
            noting = privacy.Noting(crew, self._database, self._set_id, exposures.DRAFTING, coming, every=True)
            self.call_all([line], noting)

    def _flush(self, **changes: Any) -> None:
        ended: dict[str, Any] = {"seconds_left": None} if "state" in changes else {}
        self._progress = replace(self._progress, **{"download": None, **ended, **changes})
        with self._database.write() as tables:
            drafts.add(tables, self._set_id, self._drafts)
            drafts.add_entailments(tables, self._set_id, self._entailments)
            runs.report(tables, self.job.name, self._progress)
        self._drafts, self._entailments = [], {}
        self._on_progress(self._progress)
