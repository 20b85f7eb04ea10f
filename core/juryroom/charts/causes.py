"""The causes given with rulings."""

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.style import COLOURS, GRID, GUIDE
from juryroom.errors import counted


def cause_bars(causes: pd.DataFrame) -> go.Figure:
    """A bar for each cause. The last row counts the rulings without one, and is grey. A click gives the cause."""
    counts = list(zip(causes["count"], causes.n, strict=True))
    bars = go.Bar(
        x=list(causes["count"]),
        y=list(causes.cause.str.capitalize()),
        orientation="h",
        marker={"color": [COLOURS[0]] * (len(causes) - 1) + [GUIDE]},
        text=[f"{count:,} of {n:,}" for count, n in counts],
        textposition="outside",
        cliponaxis=False,
        customdata=[[cause] for cause in causes.cause],
        hovertext=[f"{counted(count, 'ruling')}. Click to open." for count, _ in counts],
        hoverinfo="text",
    )
    most = max(int(causes["count"].max()), 1)
    across = {"title": {"text": "Rulings"}, "range": [0, most * 1.15], "gridcolor": GRID, "fixedrange": True}
    return go.Figure(bars).update_layout(
        xaxis=across | ({"dtick": 1} if most < 8 else {}),
        yaxis={"autorange": "reversed", "fixedrange": True},
        height=360,
        margin={"t": 28, "b": 8, "l": 8, "r": 8},
    )
