"""People's random sample, set up to correct the judges."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from juryroom.features.labels.sample import SPOT_CHECK, VALIDATION, Sample
from juryroom.features.ratings.identical import Identical
from juryroom.stats.arrays import Floats, Mask
from juryroom.stats.correction import Correction

# With fewer random labels, a corrected score's interval would span most of the scale.
FEWEST_LABELS = 20


@dataclass(frozen=True)
class Labelled:
    """The arrays follow the table's items. An item is `covered` if it had a chance of a random label.

    `weights` and `scores` are those of the labels that count, on every copy of their answers, and otherwise 0 and NaN.
    Of these labels, `seen` marks the ones made with the verdicts in view. `count` is how many were picked at random.
    """

    correction: Correction
    covered: Mask
    weights: Floats
    scores: Floats
    seen: Mask
    skipped: Mask
    count: int


def of(sample: Sample, same: Identical, judges: Floats, settled: Floats) -> Labelled | None:
    """`judges` has a column of scores for each. `settled` has the scores of agents that people have rated in full."""
    design, scale = sample.design(), sample.table.criterion.scale
    answered = sample.answered
    count = int(design.used[answered.row[answered.row >= 0]].sum())
    if not count or scale.kind == "nominal":
        return None
    low, high = scale.bounds
    size, group = int(same.group.max()) + 1, same.group

    def of_answers(scores: Floats) -> Floats:
        return same.means((scores - low) / (high - low))

    # Copies in one draw share one pick. Those in different draws each had their own chance.
    codes, couples = pd.factorize(sample.groups * size + group)
    missed = np.ones(size)
    np.multiply.at(missed, couples % size, (1 - np.bincount(codes, design.chances)).clip(0))
    weights = np.divide(1, 1 - missed, out=np.zeros(size), where=missed < 1)
    lent = design.used & ~design.member
    weights[group[lent]] = design.weights[lent]

    labels, known = of_answers(np.where(design.used, sample.scores, np.nan)), of_answers(settled)
    certain = ~np.isnan(known) | (~np.isnan(labels) & (missed < 1e-9))
    labels, weights = np.where(np.isnan(known), labels, known), np.where(certain, 1, weights)
    strata = np.full(size, -1)
    np.maximum.at(strata, group, design.strata)
    verdicts = np.column_stack([of_answers(scores) for scores in judges.T] or [np.full(size, np.nan)])
    looked = int((answered.purpose != SPOT_CHECK).sum()) if (answered.purpose == VALIDATION).any() else None
    correction = Correction(labels, verdicts, weights, certain, strata, 0.25 if scale.graded else 1, looked)

    has_label = ~np.isnan(labels[group])
    seen = (np.bincount(group, design.used & sample.seen) > 0)[group] & ~certain[group]
    scores = low + (high - low) * same.oriented(labels[group])
    return Labelled(correction, weights[group] > 0, weights[group] * has_label, scores, seen, sample.skipped, count)
