"""Try a new version of a judge on the answers that people have settled, before it is paid to rate the rest.

A trial uses only the tuning half of the questions. Whoever picks among versions by it has tuned the judge on them, so
the gate then tests that judge on the other half. Its verdicts are no ratings until a run takes them over.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from juryroom.domain.estimate import Estimate
from juryroom.domain.progress import OnProgress
from juryroom.domain.records import Criterion, Outcome, digest
from juryroom.domain.scales import PAIRWISE, fold
from juryroom.errors import JuryroomError, counted, listed
from juryroom.features.definitions.saved import SavedModels
from juryroom.features.improving import comparison, control, material
from juryroom.features.labels import held_out
from juryroom.features.labels import sample as samples
from juryroom.features.labels.sample import Sample
from juryroom.features.runs import plan, reuse, trials
from juryroom.features.runs.options import NameOrCallable, RunOptions, check_amount
from juryroom.features.runs.settings import Settings
from juryroom.features.runs.work import ORDERS, Judge
from juryroom.features.sets import privacy, rubrics
from juryroom.jobs import worker as workers
from juryroom.jobs.budget import Budget
from juryroom.jobs.exposure import ExposureLog
from juryroom.jobs.loop import CallLoop
from juryroom.jobs.queues import CallQueue
from juryroom.models import definitions
from juryroom.models.judges.shown import Shown
from juryroom.models.specs import ModelSpec
from juryroom.stats.arrays import Mask
from juryroom.store import draws, improvements, judged, members, questions, runs
from juryroom.store.database import Database, Tables
from juryroom.store.improvements import Attempt, Verdict

_MOST_PICKED = 200


@dataclass(frozen=True)
class VersionTrial:
    """A new version of `judge` and the rater `against`, on the same settled `items`. It takes `calls` new calls.

    `fixed` and `broken` give each item whose verdict moved nearer to the people's or away, with the new reason.
    `before` and `after` are kappa with people on the items that were labelled at random, and `gain` is their paired
    difference. `result` is better, no better, worse or untested; it is None until the calls are made.
    """

    judge: str
    against: str
    criterion: str
    items: int
    calls: int
    result: str | None = None
    why: str = ""
    before: Estimate | None = None
    after: Estimate | None = None
    gain: Estimate | None = None
    fixed: tuple[Mapping[str, str], ...] = ()
    broken: tuple[Mapping[str, str], ...] = ()
    cost: float | None = None
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        on = f"{counted(self.items, 'labelled answer')} ({self.criterion})"
        if self.result is None:
            return f"Trying it against {self.against} on {on} takes {counted(self.calls, 'call')}."
        moved = f"fixed {len(self.fixed):,} and broke {len(self.broken):,}"
        return f"Against {self.against}, the new version {moved} of {on}: {self.result}. {self.why}"


@dataclass(frozen=True)
class Options:
    """`definition` is the new version's, if that is not saved yet."""

    definition: Mapping[str, object] | None
    against: str | None
    criterion: str | None
    max_cost: float | None
    send_private: bool


@dataclass(frozen=True)
class _Trial:
    """`known` has the verdicts that were paid for before. `learnt` has the tuning half's fingerprints."""

    summary: VersionTrial
    set_id: str
    spec: ModelSpec
    criterion: Criterion
    settings: Settings
    compared: comparison.Compared
    calls: list[Judge]
    known: reuse.Known
    learnt: list[str]


def forecast(database: Database, judge: NameOrCallable, set_name: str, options: Options) -> VersionTrial:
    return _prepare(database, judge, set_name, options).summary


def run(
    database: Database, judge: NameOrCallable, set_name: str, options: Options, on_progress: OnProgress | None
) -> VersionTrial:
    trial = _prepare(database, judge, set_name, options)
    with database.write() as tables:
        privacy.note_prompt(tables, trial.spec, [trial.criterion], "trial")
        attempt = Attempt(
            number=improvements.next_number(tables),
            set_id=trial.set_id,
            criterion_id=trial.compared.sample.criterion_id,
            judge=trial.spec.name,
            request=reuse.request_of(trial.spec),
            rubric=digest(trial.criterion.to_json()),
            learnt=trial.learnt,
        )
        for other in improvements.trials(tables):
            if other["request"] == attempt["request"] and control.job_of(database, other["number"]).is_active(tables):
                raise JuryroomError("This version is being tried already. Wait for that trial.")
        job = control.job_of(database, attempt["number"])
        job.claim(tables)
        improvements.add_trial(tables, attempt)
        draws.add_tuned(tables, trial.spec.name, trial.learnt)
    return workers.run(database, job, partial(_make_calls, trial, attempt), on_progress)


def _make_calls(trial: _Trial, attempt: Attempt, worker: workers.Worker) -> VersionTrial:
    worker.stop_message = "Stopped. The verdicts so far are kept for the next trial or run."
    outcomes, add = dict(trial.known), worker.batched(partial(improvements.add_calls, attempt))
    spec = replace(trial.spec, calling=replace(trial.spec.calling, timeout=trial.settings.timeout))
    queue: CallQueue[Judge] = CallQueue("judge", spec, trial.settings.limit(spec))
    queue.waiting.extend(trial.calls)

    def collect(_: object, call: Judge, outcome: Outcome) -> None:
        outcomes[call.item_id, call.order] = outcome
        add(_verdict((call.item_id, call.order), outcome))

    worker.expect(len(trial.calls))
    worker.download([spec] if trial.calls else [])
    budget = Budget(trial.settings.max_cost)
    log = ExposureLog(worker.database, trial.set_id, "trial", [queue], every=True)
    CallLoop(worker, [queue], collect, "Judging the labelled answers", budget, log.record).run()
    if queue.waiting:
        raise JuryroomError(f"{budget.reached} Try again with a higher one (--max-cost). No call is paid for twice.")
    found = comparison.compare_with_picked(trial.compared, [_verdict(*entry) for entry in outcomes.items()])
    notes = [f"The gate tests {spec.name}'s new versions on the other half of the questions, which no trial uses."]
    if failed := worker.progress.failed:
        notes.append(f"{counted(failed, 'call')} failed. Trying again repeats only those. {worker.last_failure}")
    summary = vars(trial.summary) | found | {"cost": worker.progress.cost, "notes": notes}
    result = TypeAdapter(VersionTrial).validate_python(summary)
    return replace(result, notes=(*comparison.warnings(result.after, result.gain), *result.notes))


def _verdict(slot: tuple[str, str], got: Outcome) -> Verdict:
    return Verdict(item=slot[0], order=slot[1], status=got.status, value=got.value, text=got.text, model=got.model)


def _prepare(database: Database, judge: NameOrCallable, set_name: str, options: Options) -> _Trial:
    check_amount("max_cost", options.max_cost)
    [sample] = samples.load(database, set_name, options.criterion, single=True)
    table = sample.table
    with questions.reading(database, set_name) as (tables, set_id):
        saved_models, raters = SavedModels(tables, set_id), members.every(tables, "raters", set_id)
        by_key = {key: version.question for key, version in questions.latest(tables, set_id).items()}
        criterion, settings = _as_in_a_run(tables, set_id, sample)
    spec = _candidate(saved_models, judge, options.definition)
    own = next((one["id"] for one in raters if one["spec"] and json.loads(one["spec"]) == spec.to_json()), None)
    column = _earlier(sample, spec, own, options.against)
    plan.check_judge(spec, [criterion], list(by_key.values()))

    asked = [by_key[key] for key in table.items.question_id]
    tuning = {key for key, question in by_key.items() if held_out.for_tuning(question)}
    sendable = options.send_private or not privacy.outside([spec])
    within = np.array([one.key in tuning and (sendable or not one.private) for one in asked], dtype=bool)
    within &= table.asked[:, column]
    test = material.capped(sample.design(within=within), table.items["item"])
    used = test.used | _picked(sample, within & ~sample.design(within=within).used)
    if not used.any():
        raise JuryroomError(
            f"People have settled no answer that {table.raters.name[column]} rated in the tuning half of the "
            "questions. The other half is kept for the gate. Label 50 in Review, or rule on its mistakes."
        )
    items = {table.items["item"][row]: asked[row] for row in np.flatnonzero(used)}
    with database.read() as tables:
        if not options.send_private:
            privacy.check_prompt(tables, spec, [criterion])
        shown = {item: Shown(items[item], *answers) for item, answers in judged.of_items(tables, [*items]).items()}
        known = reuse.known(tables, set_id, spec, criterion, sample.criterion_id, own)
    slots = [(item, order) for item in items for order in (ORDERS if criterion.scale == PAIRWISE else ("",))]
    calls = [Judge(item, criterion, shown[item], order) for item, order in slots if (item, order) not in known]
    return _Trial(
        VersionTrial(spec.name, str(table.raters.name[column]), table.criterion.name, len(items), len(calls)),
        set_id,
        spec,
        criterion,
        settings if options.max_cost is None else replace(settings, max_cost=options.max_cost),
        comparison.Compared(sample, column, test, shown),
        calls,
        {slot: known[slot] for slot in slots if slot in known},
        sorted({held_out.fingerprint(by_key[key]) for key in tuning}),
    )


def _candidate(saved_models: SavedModels, judge: NameOrCallable, definition: Mapping[str, object] | None) -> ModelSpec:
    if definition is None:
        found = trials.resolve(saved_models, judge, "judge", trials.Options())
    elif isinstance(judge, str):
        name = one.name if (one := saved_models.offered(judge)) else " ".join(judge.split())
        found = saved_models.specs("judge", name, definitions.clean("judge", definition, Path.cwd()))
        trials.check_instructions(saved_models, found)
    else:
        raise JuryroomError("A definition goes with a judge's name, not with a callable.")
    if len(found) > 1:
        raise JuryroomError(f"Try a panel's judges one at a time: {listed(spec.name for spec in found)}.")
    return found[0]


def _earlier(sample: Sample, spec: ModelSpec, own_id: str | None, against: str | None) -> int:
    """The column of the rater to compare with: by default, the judge's newest other version."""
    table = sample.table
    judges = table.tested & np.asarray(table.raters.id != own_id)
    if against:
        if not judges[column := table.column(against)]:
            raise JuryroomError(f"{against} is no other judge. Choose from: {listed(table.raters.name[judges])}.")
        return column
    if len(versions := np.flatnonzero(judges & np.asarray(table.raters.key.map(fold) == fold(spec.name)))):
        return int(versions[-1])
    others = (
        f"Name a judge to compare it with (--against): {listed(table.raters.name[judges])}." if judges.any() else ""
    )
    raise JuryroomError(f"No other version of {spec.name} has rated {table.criterion.name} here. {others}".strip())


def _picked(sample: Sample, within: Mask) -> Mask:
    """The settled items that are in no random sample, such as rulings on disagreements."""
    rows = sorted(np.flatnonzero(within & sample.labelled), key=lambda row: digest(sample.table.items["item"][row]))
    return np.isin(np.arange(len(within)), rows[:_MOST_PICKED])


def _as_in_a_run(tables: Tables, set_id: str, sample: Sample) -> tuple[Criterion, Settings]:
    """The criterion as a run shows it, and the last such run's settings. An imported one may have a rubric's twin."""
    for stored in runs.of_set(tables, set_id):
        for criterion in plan.Plan.from_json(stored["plan"]).criteria:
            if members.find_criterion(tables, set_id, criterion) == sample.criterion_id:
                return criterion, Settings.of(stored)
    own = sample.table.criterion
    every = (one for name in rubrics.overview(tables).name for one in rubrics.find(tables, name).criteria)
    twins = (one for one in every if not own.rubric and (fold(one.name), one.scale) == (fold(own.name), own.scale))
    return next(twins, replace(own, each_point=sample.table.is_checklist)), Settings(RunOptions.concurrency)
