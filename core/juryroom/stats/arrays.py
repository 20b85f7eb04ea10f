"""The types of arrays, and reading a caller's input into them."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from juryroom.errors import WrongType

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Numbers = NDArray[np.number]
Array = NDArray[np.generic]
# What a caller may give: a list, an array or a series, or a table of these.
Values = Iterable[object]
# Quoted, since loading SciPy's sparse arrays takes a while.
Sparse: TypeAlias = "csr_array[np.float64, tuple[int, int]]"
Matrix: TypeAlias = "Floats | Sparse"


class NotAList(WrongType, ValueError):
    """The statistics raise ValueError for all malformed input."""


def as_array(values: Values, name: str = "values") -> Array:
    """An array that keeps each value's type: NumPy alone would turn NaN beside text into "nan"."""
    # A dict would be read as its keys, a text as its letters, and a set in any order.
    if isinstance(values, Mapping | str | set) or not isinstance(values, Iterable):
        raise NotAList(f"{name} must be a list, an array or a Series, not {type(values).__name__}")
    return np.asarray(values) if hasattr(values, "shape") else np.array(list(values), dtype=object)


def as_table(ratings: Values) -> Array:
    table = as_array(ratings, "ratings")
    if table.ndim != 2:
        raise ValueError("ratings must be a table with one equally long row for each rater")
    return table


def as_numbers(values: Values, name: str) -> Floats:
    """Finite numbers, with NaN for the missing ones."""
    try:
        given = as_array(values)
        if given.dtype.kind not in "biuf":
            given = np.where(pd.isna(given), np.nan, given.astype(object))
            if any(isinstance(value, str | bytes) for value in given.flat):
                raise TypeError
        numbers = given.astype(float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a list of numbers") from None
    if np.isinf(numbers).any():
        raise ValueError(f"{name} must be finite numbers")
    return numbers


def check_paired(a: Array, b: Array, ndim: int = 1) -> None:
    if a.ndim != ndim or a.shape != b.shape:
        raise ValueError(f"a and b must be equally long lists, not of shapes {a.shape} and {b.shape}")


def group_codes(groups: Values | None, keep: Mask, kind: str = "question") -> Ints:
    """Number the questions, or other groups, of the kept items from 0. With none given, each item is its own."""
    if groups is None:
        return np.arange(int(keep.sum()))
    names = as_array(groups, f"{kind}s")
    if names.shape != keep.shape or pd.isna(names).any():
        raise ValueError(f"{kind}s must name one {kind} for each of the {len(keep)} items")
    return pd.factorize(names[keep])[0]
