"""Whether a model finds some texts more familiar than controls that it cannot have seen."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats import resampling
from juryroom.stats.resampling import Floats


@dataclass(frozen=True)
class Contrast(Estimate):
    """`n` texts against `controls` others, with the one-sided `p` of a test and its `statistic`."""

    controls: int = 0
    statistic: float | None = None
    p: float | None = None


def perplexity_ratio(perplexities: Iterable[Any], controls: Iterable[Any], *, confidence: float = 0.95) -> Contrast:
    """The ratio of the geometric means, with Welch's t test on the logarithms for its being below 1.

    Give one perplexity for each text. None and NaN are left out.
    """
    resampling.check_confidence(confidence)
    sides = _present(perplexities, "perplexities"), _present(controls, "controls")
    if any((side <= 0).any() for side in sides):
        raise ValueError("a perplexity is above 0")
    own, other = (np.log(side) for side in sides)
    result = _unknown(own, other, "ratio of geometric means; Welch")
    if not result.n or not result.controls:
        return result
    difference = float(own.mean() - other.mean())
    result = replace(result, value=float(np.exp(difference)), reason=None)
    if min(result.n, result.controls) < 2:
        return replace(result, reason="each side needs two texts")
    if max(np.ptp(own), np.ptp(other)) < 1e-12:
        return replace(result, reason="the texts on each side have the same perplexity")
    variances = np.array([side.var(ddof=1) / len(side) for side in (own, other)])
    freedom = variances.sum() ** 2 / (variances**2 / [len(own) - 1, len(other) - 1]).sum()
    error = np.sqrt(variances.sum())
    half, t = scipy.special.stdtrit(freedom, (1 + confidence) / 2) * error, float(difference / error)
    low, high = np.exp([difference - half, difference + half]).tolist()
    return replace(result, low=low, high=high, statistic=t, p=float(scipy.special.stdtr(freedom, t)))


def min_k_prob(log_probabilities: Iterable[Any], share: float = 0.2) -> float:
    """The mean of the lowest `share` of a text's token log-probabilities, at least one (Shi et al. 2024)."""
    given = resampling.as_numbers(log_probabilities, "log_probabilities")
    if given.ndim != 1 or not len(given) or not (given <= 0).all():
        raise ValueError("log_probabilities must hold a number of 0 or less for each token")
    if not 0 < share <= 1:
        raise ValueError(f"share must be above 0 and at most 1, not {share}")
    return float(np.sort(given)[: max(1, int(len(given) * share + 1e-9))].mean())


def auc(scores: Iterable[Any], controls: Iterable[Any], *, confidence: float = 0.95) -> Contrast:
    """The chance that a score exceeds a control's, ties as half, with the Mann–Whitney test for its being above 0.5.

    The interval holds every AUC whose own standard error reaches the estimate (Newcombe 2006, method 5), so it
    keeps a width where the two sides do not overlap. None and NaN are left out.
    """
    from scipy import optimize, stats

    resampling.check_confidence(confidence)
    own, other = _present(scores, "scores"), _present(controls, "controls")
    result = _unknown(own, other, "AUC; Newcombe's interval, Mann–Whitney")
    if not result.n or not result.controls:
        return result
    if np.ptp(np.concatenate([own, other])) == 0:
        return replace(result, reason="every text has the same score")
    test, pairs = stats.mannwhitneyu(own, other, alternative="greater"), len(own) * len(other)
    value, more = float(test.statistic) / pairs, (len(own) + len(other)) / 2 - 1
    z = scipy.special.ndtri((1 + confidence) / 2)

    def beyond(true: float) -> float:
        variance = true * (1 - true) / pairs * (1 + more * ((1 - true) / (2 - true) + true / (1 + true)))
        return float((value - true) ** 2 - z**2 * variance)

    inner = float(np.clip(value, 1e-12, 1 - 1e-12))
    low, high = (end if value == end else float(optimize.brentq(beyond, end, inner)) for end in (0.0, 1.0))
    return replace(
        result, value=value, low=low, high=high, reason=None, statistic=float(test.statistic), p=float(test.pvalue)
    )


def tail_shares(scores: Floats, reference: Floats) -> Floats:
    """Each score's p-value as one more draw from `reference`: (1 + those at least as high) / (1 + all)."""
    below = np.searchsorted(np.sort(reference), scores - 1e-12)
    return np.asarray((1 + len(reference) - below) / (1 + len(reference)))


def _present(values: Iterable[Any], name: str) -> Floats:
    given = resampling.as_numbers(values, name)
    if given.ndim != 1:
        raise ValueError(f"{name} must be a list of numbers")
    return np.asarray(given[~np.isnan(given)])


def _unknown(own: Floats, other: Floats, method: str) -> Contrast:
    reason = "there are no controls" if len(own) else "no text has a score"
    return Contrast(None, None, None, len(own), reason, len(own), method, controls=len(other))
