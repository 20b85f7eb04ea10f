"""The built-in rubrics."""

import tomllib
from importlib.resources import files

from juryroom.errors import JuryroomError, listed, quoted
from juryroom.records import Criterion
from juryroom.scales import declared_scale, fold

RUBRICS = ("correctness", "discovery")


def read_rubric(name: str) -> list[Criterion]:
    name = fold(name)
    if name not in RUBRICS:
        raise JuryroomError(f"There is no rubric named {quoted(name)}. The rubrics are: {listed(RUBRICS)}.")
    rubric = tomllib.loads((files("juryroom_data") / "rubrics" / f"{name}.toml").read_text(encoding="utf-8"))
    return [
        Criterion(entry["name"], declared_scale(entry["scale"]), entry["description"], entry["levels"], name)
        for entry in rubric["criteria"]
    ]
