"""The confusion matrix."""

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.cells import Cell, Key, grid, small
from juryroom.charts.style import SEQUENTIAL, label
from juryroom.errors import counted

_KEY = Key("of the row", SEQUENTIAL, 0, 1, ".0%")
_ERRORS = {("fail", "pass"): "false pass", ("pass", "fail"): "false fail"}
_MOST_WITH_SHARES = 7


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
    figure = grid(drawn, values, values, _KEY, max(34, min(130, 300 // len(values))))
    return figure.update_layout(xaxis_title_text=label(rater, 80), yaxis_title_text=label(f"Truth: {truth}", 36))


def _percent(share: float) -> str:
    """Never rounded to none or all."""
    return "under 1%" if share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"
