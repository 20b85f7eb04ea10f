"""What an attempt to improve a judge starts from: the judge, the lessons, and the held-out labels."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from juryroom.domain.records import Criterion, Question, digest
from juryroom.domain.scales import Scale
from juryroom.errors import JuryroomError, counted
from juryroom.features.definitions.saved import SavedModels
from juryroom.features.labels import held_out
from juryroom.features.labels import sample as samples
from juryroom.features.labels.sample import Design, Sample
from juryroom.features.runs.plan import Plan
from juryroom.features.runs.settings import Settings
from juryroom.features.sets import privacy
from juryroom.models import definitions, specs
from juryroom.models.definitions import Definition
from juryroom.models.embedded import catalog, hub
from juryroom.models.judges.lessons import Lesson
from juryroom.models.judges.shown import Shown
from juryroom.models.specs import ModelSpec
from juryroom.stats.arrays import Mask
from juryroom.store import draws, improvements, judged, members, questions, runs
from juryroom.store.database import Database, Tables

LEAST_LESSONS, LEAST_MISTAKES = 8, 3
MOST_LESSONS, MOST_TESTED = 120, 400

# Rulings with these causes say nothing of how the judge should have judged what it was shown.
_NOT_THE_JUDGES_FAULT = ("reference wrong", "variant changed the meaning")
_INSTEAD = f"Run the set with a served model or {catalog.REASONING_JUDGE} as a judge, and improve that one."


@dataclass(frozen=True)
class Material:
    """`spec` and `definition` are those of the version in the table's `column`, and `run` the largest that used it.

    `criterion` is as that run showed it. `tuning` holds the fingerprints that a version made from it may have learnt.
    `test` uses the held-out labels. `shown` holds what the judge sees of each tested item.
    """

    set_id: str
    sample: Sample
    column: int
    spec: ModelSpec
    definition: Definition
    run: runs.StoredRun
    criterion: Criterion
    lessons: list[Lesson]
    tuning: set[str]
    test: Design
    shown: Mapping[str, Shown]

    @property
    def judge(self) -> str:
        return str(self.sample.table.raters.name[self.column])

    def with_instructions(self, instructions: str) -> ModelSpec:
        return replace(self.spec, instructions=instructions or None)

    def check_enough(self) -> None:
        mistakes = sum(lesson.mistaken for lesson in self.lessons)
        if len(self.lessons) < LEAST_LESSONS or mistakes < LEAST_MISTAKES:
            raise JuryroomError(
                f"Too little to learn from: {counted(len(self.lessons), 'settled item')}, with {self.judge} wrong on "
                f"{mistakes}. It takes {LEAST_LESSONS}, with {LEAST_MISTAKES} wrong. Rule on more of its mistakes in "
                "Review, and say why in the note. About half of the questions are kept back to test the new version, "
                "and private ones are never used."
            )


def load(database: Database, set_name: str, criterion: str | None, judge: str) -> Material:
    [sample] = samples.load(database, set_name, criterion, single=True)
    table = sample.table
    column = table.column(judge)
    with questions.reading(database, set_name) as (tables, set_id):
        [rater] = (row for row in members.every(tables, "raters", set_id) if row["id"] == table.raters.id[column])
    spec = _judge_spec(rater)
    with database.read() as tables:
        saved_models = SavedModels(tables)
        run, as_run = _run_of(tables, set_id, sample.criterion_id, spec)
    settings = Settings.of(run)
    # Consent is checked here, before the definition's files are read.
    ready = settings.ready(spec, saved_models)
    definition = _definition(ready, saved_models)
    with database.read() as tables:
        by_key = {key: version.question for key, version in questions.latest(tables, set_id).items()}
        tuned = held_out.used_in_tuning(tables, set_id, table)[:, column]
        learnt = draws.tuned(tables, set_id).get(rater["id"], set())
        settled = improvements.settled(tables, set_id, sample.criterion_id)
    halves = {key: held_out.for_tuning(question) for key, question in by_key.items()}
    tuning = table.items.question_id.map(halves).to_numpy(dtype=bool)
    asked = [by_key[key] for key in table.items.question_id]
    given = table.asked[:, column]
    public = ~np.array([question.private for question in asked], dtype=bool)
    usable = tuning & given & public
    sendable = public | (settings.send_private or not privacy.outside([spec]))
    lessons = _lessons(sample, column, usable, asked, settled)
    test = capped(sample.design(within=given & sendable & ~tuning & ~tuned), table.items["item"])
    with database.read() as tables:
        stored = judged.of_items(tables, [*(lesson.item for lesson in lessons), *table.items["item"][test.used]])
    by_item = dict(zip(table.items["item"], asked, strict=True))
    shown = {item: Shown(by_item[item], *answers) for item, answers in stored.items()}
    lessons = [replace(lesson, shown=shown[lesson.item]) for lesson in lessons]
    learnt |= {held_out.fingerprint(by_key[key]) for key, inside in halves.items() if inside}
    return Material(set_id, sample, column, ready, definition, run, as_run, lessons, learnt, test, shown)


def value_of(number: float, scale: Scale) -> str | None:
    """The inverse of `Scale.number`."""
    if scale.kind == "numeric":
        return scale.read(str(float(number)))
    return next((value for value in scale.values if scale.number(value) == number), None)


def _judge_spec(rater: members.Member) -> ModelSpec:
    """Refuses a rater that has no prompt to improve."""
    name, stored = rater["name"], rater["spec"]
    if rater["kind"] not in ("judge", "rule"):
        raise JuryroomError(f"{name} is no judge. Choose a judge that has run on this set.")
    if stored is None:
        raise JuryroomError(f"The verdicts of {name} were imported, so Juryroom has no prompt of it. {_INSTEAD}")
    spec = ModelSpec.from_json(json.loads(stored))
    if spec.repeat:
        raise JuryroomError(f"{name} is a repeat. Improve {spec.name} itself.")
    if spec.style:
        raise JuryroomError(
            f"{name} is your own {spec.style}, which no optimiser rewrites. Edit it, and try the new version on the "
            "labelled answers."
        )
    folder = hub.cached(spec) if spec.embedded and not spec.family else None
    family = specs.family_of(folder) if folder else spec.family
    if specs.reads_no_rubric(spec, family):
        what = "is a rule" if spec.kind == "rule" else "reads no instructions"
        raise JuryroomError(f"{name} {what}, so it has no prompt to improve. {_INSTEAD}")
    if spec.embedded and not family:
        raise JuryroomError(f"The model of {name} is no longer on this machine. Try the judge once to download it.")
    return spec


def _definition(spec: ModelSpec, saved_models: SavedModels) -> Definition:
    """The saved version's definition, or an equivalent one for a model that was named directly."""
    if spec.model:
        same = [one.definition for one in saved_models.versions(spec.name) if one.spec == spec.to_json()]
        given = same[-1] if same else saved_models.versions(spec.name)[-1].definition
    else:
        given = {"model": spec.name if spec.kind == "hub" else spec.source}
        if spec.base_url and specs.parse(spec.source, "judge", spec.base_url).base_url:
            given["base_url"] = spec.base_url
        elif spec.base_url:
            given["model"] += f"@{spec.base_url}"
        given |= {"temperature": spec.temperature, "max_tokens": spec.max_tokens}
        given["key_variable"] = spec.calling.key_variable
    definition = definitions.clean("judge", given, Path.cwd())
    if replace(definitions.to_spec("judge", spec.name, definition), model=spec.model) != spec:
        raise JuryroomError(f"{spec.name} is not what it was when it gave these verdicts. Run it on the set again.")
    return definition


def _run_of(tables: Tables, set_id: str, criterion_id: str, spec: ModelSpec) -> tuple[runs.StoredRun, Criterion]:
    for run in sorted(runs.of_set(tables, set_id), key=lambda run: -run["done"] / len(run["plan"]["judges"])):
        plan = Plan.from_json(run["plan"])
        for criterion in plan.criteria if spec in plan.judges else ():
            if members.find_criterion(tables, set_id, criterion) == criterion_id:
                return run, criterion
    raise JuryroomError(f"The verdicts of {spec.name} on this criterion were imported. Run it on the set first.")


def _lessons(
    sample: Sample, column: int, usable: Mask, asked: list[Question], settled: list[tuple[str, str, str, str | None]]
) -> list[Lesson]:
    """The judge's mistakes, then verdicts that must stay right. A ruling outranks the labels; ties are left out."""
    table = sample.table
    rows, verdicts, _ = sample.verdicts
    joint = pd.Series(verdicts).groupby(rows).agg(["min", "max"])
    truths = np.full(len(usable), np.nan)
    truths[joint.index] = joint["min"].where(joint["min"] == joint["max"])
    truths = np.where(np.isnan(table.rulings), truths, table.rulings)
    excused = {item for item, *_, cause in settled if cause in _NOT_THE_JUDGES_FAULT}
    notes = {(item, value): note for item, value, note, _ in reversed(settled) if note}
    found = {}
    for row in np.flatnonzero(usable & ~np.isnan(truths)):
        item, truth = table.items["item"][row], value_of(truths[row], table.criterion.scale)
        verdict, pair = table.values[row, column], table.criterion.scale.kind == "pairwise"
        # A pair with no verdict has mostly flipped with the order. For one answer, the call failed or was unreadable.
        if truth is not None and item not in excused and (verdict is not None or pair):
            found[item] = Lesson(item, Shown(asked[row], ()), truth, notes.get((item, truth), ""), verdict)
    ordered = sorted(found.values(), key=lambda lesson: (not lesson.note, digest(lesson.item)))
    wrong = [lesson for lesson in ordered if lesson.mistaken][: MOST_LESSONS // 2]
    values = sorted({one.truth for one in ordered})
    right = [[one for one in ordered if one.judged == one.truth == value] for value in values]
    mixed = [lesson for lesson in chain.from_iterable(zip_longest(*right)) if lesson]
    return wrong + mixed[: min(max(2 * len(wrong), LEAST_LESSONS), MOST_LESSONS // 2)]


def capped(design: Design, items: pd.Series) -> Design:
    """At most MOST_TESTED labels: the same random share of each stratum, and at least one from each."""
    rows = np.flatnonzero(design.used)
    if len(rows) <= MOST_TESTED:
        return design
    grouped = items.iloc[rows].map(digest).groupby(design.strata[rows])
    turn = ((grouped.rank().astype(float) - 1) / grouped.transform("size")).to_numpy()
    used = np.zeros(len(items), dtype=bool)
    used[rows[np.argsort(turn, kind="stable")[:MOST_TESTED]]] = True
    return replace(design, used=used)
