"""Prediction-powered inference: a judge's scores on all the items, corrected by people's labels on a few."""

from dataclasses import replace

import numpy as np

from juryroom.domain.estimate import Estimate
from juryroom.stats.arrays import Values, as_numbers
from juryroom.stats.intervals import check_confidence, critical_z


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
