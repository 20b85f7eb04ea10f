"""Scores by group: a radar for the shape, an interval plot for what the shape hides, and two groups in contrast."""

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.intervals import dot_plot, hover_text, in_words, legend_height, with_columns
from juryroom.charts.style import CLEAR, COLOURS, GRID, label, look
from juryroom.domain.estimates import estimates_in

MOST_SHAPES = len(COLOURS)
FEWEST_SPOKES = 3
MOST_SPOKES = 12


def radar(scores: pd.DataFrame, whose: str) -> go.Figure:
    """A spoke for each group, over the whole scale, and a shape for each name in the column `whose`.

    An undefined score is a gap, never a point at the centre.
    """
    groups = list(scores.group.unique())
    angles = [360 * index / len(groups) for index in range(len(groups))]
    drawn, ends, _ = _on_one_scale(scores)
    figure = go.Figure()
    for number, name in enumerate(scores[whose].unique()):
        own = scores[scores[whose] == name]
        radii = dict(zip(own.group, drawn.value[scores[whose] == name], strict=True))
        hovers = {group: hover_text(one, name, group) for group, one in zip(own.group, estimates_in(own), strict=True)}
        ring, style = (*groups, groups[0]), look(number)
        figure.add_scatterpolar(
            r=[None if pd.isna(radii.get(group)) else radii[group] for group in ring],
            theta=[*angles, 0],
            name=label(name),
            mode="lines+markers",
            line={"color": style.colour, "dash": style.dash, "width": 2},
            marker={"symbol": style.marker, "size": 8},
            hovertext=[hovers.get(group, "") for group in ring],
            hoverinfo="text",
        )
    legend = legend_height(list(scores[whose].unique()))
    lines = {"gridcolor": GRID, "linecolor": GRID, "ticks": ""}
    names = [label(group, 14) for group in groups]
    spokes = {"tickvals": angles, "ticktext": names, "rotation": 90, "direction": "clockwise"}
    rings = {"range": ends, "angle": 90 - 180 / len(groups), "tickangle": 90 - 180 / len(groups), "showline": False}
    return figure.update_layout(
        polar={
            "bgcolor": CLEAR,
            "angularaxis": lines | spokes,
            "radialaxis": lines | rings | {"tickfont": {"size": 10}, "nticks": 6},
        },
        legend={"orientation": "h", "x": 0.5, "xanchor": "center", "y": -0.12, "yanchor": "top"},
        showlegend=True,
        height=440 + legend,
        margin={"l": 90, "r": 90, "t": 50, "b": 50 + legend},
        dragmode=False,
    )


def interval_plot(scores: pd.DataFrame, whose: str) -> go.Figure:
    drawn, ends, title = _on_one_scale(scores)
    return dot_plot(scores, f"{title}, with 95% interval", rows="group", series=whose, ends=ends, drawn=drawn)


def contrast_plot(scores: pd.DataFrame, differences: pd.DataFrame, series: str) -> go.Figure:
    """`scores` has two rows for each agent, which the column `series` tells apart, and `differences` has one."""
    ends = [float(scores.lowest.iloc[0]), float(scores.highest.iloc[0])]
    figure = dot_plot(scores, "Score, with 95% interval", rows="agent", series=series, ends=ends)
    first, second = scores[series].unique()
    return with_columns(figure, {f"{first.capitalize()} minus {second} (95% interval)": in_words(differences)})


def _on_one_scale(scores: pd.DataFrame) -> tuple[pd.DataFrame, list[float], str]:
    """Criteria on different scales are drawn as shares of their own."""
    drawn = scores[["value", "low", "high"]]
    if scores.lowest.nunique() == scores.highest.nunique() == 1:
        return drawn, [float(scores.lowest.iloc[0]), float(scores.highest.iloc[0])], "Score"
    shares = drawn.sub(scores.lowest, axis=0).div(scores.highest - scores.lowest, axis=0)
    return shares, [0, 1], "Share of each criterion's scale"
