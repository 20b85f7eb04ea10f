"""Ask judges again about the same answers under each wording of the question. The verdicts are never ratings."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from juryroom.domain.progress import OnProgress
from juryroom.domain.records import Criterion, Outcome
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.biases import wording
from juryroom.features.biases.evidence import UNORDERED, Evidence, load
from juryroom.features.definitions.saved import SavedModels
from juryroom.features.runs.options import check_amount, check_whole
from juryroom.features.runs.settings import Settings
from juryroom.features.runs.work import ORDERS, Judge
from juryroom.features.sets import privacy
from juryroom.jobs.budget import Budget
from juryroom.jobs.exposure import ExposureLog
from juryroom.jobs.job import Job
from juryroom.jobs.loop import NO_VERDICT, CallLoop
from juryroom.jobs.queues import CallQueue
from juryroom.jobs.worker import Worker, run
from juryroom.models import specs
from juryroom.models.embedded import hub
from juryroom.models.judges.shown import Shown
from juryroom.models.specs import ModelSpec
from juryroom.store import biases, calls, judged, members, questions, runs
from juryroom.store.database import Database, Tables


@dataclass(frozen=True)
class Options:
    """Each judge keeps the key, the timeout and the permission to send private questions that its run had."""

    set_name: str
    criterion: str | None
    judges: Sequence[str] | None
    count: int
    seed: int
    concurrency: int
    max_cost: float | None


@dataclass(frozen=True)
class Probed:
    """How many `calls` were left to make, in all and `by_judge`, and how many were already `stored`.

    Of the calls `made`, the `failed` ones are retried next time, and `no_verdict` got a reply without a verdict.
    """

    calls: int
    by_judge: Mapping[str, int]
    stored: int
    notes: tuple[str, ...]
    made: int = 0
    failed: int = 0
    no_verdict: int = 0

    def __str__(self) -> str:
        stored = f" {self.stored:,} were already stored." if self.stored else ""
        if not self.made:
            each = listed(f"{count:,} to {judge}" for judge, count in self.by_judge.items() if count)
            return (f"{counted(self.calls, 'call')} to make: {each}." if self.calls else "No call to make.") + stored
        lost = f": {self.failed:,} failed, {self.no_verdict:,} without a verdict"
        return f"Made {counted(self.made, 'call')}{lost if self.failed or self.no_verdict else ''}.{stored}"


@dataclass(frozen=True, slots=True)
class _Probe(Judge):
    """A call to a judge whose question has the wording of this variant."""

    variant_id: str = ""


@dataclass(frozen=True)
class _Plan:
    summary: Probed
    criterion_id: str
    queues: list[CallQueue[_Probe]]
    budget: Budget


def probe(database: Database, options: Options, dry_run: bool, on_progress: OnProgress | None) -> Probed:
    check_whole("count", options.count, wording.FEWEST_QUESTIONS)
    check_whole("seed", options.seed, 0)
    check_whole("concurrency", options.concurrency, 1)
    specs.check_concurrency(options.concurrency)
    check_amount("max_cost", options.max_cost)
    if dry_run:
        return _plan(database, options).summary
    with questions.editing(database, options.set_name) as (tables, set_id):
        job = Job.of_set(database.folder, "wording", set_id)
        if not job.claim(tables):
            raise JuryroomError("Another wording check is under way on this set. Let it finish first.")
    return run(database, job, partial(_make_calls, set_id, options), on_progress)


def _make_calls(set_id: str, options: Options, worker: Worker) -> Probed:
    planned, statuses, store = _plan(worker.database, options), Counter[str](), worker.batched(calls.add)

    def collect(queue: CallQueue[_Probe], task: _Probe, outcome: Outcome) -> None:
        statuses[outcome.status] += 1
        about = {"item_id": task.item_id, "shown_order": task.order, "variant_id": task.variant_id}
        about["criterion_id"] = planned.criterion_id
        store(biases.probe_row(str(queue.member_id), task.question.key, outcome, about))

    if any(queue.spec.embedded for queue in planned.queues):
        specs.check_runtime()
    worker.download(queue.spec for queue in planned.queues)
    worker.expect(planned.summary.calls)
    exposures = ExposureLog(worker.database, set_id, biases.PROBE, planned.queues)
    CallLoop(worker, planned.queues, collect, budget=planned.budget, before_call=exposures.record).run()
    no_verdict = sum(statuses[status] for status in (*NO_VERDICT, "skipped"))
    done = replace(planned.summary, made=statuses.total(), failed=statuses["failed"], no_verdict=no_verdict)
    if any(queue.waiting for queue in planned.queues):
        raise JuryroomError(f"{planned.budget.reached} {done} Ask again to go on; --max-cost sets the cap.")
    return replace(done, notes=(worker.last_failure,) if done.failed else ())


def _plan(database: Database, options: Options) -> _Plan:
    [evidence] = load(database, options.set_name, options.criterion, single=True)
    chosen = {
        column: wording.items_to_probe(evidence, column, options.count, int(options.seed))
        for column in _columns(evidence, options.judges)
    }
    with database.read() as tables:
        set_id, saved_models = questions.find_set(tables, options.set_name), SavedModels(tables)
        criterion = _as_asked(tables, set_id, evidence)
        given = judged.of_items(tables, [item for items in chosen.values() for item in items["item"]])
        stored = {column: ModelSpec.from_json(json.loads(evidence.judges[column]["spec"] or "")) for column in chosen}
        settings = {column: Settings.of_judge(tables, set_id, spec) for column, spec in stored.items()}
        for column in (column for column in chosen if not settings[column].send_private):
            privacy.check_prompt(tables, stored[column], [criterion])
    statuses = evidence.probes.set_index(["rater_id", "item", "variant_id", "order"]).status.to_dict()
    orders = ORDERS if evidence.pairs else ("",)
    queues, notes = {}, []
    for column, items in chosen.items():
        judge, spec = evidence.judges[column], settings[column].ready(stored[column], saved_models)
        private = [key for key in items.question_id if evidence.questions[key].private]
        if private and not settings[column].send_private and privacy.outside([spec]):
            items = items[~items.question_id.isin(private)]
            notes.append(f"{counted(len(private), 'private question')} left out for {spec.name}, as in its run.")
        queue = queues[judge["name"]] = CallQueue[_Probe]("judge", spec, options.concurrency, judge["id"])
        for item, key in zip(items["item"], items.question_id, strict=True):
            question = evidence.questions[key]
            for level, order in product(question.wordings, orders):
                variant_id, shown = question.variant_id(level), Shown(question, *given[item], level)
                if (status := statuses.get((judge["id"], item, variant_id, order))) in (None, "failed"):
                    queue.waiting.append(_Probe(item, criterion, shown, order, bool(status), variant_id))
                else:
                    queue.stored += 1
    busy = [queue for queue in queues.values() if queue.waiting]
    if old := [queue.spec.name for queue in busy if queue.spec.prompts != specs.PROMPTS]:
        raise JuryroomError(f"Juryroom's prompts have changed since {listed(old)} ran. Launch a run with it first.")
    counts = {name: len(queue.waiting) for name, queue in queues.items()}
    notes += hub.download_notes([queue.spec for queue in busy])
    caps = [one.max_cost for one in settings.values() if one.max_cost is not None]
    budget = Budget(min(caps, default=None) if options.max_cost is None else options.max_cost)
    budget.watch(busy)
    summary = Probed(sum(counts.values()), counts, sum(queue.stored for queue in queues.values()), tuple(notes))
    return _Plan(summary, evidence.sample.criterion_id, busy, budget)


def _columns(evidence: Evidence, names: Sequence[str] | None) -> list[int]:
    """The columns of the judges to ask. Naming a judge that cannot be asked is refused."""
    if evidence.scale.kind == "nominal":
        raise JuryroomError(f"{evidence.sample.table.criterion.name} cannot be checked: {UNORDERED}.")
    known = {fold(judge["name"]): column for column, judge in evidence.judges.items()}
    names = [names] if isinstance(names, str) else names
    if unknown := [quoted(name) for name in names or () if fold(name) not in known]:
        there = listed(judge["name"] for judge in evidence.judges.values()) or "none"
        raise JuryroomError(f"{listed(unknown)} is not among the judges of these items: {there}.")
    columns = list(known.values() if names is None else dict.fromkeys(known[fold(name)] for name in names))
    blocked = {column: check for column in columns if (check := wording.obstacle(evidence, column))}
    if len(blocked) == len(columns) or (blocked and names):
        why = (f"{evidence.judges[c]['name']}: {one.gap.reason}. {one.words}".strip() for c, one in blocked.items())
        raise JuryroomError(f"The wording check cannot run. {' '.join(why) or 'There is no judge to ask.'}")
    return [column for column in columns if column not in blocked]


def _as_asked(tables: Tables, set_id: str, evidence: Evidence) -> Criterion:
    """The criterion as a run sent it. The set's own may have another name, such as `correct (v2)`."""
    sent = (Criterion.from_json(one) for run in runs.of_set(tables, set_id) for one in run["plan"]["criteria"])
    same = (one for one in sent if members.find_criterion(tables, set_id, one) == evidence.sample.criterion_id)
    return next(same, evidence.sample.table.criterion)
