"""Whether the order of the agents depends on who rates them."""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from juryroom import frames, stats
from juryroom.defaults import LEAST_SHARE
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.scales import Scale, fold
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.ratings import subset
from juryroom.features.ratings.clusters import Clusters
from juryroom.features.scores import pairing, scoring
from juryroom.features.scores.comparisons import MOST_AGENTS
from juryroom.features.scores.scoring import SIGNIFICANCE
from juryroom.features.scores.sheet import Sheet
from juryroom.features.scores.tables import Rater
from juryroom.stats import clustered
from juryroom.stats.arrays import Floats, Ints
from juryroom.stats.correlation import METHODS as METHODS

_PEOPLE = "people"


@dataclass(frozen=True)
class Rankings:
    """`ranks` has each agent's score and `rank` by each rater, and by the people together.

    `matches` has the rank correlation of each of those orders with that of `against`, which is None if no person has
    rated and no other rater was named. `reversals` has each two agents that some raters order differently: `a_rater`
    puts `a` ahead most firmly and `b_rater` puts `b`. They are `firm` if chance does not explain that.
    """

    criterion: str
    against: str | None
    ranks: pd.DataFrame
    matches: pd.DataFrame
    reversals: pd.DataFrame
    sentence: str
    notes: tuple[str, ...]


def rankings(sheet: Sheet, against: str | None, method: str) -> Rankings:
    scale, table, rows = sheet.scale, sheet.verdicts, sheet.rows
    if method not in METHODS:
        raise JuryroomError(f"The correlation must be one of {listed(METHODS)}.")
    if scale.kind == "nominal":
        raise JuryroomError(f"The values of {table.criterion.name} have no order, so they give no ranking.")
    if rows.agent.nunique() > MOST_AGENTS:
        raise JuryroomError(f"{rows.agent.nunique()} agents are too many to rank by rater. Choose up to {MOST_AGENTS}.")
    shown = subset.of(table, ~table.people, "judges")
    named = np.flatnonzero(subset.named(table, [against] if against else []) & ~table.people).tolist()
    sheets = _by_rater(sheet, sorted({*shown.columns, *named}))
    scored = {rater: rows.assign(score=own.rows.score) for rater, own in sheets.items()}
    reference, ranks = _reference(list(sheets), against), _ranks(sheets)
    others = (rater for rater in sheets if rater != reference)
    matches = [
        ({"rater": one.name, "kind": one.kind}, _match(scored, one, reference, method, table.clusters))
        for one in others
    ]
    reversals = _reversals(sheets, list(sheet.by_agent))
    notes = [*shown.notes, *sheet.notes]
    if labelled := [rater.name for rater in sheets if rater.kind == "model-labelled"]:
        notes.append(f"{listed(labelled)}: a model wrote these labels. Their ranking is not people's.")
    if scale.kind == "pairwise":
        notes.append("A score here is a share of wins, which depends on the opponents that the agent met.")
    places = sheet.items(rows)[0].place
    in_view = np.unique(places[places >= 0])
    if blank := int((table.asked & np.isnan(sheet.orders).all(axis=2))[in_view][:, ~table.people].sum()):
        notes.append(f"{counted(blank, 'rating')} with no verdict: the intervals allow for the worst and the best.")
    notes += _coverage(scored)
    tests = len(sheets) * math.comb(ranks.agent.nunique(), 2)
    if (
        len(reversals)
        and scipy.special.ndtr(-math.sqrt(len(np.unique(table.clusters.units(rows.question_id))))) * tests
        > SIGNIFICANCE
    ):
        notes.append("With so few questions for so many agents and raters, no reversal could pass the test.")
    sentence = _sentence(ranks, reversals, scale)
    frame = estimate_frame(matches, ["rater", "kind"])
    against = reference.name if reference else None
    return Rankings(table.criterion.name, against, ranks, frame, reversals, sentence, tuple(notes))


def _by_rater(sheet: Sheet, others: list[int]) -> dict[Rater, Sheet]:
    """The people as one rater, then each of the `others`. Rulings fall on disputed items, so they play no part."""
    raters, people = frames.rows(sheet.verdicts.raters, Rater), np.flatnonzero(sheet.verdicts.people).tolist()
    columns = {raters[column]: [column] for column in others}
    if people:
        name = f"{_PEOPLE} (together)" if any(fold(rater.name) == _PEOPLE for rater in columns) else _PEOPLE
        columns = {Rater(name, "human", all(raters[column].picked for column in people)): people} | columns
    sheets = {rater: sheet.by_raters(own) for rater, own in columns.items()}
    return {rater: own for rater, own in sheets.items() if len(own.rows) or sheet.scope.raters is not None}


def _reference(raters: list[Rater], wanted: str | None) -> Rater | None:
    if wanted is None:
        return next((rater for rater in raters if rater.kind == "human"), None)
    if fold(wanted) not in (known := {fold(rater.name): rater for rater in raters}):
        names = listed(rater.name for rater in raters)
        raise JuryroomError(f"There is no ranking by {quoted(wanted)}. There is one by: {names}.")
    return known[fold(wanted)]


def _ranks(sheets: dict[Rater, Sheet]) -> pd.DataFrame:
    agents = dict.fromkeys(agent for sheet in sheets.values() for agent in sheet.by_agent)
    rows = [
        ({"rater": rater.name, "agent": agent}, scoring.score(sheet, sheet.by_agent.get(agent, sheet.rows[:0])))
        for rater, sheet in sheets.items()
        for agent in agents
    ]
    frame = estimate_frame(rows, ["rater", "agent"])
    ranks = frame.value.astype(float).round(9).groupby(frame.rater).rank(method="min", ascending=False)
    frame.insert(2, "rank", ranks.astype("Int64"))
    return frame


def _match(
    scored: dict[Rater, pd.DataFrame], rater: Rater, against: Rater | None, method: str, clusters: Clusters
) -> stats.Estimate:
    if against is None:
        return stats.Estimate(None, None, None, 0, "no person has rated these answers")
    own, other = scored[rater], scored[against]
    found = stats.rank_correlation(own.score, other.score, method=method, agents=own.agent, questions=own.question)
    if found.low is not None and 1 < own.cluster.nunique() < own.question.nunique():
        wide = stats.rank_correlation(own.score, other.score, method=method, agents=own.agent, questions=own.cluster)
        found = clusters.described(scoring.spanning(found, [wide]), own.question_id)
    if found.value is not None and (rater.picked or against.picked):
        return replace(found, warning="some items were picked or drawn with uneven chances, which can bend a ranking")
    return found


def _coverage(scored: dict[Rater, pd.DataFrame]) -> list[str]:
    items = {rater: rows["item"][rows.score.notna()] for rater, rows in scored.items()}
    total = pd.concat(items.values()).nunique() if items else 0
    return [
        f"The ranking by {rater.name} rests on {own.nunique():,} {'picked items ' if rater.picked else ''}of the "
        f"{counted(total, 'item')}, so it may differ from another for that reason alone."
        for rater, own in items.items()
        if rater.picked or own.nunique() < LEAST_SHARE * total
    ]


def _reversals(sheets: dict[Rater, Sheet], agents: list[str]) -> pd.DataFrame:
    """Near-equal agents swap places by chance, so a reversal is firm only if each of its two sides holds up alone.

    A side's p is one-sided, and is corrected for all the raters and pairs of agents (Bonferroni). That is far below
    what 10,000 sign flips can resolve, so it comes from their normal limit.
    """
    means = [_cell_means(sheet) for sheet in sheets.values()]
    raters, couples, rows = [rater.name for rater in sheets], list(combinations(agents, 2)), []
    for a, b in couples:
        gaps = [_gaps(own, a, b) for own in means]
        z = np.array([gap.sum() / np.linalg.norm(gap) if gap.any() else 0.0 for gap in gaps]).round(9)
        if z.min() < 0 < z.max():
            # A sign test's p is never below the chance that all its signs agree.
            ends = z.argmax(), z.argmin()
            tails = [max(scipy.special.ndtr(-abs(z[i])), 0.5 ** np.count_nonzero(gaps[i])) for i in ends]
            p = min(1.0, float(max(tails)) * len(raters) * len(couples))
            sides = raters[z.argmax()], gaps[z.argmax()].mean(), raters[z.argmin()], -gaps[z.argmin()].mean()
            rows.append((a, b, *sides, p, p <= SIGNIFICANCE, min(z.max(), -z.min())))
    frame = pd.DataFrame(rows, columns=["a", "b", "a_rater", "a_lead", "b_rater", "b_lead", "p", "firm", "z"])
    return frame.astype({"firm": bool}).sort_values("z", ascending=False, ignore_index=True).drop(columns="z")


def _cell_means(sheet: Sheet) -> tuple[dict[str, Floats], Ints, Ints]:
    """Each agent's mean score on each wording or pair, and the question and the cluster of each."""
    rows = sheet.rows
    questions, clusters = np.zeros((2, rows.cell.max() + 1 if len(rows) else 0), dtype=np.int64)
    questions[rows.cell] = rows.question
    clusters[rows.cell] = pairing.units(rows.question.to_numpy(), rows.cluster.to_numpy())
    size, by_agent = len(questions), sheet.by_agent.items()
    means = {agent: pairing.means(own.cell.to_numpy(), own.score.to_numpy(), size) for agent, own in by_agent}
    return means, questions, clusters


def _gaps(cells: tuple[dict[str, Floats], Ints, Ints], a: str, b: str) -> Floats:
    """For each question, or cluster of questions, that both have a score on, a's mean minus b's."""
    means, questions, clusters = cells
    if a not in means or b not in means or not (known := ~np.isnan(gaps := means[a] - means[b])).any():
        return np.zeros(0)
    return clustered.totals(gaps[known], questions[known], clusters[known]).round(12)


def _sentence(ranks: pd.DataFrame, reversals: pd.DataFrame, scale: Scale) -> str:
    ranked = ranks.dropna(subset="rank")
    if (ranked.groupby("rater").size() > 1).sum() < 2:
        return "There is nothing to compare: it takes two raters who each scored two agents. People count as one."
    agents = ranked.agent.nunique()
    couples = counted(math.comb(agents, 2), "pair")
    if reversals.empty and scale.kind == "pairwise":
        return "No two raters reverse two agents in the pairs where they met. Agents that never met are not tested."
    if reversals.empty:
        return "No two raters put two agents in opposite orders on the questions that both agents answered."
    firm = reversals[reversals.firm]
    if firm.empty:
        return (
            f"Raters disagree on the order of {len(reversals):,} of the {couples} of agents. Too few questions to "
            "tell whether any one of these reversals is more than chance."
        )
    top = firm.iloc[0]
    return (
        f"The ranking changes with the rater. They disagree on the order of {len(reversals):,} of the {couples} of "
        f"agents, and on {len(firm):,} by more than chance explains: {top.a_rater} puts {top.a} ahead of {top.b}, "
        f"and {top.b_rater} the other way round."
    )
