"""Measured values as spreadsheets show them: grouped, with either decimal mark, a currency or a percent sign."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from juryroom.domain.scales import PASS_FAIL, fold, read_number

TOTALS = frozenset({"total", "totals", "grand total", "subtotal", "sum", "average", "mean", "overall"})

_UNIT = re.compile(r"^([+-]?)([$€£¥₹]) ?| ?([$€£¥₹%])$")
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{other} '’])\d{{3}}(\1\d{{3}})*([{mark}]\d+)?")
    for mark, other in (".,", ",.")
}


class Amount(NamedTuple):
    """The number if the decimal mark is a `point`, and if it is a `comma`. A `word` is a pass or a fail."""

    point: float | None
    comma: float | None
    unit: str = ""
    word: bool = False

    @property
    def readings(self) -> set[float]:
        return {number for number in (self.point, self.comma) if number is not None}

    def under(self, marks: set[str]) -> float | None:
        """None if it reads in two ways, and the `marks` that the file shows do not settle which."""
        if len(self.readings) < 2:
            return min(self.readings, default=None)
        if not marks:
            # With nothing to go by 1.250 has a decimal point, but 1,250 could be either.
            return min(self.readings, key=abs) if self.point == min(self.readings, key=abs) else None
        return None if len(marks) > 1 else self.point if "." in marks else self.comma


def read_amount(cell: str) -> Amount:
    text = fold(cell).replace("−", "-")
    unit = (found[2] or found[3]) if (found := _UNIT.search(text)) else ""
    text, numbers = _UNIT.sub(r"\1", text, count=1), []
    for mark, other in (".,", ",."):
        plain = text.replace(grouped[1], "") if (grouped := _GROUPED[mark].fullmatch(text)) else text
        number = None if other in plain else read_number(plain)
        numbers.append(number / 100 if number and unit == "%" else number)
    if numbers == [None, None] and (verdict := PASS_FAIL.read(cell)) is not None:
        return Amount(float(verdict), float(verdict), word=True)
    return Amount(numbers[0], numbers[1], unit)


def marks_shown(amounts: Iterable[Amount]) -> set[str]:
    """The decimal marks of the amounts that read in only one way."""
    return {"," if one.point is None else "." for one in amounts if (one.point is None) != (one.comma is None)}
