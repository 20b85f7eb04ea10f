"""The agents in order, and how much of that order the questions support."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.domain.estimates import estimate_frame
from juryroom.errors import counted, listed
from juryroom.features.scores import comparisons, scoring, strengths, tables
from juryroom.features.scores.comparisons import MOST_AGENTS
from juryroom.features.scores.scoring import SIGNIFICANCE
from juryroom.features.scores.sheet import CORRECTED, COUNTS, JUDGES, PEOPLE, Sheet
from juryroom.features.scores.strengths import Order

_PLACE = ["pool", "rank", "best_rank", "worst_rank"]


@dataclass(frozen=True)
class Leaderboard:
    """`agents` has each one's score, best first, with its `rank` and the `best_rank` and `worst_rank` that it may have.

    Ranks hold only within a `pool` of agents that can be compared. `neighbours` compares each agent, `a`, with the
    next, `b`. On a pairwise criterion both follow the Bradley-Terry `strengths`, unless the scores are corrected.
    `source` says in words what the scores rest on.
    """

    criterion: str
    agents: pd.DataFrame
    strengths: pd.DataFrame
    neighbours: pd.DataFrame
    sentence: str
    notes: tuple[str, ...]
    source: str

    @property
    def ranked_strengths(self) -> pd.DataFrame:
        """`agents` with the strengths in place of the scores."""
        return self.agents[["agent", *_PLACE, *COUNTS]].merge(self.strengths)


def leaderboard(sheet: Sheet) -> Leaderboard:
    table = tables.scores([sheet], "criterion", []).drop(columns="group")
    scored, orders = table.dropna(subset="value"), []
    strong: dict[str, stats.Estimate] = {}
    pools = list(dict.fromkeys(sheet.agents[agent].pool for agent in scored.agent))
    by_strength = sheet.scale.kind == "pairwise" and CORRECTED not in set(scored.basis)
    for pool in sorted(pools, key=lambda pool: (pool is not None, pool)):
        own = scored[[sheet.agents[agent].pool == pool for agent in scored.agent]]
        if not by_strength:
            orders.append(_by_score(sheet, own))
        elif len(table) <= MOST_AGENTS:
            found, more = strengths.orders(sheet.among(own.agent), JUDGES if pool is not None else PEOPLE)
            orders, strong = orders + found, strong | more
    ranked = {agent: (pool, *place) for pool, order in enumerate(orders, 1) for agent, place in order.places.items()}
    places = pd.DataFrame(ranked.values(), list(ranked), _PLACE, dtype="Int64")
    numbers = {agent: number for number, agent in enumerate(ranked)}
    table = table.join(places, on="agent").sort_values("agent", key=lambda names: names.map(numbers))
    gaps = {couple: gap for order in orders for couple, gap in order.gaps.items()}
    neighbours = comparisons.family(list(gaps), list(gaps.values()))

    notes = list(sheet.notes)
    if len(table) > MOST_AGENTS:
        lacking = "Bradley-Terry ranking" if by_strength else "plausible ranks"
        notes.append(f"There is no {lacking} for over {MOST_AGENTS} agents. Choose fewer.")
    notes += [
        f"On the wordings that both have a score for, {row.b} is ahead of {row.a}."
        for row in neighbours[neighbours.value.fillna(0) < -1e-9].itertuples()
    ]
    sentence = _sentence(neighbours, places, set(scored.basis))
    return Leaderboard(
        sheet.criterion.name,
        table.reset_index(drop=True),
        estimate_frame([({"agent": agent}, strong[agent]) for agent in table.agent if agent in strong], ["agent"]),
        neighbours,
        " ".join([*_not_compared(sheet, orders, pools), *[sentence] * (len(pools) < 2 or len(neighbours) > 0)]),
        tuple(notes),
        source(scored),
    )


def source(scores: pd.DataFrame) -> str:
    """What a table of scores rests on, in a sentence for each kind."""
    words = {
        JUDGES: "The judges' unchecked score, by {panel}. A random sample of people's labels would correct it.",
        CORRECTED: "Corrected by people's labels on a random sample{predicted}.",
        PEOPLE: "People rated or ruled every answer.",
    }
    kinds: dict[str, list[str]] = {}
    for row in scores.dropna(subset="value").itertuples():
        predicted = f", with the other answers predicted from {listed(row.panel)}" * bool(row.panel)
        panel = listed(row.panel) or "people's verdicts alone"
        kinds.setdefault(words[row.basis].format(panel=panel, predicted=predicted), []).append(row.agent)
    return " ".join(
        f"For {listed(dict.fromkeys(agents))}: {said}" if len(kinds) > 1 else said for said, agents in kinds.items()
    )


def _by_score(sheet: Sheet, table: pd.DataFrame) -> Order:
    values = table.set_index("agent").value.astype(float).round(9).sort_index()
    values = values.sort_values(ascending=False, kind="stable")
    agents, ranks, rows = list(values.index), values.rank(method="min", ascending=False).astype(int), sheet.by_agent
    gaps: dict[tuple[str, str], stats.Comparison] = {
        (a, b): scoring.difference(sheet, rows[a], rows[b]) for a, b in pairwise(agents)
    }
    if len(agents) > MOST_AGENTS:
        return Order({agent: (ranks[agent], None, None) for agent in agents}, gaps)

    # A rank rests on the agent's differences from all the others at once (Bonferroni), as a Bradley-Terry rank does.
    ahead = np.zeros((len(agents),) * 2, dtype=bool)
    for (i, a), (j, b) in combinations(enumerate(agents), 2):
        known = gaps.get((a, b))
        gap, p = scoring.lead(sheet, rows[a], rows[b]) if known is None else (known.value or 0, known.p)
        ahead[(i, j) if gap > 0 else (j, i)] = p is not None and p * (len(agents) - 1) <= SIGNIFICANCE
    best, worst = np.minimum(1 + ahead.sum(axis=0), ranks), np.maximum(len(agents) - ahead.sum(axis=1), ranks)
    return Order({agent: (ranks[agent], best[agent], worst[agent]) for agent in agents}, gaps)


def _not_compared(sheet: Sheet, orders: Sequence[Order], pools: Sequence[object]) -> list[str]:
    if len(pools) < 2:
        return []
    groups: dict[object, list[str]] = {}
    for agent in (agent for order in orders for agent in order.places):
        groups.setdefault(sheet.agents[agent].pool, []).append(agent)
    if labelled := groups.pop(None, None):
        rest = listed(agent for own in groups.values() for agent in own)
        return [f"People's labels do not cover {rest} yet, so there is no comparison with {listed(labelled)}."]
    return [f"Not comparable, as no judge has rated both: {' against '.join(map(listed, groups.values()))}."]


def _sentence(neighbours: pd.DataFrame, places: pd.DataFrame, bases: set[str]) -> str:
    if (ranked := len(places)) < 2:
        return f"There is no order to test, with {counted(ranked, 'ranked agent')}."
    if neighbours.p.isna().all():
        return "No agent can be compared with the next" + (
            f": {neighbours.reason.iloc[0]}." if len(neighbours) else "."
        )
    claim = _claim(neighbours, places)
    return f"By these judges, {claim}" if JUDGES in bases else claim[0].upper() + claim[1:]


def _claim(neighbours: pd.DataFrame, places: pd.DataFrame) -> str:
    apart = neighbours[neighbours.apart]
    if apart.empty:
        if (places.best_rank > 1).any():
            return "no agent can be told apart from the next, but some can from those further off."
        return "no agent can be told apart from the next. Other questions could well change the order."
    if len(apart) == len(neighbours) and (apart.value > 0).all():
        pools = " in its pool. Agents in different pools are not compared" if places.pool.nunique() > 1 else ""
        return f"every agent can be told apart from the next{pools}."
    gaps = listed(
        f"{row.a} from {row.b}" + ("" if row.value > 0 else f" ({row.b} is the better on what both were asked)")
        for row in apart.itertuples()
    )
    rest = "" if len(apart) == len(neighbours) else " The others could swap places on other questions."
    return f"{len(apart)} of {counted(len(neighbours), 'pair')} of neighbours can be told apart: {gaps}.{rest}"
