"""Draft the variants that a set lacks, then check each wording's entailment, storing results as they come."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from juryroom.errors import JuryroomError, counted
from juryroom.jobs import FAILURES_IN_A_ROW, FLUSH_SECONDS, STOPPED, Job, OnProgress, Stopped, call_all, downloading
from juryroom.models import catalog, specs
from juryroom.models.client import TOO_LONG, Client
from juryroom.models.specs import ModelSpec
from juryroom.records import Outcome
from juryroom.store import drafts, runs
from juryroom.store.database import Database
from juryroom.store.drafts import Draft, Entailment
from juryroom.store.runs import Progress
from juryroom.variants import slots
from juryroom.variants.slots import Slot

Result = TypeVar("Result")


class Drafter:
    """The caller holds the job's lock."""

    def __init__(self, database: Database, set_id: str, job: Job, on_progress: OnProgress | None) -> None:
        self._database, self._set_id, self._job = database, set_id, job
        self._on_progress = on_progress or (lambda progress: None)
        self._stopping = threading.Event()
        self._progress = Progress("running")
        self._drafts: list[Draft] = []
        self._entailments: dict[str, Entailment] = {}
        self._flushed = 0.0
        self._drafted = self._in_a_row = 0
        self._last_failure = ""

    def run(
        self, spec: ModelSpec | None, ids: Sequence[str] | None, levels: Sequence[str] | None, concurrency: int
    ) -> Progress:
        def read() -> list[Slot]:
            with self._database.read() as tables:
                return [slot for slot in slots.read(tables, self._set_id, ids, levels) if slot.question.text]

        try:
            if spec:
                # Those that failed before go last, so that they cannot block the rest for good. Calls at one
                # level share their examples, and so a batch.
                open_slots = [slot for slot in read() if slot.state in ("missing", "rejected", "failed")]
                order = list(dict.fromkeys(slot.level for slot in open_slots))
                open_slots.sort(key=lambda slot: (slot.state == "failed", order.index(slot.level)))
                self._draft(spec, open_slots, concurrency)
            checked = self._check(read())
        except (Stopped, KeyboardInterrupt) as cause:
            self._flush(state="stopped", message=STOPPED)
            if isinstance(cause, KeyboardInterrupt):
                raise
        except JuryroomError as refusal:
            self._flush(state="failed", message=str(refusal))
        else:
            said = [f"Drafted {counted(self._drafted, 'variant')}." if spec else "", checked]
            if failed := self._progress.failed:
                said.append(f"{counted(failed, 'call')} gave no draft. The last: {self._last_failure}")
            self._flush(state="failed" if failed else "done", message=" ".join(filter(None, said)))
        return self._progress

    def _draft(self, spec: ModelSpec, wanted: Sequence[Slot], concurrency: int) -> None:
        def collect(slot: Slot, outcome: Outcome) -> None:
            failed = outcome.status == "failed"
            question, state = slot.question, "failed" if failed else "draft"
            self._drafts.append(Draft(question.key, slot.level.key, question.text, state, outcome.text, spec.name))
            self._drafted += not failed
            if not failed:
                self._in_a_row = 0
                return
            self._progress, self._last_failure = replace(self._progress, failed=self._progress.failed + 1), outcome.text
            self._in_a_row += outcome.model is None and not outcome.text.startswith(TOO_LONG)
            if self._in_a_row >= FAILURES_IN_A_ROW:
                raise JuryroomError(f"Stopped after {FAILURES_IN_A_ROW} failed calls in a row. {outcome.text}")

        def rewrite(client: Client, slot: Slot) -> Outcome:
            return client.rewrite(slot.question, slot.level, slot.attempts)

        self._step(spec, f"{spec.name} is drafting", wanted, rewrite, collect, concurrency)

    def _check(self, every: Sequence[Slot]) -> str:
        with self._database.read() as tables:
            checked = drafts.entailments(tables, self._set_id)
        pairs = {drafts.pair_id(s.question.text, s.text): s for s in every if s.state in ("draft", "accepted")}
        wanted = [slot for pair, slot in pairs.items() if pair not in checked]
        if wanted and not specs.has_runtime():
            return "Entailment was not checked: that needs the embedded models."

        def collect(slot: Slot, found: Entailment) -> None:
            self._entailments[drafts.pair_id(slot.question.text, slot.text)] = found

        def compare(client: Client, slot: Slot) -> Entailment:
            return client.entailment(slot.question.text, slot.text)

        self._step(specs.parse(catalog.ENTAILMENT, "judge"), "Checking the meaning", wanted, compare, collect, 1)
        return f"Checked the meaning of {len(wanted):,}."

    def _step(
        self,
        spec: ModelSpec,
        doing: str,
        wanted: Sequence[Slot],
        call: Callable[[Client, Slot], Result],
        collect: Callable[[Slot, Result], None],
        concurrency: int,
    ) -> None:
        if not wanted:
            return

        def ended(slot: Slot, result: Result) -> None:
            done = self._progress.done + 1
            left = (time.monotonic() - began) / done * (len(wanted) - done)
            self._progress = replace(self._progress, done=done, seconds_left=left)
            collect(slot, result)

        def tick(stopping: bool) -> None:
            if time.monotonic() - self._flushed >= FLUSH_SECONDS:
                self._flush(message="Stopping after the calls under way" if stopping else doing)

        self._flush(message=f"{'Loading' if spec.embedded else 'Calling'} {spec.name}", done=0, total=len(wanted))
        with closing(Client(spec, "agent", self._stopping, partial(self._downloading, spec))) as client:
            began = time.monotonic()
            asked_to_stop = self._job.file("stop").exists
            call_all(spec, concurrency, wanted, partial(call, client), ended, tick, asked_to_stop, self._stopping)
        self._flush(message=doing, seconds_left=None)

    def _downloading(self, spec: ModelSpec, megabytes: float, of: float) -> None:
        if time.monotonic() - self._flushed >= FLUSH_SECONDS / 2:
            if self._job.file("stop").exists():
                raise Stopped
            message, share = downloading(spec.name, megabytes, of)
            self._flush(message=message, download=share)

    def _flush(self, **changes: Any) -> None:
        self._flushed = time.monotonic()
        ended: dict[str, Any] = {"seconds_left": None} if "state" in changes else {}
        self._progress = replace(self._progress, **{"download": None, **ended, **changes})
        with self._database.write() as tables:
            drafts.add(tables, self._set_id, self._drafts)
            drafts.add_entailments(tables, self._set_id, self._entailments)
            runs.report(tables, self._job.name, self._progress)
        self._drafts, self._entailments = [], {}
        self._on_progress(self._progress)
