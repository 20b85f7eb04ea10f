"""How much a rater's kappa with the truth changed, on the same items."""

from dataclasses import replace

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.stats import categories, kappa
from juryroom.stats.arrays import Floats, Ints
from juryroom.stats.patterns import distinct_rows
from juryroom.stats.resampling import ONE_QUESTION, Resampler, few_questions, percentiles


def kappa_gain(
    truth: Ints, before: Ints, after: Ints, *, distance: Floats, stands_for: Floats, questions: Ints
) -> Estimate:
    """Kappa after less kappa before, with a 95% interval that resamples questions for both at once.

    The verdicts are positions in `distance`, and each row `stands_for` so many items. One pseudo-item is fixed and one
    broken, as in Bonett and Price's (2012) interval for paired rates: otherwise three fixes alone would prove a gain.
    """
    clusters = pd.factorize(questions)[0]
    result = Estimate(None, None, None, len(truth), questions=int(clusters.max()) + 1, method="difference in kappa")
    if any(np.ptp(np.append(truth, verdicts)) == 0 for verdicts in (before, after)):
        return replace(result, reason=kappa.ONE_VERDICT)

    def totals(true: Ints, first: Ints, second: Ints, groups: Ints, weights: Floats) -> Floats:
        return np.hstack([kappa.question_totals(own, true, groups, distance, weights) for own in (first, second)])

    def gain(sums: Floats) -> Floats:
        first, second = (kappa.from_totals(half, distance) for half in np.hsplit(sums, 2))
        return np.asarray(second - first)

    table = totals(truth, before, after, clusters, stands_for)
    value = float(gain(table.sum(axis=0, keepdims=True))[0])
    result = replace(result, value=value, warning=few_questions(result.questions))
    if result.questions == 1:
        return replace(result, reason=ONE_QUESTION)

    # A pseudo-item weighs as much as a typical label, or as all that changed in a typical question that did.
    changed = np.bincount(clusters, stands_for * (before != after))
    weight = max(own @ own / own.sum() for own in (stands_for, changed) if own.any())
    right, wrong = np.nonzero(distance)
    prior, each = categories.pseudo_items(distance)[right, wrong], np.arange(len(right))
    pseudo = [totals(right, *ends, each, np.full(len(each), weight)) for ends in ((wrong, right), (right, wrong))]
    first, codes = distinct_rows(table)
    shapes = np.concatenate([np.bincount(codes), prior, prior])
    sums = Resampler().weighted_sums(np.vstack([table[first], *pseudo]), shapes)
    low, high = percentiles(gain(sums), value, 0.95, result.questions)
    return replace(result, low=low, high=high, method=f"{result.method}; paired Bayesian bootstrap over questions")
