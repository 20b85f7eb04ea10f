"""Columns that hold each distinct value once, so that Python works per value and NumPy per row.

A million ratings have a few raters, a few verdicts and far fewer questions than rows.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

Value = TypeVar("Value", covariant=True)
Other = TypeVar("Other", bound=Hashable)

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]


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
        return first_rows(self.codes)

    def distinct(self) -> Iterator[tuple[int, Value]]:
        """Each value with its first row."""
        return zip(self.firsts.tolist(), self.values, strict=True)

    def at(self, rows: Rows) -> list[Value]:
        if len(self.values) == 1:
            return [self.values[0]] * len(rows)
        return list(map(self.values.__getitem__, self.codes[rows].tolist()))

    def map(self, change: Callable[[Value], Other]) -> "Column[Other]":
        return self.replaced(list(map(change, self.values)))

    def replaced(self, values: Sequence[Other]) -> "Column[Other]":
        """With a new value for each of the old ones."""
        if len(set(values)) == len(values):
            return Column(values, self.codes)
        places: dict[Other, int] = {}
        recoded = np.array([places.setdefault(value, len(places)) for value in values], dtype=np.intp)
        return Column(list(places), recoded[self.codes])

    def where(self, test: Callable[[Value], object]) -> Mask:
        if len(self.values) == 1:
            return np.full(len(self), bool(test(self.values[0])))
        return np.fromiter(map(bool, map(test, self.values)), bool, len(self.values))[self.codes]

    def take(self, rows: Rows | Mask) -> "Column[Value]":
        if len(self.values) == 1:
            return constant(self.values[0], len(self.codes[rows]))
        codes, used = pd.factorize(self.codes[rows])
        return Column(list(map(self.values.__getitem__, used.tolist())), codes)

    def arrow(self) -> Any:
        missing = self.where(lambda value: value is None) if None in self.values else None
        texts = pa.array([value or "" for value in self.values], pa.string())
        return pa.DictionaryArray.from_arrays(self.codes.astype(np.int32), texts, missing)


def encoded(texts: Any) -> Column[str]:
    """From a chunked Arrow array."""
    array = texts.dictionary_encode().combine_chunks()
    return Column(array.dictionary.to_pylist(), array.indices.to_numpy().astype(np.intp))


def constant(value: Other, rows: int) -> Column[Other]:
    return Column([value] if rows else [], np.broadcast_to(np.intp(0), rows))


def gathered(values: Sequence[Other], codes: Rows) -> Column[Other]:
    """From values that may repeat, go unused or stand in any order."""
    return Column(values, codes).take(np.arange(len(codes))).map(lambda value: value)


def either(rows: Mask, one: Column[Any], other: Column[Any]) -> Column[Any]:
    """`one` in these rows, and `other` in the rest."""
    if not rows.any():
        return other
    return gathered([*one.values, *other.values], np.where(rows, one.codes, other.codes + len(one.values)))


def stacked(above: Column[Any], below: Column[Any]) -> Column[Any]:
    return gathered([*above.values, *below.values], np.concatenate([above.codes, below.codes + len(above.values)]))


def groups(*columns: Column[Any]) -> Rows:
    """A code for each row that is the same wherever all the columns are."""
    first, *others = sorted(columns, key=lambda column: -len(column.values))
    codes = first.codes
    for column in others:
        if len(column.values) > 1:
            codes, _ = pd.factorize(codes * len(column.values) + column.codes)
    return codes


def joined(*columns: Column[Any]) -> Column[tuple[Any, ...]]:
    codes = groups(*columns)
    rows = first_rows(codes)
    return Column(list(zip(*(column.at(rows) for column in columns), strict=True)), codes)


def first_rows(codes: Rows) -> Rows:
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
