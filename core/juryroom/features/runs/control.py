"""Start, watch and stop runs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from filelock import FileLock

from juryroom.domain.progress import OnProgress, Progress
from juryroom.domain.records import Criterion, repeat_name
from juryroom.errors import JuryroomError, counted, dollars
from juryroom.features.definitions import permissions, saved
from juryroom.features.runs import addresses, coverage, earlier, forecast, plan, runner
from juryroom.features.runs.forecast import Forecast
from juryroom.features.runs.options import RunOptions, check_amount, check_timeout
from juryroom.features.runs.plan import Plan
from juryroom.features.runs.settings import Settings
from juryroom.features.runs.work import Work
from juryroom.features.sets import dated, rubrics, templates
from juryroom.jobs import cluster, worker
from juryroom.jobs.job import STARTING, Job
from juryroom.models import specs
from juryroom.store import answers, calls, members, questions, runs
from juryroom.store.database import Database, Tables
from juryroom.store.runs import StoredRun


@dataclass(frozen=True, kw_only=True)
class Run(Progress):
    """A run with its progress. `criteria` are the set's names for those that it has verdicts on.

    `agent_versions` and `judge_versions` are what results call its `agents` and `judges`, such as `bot (v2)`.
    The tokens and the `cost`, in US dollars, are summed over all attempts; `unpriced` calls have no known cost.
    `base_url` is the server of the models that were named directly, and `key_variable` holds its key.
    """

    number: int
    questions: int
    agents: tuple[str, ...]
    judges: tuple[str, ...]
    rubric: str
    created: str
    rubric_version: int
    criteria: tuple[str, ...]
    unpriced: int
    input_tokens: int | None
    output_tokens: int | None
    max_cost: float | None
    scheduler: str | None
    timeout: float
    base_url: str | None
    key_variable: str | None
    send_private: bool
    agent_versions: tuple[str, ...]
    judge_versions: tuple[str, ...]

    @property
    def takes_address(self) -> bool:
        """Whether a `base_url` could put it right: it has one, or it failed with a model that could have one."""
        providers = {name.partition("/")[0] for name in (*self.agents, *self.judges) if "/" in name}
        return bool(self.base_url or (self.state == "failed" and providers.intersection(specs.OWN_SERVER)))

    @property
    def spending(self) -> str:
        """The tokens and the cost in words; empty if no call is on record."""
        cap = "" if self.max_cost is None else f" of at most {dollars(self.max_cost)}"
        tokens = f"{self.input_tokens:,} tokens in, {self.output_tokens or 0:,} out" if self.input_tokens else ""
        cost = dollars(self.cost) + cap if self.cost is not None and (self.cost or cap or not self.unpriced) else ""
        unknown = f"cost unknown for {counted(self.unpriced, 'call')}" if self.unpriced else ""
        return " · ".join(filter(None, [tokens, cost, unknown]))


class Changes(NamedTuple):
    """How a run is to go on. None keeps what it had, but for the `scheduler`."""

    only_failed: bool
    max_cost: float | None
    scheduler: str | None
    timeout: float | None
    base_url: str | None
    key_variable: str | None
    send_private: bool | None


class Launch(NamedTuple):
    """A run that is planned but not yet stored, with what to know before it starts."""

    set_id: str
    plan: Plan
    options: RunOptions
    notes: list[str]


def plan_run(database: Database, set_name: str, options: RunOptions, keys: Sequence[str] | None = None) -> Launch:
    """`keys` keeps to these questions, in this order."""
    if options.scheduler:
        cluster.check_installed()
    with questions.reading(database, set_name) as (tables, set_id):
        versions = questions.current(tables, set_id)
        rubric = rubrics.find(tables, options.rubric)
        imported = answers.imported_counts(tables, set_id)
        saved_models = saved.SavedModels(tables, set_id)
    if keys is not None:
        by_key = {version.question.key: version for version in versions}
        versions = [by_key[key] for key in keys if key in by_key]
    versions, on_dates = dated.after(versions, options.after) if options.after else (versions, [])
    versions, on_checklists = coverage.with_checklists(versions, rubric.criteria)
    with database.read() as tables:
        options, counts, on_versions = earlier.with_stored_answers(tables, saved_models, versions, options, imported)
    planned, notes = plan.make(versions, rubric, counts, saved_models, options)
    notes += [*on_versions, *earlier.judge_notes(saved_models, planned, options)]
    with database.read() as tables:
        planned, on_privacy = plan.screen_private(tables, planned, versions[: options.limit], options)
    return Launch(set_id, planned, options, [*on_privacy, *on_dates, *on_checklists, *notes])


def forecast_of(database: Database, launch: Launch) -> Forecast:
    set_id, planned, options, notes = launch
    with database.read() as tables:
        drawing = bool(templates.of_set(tables, set_id))
    with database.dry_run().write() if drawing else database.read() as tables:
        planned, on_draw = _with_instances(tables, set_id, planned, options.fresh)
        work, usage = Work(tables, set_id, planned), calls.usage(tables)
    return forecast.make(work, len(planned.question_ids), usage, options.max_cost, [*notes, *on_draw])


def store_launch(database: Database, launch: Launch) -> tuple[int, list[str]]:
    """The run's number and all the notes on it. The same plan is the same run, unless it draws templates afresh."""
    set_id, planned, options, notes = launch
    if options.max_cost is not None:
        notes = list(forecast_of(database, launch).notes)
    settings = Settings.chosen(options, planned)
    with database.write() as tables:
        saved.renew(tables, [*planned.agents, *planned.judges])
        planned, on_draw = _with_instances(tables, set_id, planned, options.fresh)
        permissions.allow(tables, scheduler=options.scheduler)
        number = _add(database, tables, set_id, planned, settings)
    return number, list(dict.fromkeys([*notes, *on_draw]))


def register(database: Database, set_name: str, options: RunOptions) -> int:
    return store_launch(database, plan_run(database, set_name, options))[0]


def reopen(database: Database, number: int, changes: Changes) -> int:
    """Choose how a run goes on. Returns its number, which is a new run's if an address has changed."""
    check_amount("max_cost", changes.max_cost)
    check_timeout(changes.timeout)
    given = {name: getattr(changes, name) for name in ("max_cost", "timeout", "send_private")}
    with database.write() as tables:
        stored = runs.numbered(tables, number)
        if stored["state"] == "cancelled":
            raise JuryroomError(f"Run {number} was cancelled. Launch it anew: what it stored is not asked for again.")
        before = Settings.of(stored)
        # A page hands the stored scheduler back, so only another one counts as named by the user.
        kept = changes.scheduler if changes.scheduler == before.scheduler else None
        permissions.check(tables, f"run {number}", [*stored["plan"]["agents"], *stored["plan"]["judges"]], kept)
        permissions.allow(tables, scheduler=changes.scheduler)
        planned, keys = addresses.corrected(tables, stored, changes.base_url, changes.key_variable)
        moved = planned != Plan.from_json(stored["plan"])
        settings = replace(before, **{k: v for k, v in given.items() if v is not None}, key_variables=keys)
        if (moved or settings != before) and _job(database, stored).is_active(tables):
            raise JuryroomError(f"Run {number} is under way. Pause it before you change its spending cap or settings.")
        settings = replace(settings, only_failed=changes.only_failed, scheduler=changes.scheduler)
        if not moved:
            _store_settings(database, tables, stored, settings)
            return number
        spent = calls.spending(tables).get(stored["id"], calls.Spending()).cost or 0
        cap = None if settings.max_cost is None else max(settings.max_cost - spent, 0)
        settings = replace(settings, max_cost=cap, only_failed=False)
        successor = _add(database, tables, stored["set_id"], planned, settings)
        if stored["state"] != "done":
            runs.set_state(tables, stored["id"], "cancelled", f"It goes on as run {successor}, at the new address.")
    return successor


def of_set(database: Database, set_name: str) -> list[Run]:
    with database.read() as tables:
        spending = calls.spending(tables)
        found = runs.of_set(tables, questions.find_set(tables, set_name))
        return [_as_run(database, tables, run, spending) for run in found]


def status(database: Database, number: int) -> Run:
    with database.read() as tables:
        return _as_run(database, tables, runs.numbered(tables, number), calls.spending(tables))


def start(database: Database, number: int, wait: bool = True, on_progress: OnProgress | None = None) -> Run:
    """Carry the run out: here if `wait`, else in a process of its own, unless one is already at it."""
    work = partial(runner.carry_out, number)
    with database.read() if wait else database.write() as tables:
        stored = runs.numbered(tables, number)
        job = _job(database, stored)
        # Missing consent is a refusal of the launch, not a failure of the run.
        runner.ready_plan(tables, stored)
        claimed = not wait and job.claim(tables, replace(STARTING, done=stored["done"], total=stored["total"]))
    if wait:
        lock = _wait_for_turn(database, job, on_progress)
        worker.Worker(database, job, on_progress).attempt(work, lock)
    elif claimed:
        worker.start(database, job, work, wait=False, on_progress=None)
    return status(database, number)


def _wait_for_turn(database: Database, job: Job, on_progress: OnProgress | None) -> FileLock:
    """If another process is carrying the run out, report its progress until it ends."""
    if lock := job.take(seconds=1):
        job.clear_requests()
    # Otherwise the requests stay: a pause or a cancel that reaches the other process is meant for this one too.
    while not lock:
        with database.read() as tables:
            progress = job.status(tables)
        if on_progress and progress:
            on_progress(progress)
        lock = job.take(seconds=1)
    return lock


def stop(database: Database, number: int) -> None:
    with database.read() as tables:
        job = _job(database, runs.numbered(tables, number))
        if job.is_active(tables):
            job.stop()


def cancel(database: Database, number: int) -> None:
    with database.write() as tables:
        stored = runs.numbered(tables, number)
        job = _job(database, stored)
        if stored["state"] == "done":
            raise JuryroomError(f"Run {number} is already done.")
        job.cancel()
        if not job.is_active(tables):
            runs.set_state(tables, stored["id"], "cancelled", worker.CANCELLED)


def _with_instances(tables: Tables, set_id: str, planned: Plan, fresh: bool) -> tuple[Plan, list[str]]:
    """The plan with the templates' instances to ask: fresh ones, those of its unfinished run, or the last; and notes.

    Call it in the block that adds the run, so that two launches draw once.
    """
    owners = {key: template for template in templates.of_set(tables, set_id).values() for key in template.keys}
    if not owners:
        return planned, []
    asked = {version.id: version.question for version in questions.by_id(tables, planned.question_ids)}
    keys = {id_: question.key for id_, question in asked.items() if question.key in owners}
    used = {owners[key].name: owners[key] for key in keys.values()}
    # Imported answers are to the instances as they stand.
    if not keys or not fresh or any(agent.kind == saved.IMPORTED for agent in planned.agents):
        return planned, []

    for run in runs.of_set(tables, set_id):
        other = Plan.from_json(run["plan"])
        if run["state"] not in ("done", "cancelled") and _same_but_for_draws(tables, planned, other, keys):
            return other, [f"Run {run['number']} is unfinished, so it goes on with its own instances."]
    stored = templates.redraw(tables, set_id, used.values(), set(keys.values()))
    ids = tuple(stored[keys[id_]].id if id_ in keys else id_ for id_ in planned.question_ids)
    drawn = (
        f"This run draws {counted(len(keys), 'fresh question')} from templates. Results on the last ones then show "
        "only under their own run. To add a judge or an agent to those instead, use --no-fresh."
    )
    return replace(planned, question_ids=ids), [drawn]


def _same_but_for_draws(tables: Tables, new: Plan, other: Plan, instances: Mapping[str, str]) -> bool:
    if len(other.question_ids) != len(new.question_ids) or replace(other, question_ids=new.question_ids) != new:
        return False
    differing = [pair for pair in zip(new.question_ids, other.question_ids, strict=True) if pair[0] != pair[1]]
    versions = questions.by_id(tables, [id_ for pair in differing for id_ in pair])
    lineages = {version.id: templates.lineage(version.question) for version in versions}
    return all(own in instances and lineages[own] == lineages[theirs] for own, theirs in differing)


def _add(database: Database, tables: Tables, set_id: str, planned: Plan, settings: Settings) -> int:
    for judge in planned.judges:
        members.make_newest(tables, set_id, judge.name, judge.to_json())
    number = runs.add(tables, set_id, planned.to_json(), settings.concurrency)
    _store_settings(database, tables, runs.numbered(tables, number), settings)
    return number


def _store_settings(database: Database, tables: Tables, stored: StoredRun, settings: Settings) -> None:
    """A run under way keeps the settings that it began with, so a second launch must not promise another cap."""
    if not _job(database, stored).is_active(tables):
        settings.store(tables, stored["id"])
    elif settings.max_cost not in (None, Settings.of(stored).max_cost):
        raise JuryroomError(f"Run {stored['number']} is under way. Pause it before you change its spending cap.")


def _job(database: Database, stored: StoredRun) -> Job:
    return Job(database.folder, str(stored["number"]), stored["id"])


def _as_run(database: Database, tables: Tables, stored: StoredRun, spending: Mapping[str, calls.Spending]) -> Run:
    planned, settings = stored["plan"], Settings.of(stored)
    base_url = addresses.shared([*planned["agents"], *planned["judges"]])
    criteria = [Criterion.from_json(entry) for entry in planned["criteria"]]
    progress = _job(database, stored).progress(stored)
    names = members.names_by_spec(tables, stored["set_id"])

    def versions(role: members.Role, chosen: Sequence[Mapping[str, Any]]) -> tuple[str, ...]:
        typed = ((json.dumps(one, sort_keys=True), repeat_name(one["name"], one.get("repeat"))) for one in chosen)
        return tuple(names.get((role, spec), name) for spec, name in typed)

    return Run(
        **asdict(progress) | asdict(spending.get(stored["id"], calls.Spending())),
        number=stored["number"],
        questions=len(planned["question_ids"]),
        agents=tuple(spec["name"] for spec in planned["agents"]),
        judges=tuple(repeat_name(spec["name"], spec.get("repeat")) for spec in planned["judges"]),
        rubric=criteria[0].rubric,
        created=f"{stored['created']:%Y-%m-%dT%H:%M:%S}Z",
        rubric_version=planned.get("rubric_version", 1),
        criteria=members.criterion_names(tables, stored["set_id"], criteria),
        max_cost=settings.max_cost,
        scheduler=settings.scheduler or None,
        timeout=settings.timeout,
        base_url=base_url,
        key_variable=settings.key_variables.get(base_url or ""),
        send_private=settings.send_private,
        agent_versions=versions("agents", planned["agents"]),
        judge_versions=versions("raters", planned["judges"]),
    )
