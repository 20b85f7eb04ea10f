"""The order of agents on a pairwise criterion, by Bradley-Terry strength."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from juryroom import stats
from juryroom.features.scores import pairing, scoring
from juryroom.features.scores.scoring import SIGNIFICANCE
from juryroom.features.scores.sheet import Sheet
from juryroom.stats.arrays import Floats
from juryroom.stats.ranking import Ranking


class Order(NamedTuple):
    """Agents who are ranked together, best first, each with its rank and its best and worst plausible one."""

    places: dict[str, tuple[int, int | None, int | None]]
    gaps: dict[tuple[str, str], stats.Comparison]


def orders(sheet: Sheet, basis: str) -> tuple[list[Order], dict[str, stats.Estimate]]:
    """An order for each group of agents that games link, and each agent's strength."""
    games = sheet.rows[(sheet.rows.agent < sheet.rows.other_agent) & sheet.rows.low.notna()]
    ranking = _fit(games, games.score.to_numpy())
    strengths, found = {str(agent): strength for agent, strength in ranking.strengths.items()}, []
    for members in (tuple(map(str, group)) for group in ranking.groups):
        ranks = dict(ranking.ranks)
        gaps = {couple: ranking.difference(*couple) for couple in pairwise(members)}
        for lowered, raised, other in _scenarios(games, members, basis):
            for agent in lowered:
                ranks[agent] = ranks[agent][0], max(ranks[agent][1], other.ranks[agent][1])
                strengths[agent] = _stretched(strengths[agent], other.strengths[agent])
            for agent in raised:
                ranks[agent] = min(ranks[agent][0], other.ranks[agent][0]), ranks[agent][1]
                strengths[agent] = _stretched(strengths[agent], other.strengths[agent])
            for a, b in gaps:
                if (a in lowered and b in raised) or (b in lowered and a in raised):
                    gaps[a, b] = _stretched(gaps[a, b], other.difference(a, b))
        values = pd.Series({agent: strengths[agent].value for agent in members}).round(6)
        rank = values.rank(method="min", ascending=False).astype(int)
        places = {agent: (int(rank[agent]), *ranks[agent]) for agent in members}
        found.append(Order(dict(places), {couple: _tested(gap) for couple, gap in gaps.items()}))
    return found, strengths


def _fit(games: pd.DataFrame, scores: Floats) -> Ranking:
    # Two agents' pairs on one question make one game, so that each question counts once, as it does in their scores.
    keys = ["question", "agent", "other_agent"]
    merged = games.assign(score=scores).groupby(keys, sort=False, as_index=False)[["score", "cluster"]].mean()
    units = merged.cluster if merged.cluster.nunique() > 1 else merged.question
    return stats.bradley_terry(*(merged[name].to_numpy() for name in (*keys[1:], "score")), questions=units.to_numpy())


def _scenarios(
    games: pd.DataFrame, members: tuple[str, ...], basis: str
) -> Iterator[tuple[tuple[str, ...], tuple[str, ...], Ranking]]:
    """Other fits that the order must hold for, each with the agents that it may lower and raise.

    One is without the rulings. In the others, one agent loses its games that lack a verdict, and a neighbour wins its.
    """
    ruled, unruled = (games.low.to_numpy(), games.high.to_numpy()), pairing.without_rulings(games, basis)
    couples = {*pairwise(members), *pairwise(reversed(members))}
    for low, high in [ruled] if np.array_equal(ruled, unruled) else [ruled, unruled]:
        if not (low < high).any():
            if low is not ruled[0]:
                yield members, members, _fit(games, low)
            continue
        for loser, winner in sorted(couples):
            first_loses = (games.agent == loser) | (games.other_agent == winner)
            first_wins = (games.agent == winner) | (games.other_agent == loser)
            yield (loser,), (winner,), _fit(games, np.select([first_loses, first_wins], [low, high], (low + high) / 2))


def _stretched(figure: stats.Estimate, other: stats.Estimate) -> stats.Estimate:
    return figure if figure.low is None or other.low is None else scoring.spanning(figure, [figure, other])


def _tested(gap: stats.Estimate) -> stats.Comparison:
    """With a p from the normal distribution, scaled so that it is 0.05 if the interval ends exactly at 0."""
    p = None
    if gap.value is not None and gap.low is not None:
        reach, z = gap.value - gap.low, scipy.special.ndtri(SIGNIFICANCE / 2)
        p = float(2 * scipy.special.ndtr(z * abs(gap.value) / reach)) if reach else 1.0
    return stats.Comparison(**vars(gap.plain()), p=p, test="from the interval", a_better=None, b_better=None)
