"""Which criterion each imported rating is on, and which scale that criterion has."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from juryroom.domain.scales import (
    MOST_CATEGORIES,
    PAIRWISE,
    PASS_FAIL,
    Scale,
    declared_scale,
    fold,
    is_blank,
    range_scale,
    read_number,
)
from juryroom.errors import MOST_LISTED, JuryroomError, counted, listed, quoted
from juryroom.features.imports import modes
from juryroom.features.imports.options import Options
from juryroom.features.sets import rubrics
from juryroom.files.columns import Column, Rows, constant, either, recoded
from juryroom.files.ratings import Ratings
from juryroom.store import answers, members, ratings
from juryroom.store.database import Tables
from juryroom.store.members import StoredCriterion

MOST_CRITERIA = 500
CHECKLIST = "checklist"

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_MOST_OFF_SCALE = 0.2
_SHORT_SCALE = 10
_MET = {"met": "1", "satisfied": "1", "unmet": "0", "not met": "0", "unsatisfied": "0"}
_ELSEWHERE = "Import under another name with --criterion, or into another set."


@dataclass(frozen=True)
class FileCriterion:
    """A criterion that the file rates. `rescaled` is whether it had ratings on another scale before."""

    id: str
    name: str
    scale: Scale
    rescaled: bool
    notes: tuple[str, ...]


def store_criteria(
    tables: Tables, set_id: str, given: Ratings, options: Options
) -> tuple[Column[FileCriterion], Column[str | None]]:
    """Store the file's criteria. Returns each row's, and its value as stored: None if blank or off the scale."""
    names = _spelled(given, options.criterion)
    pointed = given.items.point.where(bool)
    if pointed.any() and options.rubric is None:
        names = either(pointed & ~names.where(bool), constant(CHECKLIST, len(names)), names)
    if options.rubric is not None:
        names = _in_rubric(tables, set_id, names, options.rubric)
    elif "" in names.values:
        unnamed = given.take(~names.where(bool)) if len(names.values) > 1 else given
        default = _default_name(unnamed, members.criteria(tables, set_id), answers.with_points(tables, set_id))
        names = names.map(lambda name: name or default)
    if len(names.values) > MOST_CRITERIA:
        raise JuryroomError(f"{given.items.source} has more than {MOST_CRITERIA} criteria. Check that column.")
    order = np.argsort(names.codes, kind="stable")
    ends = np.cumsum([0, *np.bincount(names.codes)])
    stored = []
    values: list[str | None] = []
    codes = np.zeros(len(given), dtype=np.intp)
    scales = _declared(options.scale, names.values)
    for own, (start, end) in zip(names.values, pairwise(ends), strict=True):
        flag = "--scale" if len(names.values) == 1 else f"--scale {shlex.quote(f'{own}=SCALE')}"
        rows = order[start:end]
        criterion, verdicts = _store_criterion(tables, set_id, own, given, rows, scales.get(fold(own)), flag)
        stored.append(criterion)
        codes[rows] = verdicts.codes + len(values)
        values += verdicts.values
    return names.replaced(stored), recoded(values, codes)


def check_stored(tables: Tables, criterion: FileCriterion) -> None:
    """Call after the import: a new scale may leave out only values that the file has replaced."""
    used = ratings.values_used(tables, criterion.id) if criterion.rescaled else []
    if off := [value for value in used if criterion.scale.read(value) != value]:
        raise JuryroomError(
            f"The set has other ratings or rulings of {criterion.name} ({listed(off)}), which do not fit the scale "
            f"{criterion.scale}. {_ELSEWHERE}"
        )


def _declared(text: str | None, names: Sequence[str]) -> dict[str, str | None]:
    """A scale for all criteria, or `fluency=1-5; safe=pass/fail` for those named."""
    if not text or not re.match(r"[^,<;=]+=", text):
        return dict.fromkeys(map(fold, names), text)
    given = [part.rpartition("=") for part in text.split(";") if part.strip()]
    if unknown := [quoted(name) for name, _, _ in given if fold(name) not in map(fold, names)]:
        raise JuryroomError(f"The file has no criterion {listed(unknown)}. It has: {listed(names)}.")
    return {fold(name): scale.strip() for name, _, scale in given}


def _spelled(given: Ratings, name: str | None) -> Column[str]:
    """Each row's criterion under its first spelling, or `name`; empty if neither is given."""
    first = {fold(spelling): spelling for spelling in reversed(given.criterion.values)}
    if name and len(first) > 1:
        raise JuryroomError(f"The file names its own criteria ({listed(first.values())}). Leave out --criterion.")
    return given.criterion.map(lambda spelling: name or first[fold(spelling)])


def _in_rubric(tables: Tables, set_id: str, spelled: Column[str], rubric_name: str) -> Column[str]:
    """The set's names for the rubric's criteria, as they stand in its newest version."""
    rubric = rubrics.find(tables, rubric_name)
    criteria = {fold(criterion.name): criterion for criterion in rubric.criteria}
    if len(criteria) == 1:
        criteria[""] = rubric.criteria[0]

    def stored_name(spelling: str) -> str:
        if fold(spelling) not in criteria:
            problem = f"has no criterion {quoted(spelling)}" if spelling else "has several criteria"
            own = listed(criterion.name for criterion in rubric.criteria)
            raise JuryroomError(f"The rubric {rubric.name} {problem}. Name one of {own} with --criterion.")
        members.rubric_criterion(tables, set_id, criteria[fold(spelling)])
        return members.criterion_names(tables, set_id, [criteria[fold(spelling)]])[0]

    return spelled.map(stored_name)


def _default_name(given: Ratings, stored: Sequence[StoredCriterion], checklists: Collection[str]) -> str:
    stored = [known for known in stored if not known.criterion.is_failure_mode]
    stored = [known for known in stored if known.id not in checklists and not known.criterion.each_point]
    if len(stored) > 1:
        names = listed(known.criterion.name for known in stored)
        raise JuryroomError(
            f"The file names no criterion, and the set has several: {names}. Name one with --criterion."
        )
    if stored:
        return stored[0].criterion.name
    if given.items.pair.any():
        return "preference"
    return "correct" if all(is_blank(value) or PASS_FAIL.read(value) for value in given.value.values) else "score"


def _store_criterion(
    tables: Tables, set_id: str, name: str, given: Ratings, rows: Rows, declared: str | None, flag: str
) -> tuple[FileCriterion, Column[str | None]]:
    """Store the criterion with the scale that was declared, that it already has, or that its values imply."""
    in_file = next(filter(None, given.scale.take(rows).values), None)
    if meaning := modes.meaning_in(declared or in_file, name):
        name, declared, in_file = modes.store(tables, set_id, name, meaning), None, None
    known = next((c for c in members.criteria(tables, set_id) if fold(c.criterion.name) == fold(name)), None)
    earlier = ratings.values_used(tables, known.id) if known else []
    values, lines = given.value.take(rows), given.items.numbers[rows]
    spellings = [value for value in values.values if not is_blank(value)]
    numbers = {value: number for value in (*earlier, *spellings) if (number := read_number(value)) is not None}
    pairs = {bool(given.items.pair[rows].any()), bool(given.items.pair[rows].all())}
    # One log gave partial credit and the next did not: the wider scale stays.
    wider = known and in_file == PASS_FAIL.kind and known.criterion.scale == Scale("numeric", PASS_FAIL.values)
    declared = declared or (None if wider else in_file)

    if _is_checklist(
        tables, set_id, name, given, rows, known if earlier or (known and known.criterion.rubric) else None
    ):
        if declared and declared_scale(declared, numbers.values()) != PASS_FAIL:
            raise JuryroomError(f"A point of a checklist is met or not, so {name} must have the scale pass/fail.")
        declared = PASS_FAIL.kind
        values = values.map(lambda value: _MET.get(fold(value), value))

    notes = []
    if declared:
        scale, inferred = declared_scale(declared, numbers.values()), False
    elif known and (not known.inferred or all(known.criterion.scale.read(value) for value in spellings)):
        scale, inferred = known.criterion.scale, known.inferred
    else:
        each = np.array([numbers.get(value, np.nan) for value in values.values])[values.codes]
        _check_one_scale(name, given, rows, each, flag)
        first_row = dict(zip(values.values, lines[values.firsts].tolist(), strict=True))
        scale = PAIRWISE if True in pairs else _infer(name, [*earlier, *spellings], numbers, first_row, flag)
        inferred = True
        notes.append(f"Inferred the scale of {name}: {scale}. If that is wrong, import again with {flag}.")
    if pairs != {scale == PAIRWISE}:
        raise JuryroomError(
            f"{name} is on the scale {scale}. Pairs of answers need the scale pairwise and the columns agent_a, "
            "answer_a, agent_b and answer_b; single answers need another. Give each kind its own criterion."
        )
    if known and known.criterion.rubric and scale != known.criterion.scale:
        raise JuryroomError(f"The rubric puts {name} on the scale {known.criterion.scale}. {_ELSEWHERE}")

    verdicts = values.map(scale.read)
    if len(off := np.flatnonzero(verdicts.where(lambda one: one is None) & ~values.where(is_blank))):
        where = listed([f"row {lines[row]} ({quoted(values[row], 20)})" for row in off[:MOST_LISTED]], len(off))
        found = f"{counted(len(off), 'value')} of {name} off its scale ({scale})"
        if len(off) > _MOST_OFF_SCALE * len(rows):
            raise JuryroomError(
                f"Nothing was stored: the file has {found}: {where}. Fix them, or declare the scale with {flag}."
            )
        notes.append(f"Stored as no verdict: {found}: {where}.")
    criterion_id = members.imported_criterion(tables, set_id, name, scale, inferred=inferred)
    rescaled = known is not None and scale != known.criterion.scale
    return FileCriterion(criterion_id, name, scale, rescaled, tuple(notes)), verdicts


def _is_checklist(
    tables: Tables, set_id: str, name: str, given: Ratings, rows: Rows, known: StoredCriterion | None
) -> bool:
    """Refuses verdicts on points and on whole answers under one criterion, which no score could combine."""
    kinds = {bool(point) for point in given.items.point.take(rows).values}
    if known:
        kinds.add(known.criterion.each_point or known.id in answers.with_points(tables, set_id))
    if len(kinds) > 1:
        raise JuryroomError(
            f"{name} would have verdicts both on a checklist's points and on whole answers. Fill the point column in "
            "each of its rows, or give each kind its own criterion."
        )
    return True in kinds


def _check_one_scale(name: str, given: Ratings, rows: Rows, numbers: NDArray[np.float64], flag: str) -> None:
    """Refuse to stretch a short scale over a code such as 99, or over a column that holds no ratings."""
    # A rule's metric, such as a difference in BLEU, has any range and no codes.
    if given.kind.take(rows).values == ["rule"]:
        return
    numbers = np.abs(numbers)
    count, short = np.count_nonzero(~np.isnan(numbers)), numbers[numbers <= _SHORT_SCALE]
    far = rows[numbers > max(3 * short.max(initial=0), _SHORT_SCALE)]
    if len(far) and len(short) >= max(count / 2, 3) and len(short) + len(far) == count:
        raise JuryroomError(
            f"Cannot tell the scale of {name}, so nothing was stored: most values are {_SHORT_SCALE} or less, but row "
            f"{given.items.numbers[far[0]]} has {quoted(given.value[far[0]])} by {given.rater[far[0]]}. Declare the "
            f"scale with {flag}, or, if that column is no rater, name the raters with --raters."
        )


def _infer(
    name: str, values: Sequence[str], read: Mapping[str, float], first_row: Mapping[str, int], flag: str
) -> Scale:
    def refuse(value: str, why: str) -> JuryroomError:
        where = f"row {first_row[value]}" if value in first_row else "an earlier import"
        return JuryroomError(
            f"Cannot tell the scale of {name}, so nothing was stored: {where} has {quoted(value, 30)}, {why}. "
            f"Fix it, or declare the scale with {flag}."
        )

    if not values:
        raise JuryroomError(f"{name} has no values, so its scale is unknown. Declare it with {flag}.")
    if all(PASS_FAIL.read(value) for value in values):
        return PASS_FAIL
    numbers, words = list(read.values()), [value for value in values if value not in read]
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
