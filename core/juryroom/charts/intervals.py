"""Estimates as dots on their intervals."""

import html
from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.style import GRID, GUIDE, error_bars, figure_text, hover_lines, label, look, named_axis
from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimates_in

_LONGEST_NAME = 38
_LETTER_WIDTH = 6.6
_BAND = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below", "line": {"width": 0}}
_BAND["fillcolor"] = "rgba(128, 128, 128, 0.08)"
_ZERO = {"type": "line", "xref": "x", "x0": 0, "x1": 0, "yref": "y domain", "y0": 0, "y1": 1, "layer": "below"}
_ZERO["line"] = {"color": GUIDE, "width": 1.5}
_NOTE = {"x": 0.01, "xref": "paper", "showarrow": False, "xanchor": "left"}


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
    rows_named, found = frame[rows].tolist(), estimates_in(frame)
    kinds_named = [""] * len(frame) if series is None else frame[series].tolist()
    names, kinds = list(dict.fromkeys(rows_named)), list(order if order and series else dict.fromkeys(kinds_named))
    placed = found if drawn is None else estimates_in(frame.assign(**drawn[["value", "low", "high"]]))
    defined, traces = [row for row, one in enumerate(found) if one.value is not None], []
    for number, kind in enumerate(kinds):
        own, style = [row for row in defined if kinds_named[row] == kind], look(number)
        trace = {
            "x": [placed[row].value for row in own],
            "y": [names.index(rows_named[row]) + 0.8 * ((number + 0.5) / len(kinds) - 0.5) for row in own],
            "error_x": error_bars([placed[row] for row in own]),
            "marker": {"color": style.colour, "symbol": style.marker, "size": 9},
            "customdata": [[rows_named[row], kind] for row in own],
            "hovertext": [hover_text(found[row], rows_named[row], kind) for row in own],
        }
        traces.append(go.Scatter(trace, name=label(kind), mode="markers", hoverinfo="text", cliponaxis=False))
    bands = range(0, len(names), 2) if len(kinds) > 1 else ()
    shapes = [_BAND | {"y0": row - 0.5, "y1": row + 0.5} for row in bands] + ([_ZERO] if ends is None else [])
    undefined = [
        _NOTE | {"y": names.index(name), "text": label(f"undefined: {found[rows_named.index(name)].reason}")}
        for name in sorted({*names} - {rows_named[row] for row in defined})
    ]
    wrapped = [label(name, _LONGEST_NAME) for name in names]
    line = max(26, 11 * len(kinds) + 10, 16 * (1 + max(text.count("<br>") for text in wrapped)) + 6)
    # The axis is on top, where it is in view however many lines follow.
    top, body = 76 + (0 if series is None else legend_height(kinds)), max(len(names) * line, 60)
    axis = {"range": _around_zero(placed) if ends is None else list(ends), "side": "top", "fixedrange": True}
    heading = {"text": title + _size([found[row] for row in defined]), "standoff": 6, "font": {"size": 13}}
    layout = {
        "xaxis": axis | {"title": heading, "showgrid": True, "gridcolor": GRID, "zeroline": False},
        "yaxis": named_axis(wrapped),
        "shapes": shapes,
        "annotations": undefined,
        "showlegend": series is not None,
        "legend": {"orientation": "h", "x": 0, "y": 1 + 48 / body, "yanchor": "bottom"},
        "height": top + body + 8,
        "margin": {"l": label_width(wrapped), "r": 16, "t": top, "b": 8},
        "dragmode": False,
    }
    return go.Figure(traces, layout)


def with_columns(figure: go.Figure, columns: Mapping[str, Sequence[str]]) -> go.Figure:
    """Print a table to the right of a dot plot's lines, so that the picture holds the figures too."""
    cell = {"x": 1, "xref": "paper", "showarrow": False, "xanchor": "left", "font": {"size": 12}}
    cells, shift = [], 18.0
    for heading, texts in columns.items():
        top = {"y": 1, "yref": "paper", "yanchor": "bottom", "text": f"<b>{label(heading)}</b>"}
        cells += [cell | {"xshift": shift} | top]
        cells += [cell | {"xshift": shift, "y": row, "text": label(text)} for row, text in enumerate(texts) if text]
        shift += 16 + _LETTER_WIDTH * max(map(len, [heading, *texts]))
    figure.layout.annotations, figure.layout.margin.r = [*figure.layout.annotations, *cells], shift
    return figure


def label_width(labels: Sequence[str]) -> float:
    """Plotly's own margin fits the page's font, and a downloaded picture falls back on a wider one."""
    return 16 + _LETTER_WIDTH * max(len(html.unescape(line)) for text in labels for line in text.split("<br>"))


def legend_height(names: Sequence[str]) -> int:
    """Enough for a legend across half of a small screen."""
    in_a_line = max(1, 60 // (max(map(len, names)) + 8))
    return 6 + 20 * -(-len(names) // in_a_line)


def in_words(frame: pd.DataFrame) -> list[str]:
    """To three decimals: with many questions, agents part in the third."""
    return [figure_text(row, 3) for row in estimates_in(frame)]


def hover_text(estimate: Estimate, *names: str) -> str:
    return "<br>".join([", ".join(label(name) for name in names if name), *hover_lines(estimate)])


def _size(figures: Sequence[Estimate]) -> str:
    if not figures:
        return ""
    fewest, most = min(one.questions for one in figures), max(figures, key=lambda one: one.questions)
    return f" ({f'{fewest:,} to ' if fewest < most.questions else ''}{most.sample})"


def _around_zero(placed: Sequence[Estimate]) -> list[float]:
    numbers = [0.0, *(end for one in placed for end in (one.value, one.low, one.high) if end is not None)]
    room = 0.06 * (max(numbers) - min(numbers)) or 1
    return [min(numbers) - room, max(numbers) + room]
