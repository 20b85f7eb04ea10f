"""The run that has a panel's judges rate the stored answers that they have not. It asks no agent anything."""

import json
from collections.abc import Iterator
from dataclasses import replace

from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, listed
from juryroom.features.definitions import permissions
from juryroom.features.definitions.saved import SavedModels
from juryroom.features.runs.control import Launch
from juryroom.features.runs.options import RunOptions
from juryroom.features.runs.plan import Plan, check_judge, check_prompts, screen_private
from juryroom.features.runs.settings import Settings
from juryroom.features.scores import loading, tables
from juryroom.features.sets import privacy
from juryroom.models.specs import ModelSpec
from juryroom.store import members, questions, runs
from juryroom.store.database import Database, Tables


def plan_run(database: Database, scope: Scope) -> Launch:
    """It takes the settings of the last run that judged the criterion."""
    sheet = loading.load(database, scope)
    panel = tables.panel(sheet)
    if not len(behind := panel[panel.to_rate > 0]):
        raise JuryroomError(f"The judges have been given every answer on {sheet.criterion.name}.")
    with database.read() as stored:
        specs = {rater["name"]: rater["spec"] for rater in members.every(stored, "raters", sheet.set_id)}
        judges = [ModelSpec.from_json(json.loads(spec)) for name in behind.judge if (spec := specs[name])]
        earlier = list(_judging(stored, sheet.set_id, sheet.criterion.name))
        if not judges or not earlier:
            raise JuryroomError(
                f"The verdicts of {listed(behind.judge)} came in a file, so they cannot be run here. "
                "Import their verdicts on the other answers, or run one judge on all the agents."
            )
        permissions.check(stored, "the run that rates the rest", [judge.to_json() for judge in judges])
        versions, saved_models = questions.current(stored, sheet.set_id), SavedModels(stored)
        own = {judge: Settings.of_judge(stored, sheet.set_id, judge) for judge in judges}
    judges = [own[judge].ready(judge, saved_models) for judge in judges]
    run, last = earlier[0]
    names = dict.fromkeys([*sheet.by_agent, *sheet.unrated.agent, *sheet.unrated.other_agent.dropna()])
    asked = [version.question for version in versions]
    for judge in judges:
        check_judge(judge, last.criteria, asked)
    agents = tuple(ModelSpec(name, "imported", name) for name in names)
    ids = tuple(version.id for version in versions)
    planned = replace(last, question_ids=ids, variants=True, repeats=1, agents=agents, judges=tuple(judges))
    settings, leaving = Settings.of(run), [judge for judge in judges if privacy.outside([judge])]
    options = RunOptions(
        concurrency=run["concurrency"],
        max_cost=settings.max_cost,
        timeout=settings.timeout,
        fresh=False,
        send_private=bool(leaving) and all(own[judge].send_private for judge in leaving),
    )
    with database.read() as stored:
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
