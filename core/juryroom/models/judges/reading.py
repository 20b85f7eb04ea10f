"""Read a judge's reply in the way that the judge states. Every verdict found must be the same, or there is none."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from juryroom.domain.scales import PAIRWISE, PASS_FAIL, Scale, fold, read_number, write_number
from juryroom.errors import JuryroomError, quoted
from juryroom.models import rules
from juryroom.models.judges.replies import read_verdict
from juryroom.models.reader.thoughts import without_thoughts
from juryroom.models.specs import ModelSpec

_OBJECT = re.compile(r'\{\s*"')
# Each try at a broken object may read to the reply's end.
_MOST_OBJECTS = 200
_TOO_MANY = "too many objects to read"
_HEALTHBENCH_FIELD = "criteria_met"


class _Pairs(list[tuple[str, object]]):
    """A JSON object that keeps each value of a repeated key."""


def read(judge: ModelSpec, reply: str, scale: Scale) -> str | None:
    """The stored value."""
    mapping = verdict_map(judge.verdict_map or "")
    text, field = without_thoughts(reply), judge.verdict_field
    if not (field or judge.verdict_pattern or mapping):
        # HealthBench's explanation is free text, which may hold words that read as another verdict.
        if not (judge.template and scale == PASS_FAIL and _in_json(text, _HEALTHBENCH_FIELD)):
            return read_verdict(reply, scale)
        field = _HEALTHBENCH_FIELD
    found = _in_json(text, field) if field else [text]
    if judge.verdict_pattern:
        found = [match for one in found for match in _matches(judge.verdict_pattern, one)]
    elif not field and _key(text) not in mapping:
        found = [read_verdict(reply, Scale("nominal", tuple(mapping))) or ""]
    values = {_on_scale(one, mapping, scale) for one in found}
    return values.pop() if len(values) == 1 else None


def verdict_map(written: str) -> dict[str, str]:
    """From `GOOD=pass, BAD=fail` or a JSON object. The keys are folded."""
    pairs = [entry.rpartition("=")[::2] for entry in re.split(r"[,\n]", written) if entry.strip()]
    with suppress(ValueError, RecursionError):
        if isinstance(given := json.loads(written), Mapping):
            pairs = [(key, _as_text(value)) for key, value in given.items()]
    mapping = {_key(key): value.strip() for key, value in pairs}
    if len(mapping) < len(pairs) or not all([*mapping, *mapping.values()]):
        raise JuryroomError(
            "Write verdict_map as what the judge says and what that means, once each: GOOD=pass,BAD=fail."
        )
    return mapping


def check(judge: ModelSpec, scale: Scale | None = None) -> None:
    """Refuse a way of reading that is malformed, or that gives a verdict off the `scale`."""
    if judge.verdict_pattern:
        rules.compile_pattern(judge.verdict_pattern)
    for value in verdict_map(judge.verdict_map or "").values():
        if scale and scale.read(value) is None:
            raise JuryroomError(
                f"The verdict_map of {judge.name} gives {quoted(value)}, which is off the scale ({scale})."
            )


def _key(text: str) -> str:
    return fold(text) if (number := read_number(text.strip())) is None else write_number(number)


def _on_scale(found: str, mapping: Mapping[str, str], scale: Scale) -> str | None:
    """With a map, what it does not list is no verdict: the map may turn the usual words round."""
    if mapping:
        return scale.read(mapping.get(_key(found), ""))
    if scale == PAIRWISE and (label := re.fullmatch(r"\[*([ABC<>= ]{1,6})\]*", found.strip())):
        return read_verdict(f"[[{label[1]}]]", scale)
    return scale.read(found.strip())


def _matches(pattern: str, text: str) -> list[str]:
    compiled = rules.compile_pattern(pattern)
    with suppress(TimeoutError, MemoryError):
        found = compiled.finditer(text, timeout=rules.PATTERN_SECONDS, concurrent=True)
        return [said for match in found if (said := match[compiled.groups])]
    return []


def _in_json(text: str, path: str) -> list[str]:
    """The values at a path such as `result.grade` or `scores.0`, in each JSON object of the text."""
    values = list(_objects(text))
    for step in path.removeprefix("$.").split("."):
        values = [inner for value in values for inner in _children(value, step)]
    return list(map(_as_text, values))


def _objects(text: str) -> Iterator[object]:
    decoder, place = json.JSONDecoder(object_pairs_hook=_Pairs, strict=False), 0
    for _ in range(_MOST_OBJECTS):
        if not (start := _OBJECT.search(text, place)):
            return
        try:
            value, place = decoder.raw_decode(text, start.start())
            yield value
        except (ValueError, RecursionError) as error:
            # What lies inside a broken object is not the reply's own top level.
            place = max(getattr(error, "pos", len(text)), start.end())
    yield _TOO_MANY


def _children(value: object, step: str) -> list[object]:
    if value is _TOO_MANY:
        return [value]
    if isinstance(value, _Pairs):
        return [inner for key, inner in value if key == step]
    return value[int(step) : int(step) + 1] if isinstance(value, list) and step.isdecimal() else []


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
