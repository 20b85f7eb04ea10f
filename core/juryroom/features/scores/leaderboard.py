"""The agents in order, and how much of that order the questions support."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.domain.estimates import estimate_frame
from juryroom.errors import counted, listed
from juryroom.features.scores import comparisons, scoring, strengths, tables
from juryroom.features.scores.comparisons import MOST_AGENTS, Gap
from juryroom.features.scores.scoring import SIGNIFICANCE
from juryroom.features.scores.sheet import CORRECTED, COUNTS, JUDGES, PEOPLE, Sheet
from juryroom.features.scores.strengths import Order

_PLACE = ["pool", "rank", "best_rank", "worst_rank"]
_COLUMNS = [name for name in tables.COLUMNS if name != "group"]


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
    rows = dict(zip(sheet.by_agent, tables.score_rows(sheet, "criterion", []), strict=True))
    values = {agent: score.value for agent, (_, score) in rows.items() if score.value is not None}
    bases, orders = {rows[agent][1].basis for agent in values}, []
    strong: dict[str, stats.Estimate] = {}
    pools = list(dict.fromkeys(sheet.agents[agent].pool for agent in values))
    by_strength = sheet.scale.kind == "pairwise" and CORRECTED not in bases
    for pool in sorted(pools, key=lambda pool: (pool is not None, pool)):
        own = {agent: value for agent, value in values.items() if sheet.agents[agent].pool == pool}
        if not by_strength:
            orders.append(_by_score(sheet, own))
        elif len(rows) <= MOST_AGENTS:
            found, more = strengths.orders(sheet.among(own), JUDGES if pool is not None else PEOPLE)
            orders, strong = orders + found, strong | more
    places = {agent: (pool, *place) for pool, order in enumerate(orders, 1) for agent, place in order.places.items()}
    agents = list(dict.fromkeys([*places, *rows]))
    table = estimate_frame([rows[agent] for agent in agents], _COLUMNS, tables.TYPES)
    for number, name in enumerate(_PLACE):
        table[name] = pd.array([places[agent][number] if agent in places else None for agent in agents], "Int64")
    gaps = {couple: gap for order in orders for couple, gap in order.gaps.items()}
    neighbours = comparisons.family(list(gaps), list(gaps.values()))

    notes = list(sheet.notes)
    if len(rows) > MOST_AGENTS:
        lacking = "Bradley-Terry ranking" if by_strength else "plausible ranks"
        notes.append(f"There is no {lacking} for over {MOST_AGENTS} agents. Choose fewer.")
    for gap in neighbours:
        if (gap.value or 0) < -1e-9:
            notes.append(f"On the wordings that both have a score for, {gap.b} is ahead of {gap.a}.")
    sentences = [_not_compared(sheet, orders)] if len(pools) > 1 else []
    if len(pools) < 2 or neighbours:
        sentences.append(_sentence(neighbours, orders, JUDGES in bases))
    return Leaderboard(
        sheet.criterion.name,
        table,
        estimate_frame([({"agent": agent}, strong[agent]) for agent in agents if agent in strong], ["agent"]),
        comparisons.as_frame(neighbours),
        " ".join(sentences),
        tuple(notes),
        _source((agent, rows[agent][1].basis, sheet.panel(agent, rows[agent][1].basis)) for agent in values),
    )


def source(scores: pd.DataFrame) -> str:
    """What a table of scores rests on, in a sentence for each kind."""
    scored = scores.dropna(subset="value")
    return _source(zip(scored.agent, scored.basis, scored.panel, strict=True), of_means="metric" not in scores)


def _source(bases: Iterable[tuple[str, str, list[str]]], of_means: bool = True) -> str:
    labels = "A random sample of people's labels would correct it." if of_means else "Labels correct only the mean."
    words = {
        JUDGES: "The judges' unchecked score, by {panel}. " + labels,
        CORRECTED: "Corrected by people's labels on a random sample{predicted}.",
        PEOPLE: "People rated or ruled every answer.",
    }
    kinds: dict[str, list[str]] = {}
    for agent, basis, judges in bases:
        predicted = f", with the other answers predicted from {listed(judges)}" if judges else ""
        panel = listed(judges) or "people's verdicts alone"
        kinds.setdefault(words[basis].format(panel=panel, predicted=predicted), []).append(agent)
    with_agents = (f"For {listed(dict.fromkeys(agents))}: {said}" for said, agents in kinds.items())
    return " ".join(with_agents if len(kinds) > 1 else kinds)


def _by_score(sheet: Sheet, scores: Mapping[str, float]) -> Order:
    values = {agent: np.round(scores[agent], 9) for agent in sorted(scores)}
    agents, rows = sorted(values, key=lambda agent: -values[agent]), sheet.by_agent
    descending = [-values[agent] for agent in agents]
    ranks = 1 + np.searchsorted(descending, descending)
    gaps: dict[tuple[str, str], stats.Comparison] = {
        (a, b): scoring.difference(sheet, rows[a], rows[b]) for a, b in pairwise(agents)
    }
    if len(agents) > MOST_AGENTS:
        return Order({agent: (rank, None, None) for agent, rank in zip(agents, ranks, strict=True)}, gaps)

    # A rank rests on the agent's differences from all the others at once (Bonferroni), as a Bradley-Terry rank does.
    ahead = np.zeros((len(agents),) * 2, dtype=bool)
    for (i, a), (j, b) in combinations(enumerate(agents), 2):
        known = gaps.get((a, b))
        gap, p = scoring.quick_test(sheet, rows[a], rows[b]) if known is None else (known.value or 0, known.p)
        ahead[(i, j) if gap > 0 else (j, i)] = p is not None and p * (len(agents) - 1) <= SIGNIFICANCE
    best, worst = np.minimum(1 + ahead.sum(axis=0), ranks), np.maximum(len(agents) - ahead.sum(axis=1), ranks)
    return Order(dict(zip(agents, zip(ranks, best, worst, strict=True), strict=True)), gaps)


def _not_compared(sheet: Sheet, orders: Sequence[Order]) -> str:
    groups: dict[object, list[str]] = {}
    for agent in (agent for order in orders for agent in order.places):
        groups.setdefault(sheet.agents[agent].pool, []).append(agent)
    if labelled := groups.pop(None, None):
        rest = listed(agent for own in groups.values() for agent in own)
        return f"People's labels do not cover {rest} yet, so there is no comparison with {listed(labelled)}."
    return f"Not comparable, as no judge has rated both: {' against '.join(map(listed, groups.values()))}."


def _sentence(neighbours: Sequence[Gap], orders: Sequence[Order], by_judges: bool) -> str:
    if (ranked := sum(len(order.places) for order in orders)) < 2:
        return f"There is no order to test, with {counted(ranked, 'ranked agent')}."
    if all(gap.p is None for gap in neighbours):
        return "No agent can be compared with the next" + (f": {neighbours[0].reason}." if neighbours else ".")
    claim = _claim(neighbours, orders)
    return f"By these judges, {claim}" if by_judges else claim[0].upper() + claim[1:]


def _claim(neighbours: Sequence[Gap], orders: Sequence[Order]) -> str:
    if not (apart := [gap for gap in neighbours if gap.apart]):
        if any((best or 1) > 1 for order in orders for _, best, _ in order.places.values()):
            return "no agent can be told apart from the next, but some can from those further off."
        return "no agent can be told apart from the next. Other questions could well change the order."
    in_order = [gap for gap in apart if (gap.value or 0) > 0]
    if len(in_order) == len(neighbours):
        pools = " in its pool. Agents in different pools are not compared" if len(orders) > 1 else ""
        return f"every agent can be told apart from the next{pools}."
    gaps = listed(
        f"{gap.a} from {gap.b}" + ("" if gap in in_order else f" ({gap.b} is the better on what both were asked)")
        for gap in apart
    )
    rest = "" if len(apart) == len(neighbours) else " The others could swap places on other questions."
    return f"{len(apart)} of {counted(len(neighbours), 'pair')} of neighbours can be told apart: {gaps}.{rest}"
