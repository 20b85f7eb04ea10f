"""What a displayed result is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from juryroom.domain.estimate import Estimate


@dataclass(frozen=True)
class Words:
    text: str
    style: Literal["title", "heading", "lead", "small", "code"] = "lead"


@dataclass(frozen=True)
class Table:
    """Cells of text. With `estimates`, one for each row, a chart follows the column at the place `chart_after`.

    The chart's axis runs between the `ends`, or else takes in 0 and every interval. `shades` are from 0 to 1.
    """

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    estimates: Sequence[Estimate] = ()
    chart_after: int = 0
    ends: tuple[float, float] | None = None
    shades: Sequence[Sequence[float]] = ()


@dataclass(frozen=True)
class Drawn:
    """HTML whose texts are already escaped, and the same as plain text."""

    html: str
    text: str


Block = Words | Table | Drawn
