"""Mean scores and rates, where variants and repeats add no questions."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from juryroom.stats import resampling
from juryroom.stats.estimate import Estimate


def mean_score(
    scores: Iterable[Any], *, rate: bool = False, questions: Iterable[Any] | None = None, confidence: float = 0.95
) -> Estimate:
    """The mean over questions of each question's mean score. None and NaN are left out.

    A `rate` (scores from 0 to 1) gets a Wilson interval, on the effective number of items where a question
    has several. Other scores get a t interval on the questions' means.
    """
    resampling.check_confidence(confidence)
    given = resampling.as_array(scores)
    scored = ~pd.isna(given)
    values = given[scored].astype(float)
    if not np.isfinite(values).all() or (rate and ((values < 0) | (values > 1)).any()):
        raise ValueError("scores must be finite numbers, and a rate's must lie from 0 to 1")
    clusters = resampling.question_codes(questions, scored)
    if len(values) == 0:
        return Estimate(None, None, None, 0, "no item has a score")
    means = np.bincount(clusters, values) / np.bincount(clusters)
    mean, count = float(means.mean()), len(means)
    result = Estimate(mean, None, None, len(values), questions=count)
    upper = (1 + confidence) / 2

    if rate and count == len(values):
        return wilson(result, mean, count, scipy.special.ndtri(upper), "Wilson")
    if count == 1:
        return replace(result, reason=resampling.ONE_QUESTION)
    t = scipy.special.stdtrit(count - 1, upper)
    error = float(means.std(ddof=1) / np.sqrt(count)) if np.ptp(means) > 1e-12 else 0.0
    if rate:
        effective = float(np.clip(mean * (1 - mean) / error**2, count, len(values))) if error else count
        if count < 100 and not 0.1 < mean < 0.9:
            result = replace(result, warning="near 0 or 1, with under 100 questions, the interval may be too narrow")
        return wilson(result, mean, effective, t, "Wilson on the effective number of items")
    if not error:
        return replace(result, reason="every question has the same score, so the data cannot bound it")
    return replace(result, low=float(mean - t * error), high=float(mean + t * error), method="t on question means")


def wilson(result: Estimate, share: float, n: float, z: float, method: str) -> Estimate:
    centre = (share + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * np.sqrt(share * (1 - share) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    low, high = np.clip([centre - half, centre + half], [0, share], [share, 1])
    return replace(result, low=float(low), high=float(high), method=method)
