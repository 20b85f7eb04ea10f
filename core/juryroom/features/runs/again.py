"""What a new run can take up again: the choices of the last one, and the earlier versions of agents and judges."""

from contextlib import suppress

from juryroom.domain import versions as names
from juryroom.domain.records import without_repeat
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError
from juryroom.features.definitions.saved import IMPORTED, SavedModels
from juryroom.features.runs import addresses
from juryroom.features.runs.options import RunArguments
from juryroom.features.runs.plan import Plan
from juryroom.features.runs.settings import Settings
from juryroom.features.sets import rubrics
from juryroom.models.specs import ModelSpec
from juryroom.store import questions, runs
from juryroom.store.database import Database, Tables


def last_options(database: Database, set_name: str) -> RunArguments:
    """Those of the newest run that the user put together. A saved model stands for its newest version.

    A launch counts as consent, so there are none unless the user has agreed to all of that run's models.
    """
    with questions.reading(database, set_name) as (tables, set_id):
        found, saved_models = runs.of_set(tables, set_id), SavedModels(tables, set_id)
        imported = {one["name"] for one in saved_models.in_set["agent"] if one["spec"] is None}
        for run in found:
            planned = Plan.from_json(run["plan"])
            # Juryroom's own runs, such as the one that rates the rest, take the agents' stored answers as imported.
            if any(spec.kind == IMPORTED and spec.name not in imported for spec in planned.agents):
                continue
            if planned.criteria[0].is_failure_mode:
                continue
            with suppress(JuryroomError):
                return _options(tables, planned, Settings.of(run), saved_models)
    return RunArguments()


def _options(tables: Tables, planned: Plan, settings: Settings, saved_models: SavedModels) -> RunArguments:
    models = [*planned.agents, *planned.judges]
    for spec in models:
        settings.ready(spec, saved_models)
    address = addresses.shared([spec.to_json() for spec in models])

    def typed(chosen: tuple[ModelSpec, ...]) -> list[str]:
        return list(dict.fromkeys(filter(None, (_typed(spec, saved_models, address) for spec in chosen))))

    agent, judge = (
        next((spec for spec in reversed(side) if not spec.model and (spec.embedded or spec.kind == "served")), None)
        for side in (planned.agents, [spec for spec in planned.judges if not spec.embedded])
    )
    return RunArguments(
        agents=typed(planned.agents),
        judges=typed(planned.judges),
        rubric=rubrics.find(tables, planned.criteria[0].rubric).name,
        base_url=address,
        key_variable=settings.key_variables.get(address or ""),
        temperature=agent.temperature if agent else None,
        max_tokens=agent.max_tokens if agent else None,
        judge_temperature=judge.temperature if judge else None,
        judge_max_tokens=judge.max_tokens if judge else None,
    )


def _typed(spec: ModelSpec, saved_models: SavedModels, address: str | None) -> str | None:
    if spec.in_memory:
        return None
    if spec.kind == IMPORTED:
        return f"{IMPORTED}/{spec.name}"
    if saved := saved_models.newest.get(fold(spec.name)):
        return None if saved.archived else saved.name
    if spec.kind == "served" and spec.base_url not in (None, address):
        return f"{spec.source}@{spec.base_url}"
    return spec.function or (spec.source if spec.kind in ("folder", "endpoint") else spec.name)


def version_names(database: Database, set_name: str) -> dict[str, list[str]]:
    """Each version of the models that have several, saved or in the set's results, by the name that runs it."""
    with questions.reading(database, set_name) as (tables, set_id):
        saved_models = SavedModels(tables, set_id)
    found: dict[str, list[str]] = {}
    for role, in_set in saved_models.in_set.items():
        ran = [
            names.numbered(one["name"]) for one in in_set if one["spec"] and without_repeat(one["name"]) == one["name"]
        ]
        live = {one.name for one in saved_models.live if one.role == role}
        every = {*ran, *((one.name, one.version) for one in saved_models.every if one.name in live)}
        several = {name for name, number in every if number > 1}
        found[role] = [f"{name} (v{number})" for name, number in sorted(every) if name in several]
    return found
