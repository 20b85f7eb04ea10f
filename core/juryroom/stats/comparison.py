"""Two systems on the same questions."""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats import bootstrap, resampling, sums
from juryroom.stats.arrays import Floats, Ints, Values, check_paired, group_codes
from juryroom.stats.bootstrap import Metric
from juryroom.stats.intervals import check_confidence, two_sided_p
from juryroom.stats.resampling import ONE_QUESTION, SEED, Resampler, few_questions, monte_carlo_p

_FEWEST_TO_RESAMPLE = 10


@dataclass(frozen=True)
class Comparison(Estimate):
    """An estimate of a minus b, with the two-sided `p` of the named `test`.

    `a_better` and `b_better` count the questions on which that system's mean score is higher. They are None if the
    scores are rows.
    """

    p: float | None = None
    test: str = ""
    a_better: int | None = 0
    b_better: int | None = 0


def compare(
    a: Values,
    b: Values,
    metric: Metric = np.mean,
    *,
    questions: Values | None = None,
    confidence: float = 0.95,
    seed: int = SEED,
) -> Comparison:
    """How much higher a's metric is than b's, on the items that have both scores.

    Scores are paired by position, and items with the same entry in `questions` count as one question. `metric` is as
    in `bootstrap_ci`. A mean gets the exact McNemar test if each question has one pass or fail, and otherwise the
    sign-flip test; another metric gets the bootstrap's p. The interval holds 0 whenever p exceeds 1 - `confidence`.
    """
    check_confidence(confidence)
    first, second = bootstrap.checked_scores(a, metric, "a"), bootstrap.checked_scores(b, metric, "b")
    check_paired(first, second, first.ndim)
    shared = bootstrap.complete(first) & bootstrap.complete(second)
    clusters = group_codes(questions, shared)
    if (n := len(clusters)) == 0:
        return Comparison(None, None, None, 0, "no item has a score from both systems")
    method = f"difference in {bootstrap.metric_name(metric)}"
    result = Comparison(None, None, None, n, None, int(clusters.max()) + 1, method)
    if bootstrap.is_mean(metric):
        result = _means(result, first[shared], second[shared], clusters, confidence, seed)
    else:
        result = _other_metric(result, first[shared], second[shared], clusters, metric, confidence, seed)
    if result.p is None or result.low is None or result.high is None or result.p <= 1 - confidence:
        return result
    return replace(result, low=min(result.low, 0.0), high=max(result.high, 0.0))


def _differences(a: Floats, b: Floats, clusters: Ints) -> Floats:
    """Each question's mean difference. Scores that only rounding tells apart, such as 0.1 + 0.2 and 0.3, tie."""
    return sums.question_means(np.where(np.abs(a - b) > 1e-14 * np.abs(a), a - b, 0), clusters)


def _counted(result: Comparison, differences: Floats) -> Comparison:
    return replace(result, a_better=int((differences > 0).sum()), b_better=int((differences < 0).sum()))


def _means(result: Comparison, a: Floats, b: Floats, clusters: Ints, confidence: float, seed: int) -> Comparison:
    differences, resampler = _differences(a, b, clusters), Resampler(seed)
    binary = all(((scores == 0) | (scores == 1)).all() for scores in (a, b))
    p, exact = sums.sign_flip(differences, resampler)
    test = "exact McNemar" if binary and result.questions == result.n else "exact sign-flip" if exact else "sign-flip"
    result = replace(_counted(result, differences), value=float(differences.mean()), p=p, test=test)
    if result.questions == 1:
        return replace(result, reason=ONE_QUESTION)

    # The pseudo-question differs by as much as the others do or, if none does, as much as any two scores.
    sizes = np.abs(differences[differences != 0])
    step = float(np.sqrt((sizes**2).mean()) if len(sizes) else 1 if binary else np.ptp([a, b]))
    if not step or (np.ptp(differences) == 0 and len(sizes) and not (binary and step == 1)):
        return replace(result, reason="every question has the same difference, so the data cannot bound it")
    if len(sizes) == 0 or np.ptp(sizes) == 0:
        low, high = sums.smoothed_interval(differences, confidence, resampler, (-step, step))
        how = f"smoothed paired bootstrap, seed {seed}"
    else:
        few = len(sizes) < sums.FEW_UNUSUAL
        low, high = sums.bootstrap_interval(differences, confidence, resampler, pseudo=(-step, step) if few else None)
        how = f"paired bootstrap, seed {seed}" + (", widened as few questions differ" if few else "")
    warning = None if test == "exact McNemar" else few_questions(result.questions)
    return replace(result, low=low, high=high, method=f"{result.method}; {how}", warning=warning)


def _other_metric(
    result: Comparison, a: Floats, b: Floats, clusters: Ints, metric: Metric, confidence: float, seed: int
) -> Comparison:
    def difference(pairs: Floats) -> float:
        ours, theirs = (bootstrap.evaluate(metric, pairs[:, side].copy()) for side in (0, 1))
        return 0.0 if abs(ours - theirs) <= 1e-13 * abs(ours) else ours - theirs

    result = replace(result, a_better=None, b_better=None)
    if a.ndim == 1:
        result = _counted(result, _differences(a, b, clusters))
    kinds, codes = bootstrap.distinct_items(np.stack([a, b], axis=1))
    order = np.argsort(codes)
    pairs, owners = kinds[codes[order]], clusters[order]
    if np.isnan(value := difference(pairs)):
        return replace(result, reason=bootstrap.UNDEFINED)
    result = replace(result, value=value)

    differing = np.unique(clusters[(a != b).reshape(len(a), -1).any(axis=1)])
    if len(differing) < _FEWEST_TO_RESAMPLE:
        # Too few for the bootstrap, but few enough to swap the two systems on them in every way.
        swapped = []
        for swaps in product((False, True), repeat=len(differing)):
            items, chosen = pairs.copy(), np.isin(owners, differing[list(swaps)])
            items[chosen] = pairs[chosen, ::-1]
            swapped.append(difference(items))
        p = 1 - float((np.abs(swapped) < abs(value) * (1 - 1e-9)).mean())
        reason = f"the systems differ on {len(differing)} of the questions; resampling needs {_FEWEST_TO_RESAMPLE}"
        return replace(result, p=p, test="exact permutation", reason=reason)

    draws = np.array([difference(items) for items in bootstrap.resamples(kinds, codes, clusters, seed)])
    bounded = resampling.with_interval(result, draws, confidence, seed)
    if bounded.low is None:
        return bounded
    draws, count = draws[~np.isnan(draws)], result.questions
    beyond = min(monte_carlo_p(draws <= 0), monte_carlo_p(draws >= 0), 0.5)
    # The interval's tails are moved out, so p is moved to match: it is the level at which the interval reaches 0.
    p = two_sided_p(count - 1, scipy.special.ndtri(beyond) * np.sqrt((count - 1) / count))
    return replace(bounded, p=p, test="paired bootstrap", warning=few_questions(count))


def unpaired_difference(a: Estimate, b: Estimate) -> Estimate:
    """a minus b. The interval is built from theirs (Zou and Donner 2008), and has the same confidence.

    From two Wilson intervals this is Newcombe's (1998) hybrid score interval.
    """
    n, questions = a.n + b.n, a.questions + b.questions
    if a.value is None or b.value is None:
        return Estimate(None, None, None, n, "one of the two groups has no score", questions)
    gap = a.value - b.value
    if a.low is None or a.high is None or b.low is None or b.high is None:
        return Estimate(gap, None, None, n, f"in one of the two groups, {a.reason or b.reason}", questions)
    low = gap - math.hypot(a.value - a.low, b.high - b.value)
    high = gap + math.hypot(a.high - a.value, b.value - b.low)
    return Estimate(gap, low, high, n, None, questions, "from the two groups' intervals", a.warning or b.warning)
