"""An agent's score over its versions."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.style import CLICKABLE, COLOURS, GRID, GUIDE, error_bars, hover_lines, label, named_axis
from juryroom.domain.estimates import estimates_in


def history_plot(versions: pd.DataFrame, names: Sequence[str], alike: Sequence[bool], title: str) -> go.Figure:
    """A dot for each version that has a score, with its agent as `customdata`.

    A line joins a version to the next only if the two are `alike`. Otherwise a dashed rule parts them.
    """
    scores, figure = estimates_in(versions), go.Figure()
    for place, joined in enumerate(alike):
        first, second = scores[place].value, scores[place + 1].value
        if joined and first is not None and second is not None:
            line = {"color": COLOURS[0], "width": 1.5}
            figure.add_shape(type="line", layer="below", x0=place, x1=place + 1, y0=first, y1=second, line=line)
        elif not joined:
            rule = {"color": GUIDE, "width": 1, "dash": "dash"}
            figure.add_shape(type="line", yref="paper", x0=place + 0.5, x1=place + 0.5, y0=0, y1=1, line=rule)
    for place in (place for place, score in enumerate(scores) if score.value is None):
        figure.add_annotation(x=place, y=0.5, yref="paper", text="no score", showarrow=False, font={"color": GUIDE})
    figure.add_scatter(
        x=list(range(len(scores))),
        y=[score.value for score in scores],
        error_y=error_bars(scores) | {"color": COLOURS[0], "thickness": 1.5},
        marker={"color": COLOURS[0], "size": 11},
        mode="markers",
        customdata=[[agent] for agent in versions.agent],
        hovertext=[
            "<br>".join([label(agent), *hover_lines(score)])
            for agent, score in zip(versions.agent, scores, strict=True)
        ],
        hoverinfo="text",
        cliponaxis=False,
    )
    ends = [float(versions.lowest.iloc[0]), float(versions.highest.iloc[0])]
    upright = {"showgrid": True, "gridcolor": GRID, "zeroline": False, "fixedrange": True, "automargin": True}
    return figure.update_layout(
        xaxis=named_axis([label(name, 16) for name in names], downwards=False),
        yaxis=upright | {"title": {"text": label(title)}, "range": ends},
        showlegend=False,
        height=190,
        margin={"l": 50, "r": 16, "t": 24, "b": 24},
        **CLICKABLE,
    )
