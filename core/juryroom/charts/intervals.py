"""Estimates as dots on their intervals."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.style import GRID, GUIDE, figure_text, hover_lines, label, look
from juryroom.errors import counted

_LONGEST_NAME = 38
_LETTER_WIDTH = 6.6


def dot_plot(
    frame: pd.DataFrame,
    title: str,
    *,
    rows: str,
    series: str | None = None,
    ends: Sequence[float] | None = None,
    drawn: pd.DataFrame | None = None,
    order: Sequence[str] | None = None,
) -> go.Figure:
    """A line for each name in the column `rows`, with a dot for each name in `series`.

    Without `ends` the axis is one of differences, and marks 0. `drawn` has the `value`, `low` and `high` to place, if
    they are not the frame's own. `order` gives the series the looks that they have in another chart.
    A clicked dot's `customdata` holds its row's name, then its series'.
    """
    names = list(frame[rows].unique())
    kinds = [""] if series is None else list(order or frame[series].unique())
    drawn = frame if drawn is None else drawn
    figure = go.Figure()
    for number, kind in enumerate(kinds):
        own = (frame.value.notna() if series is None else frame.value.notna() & (frame[series] == kind)).to_numpy(bool)
        part, at, style = frame[own], drawn[own], look(number)
        figure.add_scatter(
            x=_floats(at.value),
            y=[names.index(name) + 0.8 * ((number + 0.5) / len(kinds) - 0.5) for name in part[rows]],
            error_x={"array": _floats(at.high - at.value), "arrayminus": _floats(at.value - at.low), "width": 0},
            name=label(kind),
            mode="markers",
            marker={"color": style.colour, "symbol": style.marker, "size": 9},
            customdata=[[name, kind] for name in part[rows]],
            hovertext=[hover_text(row, getattr(row, rows), kind) for row in part.itertuples()],
            hoverinfo="text",
            cliponaxis=False,
        )
    if len(kinds) > 1:
        bands = [{"y0": row - 0.5, "y1": row + 0.5} for row in range(0, len(names), 2)]
        fill = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below", "line": {"width": 0}}
        figure.update_layout(shapes=[fill | {"fillcolor": "rgba(128, 128, 128, 0.08)"} | band for band in bands])
    if ends is None:
        figure.add_vline(0, line={"color": GUIDE, "width": 1.5}, layer="below")
    for name, reasons in frame[frame.value.isna().groupby(frame[rows]).transform("all")].groupby(rows).reason:
        text = label(f"undefined: {reasons.iloc[0]}")
        figure.add_annotation(x=0.01, xref="paper", y=names.index(name), text=text, showarrow=False, xanchor="left")
    wrapped = [label(name, _LONGEST_NAME) for name in names]
    line = max(26, 11 * len(kinds) + 10, 16 * (1 + max(text.count("<br>") for text in wrapped)) + 6)
    legend = 0 if series is None else legend_height(kinds)
    # The axis is on top, where it is in view however many lines follow.
    top, body = 76 + legend, max(len(names) * line, 60)
    axis = {"range": _around_zero(drawn) if ends is None else list(ends), "side": "top", "fixedrange": True}
    heading = {"text": title + _size(frame), "standoff": 6, "font": {"size": 13}}
    return figure.update_layout(
        xaxis=axis | {"title": heading, "showgrid": True, "gridcolor": GRID, "zeroline": False},
        yaxis={"tickvals": list(range(len(names))), "ticktext": wrapped, "range": [len(names) - 0.5, -0.5]}
        | {"showgrid": False, "zeroline": False, "automargin": True, "fixedrange": True},
        showlegend=series is not None,
        legend={"orientation": "h", "x": 0, "y": 1 + 48 / body, "yanchor": "bottom"},
        height=top + body + 8,
        margin={"l": label_width(wrapped), "r": 16, "t": top, "b": 8},
        dragmode=False,
    )


def with_columns(figure: go.Figure, columns: Mapping[str, Sequence[str]]) -> go.Figure:
    """Print a table to the right of a dot plot's lines, so that the picture holds the figures too."""
    cell = {"x": 1, "xref": "paper", "showarrow": False, "xanchor": "left", "font": {"size": 12}}
    cells, shift = [], 18.0
    for heading, texts in columns.items():
        top = {"y": 1, "yref": "paper", "yanchor": "bottom", "text": f"<b>{label(heading)}</b>"}
        cells += [cell | {"xshift": shift} | top]
        cells += [cell | {"xshift": shift, "y": row, "text": label(text)} for row, text in enumerate(texts) if text]
        shift += 16 + _LETTER_WIDTH * max(map(len, [heading, *texts]))
    return figure.update_layout(annotations=[*figure.layout.annotations, *cells], margin={"r": shift})


def label_width(labels: Sequence[str]) -> float:
    """Plotly's own margin fits the page's font, and a downloaded picture falls back on a wider one."""
    return 16 + _LETTER_WIDTH * max(len(html.unescape(line)) for text in labels for line in text.split("<br>"))


def legend_height(names: Sequence[str]) -> int:
    """Enough for a legend across half of a small screen."""
    in_a_line = max(1, 60 // (max(map(len, names)) + 8))
    return 6 + 20 * -(-len(names) // in_a_line)


def in_words(frame: pd.DataFrame) -> list[str]:
    """To three decimals: with many questions, agents part in the third."""
    return [figure_text(row, 3) for row in frame.itertuples()]


def hover_text(row: Any, *names: str) -> str:
    return "<br>".join([", ".join(label(name) for name in names if name), *hover_lines(row)])


def _size(frame: pd.DataFrame) -> str:
    sizes = frame.questions[frame.value.notna()]
    if sizes.empty:
        return ""
    return f" ({f'{sizes.min():,} to ' if sizes.nunique() > 1 else ''}{counted(sizes.max(), 'question')})"


def _floats(values: pd.Series) -> list[float | None]:
    return [None if pd.isna(value) else float(value) for value in values]


def _around_zero(drawn: pd.DataFrame) -> list[float]:
    numbers = [0.0, *(float(x) for name in ("value", "low", "high") for x in drawn[name].dropna())]
    room = 0.06 * (max(numbers) - min(numbers)) or 1
    return [min(numbers) - room, max(numbers) + room]
