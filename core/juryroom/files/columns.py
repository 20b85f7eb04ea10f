"""Columns that hold each distinct value once, so that Python works per value and NumPy per row.

A million ratings have a few raters, a few verdicts and far fewer questions than rows.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Generic, Self, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Value = TypeVar("Value", covariant=True)
Other = TypeVar("Other", bound=Hashable)

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

_UNTIDY_ENDS = ["'", *filter(str.isspace, map(chr, range(0x3001)))]


@dataclass(frozen=True)
class Column(Generic[Value]):
    """Row i holds `values[codes[i]]`. The values are distinct, all used, and in the order of their first rows."""

    values: Sequence[Value]
    codes: Rows

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> Value:
        return self.values[int(self.codes[row])]

    @cached_property
    def firsts(self) -> Rows:
        return first_rows(self.codes[:1] if len(self.values) == 1 else self.codes)

    def distinct(self) -> Iterator[tuple[int, Value]]:
        """Each value with its first row."""
        return zip(self.firsts.tolist(), self.values, strict=True)

    def at(self, rows: Rows | slice) -> list[Value]:
        if len(self.values) == 1:
            return [self.values[0]] * len(self.codes[rows])
        return list(map(self.values.__getitem__, self.codes[rows].tolist()))

    def equals(self, other: "Column[object]") -> bool:
        return self.values == other.values and np.array_equal(self.codes, other.codes)

    def map(self, change: Callable[[Value], Other]) -> "Column[Other]":
        return self.replaced(list(map(change, self.values)))

    def replaced(self, values: Sequence[Other]) -> "Column[Other]":
        """With a new value for each of the old ones."""
        if len(set(values)) == len(values):
            return Column(values, self.codes)
        places: dict[Other, int] = {}
        new_codes = np.array([places.setdefault(value, len(places)) for value in values], dtype=np.intp)
        return Column(list(places), new_codes[self.codes])

    def where(self, test: Callable[[Value], object]) -> Mask:
        if len(self.values) == 1:
            return np.full(len(self), bool(test(self.values[0])))
        return np.fromiter(map(bool, map(test, self.values)), bool, len(self.values))[self.codes]

    def take(self, rows: Rows | Mask) -> "Column[Value]":
        if len(self.values) == 1:
            return constant(self.values[0], len(self.codes[rows]))
        codes, used = pd.factorize(self.codes[rows])
        return Column(list(map(self.values.__getitem__, used.tolist())), codes)

    def arrow(self) -> pa.DictionaryArray:
        missing = self.where(lambda value: value is None) if None in self.values else None
        texts = pa.array([value or "" for value in self.values], pa.string())
        return pa.DictionaryArray.from_arrays(self.codes.astype(np.int32), texts, missing)


@dataclass(frozen=True)
class ColumnGroup:
    """A dataclass whose columns, arrays and inner groups all describe the same rows."""

    def take(self, rows: Rows | Mask) -> Self:
        if rows.dtype == bool and rows.all():
            return self
        taken = {name: part.take(rows) for name, part in vars(self).items() if isinstance(part, Column | ColumnGroup)}
        arrays = {name: part[rows] for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        return replace(self, **taken, **arrays)


class ColumnBuilder:
    """Collects a column of text in batches, so that a repeated text is in memory only once."""

    def __init__(self, empty_rows: int = 0) -> None:
        self._code_of: dict[str, int] = defaultdict(count().__next__)
        self._batches: list[Rows] = []
        self.extend([""] * empty_rows)

    def extend(self, texts: Iterable[str]) -> None:
        self._batches.append(np.fromiter(map(self._code_of.__getitem__, texts), np.intp))

    def column(self) -> Column[str]:
        return Column(list(self._code_of), np.concatenate(self._batches))


def from_arrow(texts: pa.ChunkedArray, tidy: Callable[[str], str]) -> Column[str]:
    """`tidy` gets only the texts with a carriage return, a space at either end, or an apostrophe in front."""
    array = texts.dictionary_encode().combine_chunks()
    values = array.dictionary.to_pylist()
    column = Column(values, array.indices.to_numpy().astype(np.intp))
    ends = (pc.utf8_slice_codeunits(array.dictionary, *place) for place in ((0, 1), (-1,)))
    untidy = [pc.match_substring(array.dictionary, "\r"), *(pc.is_in(end, pa.array(_UNTIDY_ENDS)) for end in ends)]
    if not len(places := np.flatnonzero(np.any([mask.to_numpy(False) for mask in untidy], axis=0))):
        return column
    for place in places.tolist():
        values[place] = tidy(values[place])
    return column.replaced(values)


def constant(value: Other, rows: int) -> Column[Other]:
    return Column([value] if rows else [], np.broadcast_to(np.intp(0), rows))


def recoded(values: Sequence[Other], codes: Rows) -> Column[Other]:
    """A proper column from values that may repeat, go unused or stand in any order."""
    return Column(values, codes).take(np.arange(len(codes))).map(lambda value: value)


def either(rows: Mask, one: Column[Other], other: Column[Other]) -> Column[Other]:
    """`one` in these rows, and `other` in the rest."""
    if not rows.any():
        return other
    return recoded([*one.values, *other.values], np.where(rows, one.codes, other.codes + len(one.values)))


def stacked(*columns: Column[Other]) -> Column[Other]:
    starts = np.cumsum([0, *(len(column.values) for column in columns)])
    codes = np.concatenate([column.codes + start for column, start in zip(columns, starts, strict=False)])
    return recoded([value for column in columns for value in column.values], codes)


def groups(*columns: Column[object]) -> Rows:
    """A code for each row that is the same wherever all the columns are."""
    first, *others = sorted(columns, key=lambda column: -len(column.values))
    codes, rows = first.codes, first.firsts
    for column in others:
        # Most columns follow from those before them, as a question's text does from its id.
        if len(column.values) > 1 and not np.array_equal(column.codes, column.codes[rows][codes]):
            codes, _ = pd.factorize(codes * len(column.values) + column.codes)
            rows = first_rows(codes)
    return codes


def joined(*columns: Column[Other]) -> Column[tuple[Other, ...]]:
    if all(len(column.values) == 1 for column in columns):
        return constant(tuple(column.values[0] for column in columns), len(columns[0]))
    codes = groups(*columns)
    rows = first_rows(codes)
    return Column(list(zip(*(column.at(rows) for column in columns), strict=True)), codes)


def combine(function: Callable[..., Other], *columns: Column[Hashable]) -> Column[Other]:
    """`function` of each row's cells, called once for each distinct row."""
    return joined(*columns).map(lambda cells: function(*cells))


def first_rows(codes: Rows) -> Rows:
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
