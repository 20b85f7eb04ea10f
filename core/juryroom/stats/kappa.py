"""Cohen's kappa, with a smoothed Bayesian bootstrap interval."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from juryroom.domain.estimate import Estimate
from juryroom.stats import categories, resampling
from juryroom.stats.categories import MOST_CATEGORIES as MOST_CATEGORIES
from juryroom.stats.categories import WEIGHTS as WEIGHTS
from juryroom.stats.resampling import Floats, Ints

NOTHING_SHARED = "no item has a verdict from both raters"
ONE_VERDICT = "both raters gave one and the same verdict to every item"
ONE_RATER_CONSTANT = "one rater gave the same verdict to every item, which makes kappa 0"

_WILD_SCORES = 2.2


def cohen_kappa(
    a: Iterable[Any],
    b: Iterable[Any],
    *,
    scale: Iterable[Any] | None = None,
    weights: str | None = None,
    questions: Iterable[Any] | None = None,
    confidence: float = 0.95,
    seed: int = resampling.SEED,
) -> Estimate:
    """Agreement between two raters beyond chance (Cohen 1960, 1968).

    `a` and `b` hold one verdict per item, None or NaN where there is none. `scale` lists every value in
    order, used or not; `linear` and `quadratic` weights count positions on it. Items with the same entry
    in `questions` are resampled together.
    """
    resampling.check_confidence(confidence)
    weights = categories.checked_weights(weights)
    first, second = resampling.as_array(a), resampling.as_array(b)
    if first.ndim != 1 or first.shape != second.shape:
        raise ValueError(f"a and b must be equally long lists, not of shapes {first.shape} and {second.shape}")
    shared = ~(pd.isna(first) | pd.isna(second))
    clusters = resampling.question_codes(questions, shared)
    n = len(clusters)
    method = f"Cohen's kappa, {categories.describe(weights)}"
    if n == 0:
        return Estimate(None, None, None, 0, NOTHING_SHARED, method=method)

    both = np.concatenate([first[shared], second[shared]], dtype=None if first.dtype == second.dtype else object)
    places, size = categories.positions(both, scale, weighted=weights != "none")
    rows, columns = places[:n], places[n:]
    result = Estimate(None, None, None, n, questions=int(clusters.max()) + 1, method=method)
    if np.ptp(places) == 0:
        return replace(result, reason=ONE_VERDICT)

    distance = categories.distances(size, weights)
    totals = question_totals(rows, columns, clusters, distance)
    value = float(from_totals(totals.sum(axis=0, keepdims=True), distance)[0])
    warning = resampling.few_questions(result.questions)
    if np.ptp(rows) == 0 or np.ptp(columns) == 0:
        value, warning = 0.0, ONE_RATER_CONSTANT
    result = replace(result, value=value, warning=warning)
    if result.questions == 1:
        return replace(result, reason=resampling.ONE_QUESTION)

    clustered = result.questions < n
    weight = design_effect(totals, distance) if clustered else 1.0
    draws = _draws(totals, distance, weight, np.random.default_rng(seed))
    below = lower_reach(n / weight, graded=distance.max() > 1)
    low, high = resampling.percentiles(draws, value, confidence, result.questions if clustered else None, below=below)
    return replace(result, low=low, high=high, method=f"{method}; smoothed Bayesian bootstrap, seed {seed}")


def lower_reach(items: float, *, graded: bool) -> float:
    """How many times further out than the upper end the lower one is read, with this many independent items.

    Under weights, a rare wild score pulls kappa far down. A sample that lacks its share of those has both a kappa that
    is too high and draws that vary too little. At 50 items this gives a 95% interval the lower end of a 99% one.
    """
    return float(1 + _WILD_SCORES / np.sqrt(items)) if graded else 1.0


def band(kappa: float) -> str:
    """The customary word for a kappa."""
    tops = {"poor": 0.2, "fair": 0.4, "moderate": 0.6, "substantial": 0.8}
    return next((word for word, top in tops.items() if round(kappa, 9) <= top), "near-perfect")


def question_totals(
    rows: Ints, columns: Ints, clusters: Ints, distance: Floats, shares: Floats | None = None
) -> Floats:
    """All that kappa needs of each question: both raters' counts per value, then their disagreement."""
    size, count = len(distance), int(clusters.max()) + 1
    margins = [np.bincount(clusters * size + p, shares, count * size).reshape(-1, size) for p in (rows, columns)]
    return np.column_stack(
        [*margins, np.bincount(clusters, distance[rows, columns] * (1 if shares is None else shares))]
    )


def from_totals(totals: Floats, distance: Floats) -> Floats:
    size = len(distance)
    a, b = totals[:, :size], totals[:, size:-1]
    expected = ((a @ distance) * b).sum(axis=1) / a.sum(axis=1)
    return np.asarray(1 - totals[:, -1] / expected)


def design_effect(totals: Floats, distance: Floats) -> float:
    """How many of these items are worth one independent item, from 1 up to a whole question's.

    It is read off the raters' own verdicts, which vary even where the two never disagree.
    """
    return clumping(totals[:, :-1], totals[:, : len(distance)].sum(axis=1))


def clumping(counts: NDArray[Any], sizes: NDArray[Any]) -> float:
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


def _draws(totals: Floats, distance: Floats, pseudo_weight: float, rng: np.random.Generator) -> Floats:
    """Kappa under Dirichlet weights on the questions and on two pseudo-items.

    Without those a cell that is empty by chance stays empty in every draw, and skewed labels get short intervals.
    """
    pseudo, prior = pseudo_totals(distance)
    first, codes = resampling.distinct_rows(totals)
    patterns = np.vstack([totals[first], pseudo_weight * pseudo])
    shapes = np.concatenate([np.bincount(codes), prior])
    return from_totals(resampling.weighted_sums(patterns, shapes, rng), distance)
