"""Cohen's kappa, with a smoothed Bayesian bootstrap interval."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from juryroom.stats import resampling
from juryroom.stats.estimate import Estimate
from juryroom.stats.resampling import Floats, Ints

WEIGHTS = ("none", "linear", "quadratic")
MOST_CATEGORIES = 101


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
    weights = weights or "none"
    if weights not in WEIGHTS:
        raise ValueError(f"weights must be one of {', '.join(WEIGHTS)}, not {weights!r}")
    first, second = resampling.as_array(a), resampling.as_array(b)
    if first.ndim != 1 or first.shape != second.shape:
        raise ValueError(f"a and b must be equally long lists, not of shapes {first.shape} and {second.shape}")
    shared = ~(pd.isna(first) | pd.isna(second))
    clusters = resampling.question_codes(questions, shared)
    n = len(clusters)
    method = f"Cohen's kappa, {'unweighted' if weights == 'none' else weights + ' weights'}"
    if n == 0:
        return Estimate(None, None, None, 0, "no item has a verdict from both raters", method=method)

    rows, columns, size = _positions(first[shared], second[shared], scale, weighted=weights != "none")
    result = Estimate(None, None, None, n, questions=int(clusters.max()) + 1, method=method)
    if len(np.union1d(rows, columns)) == 1:
        return replace(result, reason="both raters gave one and the same verdict to every item")

    gaps = np.abs(np.subtract.outer(np.arange(size), np.arange(size))).astype(float)
    distance = {"none": np.sign(gaps), "linear": gaps, "quadratic": gaps**2}[weights]
    totals = _totals(rows, columns, clusters, distance)
    value = float(_kappa(totals.sum(axis=0, keepdims=True), distance)[0])
    warning = resampling.few_questions(result.questions)
    if np.ptp(rows) == 0 or np.ptp(columns) == 0:
        value, warning = 0.0, "one rater gave the same verdict to every item, which makes kappa 0"
    result = replace(result, value=value, warning=warning)
    if result.questions == 1:
        return replace(result, reason=resampling.ONE_QUESTION)

    clustered = result.questions < n
    weight = _design_effect(totals, distance) if clustered else 1.0
    draws = _draws(totals, distance, weight, np.random.default_rng(seed))
    low, high = resampling.percentiles(draws, value, confidence, result.questions if clustered else None)
    return replace(result, low=low, high=high, method=f"{method}; smoothed Bayesian bootstrap, seed {seed}")


def band(kappa: float) -> str:
    """The customary word for a kappa."""
    tops = {"poor": 0.2, "fair": 0.4, "moderate": 0.6, "substantial": 0.8}
    return next((word for word, top in tops.items() if round(kappa, 9) <= top), "near-perfect")


def _positions(a: Any, b: Any, scale: Iterable[Any] | None, *, weighted: bool) -> tuple[Ints, Ints, int]:
    codes, found = pd.factorize(np.concatenate([a.astype(object), b.astype(object)]))
    values = _implied_scale(list(found), weighted) if scale is None else list(scale)
    position = {value: place for place, value in enumerate(values)}
    if len(position) != len(values):
        raise ValueError("scale lists a value twice")
    if len(values) > MOST_CATEGORIES:
        raise ValueError(f"kappa takes at most {MOST_CATEGORIES} categories; use krippendorff_alpha")
    if off := [value for value in found if value not in position]:
        raise ValueError(f"{off[0]!r} is not on the scale {values}")
    places = np.array([position[value] for value in found], dtype=np.int64)[codes]
    return places[: len(a)], places[len(a) :], len(values)


def _implied_scale(found: list[Any], weighted: bool) -> list[Any]:
    if not weighted:
        return sorted(found, key=str)
    # Unused points in the middle still keep their neighbours apart, so the gaps are filled in.
    whole = all(isinstance(value, Real) and float(value).is_integer() for value in found)
    if whole and max(found) - min(found) < MOST_CATEGORIES:
        return list(range(int(min(found)), int(max(found)) + 1))
    raise ValueError("weights need the order of the values: pass scale=[lowest, ..., highest]")


def _totals(rows: Ints, columns: Ints, clusters: Ints, distance: Floats) -> Floats:
    """All that kappa needs of each question: both raters' counts per value, then their disagreement."""
    size, count = len(distance), int(clusters.max()) + 1
    margins = [np.bincount(clusters * size + p, minlength=count * size).reshape(-1, size) for p in (rows, columns)]
    return np.column_stack([*margins, np.bincount(clusters, distance[rows, columns])])


def _kappa(totals: Floats, distance: Floats) -> Floats:
    size = len(distance)
    a, b = totals[:, :size], totals[:, size:-1]
    expected = ((a @ distance) * b).sum(axis=1) / a.sum(axis=1)
    return np.asarray(1 - totals[:, -1] / expected)


def _design_effect(totals: Floats, distance: Floats) -> float:
    """How many of these items are worth one independent item, from 1 up to a whole question's.

    It is read off the raters' own verdicts, which vary even where the two never disagree.
    """
    counts = totals[:, :-1]
    sizes = counts[:, : len(distance)].sum(axis=1)
    shares = counts.sum(axis=0) / sizes.sum()
    independent = sizes.sum() * (shares * (1 - shares)).sum()
    between = ((counts - np.outer(sizes, shares)) ** 2).sum()
    return float(np.clip(between / independent, 1, sizes.mean()) if independent else sizes.mean())


def _draws(totals: Floats, distance: Floats, pseudo_weight: float, rng: np.random.Generator) -> Floats:
    """Kappa under Dirichlet weights on the questions and on two pseudo-items.

    One pseudo-item is spread over the agreeing cells and one over the others, the near ones most. Without
    them a cell that happens to be empty stays empty in every draw, and skewed labels get too short an interval.
    """
    size = len(distance)
    nearness = np.divide(1, distance, out=np.zeros_like(distance), where=distance > 0)
    prior = (np.eye(size) / size + nearness / nearness.sum()).ravel()
    cells = np.arange(size * size)
    pseudo = pseudo_weight * _totals(cells // size, cells % size, cells, distance)

    first, codes = resampling.distinct_rows(totals)
    patterns = np.vstack([totals[first], pseudo])
    shapes = np.concatenate([np.bincount(codes), prior])
    return _kappa(resampling.weighted_sums(patterns, shapes, rng), distance)
