"""An interval for any metric of one system's scores."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from juryroom.domain.estimate import Estimate
from juryroom.stats import resampling, sums
from juryroom.stats.arrays import Floats, Ints, Mask, Values, as_numbers, group_codes
from juryroom.stats.intervals import SAME_SCORE, check_confidence
from juryroom.stats.means import mean_score
from juryroom.stats.patterns import distinct_questions, distinct_rows
from juryroom.stats.resampling import ONE_QUESTION, SEED, Resampler, few_questions

Metric = Callable[[Floats], float | None]

UNDEFINED = "the metric is undefined on these scores"

_MOST_TRIED = 200
_MEANS = (np.mean, np.nanmean, np.average, statistics.mean, statistics.fmean)


def bootstrap_ci(
    scores: Values,
    metric: Metric = np.mean,
    *,
    questions: Values | None = None,
    confidence: float = 0.95,
    seed: int = SEED,
) -> Estimate:
    """A metric of the scores, with an interval from resampling whole questions. None and NaN are left out.

    `metric` takes an array of scores, in no set order, and gives a number; for the likes of F1, each score may be a
    row of numbers. NumPy's or Python's mean is taken within each question first, and scores of two values then get
    Wilson's interval, since the bootstrap covers a rate too seldom. Any other function sees all the items at once,
    and is called 20,000 times.
    """
    check_confidence(confidence)
    given = checked_scores(scores, metric, "scores")
    scored = complete(given)
    values, clusters = given[scored], group_codes(questions, scored)
    if len(values) == 0:
        return Estimate(None, None, None, 0, "no item has a score")
    count = int(clusters.max()) + 1
    result = Estimate(None, None, None, len(values), None, count, metric_name(metric), few_questions(count))
    if is_mean(metric):
        return _mean(result, values, clusters, confidence, seed)

    kinds, codes = distinct_items(values)
    if np.isnan(value := evaluate(metric, kinds[np.sort(codes)])):
        return replace(result, reason=UNDEFINED, warning=None)
    result = replace(result, value=value)
    if count == 1:
        return replace(result, reason=ONE_QUESTION)

    def interval(codes: Ints, clusters: Ints) -> Estimate:
        draws = np.array([evaluate(metric, items) for items in resamples(kinds, codes, clusters, seed)])
        return resampling.with_interval(result, draws, confidence, seed)

    plain, padded = interval(codes, clusters), interval(*_with_pseudo_questions(metric, kinds, codes, clusters))
    if plain.low is None or plain.high is None or padded.low is None or padded.high is None:
        return plain
    return replace(plain, low=min(plain.low, padded.low), high=max(plain.high, padded.high))


def _with_pseudo_questions(metric: Metric, kinds: Floats, codes: Ints, clusters: Ints) -> tuple[Ints, Ints]:
    """Add a question with the item that lowers the metric most, and one with the item that raises it most.

    Without them, a share near 0 or 1 gets too short an interval: resampling cannot show how much it might vary.
    """
    tried = np.unique(np.linspace(0, len(kinds) - 1, _MOST_TRIED).astype(int))
    effects = np.array([evaluate(metric, kinds[np.sort(np.append(codes, kind))]) for kind in tried])
    count, extremes = clusters.max() + 1, tried[[effects.argmin(), effects.argmax()]]
    size = round(len(codes) / count)
    return np.append(codes, extremes.repeat(size)), np.append(clusters, np.repeat([count, count + 1], size))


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
        return replace(result, reason=ONE_QUESTION)
    if np.ptp(means) == 0:
        return replace(result, reason=SAME_SCORE)
    few = len(means) - np.unique(means, return_counts=True)[1].max() < sums.FEW_UNUSUAL
    pseudo = (means[0], means[-1]) if few else None
    ends = sums.bootstrap_interval(means, confidence, Resampler(seed), pseudo=pseudo)
    method = f"{result.method}; bootstrap, seed {seed}" + (", widened as few questions differ" if few else "")
    return replace(result, low=least + ends[0], high=least + ends[1], method=method)


def is_mean(metric: Metric) -> bool:
    return metric in _MEANS


def metric_name(metric: Metric) -> str:
    name = getattr(metric, "__name__", "")
    return name if name.isidentifier() else "own metric"


def checked_scores(scores: Values, metric: Metric, name: str) -> Floats:
    """A number for each item or, for a metric that is not a mean, a row of numbers."""
    if not callable(metric):
        raise ValueError(f"metric must be a function of the scores, not {metric!r}")
    values = as_numbers(scores, name)
    if values.ndim != 1 and (values.ndim != 2 or is_mean(metric) or not values.shape[1]):
        raise ValueError(f"{name} must hold one number for each item, or one row for a metric that takes rows")
    return values


def complete(values: Floats) -> Mask:
    return ~np.asarray(np.isnan(values) if values.ndim == 1 else np.isnan(values).any(axis=1))


def distinct_items(values: Floats) -> tuple[Floats, Ints]:
    """The distinct items in a fixed order, and each item's number among them."""
    first, codes = distinct_rows(values.reshape(len(values), -1))
    return values[first], codes


def evaluate(metric: Metric, values: Floats) -> float:
    """The metric's value, or NaN where it has none. The metric may change `values`."""
    with np.errstate(all="ignore"):
        try:
            value = metric(values)
        except ZeroDivisionError:
            return np.nan
    if value is not None and (np.ndim(value) or isinstance(value, str)):
        raise ValueError("metric must give one number")
    return float(value) if value is not None and np.isfinite(float(value)) else np.nan


def resamples(kinds: Floats, codes: Ints, clusters: Ints, seed: int) -> Iterator[Floats]:
    """The items of each bootstrap resample of whole questions."""
    contents, copies = distinct_questions(clusters, codes)
    for counts in Resampler(seed).counts(copies, len(kinds)):
        for repeats in np.asarray(counts @ contents, np.int64):
            yield np.repeat(kinds, repeats, axis=0)
