"""The resampler behind every resampled interval and test, and reading an interval off its draws."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

import numpy as np
import scipy
from numpy.typing import NDArray

from juryroom.domain.estimate import Estimate
from juryroom.stats.arrays import Floats, Ints, Mask, Matrix, Numbers

_Number = TypeVar("_Number", bound=np.number)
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
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)


class Resampler:
    """Each method gives `RESAMPLES` draws from one seeded stream, some in batches that stay small in memory.

    Questions that are alike share a row, and `copies` says how many each row stands for. `width` is how many numbers
    the caller makes of one draw. Drawing in another way or order would move the last digits of published intervals.
    """

    def __init__(self, seed: int = SEED) -> None:
        self._rng = np.random.default_rng(seed)

    def counts(self, copies: Ints, width: int = 1, *, picks: int | None = None) -> Iterator[Floats]:
        """The bootstrap: how often each row is drawn. Given a number of `picks`, by one multinomial draw of so many."""
        if RESAMPLES * len(copies) > _CELLS_AT_ONCE:
            yield from (drawn.astype(float) for drawn in _counts(self._rng, copies, width, picks))
            return
        table, state = _kept_counts(pickle.dumps(self._rng), tuple(copies.tolist()), picks, RESAMPLES)
        self._rng = pickle.loads(state)
        yield from (drawn.astype(float) for drawn in _in_batches(table, max(8 * len(copies), width)))

    def sums(self, rows: Matrix, copies: Ints, width: int = 1, *, picks: int | None = None) -> Iterator[Floats]:
        """The sum of the rows under `counts`, for a figure that is a ratio of such sums."""
        if _worth_pooling(rows, copies):
            # A sum over no drawn question must be 0 exactly.
            sums = self._pooled_sums(rows, copies, self._rng.poisson)
            yield from _in_batches(np.where(np.abs(sums) < 1e-9, 0, sums), width)
        else:
            yield from (np.asarray(counts @ rows) for counts in self.counts(copies, width, picks=picks))

    def weights(self, shapes: Numbers, size: int | None = None) -> Floats:
        """The Bayesian bootstrap: Dirichlet weights, for all draws or `size`. They are not scaled to add up to 1."""
        return self._rng.standard_gamma(shapes.astype(float), (size or RESAMPLES, len(shapes)))

    def weighted_sums(self, rows: Matrix, shapes: Numbers) -> Floats:
        """The sum of the rows under `weights`, for a figure that is a ratio of such sums."""
        if _worth_pooling(rows, shapes):
            return self._pooled_sums(rows, shapes, self._rng.standard_gamma)
        return np.vstack([np.asarray(self.weights(shapes, size) @ rows) for size in batches(len(shapes))])

    def signed_sums(self, sizes: Floats) -> Floats:
        """The sum of the `sizes` under random signs. A random byte picks one of the 256 signed sums of eight."""
        tables = np.pad(sizes, (0, -len(sizes) % 8)).reshape(-1, 8) @ (2.0 * _BITS - 1).T
        return np.asarray(sum(table.take(self._rng.integers(0, 256, RESAMPLES, dtype=np.uint8)) for table in tables))

    def positive_signs(self, copies: Ints) -> Ints:
        """How many of each row's questions get a plus under random signs."""
        return np.column_stack([self._rng.binomial(count, 0.5, RESAMPLES) for count in copies])

    def noise(self, variances: Floats) -> Floats:
        """A normal term for each draw, which stands for the sum of many small ones."""
        return np.sqrt(variances) * self._rng.standard_normal(len(variances))

    def shuffled(self, values: NDArray[_Number], size: int) -> NDArray[_Number]:
        """So many rows, each with the values in a random order."""
        return self._rng.permuted(np.tile(values, (size, 1)), axis=1)

    def _pooled_sums(self, rows: Matrix, sizes: Numbers, weights: Callable[..., Numbers]) -> Floats:
        """Sums under independent `weights` with mean and variance `sizes`, in a time that hardly grows with the rows.

        A row that stands out in any direction, as one with a rare verdict does, gets its own weights. Each of the
        others is a small part of their sum, which is drawn as one normal term with the same mean and covariance.
        """
        table = rows if isinstance(rows, np.ndarray) else rows.toarray()
        spreads, axes = np.linalg.eigh(table.T @ (sizes[:, None] * table))
        used = spreads > 1e-13 * spreads.max()
        alone = ((table @ axes[:, used]) ** 2 / spreads[used]).sum(axis=1) > _MOST_LEVERAGE
        pooled, pooled_sizes, own = table[~alone], sizes[~alone], sizes[alone]
        spreads, axes = np.linalg.eigh(pooled.T @ (pooled_sizes[:, None] * pooled))
        # The root of a rounding error would be large enough to part two sums that are equal.
        root = axes * np.sqrt(np.where(spreads > 1e-13 * spreads.max(), spreads, 0)) @ axes.T
        normal = pooled_sizes @ pooled + self._rng.standard_normal((RESAMPLES, len(root))) @ root
        drawn = [weights(own, (count, len(own))) @ table[alone] for count in batches(len(own) + 1)]
        return np.asarray(normal + np.vstack(drawn))


def _counts(rng: np.random.Generator, copies: Ints, width: int, picks: int | None) -> Iterator[Ints]:
    total, kinds = int(copies.sum()), len(copies)
    if picks or total > 10 * kinds:
        yield from (rng.multinomial(picks or total, copies / total, size) for size in batches(max(kinds, width)))
        return
    # Where few questions are alike, picking them one by one is several times faster.
    kind = np.repeat(np.arange(kinds), copies)
    for size in batches(max(4 * total, width)):
        drawn = rng.integers(0, total, (size, total))
        cells = drawn if total == kinds else kind[drawn]
        cells += kinds * np.arange(size)[:, None]
        yield np.bincount(cells.ravel(), minlength=size * kinds).reshape(size, kinds)


@lru_cache(maxsize=16)
def _kept_counts(state: bytes, copies: tuple[int, ...], picks: int | None, resamples: int) -> tuple[Numbers, bytes]:
    """All the counts from a pickled generator, and its state afterwards. Figures on the same questions share them."""
    rng, smallest = pickle.loads(state), np.min_scalar_type(picks or sum(copies))
    table = np.vstack([drawn.astype(smallest) for drawn in _counts(rng, np.array(copies), 64 * len(copies), picks)])
    return table, pickle.dumps(rng)


def _in_batches(draws: NDArray[_Number], width: int) -> list[NDArray[_Number]]:
    return np.split(draws, np.cumsum([*batches(width)])[:-1])


def _worth_pooling(rows: Matrix, sizes: Numbers) -> bool:
    many = max(rows.shape[0], sizes.sum()) > _MOST_TO_WEIGHT and rows.shape[0] > _FEWEST_TO_POOL
    return bool(many and rows.shape[1] <= _WIDEST_TO_POOL)


def batches(width: int) -> Iterator[int]:
    """Split the resamples so that a batch of `width` numbers each stays small in memory."""
    step = max(1, _CELLS_AT_ONCE // width)
    for start in range(0, RESAMPLES, step):
        yield min(step, RESAMPLES - start)


def percentiles(
    draws: Floats, value: float, confidence: float, questions: int | None, *, below: float = 1
) -> tuple[float, float]:
    """The central share of `draws`, stretched to hold `value`. The lower end lies `below` times as far out, in z."""
    share = tail(confidence, questions)
    lower = share if below == 1 else float(scipy.special.ndtr(below * scipy.special.ndtri(share)))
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
    return replace(result, low=low, high=high, method=f"{result.method}; {described(seed, undefined)}")


def described(seed: int, undefined: int) -> str:
    return f"bootstrap, seed {seed}" + (f", {undefined} undefined resamples left out" if undefined else "")


def few_questions(questions: int) -> str | None:
    return f"only {questions} questions: the interval may be too narrow" if 1 < questions < 30 else None


def monte_carlo_p(extreme: Mask) -> float:
    """The p of a test, given which draws are at least as extreme as the data. The data count as one more."""
    return (1 + int(extreme.sum())) / (1 + len(extreme))
