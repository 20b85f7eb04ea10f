"""Charts with a row for each rater: a figure with its interval, and the verdicts that it gave."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.intervals import hover_text
from juryroom.charts.style import (
    CLEAR,
    COLOURS,
    GRID,
    GUIDE,
    SEQUENTIAL,
    Look,
    figure_text,
    label,
    look,
    shade,
)

_ROW = 36
_KINDS = {"human": "person", "judge": "judge", "rule": "rule", "model-labelled": "model-labelled"}
_PATTERNS = ("", "/", ".", "x", "\\", "|", "+")
_LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False, "itemdoubleclick": False}


def rater_intervals(rows: pd.DataFrame, title: str, *, baseline: bool = False, span: Sequence[float] = ()) -> go.Figure:
    """Each row's estimate, drawn and written out. A click gives the name in its `rater` column.

    With `baseline` the first row is the one to hold the others against, and its interval runs down behind them.
    The axis also takes in the values in `span`. Rows with a `kind` are marked by it.
    """
    placed = rows.assign(place=range(len(rows)), kind=rows["kind"].fillna("") if "kind" in rows else "")
    figure = go.Figure()
    for kind, own in placed[placed.value.notna()].groupby("kind", sort=False):
        style = look(list(_KINDS).index(kind)) if kind else Look(GUIDE, "star", "solid")
        marks = list(own.itertuples())
        figure.add_scatter(
            x=[row.value for row in marks],
            y=[row.place for row in marks],
            error_x={
                "array": [None if pd.isna(row.high) else row.high - row.value for row in marks],
                "arrayminus": [None if pd.isna(row.low) else row.value - row.low for row in marks],
                "width": 0,
                "thickness": 2,
            },
            mode="markers",
            name=_KINDS.get(kind, ""),
            showlegend=bool(kind),
            marker={"color": style.colour, "symbol": style.marker, "size": 11},
            customdata=[[row.rater] for row in marks],
            hovertext=[hover_text(row, row.rater) for row in marks],
            hoverinfo="text",
            cliponaxis=False,
        )
    if baseline and pd.notna((first := rows.iloc[0]).value):
        figure.add_vline(first.value, line={"color": GUIDE, "dash": "dash", "width": 1}, layer="below")
        if pd.notna(first.low):
            figure.add_vrect(first.low, first.high, fillcolor=GUIDE, opacity=0.18, line_width=0, layer="below")
    ends = [*span, *rows[["value", "low", "high"]].stack().dropna()] or [0, 1]
    room = 0.04 * ((max(ends) - min(ends)) or 1)
    axis = {"title": {"text": f"{title}, with 95% interval"}, "range": [min(ends) - room, max(ends) + room]}
    # A second axis carries the figures in words, and Plotly draws an axis only for a trace.
    figure.add_scatter(x=[None], y=[None], yaxis="y2", showlegend=False, hoverinfo="skip")
    written = [_written(row) for row in rows.itertuples()]
    return figure.update_layout(
        _frame(list(rows.rater)),
        xaxis=axis
        | {"showgrid": True, "gridcolor": GRID, "zeroline": True, "zerolinecolor": GUIDE, "fixedrange": True},
        yaxis2=_rows(written) | {"overlaying": "y", "side": "right"},
        showlegend="kind" in rows,
    )


def verdict_shares(counts: pd.DataFrame, *, ordered: bool) -> go.Figure:
    """A bar for each rater, split by verdict: lighter to darker if they are `ordered`. A click gives both names."""
    raters, verdicts = list(counts.rater.unique()), list(counts.verdict.unique())
    figure = go.Figure()
    for place, (verdict, own) in enumerate(counts.groupby("verdict", sort=False)):
        if ordered:
            fill, ink = shade(SEQUENTIAL, 0.08 + 0.92 * place / max(len(verdicts) - 1, 1))
        else:
            fill, ink = COLOURS[place % len(COLOURS)], "#10181F"
        named = "" if ordered else f"{label(verdict)}<br>"
        shares = [0.0 if pd.isna(share) else share for share in own.share]
        pattern = {
            "shape": "" if ordered else _PATTERNS[place % len(_PATTERNS)],
            "fillmode": "overlay",
            "fgopacity": 0.3,
            "solidity": 0.12,
        }
        figure.add_bar(
            orientation="h",
            x=shares,
            y=list(range(len(raters))),
            width=0.72,
            name=label(verdict),
            marker={"color": fill, "line": {"color": GUIDE, "width": 0.6}, "pattern": pattern},
            text=[f"{named}<b>{share:.0%}</b>" if share >= 0.07 else "" for share in shares],
            textposition="inside",
            insidetextanchor="middle",
            textangle=0,
            textfont={"color": ink, "size": 12},
            customdata=[[rater, verdict] for rater in raters],
            hovertext=[
                f"{label(rater)}: {label(verdict)}<br>{count:,} of its verdicts, {share:.1%}"
                for rater, count, share in zip(raters, own["count"], shares, strict=True)
            ],
            hoverinfo="text",
        )
    totals = counts.groupby("rater", sort=False)["count"].sum()
    figure.add_scatter(x=[None], y=[None], yaxis="y2", showlegend=False, hoverinfo="skip")
    return figure.update_layout(
        _frame(raters),
        xaxis={
            "title": {"text": "Share of the rater's verdicts"},
            "range": [0, 1],
            "tickformat": ".0%",
            "fixedrange": True,
        },
        yaxis2=_rows([f"n = {total:,}" for total in totals]) | {"overlaying": "y", "side": "right"},
        barmode="stack",
        height=_frame(raters)["height"] + (0 if ordered else 24 * (len(verdicts) // 4) + 16 * len(raters)),
        legend={"traceorder": "normal"},
    )


def _written(row: Any) -> str:
    return f"{figure_text(row)}{'' if pd.isna(row.warning) else '*'}, n = {row.n:,}"


def _rows(labels: Sequence[str]) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(labels))), "ticktext": list(labels), "range": [len(labels) - 0.5, -0.5]}
    return ticks | {"showgrid": False, "zeroline": False, "automargin": True, "fixedrange": True}


def _frame(raters: Sequence[str]) -> dict[str, Any]:
    return {
        "yaxis": _rows([label(name, 40) for name in raters]),
        "legend": _LEGEND,
        "height": 100 + len(raters) * (_ROW if len(raters) <= 12 else 26),
        "margin": {"l": 0, "r": 0, "t": 32, "b": 0},
        "plot_bgcolor": CLEAR,
        "dragmode": False,
        "hovermode": "closest",
    }
