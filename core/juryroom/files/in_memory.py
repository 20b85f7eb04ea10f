"""Data frames, Arrow tables and lists of dicts, read as the same data would be from a JSON or Parquet file."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from dataclasses import asdict, dataclass, is_dataclass
from enum import Enum
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd
import pyarrow as pa

from juryroom.errors import JuryroomError, quoted
from juryroom.files import limits
from juryroom.files.cells import clean
from juryroom.files.columns import Column, ColumnBuilder, from_arrow

FRAME, LIST = "The data frame", "The list"

_SCALARS = frozenset({str, int, bool, type(None)})
_BATCH = 10_000


@runtime_checkable
class ArrowTable(Protocol):
    """A table of Arrow, Polars or the like. A Series has the stream too, but no columns."""

    @property
    def columns(self) -> object: ...

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


Rows = pd.DataFrame | ArrowTable | Sequence[Mapping[str, object]]


@dataclass(frozen=True)
class InMemory:
    """The caller's cells, which are only read. A list's `dicts` keep what columns lose: which keys each row has."""

    name: str
    headers: Sequence[str]
    columns: Sequence[pd.Series]
    dicts: Sequence[Mapping[str, object]] | None = None

    def __len__(self) -> int:
        return len(self.columns[0])

    @cached_property
    def depths(self) -> list[int]:
        """For each column: 0 if its cells are single values, 1 if some are lists of those, and 2 for anything more."""
        return list(map(_depth, self.columns))

    def records(self) -> Iterator[tuple[int, dict[str, object]]]:
        """A copy of each row in JSON's types, numbered from 1."""
        for number, row in enumerate(self._rows() if self.dicts is None else self.dicts, start=1):
            try:
                yield number, {str(header): _cell(value) for header, value in row.items()}
            except RecursionError:
                raise limits.deep_nesting(self.name, number) from None

    def as_json(self, *, lines: bool, first_only: bool = False) -> str:
        """As JSONL, or as a JSON list."""
        records = [next(self.records())] if first_only else self.records()
        rows = (json.dumps(record, default=str) for _, record in records)
        return "\n".join(rows) if lines else f"[{','.join(rows)}]"

    def _rows(self) -> Iterator[Mapping[str, object]]:
        if twice := [header for place, header in enumerate(self.headers) if header in self.headers[:place]]:
            raise JuryroomError(f"{self.name} has two columns named {quoted(twice[0])}. Rename or remove one.")
        for start in range(0, len(self), _BATCH):
            for cells in zip(*(column.array[start : start + _BATCH] for column in self.columns), strict=True):
                yield dict(zip(self.headers, cells, strict=True))


def name_of(rows: Rows) -> str:
    return LIST if isinstance(rows, Sequence) else FRAME


def load(rows: Rows) -> InMemory:
    """A frame's named index counts as columns, and the levels of a column's name are joined."""
    name = name_of(rows)
    if isinstance(rows, Sized):
        limits.check_shape(name, len(rows))
    if isinstance(rows, Sequence):
        limits.check_shape(name, len(rows), len(set().union(*rows)))
        frame = pd.DataFrame([row if isinstance(row, dict) else dict(row) for row in rows], dtype=object)
    elif isinstance(rows, pd.DataFrame):
        frame = rows
    else:
        table = pa.table(rows)
        frame = pd.DataFrame(dict(enumerate(map(_from_arrow, table.columns)))).set_axis(table.column_names, axis=1)
    limits.check_shape(name, *frame.shape)
    named = [(_header(header), column) for header, column in frame.items()]
    for level, header in reversed(list(enumerate(frame.index.names))):
        values = pd.Series(frame.index.get_level_values(level), index=frame.index)
        if header is not None and not any(own == _header(header) and values.equals(one) for own, one in named):
            named.insert(0, (_header(header), values))
    if not named or not len(frame):
        raise JuryroomError(f"{name} is empty.")
    columns = [_without_arrow_types(column) for _, column in named]
    return InMemory(name, [header for header, _ in named], columns, rows if isinstance(rows, Sequence) else None)


def _header(name: object) -> str:
    return "_".join(filter(None, map(_header, name))) if isinstance(name, tuple) else str(name).strip()


def _without_arrow_types(column: pd.Series) -> pd.Series:
    return _from_arrow(pa.table({"": column.array})[0]) if isinstance(column.dtype, pd.ArrowDtype) else column


def _from_arrow(cells: pa.ChunkedArray) -> pd.Series:
    """Polars holds its texts as views, which pandas cannot take."""
    if pa.types.is_string_view(cells.type):
        cells = cells.cast(pa.large_string())
    if pa.types.is_nested(cells.type) or pa.types.is_dictionary(cells.type):
        return pd.Series(cells.to_pylist(maps_as_pydicts="lossy"), dtype=object)
    return pd.Series(cells.to_pandas(integer_object_nulls=True))


def _depth(column: pd.Series) -> int:
    if column.dtype != object:
        return 0
    cells = column.to_numpy()
    if all(map(_is_single, kinds := set(map(type, cells)))):
        return 0
    if not all(_is_single(kind) or kind in (list, tuple, np.ndarray) for kind in kinds):
        return 2
    inner = {type(entry) for cell in cells if isinstance(cell, list | tuple | np.ndarray) for entry in cell}
    return 1 if all(issubclass(kind, str) for kind in inner) else 2


def _is_single(kind: type) -> bool:
    return kind in _SCALARS or issubclass(kind, (str, float, np.generic, type(pd.NA), type(pd.NaT), pd.Timestamp))


def as_text(column: pd.Series, write: Callable[[object], str]) -> Column[str]:
    """`write` gets each distinct value once. The column holds single values, or lists of texts."""
    if isinstance(column.dtype, pd.StringDtype) and column.dtype.storage == "pyarrow":
        return from_arrow(pa.table({"": column.array})[0].fill_null(""), clean)
    if column.dtype != object:
        codes, values = column.array.factorize(use_na_sentinel=False)
        return Column(range(len(values)), codes).replaced([write(_cell(value)) for value in values])
    # The type is part of the key, since Python takes True and 1 for the same.
    written: dict[object, str] = {}

    def text(cell: object) -> str:
        key = tuple(cell) if isinstance(cell, list | tuple | np.ndarray) else (type(cell), cell)
        if (found := written.get(key)) is None:
            found = written[key] = write(_cell(cell))
        return found

    builder, cells = ColumnBuilder(), column.to_numpy()
    if set(map(type, cells)) == {str}:
        builder.extend(cells)
        return builder.column().map(write)
    builder.extend(map(text, cells))
    return builder.column()


def _cell(value: object) -> object:
    """pandas makes floats of a column's whole numbers as soon as one is missing."""
    plain = _plain(value, limits.MOST_NESTING)
    return int(plain) if isinstance(plain, float) and plain.is_integer() else plain


def _plain(value: object, depth: int) -> object:
    """A copy in JSON's types, with None for every kind of missing value. Dates and the like stay as they are."""
    if type(value) in _SCALARS:
        return value
    if not depth:
        raise RecursionError
    if isinstance(value, Mapping):
        return {str(key): _plain(one, depth - 1) for key, one in value.items()}
    if isinstance(value, list | tuple | np.ndarray | pd.Series):
        return [_plain(one, depth - 1) for one in value]
    if isinstance(value, set | frozenset):
        return sorted((_plain(one, depth - 1) for one in value), key=str)
    if isinstance(value, float | np.floating):
        # By its digits, so that 0.1 in 32 bits does not become 0.10000000149.
        return None if np.isnan(value) else float(str(value))
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return _from_object(value, depth)


def _from_object(value: object, depth: int) -> object:
    """Providers' libraries give their messages and passages as pydantic models or dataclasses."""
    if isinstance(value, np.datetime64):
        return _plain(pd.Timestamp(value), depth)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Enum):
        return _plain(value.value, depth - 1)
    if is_dataclass(value) and not isinstance(value, type):
        return _plain(asdict(value), depth - 1)
    return _plain(value.model_dump(), depth - 1) if hasattr(value, "model_dump") else value
