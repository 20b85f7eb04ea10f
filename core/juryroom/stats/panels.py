"""Agreement as the share of rater pairs that agree: raw, or less chance as Fleiss or Gwet reckon it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats import categories, packing, resampling
from juryroom.stats.means import wilson
from juryroom.stats.resampling import Floats, Ints

_NO_PAIRS = "no item has verdicts from two raters"

# Takes rows of category shares, and gives each row's chance disagreement.
_Chance = Callable[[Floats], Floats]


@dataclass(frozen=True)
class _Panel:
    """Items grouped by their verdicts: a row of `patterns` is sorted, with -1 for each missing verdict."""

    patterns: Ints
    verdicts: Ints
    pattern_of_item: Ints
    clusters: Ints

    def blank(self, method: str) -> Estimate:
        paired = self.clusters[self.verdicts[self.pattern_of_item] >= 2]
        questions = int(np.count_nonzero(np.bincount(paired)))
        return Estimate(None, None, None, len(paired), None if questions else _NO_PAIRS, questions, method)


def raw_agreement(ratings: Any, *, questions: Iterable[Any] | None = None, confidence: float = 0.95) -> Estimate:
    """The share of an item's pairs of raters who give the same verdict, averaged over items.

    `ratings` is raters by items, None or NaN where there is no verdict. `n` counts the items with at least two
    verdicts. The interval is Wilson's, on an effective number of items where pairs share an item or a question.
    """
    resampling.check_confidence(confidence)
    table = _table(ratings)
    panel = _panel(pd.factorize(table.ravel(), size_hint=1024)[0].reshape(table.shape), questions, least=2)
    result = panel.blank("raw agreement")
    if result.reason:
        return result
    agree = 1 - _disagreement(panel.patterns, np.not_equal)[panel.pattern_of_item]
    value, count = float(np.sort(agree).mean()), result.questions
    result = replace(result, value=value)
    pairs, upper = panel.verdicts[panel.pattern_of_item].sum() / 2, (1 + confidence) / 2
    if count == pairs:
        return wilson(result, value, count, scipy.special.ndtri(upper), "raw agreement; Wilson")
    if count == 1:
        return replace(result, reason=resampling.ONE_QUESTION)
    variance = (np.bincount(panel.clusters, agree - value) ** 2).sum() / result.n**2 * count / (count - 1)
    effective = float(np.clip(value * (1 - value) / variance, count, pairs)) if variance > 1e-20 else count
    result = replace(result, warning=resampling.few_questions(count))
    method = "raw agreement; Wilson on the effective number of items"
    return wilson(result, value, effective, scipy.special.stdtrit(count - 1, upper), method)


def fleiss_kappa(
    ratings: Any, *, questions: Iterable[Any] | None = None, confidence: float = 0.95, seed: int = resampling.SEED
) -> Estimate:
    """Agreement beyond chance where every item has equally many verdicts (Fleiss 1971).

    `ratings` is raters by items, None or NaN where there is no verdict. Items with fewer than two verdicts are left
    out; if the others differ in their number, the figure is undefined.
    """
    resampling.check_confidence(confidence)
    table = _table(ratings)
    places, size = categories.positions(table.ravel(), None, weighted=False)
    panel = _panel(places.reshape(table.shape), questions, least=2)
    result = panel.blank("Fleiss' kappa")
    if result.reason:
        return result
    if np.ptp(panel.verdicts):
        spread = f"{panel.verdicts.min()} to {panel.verdicts.max()}"
        return replace(result, reason=f"items have {spread} verdicts, not equally many; use Krippendorff's alpha")
    if np.ptp(panel.patterns[panel.patterns >= 0]) == 0:
        return replace(result, reason="every verdict is the same")

    def chance(shares: Floats) -> Floats:
        return np.asarray((shares * (1 - shares)).sum(axis=1))

    return _beyond_chance(result, panel, categories.distances(size, "none"), chance, confidence, seed)


def gwet_ac1(
    ratings: Any,
    *,
    scale: Iterable[Any] | None = None,
    weights: str | None = None,
    questions: Iterable[Any] | None = None,
    confidence: float = 0.95,
    seed: int = resampling.SEED,
) -> Estimate:
    """Agreement beyond chance that one dominant verdict does not depress (Gwet 2008). With `weights` it is AC2.

    `ratings` is raters by items, None or NaN where there is no verdict. `scale` lists every value in order, used or
    not: its length enters the figure. An item with one verdict counts towards the category shares, but not in `n`.
    """
    resampling.check_confidence(confidence)
    weights = categories.checked_weights(weights)
    table = _table(ratings)
    places, size = categories.positions(table.ravel(), scale, weighted=weights != "none")
    panel = _panel(places.reshape(table.shape), questions, least=1)
    name = "Gwet's AC1" if weights == "none" else f"Gwet's AC2, {categories.describe(weights)}"
    result = panel.blank(f"{name}, {size} categories")
    if result.reason:
        return result
    if size == 1:
        return replace(result, reason="only one category is known: declare the scale")
    distance = categories.distances(size, weights)
    distance /= distance.max()

    def chance(shares: Floats) -> Floats:
        return np.asarray(1 - (1 - distance).sum() / (size * (size - 1)) * (shares * (1 - shares)).sum(axis=1))

    return _beyond_chance(result, panel, distance, chance, confidence, seed)


def _table(ratings: Any) -> Any:
    table = resampling.as_array(ratings)
    if table.ndim != 2:
        raise ValueError("ratings must be a table with one equally long row for each rater")
    return table


def _panel(places: Ints, questions: Iterable[Any] | None, least: int) -> _Panel:
    """The items that have at least `least` verdicts."""
    patterns, pattern_of_item = resampling.verdict_patterns(places.T)
    verdicts = (patterns >= 0).sum(axis=1)
    usable = verdicts >= least
    kept = usable[pattern_of_item]
    renumbered = (usable.cumsum() - 1)[pattern_of_item[kept]]
    return _Panel(patterns[usable], verdicts[usable], renumbered, resampling.question_codes(questions, kept))


def _disagreement(patterns: Ints, apart: Callable[[Ints, Ints], Any]) -> Floats:
    """The mean distance between the verdicts of each pattern; 0 where it has only one."""
    total, verdicts = np.zeros(len(patterns)), (patterns >= 0).sum(axis=1)
    codes, counts = packing.tallied(patterns)
    for i in range(codes.shape[1] - 1):
        total += counts[:, i] * (counts[:, i + 1 :] * apart(codes[:, i, None], codes[:, i + 1 :])).sum(axis=1)
    return np.asarray(total / np.maximum(verdicts * (verdicts - 1) / 2, 1))


def _totals(patterns: Ints, distance: Floats) -> Any:
    """A row for each pattern that adds up over items: whether it has a pair, its disagreement, its shares."""
    where, slot = np.nonzero(patterns >= 0)
    verdicts = np.bincount(where)
    shares = scipy.sparse.csr_array(
        (1 / verdicts[where], (where, patterns[where, slot])), (len(patterns), len(distance))
    )
    own = np.column_stack([verdicts >= 2, _disagreement(patterns, lambda a, b: distance[a, b])])
    return scipy.sparse.hstack([scipy.sparse.csr_array(own), shares], format="csr")


def _beyond_chance(
    result: Estimate, panel: _Panel, distance: Floats, chance: _Chance, confidence: float, seed: int
) -> Estimate:
    """One minus observed over chance disagreement, with a smoothed Bayesian bootstrap like Cohen's kappa's."""

    def figure(sums: Floats) -> Floats:
        return np.asarray(1 - sums[:, 1] / sums[:, 0] / chance(sums[:, 2:] / sums[:, 2:].sum(axis=1, keepdims=True)))

    totals, items = _totals(panel.patterns, distance), np.bincount(panel.pattern_of_item)
    value = float(figure(items[None, :] @ totals)[0])
    result = replace(result, value=value, warning=resampling.few_questions(result.questions))
    if result.questions == 1:
        return replace(result, reason=resampling.ONE_QUESTION)

    contents, copies = resampling.distinct_questions(panel.clusters, panel.pattern_of_item)
    rows = (contents @ totals).toarray()
    clustered = result.questions < result.n
    # A pseudo-item weighs as much as two verdicts, so that among many raters it stands for one dissent.
    weight = 2 / np.average(panel.verdicts, weights=items * (panel.verdicts >= 2))
    if clustered:
        weight *= _design_effect(totals[:, 2:], items, rows[:, 2:], copies)
    low, high = np.triu_indices(len(distance))
    pseudo = weight * _totals(np.column_stack([low, high]), distance).toarray()
    shapes = np.concatenate([copies, categories.pseudo_items(distance)[low, high] * np.where(low == high, 1, 2)])
    draws = figure(resampling.weighted_sums(np.vstack([rows, pseudo]), shapes, np.random.default_rng(seed)))
    # The pseudo-items widen the interval enough only where each question is one pair of verdicts.
    single = not clustered and panel.verdicts.max() == 2
    ends = resampling.percentiles(draws, value, confidence, None if single else result.questions)
    method = f"{result.method}; smoothed Bayesian bootstrap, seed {seed}"
    return replace(result, low=ends[0], high=ends[1], method=method)


def _design_effect(item_shares: Any, items: Ints, question_shares: Floats, copies: Ints) -> float:
    """How many of these items are worth one independent item, read off the verdicts as for Cohen's kappa."""
    overall, sizes = items @ item_shares / items.sum(), question_shares.sum(axis=1)
    independent = items @ (item_shares**2).sum(axis=1) - items.sum() * (overall**2).sum()
    between = copies @ ((question_shares - np.outer(sizes, overall)) ** 2).sum(axis=1)
    most = items.sum() / copies.sum()
    return float(np.clip(between / independent, 1, most) if independent > 1e-9 else most)
