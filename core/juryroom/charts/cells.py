"""A grid of coloured cells that report clicks."""

from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from juryroom.charts.style import CLICKABLE, GUIDE, INSIDE, Ramp, label, named_axis, shade

_UNDEFINED = "rgba(128, 128, 128, 0.15)", GUIDE
_MOST_UPRIGHT = 10


@dataclass(frozen=True)
class Cell:
    """`value` is None where it is undefined. A click gives back `names`."""

    column: int
    row: int
    value: float | None
    text: str
    hover: str
    names: tuple[str, ...]
    framed: bool = False


@dataclass(frozen=True)
class Key:
    """What the colours mean: the ramp runs from `low` to `high`."""

    title: str
    ramp: Ramp
    low: float
    high: float
    tick_format: str = ""


def grid(cells: Sequence[Cell], columns: Sequence[str], rows: Sequence[str], key: Key, row_height: int) -> go.Figure:
    span = key.high - key.low
    colours = [_UNDEFINED if cell.value is None else shade(key.ramp, (cell.value - key.low) / span) for cell in cells]
    outlines = {"width": [3 * cell.framed for cell in cells], "color": GUIDE}
    # Plotly's own heat map reports no clicks, so each cell is a bar.
    bars = go.Bar(
        INSIDE,
        orientation="h",
        base=[cell.column - 0.485 for cell in cells],
        x=[0.97] * len(cells),
        y=[cell.row for cell in cells],
        width=0.94,
        marker={"color": [fill for fill, _ in colours], "line": outlines},
        text=[cell.text for cell in cells],
        textfont={"color": [ink for _, ink in colours], "size": 14},
        customdata=[list(cell.names) for cell in cells],
        hovertext=[cell.hover for cell in cells],
        hoverinfo="text",
    )
    bar = {"title": {"text": key.title}, "thickness": 12, "outlinewidth": 0, "tickformat": key.tick_format}
    bar |= {"len": min(len(rows) * row_height + 20, 260), "lenmode": "pixels", "y": 1, "yanchor": "top"}
    marker = {"color": [key.low], "colorscale": key.ramp, "cmin": key.low, "cmax": key.high, "colorbar": bar}
    colour_bar = go.Scatter(x=[None], y=[None], mode="markers", marker=marker, hoverinfo="skip")
    upright = len(columns) <= _MOST_UPRIGHT or sum(map(len, columns)) <= 5 * _MOST_UPRIGHT
    across = named_axis([label(name, 14 if upright else 40) for name in columns], downwards=False)
    layout = {
        "xaxis": across | {"tickangle": 0 if upright else -40},
        "yaxis": named_axis([label(name, 28 if upright else 40) for name in rows]),
        "barmode": "overlay",
        "showlegend": False,
        "height": (80 if upright else 170) + len(rows) * row_height,
        "margin": {"l": 0, "r": 0, "t": 28, "b": 0},
    }
    return go.Figure([bars, colour_bar], layout | CLICKABLE)


def small(text: str) -> str:
    return f'<span style="font-size:11px">{text}</span>'
