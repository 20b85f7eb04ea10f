"""Cohen's kappa, with a smoothed Bayesian bootstrap interval."""

from dataclasses import replace

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.stats import categories
from juryroom.stats.arrays import Array, Floats, Ints, Numbers, Values, as_array, check_paired, group_codes
from juryroom.stats.intervals import check_confidence
from juryroom.stats.patterns import distinct_rows
from juryroom.stats.resampling import ONE_QUESTION, SEED, Resampler, few_questions, percentiles

NOTHING_SHARED = "no item has a verdict from both raters"
ONE_VERDICT = "both raters gave one and the same verdict to every item"
ONE_RATER_CONSTANT = "one rater gave the same verdict to every item, which makes kappa 0"

_WILD_SCORES = 2.2


def cohen_kappa(
    a: Values,
    b: Values,
    *,
    scale: Values | None = None,
    weights: str | None = None,
    questions: Values | None = None,
    confidence: float = 0.95,
    seed: int = SEED,
) -> Estimate:
    """Agreement between two raters beyond chance (Cohen 1960, 1968).

    `a` and `b` hold one verdict per item, None or NaN where there is none. `scale` lists every value in
    order, used or not; `linear` and `quadratic` weights count positions on it. Items with the same entry
    in `questions` are resampled together.
    """
    check_confidence(confidence)
    weights = categories.checked_weights(weights)
    first, second = as_array(a, "a"), as_array(b, "b")
    check_paired(first, second)
    shared = ~(pd.isna(first) | pd.isna(second))
    clusters = group_codes(questions, shared)
    method = f"Cohen's kappa, {categories.describe_weights(weights)}"
    if not len(clusters):
        return Estimate(None, None, None, 0, NOTHING_SHARED, method=method)
    rows, columns, distance = placed(first[shared], second[shared], scale, weights)
    result = Estimate(None, None, None, len(clusters), questions=int(clusters.max()) + 1, method=method)
    totals = question_totals(rows, columns, clusters, distance)
    result = with_value(result, rows, columns, totals, distance)
    if result.reason:
        return result

    # Dirichlet weights on the questions and on two pseudo-items. Without those a cell that is empty by chance stays
    # empty in every draw, and skewed labels get short intervals.
    effect = design_effect(totals, distance) if result.questions < result.n else 1.0
    (pseudo, prior), (distinct, codes) = pseudo_totals(distance), distinct_rows(totals)
    shapes = np.concatenate([np.bincount(codes), prior])
    sums = Resampler(seed).weighted_sums(np.vstack([totals[distinct], effect * pseudo]), shapes)
    return with_interval(result, sums, distance, result.n / effect, confidence, seed)


def placed(first: Array, second: Array, scale: Values | None, weights: str) -> tuple[Ints, Ints, Floats]:
    """Each item's row and column in the confusion table, and how far apart each cell's two verdicts are."""
    both = np.concatenate([first, second], dtype=None if first.dtype == second.dtype else object)
    places, size = categories.positions(both, scale, weighted=weights != "none")
    return places[: len(first)], places[len(first) :], categories.distances(size, weights)


def with_value(result: Estimate, rows: Ints, columns: Ints, totals: Floats, distance: Floats) -> Estimate:
    """`result` with the kappa of these `question_totals`. It has a reason if there can be no interval."""
    if np.ptp([rows, columns]) == 0:
        return replace(result, reason=ONE_VERDICT)
    value, warning = float(from_totals(totals.sum(axis=0, keepdims=True), distance)[0]), few_questions(result.questions)
    if np.ptp(rows) == 0 or np.ptp(columns) == 0:
        value, warning = 0.0, ONE_RATER_CONSTANT
    return replace(result, value=value, warning=warning, reason=ONE_QUESTION if result.questions == 1 else None)


def with_interval(
    result: Estimate, sums: Floats, distance: Floats, independent: float, confidence: float, seed: int
) -> Estimate:
    """`result` with the interval from resampled `sums` of the totals, which are worth so many `independent` items."""
    assert result.value is not None
    below = lower_reach(independent, graded=distance.max() > 1)
    questions = result.questions if result.questions < result.n else None
    low, high = percentiles(from_totals(sums, distance), result.value, confidence, questions, below=below)
    return replace(result, low=low, high=high, method=f"{result.method}; smoothed Bayesian bootstrap, seed {seed}")


def lower_reach(items: float, *, graded: bool) -> float:
    """How many times further out than the upper end the lower one is read, with this many independent items.

    Under weights, a rare wild score pulls kappa far down. A sample that lacks its share of those has both a kappa that
    is too high and draws that vary too little. At 50 items this gives a 95% interval the lower end of a 99% one.
    """
    return float(1 + _WILD_SCORES / np.sqrt(items)) if graded else 1.0


def band(kappa: float | None) -> str | None:
    """The customary word for a kappa."""
    if kappa is None:
        return None
    tops = {"poor": 0.2, "fair": 0.4, "moderate": 0.6, "substantial": 0.8}
    return next((word for word, top in tops.items() if round(kappa, 9) <= top), "near-perfect")


def question_totals(
    rows: Ints, columns: Ints, clusters: Ints, distance: Floats, shares: Floats | None = None
) -> Floats:
    """All that kappa needs of each question: both raters' counts per value, then their disagreement."""
    size, count = len(distance), int(clusters.max()) + 1
    margins = [np.bincount(clusters * size + p, shares, count * size).reshape(-1, size) for p in (rows, columns)]
    disagreement = np.bincount(clusters, distance[rows, columns] * (1 if shares is None else shares))
    return np.column_stack([*margins, disagreement]).astype(float)


def from_totals(totals: Floats, distance: Floats) -> Floats:
    size = len(distance)
    a, b = totals[:, :size], totals[:, size:-1]
    expected = ((a @ distance) * b).sum(axis=1) / a.sum(axis=1)
    return np.asarray(1 - totals[:, -1] / expected)


def design_effect(totals: Floats, distance: Floats) -> float:
    """How many of these items are worth one independent item, from 1 up to a whole question's.

    It is read off the raters' own verdicts, which vary even where the two never disagree.
    """
    return overdispersion(totals[:, :-1], totals[:, : len(distance)].sum(axis=1))


def overdispersion(counts: Numbers, sizes: Numbers) -> float:
    """How much more the `counts` of questions with `sizes` items vary than if the items were independent."""
    shares = counts.sum(axis=0) / sizes.sum()
    independent = sizes.sum() * (shares * (1 - shares)).sum()
    between = ((counts - np.outer(sizes, shares)) ** 2).sum()
    return float(np.clip(between / independent, 1, sizes.mean()) if independent else sizes.mean())


def pseudo_totals(distance: Floats) -> tuple[Floats, Floats]:
    """The totals of one item in each cell of the confusion table, and how much of the two pseudo-items lies there."""
    size = len(distance)
    cells = np.arange(size * size)
    return question_totals(cells // size, cells % size, cells, distance), categories.pseudo_items(distance).ravel()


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
        return replace(result, reason=ONE_VERDICT)

    def totals(true: Ints, first: Ints, second: Ints, groups: Ints, weights: Floats) -> Floats:
        return np.hstack([question_totals(own, true, groups, distance, weights) for own in (first, second)])

    def gain(sums: Floats) -> Floats:
        first, second = (from_totals(half, distance) for half in np.hsplit(sums, 2))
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
