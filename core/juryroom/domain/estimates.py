"""Estimates as the columns of a data frame."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

import pandas as pd

from juryroom.domain.estimate import Estimate

_FIELDS = [field.name for field in fields(Estimate)]
_DTYPES = dict.fromkeys(["value", "low", "high"], "Float64") | dict.fromkeys(["reason", "warning"], "string")


def estimate_frame(
    rows: Sequence[tuple[Mapping[str, object], Estimate]],
    columns: Sequence[str],
    dtypes: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """The `columns`, from each row's estimate if it has such a field or else from its labels, then the estimate.

    An undefined figure is <NA>, with its reason beside it. Giving `dtypes` here is much quicker than `astype`.
    """
    records, typed = [{**labels, **vars(estimate)} for labels, estimate in rows], {**_DTYPES, **(dtypes or {})}
    cells = {name: [record.get(name, float("nan")) for record in records] for name in (*columns, *_FIELDS)}
    if not records:
        typed = dict.fromkeys(cells, "object") | typed
    return pd.DataFrame(cells | {name: pd.Series(cells[name], dtype=dtype).array for name, dtype in typed.items()})


def estimates_in(frame: pd.DataFrame) -> list[Estimate]:
    """The way back, row by row."""
    columns = ([None if pd.isna(cell) else cell for cell in frame[name].tolist()] for name in _FIELDS)
    return [Estimate(*cells, clusters=clusters) for *cells, clusters in zip(*columns, strict=True)]
