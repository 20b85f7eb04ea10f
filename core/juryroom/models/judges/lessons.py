"""What an optimiser learns from, and what it gives back. Loads no model."""

import math
from dataclasses import dataclass

from juryroom.domain.scales import Scale
from juryroom.models.judges.shown import Shown

GEPA, FEW_SHOT = "GEPA", "LabeledFewShot"

# GEPA shows the reflection model a batch at a time, and ranks its rewrites on at most this many lessons.
BATCH = 6
MOST_RANKED_ON = 30
MOST_REWRITES = 12
EXAMPLE_SETS = 3


@dataclass(frozen=True)
class Lesson:
    """A training example. `truth` is the people's verdict, and `judged` the judge's stored one, if it gave one."""

    item: str
    shown: Shown
    truth: str
    note: str
    judged: str | None

    @property
    def mistaken(self) -> bool:
        return self.judged != self.truth

    def score(self, verdict: str | None, scale: Scale) -> float:
        """1 for the people's verdict. On a graded scale a near miss earns a share."""
        if verdict is None or not scale.graded:
            return float(verdict == self.truth)
        low, high = scale.bounds
        return 1 - abs(scale.number(verdict) - scale.number(self.truth)) / (high - low)


@dataclass(frozen=True)
class Proposal:
    """The best of the `tried` instructions, or None if none did better on the lessons than the judge's own."""

    instructions: str | None
    tried: int


def ranked_on(lessons: list[Lesson]) -> list[Lesson]:
    """The validation set: evenly spaced lessons."""
    return lessons[:: math.ceil(len(lessons) / MOST_RANKED_ON)]
