"""Rename or delete a set, and remove agents, raters or questions from one."""

import json
from collections.abc import Iterator, Sequence

from juryroom.domain.records import without_repeat
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.removal.erasing import idle_jobs
from juryroom.features.removal.result import Removal
from juryroom.features.sets import privacy, templates
from juryroom.features.sets import questions as editing
from juryroom.models.specs import ModelSpec
from juryroom.store import members, questions, removal, traces
from juryroom.store.database import Database, Tables
from juryroom.store.members import Member, Role


def rename(database: Database, old: str, new: str) -> str:
    if not fold(name := " ".join(new.split())):
        raise JuryroomError("A set needs a name.")
    with questions.editing(database, old) as (tables, set_id):
        for other_id, other in questions.set_names(tables).items():
            if other_id != set_id and fold(other) == fold(name):
                raise JuryroomError(f"There is already a set named {quoted(other)}. Choose another name.")
        idle_jobs(database.folder, tables, set_id)
        questions.rename_set(tables, set_id, name)
    return name


def delete(tables: Tables, set_id: str) -> Removal:
    name = questions.set_names(tables)[set_id]
    removal.remove_set(tables, set_id)
    return Removal(f"Deleting the set {name}")


def remove(agents: Sequence[str], raters: Sequence[str], keys: Sequence[str], tables: Tables, set_id: str) -> Removal:
    notes: list[str] = []
    named: dict[Role, Sequence[str]] = {"agents": agents, "raters": raters}
    chosen = {role: _named(tables, set_id, role, names, notes) for role, names in named.items()}
    stored = questions.latest(tables, set_id)
    asked = [version.question.key for version in editing.known(stored, keys)]
    _record_exposures(tables, set_id, leaving := [*chosen["agents"], *chosen["raters"]])
    drawn = removal.count_all(tables)["drawn item"]
    with removal.from_set(tables, set_id):
        for role, own in chosen.items():
            removal.delete_members(tables, role, [one["id"] for one in own])
        if asked:
            notes += _delete_templates(tables, set_id, set(asked), set(stored))
            removal.delete_questions(tables, set_id, asked)
    if asked and removal.count_all(tables)["drawn item"] < drawn:
        notes.append(
            "Some of these questions were drawn for people to label. If their labels are why you remove them, the "
            "rest will make the judges look better than they are. Archiving a question keeps its labels' weight."
        )
    names = [one["name"] for one in leaving] + ([counted(len(asked), "question")] if asked else [])
    return Removal(f"Deleting {listed(names)}", notes=tuple(notes))


def _named(tables: Tables, set_id: str, role: Role, names: Sequence[str], notes: list[str]) -> list[Member]:
    """One version each. A judge's repeats go with it. What stays is added to the `notes`."""
    every, noun = members.every(tables, role, set_id), role.removesuffix("s")
    known = {fold(one["name"]) for one in every}
    if unknown := [quoted(name) for name in names if fold(name) not in known]:
        others = listed(one["name"] for one in every) or "none"
        raise JuryroomError(f"The set has no {noun} {listed(unknown)}, so nothing was removed. It has: {others}.")
    wanted = set(map(fold, names))
    chosen = [one for one in every if wanted & {fold(one["name"]), fold(without_repeat(one["name"]))}]
    keys = {one["key"] for one in chosen}
    if staying := [one["name"] for one in every if one["key"] in keys and one not in chosen]:
        notes.append(f"Other versions stay: {listed(staying)}.")
    if people := [one["name"] for one in chosen if one.get("kind") == "human"]:
        notes.append(f"Any rulings by {listed(people)} stay, and so does their place among the annotators.")
    return chosen


def _record_exposures(tables: Tables, set_id: str, leaving: Sequence[Member]) -> None:
    """A model's calls are the record that it was sent a question, which stays true after they are deleted."""
    for one in leaving:
        if one["spec"] and one.get("kind") != "rule":
            spec = ModelSpec.from_json(json.loads(one["spec"]))
            privacy.note(tables, set_id, traces.shown_to(tables, one["id"]), spec, "run")


def _delete_templates(tables: Tables, set_id: str, leaving: set[str], stored: set[str]) -> Iterator[str]:
    """A template holds its instances' text, and would draw a removed one again. So it goes with the last of them."""
    in_use = templates.of_set(tables, set_id)
    for name in sorted({fold(key.rpartition("#")[0]) for key in leaving if "#" in key}):
        left = sorted(key for key in stored - leaving if fold(key.rpartition("#")[0]) == name)
        if name in in_use and left and leaving.intersection(in_use[name].keys):
            raise JuryroomError(
                f"The template {in_use[name].name} would draw these questions again. Remove its other questions too "
                f"({listed(left)}), or archive the template first."
            )
        if not left:
            removal.delete_named(tables, "statements", set_id=set_id, topic=templates.TOPIC, name=name)
            if name in in_use:
                yield f"The template {in_use[name].name} goes with its last question."
