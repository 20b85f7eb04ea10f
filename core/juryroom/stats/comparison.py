"""Two systems on the same questions, and the correction for comparing many."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats import metrics, resampling, sums
from juryroom.stats.resampling import Floats, Ints

_FEWEST_TO_RESAMPLE = 10


@dataclass(frozen=True)
class Comparison(Estimate):
    """An estimate of a minus b, with the two-sided `p` of the named `test`.

    `a_better` and `b_better` count the questions on which that system's mean score is higher. They are None if the
    scores are rows that the metric does not average.
    """

    p: float | None = None
    test: str = ""
    a_better: int | None = 0
    b_better: int | None = 0


def compare(
    a: Iterable[Any],
    b: Iterable[Any],
    metric: metrics.Metric = np.mean,
    *,
    questions: Iterable[Any] | None = None,
    confidence: float = 0.95,
    seed: int = resampling.SEED,
) -> Comparison:
    """How much higher a's metric is than b's, on the items that have both scores.

    Scores are paired by position, and items with the same entry in `questions` count as one question. `metric` is as
    in `bootstrap_ci`. A mean gets the exact McNemar test if each question has one pass or fail, and otherwise the
    sign-flip test; another metric gets the bootstrap's p. The interval holds 0 whenever p exceeds 1 - `confidence`.
    """
    resampling.check_confidence(confidence)
    first, second = metrics.checked_scores(a, metric, "a"), metrics.checked_scores(b, metric, "b")
    if first.shape != second.shape:
        raise ValueError(f"a and b must be equally long lists, not of shapes {first.shape} and {second.shape}")
    shared = metrics.complete(first) & metrics.complete(second)
    clusters = resampling.question_codes(questions, shared)
    if (n := len(clusters)) == 0:
        return Comparison(None, None, None, 0, "no item has a score from both systems")
    result = Comparison(None, None, None, n, None, int(clusters.max()) + 1, f"difference in {metrics.name(metric)}")
    both = np.concatenate([first[shared], second[shared]])
    if (each := metrics.averaged(metric, both)) is not None:
        result = _means(result, each[:n], each[n:], clusters, confidence, seed)
    else:
        result = _other_metric(result, both[:n], both[n:], clusters, metric, confidence, seed)
    if result.p is None or result.low is None or result.high is None or result.p <= 1 - confidence:
        return result
    return replace(result, low=min(result.low, 0.0), high=max(result.high, 0.0))


def holm(p_values: Iterable[float | None]) -> list[float | None]:
    """The p-values adjusted for being one family (Holm 1979), in the order given. None and NaN are no part of it."""
    given = resampling.as_numbers(p_values, "p_values")
    if given.ndim != 1 or ((given < 0) | (given > 1)).any():
        raise ValueError("p_values must be a list of numbers from 0 to 1")
    order = np.argsort(given)[: np.count_nonzero(~np.isnan(given))]
    given[order] = np.minimum(np.maximum.accumulate(given[order] * np.arange(len(order), 0, -1)), 1)
    return [None if np.isnan(p) else float(p) for p in given]


def _differences(a: Floats, b: Floats, clusters: Ints) -> Floats:
    """Each question's mean difference. Scores that only rounding tells apart, such as 0.1 + 0.2 and 0.3, tie."""
    return sums.question_means(np.where(np.abs(a - b) > 1e-14 * np.abs(a), a - b, 0), clusters)


def _counted(result: Comparison, differences: Floats) -> Comparison:
    return replace(result, a_better=int((differences > 0).sum()), b_better=int((differences < 0).sum()))


def _means(result: Comparison, a: Floats, b: Floats, clusters: Ints, confidence: float, seed: int) -> Comparison:
    differences, rng = _differences(a, b, clusters), np.random.default_rng(seed)
    binary = all(((scores == 0) | (scores == 1)).all() for scores in (a, b))
    p, exact = sums.sign_flip(differences, rng)
    test = "exact McNemar" if binary and result.questions == result.n else "exact sign-flip" if exact else "sign-flip"
    result = replace(_counted(result, differences), value=float(differences.mean()), p=p, test=test)
    if result.questions == 1:
        return replace(result, reason=resampling.ONE_QUESTION)

    # The pseudo-question differs by as much as the others do or, if none does, as much as any two scores.
    sizes = np.abs(differences[differences != 0])
    step = float(np.sqrt((sizes**2).mean()) if len(sizes) else 1 if binary else np.ptp([a, b]))
    if not step or (np.ptp(differences) == 0 and len(sizes) and not (binary and step == 1)):
        return replace(result, reason="every question has the same difference, so the data cannot bound it")
    if len(sizes) == 0 or np.ptp(sizes) == 0:
        low, high = sums.smoothed_interval(differences, confidence, rng, (-step, step))
        how = f"smoothed paired bootstrap, seed {seed}"
    else:
        few = len(sizes) < sums.FEW_UNUSUAL
        low, high = sums.bootstrap_interval(differences, confidence, rng, pseudo=(-step, step) if few else None)
        how = f"paired bootstrap, seed {seed}" + (", widened as few questions differ" if few else "")
    warning = None if test == "exact McNemar" else resampling.few_questions(result.questions)
    return replace(result, low=low, high=high, method=f"{result.method}; {how}", warning=warning)


def _other_metric(
    result: Comparison, a: Floats, b: Floats, clusters: Ints, metric: metrics.Metric, confidence: float, seed: int
) -> Comparison:
    def difference(pairs: Floats) -> float:
        ours, theirs = (metrics.evaluate(metric, pairs[:, side].copy()) for side in (0, 1))
        return 0.0 if abs(ours - theirs) <= 1e-13 * abs(ours) else ours - theirs

    result = (
        _counted(result, _differences(a, b, clusters)) if a.ndim == 1 else replace(result, a_better=None, b_better=None)
    )
    kinds, codes = metrics.distinct(np.stack([a, b], axis=1))
    order = np.argsort(codes)
    pairs, owners = kinds[codes[order]], clusters[order]
    if np.isnan(value := difference(pairs)):
        return replace(result, reason=metrics.UNDEFINED)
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

    count, rng = result.questions, np.random.default_rng(seed)
    draws = np.array([difference(items) for items in metrics.resamples(kinds, codes, clusters, rng)])
    bounded = resampling.with_interval(result, draws, confidence, seed)
    if bounded.low is None:
        return bounded
    draws = draws[~np.isnan(draws)]
    beyond = min((1 + min((draws <= 0).sum(), (draws >= 0).sum())) / (1 + len(draws)), 0.5)
    # The interval's tails are moved out, so p is moved to match: it is the level at which the interval reaches 0.
    p = float(2 * scipy.special.stdtr(count - 1, scipy.special.ndtri(beyond) * np.sqrt((count - 1) / count)))
    return replace(bounded, p=p, test="paired bootstrap", warning=resampling.few_questions(count))
