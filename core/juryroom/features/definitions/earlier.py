"""Whether an earlier version of an agent or a judge is still there to be called."""

from collections.abc import Mapping, Sequence

from juryroom.errors import JuryroomError
from juryroom.models import definitions, specs
from juryroom.models.agents import callables
from juryroom.models.specs import ModelSpec

# The parts of a spec that follow the files on disk and the release, and not the definition.
_NOT_SETTINGS = ("code", "files", "prompts", "reader")


def why_gone(spec: ModelSpec, saved: Sequence[Mapping[str, object]]) -> str | None:
    """`saved` has the specs of the versions that are saved under its name, oldest first."""
    if spec.outdated:
        return "Juryroom's own prompts or rules have changed since"
    revisions = [one.get("revision") for one in saved if one.get("source") == spec.source]
    if revisions and revisions[-1] != spec.revision:
        return "a later version names another revision of what it calls"
    try:
        definitions.check_code(spec)
        callables.check_unchanged(spec)
    except JuryroomError:
        return "its code has changed or gone since"
    try:
        same = spec.kind != "folder" or specs.parse(spec.source, "agent").files == spec.files
    except JuryroomError:
        same = False
    return None if same else "its model's files have changed since"


def differ_in_files_alone(a: Mapping[str, object], b: Mapping[str, object]) -> bool:
    """Whether two stored specs are different, and yet come from the same definition."""
    return a != b and all(a.get(name) == b.get(name) for name in {*a, *b} if name not in _NOT_SETTINGS)
