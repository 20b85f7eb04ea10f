"""Grids on the agents: each one's rank by each rater, and one's score on each question at each level."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.cells import Cell, Key, grid
from juryroom.charts.intervals import hover_text, label_width
from juryroom.charts.style import SEQUENTIAL, label
from juryroom.errors import counted

# Dark is first.
_RANKS = tuple((1 - place, colour) for place, colour in reversed(SEQUENTIAL))


def rank_grid(ranks: pd.DataFrame, first: str | None) -> go.Figure:
    """The agents in the order of the rater `first`, so that a column which agrees with it darkens evenly."""
    raters = list(dict.fromkeys([*filter(None, [first]), *ranks.rater]))
    agents = list(ranks[ranks.rater == raters[0]].sort_values("rank", kind="stable").agent)
    cells = [
        Cell(
            raters.index(row.rater),
            agents.index(row.agent),
            None if pd.isna(row.rank) else row.rank,
            "no score" if pd.isna(row.rank) else str(row.rank),
            hover_text(row, row.agent, f"scored by {row.rater}"),
            (row.agent, row.rater),
        )
        for row in ranks.itertuples()
    ]
    figure = grid(cells, raters, agents, Key("rank", _RANKS, 1, max(len(agents), 2)), 24 if len(agents) > 8 else 36)
    return figure.update_traces(marker_showscale=False, selector={"type": "scatter"}).update_layout(
        xaxis={"side": "top"}, margin={"t": 76, "l": label_width(figure.layout.yaxis.ticktext)}
    )


def question_grid(cells: pd.DataFrame) -> go.Figure:
    """A column for each question. A click gives its id and the level."""
    questions, levels = list(cells.question_id.unique()), list(cells.level.unique())
    drawn = [
        Cell(
            questions.index(row.question_id),
            levels.index(row.level),
            None if pd.isna(row.score) else row.score,
            "–" if pd.isna(row.score) else f"{row.score:z.{2 if abs(row.score) < 10 else 3}g}",
            _question_hover(row),
            (row.question_id, row.level),
        )
        for row in cells.itertuples()
    ]
    figure = grid(drawn, questions, levels, Key("score", SEQUENTIAL, cells.lowest.iloc[0], cells.highest.iloc[0]), 36)
    return figure.update_layout(margin={"l": label_width(figure.layout.yaxis.ticktext)})


def _question_hover(row: Any) -> str:
    score = "No scored answer" if pd.isna(row.score) else f"Mean score {row.score:z.2f} of {counted(row.n, 'answer')}"
    return f"{label(row.question_id)}, {label(row.level)}<br>{score}"
