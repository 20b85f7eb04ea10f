"""Grids of coloured cells that report clicks: ranks by rater, scores by question, and the confusion matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.intervals import hover_text, label_width
from juryroom.charts.style import CLICKABLE, GUIDE, INSIDE, SEQUENTIAL, Ramp, label, named_axis, shade
from juryroom.domain.estimates import estimates_in
from juryroom.errors import counted

_UNDEFINED = "rgba(128, 128, 128, 0.15)", GUIDE
_MOST_UPRIGHT = 10
# Dark is first.
_RANKS = tuple((1 - place, colour) for place, colour in reversed(SEQUENTIAL))
_ERRORS = {("fail", "pass"): "false pass", ("pass", "fail"): "false fail"}
_MOST_WITH_SHARES = 7


@dataclass(frozen=True)
class Cell:
    """`value` is None where it is undefined. A click gives back `names`."""

    column: int
    row: int
    value: float | None
    text: str
    hover: str
    names: tuple[str, ...]
    framed: bool = False


@dataclass(frozen=True)
class Key:
    """What the colours mean: the ramp runs from `low` to `high`."""

    title: str
    ramp: Ramp
    low: float
    high: float
    tick_format: str = ""


def grid(cells: Sequence[Cell], columns: Sequence[str], rows: Sequence[str], key: Key, row_height: int) -> go.Figure:
    span = key.high - key.low
    colours = [_UNDEFINED if cell.value is None else shade(key.ramp, (cell.value - key.low) / span) for cell in cells]
    outlines = {"width": [3 * cell.framed for cell in cells], "color": GUIDE}
    # Plotly's own heat map reports no clicks, so each cell is a bar.
    bars = go.Bar(
        INSIDE,
        orientation="h",
        base=[cell.column - 0.485 for cell in cells],
        x=[0.97] * len(cells),
        y=[cell.row for cell in cells],
        width=0.94,
        marker={"color": [fill for fill, _ in colours], "line": outlines},
        text=[cell.text for cell in cells],
        textfont={"color": [ink for _, ink in colours], "size": 14},
        customdata=[list(cell.names) for cell in cells],
        hovertext=[cell.hover for cell in cells],
        hoverinfo="text",
    )
    bar = {"title": {"text": key.title}, "thickness": 12, "outlinewidth": 0, "tickformat": key.tick_format}
    bar |= {"len": min(len(rows) * row_height + 20, 260), "lenmode": "pixels", "y": 1, "yanchor": "top"}
    marker = {"color": [key.low], "colorscale": key.ramp, "cmin": key.low, "cmax": key.high, "colorbar": bar}
    colour_bar = go.Scatter(x=[None], y=[None], mode="markers", marker=marker, hoverinfo="skip")
    upright = len(columns) <= _MOST_UPRIGHT or sum(map(len, columns)) <= 5 * _MOST_UPRIGHT
    across = named_axis([label(name, 14 if upright else 40) for name in columns], downwards=False)
    layout = {
        "xaxis": across | {"tickangle": 0 if upright else -40},
        "yaxis": named_axis([label(name, 28 if upright else 40) for name in rows]),
        "barmode": "overlay",
        "showlegend": False,
        "height": (80 if upright else 170) + len(rows) * row_height,
        "margin": {"l": 0, "r": 0, "t": 28, "b": 0},
    }
    return go.Figure([bars, colour_bar], layout | CLICKABLE)


def small(text: str) -> str:
    return f'<span style="font-size:11px">{text}</span>'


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


def confusion_matrix(cells: pd.DataFrame, rater: str, truth: str) -> go.Figure:
    """A row for each verdict of the truth, shaded by the share of that row. A click gives the two verdicts."""
    values = list(cells.truth.unique())
    totals = cells.groupby("truth")["count"].sum()
    drawn = []
    for row, column, count in zip(cells.truth, cells.verdict, cells["count"], strict=True):
        share = count / totals[row] if totals[row] else None
        error = _ERRORS.get((row, column)) if len(values) == 2 else None
        words = [f"<b>{count:,}</b> {error or ''}".strip() if count else "0"]
        if share and len(values) <= _MOST_WITH_SHARES:
            words.append(small(f"{_percent(share)} of {totals[row]:,}"))
        hover = f"{label(truth)}: {label(row)}<br>{label(rater)}: {label(column)}<br>{counted(count, 'item')}"
        place = values.index(column), values.index(row)
        drawn.append(Cell(*place, share, "<br>".join(words), hover, (row, column), framed=row == column))
    key = Key("of the row", SEQUENTIAL, 0, 1, ".0%")
    figure = grid(drawn, values, values, key, max(34, min(130, 300 // len(values))))
    return figure.update_layout(xaxis_title_text=label(rater, 80), yaxis_title_text=label(f"Truth: {truth}", 36))


def _percent(share: float) -> str:
    """Never rounded to none or all."""
    return "under 1%" if share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"
