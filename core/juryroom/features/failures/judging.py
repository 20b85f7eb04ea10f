"""The run in which a judge looks for a failure mode in every stored answer. It asks no agent anything."""

from dataclasses import replace

from juryroom.domain.records import FAILURE_MODES, Criterion, Rubric
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.definitions.saved import IMPORTED, SavedModels
from juryroom.features.failures import modes
from juryroom.features.failures.modes import Mode
from juryroom.features.runs import control, plan
from juryroom.features.runs.control import Launch
from juryroom.features.runs.options import RunOptions
from juryroom.models.specs import ModelSpec
from juryroom.store import answers, exposures, members, notes, questions, ratings
from juryroom.store.database import Database, Tables


def plan_run(database: Database, set_name: str, name: str, options: RunOptions) -> Launch:
    with questions.reading(database, set_name) as (tables, set_id):
        criterion = _criterion(tables, set_id, modes.named(modes.of_set(tables, set_id), name))
        versions, saved_models = questions.current(tables, set_id), SavedModels(tables)
        given = answers.imported_counts(tables, set_id, run_too=True)
    asked = {version.question.variant_id(level) for version in versions for level in version.question.wordings}
    if not (given := {agent: own for agent, own in given.items() if not asked.isdisjoint(own)}):
        raise JuryroomError("The set has no answers to its current questions. Run an agent, or import its answers.")
    options = replace(options, agents=[IMPORTED], fresh=False)
    planned, remarks = plan.make(versions, Rubric(FAILURE_MODES, (criterion,)), given, saved_models, options)
    with database.read() as tables:
        for judge in planned.judges:
            _check_judge(tables, set_id, judge)
        planned, on_privacy = plan.screen_private(tables, planned, versions, options)
    return Launch(set_id, planned, options, [*on_privacy, *remarks])


def register(database: Database, set_name: str, name: str, options: RunOptions) -> int:
    """The answers that are tagged before the first verdict are what the mode was written from, and test no judge."""
    number, _ = control.store_launch(database, plan_run(database, set_name, name, options))
    with questions.editing(database, set_name) as (tables, set_id):
        mode = modes.named(modes.of_set(tables, set_id), name)
        modes.keep(tables, set_id, mode)
        if mode.judged_on(members.criteria(tables, set_id)) is None:
            notes.add_examples(tables, set_id, mode.question, mode.answers)
    return number


def _check_judge(tables: Tables, set_id: str, judge: ModelSpec) -> None:
    """Refuse one whose passes on another criterion would be counted as failures."""
    if plan.is_told_the_criterion(judge):
        return
    if not (rater_id := members.find(tables, "raters", set_id, judge.name, judge.to_json())):
        return
    others = (one for one in members.criteria(tables, set_id) if not one.criterion.is_failure_mode)
    if judged := [one.criterion.name for one in others if ratings.statuses(tables, one.id, rater_id)]:
        raise JuryroomError(
            f"{judge.name} judges {listed(judged)} and is never told the failure mode, so it would give those verdicts "
            "again. Choose a rubric judge, or one that is written for this mode."
        )


def _criterion(tables: Tables, set_id: str, mode: Mode) -> Criterion:
    """The one that asks the mode's question already, or else a new one under the mode's name."""
    if mode.private:
        raise JuryroomError(
            f"{quoted(mode.name)} is named from notes on private questions, and judges, guests and the report would "
            "see that name. Rename it first."
        )
    if keys := [key for _, key in exposures.private_in(tables, f"{mode.name}\n{mode.description}")]:
        raise JuryroomError(f"This failure mode quotes the private question {listed(keys)}. Reword it first.")
    stored, key_of = (
        members.criteria(tables, set_id),
        {one["id"]: one["key"] for one in members.every(tables, "criteria", set_id)},
    )
    if judged := mode.judged_on(stored):
        return replace(judged.criterion, name=key_of[judged.id])
    # Under the name of an imported criterion, a run would take that one over.
    taken = {fold(key_of[one.id]) for one in stored if not one.criterion.is_failure_mode}
    name = mode.name
    while fold(name) in taken:
        name += " (failure)"
    return mode.criterion(name)
