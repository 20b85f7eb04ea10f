"""Delete a rubric, or a saved agent or judge, that nothing uses."""

from collections.abc import Iterable, Iterator

from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed
from juryroom.features.definitions.saved import SavedModels
from juryroom.features.removal.result import Removal
from juryroom.features.sets import rubrics
from juryroom.store import members, questions, removal, runs
from juryroom.store.database import Tables
from juryroom.store.saved import Saved


def delete_rubric(tables: Tables, name: str) -> Removal:
    rubric = rubrics.find(tables, name)
    if not rubric.created:
        raise JuryroomError(f"{rubric.name} is built in, and cannot be deleted.")
    _refuse_if_used(rubric.name, _users_of_rubric(tables, rubric.name), "")
    removal.delete_named(tables, "rubrics", name=rubric.name)
    return Removal(f"Deleting the rubric {rubric.name}")


def delete_model(tables: Tables, name: str, role: str | None) -> Removal:
    saved_models = SavedModels(tables)
    saved = saved_models.versions(name)[-1]
    if role not in (None, saved.role):
        raise JuryroomError(f"{saved.name} is saved among the {saved.role}s, not the {role}s.")
    _refuse_if_used(saved.name, _users_of_model(tables, saved_models, saved), ", or archive it instead")
    removal.delete_named(tables, "saved_models", name=saved.name)
    return Removal(f"Deleting the {saved.role} {saved.name}")


def _refuse_if_used(name: str, users: Iterable[str], otherwise: str) -> None:
    if found := list(dict.fromkeys(users)):
        raise JuryroomError(f"{name} is used by {listed(found)}. Remove it there first{otherwise}.")


def _users_of_rubric(tables: Tables, name: str) -> Iterator[str]:
    for set_id, set_name in questions.set_names(tables).items():
        if any(fold(one.criterion.rubric) == fold(name) for one in members.criteria(tables, set_id)):
            yield f"the set {set_name}"
        for run in runs.of_set(tables, set_id):
            if any(fold(one["rubric"]) == fold(name) for one in run["plan"]["criteria"]):
                yield f"run {run['number']}"


def _users_of_model(tables: Tables, saved_models: SavedModels, saved: Saved) -> Iterator[str]:
    name = fold(saved.name)
    for panel in saved_models.newest.values():
        if not panel.archived and name in map(fold, panel.definition.get("judges", ())):
            yield f"the panel {panel.name}"
    for set_id, set_name in questions.set_names(tables).items():
        own = members.every(tables, "agents" if saved.role == "agent" else "raters", set_id)
        if any(one["spec"] and fold(one["key"]) == name for one in own):
            yield f"the set {set_name}"
        for run in runs.of_set(tables, set_id):
            if any(fold(spec["name"]) == name and spec["kind"] != "imported" for spec in run["plan"][f"{saved.role}s"]):
                yield f"run {run['number']}"
