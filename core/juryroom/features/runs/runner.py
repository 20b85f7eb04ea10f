"""Make a run's remaining calls, storing results as they come."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

from juryroom.domain.records import Outcome, digest
from juryroom.errors import JuryroomError, Stopped, counted, listed
from juryroom.features.definitions.saved import Shelf
from juryroom.features.labels import draws
from juryroom.features.runs import private, rereading
from juryroom.features.runs.budget import Budget
from juryroom.features.runs.ledger import Ledger, enrol
from juryroom.features.runs.plan import Plan
from juryroom.features.runs.settings import Settings
from juryroom.features.runs.work import NO_VERDICT, Ask, Call, Step, Work
from juryroom.features.sets import privacy
from juryroom.jobs.calls import Caller, Cancelled, Crew, Line, Threads
from juryroom.jobs.job import STOPPED, Job, OnProgress
from juryroom.models.specs import ModelSpec
from juryroom.store import calls, exposures, runs
from juryroom.store.answers import Answer
from juryroom.store.database import Database
from juryroom.store.runs import Progress

CANCELLED = "Cancelled. Its results stay stored, and the same launch would build on them."


class Runner(Caller):
    """The caller holds the run's lock."""

    def __init__(self, database: Database, run: Mapping[str, Any], job: Job, on_progress: OnProgress) -> None:
        super().__init__(job)
        self._database, self._on_progress, self._run = database, on_progress, run
        self._settings = Settings.of(run)
        with database.read() as tables:
            self._plan = _ready(Plan.from_json(run["plan"]), Shelf(tables), self._settings)
            spent = calls.spending(tables).get(run["id"], calls.Spending()).cost
        self._ledger = Ledger(database, run["set_id"], run["id"], self._plan)
        self._work: Work | None = None
        self._budget, self._total = Budget(self._settings.max_cost, spent), 0
        self._failed, self._last_failure = 0, ""
        self._began = time.monotonic()

    def run(self) -> None:
        """Ends by storing the run's state: done, stopped, cancelled, or failed with the cause."""
        with ExitStack() as held:
            try:
                self._wait_for_agents(held)
                state, message = self._carry_out()
            except Cancelled:
                state, message = "cancelled", CANCELLED
            except Stopped:
                state, message = "stopped", STOPPED
            except JuryroomError as refusal:
                state, message = "failed", str(refusal)
            except BaseException:
                self._end("stopped", STOPPED)
                raise
            self._end(state, message)
        # Only now is the last verdict stored.
        if state == "done":
            draws.spot_check(self._database, self._run["set_id"], self._run["id"], self._plan.criteria)

    def limit(self, spec: ModelSpec) -> int:
        return self._settings.limit(spec)

    def held(self) -> bool:
        return self._ledger.behind()

    def affords(self, line: Line) -> bool:
        return self._budget.affords(line)

    def doing(self, lines: Sequence[Line]) -> str:
        if loading := [line.spec.model_name for line in lines if line.spec.embedded and not line.ended]:
            return f"Loading {loading[0]}"
        names = {role: dict.fromkeys(one.spec.name for one in lines if one.role == role) for role in ("agent", "judge")}
        parts = (("Answering", names["agent"]), ("Judging", names["judge"]))
        return ". ".join(f"{verb}: {listed(who)}" for verb, who in parts if who) or "Storing results"

    def report(self, message: str, download: float | None = None) -> None:
        progress = replace(self._progress("running", message), download=download)
        self._ledger.flush(progress)
        self._on_progress(progress)

    def collect(self, line: Line, task: Call, result: Outcome) -> None:
        assert isinstance(line, Step) and self._work
        if isinstance(task, Ask):
            if not line.member_id:
                with self._database.write() as tables:
                    enrolled = enrol(tables, self._run["set_id"], "agent", line.spec)
                line.member_id = enrolled
            self._work.answered(line, task, Answer(task.wording.variant_id, line.member_id, task.repeat, result))
            self._ledger.file(self._work.unfiled)
        else:
            line.no_verdict += result.status in NO_VERDICT
        self._ledger.add(line, task, result)
        if result.status == "failed":
            self._failed += 1
            self._last_failure = f"The last was to {line.spec.name}. {result.text}"
        self._budget.count(line, result)
        line.watch(result, task.failed_before)

    def _wait_for_agents(self, held: ExitStack) -> None:
        """Two runs that share an agent take turns. Otherwise both would pay for its answers, and both count."""
        for key in sorted(digest(self._run["set_id"], spec.to_json()) for spec in self._plan.agents):
            while not (lock := Job(self._database.folder, f"agent-{key}").take(seconds=0.5)):
                self.heed()
                self.report("Waiting for another run of the same agent")
            held.callback(lock.release)

    def _carry_out(self) -> tuple[str, str]:
        rereading.renew(self._database, self._run["set_id"], self._plan)
        with self._database.read() as tables:
            work = self._work = Work(tables, self._run["set_id"], self._plan)
            usual, unpriced = calls.usual(tables), calls.unpriced(tables, self._run["id"])
        # It stays, so that the verdicts which a failed answer makes impossible still count as missing.
        self._total = sum(step.stored + work.left(step) for step in work.steps)
        self._ledger.file(work.unfiled)
        busy = [step for step in work.steps if work.left(step)]
        if any(step.spec.outdated for step in busy):
            raise JuryroomError("Juryroom's prompts or rules have changed since this run began. Launch it anew.")
        paid = self._budget.watch(busy)
        for step in (step for step in busy if step in paid):
            member = step.member_id or ""
            self._budget.recall(step, usual.get(member, {}).get("dearest", 0.0), unpriced.get(member, 0))
        withheld = self._withhold_private(work) if busy else ""
        if self._settings.only_failed:
            work.put_off(lambda call: not call.failed_before)
        if busy:
            with closing(self._crew([step.spec for step in busy])) as crew:
                self._began = time.monotonic()
                self.call_all(work.steps, self._noting(work, crew))

        if any(step.waiting for step in work.steps):
            return "stopped", f"{self._budget.reached} Resume with a higher one to go on."
        if self._failed:
            count = counted(self._failed, "call")
            return "failed", f"{count} failed. {self._last_failure}"
        if any(map(work.left, work.steps)):
            return "stopped", withheld or "No failed call is left. Resume to make those that were never tried."
        return "done", ""

    def _withhold_private(self, work: Work) -> str:
        """A question may have become private since the launch, or a model have moved. Returns a note, if so."""
        plan, scheduler = self._plan, self._settings.scheduler
        if not (readers := privacy.outside([*plan.agents, *plan.judges], scheduler)):
            return ""
        if self._settings.send_private:
            with self._database.write() as tables:
                private.note_prompts(tables, plan, scheduler)
            return ""
        with self._database.read() as tables:
            private.check_prompts(tables, plan, scheduler)
            keys = exposures.private_keys(tables, self._run["set_id"])
        held = {call.question.key for call in work.put_off(lambda call: call.question.key in keys)}
        return privacy.left_out(len(held), readers) if held else ""

    def _crew(self, chosen: Sequence[ModelSpec]) -> Crew:
        if self._settings.scheduler:
            from juryroom.jobs.cluster import Cluster

            self.report("Connecting to the cluster")
            return Cluster(self._settings.scheduler)
        self.download(chosen)
        return Threads()

    def _noting(self, work: Work, crew: Crew) -> Crew:
        asked = [call.question.key for step in work.agents for call in step.waiting]
        coming = {step: [call.question.key for call in step.waiting] for step in work.steps}
        coming |= {step: coming[step] + asked for step in work.judges}
        return privacy.Noting(crew, self._database, self._run["set_id"], "run", coming, self._settings.scheduler)

    def _progress(self, state: str, message: str) -> Progress:
        if not (work := self._work):
            return Progress(state, message, self._run["done"], self._run["total"], cost=self._budget.spent)
        done = sum(step.stored + step.ended for step in work.steps)
        no_verdict = sum(step.no_verdict for step in work.steps)
        efforts = {step: step.spec.effort(step.role, self.limit(step.spec)) for step in work.steps}
        spent = sum(step.ended * effort for step, effort in efforts.items())
        ahead = sum((work.left(step) - step.put_off) * effort for step, effort in efforts.items())
        # A rule's instant verdicts, given while a model loads, say nothing of that model's pace.
        paced = spent >= max((effort for step, effort in efforts.items() if work.left(step)), default=0) > 0
        left = ahead * (time.monotonic() - self._began) / spent if state == "running" and paced and ahead else None
        return Progress(state, message, done, self._total, self._failed, no_verdict, left, cost=self._budget.spent)

    def _end(self, state: str, message: str) -> None:
        progress = self._progress(state, message)
        try:
            self._ledger.close(progress)
        except JuryroomError as refusal:
            # The counts stay those of the last write, if there is room to say even that.
            with suppress(JuryroomError), self._database.write() as tables:
                runs.set_state(tables, self._run["id"], "failed", str(refusal))
            raise
        self._on_progress(progress)


def _ready(plan: Plan, shelf: Shelf, settings: Settings) -> Plan:
    agents, judges = (tuple(settings.ready(spec, shelf) for spec in side) for side in (plan.agents, plan.judges))
    return replace(plan, agents=agents, judges=judges)
