"""Compare two numbers, with their units, percentages and factors."""

import re
from dataclasses import dataclass
from fractions import Fraction

from juryroom.errors import JuryroomError, quoted
from juryroom.models.reader import units
from juryroom.models.reader.findings import Finding, Unclear
from juryroom.models.reader.numerals import FACTORS, Number

_TOLERANCE = re.compile(r"(\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})(e[+-]?\d{1,3})? ?(%)?", re.IGNORECASE)
_DECIMALS = re.compile(r"\.(\d{2,})")

Pairs = list[tuple[Fraction, Fraction]]


@dataclass(frozen=True)
class Tolerance:
    """`size` is a distance, or if `relative` a share of the reference."""

    written: str = ""
    size: Fraction = Fraction(0)
    relative: bool = False

    @classmethod
    def parse(cls, text: str | None) -> "Tolerance":
        if not (written := (text or "").strip()):
            return cls()
        if not (found := _TOLERANCE.fullmatch(written)):
            raise JuryroomError(
                f"{quoted(written)} is not a tolerance. Write a distance such as 0.01, or a share such as 1%."
            )
        return cls(written, Fraction(found[1] + (found[2] or "")) / (100 if found[3] else 1), bool(found[3]))

    @property
    def relation(self) -> str:
        return f"within {self.written} of" if self.size else "equal to"

    def allows(self, value: Fraction, target: Fraction) -> bool:
        return abs(value - target) <= (self.size * abs(target) if self.relative else self.size)

    def refuse_rounded(self, given: str, reference: str, distance: Fraction) -> None:
        """Without a tolerance, a difference due to rounding (0.33 for 1/3) gets no verdict."""
        places = [len(found[1]) for text in (given, reference) if (found := _DECIMALS.search(text))]
        if not self.written and places and distance <= Fraction(1, 2 * 10 ** min(places)):
            raise Unclear(
                f"The answer's {given} and the reference's {reference} differ only by rounding. "
                "To decide such cases, save a numeric judge with a tolerance."
            )


def compare(given: Number, reference: Number, asked: str, tolerance: Tolerance) -> Finding:
    gives, relation = f"The answer gives {given.written}, which", f"{tolerance.relation} {reference.written}"
    readings = [(form, *_readings(form, reference, asked)) for form in (given, *given.restated)]
    for form, sure, _ in readings:
        if any(tolerance.allows(*pair) for pair in sure):
            _refuse_other_noun(form, reference, asked)
            return Finding(True, f"The answer gives {form.written}, which is {relation}.")
    if any(tolerance.allows(*pair) for _, _, doubtful in readings for pair in doubtful):
        raise Unclear(f"{gives} is {relation} on only one of two ways to read them.")
    written = (given.written, reference.written)
    if given.unit in (None, reference.unit or given.unit) and all("/" in w or _DECIMALS.search(w) for w in written):
        tolerance.refuse_rounded(given.written, reference.written, abs(given.value - reference.value))
    return Finding(False, f"{gives} is not {relation}.")


def _refuse_other_noun(given: Number, reference: Number, asked: str) -> None:
    """Give no verdict on the right number with other words: "300 BC" for "300 ad", "5 more" for "5 fewer"."""
    said = f"{given.noun} {given.written} {asked}".casefold()
    wanted = reference.noun.casefold().split()
    if (given.noun or given.unit) and wanted and not all(word.removesuffix("s") in said for word in wanted):
        raise Unclear(f"The answer gives {given.written}, but may count something other than {quoted(reference.noun)}.")


def _readings(given: Number, reference: Number, asked: str) -> tuple[Pairs, Pairs]:
    """Pairs to compare, in the reference's unit. A match in the first list passes; in the second it is unclear."""
    value, target = given.value, reference.value
    if given.unit and reference.unit and given.unit != reference.unit:
        converted = units.convert(value, given.unit, reference.unit)
        if converted is None:
            return [], [(value, target)]
        # A right answer converted between miles and kilometres is rounded, so one within 2% is unclear.
        return [(converted, target)], [(target, target)] * (abs(converted - target) <= abs(target) / 50)
    sure, doubtful = [(value, target)], []
    # Two numbers with the same separator mean the same by it.
    if not (given.other and reference.other and ("," in given.written) == ("," in reference.written)):
        doubtful = [(given.other or value, target), (value, reference.other or target)]
    if given.unit and not reference.unit:
        named = units.asked_for(asked)
        priced = [units.NAMED["$"]] if re.search(r"\$\d", asked) else []
        in_asked = {units.convert(value, given.unit, unit) for unit in named or priced} - {None}
        if (named or in_asked) and value not in in_asked:
            return [], doubtful + sure + [(one, target) for one in in_asked if one is not None]
        doubtful += [(one, target) for one in in_asked if one is not None]
    if given.factor and not reference.factor:
        (sure if given.factor in asked.lower() else doubtful).append((value / FACTORS[given.factor], target))
    if reference.factor and not given.factor:
        (sure if reference.factor in asked.lower() else doubtful).append((value * FACTORS[reference.factor], target))
    if given.percent != reference.percent and 0 < abs(target if given.percent else value) <= 1:
        # A bare 0.5 is 50% unless the question asks for a percentage, and then it may be either.
        share = (value / 100 if given.percent else value * 100, target)
        if not re.search(r"%|per ?cent", asked, re.IGNORECASE):
            return [share], doubtful + sure
        (sure if abs(target if given.percent else value) < 1 else doubtful).append(share)
    return sure, doubtful
