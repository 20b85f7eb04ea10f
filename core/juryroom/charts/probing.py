"""The charts of the checks that probe a model: likelihood, answer order and a judge's biases."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.grids import Cell, Key, grid, small
from juryroom.charts.intervals import dot_plot, in_words, with_columns
from juryroom.charts.style import GRID, figure_text, label, look, named_axis
from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimates_in
from juryroom.errors import cut_short
from juryroom.frames import records

# Each measure's title, which says on which side the familiar questions lie.
MEASURES = {
    "perplexity": "Perplexity (lower is more familiar)",
    "min_k": "Min-20% log-probability (higher is more familiar)",
    "order_score": "Original order above rotations, nats",
}
# No evidence is pale, not green: it is no pass.
_KEY = Key("", ((0.0, "#D5E4F0"), (1.0, "#F0B04A")), 0, 1)
_LONGEST_REASON = 44


def likelihood_strips(questions: pd.DataFrame, measure: str = "min_k") -> go.Figure:
    """A dot for each question and each control, by one of MEASURES. A dot's `customdata` is its id and `control`."""
    figure, known, names = go.Figure(), questions[questions[measure].notna()], []
    for row, (control, side) in enumerate(known.groupby("control")):
        style, values = look(1 if control else 0), side[measure].astype(float)
        names.append(f"{'Controls' if control else 'Questions'}<br>n = {len(side):,}")
        figure.add_scatter(
            x=values,
            y=row + np.random.default_rng(0).uniform(-0.3, 0.3, len(side)),
            mode="markers",
            marker={"color": style.colour, "symbol": style.marker, "size": 7, "opacity": 0.75},
            customdata=[[key, bool(control)] for key in side.id],
            hovertext=[f"{label(key)}: {value:z.2f}" for key, value in zip(side.id, values, strict=True)],
            hoverinfo="text",
        )
    title = {"text": label(MEASURES[measure]), "font": {"size": 13}}
    scale = {"type": "log", "dtick": "D2"} if measure == "perplexity" else {}
    return figure.update_layout(
        xaxis={"title": title, "showgrid": True, "gridcolor": GRID, "fixedrange": True, **scale},
        yaxis=named_axis(names),
        showlegend=False,
        height=210,
        margin={"l": 76, "r": 8, "t": 26, "b": 48},
        dragmode=False,
    )


def dots_with_figures(frame: pd.DataFrame, title: str, rows: str, ends: tuple[float, float] | None) -> go.Figure:
    """A dot plot with each row's interval and n printed beside it."""
    plot = dot_plot(frame, title, rows=rows, ends=ends)
    return with_columns(plot, {"95% interval": in_words(frame), "n": [f"{n:,}" for n in frame.n]})


def findings_grid(checks: pd.DataFrame, biased: str, chosen: tuple[str, str]) -> go.Figure:
    """Cells whose finding is `biased` stand out. A click gives back the judge and check. The `chosen` is framed."""
    judges, names, cells = list(checks.judge.unique()), list(checks.check.unique()), []
    for row, gap in zip(records(checks), estimates_in(checks), strict=True):
        key, tested, alarm = (row["judge"], row["check"]), row["p"] is not None, row["finding"] == biased
        title = f"<b>{row['finding']}</b>" if alarm else row["finding"]
        text, hover = f"{title}<br>{small(label(_beneath(gap, tested)))}", label(row["sentence"], 60)
        place = names.index(row["check"]), judges.index(row["judge"])
        cells.append(Cell(*place, float(alarm) if tested else None, text, hover, key, framed=key == chosen))
    figure = grid(cells, [name.capitalize() for name in names], judges, _KEY, 44)
    figure.data = figure.data[:1]
    return figure.update_layout(xaxis={"side": "top"}, height=56 + 44 * len(judges), margin={"t": 52})


def _beneath(gap: Estimate, tested: bool) -> str:
    if tested:
        return f"{figure_text(gap)}, n = {gap.n:,}" + (" · caution" if gap.warning else "")
    reason = gap.reason or ""
    return cut_short(reason, _LONGEST_REASON)
