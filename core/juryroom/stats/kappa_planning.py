"""How many labels it takes to pin Cohen's kappa down."""

import math
from collections.abc import Iterable

import numpy as np
import scipy

from juryroom.stats import categories
from juryroom.stats.arrays import Floats, as_numbers
from juryroom.stats.designs import checked_number
from juryroom.stats.intervals import check_confidence, critical_z
from juryroom.stats.kappa import lower_reach

_FEWEST = 10


def labels_for_kappa(
    width: float,
    *,
    kappa: float,
    shares: Iterable[float] = (0.5, 0.5),
    weights: str | None = None,
    confidence: float = 0.95,
) -> int:
    """The labels, one per question, at which `cohen_kappa`'s interval is typically `width` from end to end.

    `kappa` is the agreement expected, and `shares` how often each value of the scale is given, in order, by both
    raters. With `weights`, disagreements are taken to be mostly near misses; wild scores need more labels.
    """
    check_confidence(confidence)
    weights = categories.checked_weights(weights)
    width = checked_number(width, "width", 1e-4, 2)
    kappa = 0.0 if kappa == 0 else checked_number(kappa, "kappa", 0, 1)
    given = as_numbers(shares, "shares")
    if given.ndim != 1 or not (given >= 0).all() or abs(given.sum() - 1) > 1e-6 or np.count_nonzero(given) < 2:
        raise ValueError("shares must add up to 1, with none negative and at least two above 0")
    if len(given) > categories.MOST_CATEGORIES:
        raise ValueError(f"kappa takes at most {categories.MOST_CATEGORIES} categories")
    given /= given.sum()
    distance = categories.distances(len(given), weights)
    if weights == "none" or len(given) == 2 or kappa == 0:
        table = kappa * np.diag(given) + (1 - kappa) * np.outer(given, given)
    else:
        angle = scipy.optimize.brentq(lambda a: _kappa(_near_misses(given, a), distance)[0] - kappa, -0.01, math.pi / 2)
        table = _near_misses(given, angle)
    prior, z = categories.pseudo_items(distance), critical_z(confidence)

    def excess(n: float) -> float:
        """By the delta method, for Dirichlet draws about the expected table with its two pseudo-items."""
        error = math.sqrt(_kappa((n * table + prior) / (n + 2), distance)[1] / (n + 3))
        return float((1 + lower_reach(n, graded=distance.max() > 1)) * z * error - width)

    return _FEWEST if excess(_FEWEST) <= 0 else math.ceil(scipy.optimize.brentq(excess, _FEWEST, 1e18, maxiter=500))


def _kappa(table: Floats, distance: Floats) -> tuple[float, float]:
    """Kappa of a symmetric table of shares, and its variance at one label (Fleiss, Cohen and Everitt 1969)."""
    apart = distance @ table.sum(axis=0)
    observed, expected = (table * distance).sum(), apart @ table.sum(axis=0)
    slopes = (observed / expected * np.add.outer(apart, apart) - distance) / expected
    return float(1 - observed / expected), float((table * (slopes - (table * slopes).sum()) ** 2).sum())


def _near_misses(shares: Floats, angle: float) -> Floats:
    """The table of two normal scores with correlation sin(angle), cut into these shares (Sheppard's integral)."""
    below = np.minimum(np.append(0, shares.cumsum()), 1)
    cuts = np.clip(scipy.special.ndtri(below), -9, 9)
    nodes, spans = np.polynomial.legendre.leggauss(64)
    h, k, turn = cuts[:, None, None], cuts[None, :, None], (nodes + 1) * angle / 2
    density = np.exp(-((h - k) ** 2) / (2 * np.cos(turn) ** 2) - h * k / (1 + np.sin(turn)))
    joint = np.outer(below, below) + density @ spans * angle / (4 * math.pi)
    return np.asarray(np.diff(np.diff(joint, axis=0), axis=1)) if angle < math.pi / 2 else np.diag(shares)
