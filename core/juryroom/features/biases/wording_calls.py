"""Ask judges again about the same answers under each wording of the question. The verdicts are never ratings."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import product
from json import loads
from numbers import Integral
from typing import TYPE_CHECKING, Any

from juryroom.defaults import PROBED_QUESTIONS
from juryroom.domain.records import Criterion, Outcome, Question
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.biases import evidence as evidences
from juryroom.features.biases import wording
from juryroom.features.biases.checks import UNORDERED
from juryroom.features.biases.evidence import Evidence
from juryroom.features.definitions.saved import Shelf
from juryroom.features.runs import plan
from juryroom.features.runs.budget import Budget
from juryroom.features.runs.settings import Settings
from juryroom.features.runs.work import NO_VERDICT, ORDERS, Judge, Step
from juryroom.features.sets import privacy
from juryroom.jobs.calls import Caller, Line, Threads
from juryroom.jobs.job import Job, OnProgress
from juryroom.models import specs
from juryroom.models.embedded import hub
from juryroom.models.specs import ModelSpec
from juryroom.stats.adjusted import FEWEST_QUESTIONS
from juryroom.store import biases, calls, members, questions, runs, texts
from juryroom.store.database import Database, Tables
from juryroom.store.runs import Progress

if TYPE_CHECKING:
    from juryroom.models.client import Client


@dataclass(frozen=True)
class Options:
    """`count` questions are drawn, with one answer each. With no `judges`, all that can be asked are.

    The key, the timeout and the leave to send private questions are those of each judge's run. So is the spending
    cap, unless there is a `max_cost`.
    """

    criterion: str | None = None
    judges: Sequence[str] | None = None
    count: int = PROBED_QUESTIONS
    seed: int = 0
    concurrency: int = 8
    max_cost: float | None = None


@dataclass(frozen=True)
class Probed:
    """`calls` were still to make, `by_judge`, beside those already `stored`. A dry run has `made` none of them.

    Of those made, the `failed` are made again next time, and `no_verdict` got a reply that held none.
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
        lost = (
            f": {self.failed:,} failed, {self.no_verdict:,} without a verdict" if self.failed + self.no_verdict else ""
        )
        return f"Made {counted(self.made, 'call')}{lost}.{stored}"


@dataclass(frozen=True)
class _Probe:
    judging: Judge
    variant_id: str

    @property
    def question(self) -> Question:
        return self.judging.question

    def call(self, client: "Client") -> Outcome:
        return self.judging.call(client)


def probe(database: Database, set_name: str, options: Options, dry_run: bool, on_progress: OnProgress | None) -> Probed:
    for name, least in (("count", FEWEST_QUESTIONS), ("seed", 0), ("concurrency", 1)):
        if isinstance(value := getattr(options, name), bool) or not isinstance(value, Integral) or int(value) < least:
            raise JuryroomError(f"The {name} must be a whole number, {least} or more, not {value}.")
    specs.check_concurrency(options.concurrency)
    plan.check_numbers({"max_cost": options.max_cost})
    if dry_run:
        return _plan(database, set_name, options)[0]
    job = Job(database.folder, "wording")
    if not (lock := job.take(seconds=1)):
        raise JuryroomError("Another wording check is under way in this workspace. Let it finish first.")
    try:
        planned, criterion_id, lines, budget = _plan(database, set_name, options)
        with database.read() as tables:
            set_id = questions.find_set(tables, set_name)
        prober = _Prober(database, job, planned, criterion_id, options.concurrency, budget, on_progress)
        return prober.run(set_id, lines)
    finally:
        lock.release()


def _plan(database: Database, set_name: str, options: Options) -> tuple[Probed, str, list[Step], Budget]:
    [evidence] = evidences.load(database, set_name, options.criterion, single=True)
    chosen = {
        column: wording.chosen(evidence, column, options.count, int(options.seed))
        for column in _columns(evidence, options.judges)
    }
    with database.read() as tables:
        set_id, shelf = questions.find_set(tables, set_name), Shelf(tables)
        criterion = _as_asked(tables, set_id, evidence)
        shown = texts.of_items(tables, set_id, [item for items in chosen.values() for item in items["item"]])
        stored = {column: ModelSpec.from_json(loads(evidence.judges[column]["spec"])) for column in chosen}
        settings = {column: Settings.of_judge(tables, set_id, spec) for column, spec in stored.items()}
        for column in (column for column in chosen if not settings[column].send_private):
            privacy.check_prompt(tables, stored[column], [criterion])
    statuses = evidence.probes.set_index(["rater_id", "item", "variant_id", "order"]).status.to_dict()
    answers, orders = (["answer", "other_answer"], ORDERS) if evidence.pairs else (["answer"], ("",))
    lines, notes = {}, []
    for column, items in chosen.items():
        judge = evidence.judges[column]
        spec = settings[column].ready(stored[column], shelf)
        private = [key for key in items.question_id if evidence.questions[key].private]
        if private and not settings[column].send_private and privacy.outside([spec]):
            items = items[~items.question_id.isin(private)]
            notes.append(f"{counted(len(private), 'private question')} left out for {spec.name}, as in its run.")
        line = lines[judge["name"]] = Step("judge", spec, member_id=judge["id"])
        for item, key in zip(items["item"], items.question_id, strict=True):
            question, given = evidence.questions[key], tuple(shown.loc[item, answers])
            for (level, text), order in product(question.wordings.items(), orders):
                variant_id = question.variant_id(level)
                if (status := statuses.get((judge["id"], item, variant_id, order))) in (None, "failed"):
                    judging = Judge(item, criterion, replace(question, text=text), given, order, status == "failed")
                    line.waiting.append(_Probe(judging, variant_id))
                else:
                    line.stored += 1
    busy = [line for line in lines.values() if line.waiting]
    if old := [line.spec.name for line in busy if line.spec.prompts != specs.PROMPTS]:
        raise JuryroomError(f"Juryroom's prompts have changed since {listed(old)} ran. Launch a run with it first.")
    counts = {name: len(line.waiting) for name, line in lines.items()}
    notes += hub.download_notes([line.spec for line in busy])
    caps = [one.max_cost for one in settings.values() if one.max_cost is not None]
    budget = Budget(min(caps, default=None) if options.max_cost is None else options.max_cost)
    budget.watch(busy)
    planned = Probed(sum(counts.values()), counts, sum(line.stored for line in lines.values()), tuple(notes))
    return planned, evidence.sample.criterion_id, busy, budget


def _columns(evidence: Evidence, names: Sequence[str] | None) -> list[int]:
    """Of the judges to ask. One that was named and cannot be asked is refused."""
    if evidence.scale.kind == "nominal":
        raise JuryroomError(f"{evidence.sample.panel.criterion.name} cannot be checked: {UNORDERED}.")
    known = {fold(judge["name"]): column for column, judge in evidence.judges.items()}
    names = [names] if isinstance(names, str) else names
    if unknown := [quoted(name) for name in names or () if fold(name) not in known]:
        there = listed(judge["name"] for judge in evidence.judges.values()) or "none"
        raise JuryroomError(f"{listed(unknown)} is not among the judges of these items: {there}.")
    columns = list(known.values() if names is None else dict.fromkeys(known[fold(name)] for name in names))
    blocked = {column: check for column in columns if (check := wording.obstacle(evidence, column))}
    if len(blocked) == len(columns) or (blocked and names):
        why = (
            f"{evidence.judges[c]['name']}: {check.gap.reason}. {check.words}".strip() for c, check in blocked.items()
        )
        raise JuryroomError(f"The wording check cannot run. {' '.join(why) or 'There is no judge to ask.'}")
    return [column for column in columns if column not in blocked]


def _as_asked(tables: Tables, set_id: str, evidence: Evidence) -> Criterion:
    """The criterion as a run sent it. The set's own may have another name, such as `correct (v2)`."""
    sent = (Criterion.from_json(one) for run in runs.of_set(tables, set_id) for one in run["plan"]["criteria"])
    same = (one for one in sent if members.find_criterion(tables, set_id, one) == evidence.sample.criterion_id)
    return next(same, evidence.sample.panel.criterion)


class _Prober(Caller):
    """The caller holds the job's lock."""

    def __init__(
        self,
        database: Database,
        job: Job,
        planned: Probed,
        criterion_id: str,
        concurrency: int,
        budget: Budget,
        on_progress: OnProgress | None,
    ) -> None:
        super().__init__(job)
        self._database, self._criterion_id, self._budget = database, criterion_id, budget
        self._concurrency, self._on_progress = concurrency, on_progress
        self._tally, self._last_failure = planned, ""
        self._unstored: list[dict[str, Any]] = []

    def run(self, set_id: str, lines: Sequence[Step]) -> Probed:
        if any(line.spec.embedded for line in lines):
            specs.check_runtime()
        self.download(line.spec for line in lines)
        try:
            with closing(Threads()) as crew:
                coming = {line: [task.question.key for task in line.waiting] for line in lines}
                self.call_all(lines, privacy.Noting(crew, self._database, set_id, biases.PROBE, coming))
        finally:
            self._store()
        if any(line.waiting for line in lines):
            raise JuryroomError(f"{self._budget.reached} {self._tally} Ask again to go on; --max-cost sets the cap.")
        return replace(self._tally, notes=(self._last_failure,) if self._last_failure else ())

    def limit(self, spec: ModelSpec) -> int:
        return self._concurrency

    def affords(self, line: Line) -> bool:
        return self._budget.affords(line)

    def doing(self, lines: Sequence[Line]) -> str:
        return f"Asking {listed(line.spec.name for line in lines)}"

    def collect(self, line: Line, task: _Probe, result: Outcome) -> None:
        assert isinstance(line, Step) and line.member_id
        call, tally, failed = task.judging, self._tally, result.status == "failed"
        about = {"item_id": call.item_id, "shown_order": call.order, "variant_id": task.variant_id}
        self._unstored.append(
            biases.probe_row(line.member_id, call.question.key, result, about | {"criterion_id": self._criterion_id})
        )
        no_verdict = tally.no_verdict + (result.status in (*NO_VERDICT, "skipped"))
        self._tally = replace(tally, made=tally.made + 1, failed=tally.failed + failed, no_verdict=no_verdict)
        if failed:
            self._last_failure = f"The last failed call was to {line.spec.name}. {result.text}"
        self._budget.count(line, result)
        line.watch(result, call.failed_before)

    def report(self, message: str, download: float | None = None) -> None:
        self._store()
        if self._on_progress:
            tally = self._tally
            self._on_progress(Progress("running", message, tally.made, tally.calls, tally.failed, download=download))

    def _store(self) -> None:
        rows, self._unstored = self._unstored, []
        if rows:
            with self._database.write() as tables:
                calls.add(tables, rows)
