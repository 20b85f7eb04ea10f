"""The workspace's saved agents and judges, and the specs that a typed name stands for.

`resolve` and `with_terms` check the user's consent to what the workspace stores. `save` and `renew` record
consent to what the user names.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from juryroom.domain import versions as version_names
from juryroom.domain.diffs import changes
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.definitions import earlier
from juryroom.features.definitions.consent import Consent
from juryroom.models import actions, definitions, specs
from juryroom.models.actions import Action
from juryroom.models.definitions import Definition
from juryroom.models.settings import KINDS, settings_of
from juryroom.models.specs import ModelSpec, Role
from juryroom.store import members, saved
from juryroom.store.database import Database, Tables
from juryroom.store.saved import Saved

IMPORTED = "imported"
LONGEST_NAME = 60


class SavedModel(NamedTuple):
    """A row of `Workspace.models`."""

    name: str
    role: Role
    kind: str
    version: int
    definition: Definition


class SavedModels:
    """A snapshot of the saved agents and judges. `live` has the newest version of each that is not archived.

    Given a set, a version's name means what it does in that set's results, also for a model that was never saved.
    """

    def __init__(self, tables: Tables, set_id: str | None = None) -> None:
        self.in_set: dict[Role, list[members.Member]] = {
            "agent": members.every(tables, "agents", set_id) if set_id else [],
            "judge": members.every(tables, "raters", set_id) if set_id else [],
        }
        self.every = saved.every(tables)
        self.newest = {fold(one.name): one for one in self.every}
        self.live = [one for one in self.newest.values() if not one.archived]
        self.consent = Consent(tables)

    def offered(self, typed: str) -> Saved | None:
        one = self.newest.get(fold(typed))
        return one if one and not one.archived else None

    def versions(self, name: str) -> list[Saved]:
        if found := [one for one in self.every if fold(one.name) == fold(name)]:
            return found
        others = listed(one.name for one in self.live) or "none yet"
        raise JuryroomError(f"No agent or judge is saved as {quoted(name)}. Those saved are: {others}.")

    def resolve(self, typed: str, role: Role, base_url: str | None = None) -> list[ModelSpec]:
        """One spec, or one for each of a panel's judges."""
        if self.names_version(typed):
            return self._runnable_version(typed, role)
        if one := self.offered(typed):
            if one.role != role:
                raise JuryroomError(f"{one.name} is saved among the {one.role}s, not the {role}s.")
            self.consent.check(one.name, self.reaches(role, one.definition))
            return self.specs(role, one.name, one.definition)
        direct = definitions.typed_agent(typed.strip(), role)
        if not direct and not base_url and not re.search(r"[/\\@.~]", typed):
            if known := self.newest.get(fold(typed)):
                raise JuryroomError(f"{known.name} is archived. Save it again to use it.")
            if names := [one.name for one in self.live if one.role == role]:
                raise JuryroomError(
                    f"No {role} is saved as {quoted(typed)}. Choose from {listed(names)}, or write PROVIDER/MODEL."
                )
        return [direct or specs.parse(typed, role, base_url)]

    @staticmethod
    def names_version(typed: str) -> bool:
        """Whether it is `NAME (v2)` or `NAME@v2`, which keeps the settings that it had."""
        return version_names.split(typed)[1] is not None

    def member(self, typed: str, role: Role) -> members.Member | None:
        """The version in the set's results. A function is known there by its file's name, without the folder."""
        stem, number = version_names.numbered(typed)
        known = {fold(version_names.explicit(one["name"])): one for one in self.in_set[role]}
        spellings = [stem, *([Path(stem).name] if re.search(r"\.py:", stem) else [])]
        return next(filter(None, (known.get(fold(f"{name} (v{number})")) for name in spellings)), None)

    def version(self, typed: str, role: Role) -> ModelSpec | Saved:
        """The spec behind a version's name, or else the saved panel of that name. Reads no file."""
        stem, number = version_names.numbered(typed)
        if member := self.member(typed, role):
            if member["spec"] is None:
                raise JuryroomError(f"The results of {member['name']} came in a file, so it cannot be run here.")
            return ModelSpec.from_json(json.loads(member["spec"]))
        own = [one for one in self.every if fold(one.name) == fold(stem) and one.role == role]
        if found := next((one for one in own if one.version == number), None):
            return ModelSpec.from_json(found.spec) if found.spec else found
        numbers = [version_names.numbered(one["name"]) for one in self.in_set[role]]
        known = {n for name, n in numbers if fold(name) == fold(stem)} | {one.version for one in own}
        there = f"It has: {listed(f'v{n}' for n in sorted(known))}." if known else "None has that name."
        raise JuryroomError(f"The {role} {quoted(stem)} has no version {number} here. {there}")

    def why_gone(self, spec: ModelSpec) -> str | None:
        """Why calling this stored version would now reach something else, if so. Checks consent first."""
        self.with_terms(spec)
        return earlier.why_gone(spec, [one.spec for one in self.every if fold(one.name) == fold(spec.name)])

    def _runnable_version(self, typed: str, role: Role) -> list[ModelSpec]:
        found = self.version(typed, role)
        if isinstance(found, Saved):
            self.consent.check(found.name, self.reaches(role, found.definition))
            return self.specs(role, found.name, found.definition)
        if why := self.why_gone(found):
            raise JuryroomError(f"{version_names.explicit(typed)} cannot be run again: {why}.")
        return [self.priced(found)]

    def specs(self, role: Role, name: str, definition: Definition) -> list[ModelSpec]:
        if definition["kind"] != "panel":
            return [definitions.to_spec(role, name, definition)]
        for member in definition["judges"]:
            stem = fold(version_names.split(member)[0])
            if stem == fold(name) or ((one := self.offered(stem)) and one.definition["kind"] == "panel"):
                raise JuryroomError(f"A panel cannot hold a panel, such as {member}. List its judges instead.")
        return [spec for member in definition["judges"] for spec in self.resolve(member, "judge")]

    def with_terms(self, spec: ModelSpec) -> ModelSpec:
        """A stored spec, made ready to call. Refuses one that the user has not agreed to."""
        spec = self.priced(spec)
        self.consent.check(spec.name, actions.of(spec))
        return spec

    def priced(self, spec: ModelSpec) -> ModelSpec:
        """With the call settings of the newest version of this spec, so a corrected price or key variable applies."""
        wanted = replace(spec, repeat=None).to_json()
        same = next((one for one in reversed(self.every) if one.spec == wanted), None)
        return replace(spec, calling=definitions.calling_of(same.definition, same.version)) if same else spec

    def reaches(self, role: Role, definition: Definition) -> list[Action]:
        """What the definition would run or call. Reads no file. A panel's saved judges are checked separately."""
        if definition["kind"] != "panel":
            return actions.of(definitions.to_spec(role, "", definition, read=False))
        if role != "judge":
            raise JuryroomError("Only judges can sit on a panel.")
        unsaved = [one for one in definition["judges"] if not self.offered(one) and not self.names_version(one)]
        found = (
            definitions.typed_agent(one, role, read=False) or specs.parse(one, role, read=False) for one in unsaved
        )
        return [one for spec in found for one in actions.of(spec)]


def save(tables: Tables, role: Role, typed: str, given: object, folder: Path) -> int:
    """The number of the version that holds this definition: a new one, unless it and its code are the newest's."""
    name = " ".join(str(typed).split())
    if not re.fullmatch(rf"\w[\w +.-]{{0,{LONGEST_NAME - 1}}}", name) or fold(name) == IMPORTED:
        raise JuryroomError(
            f"A name has 1 to {LONGEST_NAME} letters, digits, spaces and the signs . _ + -, and is not {IMPORTED}."
        )
    saved_models = SavedModels(tables)
    last = saved_models.newest.get(fold(name))
    if last and last.role != role:
        raise JuryroomError(f"{last.name} is already the name of one of the {last.role}s. Choose another.")
    name, definition = last.name if last else name, definitions.clean(role, given, folder)
    definitions.check_instructions(role, definition, (one.definition for one in saved_models.every if one.name == name))
    made = saved_models.specs(role, name, definition)
    if definition["kind"] == "panel" and len(set(made)) < 2:
        raise JuryroomError("A panel needs two different judges or more.")
    spec = {} if definition["kind"] == "panel" else made[0].to_json()
    saved_models.consent.give(
        [*saved_models.reaches(role, definition), *(one for each in made for one in actions.of(each))]
    )
    saved.set_archived(tables, name, False)
    if last and (last.definition, last.spec) == (definition, spec):
        return last.version
    saved.add(tables, new := Saved(name, role, last.version + 1 if last else 1, definition, spec))
    return new.version


def amend(tables: Tables, role: Role, name: str, given: object, folder: Path) -> int:
    """As `save`, but the settings that are not given stay as they are. One that is None or empty is unset."""
    saved_models = SavedModels(tables)
    last = saved_models.newest.get(fold(str(name)))
    if not last or last.role != role or not isinstance(given, Mapping):
        return save(tables, role, name, given, folder)
    named = {re.sub("[ -]", "_", fold(str(setting))): value for setting, value in given.items()}
    kind = str(named.get("kind") or definitions.implied_kind(role, named) or last.definition["kind"])
    kind = re.sub("[ _]", "-", fold(kind))
    allowed = settings_of(role, kind) if kind in KINDS[role] else ()
    if unknown := [
        quoted(one) for one in named if not any(one in ("kind", *settings_of(role, k)) for k in KINDS[role])
    ]:
        raise JuryroomError(f"There is no setting {listed(unknown)}. The kind {kind} has: {', '.join(allowed)}.")
    kept = {setting: value for setting, value in last.definition.items() if setting in allowed and setting not in named}
    if not kept:
        return save(tables, role, name, {**named, "kind": kind}, folder)
    # Saving counts as consent, and the user has not typed what is kept.
    saved_models.consent.check(last.name, saved_models.reaches(role, last.definition))
    try:
        if "input_price" in kept and named.get("model", kept.get("model")) != last.definition.get("model"):
            raise JuryroomError("The prices are those of the last model. Give the new one's, or unset both.")
        return save(tables, role, name, {**kept, **named, "kind": kind}, folder)
    except JuryroomError as problem:
        raise JuryroomError(
            f"{problem} {last.name} keeps {listed(kept)} from version {last.version}. "
            "To drop a setting, use --unset NAME, or None in Python."
        ) from problem


def renew(tables: Tables, used: Sequence[ModelSpec]) -> None:
    """Record consent to the models being launched, and add a version of each saved one whose files have changed."""
    saved_models = SavedModels(tables)
    saved_models.consent.give(one for spec in used for one in actions.of(spec))
    for spec in used:
        last = saved_models.offered(spec.name)
        if last and not spec.repeat and earlier.differ_in_files_alone(last.spec, spec.to_json()):
            saved.add(tables, replace(last, version=last.version + 1, spec=spec.to_json()))


def archive(database: Database, name: str) -> None:
    with database.write() as tables:
        saved_models = SavedModels(tables)
        name = saved_models.versions(name)[-1].name
        if panels := [
            one.name for one in saved_models.live if fold(name) in map(fold, one.definition.get("judges", ()))
        ]:
            raise JuryroomError(f"{name} sits on the panel {listed(panels)}. Take it off first.")
        saved.set_archived(tables, name, True)


def overview(database: Database) -> pd.DataFrame:
    with database.read() as tables:
        live = SavedModels(tables).live
    rows = [SavedModel(one.name, one.role, one.definition["kind"], one.version, one.definition) for one in live]
    return pd.DataFrame(rows, columns=SavedModel._fields)


def history(database: Database, name: str) -> pd.DataFrame:
    with database.read() as tables:
        versions = SavedModels(tables).versions(name)
    steps = pairwise([{}, *map(_as_text, versions)])
    rows = [(v.version, v.created, changes(*step), v.definition) for v, step in zip(versions, steps, strict=True)]
    return pd.DataFrame(rows[::-1], columns=["version", "created", "changes", "definition"])


def _as_text(one: Saved) -> dict[str, str]:
    texts = {name: ", ".join(v) if isinstance(v, list) else str(v) for name, v in one.definition.items()}
    state = one.spec.get("code") or one.spec.get("files")
    return texts | ({"digest of its files": state} if state else {})
