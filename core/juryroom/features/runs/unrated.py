"""The runs that fill gaps: a panel rates the stored answers that it has not, or two versions are made comparable."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from juryroom.domain.records import ORIGINAL
from juryroom.domain.scope import Scope
from juryroom.domain.versions import explicit
from juryroom.errors import JuryroomError, listed
from juryroom.features.definitions import permissions
from juryroom.features.definitions.saved import IMPORTED, SavedModels
from juryroom.features.runs import coverage
from juryroom.features.runs.control import Launch
from juryroom.features.runs.options import RunOptions, check_whole
from juryroom.features.runs.plan import Plan, check_judge, check_prompts, screen_private
from juryroom.features.runs.settings import Settings
from juryroom.features.scores import loading, tables
from juryroom.features.scores import versions as agent_versions
from juryroom.features.scores.sheet import Sheet
from juryroom.features.sets import privacy
from juryroom.models.specs import ModelSpec
from juryroom.store import members, questions, runs
from juryroom.store.database import Database, Tables
from juryroom.store.questions import Version


def plan_run(database: Database, scope: Scope) -> Launch:
    """It asks no agent anything, and takes the settings of the last run that judged the criterion."""
    sheet = loading.load_any(database, scope)
    panel = tables.panel(sheet)
    if not len(behind := panel[panel.to_rate > 0]):
        raise JuryroomError(f"The judges have been given every answer on {sheet.criterion.name}.")
    with database.read() as stored:
        versions = questions.current(stored, sheet.set_id)
    names = dict.fromkeys([*sheet.by_agent, *sheet.unrated.agent, *sheet.unrated.other_agent.dropna()])
    return _launch(sheet, list(behind.judge), [ModelSpec(name, "imported", name) for name in names], versions)


def plan_versions(database: Database, scope: Scope, agents: Sequence[str], repeats: int) -> Launch:
    """Each of these versions answers the questions that any of them was asked, and the last one's panel rates all."""
    check_whole("repeats", repeats, 1)
    sheet, chosen, notes = loading.load(database, scope), [], []
    with database.read() as stored:
        saved_models = SavedModels(stored, sheet.set_id)
        known = {one["name"]: one for one in saved_models.in_set["agent"]}
        wanted = [known[name] for name in dict.fromkeys(agent_versions.named(known, typed) for typed in agents)]
        asked = {variant for one in wanted for variant in members.asked(stored, one["id"])}
        keys = members.questions_asked(stored, [one["id"] for one in wanted])
        versions = [one for one in questions.current(stored, sheet.set_id) if one.question.key in keys]
    for one in wanted:
        spec = ModelSpec.from_json(json.loads(one["spec"])) if one["spec"] else None
        if spec and not (why := saved_models.why_gone(spec)):
            chosen.append(spec)
            continue
        chosen.append(ModelSpec(one["name"], "imported", one["name"]))
        notes.append(
            f"{explicit(one['name'])} cannot be asked again, as {why if spec else 'its answers came in a file'}."
        )
    if not versions:
        raise JuryroomError("These versions were asked none of the set's present questions.")
    panels = [sheet.agents[one["name"]].panel for one in reversed(wanted) if one["name"] in sheet.agents]
    panel = next(filter(None, panels), [judge.name for judge in sheet.candidates.voting])
    reworded = any(
        one.variant_id(level) in asked for one in versions for level in one.question.wordings if level != ORIGINAL
    )
    launch = _launch(sheet, panel, chosen, versions, reworded, repeats)
    return launch._replace(notes=[*notes, *launch.notes])


def _launch(
    sheet: Sheet,
    judge_names: Sequence[str],
    agents: Sequence[ModelSpec],
    versions: Sequence[Version],
    variants: bool = True,
    repeats: int = 1,
) -> Launch:
    with sheet.database.read() as stored:
        specs = {rater["name"]: rater["spec"] for rater in members.every(stored, "raters", sheet.set_id)}
        judges = [ModelSpec.from_json(json.loads(spec)) for name in judge_names if (spec := specs[name])]
        earlier = list(_judging(stored, sheet.set_id, sheet.criterion.name))
        if not judges or not earlier:
            raise JuryroomError(
                f"The verdicts of {listed(judge_names) or 'its raters'} came in a file, so they cannot be run here. "
                "Import their verdicts on the other answers, or run one judge on all the agents."
            )
        called = [*(agent for agent in agents if agent.kind != IMPORTED), *judges]
        permissions.check(stored, "the run that rates the rest", [spec.to_json() for spec in called])
        saved_models = SavedModels(stored)
        own = {spec: Settings.of_judge(stored, sheet.set_id, spec) for spec in judges}
        for run in reversed(runs.of_set(stored, sheet.set_id)):
            own |= {
                spec: Settings.of(run) for spec in agents if spec in called and spec.to_json() in run["plan"]["agents"]
            }
    for judge in judges:
        if why := saved_models.why_gone(judge):
            raise JuryroomError(
                f"{judge.name} cannot be run again: {why}. Launch a run that judges all the agents anew."
            )
    run, last = earlier[0]
    settings = Settings.of(run)
    agents, judges = ([own.get(spec, settings).ready(spec, saved_models) for spec in side] for side in (agents, judges))
    versions, _ = coverage.with_checklists(versions, last.criteria)
    for judge in judges:
        check_judge(judge, last.criteria, [version.question for version in versions])
    ids = tuple(version.id for version in versions)
    planned = Plan(ids, variants, repeats, tuple(agents), tuple(judges), last.criteria, last.rubric_version)
    leaving = [spec for spec in called if privacy.outside([spec])]
    options = RunOptions(
        concurrency=run["concurrency"],
        max_cost=settings.max_cost,
        timeout=settings.timeout,
        fresh=False,
        send_private=bool(leaving) and all(spec in own and own[spec].send_private for spec in leaving),
    )
    with sheet.database.read() as stored:
        if not options.send_private:
            # Without its anchors the criterion would be another, whose verdicts fill no gap.
            check_prompts(stored, planned, None)
        planned, notes = screen_private(stored, planned, versions, options)
    return Launch(sheet.set_id, planned, options, notes)


def _judging(stored: Tables, set_id: str, criterion: str) -> Iterator[tuple[runs.StoredRun, Plan]]:
    """The runs that judged this criterion, newest first, each with its plan cut down to it."""
    for run in runs.of_set(stored, set_id):
        whole = Plan.from_json(run["plan"])
        for one in whole.criteria:
            if members.criterion_names(stored, set_id, [one]) == (criterion,):
                yield run, replace(whole, criteria=(one,))
