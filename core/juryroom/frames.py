"""What data frames lack."""

from collections.abc import Callable, Iterable
from inspect import signature
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Row = TypeVar("Row")


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows, with None for every kind of missing value."""
    names, cells = [str(name) for name in frame.columns], frame.to_numpy(dtype=object, copy=True)
    cells[pd.isna(cells)] = None
    return [dict(zip(names, map(_native, row), strict=True)) for row in cells.tolist()]


def _native(cell: object) -> object:
    return cell.item() if isinstance(cell, np.number | np.bool_) else cell


def rows(frame: pd.DataFrame, kind: Callable[..., Row]) -> list[Row]:
    """The rows as a dataclass or named tuple, from the columns that it names. A missing value is None."""
    return [kind(**record) for record in records(frame[list(signature(kind).parameters)])]


def within(texts: Iterable[str], others: Iterable[str]) -> NDArray[np.bool_]:
    """As `isin`, which spends a second on each 100,000 texts that it looks for."""
    return np.array(pc.is_in(_arrow(texts), _arrow(others)), dtype=bool)


def places(texts: Iterable[str], among: Iterable[str]) -> NDArray[np.int32]:
    """Where each text first stands `among` the others, or -1. As `get_indexer`, without leaving Arrow."""
    return np.array(pc.index_in(_arrow(texts), _arrow(among)).fill_null(-1), dtype=np.int32)


def beside(items: pd.Series, known: pd.DataFrame) -> pd.DataFrame:
    """For each item, the first row of `known` that has it as its `item`, or an empty one."""
    return known.drop(columns="item").reindex(places(items, known["item"])).reset_index(drop=True)


def _arrow(texts: Iterable[str]) -> pa.Array:
    if isinstance(texts, pa.ChunkedArray):
        return texts.cast(pa.large_string())
    return pa.array(texts if isinstance(texts, pd.Series) else list(texts), pa.large_string())
