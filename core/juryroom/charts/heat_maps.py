"""Grids on the agents: each one's rank by each rater, and one's score on each question at each level."""

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.cells import Cell, Key, grid
from juryroom.charts.intervals import hover_text, label_width
from juryroom.charts.style import SEQUENTIAL, label
from juryroom.domain.estimates import estimates_in
from juryroom.errors import counted

# Dark is first.
_RANKS = tuple((1 - place, colour) for place, colour in reversed(SEQUENTIAL))


def rank_grid(ranks: pd.DataFrame, first: str | None) -> go.Figure:
    """The agents in the order of the rater `first`, so that a column which agrees with it darkens evenly."""
    raters = list(dict.fromkeys([*filter(None, [first]), *ranks.rater]))
    agents = list(ranks[ranks.rater == raters[0]].sort_values("rank", kind="stable").agent)
    cells = []
    for rater, agent, rank, score in zip(ranks.rater, ranks.agent, ranks["rank"], estimates_in(ranks), strict=True):
        value, text = (None, "no score") if pd.isna(rank) else (rank, str(rank))
        hover = hover_text(score, agent, f"scored by {rater}")
        cells.append(Cell(raters.index(rater), agents.index(agent), value, text, hover, (agent, rater)))
    figure = grid(cells, raters, agents, Key("rank", _RANKS, 1, max(len(agents), 2)), 24 if len(agents) > 8 else 36)
    return figure.update_traces(marker_showscale=False, selector={"type": "scatter"}).update_layout(
        xaxis={"side": "top"}, margin={"t": 76, "l": label_width(figure.layout.yaxis.ticktext)}
    )


def question_grid(cells: pd.DataFrame) -> go.Figure:
    """A column for each question. A click gives its id and the level."""
    questions, levels = list(cells.question_id.unique()), list(cells.level.unique())
    drawn = []
    for question, level, given, n in zip(cells.question_id, cells.level, cells.score, cells.n, strict=True):
        score = None if pd.isna(given) else given
        text = "–" if score is None else f"{score:z.{2 if abs(score) < 10 else 3}g}"
        mean = "No scored answer" if score is None else f"Mean score {score:z.2f} of {counted(n, 'answer')}"
        hover = f"{label(question)}, {label(level)}<br>{mean}"
        drawn.append(Cell(questions.index(question), levels.index(level), score, text, hover, (question, level)))
    figure = grid(drawn, questions, levels, Key("score", SEQUENTIAL, cells.lowest.iloc[0], cells.highest.iloc[0]), 36)
    return figure.update_layout(margin={"l": label_width(figure.layout.yaxis.ticktext)})
