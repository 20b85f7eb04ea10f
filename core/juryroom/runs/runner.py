"""Make a run's remaining calls, one model at a time, storing results as they come."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from operator import methodcaller
from typing import Any

from juryroom.errors import JuryroomError, counted
from juryroom.jobs import FAILURES_IN_A_ROW, FLUSH_SECONDS, STOPPED, Stopped, call_all, downloading
from juryroom.models import hub
from juryroom.models.client import TOO_LONG, Client
from juryroom.models.specs import PROMPTS, ModelSpec
from juryroom.records import Outcome
from juryroom.runs import work
from juryroom.runs.plan import Plan
from juryroom.runs.work import Call, Step
from juryroom.store import runs
from juryroom.store.database import Database
from juryroom.store.runs import Progress


class Runner:
    """The caller holds the run's lock. `asked_to_stop` is looked at about once a second."""

    def __init__(
        self,
        database: Database,
        run: Mapping[str, Any],
        asked_to_stop: Callable[[], bool],
        on_progress: Callable[[Progress], None],
    ) -> None:
        self._database, self._asked_to_stop, self._on_progress = database, asked_to_stop, on_progress
        self._id, self._set_id, self._concurrency = run["id"], run["set_id"], run["concurrency"]
        self._plan = Plan.from_json(run["plan"])
        self._stopping = threading.Event()
        self._steps: list[Step] = []
        self._place = 0
        self._unsaved: list[tuple[Call, Outcome]] = []
        self._flushed = 0.0
        self._failed = self._in_a_row = 0
        self._last_failure = ""
        self._seconds_worked = self._cost_done = 0.0

    def run(self) -> None:
        """Ends by storing the run's state: done, stopped, or failed with the cause."""
        try:
            self._steps = self._survey()
            for step in self._steps:
                if step.spec.prompts != PROMPTS and step.left:
                    raise JuryroomError("Juryroom's prompts have changed since this run began. Launch it anew.")
                if step.spec.embedded and step.left:
                    hub.fetch(step.spec, partial(self._downloading, step.spec))
            for place in range(len(self._steps)):
                self._place = place
                if place == len(self._plan.agents):
                    self._turn_to_judges()
                if self._steps[self._place].calls:
                    self._work(self._steps[self._place])
        except (Stopped, KeyboardInterrupt) as cause:
            self._flush("stopped", STOPPED)
            if isinstance(cause, KeyboardInterrupt):
                raise
        except JuryroomError as refusal:
            self._flush("failed", str(refusal))
        else:
            if self._failed:
                self._flush(
                    "failed",
                    f"{counted(self._failed, 'call')} failed, and none of them counts as a score. {self._last_failure}",
                )
            else:
                self._flush("done", "")

    def _survey(self) -> list[Step]:
        with self._database.write() as tables:
            return work.survey(tables, self._set_id, self._id, self._plan)

    def _turn_to_judges(self) -> None:
        # The agents have had their turn: what they did not answer is not coming.
        self._steps[self._place :] = [replace(step, later=0) for step in self._survey()[self._place :]]

    def _work(self, step: Step) -> None:
        spec = step.spec
        doing = f"{spec.name} is {'answering' if step.role == 'agent' else 'judging'}"

        def tick(stopping: bool) -> None:
            self._seconds_worked = earlier + time.monotonic() - began
            if time.monotonic() - self._flushed >= FLUSH_SECONDS:
                self._flush("running", "Stopping after the calls under way" if stopping else doing)

        self._flush("running", f"Loading {spec.name}" if spec.embedded else f"Calling {spec.name}")
        self._in_a_row = 0
        with closing(Client(spec, step.role, self._stopping, partial(self._downloading, spec))) as client:
            earlier, began = self._seconds_worked, time.monotonic()
            make, collect = methodcaller("call", client), partial(self._collect, step)
            call_all(spec, self._concurrency, step.calls, make, collect, tick, self._asked_to_stop, self._stopping)
        self._flush("running", f"{spec.name} has finished")

    def _collect(self, step: Step, call: Call, outcome: Outcome) -> None:
        self._unsaved.append((call, outcome))
        step.ended += 1
        step.no_verdict += step.role == "judge" and outcome.status in work.NO_VERDICT
        self._cost_done += step.spec.cost(step.role, self._concurrency)
        if outcome.status != "failed":
            self._in_a_row = 0
            return
        self._failed += 1
        self._last_failure = f"The last was to {step.spec.name}. {outcome.text}"
        # Only what points at the server counts. Calls that always fail must not block the rest of a run for good.
        self._in_a_row += outcome.model is None and not call.failed_before and not outcome.text.startswith(TOO_LONG)
        if self._in_a_row >= FAILURES_IN_A_ROW:
            raise JuryroomError(f"Stopped after {FAILURES_IN_A_ROW} failed calls in a row. {self._last_failure}")

    def _downloading(self, spec: ModelSpec, megabytes: float, of: float) -> None:
        if time.monotonic() - self._flushed < FLUSH_SECONDS / 2:
            return
        if self._asked_to_stop():
            raise Stopped
        self._flush("running", *downloading(spec.name, megabytes, of))

    def _flush(self, state: str, message: str, download: float | None = None) -> None:
        self._flushed = time.monotonic()
        done = sum(step.stored + step.ended for step in self._steps)
        left = sum(step.left for step in self._steps)
        no_verdict = sum(step.no_verdict for step in self._steps)
        progress = Progress(state, message, done, done + left, self._failed, no_verdict, download=download)
        if state == "running" and left and self._cost_done:
            cost = sum(step.left * step.spec.cost(step.role, self._concurrency) for step in self._steps)
            progress = replace(progress, seconds_left=cost * self._seconds_worked / self._cost_done)
        with self._database.write() as tables:
            if self._unsaved:
                work.store(tables, self._set_id, self._id, self._plan, self._steps[self._place].spec, self._unsaved)
            runs.report(tables, self._id, progress)
        self._unsaved = []
        self._on_progress(progress)
