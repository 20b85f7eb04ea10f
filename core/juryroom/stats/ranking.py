"""Bradley-Terry strengths from pairwise verdicts."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats import resampling
from juryroom.stats.arrays import Floats, Ints, Values, as_array, as_numbers, group_codes
from juryroom.stats.intervals import check_confidence
from juryroom.stats.patterns import dense_if_faster, distinct_questions
from juryroom.stats.resampling import SEED, Resampler, few_questions, percentiles

MOST_PLAYERS = 200

_PENALISED = (
    "penalised fit: some players never lost to the rest, so the data alone give no finite strengths, "
    "and do not limit how far ahead those players are"
)
_UNLINKED = "comparable only within its group: some players are not linked by any chain of games"


@dataclass(frozen=True)
class Ranking:
    """Players' strengths in log odds, centred and ranked within each of the `groups` that games link.

    A group lists its players from the strongest. `ranks` has each player's best and worst plausible rank.
    `n` counts games. If there are none, everything is empty and `reason` says so.
    """

    strengths: Mapping[Hashable, Estimate]
    ranks: Mapping[Hashable, tuple[int, int]]
    groups: tuple[tuple[Hashable, ...], ...]
    n: int
    reason: str | None = None
    warning: str | None = None
    _differences: Mapping[tuple[Hashable, Hashable], Estimate] = field(default_factory=dict, repr=False)

    def difference(self, a: Hashable, b: Hashable) -> Estimate:
        """The strength of `a` minus that of `b`: the log odds that `a` wins. `n` counts their group's games."""
        if unknown := [player for player in (a, b) if player not in self.strengths]:
            raise ValueError(f"{unknown[0]!r} is not among the players")
        if a == b:
            raise ValueError("a difference needs two different players")
        unlinked = Estimate(None, None, None, 0, f"no chain of games links {a} and {b}", method="Bradley-Terry")
        return self._differences.get((a, b), unlinked)


def bradley_terry(
    first: Values,
    second: Values,
    outcomes: Values,
    *,
    questions: Values | None = None,
    confidence: float = 0.95,
    seed: int = SEED,
) -> Ranking:
    """Strengths such that one player beats another with the logistic of their difference (Bradley and Terry 1952).

    Each game has two players and an outcome: 1 if the first wins, 0 if the second does, 0.5 for a tie or any other
    share of the win, and None or NaN if it has no verdict. Games with the same entry in `questions` are resampled
    together. A player with no verdict at all has an undefined strength, and no rank or group.
    """
    check_confidence(confidence)
    names, sides, wins = _games(first, second, outcomes)
    played = ~np.isnan(wins)
    clusters = group_codes(questions, played)
    sides, wins = sides[:, played], wins[played]
    graph = scipy.sparse.csr_array((np.ones(len(wins)), tuple(sides)), (len(names),) * 2)
    labels = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    parts = []
    for label in pd.unique(labels):
        if len(members := np.flatnonzero(labels == label)) > 1:
            own = labels[sides[0]] == label
            games = np.searchsorted(members, sides[:, own]), wins[own], pd.factorize(clusters[own])[0]
            parts.append(_group([names[member] for member in members], *games, confidence, seed))

    unlinked = _UNLINKED if len(parts) > 1 else None
    strengths = {
        name: replace(strength, warning=_joined(unlinked, strength.warning))
        for part in parts
        for name, strength in part.strengths.items()
    }
    unplayed = Estimate(None, None, None, 0, "none of its games has a verdict", method="Bradley-Terry")
    return Ranking(
        strengths | {name: unplayed for name in names if name not in strengths},
        {name: ranks for part in parts for name, ranks in part.ranks.items()},
        tuple(part.groups[0] for part in parts),
        len(wins),
        None if parts else "no game has a verdict",
        _joined(unlinked, *{part.warning for part in parts}),
        {pair: difference for part in parts for pair, difference in part._differences.items()},
    )


def _joined(*warnings: str | None) -> str | None:
    return "; ".join(filter(None, warnings)) or None


def _games(first: Values, second: Values, outcomes: Values) -> tuple[list[Hashable], Ints, Floats]:
    """The players in a fixed order; each game's two, the lower number first; and that one's share of the win."""
    a, b, wins = as_array(first, "first"), as_array(second, "second"), as_numbers(outcomes, "outcomes")
    if wins.ndim != 1 or not a.shape == b.shape == wins.shape:
        raise ValueError("first, second and outcomes must be equally long lists")
    if ((wins < 0) | (wins > 1)).any():
        raise ValueError("an outcome must lie from 0 to 1")
    codes, found = pd.factorize(np.concatenate([a, b], dtype=None if a.dtype == b.dtype else object))
    if (codes < 0).any() or (codes[: len(a)] == codes[len(a) :]).any():
        raise ValueError("every game needs two different players")
    if len(found) > MOST_PLAYERS:
        raise ValueError(f"bradley_terry takes at most {MOST_PLAYERS} players")
    order = np.argsort([str(name) for name in found])
    sides = np.argsort(order)[codes].reshape(2, -1)
    return found[order].tolist(), np.sort(sides, axis=0), np.where(sides[0] < sides[1], wins, 1 - wins)


def _group(names: list[Hashable], sides: Ints, wins: Floats, clusters: Ints, confidence: float, seed: int) -> Ranking:
    """The ranking of players who are all linked by games."""
    size, count = len(names), int(clusters.max()) + 1
    keys, pair_of_game = np.unique(sides[0] * size + sides[1], return_inverse=True)
    pairs = np.array(np.divmod(keys, size))
    shares, share_of_game = np.unique(wins.round(12), return_inverse=True)
    kinds, kind_of_game = np.unique(pair_of_game * len(shares) + share_of_game, return_inverse=True)
    contents, copies = distinct_questions(clusters, kind_of_game)
    cells, share = (np.arange(len(kinds)), kinds // len(shares)), shares[kinds % len(shares)]
    won, lost = (contents @ scipy.sparse.csr_array((part, cells)) for part in (share, 1 - share))
    rows, games = scipy.sparse.hstack([won, lost], format="csr"), won + lost

    # Each player gets about half a pseudo-win and half a pseudo-loss, spread over the opponents that it met.
    prior = np.tile((0.25 / np.bincount(pairs.ravel()))[pairs].sum(axis=0), 2)
    repeats = np.tile((copies @ games) / np.asarray(copies @ (games > 0)), 2)
    totals = copies @ rows
    finite = _strongly_connected(pairs, totals, size)
    values = _fit(pairs, (totals if finite else totals + prior * repeats)[None, :], np.zeros(size))[0]

    # Dirichlet weights drop no game, so every draw links the same players, and the pseudo-games keep it finite.
    resampler, table = Resampler(seed), dense_if_faster(rows)
    sums = (
        resampler.weights(copies, batch) @ table + (resampler.weights(prior, batch) + prior / 1000) * repeats
        for batch in resampling.batches(max(len(copies), 4 * size**2))
    )
    draws = np.vstack([_fit(pairs, batch, values) for batch in sums]).T.copy()

    involved = scipy.sparse.csr_array((np.ones(pairs.size), (np.tile(np.arange(len(keys)), 2), pairs.ravel())))
    met, own_games = np.asarray(copies @ (games @ involved > 0)), np.bincount(sides.ravel())
    method = "Bradley-Terry" + ("" if finite else ", penalised") + f"; smoothed Bayesian bootstrap, seed {seed}"
    warning = None if finite else _PENALISED

    def estimate(value: float, spread: Floats, n: int, questions: int, fewest: int) -> Estimate:
        caution = _joined(warning, few_questions(fewest))
        result = Estimate(float(value), None, None, int(n), None, int(questions), method, caution)
        if fewest == 1:
            return replace(result, reason="all of a player's games belong to one question")
        low, high = percentiles(spread, float(value), confidence, int(fewest))
        return replace(result, low=low, high=high)

    differences, ahead = {}, np.zeros((size, size), dtype=bool)
    for i, j in zip(*np.triu_indices(size, 1), strict=True):
        fewest = min(met[i], met[j])
        gaps = _widened(draws[i] - draws[j], values[i] - values[j], fewest)
        gap = differences[names[i], names[j]] = estimate(values[i] - values[j], gaps, len(wins), count, fewest)
        differences[names[j], names[i]] = _negated(gap)
        if gap.low is not None and gap.high is not None:
            # A rank rests on the player's differences from all the others at once (Bonferroni).
            tail = resampling.tail(1 - (1 - confidence) / (size - 1), fewest)
            ahead[i, j] = gap.low > 0 and (gaps <= 0).mean() < tail
            ahead[j, i] = gap.high < 0 and (gaps >= 0).mean() < tail
    order = np.argsort(-values.round(9), kind="stable")
    strengths = {
        names[i]: estimate(values[i], _widened(draws[i], values[i], met[i]), own_games[i], met[i], met[i])
        for i in order
    }
    ranks = {names[i]: (1 + int(ahead[:, i].sum()), size - int(ahead[i].sum())) for i in order}
    return Ranking(strengths, ranks, (tuple(strengths),), len(wins), None, warning, differences)


def _widened(draws: Floats, value: float, questions: int) -> Floats:
    """Dirichlet weights on q questions give q / (q + 1) of the bootstrap's variance. This puts the rest back."""
    return np.asarray(value + (draws - value) * np.sqrt(1 + 1 / questions))


def _negated(gap: Estimate) -> Estimate:
    value, low, high = (None if end is None else -end for end in (gap.value, gap.high, gap.low))
    return replace(gap, value=value, low=low, high=high)


def _strongly_connected(pairs: Ints, totals: Floats, size: int) -> bool:
    """Whether a chain of wins or ties leads from every player to every other; only then is the best fit finite."""
    arrows = np.hstack([pairs, pairs[::-1]])[:, totals > 0]
    graph = scipy.sparse.csr_array((np.ones(arrows.shape[1]), tuple(arrows)), (size, size))
    return bool(scipy.sparse.csgraph.connected_components(graph, connection="strong")[0] == 1)


def _fit(pairs: Ints, totals: Floats, start: Floats) -> Floats:
    """Centred maximum-likelihood strengths for each row of `totals`: every pair's wins, then every pair's losses."""
    (low, high), size = pairs, len(start)
    wins, losses = np.hsplit(totals, 2)
    signs = dense_if_faster(scipy.sparse.csr_array(np.eye(size)[low] - np.eye(size)[high]))
    strengths, active = np.tile(start, (len(totals), 1)), np.arange(len(totals))
    for _ in range(500):
        chance = scipy.special.expit(np.asarray(strengths[active] @ signs.T))
        games = wins[active] + losses[active]
        information = np.zeros((len(active), size, size))
        information[:, low, high] = information[:, high, low] = -games * chance * (1 - chance)
        information[:, range(size), range(size)] = -information.sum(axis=2)
        # Newton's step with the first player held still, shortened so that it never overshoots.
        score = np.asarray((wins[active] - games * chance) @ signs)
        step = np.pad(np.linalg.solve(information[:, 1:, 1:], score[:, 1:, None])[:, :, 0], ((0, 0), (1, 0)))
        longest = np.abs(step @ signs.T).max(axis=1) + 1e-300
        strengths[active] += step * (np.log1p(longest) / longest)[:, None]
        if not len(active := active[~(longest < 1e-4)]):
            return np.asarray(strengths - strengths.mean(axis=1, keepdims=True))
    raise ArithmeticError("the Bradley-Terry fit did not converge")
