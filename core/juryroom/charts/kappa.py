"""The heat map of agreement between each two raters."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.grids import Cell, Key, grid, small
from juryroom.charts.style import DIVERGING, SEQUENTIAL, figure_text, hover_lines, label
from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimates_in

_MOST_WITH_INTERVALS = 10


def pair_heat_map(
    pairs: pd.DataFrame, raters: Sequence[str], skewed: pd.DataFrame, title: str, *, signed: bool
) -> go.Figure:
    """Each pair once, with AC1 where `skewed` has it. A click gives the two raters' names.

    A `signed` figure runs from -1 to 1, and another from 0 to 1.
    """
    place = {name: index for index, name in enumerate(raters)}
    ac1 = dict(zip(zip(skewed.a, skewed.b, strict=True), estimates_in(skewed), strict=True))
    roomy, cells = len(raters) <= _MOST_WITH_INTERVALS, []
    for a, b, agree, band, figure in zip(
        pairs.a, pairs.b, pairs.agree, pairs.band.fillna(""), estimates_in(pairs), strict=True
    ):
        value, *details = hover_lines(figure)
        hover = [f"{label(a)} and {label(b)}", f"{value}: {band}" if band else value, *details]
        hover.append(f"Same verdict on {agree:,} of {figure.n:,} items")
        if own := ac1.get((a, b)):
            hover.append(f"Gwet's AC1 {figure_text(own)}")
        text = _text(figure, band, own, roomy=roomy)
        cells.append(Cell(place[a], place[b] - 1, figure.value, text, "<br>".join(hover), (a, b)))
    height = 28 if not roomy else 130 if len(raters) <= 3 else 78 if ac1 else 62
    key = Key(label(title, 14), DIVERGING, -1, 1) if signed else Key(label(title, 14), SEQUENTIAL, 0, 1)
    # Each column is named just above its first cell, where the name has the empty half to run into.
    corner = {"xanchor": "left", "yanchor": "bottom", "showarrow": False}
    names = [corner | {"x": at - 0.485, "y": at - 0.5, "text": label(name)} for at, name in enumerate(raters[:-1])]
    return grid(cells, raters[:-1], raters[1:], key, height).update_layout(
        annotations=names,
        xaxis={"showticklabels": False},
        height=60 + max((len(raters) - 1) * height, 130),
        margin={"t": 32, "b": 8},
    )


def _text(figure: Estimate, band: str, ac1: Estimate | None, *, roomy: bool) -> str:
    undefined = "undefined" if roomy else "–"
    value = undefined if figure.value is None else f"<b>{figure.value:z.2f}</b>{'*' if figure.warning else ''}"
    if not roomy:
        return value
    lines = [] if figure.low is None else [figure.interval_text("z.2f")]
    lines.append(f"n = {figure.n:,}")
    if ac1 and ac1.value is not None:
        lines.append(f"AC1 {ac1.value:z.2f}")
    return "<br>".join([value + (small(f" {band}") if band else ""), *map(small, lines)])
