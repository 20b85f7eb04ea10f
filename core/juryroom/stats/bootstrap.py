"""An interval for any metric of one system's scores."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from juryroom.domain.estimate import Estimate
from juryroom.stats import metrics, resampling, sums
from juryroom.stats.means import mean_score
from juryroom.stats.resampling import Floats, Ints


def bootstrap_ci(
    scores: Iterable[Any],
    metric: metrics.Metric = np.mean,
    *,
    questions: Iterable[Any] | None = None,
    confidence: float = 0.95,
    seed: int = resampling.SEED,
) -> Estimate:
    """A metric of the scores, with an interval from resampling whole questions. None and NaN are left out.

    `metric` takes an array of scores, in no set order, and gives a number; for the likes of F1, each score may be a
    row of numbers. A mean is taken within each question first, and a rate gets Wilson's interval, since the
    bootstrap covers too little. Any other metric sees all the items at once, and is called 10,000 times.
    """
    resampling.check_confidence(confidence)
    given = metrics.checked_scores(scores, metric, "scores")
    scored = metrics.complete(given)
    values, clusters = given[scored], resampling.question_codes(questions, scored)
    if len(values) == 0:
        return Estimate(None, None, None, 0, "no item has a score")
    count, rng = int(clusters.max()) + 1, np.random.default_rng(seed)
    result = Estimate(None, None, None, len(values), None, count, metrics.name(metric), resampling.few_questions(count))
    if (each := metrics.averaged(metric, values)) is not None:
        return _mean(result, each, clusters, confidence, seed)

    kinds, codes = metrics.distinct(values)
    if np.isnan(value := metrics.evaluate(metric, kinds[np.sort(codes)])):
        return replace(result, reason=metrics.UNDEFINED, warning=None)
    result = replace(result, value=value)
    if count == 1:
        return replace(result, reason=resampling.ONE_QUESTION)
    draws = np.array([metrics.evaluate(metric, items) for items in metrics.resamples(kinds, codes, clusters, rng)])
    return resampling.with_interval(result, draws, confidence, seed)


def _mean(result: Estimate, values: Floats, clusters: Ints, confidence: float, seed: int) -> Estimate:
    if np.isin(values, (0, 1)).all():
        rate = mean_score(values, rate=True, questions=clusters, confidence=confidence)
        guess = f"every score is {values[0]:g}, so the interval takes them for passes and fails"
        return rate if np.ptp(values) else replace(rate, warning=guess)
    least, most = float(values.min()), float(values.max())
    if least < most and np.isin(values, (least, most)).all():
        # A rate in other units, such as 0 and 100.
        rate = mean_score(values == most, rate=True, questions=clusters, confidence=confidence)
        value, low, high = (x if x is None else least + x * (most - least) for x in (rate.value, rate.low, rate.high))
        return replace(rate, value=value, low=low, high=high)

    means = sums.question_means(values - least, clusters)
    result = replace(result, value=least + float(means.mean()))
    if len(means) == 1:
        return replace(result, reason=resampling.ONE_QUESTION)
    if np.ptp(means) == 0:
        return replace(result, reason="every question has the same score, so the data cannot bound it")
    few = len(means) - np.unique(means, return_counts=True)[1].max() < sums.FEW_UNUSUAL
    pseudo = (means[0], means[-1]) if few else None
    ends = sums.bootstrap_interval(means, confidence, np.random.default_rng(seed), pseudo=pseudo)
    method = f"{result.method}; bootstrap, seed {seed}" + (", widened as few questions differ" if few else "")
    return replace(result, low=least + ends[0], high=least + ends[1], method=method)
