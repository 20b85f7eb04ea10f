"""Estimates as the columns of a data frame."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields

import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.frames import records


def estimate_frame(rows: Sequence[tuple[Mapping[str, object], Estimate]], columns: Sequence[str]) -> pd.DataFrame:
    """An undefined figure is <NA>, with its reason beside it."""
    frame = pd.DataFrame(
        [{**labels, **asdict(estimate)} for labels, estimate in rows],
        columns=[*columns, *(field.name for field in fields(Estimate))],
    )
    return frame.astype(
        dict.fromkeys(["value", "low", "high"], "Float64") | dict.fromkeys(["reason", "warning"], "string")
    )


def estimates_in(frame: pd.DataFrame) -> list[Estimate]:
    """The way back, row by row."""
    return [Estimate(**record) for record in records(frame[[field.name for field in fields(Estimate)]])]
