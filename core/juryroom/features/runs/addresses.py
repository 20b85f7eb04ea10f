"""A stored plan with a corrected address. A model at another address is another version, so it is another plan."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from juryroom.errors import JuryroomError
from juryroom.features.definitions.saved import SavedModels
from juryroom.features.runs.plan import Plan, with_key
from juryroom.features.runs.settings import Settings, key_variables
from juryroom.models import actions, specs
from juryroom.models.providers import routes
from juryroom.models.specs import ModelSpec
from juryroom.store.database import Tables
from juryroom.store.runs import StoredRun


def _movable(plan: Plan) -> list[ModelSpec]:
    """The served models that were named directly and that `base_url` can move: those with an address, if any has."""
    direct = [spec for spec in (*plan.agents, *plan.judges) if spec.kind == "served" and not spec.model]
    given = [spec for spec in direct if spec.base_url]
    return given or [spec for spec in direct if routes.prefix(spec) in specs.OWN_SERVER]


def shared(models: Sequence[Mapping[str, str]]) -> str | None:
    """The address of the served models that were named directly with one, if they share it."""
    found = {spec.get("base_url") for spec in models if spec.get("kind") == "served" and "model" not in spec} - {None}
    return found.pop() if len(found) == 1 else None


def corrected(
    tables: Tables, run: StoredRun, base_url: str | None, key_variable: str | None
) -> tuple[Plan, Mapping[str, str]]:
    """The run's plan at the right addresses, and the variables with its servers' keys."""
    saved_models, before, kept = SavedModels(tables), Plan.from_json(run["plan"]), Settings.of(run).key_variables
    moved = _moved(before, base_url, saved_models)
    address = shared([spec.to_json() for spec in (*moved.agents, *moved.judges)])
    agents, judges = with_key(moved.agents, moved.judges, address, key_variable, saved_models)
    # A page hands the stored address and variable back, so only others count as named by the user.
    named = [
        new
        for old, new in zip((*before.agents, *before.judges), (*agents, *judges), strict=True)
        if not saved_models.offered(new.name)
        and (new != old or new.calling.key_variable not in (None, kept.get(new.base_url or "")))
    ]
    saved_models.consent.give(one for spec in named for one in actions.of(spec))
    return moved, {**kept, **key_variables(named)}


def _moved(plan: Plan, base_url: str | None, saved_models: SavedModels) -> Plan:
    """Models named directly move to `base_url`. A saved one moves if it was saved again with only another address."""
    movable = _movable(plan) if base_url else []
    if base_url and len({spec.base_url for spec in movable}) != 1:
        raise JuryroomError(
            "The run has no one server whose address could change. Save its models again with the right address and "
            "resume, or launch it anew."
        )

    def moved(chosen: Sequence[ModelSpec]) -> tuple[ModelSpec, ...]:
        return tuple(
            replace(spec, base_url=specs.api_root(base_url or "")) if spec in movable else _as_saved(spec, saved_models)
            for spec in chosen
        )

    return replace(plan, agents=moved(plan.agents), judges=moved(plan.judges))


def _as_saved(spec: ModelSpec, saved_models: SavedModels) -> ModelSpec:
    if not (saved := saved_models.offered(spec.name)) or not saved.spec:
        return spec
    newest = replace(ModelSpec.from_json(saved.spec), repeat=spec.repeat)
    source = newest.source if spec.kind == "endpoint" else spec.source
    return newest if replace(spec, base_url=newest.base_url, source=source) == newest else spec
