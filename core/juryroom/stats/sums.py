"""Resampled sums of one number per question, in milliseconds however many questions there are.

With many questions, the numbers go into a few groups of neighbours. A resample draws how many come from each group,
and what they vary by within their groups is added as one normal term. With few distinct numbers there is no such term.
"""

import numpy as np
import scipy

from juryroom.stats import resampling
from juryroom.stats.arrays import Floats, Ints
from juryroom.stats.resampling import Resampler, monte_carlo_p, percentiles

# With fewer questions than this off the commonest value, resampling alone gives too short an interval.
FEW_UNUSUAL = 20

_GROUPS = 12
_MOST_TO_PICK = 200
_MOST_TO_FLIP = 1_000


def question_means(values: Floats, clusters: Ints) -> Floats:
    """Sorted, and rounded to 12 digits of the largest value, so that equal means are equal in any order of adding."""
    means = np.sort(np.bincount(clusters, values) / np.bincount(clusters))
    largest = np.abs(values).max()
    unit = 2.0 ** (np.ceil(np.log2(largest)) - 42) if largest else 1.0
    return np.asarray(np.round(means / unit) * unit)


def bootstrap_interval(
    values: Floats, confidence: float, resampler: Resampler, *, pseudo: tuple[float, float] | None
) -> tuple[float, float]:
    """The percentile interval of the mean of sorted `values`; given `pseudo`, widened to hold the smoothed one."""
    count = len(values)
    if count <= _MOST_TO_PICK:
        sums = np.concatenate([drawn @ values for drawn in resampler.counts(np.ones(count, dtype=int))])
    else:
        copies, means, variances = _grouped(values)
        drawn = np.vstack([*resampler.counts(copies, picks=count)])
        sums = drawn @ means + resampler.noise(drawn @ variances)
    low, high = percentiles(sums / count, float(values.mean()), confidence, count)
    wider = smoothed_interval(values, confidence, resampler, pseudo) if pseudo else (low, high)
    return min(low, wider[0]), max(high, wider[1])


def smoothed_interval(
    values: Floats, confidence: float, resampler: Resampler, pseudo: tuple[float, float]
) -> tuple[float, float]:
    """A Bayesian bootstrap of the mean, with a low pseudo-question for the lower end and a high one for the upper.

    For rates this is the Clopper-Pearson interval. For differences of -1, 0 and 1 the share of draws beyond zero is
    the exact sign test's p, so the two agree.
    """
    distinct, copies = np.unique(values, return_counts=True)
    total, weight = resampler.weighted_sums(np.column_stack([distinct, np.ones(len(distinct))]), copies).T
    extra, mean = resampler.weights(np.ones(1))[:, 0], float(values.mean())
    low, high = (percentiles((total + extra * end) / (weight + extra), mean, confidence, None) for end in pseudo)
    return low[0], high[1]


def sign_flip(differences: Floats, resampler: Resampler) -> tuple[float, bool]:
    """The two-sided p of flipping the signs of the differences at random, and whether it is exact."""
    sizes = np.sort(np.abs(differences[differences != 0]))
    count = len(sizes)
    if count == 0:
        return 1.0, True
    if sizes[0] == sizes[-1]:
        fewer = min((differences > 0).sum(), (differences < 0).sum())
        return min(1.0, float(2 * scipy.special.betainc(count - fewer, fewer + 1, 0.5))), True
    extreme = abs(differences.sum()) - 1e-10 * count * sizes[-1]
    if 2**count <= resampling.RESAMPLES:
        signs = 2 * (np.arange(2**count)[:, None] >> np.arange(count) & 1) - 1
        return float((np.abs(signs @ sizes) >= extreme).mean()), True
    return monte_carlo_p(np.abs(_flipped(sizes, resampler)) >= extreme), False


def _flipped(sizes: Floats, resampler: Resampler) -> Floats:
    if len(sizes) <= _MOST_TO_FLIP:
        return resampler.signed_sums(sizes)
    copies, means, variances = _grouped(sizes)
    positive = resampler.positive_signs(copies)
    within = (4 * positive * (copies - positive) / np.maximum(copies - 1, 1)) @ variances
    return np.asarray((2 * positive - copies) @ means + resampler.noise(within))


def _grouped(values: Floats) -> tuple[Ints, Floats, Floats]:
    """The size, mean and variance of each group of the sorted `values`. Groups are equally wide."""
    group = np.cumsum(np.diff(values, prepend=values[0]) > 0)
    if group[-1] >= _GROUPS:
        steps = np.minimum((values - values[0]) / np.ptp(values) * _GROUPS, _GROUPS - 1).astype(int)
        group = np.cumsum(np.diff(steps, prepend=0) > 0)
    copies = np.bincount(group)
    means = np.bincount(group, values) / copies
    return copies, means, np.bincount(group, (values - means[group]) ** 2) / copies
