"""A set's answers and ratings as data frames: an export's rows, with numbers as numbers and lists as lists."""

import json

import pandas as pd
import pyarrow as pa

from juryroom.domain.scales import read_number, write_number
from juryroom.features.imports import export
from juryroom.store.database import Database


def frame(database: Database, kind: str, set_name: str, *, stale: bool, private: bool) -> pd.DataFrame:
    rows = export.rows(database, kind, set_name, stale=stale, private=private, with_items=True)
    table = export.with_markers(database, rows, set_name)
    return pd.DataFrame({name: _column(name, table[name]) for name in table.column_names})


def _column(name: str, cells: pa.ChunkedArray) -> pd.Series:
    if isinstance(cells.type, pa.JsonType):
        return pd.Series([json.loads(cell or "[]") for cell in cells.to_pylist()], dtype=object)
    if pa.types.is_nested(cells.type):
        return pd.Series(cells.to_pylist(), dtype=object)
    column = pd.Series(cells.to_pandas())
    if pa.types.is_integer(cells.type):
        return column.astype("Int64")
    return _as_numbers(column) if name == "value" else column


def _as_numbers(verdicts: pd.Series) -> pd.Series:
    """If every verdict is one. Pass is 1, and fail is 0."""
    numbers = {text: read_number(text) for text in verdicts.dropna().unique()}
    if any(number is None or write_number(number) != text for text, number in numbers.items()):
        return verdicts
    read = verdicts.map(numbers).astype("Float64")
    return read.astype("Int64") if (read % 1 == 0).all() else read
