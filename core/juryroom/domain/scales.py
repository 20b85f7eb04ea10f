"""Scales: the values that a verdict may take, and how people spell them."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, get_args

from juryroom.errors import JuryroomError, quoted

Kind = Literal["pass/fail", "nominal", "ordinal", "numeric", "pairwise"]
KINDS = get_args(Kind)

MOST_ORDINAL_LEVELS = 11
MOST_CATEGORIES = 50

_PASS_WORDS = ("1", "pass", "passed", "yes", "y", "true", "correct", "right")
_FAIL_WORDS = ("0", "fail", "failed", "no", "n", "false", "incorrect", "wrong")
_SPELLINGS: dict[str, dict[str, str]] = {
    "pass/fail": dict.fromkeys(_PASS_WORDS, "1") | dict.fromkeys(_FAIL_WORDS, "0"),
    "pairwise": {"a": "A", "model_a": "A", "b": "B", "model_b": "B", "tie": "tie", "draw": "tie"},
}
# "Fail" could mean that an answer has the fault, or that the search for it failed.
_YES_OR_NO = dict.fromkeys(("1", "yes", "y", "true"), "1") | dict.fromkeys(("0", "no", "n", "false"), "0")
_BLANKS = {"", "na", "n/a", "nan", "null", "-", "–"}
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?")
_RANGE = re.compile(r"(numeric )?(-?\d+(?:\.\d+)?)\s*(?:-|–|\.\.|to)\s*(-?\d+(?:\.\d+)?)")


def fold(text: str) -> str:
    """A name or a word as compared: letter case, width, spacing and a final period do not matter."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def folded(names: Iterable[str]) -> set[str]:
    """`fold` of each name. A single string counts as a list of one."""
    return set(map(fold, [names] if isinstance(names, str) else names))


def is_blank(text: str) -> bool:
    """Whether a cell that should hold a verdict or a date says that there is none."""
    return len(text) < 6 and fold(text) in _BLANKS


def read_number(text: str) -> float | None:
    """A finite number, with a decimal point or a decimal comma."""
    if not _NUMBER.fullmatch(plain := text) and not _NUMBER.fullmatch(plain := fold(text).replace("−", "-")):
        return None
    number = float(plain.replace(",", "."))
    return number if math.isfinite(number) else None


def write_number(number: float) -> str:
    return str(int(number)) if number.is_integer() else repr(number)


@dataclass(frozen=True)
class Scale:
    """`values` are the allowed verdicts as stored, lowest first. A numeric scale keeps only its two ends.

    With `yes_no`, a pass/fail scale is worded as the answer to a question: 1 is yes.
    """

    kind: Kind
    values: tuple[str, ...]
    yes_no: bool = field(default=False, compare=False, repr=False, kw_only=True)

    def read(self, text: str) -> str | None:
        """The stored spelling of a verdict, or None if it is off this scale. Never rounds or clamps."""
        number = read_number(text)
        word = fold(text) if number is None else write_number(number)
        if self.kind == "numeric":
            low, high = self.bounds
            return word if number is not None and low <= number <= high else None
        if self.yes_no:
            return _YES_OR_NO.get(word)
        spellings = _SPELLINGS.get(self.kind) or {fold(v): v for v in self.values}
        return spellings.get(word)

    def label(self, value: str) -> str:
        """A stored value as shown on screen."""
        if self.yes_no:
            return {"1": "yes", "0": "no"}[value]
        return {"1": "pass", "0": "fail"}[value] if self.kind == "pass/fail" else value

    def number(self, value: str) -> float:
        """A verdict as a score. For a pair it is the first answer's share of the win."""
        if self.kind == "pairwise":
            return {"A": 1.0, "tie": 0.5, "B": 0.0}[value]
        if self.kind == "nominal" or any(read_number(level) is None for level in self.values):
            return float(self.values.index(value) + 1)
        return float(value)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        numbers = [self.number(value) for value in self.values]
        return min(numbers), max(numbers)

    @property
    def graded(self) -> bool:
        """Whether two different verdicts can be near or far apart."""
        return self.kind in ("ordinal", "numeric")

    @property
    def declaration(self) -> str:
        """The scale as `declared_scale` reads it, or nothing if a value's own commas prevent that."""
        if self.kind in ("pass/fail", "pairwise"):
            return self.kind
        if self.kind == "numeric" or (self.graded and self == range_scale(*self.bounds)):
            return f"{self.values[0]} to {self.values[-1]}"
        plain = len(self.values) > 1 and not any(
            "<" in value or ("," in value and not self.graded) for value in self.values
        )
        return ("<" if self.graded else ",").join(self.values) if plain else ""

    @property
    def exact_declaration(self) -> str:
        """A declaration that does not depend on the values seen: alone, `1 to 5` is read as ordinal."""
        short = self.kind == "numeric" and self != range_scale(*self.bounds)
        return f"numeric {self.declaration}" if short else self.declaration

    def __str__(self) -> str:
        if self.kind == "pass/fail":
            return "yes/no" if self.yes_no else self.kind
        ends = f"{self.values[0]} to {self.values[-1]}"
        return f"{self.kind}, {ends if self.graded else ' / '.join(self.values)}"


PASS_FAIL = Scale("pass/fail", ("0", "1"))
YES_NO = Scale("pass/fail", ("0", "1"), yes_no=True)
PAIRWISE = Scale("pairwise", ("A", "tie", "B"))


def range_scale(low: float, high: float, seen: Collection[float] = ()) -> Scale:
    """Ordinal for a short run of whole numbers; numeric if it is long, or fractions were seen inside it."""
    whole = all(number.is_integer() for number in (low, high, *(n for n in seen if low <= n <= high)))
    if not whole or high - low >= MOST_ORDINAL_LEVELS:
        return Scale("numeric", (write_number(low), write_number(high)))
    if (low, high) == (0, 1):
        return PASS_FAIL
    return Scale("ordinal", tuple(str(level) for level in range(int(low), int(high) + 1)))


def declared_scale(text: str, seen: Collection[float] = ()) -> Scale:
    """Read `pass/fail`, `pairwise`, `1-5`, `numeric 1-5`, `poor<fair<good` or `red,green,blue`."""
    for scale in (PASS_FAIL, PAIRWISE):
        if fold(text) == scale.kind:
            return scale
    if (ends := _RANGE.fullmatch(fold(text))) and (low := float(ends[2])) < (high := float(ends[3])):
        return Scale("numeric", (write_number(low), write_number(high))) if ends[1] else range_scale(low, high, seen)
    words = [word.strip() for word in text.split("<" if "<" in text else ",")]
    numbers = [read_number(word) for word in words]
    values = tuple(word if n is None else write_number(n) for word, n in zip(words, numbers, strict=True))
    if all(values) and 2 <= len({fold(value) for value in values}) == len(values) <= MOST_CATEGORIES:
        return Scale("ordinal" if "<" in text else "nominal", values)
    raise JuryroomError(
        f"{quoted(text)} is not a scale. Write pass/fail, a range such as 1-5, "
        "ordered levels such as poor<fair<good, or categories such as red,green,blue."
    )


def scale_of_kind(kind: str, values: str) -> Scale:
    """For a form, which asks for the kind apart from the values. Ordinal levels may then have commas between them."""
    plain = values if "<" in values else values.replace(",", "<")
    text = {"numeric": f"numeric {values}", "ordinal": plain, "nominal": values}.get(kind, kind)
    with suppress(JuryroomError):
        if (scale := declared_scale(text)).kind == kind and scale.declaration:
            return scale
    advice = {
        "numeric": "the lowest and the highest value, such as 0-100",
        "ordinal": f"a range of 3 to {MOST_ORDINAL_LEVELS} whole numbers, such as 1-5, or words such as poor < good",
    }
    raise JuryroomError(f"Give {advice.get(kind, 'two different categories or more, with commas between them')}.")
