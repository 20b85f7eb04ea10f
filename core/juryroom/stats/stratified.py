"""Kappa and means from a sample that took more of some kinds of item than of others."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats import categories, kappa, resampling
from juryroom.stats.means import wilson
from juryroom.stats.resampling import Floats, Ints


def stratified_kappa(
    a: Iterable[Any],
    b: Iterable[Any],
    *,
    strata: Iterable[Hashable],
    sizes: Mapping[Any, float],
    scale: Iterable[Any] | None = None,
    weights: str | None = None,
    questions: Iterable[Any] | None = None,
    shares: Iterable[float] | None = None,
    confidence: float = 0.95,
    seed: int = resampling.SEED,
) -> Estimate:
    """Cohen's kappa over a whole population, from a random sample of each of its strata.

    `strata` names each item's stratum, and `sizes` gives the number of items that each has in the population. An item
    with a split verdict may take several rows, whose `shares` add up to 1. The rest is as in `cohen_kappa`.
    """
    resampling.check_confidence(confidence)
    weights = categories.checked_weights(weights)
    first, second, names = (resampling.as_array(given) for given in (a, b, strata))
    parts = np.ones(len(names)) if shares is None else resampling.as_numbers(shares, "shares")
    if first.ndim != 1 or not first.shape == second.shape == names.shape == parts.shape or not (parts > 0).all():
        raise ValueError("a, b, strata and shares must be equally long lists, and shares above 0")
    population = resampling.as_numbers(list(sizes.values()), "sizes")
    codes = pd.Index(list(sizes)).get_indexer(pd.Index(names))
    if (codes < 0).any() or not (population > 0).all():
        raise ValueError("sizes must give every stratum a size above 0")
    shared = ~(pd.isna(first) | pd.isna(second))
    clusters = resampling.question_codes(questions, shared)
    first, second, codes, parts = first[shared], second[shared], codes[shared], parts[shared]
    if len(sizes) == 1 and (parts == 1).all():
        return kappa.cohen_kappa(
            first, second, scale=scale, weights=weights, questions=clusters, confidence=confidence, seed=seed
        )

    method = f"Cohen's kappa, {categories.describe(weights)}, with each label weighted by its chance of being drawn"
    result = Estimate(None, None, None, round(parts.sum()), questions=len(np.unique(clusters)), method=method)
    labels = np.bincount(codes, parts, len(sizes))
    if not len(codes):
        return replace(result, reason=kappa.NOTHING_SHARED)
    if not labels.all():
        return replace(result, reason=f"not estimable: the stratum {list(sizes)[labels.argmin()]} has no label")
    places, size = categories.positions(
        np.concatenate([first, second], dtype=object), scale, weighted=weights != "none"
    )
    if np.ptp(places) == 0:
        return replace(result, reason=kappa.ONE_VERDICT)

    rows, columns, distance = places[: len(codes)], places[len(codes) :], categories.distances(size, weights)
    weighted = kappa.question_totals(rows, columns, 0 * codes, distance, parts * (population / labels)[codes])
    value, warning = float(kappa.from_totals(weighted, distance)[0]), resampling.few_questions(result.questions)
    if np.ptp(rows) == 0 or np.ptp(columns) == 0:
        value, warning = 0.0, kappa.ONE_RATER_CONSTANT
    result = replace(result, value=value, warning=warning)
    if result.questions == 1:
        return replace(result, reason=resampling.ONE_QUESTION)
    clustered = result.questions < result.n
    by_question = kappa.question_totals(rows, columns, clusters, distance, parts)
    effect = kappa.design_effect(by_question, distance) if clustered else 1.0
    cells = pd.factorize(clusters * len(sizes) + codes)
    totals = kappa.question_totals(rows, columns, cells[0], distance, parts)
    question, stratum = np.divmod(cells[1], len(sizes))
    draws = _draws(totals, question, stratum, population, distance, effect, np.random.default_rng(seed))
    below = kappa.lower_reach(parts.sum() / effect, graded=distance.max() > 1)
    low, high = resampling.percentiles(draws, value, confidence, result.questions if clustered else None, below=below)
    return replace(result, low=low, high=high, method=f"{method}; smoothed Bayesian bootstrap, seed {seed}")


def _draws(
    totals: Floats,
    questions: Ints,
    strata: Ints,
    sizes: Floats,
    distance: Floats,
    pseudo_weight: float,
    rng: np.random.Generator,
) -> Floats:
    """A question has one Dirichlet weight in all the strata. They share the two pseudo-items, and are mixed by size.

    The population is itself a sample of possible items, so the sizes get Dirichlet weights too. Without those, strata
    that foretell the labels would give a shorter interval than labelling every item does.
    """
    width, shares = totals.shape[1], sizes / sizes.sum()
    at = np.repeat(questions, width), (strata[:, None] * width + np.arange(width)).ravel()
    table = scipy.sparse.csr_array((totals.ravel(), at), shape=(questions.max() + 1, len(sizes) * width)).toarray()
    first, codes = resampling.distinct_rows(table)
    sums = resampling.weighted_sums(table[first], np.bincount(codes), rng).reshape(-1, len(sizes), width)
    pseudo, prior = kappa.pseudo_totals(distance)
    mixed = np.zeros((len(sums), width))
    for stratum, share in enumerate(shares):
        own = sums[:, stratum] + resampling.weighted_sums(pseudo_weight * pseudo, share * prior, rng)
        mixed += (
            rng.standard_gamma(sizes[stratum], (len(own), 1)) * own / own[:, : len(distance)].sum(axis=1, keepdims=True)
        )
    return kappa.from_totals(mixed, distance)


def effective_sizes(strata: Ints, questions: Ints) -> dict[int, float]:
    """A population's stratum sizes in independent items, which are fewer where a question's items share a stratum."""
    (codes, names), clusters = pd.factorize(strata), pd.factorize(questions)[0]
    counts = np.bincount(clusters * len(names) + codes, minlength=(clusters.max() + 1) * len(names))
    counts = counts.reshape(-1, len(names))
    return dict(zip(names, counts.sum(axis=0) / kappa.clumping(counts, counts.sum(axis=1)), strict=True))


def weighted_mean(
    scores: Floats, weights: Floats, questions: Ints, *, rate: bool, confidence: float = 0.95
) -> Estimate:
    """The mean of labels that stand for `weights` items each, with a Wilson or t interval on their worth."""
    clusters, shares = pd.factorize(questions)[0], weights / weights.sum()
    mean, count = float(shares @ scores), int(clusters.max()) + 1
    result = Estimate(mean, None, None, len(scores), questions=count)
    if count == 1:
        return replace(result, reason=resampling.ONE_QUESTION)
    variance = (np.bincount(clusters, shares * (scores - mean)) ** 2).sum() * count / (count - 1)
    worth = 1 / (np.bincount(clusters, shares) ** 2).sum()
    t = scipy.special.stdtrit(max(worth - 1, 1), (1 + confidence) / 2)
    if rate:
        mean = min(max(mean, 0), 1)
        effective = min(mean * (1 - mean) / variance, 1 / (shares**2).sum()) if variance > 1e-18 else worth
        return wilson(replace(result, value=mean), mean, effective, t, "Wilson on the effective number of labels")
    if variance < 1e-18:
        return replace(result, reason="every question has the same score, so the data cannot bound it")
    half = float(t * np.sqrt(variance))
    return replace(result, low=mean - half, high=mean + half, method="t on weighted labels")


def difference(a: Estimate, b: Estimate) -> tuple[float, float] | None:
    """The interval of a − b from those of two independent estimates (Zou and Donner 2008), if both have one."""
    if a.value is None or a.low is None or a.high is None or b.value is None or b.low is None or b.high is None:
        return None
    below, above = np.hypot(a.value - a.low, b.high - b.value), np.hypot(a.high - a.value, b.value - b.low)
    return a.value - b.value - float(below), a.value - b.value + float(above)
