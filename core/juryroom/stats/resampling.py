"""What the intervals share: coding the input, grouping equal questions, and reading off percentiles."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

RESAMPLES = 10_000
SEED = 0
ONE_QUESTION = "all items belong to one question"

_CELLS_AT_ONCE = 2_000_000


def check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence}")


def as_array(values: Any) -> NDArray[Any]:
    """An array that keeps each value's type: NumPy alone would turn NaN beside text into "nan"."""
    return np.asarray(values) if hasattr(values, "shape") else np.array(list(values), dtype=object)


def question_codes(questions: Iterable[Any] | None, keep: NDArray[np.bool_]) -> Ints:
    """Number the questions of the kept items from 0. With none given, each item is its own question."""
    if questions is None:
        return np.arange(int(keep.sum()), dtype=np.int64)
    names = as_array(questions)
    if names.shape != keep.shape or pd.isna(names).any():
        raise ValueError(f"questions must name one question for each of the {len(keep)} items")
    return np.asarray(pd.factorize(names[keep])[0], dtype=np.int64)


def distinct_rows(table: NDArray[Any]) -> tuple[Ints, Ints]:
    """Where each distinct row first stands, and each row's number among the distinct ones."""
    codes, span = np.zeros(len(table), dtype=np.int64), 1
    for column in table.T:
        digits, base = _digits(column)
        if span * base > 2**62:
            codes, span = pd.factorize(codes)[0], len(table)
        codes *= base
        codes += digits
        span *= base
    codes = pd.factorize(codes, size_hint=1024)[0]
    first = np.empty(codes.max() + 1, dtype=np.int64)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    # Sorted, so that the same seed gives the same interval in whatever order the items came.
    order = np.lexsort(table[first].T)
    return first[order], np.argsort(order)[codes]


def verdict_patterns(codes: Ints) -> tuple[Ints, Ints]:
    """The distinct sets of verdicts in a table of items by raters, each sorted, and each item's number among them."""
    if not codes.size:
        return codes[:1], np.zeros(len(codes), dtype=np.int64)
    first, row_of_item = distinct_rows(codes)
    rows = np.sort(codes[first], axis=1)
    first, pattern_of_row = distinct_rows(rows)
    return rows[first], pattern_of_row[row_of_item]


def _digits(column: NDArray[Any]) -> tuple[Ints, int]:
    """The column as whole numbers from 0, and a bound on them. Hashing is slow, so codes are kept as they are."""
    if column.dtype == np.int64:
        column = np.ascontiguousarray(column)
        if (base := int(column.max()) - int(column.min()) + 1) <= len(column):
            return column - column.min(), base
    digits, values = pd.factorize(column)
    return digits, len(values)


def batches(width: int) -> Iterator[int]:
    """Split the resamples so that a batch of `width` numbers each stays small in memory."""
    step = max(1, _CELLS_AT_ONCE // width)
    for start in range(0, RESAMPLES, step):
        yield min(step, RESAMPLES - start)


def weighted_sums(rows: Any, shapes: NDArray[Any], rng: np.random.Generator) -> Floats:
    """One sum of `rows` per resample, under Dirichlet weights (unnormalised: agreement is a ratio)."""
    return np.vstack([rng.standard_gamma(shapes, (count, len(shapes))) @ rows for count in batches(len(shapes))])


def percentiles(draws: Floats, value: float, confidence: float, questions: int | None) -> tuple[float, float]:
    """The central share of `draws`, stretched to hold `value`.

    Resampling few questions understates their spread. Given their number, the tails move out as a t
    interval's would (Hesterberg 2015, the expanded percentile interval).
    """
    tail = (1 - confidence) / 2
    if questions is not None:
        tail = special.ndtr(np.sqrt(questions / (questions - 1)) * special.stdtrit(questions - 1, tail))
    low, high = np.quantile(draws, [tail, 1 - tail])
    return min(float(low), value), max(float(high), value)


def few_questions(questions: int) -> str | None:
    return f"only {questions} questions: the interval may be too narrow" if 1 < questions < 30 else None
