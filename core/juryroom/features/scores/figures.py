"""A score and a difference, with what they rest on."""

from dataclasses import dataclass

from juryroom.domain.estimate import Estimate
from juryroom.features.scores.sheet import JUDGES
from juryroom.stats import Comparison


@dataclass(frozen=True)
class Score(Estimate):
    """`worst` is the value if all that is missing were as bad as can be.

    A corrected one has `labels` behind it, and would take `saved` more plain random ones for the same precision.
    """

    basis: str = JUDGES
    worst: float | None = None
    labels: int | None = None
    saved: int | None = None


@dataclass(frozen=True)
class Difference(Comparison):
    basis: str = JUDGES
    labels: int | None = None
    saved: int | None = None
