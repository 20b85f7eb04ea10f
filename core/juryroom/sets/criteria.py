"""Which scale an imported criterion is on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.files.ratings import RatingRow
from juryroom.scales import MOST_CATEGORIES, PAIRWISE, PASS_FAIL, Scale, declared_scale, fold, range_scale, read_number
from juryroom.store import members, ratings
from juryroom.store.database import Tables
from juryroom.store.members import StoredCriterion

_BLANKS = {"", "na", "n/a", "nan", "null", "-", "–"}
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_MOST_OFF_SCALE = 0.2
_SHORT_SCALE = 10
_ELSEWHERE = "Import under another name with --criterion, or into another set."


@dataclass(frozen=True)
class Settled:
    """`values` gives the stored value for each spelling in the file: None for a blank or one off the scale."""

    id: str
    name: str
    scale: Scale
    values: dict[str, str | None]
    notes: list[str]


def is_blank(value: str) -> bool:
    return fold(value) in _BLANKS


def default_name(rows: Sequence[RatingRow], stored: Sequence[StoredCriterion]) -> str:
    """The criterion of a file that names none."""
    if len(stored) > 1:
        names = listed(known.criterion.name for known in stored)
        raise JuryroomError(
            f"The file names no criterion, and the set has several: {names}. Name one with --criterion."
        )
    if stored:
        return stored[0].criterion.name
    if any(len(row.sides) == 2 for row in rows):
        return "preference"
    return "correct" if all(is_blank(row.value) or PASS_FAIL.read(row.value) for row in rows) else "score"


def settle(tables: Tables, set_id: str, name: str, rows: Sequence[RatingRow], declared: str | None) -> Settled:
    """Store the criterion with the scale that was declared, that it already has, or that its values imply."""
    known = next((c for c in members.criteria(tables, set_id) if fold(c.criterion.name) == fold(name)), None)
    earlier = ratings.values_used(tables, known.id) if known else []
    first_row = {row.value: row.number for row in reversed(rows)}
    spellings = [value for value in dict.fromkeys(row.value for row in rows) if not is_blank(value)]
    numbers = [number for value in (*spellings, *earlier) if (number := read_number(value)) is not None]
    pairs = {len(row.sides) == 2 for row in rows}
    declared = declared or next((row.scale for row in rows if row.scale), None)

    notes = []
    if declared:
        scale, inferred = declared_scale(declared, numbers), False
    elif known and (not known.inferred or all(known.criterion.scale.read(value) for value in spellings)):
        scale, inferred = known.criterion.scale, known.inferred
    else:
        _check_one_scale(name, rows)
        scale, inferred = PAIRWISE if True in pairs else _infer(name, [*earlier, *spellings], first_row), True
        notes.append(f"Inferred the scale of {name}: {scale}. If that is wrong, import again with --scale.")
    if pairs != {scale == PAIRWISE}:
        raise JuryroomError(
            f"{name} is on the scale {scale}. Pairs of answers need the scale pairwise and the columns agent_a, "
            "answer_a, agent_b and answer_b; single answers need another. Give each kind its own criterion."
        )
    if known and known.criterion.rubric and scale != known.criterion.scale:
        raise JuryroomError(f"The rubric puts {name} on the scale {known.criterion.scale}. {_ELSEWHERE}")

    values = {value: scale.read(value) for value in first_row}
    if off := [row for row in rows if values[row.value] is None and not is_blank(row.value)]:
        where = listed(f"row {row.number} ({quoted(row.value, 20)})" for row in off)
        found = f"{counted(len(off), 'value')} of {name} off its scale ({scale})"
        if len(off) > _MOST_OFF_SCALE * len(rows):
            raise JuryroomError(
                f"Nothing was stored: the file has {found}: {where}. Fix them, or declare the scale with --scale."
            )
        notes.append(f"Stored as no verdict: {found}: {where}.")
    return Settled(
        members.imported_criterion(tables, set_id, name, scale, inferred=inferred), name, scale, values, notes
    )


def check_stored(tables: Tables, settled: Settled) -> None:
    """Call after the import: a new scale may leave out only values that the file has replaced."""
    if off := [value for value in ratings.values_used(tables, settled.id) if settled.scale.read(value) != value]:
        raise JuryroomError(
            f"The set has other ratings or rulings of {settled.name} ({listed(off)}), which do not fit the scale "
            f"{settled.scale}. {_ELSEWHERE}"
        )


def _check_one_scale(name: str, rows: Sequence[RatingRow]) -> None:
    """Refuse to stretch a short scale over a code such as 99, or over a column that holds no ratings."""
    numbers = [(number, row) for row in rows if (number := read_number(row.value)) is not None]
    short = [number for number, _ in numbers if number <= _SHORT_SCALE]
    beyond = max(3 * max(short, default=0), _SHORT_SCALE)
    far = [row for number, row in numbers if number > beyond]
    if far and len(short) >= max(len(numbers) / 2, 3) and len(short) + len(far) == len(numbers):
        raise JuryroomError(
            f"Cannot tell the scale of {name}, so nothing was stored: most values are {_SHORT_SCALE} or less, but row "
            f"{far[0].number} has {quoted(far[0].value)} by {far[0].rater}. Declare the scale with --scale, "
            "or, if that column is no rater, name the raters with --raters."
        )


def _infer(name: str, values: Sequence[str], first_row: dict[str, int]) -> Scale:
    def refuse(value: str, why: str) -> JuryroomError:
        where = f"row {first_row[value]}" if value in first_row else "an earlier import"
        return JuryroomError(
            f"Cannot tell the scale of {name}, so nothing was stored: {where} has {quoted(value, 30)}, {why}. "
            "Fix it, or declare the scale with --scale."
        )

    if not values:
        raise JuryroomError(f"{name} has no values, so its scale is unknown. Declare it with --scale.")
    if all(PASS_FAIL.read(value) for value in values):
        return PASS_FAIL
    numbers = [number for value in values if (number := read_number(value)) is not None]
    words = [value for value in values if read_number(value) is None]
    if numbers and words:
        raise refuse(min(words, key=lambda word: PASS_FAIL.read(word) is not None), "and other values are numbers")
    if numbers:
        commas = [value for value in values if "," in value]
        if commas and all(_THOUSANDS.fullmatch(value) for value in commas):
            raise refuse(commas[0], "whose comma may mark decimals or thousands")
        low = min(*numbers, 1.0) if max(numbers) > 1 else min(*numbers, 0.0)
        return range_scale(float(low // 1), float(-(-max(*numbers, 1.0) // 1)), numbers)
    if {PASS_FAIL.read(word) for word in words} >= {"0", "1"}:
        raise refuse(next(word for word in words if not PASS_FAIL.read(word)), "and other values mean pass or fail")
    if scored := [word for word in words if re.match(r"\W?\d", word)]:
        raise refuse(scored[0], "which is not a plain number")
    categories = {fold(word): word for word in reversed(words)}
    if len(categories) > MOST_CATEGORIES:
        raise refuse(words[0], f"one of more than {MOST_CATEGORIES} different texts")
    return Scale("nominal", tuple(categories[key] for key in sorted(categories)))
