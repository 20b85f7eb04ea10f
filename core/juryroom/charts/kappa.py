"""The heat map of Cohen's kappa."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from juryroom.charts.style import CLEAR, label

_COLOURS = [[0.0, "#B35806"], [0.5, "#F4F4F2"], [0.75, "#9CC3E0"], [1.0, "#08457E"]]
_UNDEFINED = "#D4D4D4"
_MOST_WITH_INTERVALS = 10


def kappa_heat_map(pairs: pd.DataFrame, raters: Sequence[str]) -> go.Figure:
    """Each pair once, below the diagonal. A clicked point's `customdata` holds the two raters' names."""
    place = {name: index for index, name in enumerate(raters)}
    size = len(raters) - 1
    cells = list(pairs.itertuples())
    x, y = [place[cell.a] for cell in cells], [place[cell.b] - 1 for cell in cells]
    figure = go.Figure(
        # Plotly's own heat map reports no clicks, so the cells are shapes under markers that do.
        go.Scatter(
            x=x,
            y=y,
            mode="markers+text",
            text=[_cell_text(cell, len(raters) <= _MOST_WITH_INTERVALS) for cell in cells],
            textfont={"color": ["#FFFFFF" if pd.notna(c.value) and abs(c.value) > 0.72 else "#16202A" for c in cells]},
            marker={
                "symbol": "square",
                "size": 52,
                "opacity": 0,
                "color": [0] * len(cells),
                "colorscale": _COLOURS,
                "cmin": -1,
                "cmax": 1,
                "colorbar": {"title": {"text": "kappa"}, "thickness": 12, "len": 0.8, "outlinewidth": 0},
            },
            customdata=[[cell.a, cell.b] for cell in cells],
            hovertext=[_hover_text(cell) for cell in cells],
            hoverinfo="text",
        )
    )
    shapes = [
        {"type": "rect", "layer": "below", "line": {"width": 0}, "fillcolor": _colour(cell.value)}
        | {"x0": column - 0.485, "x1": column + 0.485, "y0": row - 0.47, "y1": row + 0.47}
        for cell, column, row in zip(cells, x, y, strict=True)
    ]
    axis = {"tickvals": list(range(size)), "showgrid": False, "zeroline": False, "fixedrange": True, "automargin": True}
    return figure.update_layout(
        shapes=shapes,
        xaxis=axis | {"range": [-0.5, size - 0.5], "ticktext": [label(name, 16) for name in raters[:-1]]},
        yaxis=axis | {"range": [size - 0.5, -0.5], "ticktext": [label(name, 28) for name in raters[1:]]},
        height=80 + max(size * (68 if len(raters) <= _MOST_WITH_INTERVALS else 34), 140),
        margin={"l": 0, "r": 0, "t": 24, "b": 0},
        plot_bgcolor=CLEAR,
        dragmode=False,
        hoverdistance=40,
    )


def _colour(kappa: Any) -> str:
    return _UNDEFINED if pd.isna(kappa) else str(sample_colorscale(_COLOURS, (max(kappa, -1) + 1) / 2)[0])


def _cell_text(cell: Any, roomy: bool) -> str:
    value = "undefined" if pd.isna(cell.value) else f"<b>{cell.value:z.2f}</b>{'' if pd.isna(cell.warning) else '*'}"
    interval = "" if pd.isna(cell.low) else f"{cell.low:z.2f} to {cell.high:z.2f}<br>"
    return f'{value}<br><span style="font-size:11px">{interval}n = {cell.n:,}</span>' if roomy else value


def _hover_text(cell: Any) -> str:
    lines = [f"{label(cell.a)} and {label(cell.b)}", f"Same verdict on {cell.agree:,} of {cell.n:,} items"]
    if pd.notna(cell.value):
        interval = "" if pd.isna(cell.low) else f" ({cell.low:z.2f} to {cell.high:z.2f})"
        lines.append(f"Kappa {cell.value:z.2f}{interval}: {cell.band}")
    return "<br>".join(lines + [label(text, 60) for text in (cell.reason, cell.warning) if pd.notna(text)])
