"""Rubrics as plain data and as TOML or JSON files, and the built-in ones."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomlkit

from juryroom.domain.records import Anchor, Criterion
from juryroom.domain.scales import PAIRWISE, Scale, declared_scale, fold
from juryroom.errors import JuryroomError, listed, quoted, refuse_rows
from juryroom.files import formats, limits, writers
from juryroom.files.cells import text_of, to_cell
from juryroom.files.formats import Source
from juryroom.files.text import decode

RUBRICS = ("correctness", "discovery", "pairwise")
MOST_CRITERIA = 20
MOST_ANCHORS = 50
LONGEST_NAME = 60

_PARTS = ("name", "scale", "description", "levels", "anchors")


def read_rubric(name: str) -> list[Criterion]:
    """A built-in rubric."""
    text = (files("juryroom_data") / "rubrics" / f"{name}.toml").read_text(encoding="utf-8")
    return from_entries(name, tomllib.loads(text)["criteria"])


def read_file(source: Source, encoding: str | None = None) -> tuple[str, Any]:
    """The rubric's name, which is the file's unless it gives one, and its criteria as `from_entries` takes them."""
    name, extension, data = formats.load(source)
    try:
        content = (json.loads if extension == ".json" else tomllib.loads)(decode(name, data, encoding))
    except ValueError as error:
        raise JuryroomError(f"{name} is not a rubric in TOML or JSON ({error}). Fix it and try again.") from error
    except RecursionError:
        raise limits.deep_nesting(name, 1) from None
    if not isinstance(content, dict) or "criteria" not in content:
        raise JuryroomError(
            f"{name} has no criteria. `juryroom export rubric OUT.toml --name discovery` writes an example."
        )
    return _text(content.get("name")) or Path(name).stem, content["criteria"]


def write_file(name: str, criteria: Sequence[Criterion], out: writers.Out, *, force: bool = False) -> None:
    content = {"name": name, "criteria": to_entries(criteria)}
    with writers.opened(out, (".toml", ".json"), force=force) as (file, extension):
        text = tomlkit.dumps(content) if extension == ".toml" else json.dumps(content, ensure_ascii=False, indent=1)
        file.write(text.encode())


def to_entries(criteria: Sequence[Criterion]) -> list[dict[str, Any]]:
    return [
        {
            "name": criterion.name,
            "scale": criterion.scale.exact_declaration,
            "description": criterion.description,
            "levels": {criterion.scale.label(value): meaning for value, meaning in criterion.levels.items()},
            "anchors": [
                {part: text for part, text in asdict(anchor).items() if text}
                | {"value": criterion.scale.label(anchor.value)}
                for anchor in criterion.anchors
            ],
        }
        for criterion in criteria
    ]


def from_entries(rubric: str, entries: object) -> list[Criterion]:
    if not isinstance(entries, list | tuple) or not 1 <= len(entries) <= MOST_CRITERIA:
        raise JuryroomError(f"A rubric is a list of 1 to {MOST_CRITERIA} criteria.")
    criteria: dict[str, Criterion] = {}
    problems = []
    for place, entry in enumerate(entries, start=1):
        try:
            criterion = _criterion(rubric, _parts(entry, _PARTS))
            if criteria.setdefault(fold(criterion.name), criterion) is not criterion:
                raise JuryroomError(f"Another criterion is named {quoted(criterion.name)}.")
        except JuryroomError as problem:
            problems.append(f"criterion {place}: {problem}")
    refuse_rows(f"The rubric {quoted(rubric)}", problems)
    return list(criteria.values())


def _criterion(rubric: str, entry: Mapping[str, Any]) -> Criterion:
    name, description = " ".join(_text(entry.get("name")).split()), _text(entry.get("description"))
    if not fold(name) or len(name) > LONGEST_NAME:
        raise JuryroomError(f"It needs a name of 1 to {LONGEST_NAME} letters.")
    if not description:
        raise JuryroomError("It needs a description: the question that a rater is to answer.")
    scale = declared_scale(_text(entry.get("scale")))
    described, examples = entry.get("levels") or {}, entry.get("anchors") or []
    if not isinstance(described, Mapping):
        raise JuryroomError("Its levels must give a description for each value.")
    levels = {_on(scale, value, "level"): _text(meaning) for value, meaning in described.items() if _text(meaning)}
    if len(levels) < sum(bool(_text(meaning)) for meaning in described.values()):
        raise JuryroomError("One of its levels is described twice.")
    if not isinstance(examples, list | tuple) or len(examples) > MOST_ANCHORS:
        raise JuryroomError(f"Its anchors must be a list of at most {MOST_ANCHORS} examples.")
    return Criterion(name, scale, description, levels, rubric, tuple(_anchor(scale, one) for one in examples))


def _anchor(scale: Scale, entry: object) -> Anchor:
    given = {part: _text(text) for part, text in _parts(entry, [field.name for field in fields(Anchor)]).items()}
    if not given.get("answer"):
        raise JuryroomError("Each anchor needs an answer.")
    if bool(given.get("other_answer")) != (scale == PAIRWISE):
        raise JuryroomError("An anchor on a pairwise scale needs an other_answer, and no other anchor has one.")
    return Anchor(**given | {"value": _on(scale, given.get("value"), "anchor's value")})


def _parts(entry: object, allowed: Sequence[str]) -> dict[str, Any]:
    if not isinstance(entry, Mapping):
        raise JuryroomError(f"Give its parts by name: {listed(allowed)}.")
    parts = {fold(str(part)).replace(" ", "_"): value for part, value in entry.items()}
    if unknown := [quoted(part) for part in parts if part not in allowed]:
        raise JuryroomError(f"{listed(unknown)} is none of {listed(allowed)}.")
    return parts


def _on(scale: Scale, value: object, what: str) -> str:
    if (read := scale.read(_text(value))) is None:
        raise JuryroomError(f"The {what} {quoted(_text(value))} is not on its scale ({scale}).")
    return read


def _text(value: object) -> str:
    return text_of(to_cell(value))
