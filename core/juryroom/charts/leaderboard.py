"""The agents in order, and their differences from one of them."""

from collections.abc import Sequence
from itertools import pairwise

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.intervals import dot_plot, in_words, with_columns
from juryroom.charts.style import GUIDE


def score_plot(agents: pd.DataFrame, figure_name: str, ends: Sequence[float] | None) -> go.Figure:
    """`agents` has an estimate, `missing` and `agent_failures` for each, and may have their ranks."""
    figure = dot_plot(agents, f"{figure_name}, with 95% interval", rows="agent", ends=ends)
    columns = {"Value (95% interval)": in_words(agents), "Questions": _counts(agents.questions)}
    for name, title in (("labels", "Labels"), ("agent_failures", "Failures"), ("missing", "Missing")):
        if name in agents and agents[name].any():
            columns[title] = _counts(agents[name].fillna(0))
    if "rank" in agents:
        columns["Rank (plausible)"] = _ranks(agents)
    return with_columns(figure, columns)


def leaderboard_plot(
    agents: pd.DataFrame, neighbours: pd.DataFrame, figure_name: str, ends: Sequence[float] | None
) -> go.Figure:
    """A line joins neighbours that cannot be told apart, and a rule parts those that can."""
    figure = score_plot(agents, figure_name, ends)
    apart, shapes = dict(zip(zip(neighbours.a, neighbours.b, strict=True), neighbours.apart, strict=True)), []
    for row, (couple, (x0, x1)) in enumerate(zip(pairwise(agents.agent), pairwise(agents.value), strict=True)):
        if apart.get(couple):
            rule = {"xref": "paper", "x0": 0, "x1": 1, "y0": row + 0.5, "y1": row + 0.5}
            shapes.append(rule | {"line": {"color": GUIDE, "width": 1, "dash": "dash"}})
        elif couple in apart:
            shapes.append({"x0": x0, "x1": x1, "y0": row, "y1": row + 1, "line": {"color": GUIDE, "width": 1.5}})
    lines = [{"type": "line", "layer": "below"} | shape for shape in shapes]
    figure.layout.shapes = [*figure.layout.shapes, *lines]
    return figure


def difference_plot(gaps: pd.DataFrame, tests: Sequence[str]) -> go.Figure:
    """The one agent `a` minus each agent `b`. `tests` has each row's test in words."""
    figure = dot_plot(gaps, "Difference, with that pair's own 95% interval", rows="b")
    columns = {"Difference": in_words(gaps), "Questions": _counts(gaps.questions), "Told apart (Holm)": tests}
    return with_columns(figure, columns)


def _counts(numbers: pd.Series) -> list[str]:
    return [f"{number:,}" for number in numbers]


def _ranks(agents: pd.DataFrame) -> list[str]:
    ranks, best, worst, pool = (agents[name].astype("string") for name in ("rank", "best_rank", "worst_rank", "pool"))
    ranks += (" (" + best + " to " + worst + ")").fillna("")
    return list((ranks + " in pool " + pool if pool.nunique() > 1 else ranks).fillna("none"))
