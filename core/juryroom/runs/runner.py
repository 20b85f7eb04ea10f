"""Make a run's remaining calls, storing results as they come."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

from juryroom.calling import Caller, Cancelled, Crew, Line, Threads
from juryroom.errors import JuryroomError, Stopped, counted, dollars, listed
from juryroom.jobs import STOPPED, Job, OnProgress
from juryroom.models.specs import ModelSpec
from juryroom.records import Outcome, digest
from juryroom.review import draws
from juryroom.runs import forecast, rereading
from juryroom.runs.ledger import Ledger, enrol
from juryroom.runs.plan import Plan
from juryroom.runs.settings import Settings
from juryroom.runs.work import NO_VERDICT, Ask, Call, Step, Work
from juryroom.sets import privacy
from juryroom.sets.saved import Shelf
from juryroom.store import calls, runs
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
            self._plan = _with_terms(Plan.from_json(run["plan"]), Shelf(tables), self._settings.timeout)
            self._spent = calls.spending(tables).get(run["id"], calls.Spending()).cost
        self._ledger = Ledger(database, run["set_id"], run["id"], self._plan)
        self._work: Work | None = None
        self._dearest: dict[Line, float] = {}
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
        """Each call under way, and the next, is taken to cost as much as its model's dearest so far.

        Nothing is known of a model's first call, so the others wait for it.
        """
        if line not in self._dearest:
            return True
        if any(other.flying and not (dearest or other.ended) for other, dearest in self._dearest.items()):
            return False
        cap, spent = self._settings.max_cost or 0, self._spent or 0
        promised = sum(other.flying * dearest for other, dearest in self._dearest.items())
        return spent < cap and spent + promised + self._dearest[line] <= cap * (1 + 1e-9)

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
        if result.cost is not None:
            self._spent = (self._spent or 0) + result.cost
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
        if line in self._dearest:
            if result.cost is None:
                raise JuryroomError(f"{line.spec.name} reports no token counts, so the spending cap cannot be kept.")
            self._dearest[line] = max(self._dearest[line], result.cost)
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
            usual = calls.usual(tables)
        self._ledger.file(work.unfiled)
        busy = [step for step in work.steps if work.left(step)]
        if any(step.spec.outdated for step in busy):
            raise JuryroomError("Juryroom's prompts or rules have changed since this run began. Launch it anew.")
        if self._settings.max_cost is not None:
            for step in forecast.paid_for(busy):
                self._dearest[step] = usual.get(step.member_id or "", {}).get("dearest", 0.0)
        if self._settings.only_failed:
            work.keep_only_failures()
        if busy:
            with closing(self._crew([step.spec for step in busy])) as crew:
                self._began = time.monotonic()
                self.call_all(work.steps, self._noting(work, crew))

        if any(step.waiting for step in work.steps):
            cap = dollars(self._settings.max_cost or 0)
            return "stopped", f"Stopped at the spending cap of {cap}. Resume with a higher one to go on."
        if self._failed:
            count = counted(self._failed, "call")
            return "failed", f"{count} failed. {self._last_failure}"
        if any(map(work.left, work.steps)):
            return "stopped", "No failed call is left. Resume to make those that were never tried."
        return "done", ""

    def _crew(self, chosen: Sequence[ModelSpec]) -> Crew:
        if self._settings.scheduler:
            from juryroom.runs.cluster import Cluster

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
            return Progress(state, message, self._run["done"], self._run["total"], cost=self._spent)
        done = sum(step.stored + step.ended for step in work.steps)
        no_verdict = sum(step.no_verdict for step in work.steps)
        total = done + sum(map(work.left, work.steps))
        efforts = {step: step.spec.effort(step.role, self.limit(step.spec)) for step in work.steps}
        spent = sum(step.ended * effort for step, effort in efforts.items())
        ahead = sum((work.left(step) - step.put_off) * effort for step, effort in efforts.items())
        # A rule's instant verdicts, given while a model loads, say nothing of that model's pace.
        paced = spent >= max((effort for step, effort in efforts.items() if work.left(step)), default=0) > 0
        left = ahead * (time.monotonic() - self._began) / spent if state == "running" and paced and ahead else None
        return Progress(state, message, done, total, self._failed, no_verdict, left, cost=self._spent)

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


def _with_terms(plan: Plan, shelf: Shelf, timeout: float) -> Plan:
    def ready(chosen: Sequence[ModelSpec]) -> tuple[ModelSpec, ...]:
        return tuple(
            replace(spec, terms=replace(spec.terms, timeout=timeout)) for spec in map(shelf.with_terms, chosen)
        )

    return replace(plan, agents=ready(plan.agents), judges=ready(plan.judges))
