"""A question's checklist in one cell: a list of texts or of objects, or lines with an optional signed weight."""

import json
import re
from collections.abc import Mapping, Sequence

from juryroom.domain.records import Point
from juryroom.domain.scales import read_number, write_number
from juryroom.errors import JuryroomError, quoted
from juryroom.files import limits
from juryroom.files.cells import plain, split_list, structured, to_text
from juryroom.files.tables import Table, plain_name

NAMES = ("checklist", "rubrics", "rubric")

_TEXTS = ("criterion", "text", "criteria", "requirement", "point", "item", "question")
_WEIGHTS = ("points", "weight")
_NUMBER = r"\d+(?:[.,]\d+)?(?:e[+-]?\d+)?"
_SIGNED = rf"[+−–-]{_NUMBER}"
_POINTS = r"(?: ?(?:points?|pts?))"
_BULLET = re.compile(r"(?:[-*•] +)?(?:\[[ xX]?\]|[☐☑✓]) *|[-*•–] +")
_NUMBERED = re.compile(r"\d{1,3}[.)] +")
_WEIGHED = (
    re.compile(rf"(?P<weight>{_SIGNED})(?:{_POINTS}?:\s*|\s+)(?P<text>.+)"),
    re.compile(rf"[(\[](?P<weight>{_SIGNED}|{_NUMBER}(?={_POINTS})){_POINTS}?[)\]]:?\s*(?P<text>.+)"),
    re.compile(rf"(?P<text>.*\S) [(\[](?P<weight>{_SIGNED}|{_NUMBER}(?={_POINTS})){_POINTS}?[)\]]\.?"),
)
# "3: mostly right" and "Score 5 = …" describe the levels of a scale.
_LEVEL = re.compile(r"(?i)(?:(?:score|level|rating|grade)(?: of)? \d+\b|\d+(?: ?points?)? ?[:=]|\d+ [-–] |pass:|fail:)")


def checklist_text(points: Sequence[Point]) -> str:
    """A line for each point, or JSON where lines would not read back the same."""
    lines = "\n".join(
        f"{'-' if one.weight < 0 else '+'}{write_number(abs(float(one.weight)))} {one.text}" for one in points
    )
    return checklist_json(points) if any("\n" in one.text for one in points) else lines


def checklist_json(points: Sequence[Point]) -> str:
    return json.dumps([one._asdict() for one in points], ensure_ascii=False) if points else ""


def typed_cell(value: object) -> str:
    """A typed list as JSON, which keeps its texts from being read as lines."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple):
        return to_text(value)
    entries = [one._asdict() if isinstance(one, Point) else one for one in value]
    return json.dumps(entries, ensure_ascii=False, default=str) if entries else ""


def read_checklist(cell: str) -> tuple[Point, ...]:
    """A refusal continues "row 7"."""
    entries = _entries(cell)
    if len(entries) > limits.MOST_POINTS:
        raise JuryroomError(f"has a checklist of more than {limits.MOST_POINTS:,} points")
    typed = isinstance(structured(cell), list)
    points = tuple(_entry(one) if typed else _line(str(one)) for one in entries)
    seen = set()
    for point in points:
        if plain(point.text) in seen:
            raise JuryroomError(f"has the point {quoted(point.text)} twice in its checklist; keep one")
        seen.add(plain(point.text))
    return points


def with_checklist(table: Table) -> Table:
    """A column named `rubric` often holds a rubric's name, or the levels of a scale. It must look like a checklist."""
    if "checklist" not in table or table.chosen("checklist") or plain_name(table.header("checklist")) == "checklist":
        return table
    cells, header = [cell for cell in table.column("checklist").values if cell], table.header("checklist")
    if any(map(_shows_points, cells)) and not any(map(_shows_no_points, cells)):
        return table
    note = f"{quoted(header)} does not look like a checklist. If it is one, add --column {header}=checklist."
    return table.with_roles({table.roles.index("checklist"): ""}).noting(*[note] if cells else [])


def _entries(cell: str) -> Sequence[object]:
    if isinstance(value := structured(cell), list):
        return [one for one in value if one is not None and (not isinstance(one, str) or one.strip())]
    if value is not None or re.match(r"\[\s*[{\"']", cell):
        raise JuryroomError("has a checklist that is neither a list in valid JSON nor a point on each line")
    lines = [line.strip() for line in cell.split("\n") if line.strip()]
    return split_list(cell) if len(lines) == 1 and not _weighed(lines[0]) else lines


def _weighed(line: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(line) for pattern in _WEIGHED)), None)


def _unmarked(line: str) -> str:
    mark = _BULLET.match(line) or _NUMBERED.match(line)
    return line[mark.end() :] if mark and line[mark.end() :] else line


def _line(line: str) -> Point:
    line = _unmarked(line)
    return Point(found["text"].strip(), _weight(found["weight"])) if (found := _weighed(line)) else Point(line)


def _weight(given: object) -> float:
    if (weight := read_number(to_text(given).replace("–", "-"))) is None:
        raise JuryroomError(f"has the weight {quoted(to_text(given))} in its checklist, which is not a number")
    return weight


def _text_of(entry: Mapping[str, object]) -> str:
    # Beside a score or points, a description is of a scale's level.
    names = (*_TEXTS, "description") if entry.get("weight") is not None else _TEXTS
    return next((to_text(entry[name]) for name in names if entry.get(name)), "")


def _lowered(entry: Mapping[object, object]) -> dict[str, object]:
    return {plain_name(str(name)): value for name, value in entry.items()}


def _entry(entry: object) -> Point:
    if not isinstance(entry, Mapping):
        if isinstance(entry, list):
            raise JuryroomError('has a list inside its checklist; write a point as {"text": …, "weight": …}')
        return Point(to_text(entry))
    fields = _lowered(entry)
    if not (text := _text_of(fields) or to_text(fields.get("description"))):
        raise JuryroomError('has a point with no "text" or "criterion" in its checklist')
    return Point(text, _weight(next((fields[name] for name in _WEIGHTS if fields.get(name) is not None), 1)))


def _shows_points(cell: str) -> bool:
    lines = cell.split("\n")
    marked = all(_BULLET.match(line) or _weighed(_unmarked(line)) for line in map(str.strip, lines) if line)
    return isinstance(structured(cell), list) or marked


def _shows_no_points(cell: str) -> bool:
    if not _shows_points(cell):
        return True
    entries = value if isinstance(value := structured(cell), list) else cell.split("\n")
    objects = [_lowered(one) for one in entries if isinstance(one, Mapping)]
    levels = [one for one in entries if isinstance(one, str) and _LEVEL.match(_unmarked(one.strip()))]
    return len(levels) > 1 or any(not _text_of(one) or one.keys() & {"levels", "scale"} for one in objects)
