"""Kappa and means from a sample that took more of some kinds of item than of others."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats import categories, intervals, kappa
from juryroom.stats.arrays import Floats, Ints, Values, as_array, as_numbers, group_codes
from juryroom.stats.intervals import check_confidence, clustered_variance, critical_t, effective_size, wilson
from juryroom.stats.patterns import distinct_rows
from juryroom.stats.resampling import ONE_QUESTION, SEED, Resampler

Stratum = TypeVar("Stratum", bound=Hashable)


def stratified_kappa(
    a: Values,
    b: Values,
    *,
    strata: Iterable[Stratum],
    sizes: Mapping[Stratum, float],
    scale: Values | None = None,
    weights: str | None = None,
    questions: Values | None = None,
    shares: Iterable[float] | None = None,
    confidence: float = 0.95,
    seed: int = SEED,
) -> Estimate:
    """Cohen's kappa over a whole population, from a random sample of each of its strata.

    `strata` names each item's stratum, and `sizes` gives the number of items that each has in the population. An item
    with a split verdict may take several rows, whose `shares` add up to 1. The rest is as in `cohen_kappa`.
    """
    check_confidence(confidence)
    weights = categories.checked_weights(weights)
    first, second, names = as_array(a, "a"), as_array(b, "b"), as_array(strata, "strata")
    parts = np.ones(len(names)) if shares is None else as_numbers(shares, "shares")
    if first.ndim != 1 or not first.shape == second.shape == names.shape == parts.shape or not (parts > 0).all():
        raise ValueError("a, b, strata and shares must be equally long lists, and shares above 0")
    population = as_numbers(list(sizes.values()), "sizes")
    codes = pd.Index(list(sizes)).get_indexer(pd.Index(names))
    if (codes < 0).any() or not (population > 0).all():
        raise ValueError("sizes must give every stratum a size above 0")
    shared = ~(pd.isna(first) | pd.isna(second))
    clusters = group_codes(questions, shared)
    first, second, codes, parts = first[shared], second[shared], codes[shared], parts[shared]
    if len(sizes) == 1 and (parts == 1).all():
        return kappa.cohen_kappa(
            first, second, scale=scale, weights=weights, questions=clusters, confidence=confidence, seed=seed
        )

    method = (
        f"Cohen's kappa, {categories.describe_weights(weights)}, with each label weighted by its chance of being drawn"
    )
    result = Estimate(None, None, None, round(parts.sum()), questions=len(np.unique(clusters)), method=method)
    labels = np.bincount(codes, parts, len(sizes))
    if not len(codes):
        return replace(result, reason=kappa.NOTHING_SHARED)
    if not labels.all():
        return replace(result, reason=f"not estimable: the stratum {list(sizes)[labels.argmin()]} has no label")
    rows, columns, distance = kappa.placed(first, second, scale, weights)
    weighted = kappa.question_totals(rows, columns, 0 * codes, distance, parts * (population / labels)[codes])
    result = kappa.with_value(result, rows, columns, weighted, distance)
    if result.reason:
        return result

    by_question = kappa.question_totals(rows, columns, clusters, distance, parts)
    effect = kappa.design_effect(by_question, distance) if result.questions < result.n else 1.0
    cell_of_item, cells = pd.factorize(clusters * len(sizes) + codes)
    totals = kappa.question_totals(rows, columns, cell_of_item, distance, parts)
    sums = _resampled_totals(totals, cells, population, distance, effect, Resampler(seed))
    return kappa.with_interval(result, sums, distance, parts.sum() / effect, confidence, seed)


def _resampled_totals(
    totals: Floats, cells: Ints, sizes: Floats, distance: Floats, pseudo_weight: float, resampler: Resampler
) -> Floats:
    """A question has one Dirichlet weight in all the strata. They share the two pseudo-items, and are mixed by size.

    The population is itself a sample of possible items, so the sizes get Dirichlet weights too. Without those, strata
    that foretell the labels would give a shorter interval than labelling every item does.
    """
    questions, strata = np.divmod(cells, len(sizes))
    width, shares = totals.shape[1], sizes / sizes.sum()
    at = np.repeat(questions, width), (strata[:, None] * width + np.arange(width)).ravel()
    table = scipy.sparse.csr_array((totals.ravel(), at), shape=(questions.max() + 1, len(sizes) * width)).toarray()
    first, codes = distinct_rows(table)
    sums = resampler.weighted_sums(table[first], np.bincount(codes)).reshape(-1, len(sizes), width)
    pseudo, prior = kappa.pseudo_totals(distance)
    mixed = np.zeros((len(sums), width))
    for stratum, share in enumerate(shares):
        own = sums[:, stratum] + resampler.weighted_sums(pseudo_weight * pseudo, share * prior)
        mixed += resampler.weights(sizes[[stratum]]) * own / own[:, : len(distance)].sum(axis=1, keepdims=True)
    return mixed


def effective_sizes(strata: Ints, questions: Ints) -> dict[int, float]:
    """A population's stratum sizes in independent items, which are fewer where a question's items share a stratum."""
    (codes, names), clusters = pd.factorize(strata), pd.factorize(questions)[0]
    counts = np.bincount(clusters * len(names) + codes, minlength=(clusters.max() + 1) * len(names))
    counts = counts.reshape(-1, len(names))
    return dict(zip(names, counts.sum(axis=0) / kappa.overdispersion(counts, counts.sum(axis=1)), strict=True))


def weighted_mean(scores: Floats, weights: Floats, questions: Ints, *, rate: bool) -> Estimate:
    """The mean of labels that stand for `weights` items each. Its 95% interval rests on their effective number."""
    clusters, shares = pd.factorize(questions)[0], weights / weights.sum()
    mean, count = float(shares @ scores), int(clusters.max()) + 1
    result = Estimate(mean, None, None, len(scores), questions=count)
    if count == 1:
        return replace(result, reason=ONE_QUESTION)
    variance = clustered_variance(shares * (scores - mean), clusters, count)
    worth = effective_size(np.bincount(clusters, shares))
    t = critical_t(max(worth - 1, 1))
    if rate:
        mean = min(max(mean, 0), 1)
        effective = min(mean * (1 - mean) / variance, effective_size(shares)) if variance > 1e-18 else worth
        return wilson(replace(result, value=mean), mean, effective, t, "Wilson on the effective number of labels")
    if variance < 1e-18:
        return replace(result, reason=intervals.SAME_SCORE)
    half = float(t * np.sqrt(variance))
    return replace(result, low=mean - half, high=mean + half, method="t on weighted labels")
