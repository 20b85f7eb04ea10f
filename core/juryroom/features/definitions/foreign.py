"""All that a workspace could run or call, and whether it is the user's own."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from juryroom.errors import JuryroomError
from juryroom.features.definitions.consent import Consent
from juryroom.features.definitions.saved import Shelf, reaches_of
from juryroom.models import definitions, reach
from juryroom.models.reach import Reach
from juryroom.models.specs import ModelSpec
from juryroom.store import origin
from juryroom.store.database import Database, Tables
from juryroom.store.saved import Saved

_FIRST_WITH_CONSENT = 5
_SAME_MOMENT_SECONDS = 10
# What cannot be read cannot be used either, and a use is checked on its own.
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


def allow(tables: Tables, *, spec: Mapping[str, Any] | None = None, scheduler: str | None = None) -> None:
    """What the user has named besides agents and judges."""
    Consent(tables).give([*(reach.of(ModelSpec.from_json(spec)) if spec else ()), *reach.of_scheduler(scheduler)])


def check(tables: Tables, user: str, specs: Iterable[Mapping[str, Any] | None], scheduler: str | None = None) -> None:
    """Refuse stored work before a process is started for it, saying all that it lacks."""
    shelf = Shelf(tables)
    reaches = [one for spec in specs if spec for one in _reaches(shelf, spec)]
    shelf.consent.check(user, [*reaches, *reach.of_scheduler(scheduler)])


def claim(database: Database) -> None:
    """A workspace from before there was consent is the user's own if it was created where it now lies.

    That counts once, as it is upgraded. From then on the record says what is the user's.
    """
    if database.upgraded_from is None or database.upgraded_from >= _FIRST_WITH_CONSENT:
        return
    with database.read() as tables:
        consent = Consent(tables)
        if _created_in(database.folder, consent.created) and not consent.recorded:
            consent.record(list(_users(tables)))


def _created_in(folder: Path, created: int) -> bool:
    """Every release has made the folder of locks just before the file, and then left it alone.

    The system sets its ctime, which copying or unpacking cannot carry over as they do other times.
    """
    locks = folder / "locks"
    return not locks.is_symlink() and abs(locks.stat().st_ctime - created / 1e6) < _SAME_MOMENT_SECONDS


def _users(tables: Tables) -> dict[Reach, list[str]]:
    shelf = Shelf(tables)
    users: dict[Reach, list[str]] = {}

    def add(user: str, reaches: list[Reach]) -> None:
        for one in reaches:
            users.setdefault(one, []).append(user)

    for saved in shelf.every:
        add(saved.name, _defined(shelf, saved))
    for user, spec in [*((saved.name, saved.spec) for saved in shelf.every if saved.spec), *origin.specs(tables)]:
        with suppress(*_MALFORMED):
            add(user, _reaches(shelf, spec))
    for user, variables in origin.key_variables(tables):
        with suppress(*_MALFORMED):
            unkeyed = [one for one, names in users.items() if user in names and one.address in variables]
            add(user, [replace(one, key=str(variables[one.address])) for one in unkeyed if not one.key])
    for user, address in origin.schedulers(tables):
        add(user, reach.of_scheduler(address))
    return users


def _defined(shelf: Shelf, saved: Saved) -> list[Reach]:
    """A form would tidy an odd definition into one that works, so that needs consent as a whole."""
    odd = [Reach("unknown", json.dumps(saved.definition))]
    try:
        known = {"kind", *definitions.settings_of(saved.role, saved.definition["kind"])}
        return reaches_of(saved.role, saved.definition, shelf) + (odd if saved.definition.keys() - known else [])
    except _MALFORMED:
        return odd


def _reaches(shelf: Shelf, stored: Mapping[str, Any]) -> list[Reach]:
    return reach.of(shelf.priced(ModelSpec.from_json(stored)))
