"""Read a study's file and check its settings."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from juryroom.domain import versions
from juryroom.domain.scales import fold
from juryroom.errors import Ambiguous, JuryroomError, listed, quoted
from juryroom.features.runs.options import RunArguments
from juryroom.files import formats
from juryroom.files.text import decode
from juryroom.models.specs import Role

Table = TypeVar("Table")

ROLES: dict[Role, Literal["agents", "judges"]] = {"agent": "agents", "judge": "judges"}

# By the type of pydantic's error.
_EXPECTED = {
    "string_type": "must be a text",
    "int_type": "must be a whole number",
    "float_type": "must be a number",
    "bool_type": "must be true or false",
    "dict_type": "must be a table",
    "list_type": "must be a list",
    "is_instance_of": "must be a list",
}


class Study(RunArguments, total=False):
    """Definitions, criteria and templates are checked where they are stored."""

    set: str
    questions: str
    criteria: list[object]
    templates: list[object]
    agent: dict[str, object]
    judge: dict[str, object]
    threshold: dict[str, object]
    reading: Annotated[dict[str, object], Field(alias="import")]


class ImportOptions(TypedDict, total=False):
    encoding: str
    sheet: str
    dates: str
    key_type: str
    references: str
    columns: dict[str, str]
    header: bool


def read(path: Path) -> Study:
    name, extension, data = formats.load(path)
    try:
        content = (json.loads if extension == ".json" else tomllib.loads)(decode(name, data))
    except Ambiguous as refusal:
        raise JuryroomError(f"{refusal.doubt} Save it as UTF-8: --encoding is for a study's questions.") from refusal
    except (ValueError, RecursionError) as error:
        raise JuryroomError(f"{name} is not a study in TOML or JSON ({error}). Fix it and try again.") from error
    if not isinstance(content, dict) or not content:
        raise JuryroomError(f"{name} holds no study. `juryroom study save` writes an example.")
    content = plain_keys(content)
    content |= {key: [content[key]] for key in ROLES.values() if isinstance(content.get(key), str)}
    study = validated(Study, content, f"{name}: a study")
    if "criteria" in study:
        study.setdefault("rubric", path.stem)
    baseline = plain_keys(study.get("threshold", {})).get("baseline")
    for role, key in ROLES.items():
        if defined := study.get(role):
            also = [baseline] if role == "agent" and isinstance(baseline, str) else []
            _check_used(name, role, defined, [*map(str, study.setdefault(key, list(defined)) or ()), *also])
    return study


def validated(shape: type[Table], table: Mapping[str, object], subject: str) -> Table:
    """No value is converted: "2" is not a number. A refusal calls the table `subject`."""
    adapter, table = TypeAdapter(shape), plain_keys(table)
    try:
        return adapter.validate_python(table, strict=True, extra="forbid")
    except ValidationError as invalid:
        errors = invalid.errors()
    if unknown := [quoted(str(error["loc"][0])) for error in errors if error["type"] == "extra_forbidden"]:
        known = ", ".join(adapter.json_schema()["properties"])
        raise JuryroomError(f"{subject} has no setting {listed(unknown)}. It has: {known}.")
    # Where a value may have several forms, the complaint with the longest path is about the form that it has.
    error = max(errors, key=lambda error: len(error["loc"]))
    setting, kind = error["loc"][0], error["type"]
    problem = _EXPECTED.get(kind) or error["msg"].replace("Input should", "must")
    if isinstance(error["input"], str) and kind in ("int_type", "float_type", "bool_type"):
        problem += ", without quotation marks"
    where = setting if error["input"] is table[str(setting)] else f"each entry of {setting}"
    raise JuryroomError(f"{subject} has a wrong value: {where} {problem}.")


def plain_keys(table: Mapping[str, object]) -> dict[str, object]:
    return {key.lower().replace("-", "_").replace(" ", "_"): value for key, value in table.items()}


def _check_used(file: str, role: Role, defined: Mapping[str, object], chosen: list[str]) -> None:
    """A misspelt name would go to a server as a model's, and some servers answer to any."""
    panels = (plain_keys(one).get("judges") for one in defined.values() if isinstance(one, dict))
    used = {
        fold(versions.split(str(name))[0]) for names in (chosen, *panels) if isinstance(names, list) for name in names
    }
    if unused := [quoted(name) for name in defined if fold(name) not in used]:
        raise JuryroomError(f"{file} defines the {role} {listed(unused)}, but its {role}s are: {listed(chosen)}.")
