"""Judges by bias checks."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.cells import Cell, Key, grid, small
from juryroom.charts.style import figure_text, label

# No evidence is pale, not green: it is no pass.
_KEY = Key("", ((0.0, "#D5E4F0"), (1.0, "#F0B04A")), 0, 1)
_LONGEST_REASON = 44


def findings_grid(checks: pd.DataFrame, biased: pd.Series, chosen: tuple[str, str]) -> go.Figure:
    """A click gives back the cell's judge and check. The `chosen` one is framed."""
    judges, names = list(checks.judge.unique()), list(checks.check.unique())
    cells = [
        Cell(
            names.index(row.check),
            judges.index(row.judge),
            None if pd.isna(row.p) else float(alarm),
            f"{f'<b>{row.finding}</b>' if alarm else row.finding}<br>{small(label(_beneath(row)))}",
            label(row.sentence, 60),
            (row.judge, row.check),
            framed=(row.judge, row.check) == chosen,
        )
        for row, alarm in zip(checks.itertuples(), biased, strict=True)
    ]
    figure = grid(cells, [name.capitalize() for name in names], judges, _KEY, 44)
    figure.data = figure.data[:1]
    return figure.update_layout(xaxis={"side": "top"}, height=56 + 44 * len(judges), margin={"t": 52})


def _beneath(row: Any) -> str:
    if pd.isna(row.p):
        return str(row.reason if len(row.reason) <= _LONGEST_REASON else f"{row.reason[: _LONGEST_REASON - 1]}…")
    return f"{figure_text(row)}, n = {row.n:,}" + (" · caution" if pd.notna(row.warning) else "")
