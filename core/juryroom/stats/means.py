"""Mean scores and rates: over questions, or from a judge's scores corrected by people's labels on a few."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats.arrays import Floats, Ints, Mask, Values, as_array, as_numbers, group_codes
from juryroom.stats.intervals import check_confidence, critical_t, critical_z, wilson
from juryroom.stats.resampling import ONE_QUESTION

ONE_CLUSTER = "all questions belong to one cluster"

# How much a question that the sample missed, at either end of the scale, counts beside one that it holds.
# docs/simulations.md has the coverage with more and with less.
PADDING = 0.75


def mean_score(
    scores: Values,
    *,
    rate: bool = False,
    questions: Values | None = None,
    clusters: Values | None = None,
    bounds: tuple[float, float] | None = None,
    confidence: float = 0.95,
    open_below: bool = False,
) -> Estimate:
    """The mean over questions of each question's mean score. None and NaN are left out.

    A `rate` (scores from 0 to 1) of independent items gets Wilson's interval. Other rates, and scores on a scale whose
    ends are given as `bounds`, get its extension to question means. The rest get a t interval on those means.

    `clusters` names each item's group of questions that are not independent, such as the instances of one template.
    It changes the interval alone. With `open_below`, single scores may lie under the lower bound, as on a checklist.
    """
    check_confidence(confidence)
    given = as_array(scores, "scores")
    scored = ~pd.isna(given)
    values = given[scored].astype(float)
    if not np.isfinite(values).all() or (rate and ((values < 0) | (values > 1)).any()):
        raise ValueError("scores must be finite numbers, and a rate's must lie from 0 to 1")
    if bounds is not None:
        _check_bounds(bounds, values[values > bounds[0]] if open_below else values, rate)
    codes = group_codes(questions, scored)
    groups = _cluster_codes(clusters, scored, codes)
    if len(values) == 0:
        return Estimate(None, None, None, 0, "no item has a score")
    means = np.bincount(codes, values) / np.bincount(codes)
    mean, count = float(means.mean()), len(means)
    result = Estimate(mean, None, None, len(values), questions=count)
    sizes = np.bincount(groups).astype(float)
    means = np.bincount(groups, means) / sizes
    unit = "question" if len(sizes) == count else "cluster"

    if rate and len(sizes) == len(values):
        return wilson(result, mean, count, critical_z(confidence), "Wilson")
    if len(sizes) == 1:
        return replace(result, reason=ONE_QUESTION if count == 1 else ONE_CLUSTER)
    if ends := (0, 1) if rate else bounds:
        t, span = critical_t(len(sizes) - 1, confidence), ends[1] - ends[0]
        # Even a perfect record is no surer than Wilson's interval on as many single items.
        most = least_mean(np.ones(len(sizes)), sizes, t, 1)
        means = means.clip(None if open_below else ends[0], ends[1])
        low = float(ends[0] + span * min(most, least_mean((means - ends[0]) / span, sizes, t, PADDING)))
        high = float(ends[1] - span * min(most, least_mean((ends[1] - means) / span, sizes, t, PADDING)))
        return replace(result, low=min(low, mean), high=max(high, mean), method=f"Wilson, extended to {unit} means")
    if np.ptp(means) <= 1e-12:
        return replace(result, reason=f"every {unit} has the same score, so the data cannot bound it")
    # A large cluster pulls the mean towards itself, so its distance from the mean is scaled back up.
    shares = sizes / count
    overlap = shares @ shares
    error = np.sqrt(((shares * (means - mean)) ** 2 / (1 - 2 * shares + overlap)).sum())
    half = float(critical_t(max(1 / overlap - 1, 1), confidence) * error)
    return replace(result, low=mean - half, high=mean + half, method=f"t on {unit} means")


def _check_bounds(bounds: tuple[float, float], values: Floats, rate: bool) -> None:
    ends = as_numbers(bounds, "bounds")
    if ends.shape != (2,) or not ends[0] < ends[1] or (rate and tuple(ends) != (0, 1)):
        raise ValueError(f"bounds must be the scale's lowest and highest value, 0 and 1 for a rate, not {bounds}")
    slack = 1e-9 * (ends[1] - ends[0])
    if ((values < ends[0] - slack) | (values > ends[1] + slack)).any():
        raise ValueError(f"scores must lie from {ends[0]:g} to {ends[1]:g}, the bounds given")


def _cluster_codes(clusters: Values | None, scored: Mask, questions: Ints) -> Ints:
    """Each question's cluster, numbered from 0. With none given, each question is its own."""
    groups = np.arange(questions.max(initial=-1) + 1)
    if clusters is None:
        return groups
    codes = group_codes(clusters, scored, "cluster")
    groups[questions] = codes
    if (groups[questions] != codes).any():
        raise ValueError("all items of a question must belong to the same cluster")
    return groups


def least_mean(means: Floats, sizes: Floats, t: float, padding: float) -> float:
    """The lowest mean of any population that Pearson's chi-square does not tell from these clusters, scored 0 to 1.

    A population gives each cluster a chance p in place of 1/n, with the sum of (p − 1/n)² / p at most t²/n. It may
    give the rest to an unseen cluster that scores 0, and is `padding` times as large as the average question's. On
    means of 0 and 1 that is Wilson's lower end. Which chances are allowed does not depend on the scores, so lowering a
    score cannot raise the result.
    """
    # A complex number holds a cluster's mean and size, so that equal clusters are found in one sort.
    kinds, copies = np.unique(means + 1j * sizes, return_counts=True)
    shares, limit = copies / len(means), 1 + t**2 / len(means)
    scores = np.append(kinds.real, 0)
    weights = np.append(kinds.imag, padding * (sizes @ sizes) / sizes.sum())
    least = float(means @ sizes / sizes.sum())
    # Dinkelbach's method for the least ratio, which takes a handful of steps.
    while least > 0:
        mix = weights * _worst_chances(weights * (scores - least), shares, limit)
        before, least = least, float(mix @ scores / mix.sum())
        if before - least < 1e-12:
            break
    return least


def _worst_chances(gains: Floats, shares: Floats, limit: float) -> Floats:
    """The chances p with the least expected gain, given a sum of share² / p ≤ `limit`. The last is the unseen one's."""
    above = (gains[:-1] - gains.min()) / np.ptp(gains)

    def spent(log_shift: float) -> float:
        roots = np.sqrt(above + np.exp(log_shift))
        return float((shares @ roots) * (shares @ (1 / roots)) / limit)

    log_shift = -80 if spent(-80) <= 1 else scipy.optimize.brentq(lambda x: spent(x) - 1, -80, 80)
    roots = np.sqrt(above + np.exp(log_shift))
    chances = shares / roots * (shares @ roots) / limit
    return np.append(chances, max(1 - chances.sum(), 0))


def ppi_mean(
    human: Values, judge: Values, unlabelled: Values, *, rate: bool = False, confidence: float = 0.95
) -> Estimate:
    """PPI++ (Angelopoulos, Duchi and Zrnic 2023) for independent items, of which a random few have a `human` score.

    `judge` holds the judge's scores on those, and `unlabelled` on the rest. A `rate` gets 2/n² more variance, without
    which its interval is too short at 50 labels.
    """
    check_confidence(confidence)
    y, f, rest = (as_numbers(given, "scores") for given in (human, judge, unlabelled))
    if y.ndim != 1 or y.shape != f.shape or rest.ndim != 1 or np.isnan(np.concatenate([y, f, rest])).any():
        raise ValueError("human and judge must be equally long lists, and no score may be missing")
    n, result = len(y), Estimate(None, None, None, len(y), questions=len(y) + len(rest), method="PPI++")
    if n < 2 or not len(rest):
        return replace(result, reason="it needs two labelled items and an unlabelled one")
    spread = (1 + n / len(rest)) * np.concatenate([f, rest]).var(ddof=1)
    trust = float(np.clip(np.cov(y, f, ddof=0)[0, 1] / spread, 0, 1)) if spread > 1e-18 else 0.0
    value = float(trust * rest.mean() + (y - trust * f).mean())
    variance = trust**2 * rest.var() / len(rest) + (y - trust * f).var() / n + rate * 2 / n**2
    if variance < 1e-18:
        return replace(result, value=value, reason="the labels do not vary, so the data cannot bound it")
    half = critical_z(confidence) * np.sqrt(variance)
    value, low, high = np.clip([value, value - half, value + half], *((0, 1) if rate else (-np.inf, np.inf))).tolist()
    return replace(result, value=value, low=low, high=high)
