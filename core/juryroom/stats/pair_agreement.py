"""Agreement as the share of rater pairs that agree: raw, or less chance as Fleiss or Gwet reckon it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats import categories, packing
from juryroom.stats.arrays import Floats, Ints, Mask, Sparse, Values, as_table
from juryroom.stats.intervals import check_confidence, critical_t, critical_z, wilson
from juryroom.stats.patterns import GroupedItems, distinct_questions, group_items
from juryroom.stats.resampling import ONE_QUESTION, SEED, Resampler, few_questions, percentiles

# Takes rows of category shares, and gives each row's chance disagreement.
_Chance = Callable[[Floats], Floats]


def raw_agreement(ratings: Values, *, questions: Values | None = None, confidence: float = 0.95) -> Estimate:
    """The share of an item's pairs of raters who give the same verdict, averaged over items.

    `ratings` is raters by items, None or NaN where there is no verdict. `n` counts the items with at least two
    verdicts. The interval is Wilson's, on an effective number of items where pairs share an item or a question.
    """
    check_confidence(confidence)
    table = as_table(ratings)
    items = group_items(pd.factorize(table.ravel(), size_hint=1024)[0].reshape(table.shape).T, questions)
    result = items.blank("raw agreement")
    if result.reason:
        return result
    agree = 1 - _disagreement(items.patterns, np.not_equal)[items.pattern_of_item]
    value, count = float(np.sort(agree).mean()), result.questions
    result = replace(result, value=value)
    pairs = items.verdicts[items.pattern_of_item].sum() / 2
    if count == pairs:
        return wilson(result, value, count, critical_z(confidence), "raw agreement; Wilson")
    if count == 1:
        return replace(result, reason=ONE_QUESTION)
    variance = (np.bincount(items.clusters, agree - value) ** 2).sum() / result.n**2 * count / (count - 1)
    effective = float(np.clip(value * (1 - value) / variance, count, pairs)) if variance > 1e-20 else count
    result = replace(result, warning=few_questions(count))
    method = "raw agreement; Wilson on the effective number of items"
    return wilson(result, value, effective, critical_t(count - 1, confidence), method)


def fleiss_kappa(
    ratings: Values, *, questions: Values | None = None, confidence: float = 0.95, seed: int = SEED
) -> Estimate:
    """Agreement beyond chance where every item has equally many verdicts (Fleiss 1971).

    `ratings` is raters by items, None or NaN where there is no verdict. Items with fewer than two verdicts are left
    out; if the others differ in their number, the figure is undefined.
    """
    check_confidence(confidence)
    table = as_table(ratings)
    places, size = categories.positions(table.ravel(), None, weighted=False)
    items = group_items(places.reshape(table.shape).T, questions)
    result = items.blank("Fleiss' kappa")
    if result.reason:
        return result
    if np.ptp(items.verdicts):
        spread = f"{items.verdicts.min()} to {items.verdicts.max()}"
        return replace(result, reason=f"items have {spread} verdicts, not equally many; use Krippendorff's alpha")
    if np.ptp(items.patterns[items.patterns >= 0]) == 0:
        return replace(result, reason="every verdict is the same")

    def chance(shares: Floats) -> Floats:
        return np.asarray((shares * (1 - shares)).sum(axis=1))

    return _beyond_chance(result, items, categories.distances(size, "none"), chance, confidence, seed)


def gwet_ac1(
    ratings: Values,
    *,
    scale: Values | None = None,
    weights: str | None = None,
    questions: Values | None = None,
    confidence: float = 0.95,
    seed: int = SEED,
) -> Estimate:
    """Agreement beyond chance that one dominant verdict does not depress (Gwet 2008). With `weights` it is AC2.

    `ratings` is raters by items, None or NaN where there is no verdict. `scale` lists every value in order, used or
    not: its length enters the figure. An item with one verdict counts towards the category shares, but not in `n`.
    """
    check_confidence(confidence)
    weights = categories.checked_weights(weights)
    table = as_table(ratings)
    places, size = categories.positions(table.ravel(), scale, weighted=weights != "none")
    items = group_items(places.reshape(table.shape).T, questions, least=1)
    name = "Gwet's AC1" if weights == "none" else f"Gwet's AC2, {categories.describe_weights(weights)}"
    result = items.blank(f"{name}, {size} categories")
    if result.reason:
        return result
    if size == 1:
        return replace(result, reason="only one category is known: declare the scale")
    distance = categories.distances(size, weights)
    distance /= distance.max()

    def chance(shares: Floats) -> Floats:
        return np.asarray(1 - (1 - distance).sum() / (size * (size - 1)) * (shares * (1 - shares)).sum(axis=1))

    return _beyond_chance(result, items, distance, chance, confidence, seed)


def _disagreement(patterns: Ints, apart: Callable[[Ints, Ints], Floats | Mask]) -> Floats:
    """The mean distance between the verdicts of each pattern; 0 where it has only one."""
    total, verdicts = np.zeros(len(patterns)), (patterns >= 0).sum(axis=1)
    codes, counts = packing.tallied(patterns)
    for i in range(codes.shape[1] - 1):
        total += counts[:, i] * (counts[:, i + 1 :] * apart(codes[:, i, None], codes[:, i + 1 :])).sum(axis=1)
    return np.asarray(total / np.maximum(verdicts * (verdicts - 1) / 2, 1))


def _totals(patterns: Ints, distance: Floats) -> Sparse:
    """A row for each pattern that adds up over items: whether it has a pair, its disagreement, its shares."""
    where, slot = np.nonzero(patterns >= 0)
    verdicts = np.bincount(where)
    cells = where, patterns[where, slot]
    shares = scipy.sparse.csr_array((1 / verdicts[where], cells), (len(patterns), len(distance)))
    own = np.column_stack([verdicts >= 2, _disagreement(patterns, lambda a, b: distance[a, b])])
    return scipy.sparse.hstack([scipy.sparse.csr_array(own), shares], format="csr")


def _beyond_chance(
    result: Estimate, items: GroupedItems, distance: Floats, chance: _Chance, confidence: float, seed: int
) -> Estimate:
    """One minus observed over chance disagreement, with a smoothed Bayesian bootstrap like Cohen's kappa's."""

    def figure(sums: Floats) -> Floats:
        return np.asarray(1 - sums[:, 1] / sums[:, 0] / chance(sums[:, 2:] / sums[:, 2:].sum(axis=1, keepdims=True)))

    totals, repeats = _totals(items.patterns, distance), np.bincount(items.pattern_of_item)
    value = float(figure(repeats[None, :] @ totals)[0])
    result = replace(result, value=value, warning=few_questions(result.questions))
    if result.questions == 1:
        return replace(result, reason=ONE_QUESTION)

    contents, copies = distinct_questions(items.clusters, items.pattern_of_item)
    rows = (contents @ totals).toarray()
    clustered = result.questions < result.n
    # A pseudo-item weighs as much as two verdicts, so that among many raters it stands for one dissent.
    weight = 2 / np.average(items.verdicts, weights=repeats * (items.verdicts >= 2))
    if clustered:
        weight *= _design_effect(totals[:, 2:], repeats, rows[:, 2:], copies)
    low, high = np.triu_indices(len(distance))
    pseudo = weight * _totals(np.column_stack([low, high]), distance).toarray()
    shapes = np.concatenate([copies, categories.pseudo_items(distance)[low, high] * np.where(low == high, 1, 2)])
    draws = figure(Resampler(seed).weighted_sums(np.vstack([rows, pseudo]), shapes))
    # The pseudo-items widen the interval enough only where each question is one pair of verdicts.
    single = not clustered and items.verdicts.max() == 2
    ends = percentiles(draws, value, confidence, None if single else result.questions)
    method = f"{result.method}; smoothed Bayesian bootstrap, seed {seed}"
    return replace(result, low=ends[0], high=ends[1], method=method)


def _design_effect(item_shares: Sparse, items: Ints, question_shares: Floats, copies: Ints) -> float:
    """How many of these items are worth one independent item, read off the verdicts as for Cohen's kappa."""
    overall, sizes = items @ item_shares / items.sum(), question_shares.sum(axis=1)
    independent = items @ (item_shares**2).sum(axis=1) - items.sum() * (overall**2).sum()
    between = copies @ ((question_shares - np.outer(sizes, overall)) ** 2).sum(axis=1)
    most = items.sum() / copies.sum()
    return float(np.clip(between / independent, 1, most) if independent > 1e-9 else most)
