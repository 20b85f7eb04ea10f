"""What the intervals and tests that come from a formula share."""

from dataclasses import replace

import numpy as np
import scipy

from juryroom.domain.estimate import Estimate as Estimate
from juryroom.stats.arrays import Floats, Ints, Numbers

SAME_SCORE = "every question has the same score, so the data cannot bound it"


def check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence}")


def critical_z(confidence: float = 0.95) -> float:
    """The usual one is written out, which spares a plain pass rate the loading of `scipy.special`."""
    return 1.959963984540054 if confidence == 0.95 else float(scipy.special.ndtri((1 + confidence) / 2))


def critical_t(freedom: float, confidence: float = 0.95) -> float:
    return float(scipy.special.stdtrit(freedom, (1 + confidence) / 2))


def two_sided_p(freedom: float, t: float) -> float:
    return float(2 * scipy.special.stdtr(freedom, -abs(t)))


def clustered_variance(deviations: Floats, clusters: Ints, count: int) -> float:
    """The variance of the sum of the items' `deviations`, where only the `count` clusters are independent."""
    return float((np.bincount(clusters, deviations) ** 2).sum() * count / (count - 1))


def effective_size(shares: Numbers) -> float:
    """Kish's effective number, for shares that add up to 1."""
    return float(1 / (shares**2).sum())


def wilson(result: Estimate, share: float, n: float, z: float, method: str) -> Estimate:
    """SciPy's takes only whole counts and the normal quantile. Here `n` is often an effective number, and `z` a t."""
    centre = (share + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * np.sqrt(share * (1 - share) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    low, high = np.clip([centre - half, centre + half], [0, share], [share, 1]).tolist()
    return replace(result, low=low, high=high, method=method)
