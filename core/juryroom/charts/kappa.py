"""The heat map of agreement between each two raters."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.cells import Cell, Key, grid, small
from juryroom.charts.style import DIVERGING, SEQUENTIAL, figure_text, hover_lines, label

_MOST_WITH_INTERVALS = 10


def pair_heat_map(
    pairs: pd.DataFrame, raters: Sequence[str], skewed: pd.DataFrame, title: str, *, signed: bool
) -> go.Figure:
    """Each pair once, with AC1 where `skewed` has it. A click gives the two raters' names.

    A `signed` figure runs from -1 to 1, and another from 0 to 1.
    """
    place = {name: index for index, name in enumerate(raters)}
    ac1 = {(row.a, row.b): row for row in skewed.itertuples()}
    roomy = len(raters) <= _MOST_WITH_INTERVALS
    cells = [
        Cell(
            column=place[pair.a],
            row=place[pair.b] - 1,
            value=None if pd.isna(pair.value) else pair.value,
            text=_text(pair, ac1.get((pair.a, pair.b)), roomy=roomy),
            hover=_hover(pair, ac1.get((pair.a, pair.b))),
            names=(pair.a, pair.b),
        )
        for pair in pairs.itertuples()
    ]
    height = 28 if not roomy else 130 if len(raters) <= 3 else 78 if ac1 else 62
    key = Key(label(title, 14), DIVERGING, -1, 1) if signed else Key(label(title, 14), SEQUENTIAL, 0, 1)
    # Each column is named just above its first cell, where the name has the empty half to run into.
    names = [
        {
            "x": column - 0.485,
            "y": column - 0.5,
            "text": label(name),
            "xanchor": "left",
            "yanchor": "bottom",
            "showarrow": False,
        }
        for column, name in enumerate(raters[:-1])
    ]
    return grid(cells, raters[:-1], raters[1:], key, height).update_layout(
        annotations=names,
        xaxis={"showticklabels": False},
        height=60 + max((len(raters) - 1) * height, 130),
        margin={"t": 32, "b": 8},
    )


def _text(pair: Any, ac1: Any, *, roomy: bool) -> str:
    if pd.isna(pair.value):
        value = "undefined" if roomy else "–"
    else:
        value = f"<b>{pair.value:z.2f}</b>{'' if pd.isna(pair.warning) else '*'}"
    if not roomy:
        return value
    lines = [] if pd.isna(pair.low) else [f"{pair.low:z.2f} to {pair.high:z.2f}"]
    lines.append(f"n = {pair.n:,}")
    if ac1 and pd.notna(ac1.value):
        lines.append(f"AC1 {ac1.value:z.2f}")
    return "<br>".join([value + ("" if pd.isna(pair.band) else small(f" {pair.band}")), *map(small, lines)])


def _hover(pair: Any, ac1: Any) -> str:
    figure, *rest = hover_lines(pair)
    lines = [f"{label(pair.a)} and {label(pair.b)}", figure + ("" if pd.isna(pair.band) else f": {pair.band}"), *rest]
    lines.append(f"Same verdict on {pair.agree:,} of {pair.n:,} items")
    return "<br>".join([*lines, f"Gwet's AC1 {figure_text(ac1)}"] if ac1 else lines)
