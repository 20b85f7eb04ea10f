"""The agents in order, and how much of that order the questions support."""

from dataclasses import dataclass, fields
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import scipy

from juryroom import stats
from juryroom.analysis import comparisons, scores
from juryroom.analysis.comparisons import MOST_AGENTS, SIGNIFICANCE
from juryroom.analysis.estimates import estimate_frame
from juryroom.analysis.pairing import Pairing
from juryroom.analysis.panel import Panel
from juryroom.errors import counted, listed
from juryroom.stats import resampling, sums

_PLACE = ["pool", "rank", "best_rank", "worst_rank"]


@dataclass(frozen=True)
class Leaderboard:
    """`agents` has each one's score, best first, with its `rank` and the `best_rank` and `worst_rank` that it may have.

    `neighbours` compares each agent, `a`, with the next, `b`. On a pairwise criterion both follow the Bradley-Terry
    `strengths`, and ranks hold only within a `pool` of agents that games link. On other criteria `strengths` is empty.
    """

    criterion: str
    agents: pd.DataFrame
    strengths: pd.DataFrame
    neighbours: pd.DataFrame
    sentence: str
    notes: tuple[str, ...]

    @property
    def ranked_strengths(self) -> pd.DataFrame:
        """`agents` with the strengths in place of the scores."""
        return self.agents[["agent", *_PLACE, "ruled", "unscored", "failed_calls"]].merge(self.strengths)


@dataclass(frozen=True)
class _Order:
    places: dict[str, tuple[int, int, int | None, int | None]]
    gaps: dict[tuple[str, str], stats.Comparison]
    strengths: dict[str, stats.Estimate]


def leaderboard(panel: Panel, failed_calls: dict[str, int]) -> Leaderboard:
    table = scores.scores([panel], "criterion", failed_calls, []).drop(columns="group")
    paired = panel.criterion.scale.kind == "pairwise"
    order = _by_strength(panel, len(table)) if paired else _by_score(panel, table.dropna(subset="value"))
    places = pd.DataFrame(order.places.values(), list(order.places), _PLACE, dtype="Int64")
    table = table.join(places, on="agent").sort_values("agent", key=lambda names: names.map(_numbered(order)))
    strengths = [({"agent": agent}, order.strengths[agent]) for agent in table.agent if agent in order.strengths]
    neighbours = comparisons.family(list(order.gaps), list(order.gaps.values()))

    notes = scores.left_out(panel, failed_calls)
    if len(table) > MOST_AGENTS:
        lacking = "Bradley-Terry ranking" if paired else "plausible ranks"
        notes.append(f"There is no {lacking} for over {MOST_AGENTS} agents. Choose fewer.")
    notes += [
        f"On the wordings that both have a score for, {row.b} is ahead of {row.a}."
        for row in neighbours[neighbours.value.fillna(0) < -1e-9].itertuples()
    ]
    return Leaderboard(
        panel.criterion.name,
        table.reset_index(drop=True),
        estimate_frame(strengths, ["agent"]),
        neighbours,
        _sentence(neighbours, places),
        tuple(notes),
    )


def _numbered(order: _Order) -> dict[str, int]:
    return {agent: number for number, agent in enumerate(order.places)}


def _by_score(panel: Panel, table: pd.DataFrame) -> _Order:
    values = table.set_index("agent").value.astype(float).round(9).sort_values(ascending=False, kind="stable")
    agents, ranks = list(values.index), values.rank(method="min", ascending=False).astype(int)
    scale = panel.criterion.scale
    pairing = Pairing(scores.scored_items(panel), scale)
    gaps = {(a, b): comparisons.difference(pairing.of(a, b), scale) for a, b in pairwise(agents)}
    if len(agents) > MOST_AGENTS:
        return _Order({agent: (1, ranks[agent], None, None) for agent in agents}, gaps, {})

    # A rank rests on the agent's differences from all the others at once (Bonferroni), as a Bradley-Terry rank does.
    ahead = np.zeros((len(agents),) * 2, dtype=bool)
    for (i, a), (j, b) in combinations(enumerate(agents), 2):
        if (differences := pairing.of(a, b).differences()).any():
            rounded = sums.question_means(differences, np.arange(len(differences)))
            p, _ = sums.sign_flip(rounded, np.random.default_rng(resampling.SEED))
            ahead[(i, j) if differences.sum() > 0 else (j, i)] = p * (len(agents) - 1) <= SIGNIFICANCE
    best, worst = np.minimum(1 + ahead.sum(axis=0), ranks), np.maximum(len(agents) - ahead.sum(axis=1), ranks)
    return _Order({agent: (1, ranks[agent], best[agent], worst[agent]) for agent in agents}, gaps, {})


def _by_strength(panel: Panel, agents: int) -> _Order:
    # Two agents' pairs on one question make one game, so that each question counts once, as it does in their scores.
    sides = scores.for_each_agent(scores.scored_items(panel), panel.criterion.scale)
    keys = ["question_id", "agent", "other_agent"]
    games = sides[sides.agent < sides.other_agent].groupby(keys, sort=False, as_index=False).score.mean()
    if not 0 < agents <= MOST_AGENTS:
        return _Order({}, {}, {})
    columns = (games[name].to_numpy() for name in ("agent", "other_agent", "score"))
    ranking = stats.bradley_terry(*columns, questions=games.question_id.to_numpy())
    places: dict[str, tuple[int, int, int | None, int | None]] = {}
    for pool, members in enumerate(ranking.groups, 1):
        values = pd.Series({agent: ranking.strengths[agent].value for agent in members}).round(6)
        ranks = values.rank(method="min", ascending=False).astype(int)
        places |= {agent: (pool, ranks[agent], *ranking.ranks[agent]) for agent in members}
    gaps = {couple: _tested(ranking.difference(*couple)) for members in ranking.groups for couple in pairwise(members)}
    return _Order(places, gaps, dict(ranking.strengths))


def _tested(gap: stats.Estimate) -> stats.Comparison:
    """A normal p from the interval's half on the side of 0, so that it is 0.05 where that half ends at 0."""
    p = None
    if gap.value is not None and gap.low is not None:
        reach = gap.value - gap.low
        p = (
            float(2 * scipy.special.ndtr(scipy.special.ndtri(SIGNIFICANCE / 2) * abs(gap.value) / reach))
            if reach
            else 1.0
        )
    parts = {field.name: getattr(gap, field.name) for field in fields(stats.Estimate)}
    return stats.Comparison(**parts, p=p, test="from the interval", a_better=None, b_better=None)


def _sentence(neighbours: pd.DataFrame, places: pd.DataFrame) -> str:
    if (ranked := len(places)) < 2:
        return f"There is no order to test, with {counted(ranked, 'ranked agent')}."
    apart = neighbours[neighbours.apart]
    if neighbours.p.isna().all():
        return f"No agent can be compared with the next: {neighbours.reason.iloc[0]}."
    if apart.empty:
        if (places.best_rank > 1).any():
            return "No agent can be told apart from the next, but some can from those further off."
        return "No agent can be told apart from the next. Other questions could well change the order."
    if len(apart) == len(neighbours) and (apart.value > 0).all():
        pools = " in its pool. No game links the pools" if places.pool.nunique() > 1 else ""
        return f"Every agent can be told apart from the next{pools}."
    gaps = listed(
        f"{row.a} from {row.b}" + ("" if row.value > 0 else f" ({row.b} is the better on what both were asked)")
        for row in apart.itertuples()
    )
    rest = "" if len(apart) == len(neighbours) else " The others could swap places on other questions."
    return f"Of {counted(len(neighbours), 'pair')} of neighbours, {len(apart)} can be told apart: {gaps}.{rest}"
