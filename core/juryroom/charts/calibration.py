"""The gate, spot-checks over time, and scores three ways."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.intervals import dot_plot, hover_text, legend_height, with_columns
from juryroom.charts.style import GRID, GUIDE, figure_text, label, look
from juryroom.domain.estimates import estimates_in

_KAPPA = "Kappa with people, 95% interval"
_THRESHOLD = {"color": GUIDE, "width": 1.5, "dash": "dash"}


def gate_plot(gate: pd.DataFrame) -> go.Figure:
    """The people's agreement with each other comes last, where it is known."""
    rows, people = gate, gate.people.iloc[0]
    if people.value is not None:
        last = {"judge": "people with each other", "status": "", **asdict(people)}
        rows = pd.DataFrame([*gate.to_dict("records"), last])
    figure = dot_plot(rows, _KAPPA, rows="judge", ends=_kappa_axis(rows))
    figure.add_vline(gate.threshold.iloc[0], line=_THRESHOLD, layer="below")
    figures = [figure_text(row) for row in estimates_in(rows)]
    return with_columns(figure, {"Kappa": figures, "n": [f"{n:,}" for n in rows.n], "Status": list(rows.status)})


def drift_plot(checks: pd.DataFrame) -> go.Figure:
    """A clicked dot's `customdata` holds its draw's number."""
    figure, judges = go.Figure(), list(checks.judge.unique())
    for number, judge in enumerate(judges):
        own, style = checks[(checks.judge == judge) & checks.value.notna()], look(number)
        above, below = ((gap.fillna(0).tolist()) for gap in (own.high - own.value, own.value - own.low))
        figure.add_scatter(
            x=(own.draw + 0.3 * ((number + 0.5) / len(judges) - 0.5)).tolist(),
            y=own.value.tolist(),
            error_y={"array": above, "arrayminus": below, "width": 0},
            name=label(judge),
            mode="lines+markers",
            line={"color": style.colour, "dash": style.dash, "width": 1},
            marker={"symbol": style.marker, "size": 9},
            customdata=[[int(draw)] for draw in own.draw],
            hovertext=[hover_text(row, judge) for row in estimates_in(own)],
            hoverinfo="text",
            cliponaxis=False,
        )
    figure.add_hline(checks.threshold.iloc[0], line=_THRESHOLD, layer="below")
    draws = checks.drop_duplicates("draw").sort_values("draw")
    days = draws.created.astype("string").str[:10].fillna("imported")
    runs = (", run " + draws.run.astype("string")).fillna("")
    ticks = [f"Draw {draw}{run}<br>{day}" for draw, run, day in zip(draws.draw, runs, days, strict=True)]
    span = [draws.draw.min() - 0.5, draws.draw.max() + 0.5]
    return figure.update_layout(
        xaxis={"tickvals": draws.draw.tolist(), "ticktext": ticks, "range": span, "fixedrange": True},
        yaxis={"title": _KAPPA, "range": _kappa_axis(checks), "gridcolor": GRID, "fixedrange": True},
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        height=330 + legend_height(judges),
        margin={"l": 60, "r": 16, "t": 28 + legend_height(judges), "b": 44},
        dragmode=False,
    )


def three_ways_plot(frame: pd.DataFrame, title: str, rows: str, ends: Sequence[float] | None) -> go.Figure:
    """`frame` has the same ways for each name in the column `rows`, with the corrected one last."""
    figure = dot_plot(frame, title, rows=rows, series="way", ends=ends)
    columns = {
        str(way).capitalize(): [figure_text(row) for row in estimates_in(own)]
        for way, own in frame.groupby("way", sort=False)
    }
    last = frame.drop_duplicates(rows, keep="last")
    columns["Labels"] = [f"{n:,}" for n in last.labels]
    if last.saved.notna().any():
        columns["Saved"] = ["" if pd.isna(n) else f"{n:,}" for n in last.saved]
    if "p_holm" in last:
        columns["Holm's p"] = ["" if pd.isna(p) else f"{p:.2g}" for p in last.p_holm]
    return with_columns(figure, columns)


def _kappa_axis(frame: pd.DataFrame) -> list[float]:
    return [min([0.0, *(float(x) - 0.03 for x in (*frame.low.dropna(), *frame.value.dropna()))]), 1.0]
