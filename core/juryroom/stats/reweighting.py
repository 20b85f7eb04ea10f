"""A mix of topics with its uncertainty, and a mean score re-weighted to it."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats.arrays import Floats
from juryroom.stats.intervals import SAME_SCORE, critical_t, wilson
from juryroom.stats.resampling import ONE_QUESTION, SEED

_DRAWS = 1_000


@dataclass(frozen=True)
class Mix:
    """Each topic's share, and rows of other shares that the `queries` behind them leave plausible."""

    shares: Floats
    draws: Floats
    queries: int = 0

    def distance(self, other: Floats) -> Estimate:
        """The share of `other` that would have to move to match. `other` may sum to less than 1."""
        value = float(np.maximum(self.shares - other, 0).sum())
        if not self.queries:
            return Estimate(value, value, value, 0, method="total variation")
        # By the triangle inequality. Percentiles of the distance itself would take sampling noise for a mismatch.
        radius = max(float(np.quantile(np.abs(self.draws - self.shares).sum(axis=1) / 2, 0.95)), 3 / self.queries)
        low, high = max(value - radius, 0.0), min(value + radius, 1.0)
        return Estimate(value, low, high, self.queries, method="total variation, within the mix's 95% radius")


def exact_mix(weights: Floats) -> Mix:
    shares = weights / weights.sum()
    return Mix(shares, shares[None, :])


def counted_mix(counts: Floats, confusion: Floats | None = None) -> Mix:
    """From the topics of a sample. If a classifier gave them, `confusion` counts its guesses for each true topic.

    The shares are then those that would give the guesses seen (adjusted classify and count, Forman 2008).
    """
    rng, queries = np.random.default_rng(SEED), round(counts.sum())
    draws = rng.dirichlet(counts + 0.5, _DRAWS)
    if confusion is None:
        return Mix(counts / counts.sum(), draws, queries)
    errors = np.stack([rng.dirichlet(row + 1 / len(row), _DRAWS) for row in confusion], axis=1)
    return Mix(_unmixed(confusion, counts), np.array(list(map(_unmixed, errors, draws))), queries)


def _unmixed(confusion: Floats, guesses: Floats) -> Floats:
    shares, _ = scipy.optimize.nnls((confusion / confusion.sum(axis=1, keepdims=True)).T, guesses / guesses.sum())
    return np.asarray(shares / shares.sum())


def reweighted_mean(
    scores: Floats, membership: Floats, mix: Mix, bounds: tuple[float, float], *, rate: bool
) -> tuple[Estimate, float | None]:
    """The sum of each topic's share times its mean, with a 95% interval; and the effective number of questions.

    `scores` has one for each question, and `membership` the part of each question that belongs to each topic.
    """
    sizes = membership.sum(axis=0)
    if uncovered := float(mix.shares[sizes == 0].sum()):
        reason = f"{100 * uncovered:.3g}% of the production mix is on topics with no scored question"
        return Estimate(None, None, None, len(scores), reason, len(scores)), None
    within = np.divide(membership, sizes, out=np.zeros(membership.shape), where=sizes > 0)
    weights = within @ mix.shares
    value, effective = float(np.clip(weights @ scores, *bounds)), float(1 / (weights @ weights))
    count = int(np.count_nonzero(weights))
    result = Estimate(value, None, None, count, questions=count)
    if count == 1:
        return replace(result, reason=ONE_QUESTION), effective

    # The sum of share squared times standard error squared, in a form that allows for questions with two topics.
    means = np.where(sizes > 0, scores @ within, value)
    kept = 1 - (within**2).sum(axis=0)
    corrected = np.divide(mix.shares, np.sqrt(kept), out=np.zeros(len(kept)), where=kept > 1e-9)
    variance = float((((within * (scores[:, None] - means)) @ corrected) ** 2).sum())
    of_mix = float((mix.draws @ means).var())
    # A small topic whose scores happen to be alike has a standard error of 0. So the variance is never taken as less
    # than that of a plain sample of the effective size.
    if rate:
        spread = value * (1 - value)
        size = spread / (max(variance, spread / effective) + of_mix) if spread > 1e-12 else effective
        z = critical_t(count - 1)
        return wilson(result, value, size, z, "re-weighted; Wilson on the effective number of questions"), effective
    if np.ptp(scores[weights > 0]) < 1e-12:
        return replace(result, reason=SAME_SCORE), effective
    # One more question, half the scale away, stands for the scores that a small topic has not shown yet.
    spread = float(weights @ (scores - value) ** 2) + (bounds[1] - bounds[0]) ** 2 / 4 / effective
    half = critical_t(max(effective - 1, 1)) * np.sqrt(max(variance, spread / effective) + of_mix)
    low, high = np.clip([value - half, value + half], *bounds).tolist()
    return replace(result, low=low, high=high, method="re-weighted; t on the effective number of questions"), effective
