"""Charts with a row for each rater: a figure with its interval, and the verdicts that it gave."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts import style
from juryroom.charts.intervals import hover_text
from juryroom.charts.style import GUIDE, Look, error_bars, figure_text, label, look, named_axis, shade
from juryroom.domain.estimates import estimates_in

_ROW = 36
_KINDS = {"human": "person", "judge": "judge", "rule": "rule", "model-labelled": "model-labelled"}
_PATTERNS = ("", "/", ".", "x", "\\", "|", "+")
_LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False, "itemdoubleclick": False}


def rater_intervals(rows: pd.DataFrame, title: str, *, baseline: bool = False, span: Sequence[float] = ()) -> go.Figure:
    """Each row's estimate, drawn and written out. A click gives the name in its `rater` column.

    With `baseline` the first row is the one to hold the others against, and its interval runs down behind them.
    The axis also takes in the values in `span`. Rows with a `kind` are marked by it.
    """
    names, found, figure = list(rows.rater), estimates_in(rows), go.Figure()
    kinds = list(rows["kind"].fillna("")) if "kind" in rows else [""] * len(rows)
    defined = [place for place, one in enumerate(found) if one.value is not None]
    for kind in dict.fromkeys(kinds[place] for place in defined):
        marks = look(list(_KINDS).index(kind)) if kind else Look(GUIDE, "star", "solid")
        places = [place for place in defined if kinds[place] == kind]
        figure.add_scatter(
            x=[found[place].value for place in places],
            y=places,
            error_x=error_bars([found[place] for place in places]) | {"thickness": 2},
            mode="markers",
            name=_KINDS.get(kind, ""),
            showlegend=bool(kind),
            marker={"color": marks.colour, "symbol": marks.marker, "size": 11},
            customdata=[[names[place]] for place in places],
            hovertext=[hover_text(found[place], names[place]) for place in places],
            hoverinfo="text",
            cliponaxis=False,
        )
    if baseline and (first := found[0]).value is not None:
        figure.add_vline(first.value, line={"color": GUIDE, "dash": "dash", "width": 1}, layer="below")
        if first.low is not None:
            figure.add_vrect(first.low, first.high, fillcolor=GUIDE, opacity=0.18, line_width=0, layer="below")
    ends = [*span, *(end for one in found for end in (one.value, one.low, one.high) if end is not None)] or [0, 1]
    room = 0.04 * ((max(ends) - min(ends)) or 1)
    axis = {"title": {"text": f"{title}, with 95% interval"}, "range": [min(ends) - room, max(ends) + room]}
    lines = {"showgrid": True, "gridcolor": style.GRID, "zeroline": True, "zerolinecolor": GUIDE, "fixedrange": True}
    written = [f"{figure_text(one)}{'*' if one.warning else ''}, n = {one.n:,}" for one in found]
    return _with_rows(figure, names, written).update_layout(xaxis=axis | lines, showlegend="kind" in rows)


def verdict_shares(counts: pd.DataFrame, *, ordered: bool) -> go.Figure:
    """A bar for each rater, split by verdict: lighter to darker if they are `ordered`. A click gives both names."""
    raters, verdicts = list(counts.rater.unique()), list(counts.verdict.unique())
    figure = go.Figure()
    for place, verdict in enumerate(verdicts):
        own = counts[counts.verdict == verdict]
        if ordered:
            fill, ink = shade(style.SEQUENTIAL, 0.08 + 0.92 * place / max(len(verdicts) - 1, 1))
        else:
            fill, ink = look(place).colour, style.INK
        named = "" if ordered else f"{label(verdict)}<br>"
        shares = [0.0 if pd.isna(share) else share for share in own.share]
        shape = "" if ordered else _PATTERNS[place % len(_PATTERNS)]
        pattern = {"shape": shape, "fillmode": "overlay", "fgopacity": 0.3, "solidity": 0.12}
        figure.add_bar(
            orientation="h",
            x=shares,
            y=list(range(len(raters))),
            width=0.72,
            name=label(verdict),
            marker={"color": fill, "line": {"color": GUIDE, "width": 0.6}, "pattern": pattern},
            text=[f"{named}<b>{share:.0%}</b>" if share >= 0.07 else "" for share in shares],
            **style.INSIDE,
            textfont={"color": ink, "size": 12},
            customdata=[[rater, verdict] for rater in raters],
            hovertext=[
                f"{label(rater)}: {label(verdict)}<br>{count:,} of its verdicts, {share:.1%}"
                for rater, count, share in zip(raters, own["count"], shares, strict=True)
            ],
            hoverinfo="text",
        )
    totals = [f"n = {total:,}" for total in counts.groupby("rater", sort=False)["count"].sum()]
    axis = {"title": {"text": "Share of the rater's verdicts"}, "range": [0, 1], "tickformat": ".0%"}
    taller = 0 if ordered else 24 * (len(verdicts) // 4) + 16 * len(raters)
    figure = _with_rows(figure, raters, totals, taller)
    return figure.update_layout(xaxis=axis | {"fixedrange": True}, barmode="stack", legend={"traceorder": "normal"})


def _with_rows(figure: go.Figure, raters: Sequence[str], texts: Sequence[str], taller: int = 0) -> go.Figure:
    """A row for each rater, with its name on the left and its text on the right."""
    # A second axis carries the texts, and Plotly draws an axis only for a trace.
    figure.add_scatter(x=[None], y=[None], yaxis="y2", showlegend=False, hoverinfo="skip")
    return figure.update_layout(
        style.CLICKABLE,
        yaxis=named_axis([label(name, 40) for name in raters]),
        yaxis2=named_axis(texts) | {"overlaying": "y", "side": "right"},
        legend=_LEGEND,
        height=100 + len(raters) * (_ROW if len(raters) <= 12 else 26) + taller,
        margin={"l": 0, "r": 0, "t": 32, "b": 0},
    )
