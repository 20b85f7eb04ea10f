"""Ratings whose scale says that they are of a failure mode, on which more is worse."""

from juryroom.domain.records import FAILURE_SCALE, Criterion, digest
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, quoted
from juryroom.store import members, notes, statements
from juryroom.store.database import Tables


def meaning_in(scale: str | None, name: str) -> str | None:
    """None if the scale is an ordinary one."""
    if scale is None or not scale.lower().startswith(FAILURE_SCALE):
        return None
    return scale[len(FAILURE_SCALE) :].strip() or name


def store(tables: Tables, set_id: str, name: str, meaning: str) -> str:
    """The set's name for the criterion that has this meaning. If it is new, the set gets the failure mode too."""
    wanted, stored = Criterion.of_failure_mode(name, meaning), members.criteria(tables, set_id)
    for one in stored:
        if one.criterion.is_failure_mode and fold(one.criterion.description) == fold(wanted.description):
            return one.criterion.name
    modes = notes.modes(tables, set_id).values()
    is_new = all((mode["description"] or mode["name"]) != meaning for mode in modes)
    taken = [one.criterion.name for one in stored] + [mode["name"] for mode in modes if is_new]
    if fold(name) in map(fold, taken):
        raise JuryroomError(
            f"In the file, {quoted(name)} is a failure mode, and in the set it means something else. Rename it in the "
            "file, or import into another set."
        )
    members.rubric_criterion(tables, set_id, wanted)
    if is_new:
        mode = {"name": name, "description": meaning, "proposed": False, "private": False}
        statements.state(tables, set_id, notes.MODE, digest(name, meaning), mode)
    return name
