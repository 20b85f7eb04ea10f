"""Kendall's tau-b and Spearman's rho, between paired values or between two raters' rankings of agents."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats import resampling
from juryroom.stats.resampling import Floats, Ints

METHODS = {"kendall": "Kendall's tau-b", "spearman": "Spearman's rho"}

_MOST_TO_RESAMPLE = 500
_FEW_UNUSUAL = 10


def rank_correlation(
    a: Iterable[Any],
    b: Iterable[Any],
    *,
    method: str = "kendall",
    agents: Iterable[Any] | None = None,
    questions: Iterable[Any] | None = None,
    confidence: float = 0.95,
    seed: int = resampling.SEED,
) -> Estimate:
    """How alike two raters order the items that both scored; `method` is kendall (tau-b) or spearman.

    Given each item's entry in `agents`, it is how alike they order the agents that both scored. An agent's score from
    a rater is then the mean over questions of all that rater's scores for it, rounded to 9 decimals so that equal
    means tie. Either way, items with the same entry in `questions` are resampled together.
    """
    resampling.check_confidence(confidence)
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    first, second = resampling.as_numbers(a, "a"), resampling.as_numbers(b, "b")
    if first.ndim != 1 or first.shape != second.shape:
        raise ValueError(f"a and b must be equally long lists, not of shapes {first.shape} and {second.shape}")
    scores = np.column_stack([first, second])
    if agents is None:
        return _of_items(scores, method, questions, confidence, seed)
    return _of_agents(scores, resampling.as_array(agents), method, questions, confidence, seed)


def _of_items(scores: Floats, method: str, questions: Any, confidence: float, seed: int) -> Estimate:
    shared = np.asarray(~np.isnan(scores).any(axis=1))
    scores, clusters = scores[shared], resampling.question_codes(questions, shared)
    if len(scores) == 0:
        return Estimate(None, None, None, 0, "no item has a score from both raters", method=METHODS[method])
    count = int(clusters.max()) + 1
    result = Estimate(None, None, None, len(scores), None, count, METHODS[method])
    if not np.ptp(scores, axis=0).all():
        return replace(result, reason="a rater gave every item the same score")
    first, codes = resampling.distinct_rows(scores)
    x, y = (np.unique(column, return_inverse=True)[1] for column in scores[first].T)
    weights = np.bincount(codes).astype(float)
    value, influence = (_kendall if method == "kendall" else _spearman)(x, y, weights)
    result = replace(result, value=value, warning=resampling.few_questions(count))
    if count == 1:
        return replace(result, reason=resampling.ONE_QUESTION)
    for ranks in (x, y):
        if (
            np.count_nonzero(np.bincount(clusters[(ranks != np.bincount(ranks, weights).argmax())[codes]]))
            < _FEW_UNUSUAL
        ):
            rare = "few questions hold any score but a rater's commonest: the interval may be too narrow"
            result = replace(result, warning=result.warning or rare)
    if abs(value) > 1 - 1e-12:
        return replace(result, reason=resampling.NO_SPREAD)

    if len(first) > _MOST_TO_RESAMPLE:
        error = np.sqrt((np.bincount(clusters, influence[codes]) ** 2).sum() * count / (count - 1))
        if error < 1e-12:
            return replace(result, reason=resampling.NO_SPREAD)
        half = scipy.special.stdtrit(count - 1, (1 + confidence) / 2) * error / (1 - value**2)
        low, high = np.tanh(np.arctanh(value) + np.array([-half, half])).tolist()
        return replace(result, low=low, high=high, method=f"{result.method}; infinitesimal jackknife on Fisher's z")
    contents, copies = resampling.distinct_questions(clusters, codes)
    table, figure = resampling.dense_if_faster(contents), _under_weights(x, y, method)
    batches = resampling.resampled_counts(copies, np.random.default_rng(seed), len(first))
    return resampling.with_interval(
        result, np.concatenate([figure(drawn @ table) for drawn in batches]), confidence, seed
    )


def _under_weights(x: Ints, y: Ints, method: str) -> Callable[[Floats], Floats]:
    """The correlation for each row of counts of the distinct pairs of ranks `x` and `y`."""
    sx, sy = (np.sign(np.subtract.outer(ranks, ranks)).astype(float) for ranks in (x, y))

    def kendall(w: Floats) -> Floats:
        return _cosine(*(((w @ (one * other)) * w).sum(axis=1) for one, other in ((sx, sy), (sx, sx), (sy, sy))))

    def spearman(w: Floats) -> Floats:
        rx, ry = w @ sx, w @ sy
        return _cosine(*((w * one * other).sum(axis=1) for one, other in ((rx, ry), (rx, rx), (ry, ry))))

    return kendall if method == "kendall" else spearman


def _cosine(xy: Any, xx: Any, yy: Any) -> Floats:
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


def _of_agents(scores: Floats, agents: Any, method: str, questions: Any, confidence: float, seed: int) -> Estimate:
    if agents.shape != scores.shape[:1] or pd.isna(agents).any():
        raise ValueError(f"agents must name one agent for each of the {len(scores)} items")
    codes, names = pd.factorize(agents)
    scored = ~np.isnan(scores)
    ranked = [code for code in np.argsort([str(name) for name in names]) if scored[codes == code].any(axis=0).all()]
    size, place = len(ranked), np.full(len(names), -1)
    place[ranked] = np.arange(size)
    kept = (place[codes] >= 0) & scored.any(axis=1)
    clusters = resampling.question_codes(questions, kept)
    count = int(clusters.max(initial=-1)) + 1
    result = Estimate(None, None, None, len(clusters), None, count, f"{METHODS[method]} over {size} agents")
    if size < 2:
        return replace(result, reason="fewer than two agents have scores from both raters")

    rows, copies = _question_means(scores[kept], place[codes[kept]], clusters, size)
    seen = _rankings(copies[None, :] @ rows, method)
    value = float(_between(*seen)[0])
    if np.isnan(value):
        return replace(result, reason="a rater gave every agent the same mean score")
    result = replace(result, value=value, warning=resampling.few_questions(count))
    if count == 1:
        return replace(result, reason=resampling.ONE_QUESTION)
    figures = []
    for sums in resampling.bootstrap_sums(rows, copies, np.random.default_rng(seed), size**2):
        x, y = _rankings(sums, method)
        figures.append([_between(x, y), _between(x, seen[0]), _between(y, seen[1])])
    draws, *with_own = np.hstack(figures)
    result = resampling.with_interval(result, draws, confidence, seed)
    if result.low is None or result.high is None:
        return result
    # Noise in the means pulls the figure towards 0. So the ends may move away from 0, by as much as resampling
    # unsettles each rater's own order, as in Spearman's correction for attenuation.
    low, high, steady = result.low, result.high, float(np.nanmean(with_own, axis=1).clip(0.01).prod())
    return replace(result, low=max(min(low, low / steady), -1.0), high=min(max(high, high / steady), 1.0))


def _question_means(scores: Floats, agents: Ints, clusters: Ints, size: int) -> tuple[Any, Ints]:
    """A row for each distinct question: each rater's mean for each agent, then 1 wherever there is such a mean."""
    item, rater = np.nonzero(~np.isnan(scores))
    cells, cell = np.unique(clusters[item] * 2 * size + rater * size + agents[item], return_inverse=True)
    means = np.bincount(cell, scores[item, rater]) / np.bincount(cell)
    question, column = np.divmod(cells, 2 * size)
    first, codes = resampling.distinct_rows(np.column_stack([column, means.round(11)]))
    contents, copies = resampling.distinct_questions(question, codes)
    where = (np.arange(len(first)), column[first])
    parts = [
        scipy.sparse.csr_array((entries, where), (len(first), 2 * size))
        for entries in (means[first], np.ones(len(first)))
    ]
    return resampling.dense_if_faster(contents @ scipy.sparse.hstack(parts, format="csr")), copies


def _rankings(sums: Floats, method: str) -> list[Floats]:
    """Both raters' orders for each row of summed `_question_means`; NaN if an agent has no score in it."""
    with np.errstate(invalid="ignore"):
        means = np.divide(*np.hsplit(sums, 2)).round(9)
    signs = (np.sign(rater[:, :, None] - rater[:, None, :]) for rater in np.hsplit(means, 2))
    return [ahead.sum(axis=2) if method == "spearman" else ahead.reshape(len(sums), -1) for ahead in signs]


def _between(x: Floats, y: Floats) -> Floats:
    return _cosine(*(np.vecdot(one, other) for one, other in ((x, y), (x, x), (y, y))))
