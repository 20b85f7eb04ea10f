"""Agents' scores: a radar for the shape, and an interval plot for what the shape hides."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.style import CLEAR, COLOURS, DASHES, GRID, MARKERS, label

MOST_AGENTS = len(COLOURS)
FEWEST_SPOKES = 3

_LEGEND = {"orientation": "h", "y": -0.12, "yanchor": "top", "x": 0.5, "xanchor": "center"}


def radar(scores: pd.DataFrame) -> go.Figure:
    """A spoke for each group, over the whole scale. An undefined score is a gap, never a point at the centre."""
    groups = list(scores.group.unique())
    angles = [360 * index / len(groups) for index in range(len(groups))]
    scores, ends, _ = _on_one_scale(scores)
    figure = go.Figure()
    for style, name, rows in _by_agent(scores):
        ring = [rows.get(group) for group in (*groups, groups[0])]
        figure.add_scatterpolar(
            r=[None if row is None or pd.isna(row.y) else row.y for row in ring],
            theta=[*angles, 0],
            name=label(name),
            mode="lines+markers",
            line={"color": COLOURS[style], "dash": DASHES[style], "width": 2},
            marker={"symbol": MARKERS[style], "size": 8},
            hovertext=["" if row is None else _hover_text(row) for row in ring],
            hoverinfo="text",
        )
    lines = {"gridcolor": GRID, "linecolor": GRID, "ticks": ""}
    spokes = {
        "tickvals": angles,
        "ticktext": [label(group, 18) for group in groups],
        "rotation": 90,
        "direction": "clockwise",
    }
    rings = {"range": ends, "angle": 90 - 180 / len(groups), "tickangle": 90 - 180 / len(groups), "showline": False}
    return figure.update_layout(
        polar={
            "bgcolor": CLEAR,
            "angularaxis": lines | spokes,
            "radialaxis": lines | rings | {"tickfont": {"size": 10}, "nticks": 6},
        },
        legend=_LEGEND,
        showlegend=True,
        height=440,
        margin={"l": 90, "r": 90, "t": 50, "b": 40},
    )


def interval_plot(scores: pd.DataFrame) -> go.Figure:
    groups = list(scores.group.unique())
    agents = scores.agent.nunique()
    scores, ends, title = _on_one_scale(scores)
    figure = go.Figure()
    for style, name, by_group in _by_agent(scores):
        rows = [row for row in by_group.values() if pd.notna(row.y)]
        figure.add_scatter(
            x=[row.y for row in rows],
            y=[groups.index(row.group) + 0.7 * ((style + 0.5) / agents - 0.5) for row in rows],
            error_x={
                "array": [None if pd.isna(row.y_high) else row.y_high - row.y for row in rows],
                "arrayminus": [None if pd.isna(row.y_low) else row.y - row.y_low for row in rows],
                "width": 0,
            },
            name=label(name),
            mode="markers",
            marker={"color": COLOURS[style], "symbol": MARKERS[style], "size": 8},
            hovertext=[_hover_text(row) for row in rows],
            hoverinfo="text",
            cliponaxis=False,
        )
    return figure.update_layout(
        xaxis={"range": ends, "title": {"text": f"{title}, with 95% interval"}, "showgrid": True, "gridcolor": GRID},
        yaxis={"tickvals": list(range(len(groups))), "ticktext": [label(group, 18) for group in groups]}
        | {"range": [len(groups) - 0.5, -0.5], "showgrid": False, "zeroline": False, "automargin": True},
        showlegend=len(groups) < FEWEST_SPOKES,
        height=max(440 if len(groups) >= FEWEST_SPOKES else 220, 80 + len(groups) * (agents + 1) * 10),
        margin={"l": 0, "r": 16, "t": 24, "b": 0},
    )


def _on_one_scale(scores: pd.DataFrame) -> tuple[pd.DataFrame, list[float], str]:
    """Criteria on different scales are drawn as shares of their own."""
    if scores.lowest.nunique() == scores.highest.nunique() == 1:
        ends = [float(scores.lowest.iloc[0]), float(scores.highest.iloc[0])]
        return scores.assign(y=scores.value, y_low=scores.low, y_high=scores.high), ends, "Score"
    span = scores.highest - scores.lowest
    shares = {
        y: (scores[name] - scores.lowest) / span for y, name in {"y": "value", "y_low": "low", "y_high": "high"}.items()
    }
    return scores.assign(**shares), [0, 1], "Share of each criterion's scale"


def _by_agent(scores: pd.DataFrame) -> Iterator[tuple[int, str, dict[str, Any]]]:
    for style, (name, rows) in enumerate(scores.groupby("agent", sort=False)):
        yield style, name, {row.group: row for row in rows.itertuples()}


def _hover_text(row: Any) -> str:
    value = "undefined" if pd.isna(row.value) else f"{row.value:z.2f}"
    interval = label(row.reason) if pd.isna(row.low) else f"{row.low:z.2f} to {row.high:z.2f}"
    size = f"n = {row.n:,} from {row.questions:,} questions"
    return f"{label(row.agent)}, {label(row.group)}<br>{value} ({interval})<br>{size}"
