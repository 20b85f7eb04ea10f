"""Any data frame as tables. An estimate's columns become one figure with its interval and n."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import is_dataclass

import numpy as np
import pandas as pd

from juryroom.display import ESTIMATE_COLUMNS
from juryroom.display.blocks import Block, Table, Words
from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimates_in
from juryroom.errors import counted, cut_short
from juryroom.frames import records

_MOST_ROWS, _MOST_ROWS_OF_TEXTS = 40, 10
_MOST_CHARACTERS, _MOST_OF_A_TEXT, _MOST_ENTRIES = 1000, 160, 6
# What a row is about, and what it comes to. These stay in the table even if every row has the same.
_NAMES = (
    "rank", "mode", "version", "before", "after", "agent", "judge", "rater", "a", "b", "figure", "group", "level",
    "between", "way", "error", "check", "over", "threat", "subject", "basis", "status",
)  # fmt: skip
# Figures that differ in one of these are on different scales, and get a table each.
_SCALES = ("criterion", "measure")
_FIGURE = "value (95% interval)"


def tables(frame: pd.DataFrame, hidden: Sequence[str] = ()) -> Iterator[Block]:
    if frame.empty:
        yield Words("No rows.", "small")
        return
    has_figures = ESTIMATE_COLUMNS.issubset(frame.columns)
    most = _MOST_ROWS_OF_TEXTS if "question" in frame or "item" in frame else _MOST_ROWS
    first = frame[:most].drop(columns=list(hidden), errors="ignore")
    if "question" in frame and not has_figures:
        first = first.map(lambda one: cut_short(one, _MOST_OF_A_TEXT) if isinstance(one, str) else one)
    apart = [name for name in _SCALES if name in first and has_figures]
    for _, part in first.groupby(apart, sort=False, dropna=False) if apart else [((), first)]:
        yield from _table(part, estimates_in(part) if has_figures else [], whole=len(frame) <= most)
    if len(frame) > most:
        yield Words(f"The first {most} of {len(frame):,} rows. The data frame has them all.", "small")


def _table(frame: pd.DataFrame, figures: Sequence[Estimate], *, whole: bool) -> Iterator[Block]:
    rows = records(frame)
    left_out = {*ESTIMATE_COLUMNS, "lowest", "highest"} if figures else set()
    columns = {name: [cell(row[name]) for row in rows] for name in rows[0] if name not in left_out}
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    if columns.get("group") == columns.get("criterion"):
        columns.pop("group", None)
    names = [name for name in columns if name in _NAMES]
    # Beside figures, what all rows share is said once.
    shared = [name for name in columns if figures and whole and name not in names and len({*columns[name]}) == 1]
    shown = {name: columns[name] for name in names} if figures else {}
    if figures:
        shown[_FIGURE] = [figure_text(one) for one in figures]
        shown["n"] = [size_text(one) for one in figures]
    shown |= {name: cells for name, cells in columns.items() if name not in shared}
    if any(one.warning for one in figures):
        shown["warning"] = [one.warning or "" for one in figures]
    scales = {(row.get("lowest"), row.get("highest")) for row in rows}
    low, high = scales.pop() if len(scales) == 1 else (None, None)
    ends = None if low is None or high is None else (low, high)
    yield from (Words(f"{name}: {columns[name][0]}", "heading") for name in shared if name in _SCALES)
    yield Table(list(shown), list(zip(*shown.values(), strict=True)), figures, len(names), ends)
    zeros = [name for name in shared if columns[name][0] == "0"]
    facts = [f"{name}: {columns[name][0]}" for name in shared if name not in (*_SCALES, *zeros)]
    if facts or zeros:
        yield Words(" · ".join([*facts, *([f"{', '.join(zeros)}: 0"] if zeros else [])]), "small")


def figure_text(figure: Estimate) -> str:
    size = abs(figure.value or 0)
    return figure.as_text("z,.0f" if size >= 1000 else "z.2g" if 0 < size < 0.001 else "z.3f")


def size_text(figure: Estimate) -> str:
    plain = figure.questions in (0, figure.n) and not figure.clusters
    return f"{figure.n:,}" if plain else f"{figure.n:,} from {figure.sample}"


def cell(value: object) -> str:
    """Any value in a few words."""
    if isinstance(value, Estimate):
        return str(value)
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return cell([f"{key}: {words}" for key, one in value.items() if (words := cell(one))])
    if isinstance(value, list | tuple | np.ndarray):
        more = len(value) - _MOST_ENTRIES
        return ", ".join(map(cell, value[:_MOST_ENTRIES])) + (f" and {more:,} more" if more > 0 else "")
    if isinstance(value, pd.DataFrame):
        return counted(len(value), "row")
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:z,.0f}" if abs(value) >= 1000 else f"{value:z.3g}"
    words = "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
    return cut_short(words, _MOST_CHARACTERS)
