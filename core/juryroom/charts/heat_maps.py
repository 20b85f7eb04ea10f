"""Grids on the agents: each one's rank by each rater, and one's score on each question at each level."""

from typing import NamedTuple

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.cells import Cell, Key, grid
from juryroom.charts.intervals import hover_text, label_width
from juryroom.charts.style import SEQUENTIAL, label
from juryroom.domain.estimates import estimates_in
from juryroom.errors import counted
from juryroom.frames import rows

# Dark is first.
_RANKS = tuple((1 - place, colour) for place, colour in reversed(SEQUENTIAL))


class _Rank(NamedTuple):
    rater: str
    agent: str
    rank: int | None


class _Score(NamedTuple):
    question_id: str
    level: str
    score: float | None
    n: int


def rank_grid(ranks: pd.DataFrame, first: str | None) -> go.Figure:
    """The agents in the order of the rater `first`, so that a column which agrees with it darkens evenly."""
    raters = list(dict.fromkeys([*filter(None, [first]), *ranks.rater]))
    agents = list(ranks[ranks.rater == raters[0]].sort_values("rank", kind="stable").agent)
    cells = []
    for row, score in zip(rows(ranks, _Rank), estimates_in(ranks), strict=True):
        place, text = (raters.index(row.rater), agents.index(row.agent)), str(row.rank or "no score")
        hover = hover_text(score, row.agent, f"scored by {row.rater}")
        cells.append(Cell(*place, row.rank, text, hover, (row.agent, row.rater)))
    figure = grid(cells, raters, agents, Key("rank", _RANKS, 1, max(len(agents), 2)), 24 if len(agents) > 8 else 36)
    return figure.update_traces(marker_showscale=False, selector={"type": "scatter"}).update_layout(
        xaxis={"side": "top"}, margin={"t": 76, "l": label_width(figure.layout.yaxis.ticktext)}
    )


def question_grid(cells: pd.DataFrame) -> go.Figure:
    """A column for each question. A click gives its id and the level."""
    questions, levels = list(cells.question_id.unique()), list(cells.level.unique())
    drawn = []
    for question, level, score, n in rows(cells, _Score):
        text = "–" if score is None else f"{score:z.{2 if abs(score) < 10 else 3}g}"
        mean = "No scored answer" if score is None else f"Mean score {score:z.2f} of {counted(n, 'answer')}"
        hover = f"{label(question)}, {label(level)}<br>{mean}"
        drawn.append(Cell(questions.index(question), levels.index(level), score, text, hover, (question, level)))
    figure = grid(drawn, questions, levels, Key("score", SEQUENTIAL, cells.lowest.iloc[0], cells.highest.iloc[0]), 36)
    return figure.update_layout(margin={"l": label_width(figure.layout.yaxis.ticktext)})
