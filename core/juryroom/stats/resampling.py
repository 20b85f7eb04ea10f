"""What the intervals share: coding the input, grouping equal questions, and reading off percentiles."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from juryroom.domain.estimate import Estimate

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
_Result = TypeVar("_Result", bound=Estimate)

RESAMPLES = 10_000
SEED = 0
ONE_QUESTION = "all items belong to one question"
NO_SPREAD = "nearly every resample gives the same figure, so the data cannot bound it"
MOST_UNDEFINED = 0.05

_CELLS_AT_ONCE = 2_000_000
_MOST_TO_WEIGHT = 2_000
_FEWEST_TO_POOL, _WIDEST_TO_POOL = 200, 128
_MOST_LEVERAGE = 0.01


def check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence}")


def as_array(values: Any) -> NDArray[Any]:
    """An array that keeps each value's type: NumPy alone would turn NaN beside text into "nan"."""
    return np.asarray(values) if hasattr(values, "shape") else np.array(list(values), dtype=object)


def as_numbers(values: Any, name: str) -> Floats:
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
    """The distinct sets of verdicts in a table of items by raters, each sorted, and each item's number among them.

    They are no wider than the item with most verdicts needs, or two.
    """
    if not codes.size:
        return codes[:1], np.zeros(len(codes), dtype=np.int64)
    first, row_of_item = distinct_rows(codes)
    rows = np.sort(codes[first], axis=1)
    rows = rows[:, -(rows >= 0).sum(axis=1).max(initial=2) :]
    first, pattern_of_row = distinct_rows(rows)
    return rows[first], pattern_of_row[row_of_item]


def distinct_questions(clusters: Ints, pattern_of_item: Ints) -> tuple[Any, Ints]:
    """A sparse row for each distinct question that counts its items of every pattern, and the questions like each.

    A question is known by the sum of its patterns' random 64-bit tags, so neither its name nor its place matters.
    """
    tags = np.random.default_rng(0).integers(0, 2**64, pattern_of_item.max() + 1, dtype=np.uint64)
    signatures = np.zeros(clusters.max() + 1, dtype=np.uint64)
    np.add.at(signatures, clusters, tags[pattern_of_item])
    first, codes = distinct_rows(signatures[:, None])
    row = np.full(len(signatures), -1)
    row[first] = np.arange(len(first))
    kept = row[clusters] >= 0
    cells = row[clusters[kept]], pattern_of_item[kept]
    return scipy.sparse.csr_array((np.ones(kept.sum()), cells)), np.bincount(codes)


def dense_if_faster(table: Any) -> Any:
    cells = table.shape[0] * table.shape[1]
    return table.toarray() if cells <= 5 * _CELLS_AT_ONCE and table.nnz > cells / 25 else table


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


def resampled_counts(copies: Ints, rng: np.random.Generator, width: int = 1) -> Iterator[Floats]:
    """Batches of bootstrap resamples: how often each distinct question is drawn. `width` is as in `batches`."""
    total, kinds = int(copies.sum()), len(copies)
    if total > 10 * kinds:
        for count in batches(max(kinds, width)):
            yield rng.multinomial(total, copies / total, count).astype(float)
        return
    # Where few questions are alike, picking them one by one is several times faster.
    kind = np.repeat(np.arange(kinds), copies)
    for count in batches(max(4 * total, width)):
        picks = rng.integers(0, total, (count, total))
        cells = picks if total == kinds else kind[picks]
        cells += kinds * np.arange(count)[:, None]
        yield np.bincount(cells.ravel(), minlength=count * kinds).reshape(count, kinds).astype(float)


def weighted_sums(rows: Any, shapes: NDArray[Any], rng: np.random.Generator) -> Floats:
    """One sum of `rows` per resample, under Dirichlet weights (unnormalised: agreement is a ratio)."""
    if _worth_pooling(rows, shapes):
        return _pooled_sums(rows, shapes, rng.standard_gamma, rng)
    return np.vstack([rng.standard_gamma(shapes, (count, len(shapes))) @ rows for count in batches(len(shapes))])


def resampled_sums(rows: Any, copies: Ints, rng: np.random.Generator) -> Iterator[Floats]:
    """Batches of sums of `rows` under the bootstrap, for a figure that is a ratio of such sums."""
    if _worth_pooling(rows, copies):
        yield _pooled_sums(rows, copies, rng.poisson, rng)
        return
    for count in batches(max(rows.shape)):
        yield rng.multinomial(copies.sum(), copies / copies.sum(), count) @ rows


def bootstrap_sums(rows: Any, copies: Ints, rng: np.random.Generator, width: int) -> Iterator[Floats]:
    """As `resampled_sums`, in batches that stay small when each sum grows to `width` numbers."""
    if _worth_pooling(rows, copies):
        # A sum over no drawn question must be 0 exactly.
        sums = _pooled_sums(rows, copies, rng.poisson, rng)
        yield from np.split(np.where(np.abs(sums) < 1e-9, 0, sums), np.cumsum([*batches(width)])[:-1])
    else:
        yield from (drawn @ rows for drawn in resampled_counts(copies, rng, width))


def _worth_pooling(rows: Any, sizes: NDArray[Any]) -> bool:
    many = max(rows.shape[0], sizes.sum()) > _MOST_TO_WEIGHT and rows.shape[0] > _FEWEST_TO_POOL
    return bool(many and rows.shape[1] <= _WIDEST_TO_POOL)


def _pooled_sums(rows: Any, sizes: NDArray[Any], weights: Callable[..., Any], rng: np.random.Generator) -> Floats:
    """Sums under independent `weights` with mean and variance `sizes`, in a time that hardly grows with the rows.

    A row that stands out in any direction, as one with a rare verdict does, gets its own weights. Each of the others is
    a small part of their sum, which is therefore drawn as one normal term with the same mean and covariance.
    """
    table = rows.toarray() if scipy.sparse.issparse(rows) else rows
    spreads, axes = np.linalg.eigh(table.T @ (sizes[:, None] * table))
    used = spreads > 1e-13 * spreads.max()
    alone = ((table @ axes[:, used]) ** 2 / spreads[used]).sum(axis=1) > _MOST_LEVERAGE
    pooled, pooled_sizes, own = table[~alone], sizes[~alone], sizes[alone]
    spreads, axes = np.linalg.eigh(pooled.T @ (pooled_sizes[:, None] * pooled))
    # The root of a rounding error would be large enough to part two sums that are equal.
    root = axes * np.sqrt(np.where(spreads > 1e-13 * spreads.max(), spreads, 0)) @ axes.T
    normal = pooled_sizes @ pooled + rng.standard_normal((RESAMPLES, len(root))) @ root
    drawn = [weights(own, (count, len(own))) @ table[alone] for count in batches(len(own) + 1)]
    return np.asarray(normal + np.vstack(drawn))


def percentiles(
    draws: Floats, value: float, confidence: float, questions: int | None, *, below: float = 1
) -> tuple[float, float]:
    """The central share of `draws`, stretched to hold `value`. The lower end lies `below` times as far out, in z."""
    share = tail(confidence, questions)
    lower = share if below == 1 else scipy.special.ndtr(below * scipy.special.ndtri(share))
    low, high = np.quantile(draws, [lower, 1 - share])
    return min(float(low), value), max(float(high), value)


def tail(confidence: float, questions: int | None) -> float:
    """The share of the draws to leave out on each side.

    Resampling few questions understates their spread. Given their number, the tails move out as a t
    interval's would (Hesterberg 2015, the expanded percentile interval).
    """
    share = (1 - confidence) / 2
    if questions is None:
        return share
    return float(scipy.special.ndtr(np.sqrt(questions / (questions - 1)) * scipy.special.stdtrit(questions - 1, share)))


def with_interval(result: _Result, draws: Floats, confidence: float, seed: int) -> _Result:
    """`result` with the percentile interval of bootstrap `draws` (NaN if undefined), or the reason for none."""
    assert result.value is not None
    defined = draws[~np.isnan(draws)]
    if (undefined := len(draws) - len(defined)) > MOST_UNDEFINED * len(draws):
        return replace(result, reason=f"the figure is undefined in {undefined / len(draws):.0%} of the resamples")
    low, high = percentiles(defined, result.value, confidence, result.questions)
    if high - low <= 1e-12 * abs(result.value):
        return replace(result, reason=NO_SPREAD)
    left_out = f", {undefined} undefined resamples left out" if undefined else ""
    return replace(result, low=low, high=high, method=f"{result.method}; bootstrap, seed {seed}{left_out}")


def few_questions(questions: int) -> str | None:
    return f"only {questions} questions: the interval may be too narrow" if 1 < questions < 30 else None
