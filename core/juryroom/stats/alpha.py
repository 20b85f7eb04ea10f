"""Krippendorff's alpha, with a bootstrap interval over questions."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats import packing, resampling
from juryroom.stats.arrays import Floats, Ints, Matrix, Sparse, Values, as_table
from juryroom.stats.intervals import check_confidence
from juryroom.stats.patterns import GroupedItems, distinct_rows, group_items
from juryroom.stats.resampling import ONE_QUESTION, SEED, Resampler, few_questions, percentiles

LEVELS = ("nominal", "ordinal", "interval", "ratio")
MOST_RATIO_VALUES = 1_000

_WIDEST_TO_GROUP = 64
_MOST_PAIRS = 20_000_000
_FEW_UNUSUAL = 10
_MOST_TO_SMOOTH = 11

# Takes rows of summed totals, and gives each row's observed and expected disagreement.
_Disagreement = Callable[[Floats], tuple[Floats, Floats]]


def krippendorff_alpha(
    ratings: Values, *, level: str, questions: Values | None = None, confidence: float = 0.95, seed: int = SEED
) -> Estimate:
    """Agreement among any number of raters beyond chance (Krippendorff 2011).

    `ratings` is raters by items, None or NaN where there is no verdict. `level` is nominal, ordinal,
    interval or ratio; all but the first need numbers. Items with the same entry in `questions` are
    resampled together. `n` counts the items that have at least two verdicts.
    """
    check_confidence(confidence)
    codes, values = _coded(ratings, level)
    items = group_items(codes, questions)
    result = items.blank(f"Krippendorff's alpha, {level}")
    if result.reason:
        return result
    patterns = items.patterns
    if len(np.unique(patterns[patterns >= 0])) == 1:
        return replace(result, reason="every verdict is the same")
    totals, disagreement = _totals(patterns, values, level)
    copies = np.bincount(items.pattern_of_item)
    value = float(_alpha(copies[None, :] @ totals, disagreement)[0])
    result = replace(result, value=value, warning=few_questions(result.questions))
    if result.questions == 1:
        return replace(result, reason=ONE_QUESTION)

    commonest = np.bincount(patterns.ravel() + 1, np.repeat(copies, patterns.shape[1]))[1:].argmax()
    unusual = ((patterns >= 0) & (patterns != commonest)).any(axis=1)[items.pattern_of_item]
    rows, copies = _by_question(totals, items) if result.questions < result.n else (totals, copies)
    resampler = Resampler(seed)
    batches = resampler.sums(rows, copies, rows.shape[1], picks=result.questions)
    draws = np.concatenate([_alpha(sums, disagreement) for sums in batches])
    defined = draws[~np.isnan(draws)]
    if (undefined := len(draws) - len(defined)) > resampling.MOST_UNDEFINED * len(draws):
        return replace(result, reason=f"{undefined / len(draws):.0%} of the resamples held only one verdict")
    if np.ptp(defined) < 1e-12:
        return replace(result, reason="every resample gives the same alpha, so the data cannot bound it")
    low, high = percentiles(defined, value, confidence, result.questions)
    method = f"{result.method}; {resampling.described(seed, undefined)}"

    if np.count_nonzero(np.bincount(items.clusters[unusual])) < _FEW_UNUSUAL and len(values) <= _MOST_TO_SMOOTH:
        wider = percentiles(_smoothed_draws(items, values, level, resampler), value, confidence, None)
        low, high, method = min(low, wider[0]), max(high, wider[1]), f"{method}, widened for rare verdicts"
    return replace(result, low=low, high=high, method=method)


def _coded(ratings: Values, level: str) -> tuple[Ints, Floats]:
    """Items by raters, as positions among the sorted distinct values, -1 for missing."""
    if level not in LEVELS:
        raise ValueError(f"level must be one of {', '.join(LEVELS)}, not {level!r}")
    table = as_table(ratings)
    codes, found = pd.factorize(table.T.ravel(), size_hint=1024)
    if level == "nominal":
        values = np.argsort(np.argsort([str(value) for value in found])).astype(float)
    elif any(isinstance(value, str) or not np.isfinite(value) for value in found):
        raise ValueError(f"{level} alpha needs finite numbers")
    else:
        values = np.asarray(found, dtype=float)
    if level == "ratio" and ((values < 0).any() or len(values) > MOST_RATIO_VALUES):
        raise ValueError(f"ratio alpha takes no negative values, and at most {MOST_RATIO_VALUES:,} distinct ones")
    rank = np.append(np.argsort(np.argsort(values)), -1)
    return rank[codes].reshape(table.shape[::-1]), np.sort(values)


def _coincidences(patterns: Ints, size: int) -> tuple[Sparse, Ints, Ints]:
    """Each pattern's weight on each unequal pair of values (low, high)."""
    verdicts, times = (patterns >= 0).sum(axis=1), (patterns >= 0).astype(np.int64)
    if patterns.shape[1] > packing.NARROW:
        patterns, times = packing.tallied(patterns)
        if ((patterns >= 0).sum(axis=1) ** 2).sum() > 2 * _MOST_PAIRS:
            raise ValueError("with so many different verdicts on each item, only interval alpha can be worked out")
    rows, keys, met = [], [], []
    for i in range(patterns.shape[1] - 1):
        held = np.flatnonzero(patterns[:, i] >= 0)
        later, place = np.nonzero(patterns[held, i] != patterns[held, i + 1 :].T)
        unequal, j = held[place], i + 1 + later
        rows.append(unequal)
        keys.append(patterns[unequal, i] * size + patterns[unequal, j])
        met.append(times[unequal, i] * times[unequal, j])
    row = np.concatenate(rows)
    distinct, column = np.unique(np.concatenate(keys), return_inverse=True)
    weight = 2 * np.concatenate(met) / (verdicts[row] - 1)
    pairs = scipy.sparse.csr_array((weight, (row, column)), (len(patterns), len(distinct)))
    return pairs, distinct // size, distinct % size


def _totals(patterns: Ints, values: Floats, level: str) -> tuple[Sparse, _Disagreement]:
    """A row for each pattern that adds up over items, and the way from such sums to disagreement."""
    size = len(values)
    where, slot = np.nonzero(patterns >= 0)
    counts = scipy.sparse.csr_array((np.ones(len(where)), (where, patterns[where, slot])), (len(patterns), size))
    if level == "interval":
        return _interval_totals(patterns, counts, values)
    pairs, low, high = _coincidences(patterns, size)

    if level == "ordinal":
        # Ordinal distance is the distance between mid-ranks, which move with each resample.
        def ordinal(sums: Floats) -> tuple[Floats, Floats]:
            counted, n = sums[:, :size], sums[:, :size].sum(axis=1)
            ranks = counted.cumsum(axis=1) - counted / 2 - n[:, None] / 2
            observed = (sums[:, size:] * (ranks[:, high] - ranks[:, low]) ** 2).sum(axis=1)
            return observed, 2 * n * (counted * ranks**2).sum(axis=1) / (n - 1)

        return scipy.sparse.hstack([counts, pairs], format="csr"), ordinal

    distance = _ratio_distance(values) if level == "ratio" else None

    def nominal_or_ratio(sums: Floats) -> tuple[Floats, Floats]:
        counted, n = sums[:, :size], sums[:, :size].sum(axis=1)
        apart = n[:, None] - counted if distance is None else counted @ distance
        return sums[:, size], (counted * apart).sum(axis=1) / (n - 1)

    within = np.asarray(pairs @ (np.ones(len(low)) if distance is None else distance[low, high]))
    return scipy.sparse.hstack([counts, scipy.sparse.csr_array(within[:, None])], format="csr"), nominal_or_ratio


def _interval_totals(patterns: Ints, counts: Sparse, values: Floats) -> tuple[Sparse, _Disagreement]:
    # Standardised, so that the difference of moments loses no digits.
    used: Floats = counts.sum(axis=0)
    x = values - np.average(values, weights=used)
    x /= np.sqrt(np.average(x**2, weights=used))

    def spread(sums: Floats) -> Floats:
        n, total, squares = sums.T[:3]
        return np.asarray(2 * (n * squares - total**2) / (n - 1))

    moments = counts @ np.column_stack([np.ones(len(values)), x, x**2])
    if patterns.shape[1] > packing.NARROW:
        within = spread(moments)
    else:
        # Pair by pair, an item on which all agree gives 0 exactly.
        pairs, low, high = _coincidences(patterns, len(values))
        within = np.asarray(pairs @ (x[high] - x[low]) ** 2)
    return scipy.sparse.csr_array(np.column_stack([moments, within])), lambda sums: (sums[:, 3], spread(sums))


def _ratio_distance(values: Floats) -> Floats:
    sums = np.add.outer(values, values)
    return np.asarray((np.subtract.outer(values, values) / np.where(sums > 0, sums, 1)) ** 2)


def _by_question(totals: Sparse, items: GroupedItems) -> tuple[Matrix, Ints]:
    """Totals per distinct question, and how many questions share each."""
    summed = scipy.sparse.csr_array((np.ones(len(items.clusters)), (items.clusters, items.pattern_of_item))) @ totals
    if summed.shape[1] > _WIDEST_TO_GROUP:
        return summed, np.ones(summed.shape[0], dtype=np.int64)
    dense = summed.toarray()
    first, codes = distinct_rows(dense)
    return dense[first], np.bincount(codes)


def _smoothed_draws(items: GroupedItems, values: Floats, level: str, resampler: Resampler) -> Floats:
    """Alpha under Dirichlet weights, with one agreeing and one disagreeing pseudo-question, as for kappa.

    Where a handful of questions hold all the unusual verdicts, it is often mere chance that no two raters
    agreed on one, and no resample can then show it.
    """
    patterns = items.patterns
    pairs = np.array(list(combinations_with_replacement(np.unique(patterns[patterns >= 0]), 2)))
    agree = pairs[:, 0] == pairs[:, 1]
    padded = np.pad(pairs, ((0, 0), (patterns.shape[1] - 2, 0)), constant_values=-1)
    totals, disagreement = _totals(np.vstack([patterns, padded]), values, level)
    real, copies = _by_question(totals[: len(patterns)], items)
    pairs_per_question = items.verdicts[items.pattern_of_item].sum() / copies.sum() / 2
    rows = scipy.sparse.vstack([scipy.sparse.csr_array(real), pairs_per_question * totals[len(patterns) :]])
    shapes = np.concatenate([copies, np.where(agree, 1 / agree.sum(), 1 / (~agree).sum())])
    draws = _alpha(resampler.weighted_sums(rows, shapes), disagreement)
    return np.asarray(draws[~np.isnan(draws)])


def _alpha(sums: Floats, disagreement: _Disagreement) -> Floats:
    observed, expected = disagreement(sums)
    return np.asarray(1 - np.divide(observed, expected, out=np.full(len(sums), np.nan), where=expected > 1e-9))
