"""Correlations between raters: Kendall's tau-b and Spearman's rho over items or agents, and the intraclass one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats import resampling
from juryroom.stats.arrays import Array, Floats, Ints, Matrix, Values, as_array, as_numbers, check_paired, group_codes
from juryroom.stats.bootstrap import bootstrap_ci
from juryroom.stats.intervals import check_confidence, clustered_variance, critical_t
from juryroom.stats.patterns import dense_if_faster, distinct_questions, distinct_rows
from juryroom.stats.resampling import NO_SPREAD, ONE_QUESTION, SEED, Resampler, few_questions

METHODS = {"kendall": "Kendall's tau-b", "spearman": "Spearman's rho"}

_MOST_TO_RESAMPLE = 500
_FEW_UNUSUAL = 10


def rank_correlation(
    a: Values,
    b: Values,
    *,
    method: str = "kendall",
    agents: Values | None = None,
    questions: Values | None = None,
    confidence: float = 0.95,
    seed: int = SEED,
) -> Estimate:
    """How alike two raters order the items that both scored; `method` is kendall (tau-b) or spearman.

    Given each item's entry in `agents`, it is how alike they order the agents that both scored. An agent's score from
    a rater is then the mean over questions of all that rater's scores for it, rounded to 9 decimals so that equal
    means tie. Either way, items with the same entry in `questions` are resampled together.
    """
    check_confidence(confidence)
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    first, second = as_numbers(a, "a"), as_numbers(b, "b")
    check_paired(first, second)
    scores = np.column_stack([first, second])
    if agents is None:
        return _of_items(scores, method, questions, confidence, seed)
    return _of_agents(scores, as_array(agents, "agents"), method, questions, confidence, seed)


def _of_items(scores: Floats, method: str, questions: Values | None, confidence: float, seed: int) -> Estimate:
    shared = np.asarray(~np.isnan(scores).any(axis=1))
    scores, clusters = scores[shared], group_codes(questions, shared)
    if len(scores) == 0:
        return Estimate(None, None, None, 0, "no item has a score from both raters", method=METHODS[method])
    count = int(clusters.max()) + 1
    result = Estimate(None, None, None, len(scores), None, count, METHODS[method])
    if not np.ptp(scores, axis=0).all():
        return replace(result, reason="a rater gave every item the same score")
    first, codes = distinct_rows(scores)
    x, y = (np.unique(column, return_inverse=True)[1] for column in scores[first].T)
    weights = np.bincount(codes).astype(float)
    value, influence = (_kendall if method == "kendall" else _spearman)(x, y, weights)
    result = replace(result, value=value, warning=few_questions(count))
    if count == 1:
        return replace(result, reason=ONE_QUESTION)
    for ranks in (x, y):
        unusual = (ranks != np.bincount(ranks, weights).argmax())[codes]
        if np.count_nonzero(np.bincount(clusters[unusual])) < _FEW_UNUSUAL:
            rare = "few questions hold any score but a rater's commonest: the interval may be too narrow"
            result = replace(result, warning=result.warning or rare)
    if abs(value) > 1 - 1e-12:
        return replace(result, reason=NO_SPREAD)

    if len(first) > _MOST_TO_RESAMPLE:
        error = np.sqrt(clustered_variance(influence[codes], clusters, count))
        if error < 1e-12:
            return replace(result, reason=NO_SPREAD)
        half = critical_t(count - 1, confidence) * error / (1 - value**2)
        low, high = np.tanh(np.arctanh(value) + np.array([-half, half])).tolist()
        return replace(result, low=low, high=high, method=f"{result.method}; infinitesimal jackknife on Fisher's z")
    contents, copies = distinct_questions(clusters, codes)
    table, figure = dense_if_faster(contents), _under_weights(x, y, method)
    batches = Resampler(seed).counts(copies, len(first))
    draws = np.concatenate([figure(np.asarray(counts @ table)) for counts in batches])
    return resampling.with_interval(result, draws, confidence, seed)


def _under_weights(x: Ints, y: Ints, method: str) -> Callable[[Floats], Floats]:
    """The correlation for each row of counts of the distinct pairs of ranks `x` and `y`."""
    sx, sy = (np.sign(np.subtract.outer(ranks, ranks)).astype(float) for ranks in (x, y))

    def kendall(w: Floats) -> Floats:
        return _cosine(*(((w @ (one * other)) * w).sum(axis=1) for one, other in ((sx, sy), (sx, sx), (sy, sy))))

    def spearman(w: Floats) -> Floats:
        rx, ry = w @ sx, w @ sy
        return _cosine(*((w * one * other).sum(axis=1) for one, other in ((rx, ry), (rx, rx), (ry, ry))))

    return kendall if method == "kendall" else spearman


def _cosine(xy: Floats | float, xx: Floats | float, yy: Floats | float) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.clip(xy / np.sqrt(xx * yy), -1, 1))


def _net_below(ranks: Ints, weights: Floats) -> Floats:
    """For each entry, the weight of those of lower rank less that of those of higher rank."""
    totals = np.bincount(ranks, weights)
    return np.asarray((2 * totals.cumsum() - totals - totals.sum())[ranks])


def _with_influence(sums: list[float], slopes: list[Floats]) -> tuple[float, Floats]:
    """xy / sqrt(xx yy) from the three sums, and its slope in each pair's weight from theirs."""
    (xy, xx, yy), value = sums, float(_cosine(*sums))
    return value, (slopes[0] - xy / 2 * (slopes[1] / xx + slopes[2] / yy)) / np.sqrt(xx * yy)


def _spearman(x: Ints, y: Ints, w: Floats) -> tuple[float, Floats]:
    rx, ry = _net_below(x, w), _net_below(y, w)
    terms = [(x, rx, y, ry), (x, rx, x, rx), (y, ry, y, ry)]
    slopes = [ru * rv - _net_below(u, w * rv) - _net_below(v, w * ru) for u, ru, v, rv in terms]
    return _with_influence([float(w @ (ru * rv)) for _, ru, _, rv in terms], slopes)


def _kendall(x: Ints, y: Ints, w: Floats) -> tuple[float, Floats]:
    # Each two entries are compared at the highest bit in which their x differ, so a pass is a sort, not all pairs.
    concordant, order, span = np.zeros(len(w)), np.arange(len(w)), int(y.max()) + 1
    for bit in range(int(x.max()).bit_length()):
        keys = (x[order] >> bit + 1) * span + y[order]
        resort = np.argsort(keys, kind="stable")
        order, keys = order[resort], keys[resort]
        upper, weight = (x[order] >> bit & 1).astype(bool), w[order]
        (start, end), (tie_start, tie_end) = _runs(keys // span), _runs(keys)
        for side, sign in ((upper, 1), (~upper, -1)):
            others = np.concatenate([[0], np.where(side, 0, weight).cumsum()])
            net = others[tie_start[side]] - others[start[side]] - others[end[side]] + others[tie_end[side]]
            concordant[order[side]] += sign * net
    terms = [concordant, *(w.sum() - np.bincount(ranks, w)[ranks] for ranks in (x, y))]
    return _with_influence([float(w @ term) for term in terms], [2 * term for term in terms])


def _runs(keys: Ints) -> tuple[Ints, Ints]:
    """For each of the sorted keys, where its run of equal ones starts and ends."""
    edges = np.flatnonzero(np.diff(keys, prepend=-1, append=-1))
    return np.repeat(edges[:-1], np.diff(edges)), np.repeat(edges[1:], np.diff(edges))


def _of_agents(
    scores: Floats, agents: Array, method: str, questions: Values | None, confidence: float, seed: int
) -> Estimate:
    if agents.shape != scores.shape[:1] or pd.isna(agents).any():
        raise ValueError(f"agents must name one agent for each of the {len(scores)} items")
    codes, names = pd.factorize(agents)
    scored = ~np.isnan(scores)
    ranked = [code for code in np.argsort([str(name) for name in names]) if scored[codes == code].any(axis=0).all()]
    size, place = len(ranked), np.full(len(names), -1)
    place[ranked] = np.arange(size)
    kept = (place[codes] >= 0) & scored.any(axis=1)
    clusters = group_codes(questions, kept)
    count = int(clusters.max(initial=-1)) + 1
    result = Estimate(None, None, None, len(clusters), None, count, f"{METHODS[method]} over {size} agents")
    if size < 2:
        return replace(result, reason="fewer than two agents have scores from both raters")

    rows, copies = _question_means(scores[kept], place[codes[kept]], clusters, size)
    seen = _rankings(copies[None, :] @ rows, method)
    value = float(_correlation(*seen)[0])
    if np.isnan(value):
        return replace(result, reason="a rater gave every agent the same mean score")
    result = replace(result, value=value, warning=few_questions(count))
    if count == 1:
        return replace(result, reason=ONE_QUESTION)
    figures = []
    for sums in Resampler(seed).sums(rows, copies, size**2):
        x, y = _rankings(sums, method)
        figures.append([_correlation(x, y), _correlation(x, seen[0]), _correlation(y, seen[1])])
    draws, *with_own = np.hstack(figures)
    result = resampling.with_interval(result, draws, confidence, seed)
    if result.low is None or result.high is None:
        return result
    # Noise in the means pulls the figure towards 0. So the ends may move away from 0, by as much as resampling
    # unsettles each rater's own order, as in Spearman's correction for attenuation.
    low, high, stability = result.low, result.high, float(np.nanmean(with_own, axis=1).clip(0.01).prod())
    return replace(result, low=max(min(low, low / stability), -1.0), high=min(max(high, high / stability), 1.0))


def _question_means(scores: Floats, agents: Ints, clusters: Ints, size: int) -> tuple[Matrix, Ints]:
    """A row for each distinct question: each rater's mean for each agent, then 1 wherever there is such a mean."""
    item, rater = np.nonzero(~np.isnan(scores))
    cells, cell = np.unique(clusters[item] * 2 * size + rater * size + agents[item], return_inverse=True)
    means = np.bincount(cell, scores[item, rater]) / np.bincount(cell)
    question, column = np.divmod(cells, 2 * size)
    first, codes = distinct_rows(np.column_stack([column, means.round(11)]))
    contents, copies = distinct_questions(question, codes)
    where, shape = (np.arange(len(first)), column[first]), (len(first), 2 * size)
    parts = [scipy.sparse.csr_array((entries, where), shape) for entries in (means[first], np.ones(len(first)))]
    return dense_if_faster(contents @ scipy.sparse.hstack(parts, format="csr")), copies


def _rankings(sums: Floats, method: str) -> list[Floats]:
    """Both raters' orders for each row of summed `_question_means`; NaN if an agent has no score in it."""
    with np.errstate(invalid="ignore"):
        means = np.divide(*np.hsplit(sums, 2)).round(9)
    signs = (np.sign(rater[:, :, None] - rater[:, None, :]) for rater in np.hsplit(means, 2))
    return [ahead.sum(axis=2) if method == "spearman" else ahead.reshape(len(sums), -1) for ahead in signs]


def _correlation(x: Floats, y: Floats) -> Floats:
    return _cosine(*(np.vecdot(one, other) for one, other in ((x, y), (x, x), (y, y))))


def intraclass_correlation(
    ratings: Values,
    *,
    two_way: bool = True,
    average: bool = False,
    questions: Values | None = None,
    confidence: float = 0.95,
    seed: int = SEED,
) -> Estimate:
    """Shrout and Fleiss's (1979) ICC(2,1), on the items that every rater scored. `ratings` is raters by items.

    Without `two_way` it is ICC(1,1), for items that each had other raters. `average` gives that of the raters' mean.
    """
    table = as_numbers(ratings, "ratings")
    if table.ndim != 2 or len(table) < 2:
        raise ValueError("ratings must be a table with one equally long row for each of two raters or more")

    def icc(rows: Floats) -> float:
        n, k = rows.shape
        if n < 2 or not np.ptp(rows):
            return np.nan
        items, within = k * rows.mean(axis=1).var(ddof=1), rows.var(axis=1, ddof=1).mean()
        raters = n * rows.mean(axis=0).var(ddof=1)
        error = (n * within - raters) / (n - 1) if two_way else within
        # Variance components: the items', and all that a single score adds to it.
        signal, noise = (items - error) / k, within
        total = signal + noise / (k if average else 1)
        return float(signal / total) if total > 1e-12 * noise else np.nan

    found = bootstrap_ci(table.T, icc, questions=questions, confidence=confidence, seed=seed)
    name = f"ICC({1 + two_way},{'k' if average else 1})"
    return replace(found, method=found.method.replace("icc", name))
