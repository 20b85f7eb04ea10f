"""When a judge's kappa is held against the threshold, and how sure the interval must then be.

Every look is another chance for a poor judge to pass by luck. docs/simulations.md gives the rate over all of them.
"""

import math
from collections.abc import Iterable

from juryroom.domain.estimate import Estimate
from juryroom.stats.intervals import critical_z
from juryroom.stats.kappa import lower_reach

LOOKS = (50, 100, 200, 400, 800)
TRUSTED, NOT_TRUSTED, UNDECIDED = "trusted", "not trusted", "undecided"

# For a sample whose size was fixed, and then up to each look. The first three spend nearly all of the 5% of false
# passes. A weighted kappa's interval allows for wild scores itself, and needs only a little more this far out.
_LEVELS = {0: (0.95, 0.95), 200: (0.96, 0.97), 800: (0.995, 0.998), math.inf: (0.999, 0.999)}


def planned(labels: int) -> list[int]:
    """The looks, which go on doubling until one lies beyond this many labels."""
    sizes = list(LOOKS)
    while sizes[-1] <= labels:
        sizes.append(2 * sizes[-1])
    return sizes


def confidence(labels: int = 0, *, graded: bool) -> float:
    """The level of the interval at the look after this many labels, or at a single one."""
    return next(weighted if graded else plain for most, (plain, weighted) in _LEVELS.items() if labels <= most)


def verdict(kappa: Estimate, threshold: float) -> str:
    if kappa.low is None or kappa.high is None:
        return UNDECIDED
    return TRUSTED if kappa.low > threshold else NOT_TRUSTED if kappa.high < threshold else UNDECIDED


def deciding(kappa: Estimate, labels: int, threshold: float, looks: Iterable[int], *, graded: bool) -> int | None:
    """The first of these looks that would decide if kappa stayed put, given its 95% interval at `labels`."""
    assert kappa.value is not None and kappa.low is not None and kappa.high is not None
    reach = kappa.value - kappa.low if kappa.value > threshold else kappa.high - kappa.value
    for look in looks:
        widening = critical_z(confidence(look, graded=graded)) / critical_z()
        if kappa.value > threshold:
            widening *= lower_reach(look, graded=graded) / lower_reach(labels, graded=graded)
        if reach * widening * (labels / look) ** 0.5 < abs(kappa.value - threshold):
            return look
    return None
