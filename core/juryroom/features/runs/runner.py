"""Make a run's remaining calls, storing results as they come."""

from contextlib import closing
from dataclasses import replace

from juryroom.domain.records import Outcome, digest
from juryroom.errors import JuryroomError, Stopped, counted
from juryroom.features.definitions.saved import SavedModels
from juryroom.features.labels import draws
from juryroom.features.runs import coverage, ledger
from juryroom.features.runs.plan import Plan, check_prompts, note_prompts
from juryroom.features.runs.settings import Settings
from juryroom.features.runs.work import Ask, Call, Step, Work
from juryroom.features.sets import privacy
from juryroom.jobs.budget import Budget
from juryroom.jobs.cluster import Cluster
from juryroom.jobs.exposure import ExposureLog
from juryroom.jobs.job import Job
from juryroom.jobs.loop import CallLoop
from juryroom.jobs.pools import Pool, ThreadPool
from juryroom.jobs.worker import Worker
from juryroom.models.agents import callables
from juryroom.store import calls, exposures, runs
from juryroom.store.answers import Answer, Item
from juryroom.store.database import Database, Tables

IN_THE_BACKGROUND = "run in the background (wait=False)"


def ready_plan(tables: Tables, run: runs.StoredRun) -> Plan:
    """With its models ready to call. Refuses one that the user has not agreed to."""
    plan, settings, saved_models = Plan.from_json(run["plan"]), Settings.of(run), SavedModels(tables)
    agents, judges = (tuple(settings.ready(spec, saved_models) for spec in side) for side in (plan.agents, plan.judges))
    return replace(plan, agents=agents, judges=judges)


def check_for_background(database: Database, number: int) -> None:
    with database.read() as tables:
        plan = Plan.from_json(runs.numbered(tables, number)["plan"])
    callables.refuse((spec.name for spec in (*plan.agents, *plan.judges) if spec.in_memory), IN_THE_BACKGROUND)


def carry_out(number: int, worker: Worker) -> str:
    """Returns a note on the answers that could not be judged, which stays with the run."""
    with worker.database.read() as tables:
        run = runs.numbered(tables, number)
        plan, spent = ready_plan(tables, run), calls.spending(tables).get(run["id"], calls.Spending()).cost
    worker.progress = replace(worker.progress, cost=spent)
    # Two runs that share an agent take turns. Otherwise both would pay for its answers, and both count.
    for key in sorted(digest(run["set_id"], spec.to_json()) for spec in plan.agents):
        worker.hold(Job(worker.database.folder, f"agent-{key}"), "Waiting for another run of the same agent")
    ledger.reread(worker.database, run["set_id"], plan)
    runner = _Runner(worker, run["set_id"], run["id"], plan, Settings.of(run))
    try:
        runner.run()
    finally:
        callables.settle([*plan.agents, *plan.judges])
    worker.flush()
    draws.spot_check(worker.database, run["set_id"], run["id"], plan.criteria)
    return runner.note


class _Runner:
    def __init__(self, worker: Worker, set_id: str, run_id: str, plan: Plan, settings: Settings) -> None:
        self._worker, self._database = worker, worker.database
        self._set_id, self._run_id, self._plan, self._settings = set_id, run_id, plan, settings
        self._budget = Budget(settings.max_cost, worker.progress.cost)
        self._add = worker.batched(self._store)
        with self._database.read() as tables:
            self._work = Work(tables, set_id, plan)
            self._usage, self._unpriced = calls.usage(tables), calls.unpriced(tables, run_id)

    @property
    def note(self) -> str:
        return coverage.without_passages(self._work.without_passages, self._plan.criteria)

    def run(self) -> None:
        """Raises unless every call of the run then has a result."""
        worker, work = self._worker, self._work
        # The total stays, so that the verdicts which a failed answer makes impossible still count as missing.
        stored = sum(step.stored for step in work.steps)
        worker.expect(stored + sum(map(work.left, work.steps)), done=stored)
        worker.progress = replace(worker.progress, no_verdict=work.no_verdict)
        self._add_new_items()
        for result in work.reused:
            self._add(result)
        if not (busy := [step for step in work.steps if work.left(step)]):
            return
        if any(step.spec.outdated for step in busy):
            raise JuryroomError("Juryroom's prompts or rules have changed since this run began. Launch it anew.")
        self._set_limits(busy)
        withheld = self._withhold_private()
        if self._settings.only_failed:
            work.defer(lambda call: not call.failed_before)
        log = ExposureLog(self._database, self._set_id, "run", work.steps, self._settings.scheduler)
        with closing(self._pool(busy)) as pool:
            CallLoop(
                worker,
                work.steps,
                self._collect,
                budget=self._budget,
                before_call=log.record,
                remaining=work.due,
                pool=pool,
            ).run()

        if any(step.waiting for step in work.steps):
            raise Stopped(f"{self._budget.reached} Resume with a higher one to go on.")
        if worker.progress.failed:
            raise JuryroomError(f"{counted(worker.progress.failed, 'call')} failed. {worker.last_failure}")
        if any(map(work.left, work.steps)):
            raise Stopped(withheld or "No failed call is left. Resume to make those that were never tried.")

    def _set_limits(self, busy: list[Step]) -> None:
        self._budget.watch(busy)
        for step in busy:
            step.limit, member = self._settings.limit(step.spec), step.member_id or ""
            dearest = self._usage[member].dearest if member in self._usage else 0.0
            self._budget.recall(step, dearest, self._unpriced.get(member, 0))

    def _withhold_private(self) -> str:
        """A question may have become private since the launch, or a model have moved. Returns a note, if so."""
        plan, scheduler = self._plan, self._settings.scheduler
        if not (readers := privacy.outside([*plan.agents, *plan.judges], scheduler)):
            return ""
        if self._settings.send_private:
            with self._database.write() as tables:
                note_prompts(tables, plan, scheduler)
            return ""
        with self._database.read() as tables:
            check_prompts(tables, plan, scheduler)
            keys = exposures.private_keys(tables, self._set_id)
        withheld = {call.question.key for call in self._work.defer(lambda call: call.question.key in keys)}
        return privacy.left_out(len(withheld), readers) if withheld else ""

    def _pool(self, busy: list[Step]) -> Pool:
        if self._settings.scheduler:
            self._worker.report("Connecting to the cluster")
            return Cluster(self._settings.scheduler)
        self._worker.download(step.spec for step in busy)
        return ThreadPool()

    def _collect(self, step: Step, call: Call, outcome: Outcome) -> None:
        if isinstance(call, Ask):
            if not step.member_id:
                with self._database.write() as tables:
                    enrolled = ledger.enrol(tables, self._set_id, "agent", step.spec)
                step.member_id = enrolled
            self._work.answered(step, call, Answer(call.wording.variant_id, step.member_id, call.repeat, outcome))
            self._add_new_items()
        self._add((step, call, outcome))

    def _add_new_items(self) -> None:
        for item in self._work.unfiled:
            self._add(item)
        self._work.unfiled.clear()

    def _store(self, tables: Tables, batch: list[Item | ledger.Result]) -> None:
        items = [row for row in batch if isinstance(row, Item)]
        results = [row for row in batch if not isinstance(row, Item)]
        ledger.store(tables, self._set_id, self._run_id, self._plan, items, results)
