"""List all that a workspace could run or call, and check or record the user's consent to it."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from juryroom.errors import JuryroomError
from juryroom.features.definitions.consent import Consent
from juryroom.features.definitions.saved import SavedModels
from juryroom.models import actions, settings
from juryroom.models.actions import Action
from juryroom.models.agents import callables
from juryroom.models.specs import ModelSpec
from juryroom.store import origin
from juryroom.store.database import Database, Tables
from juryroom.store.saved import Saved

# A spec that cannot be parsed cannot be used either, and each use is checked again.
_MALFORMED = (JuryroomError, TypeError, ValueError, LookupError, AttributeError)


def overview(database: Database) -> pd.DataFrame:
    with database.read() as tables:
        consent, users = Consent(tables), _users(tables)
    lacking = set(consent.lacking(users))
    rows = [(consent.describe(one), list(dict.fromkeys(names)), one not in lacking) for one, names in users.items()]
    return pd.DataFrame(rows, columns=["action", "used_by", "agreed"]).astype({"agreed": bool})


def agree(database: Database, agreed: bool) -> None:
    with database.read() as tables:
        if agreed:
            Consent(tables).agree(_users(tables))
        else:
            Consent(tables).withdraw()


def allow(tables: Tables, *, spec: Mapping[str, object] | None = None, scheduler: str | None = None) -> None:
    """Record consent to an unsaved model or a scheduler that the user has just named."""
    Consent(tables).give([*(actions.of(ModelSpec.from_json(spec)) if spec else ()), *actions.of_scheduler(scheduler)])


def check(
    tables: Tables, user: str, specs: Iterable[Mapping[str, object] | None], scheduler: str | None = None
) -> None:
    """Refuse stored work that lacks consent before a process is started for it, listing all that it would do."""
    saved_models, stored = SavedModels(tables), [spec for spec in specs if spec]
    for spec in stored:
        callables.check_unchanged(ModelSpec.from_json(spec))
    reaches = [one for spec in stored for one in _reaches(saved_models, spec)]
    saved_models.consent.check(user, [*reaches, *actions.of_scheduler(scheduler)])


def _users(tables: Tables) -> dict[Action, list[str]]:
    """For each action, the names of the agents, judges, runs and improvements that would take it."""
    saved_models = SavedModels(tables)
    users: dict[Action, list[str]] = {}

    def add(user: str, reaches: list[Action]) -> None:
        for one in reaches:
            users.setdefault(one, []).append(user)

    for saved in saved_models.every:
        add(saved.name, _defined(saved_models, saved))
    for user, spec in [
        *((saved.name, saved.spec) for saved in saved_models.every if saved.spec),
        *origin.specs(tables),
    ]:
        with suppress(*_MALFORMED):
            add(user, _reaches(saved_models, spec))
    for user, variables in origin.run_setting(tables, "key_variables"):
        with suppress(*_MALFORMED):
            unkeyed = [one for one, names in users.items() if user in names and one.address in variables]
            add(user, [replace(one, key=str(variables[one.address])) for one in unkeyed if not one.key])
    for user, address in origin.run_setting(tables, "scheduler"):
        add(user, actions.of_scheduler(address))
    return users


def _defined(saved_models: SavedModels, saved: Saved) -> list[Action]:
    """The form could turn a malformed definition into one that works, so such a one needs consent as a whole."""
    malformed = [Action("unknown", json.dumps(saved.definition))]
    try:
        known = {"kind", *settings.settings_of(saved.role, saved.definition["kind"])}
        return saved_models.reaches(saved.role, saved.definition) + (
            malformed if saved.definition.keys() - known else []
        )
    except _MALFORMED:
        return malformed


def _reaches(saved_models: SavedModels, stored: Mapping[str, object]) -> list[Action]:
    return actions.of(saved_models.priced(ModelSpec.from_json(stored)))
