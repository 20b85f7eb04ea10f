"""Each agent's score against what its answers take."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.intervals import legend_height
from juryroom.charts.style import CLICKABLE, GRID, error_bars, figure_text, label, look
from juryroom.domain.estimates import estimates_in

# Amounts that differ by more than this factor are drawn on a logarithmic axis.
_WIDE = 30


def cost_plot(scores: pd.DataFrame, costs: pd.DataFrame, score: str, measure: str, ends: Sequence[float]) -> go.Figure:
    """A dot for each agent that has a figure in both frames, with both intervals. Its `customdata` holds the agent."""
    spent = dict(zip(costs.agent, estimates_in(costs), strict=True))
    both = [
        (agent, own, spent[agent])
        for agent, own in zip(scores.agent, estimates_in(scores), strict=True)
        if own.value is not None and agent in spent and spent[agent].value is not None
    ]
    figure = go.Figure()
    for number, (agent, own, cost) in enumerate(both):
        style = look(number)
        lines = [
            label(agent),
            f"{label(score)}: {figure_text(own)}, n = {own.n:,} from {own.sample}",
            f"{label(measure)}: {cost.as_text(',.5g', why=False)}, n = {cost.n:,} from {cost.sample}",
        ]
        figure.add_scatter(
            x=[cost.value],
            y=[own.value],
            error_x=error_bars([cost]) | {"color": style.colour, "thickness": 1.5},
            error_y=error_bars([own]) | {"color": style.colour, "thickness": 1.5},
            marker={"color": style.colour, "symbol": style.marker, "size": 11},
            mode="markers",
            name=label(agent),
            customdata=[[agent]],
            hovertext=["<br>".join(lines)],
            hoverinfo="text",
            cliponaxis=False,
        )
    amounts = [cost.value or 0 for _, _, cost in both]
    in_logs = 0 < _WIDE * min(amounts, default=0) < max(amounts, default=0)
    across = {"type": "log"} if in_logs else {"rangemode": "tozero"}
    title = f"{measure} per answer, with 95% interval" + (" (logarithmic)" if in_logs else "")
    axis = {"showgrid": True, "gridcolor": GRID, "zeroline": False, "fixedrange": True, "automargin": True}
    legend = legend_height([agent for agent, _, _ in both] or [""])
    return figure.update_layout(
        xaxis=axis | across | {"title": {"text": label(title)}},
        yaxis=axis | {"title": {"text": f"{label(score)}, with 95% interval"}, "range": list(ends)},
        legend={"orientation": "h", "x": 0, "y": 1.03, "yanchor": "bottom"},
        showlegend=True,
        height=360 + legend,
        margin={"l": 70, "r": 24, "t": 16 + legend, "b": 50},
        **CLICKABLE,
    )
