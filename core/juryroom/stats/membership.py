"""Whether a model finds some texts more familiar than controls that it cannot have seen."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats.arrays import Floats, Values, as_numbers
from juryroom.stats.intervals import check_confidence, critical_z


@dataclass(frozen=True)
class Contrast(Estimate):
    """`n` texts against `controls` others, with the one-sided `p` of a test and its `statistic`."""

    controls: int = 0
    statistic: float | None = None
    p: float | None = None


def perplexity_ratio(perplexities: Values, controls: Values, *, confidence: float = 0.95) -> Contrast:
    """The ratio of the geometric means, with Welch's t test on the logarithms for its being below 1.

    Give one perplexity for each text. None and NaN are left out.
    """
    check_confidence(confidence)
    sides = _present(perplexities, "perplexities"), _present(controls, "controls")
    if any((side <= 0).any() for side in sides):
        raise ValueError("a perplexity is above 0")
    own, other = (np.log(side) for side in sides)
    result = _blank(own, other, "ratio of geometric means; Welch")
    if not result.n or not result.controls:
        return result
    result = replace(result, value=float(np.exp(own.mean() - other.mean())), reason=None)
    if min(result.n, result.controls) < 2:
        return replace(result, reason="each side needs two texts")
    if max(np.ptp(own), np.ptp(other)) < 1e-12:
        return replace(result, reason="the texts on each side have the same perplexity")
    # SciPy warns of lost digits if one side does not vary, which does no harm here.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        test = scipy.stats.ttest_ind(own, other, equal_var=False)
    low, high = np.exp(test.confidence_interval(confidence)).tolist()
    p = float(scipy.special.stdtr(test.df, test.statistic))
    return replace(result, low=low, high=high, statistic=float(test.statistic), p=p)


def min_k_prob(log_probabilities: Values, share: float = 0.2) -> float:
    """The mean of the lowest `share` of a text's token log-probabilities, at least one (Shi et al. 2024)."""
    given = as_numbers(log_probabilities, "log_probabilities")
    if given.ndim != 1 or not len(given) or not (given <= 0).all():
        raise ValueError("log_probabilities must hold a number of 0 or less for each token")
    if not 0 < share <= 1:
        raise ValueError(f"share must be above 0 and at most 1, not {share}")
    return float(np.sort(given)[: max(1, int(len(given) * share + 1e-9))].mean())


def auc(scores: Values, controls: Values, *, confidence: float = 0.95) -> Contrast:
    """The chance that a score exceeds a control's, ties as half, with the Mann–Whitney test for its being above 0.5.

    The interval holds every AUC whose own standard error reaches the estimate (Newcombe 2006, method 5), so it
    keeps a width where the two sides do not overlap. None and NaN are left out.
    """
    check_confidence(confidence)
    own, other = _present(scores, "scores"), _present(controls, "controls")
    result = _blank(own, other, "AUC; Newcombe's interval, Mann–Whitney")
    if not result.n or not result.controls:
        return result
    if np.ptp(np.concatenate([own, other])) == 0:
        return replace(result, reason="every text has the same score")
    test, pairs = scipy.stats.mannwhitneyu(own, other, alternative="greater"), len(own) * len(other)
    value, more = float(test.statistic) / pairs, (len(own) + len(other)) / 2 - 1
    z = critical_z(confidence)

    def beyond(true: float) -> float:
        variance = true * (1 - true) / pairs * (1 + more * ((1 - true) / (2 - true) + true / (1 + true)))
        return float((value - true) ** 2 - z**2 * variance)

    inner = float(np.clip(value, 1e-12, 1 - 1e-12))
    low, high = (end if value == end else float(scipy.optimize.brentq(beyond, end, inner)) for end in (0.0, 1.0))
    statistic, p = float(test.statistic), float(test.pvalue)
    return replace(result, value=value, low=low, high=high, reason=None, statistic=statistic, p=p)


def tail_shares(scores: Floats, reference: Floats) -> Floats:
    """Each score's p-value as one more draw from `reference`: (1 + those at least as high) / (1 + all)."""
    below = np.searchsorted(np.sort(reference), scores - 1e-12)
    return np.asarray((1 + len(reference) - below) / (1 + len(reference)))


def _present(values: Values, name: str) -> Floats:
    given = as_numbers(values, name)
    if given.ndim != 1:
        raise ValueError(f"{name} must be a list of numbers")
    return np.asarray(given[~np.isnan(given)])


def _blank(own: Floats, other: Floats, method: str) -> Contrast:
    reason = "there are no controls" if len(own) else "no text has a score"
    return Contrast(None, None, None, len(own), reason, len(own), method, controls=len(other))
