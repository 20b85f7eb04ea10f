"""Estimates and their tables, as JSON and as text."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from juryroom.cli.flags import ScopeFlags
from juryroom.cli.output import about, note_each
from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimates_in
from juryroom.errors import JuryroomError
from juryroom.features import scores
from juryroom.frames import records
from juryroom.workspace import Workspace

Row = dict[str, object]


def beside(frame: pd.DataFrame, *columns: str) -> list[tuple[dict[str, Any], Estimate]]:
    """Each row's `columns`, and its estimate."""
    return list(zip(records(frame[list(columns)]), estimates_in(frame), strict=True))


def for_json(frame: pd.DataFrame, name: str, *columns: str) -> list[Row]:
    return [{**row, name: figure.to_json(), **about(figure)} for row, figure in beside(frame, *columns)]


def for_table(frame: pd.DataFrame, name: str, *columns: str) -> list[Row]:
    return [
        rounded(row) | {f"{name} (95% interval)": figure, "warning": figure.warning}
        for row, figure in beside(frame, *columns)
    ]


def rounded(row: Mapping[str, object]) -> Row:
    return {key: f"{cell:.3g}" if isinstance(cell, float) else cell for key, cell in row.items()}


def in_lines(figures: Mapping[str, Estimate | None]) -> list[str]:
    return [f"{name}: {e}" + (f"; {e.warning}" if e.warning else "") for name, e in figures.items() if e]


def note_source(workspace: Workspace, scope: ScopeFlags) -> None:
    """Says on standard error what the scores behind a check rest on, if there are any."""
    with suppress(JuryroomError):
        note_each([scores.source(workspace.scores(scope.set_name, **scope.selection))])
