"""Rubrics as plain data and as TOML or JSON files, and the built-in ones."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import NotRequired, TypedDict

from juryroom.domain.records import Anchor, Criterion, Rubric
from juryroom.domain.scales import PAIRWISE, PASS_FAIL, Scale, declared_scale, fold
from juryroom.errors import JuryroomError, quoted, refuse_rows
from juryroom.files import formats, limits, writers
from juryroom.files.cells import to_text
from juryroom.files.formats import Source
from juryroom.files.in_memory import InMemory
from juryroom.files.tables import Record
from juryroom.files.text import decode

RUBRICS = ("correctness", "discovery", "pairwise", "faithfulness", "checklist", "rating")
MOST_CRITERIA = 20


class CriterionEntry(TypedDict):
    """A criterion as a rubric file has it."""

    name: str
    scale: str
    description: str
    levels: dict[str, str]
    anchors: list[dict[str, str]]
    each_point: NotRequired[bool]
    needs_passages: NotRequired[bool]


def read_rubric(name: str) -> list[Criterion]:
    """A built-in rubric."""
    text = (files("juryroom_data") / "rubrics" / f"{name}.toml").read_text(encoding="utf-8")
    return [_criterion(name, entry) for entry in tomllib.loads(text)["criteria"]]


def read_file(source: Source, encoding: str | None = None) -> tuple[str, list[Record]]:
    """The rubric's name, which is the file's unless it gives one, and its criteria as `from_entries` takes them.

    A data frame or a list has a row for each criterion, and no name.
    """
    if isinstance(loaded := formats.load_any(source), InMemory):
        rows = (record.items() for _, record in loaded.records())
        return "", [{field: value for field, value in row if value is not None} for row in rows]
    name, extension, data = loaded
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
    return to_text(content.get("name")) or Path(name).stem, content["criteria"]


def write_file(rubric: Rubric, out: writers.Out, *, force: bool = False) -> None:
    import tomlkit

    content = {"name": rubric.name, "criteria": to_entries(rubric.criteria)}
    with writers.opened(out, (".toml", ".json"), force=force) as (file, extension):
        text = tomlkit.dumps(content) if extension == ".toml" else json.dumps(content, ensure_ascii=False, indent=1)
        file.write(text.encode())


def to_entries(criteria: Sequence[Criterion]) -> list[CriterionEntry]:
    return [_entry(criterion) for criterion in criteria]


def _entry(criterion: Criterion) -> CriterionEntry:
    label = criterion.scale.label
    entry: CriterionEntry = {
        "name": criterion.name,
        "scale": criterion.scale.exact_declaration,
        "description": criterion.description,
        "levels": {label(value): meaning for value, meaning in criterion.levels.items()},
        "anchors": [
            {part: text for part, text in asdict(anchor).items() if text} | {"value": label(anchor.value)}
            for anchor in criterion.anchors
        ],
    }
    if criterion.each_point:
        entry["each_point"] = True
    if criterion.needs_passages:
        entry["needs_passages"] = True
    return entry


def from_entries(rubric: str, entries: object) -> list[Criterion]:
    from juryroom.files.rubric_schema import validated

    if not isinstance(entries, list | tuple) or not 1 <= len(entries) <= MOST_CRITERIA:
        raise JuryroomError(f"A rubric is a list of 1 to {MOST_CRITERIA} criteria.")
    criteria: dict[str, Criterion] = {}
    problems = []
    for place, entry in enumerate(entries, start=1):
        try:
            criterion = _criterion(rubric, validated(entry))
            if criteria.setdefault(fold(criterion.name), criterion) is not criterion:
                raise JuryroomError(f"Another criterion is named {quoted(criterion.name)}.")
        except JuryroomError as problem:
            problems.append(f"criterion {place}: {problem}")
    refuse_rows(f"The rubric {quoted(rubric)}", problems)
    return list(criteria.values())


def _criterion(rubric: str, entry: Record) -> Criterion:
    """From an entry of the right shape. Its levels and anchors must also be on its scale."""
    scale = declared_scale(entry["scale"])
    described = [(_on(scale, value, "level"), meaning) for value, meaning in entry.get("levels", {}).items() if meaning]
    if len(dict(described)) < len(described):
        raise JuryroomError("One of its levels is described twice.")
    anchors = [
        Anchor(**one | {"value": _on(scale, one["value"], "anchor's value")}) for one in entry.get("anchors", ())
    ]
    if any(bool(anchor.other_answer) != (scale == PAIRWISE) for anchor in anchors):
        raise JuryroomError("An anchor on a pairwise scale needs an other_answer, and no other anchor has one.")
    each_point, needs_passages = entry.get("each_point", False), entry.get("needs_passages", False)
    if each_point and scale != PASS_FAIL:
        raise JuryroomError("A checklist's point is met or not, so each_point needs the scale pass/fail.")
    words = entry["description"], dict(described), rubric
    return Criterion(entry["name"], scale, *words, tuple(anchors), each_point, needs_passages)


def _on(scale: Scale, value: object, what: str) -> str:
    if (read := scale.read(to_text(value))) is None:
        raise JuryroomError(f"The {what} {quoted(to_text(value))} is not on its scale ({scale}).")
    return read
