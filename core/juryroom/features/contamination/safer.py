"""Scores on suspect questions beside those on safer ones, and the ranking on the safer ones alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from juryroom import stats
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.findings import Finding
from juryroom.errors import counted
from juryroom.features.contamination import evidence
from juryroom.features.scores import leaderboard, scoring
from juryroom.features.scores.leaderboard import Leaderboard
from juryroom.features.scores.sheet import Sheet
from juryroom.stats import unpaired

# With fewer questions on a side, its interval is too rough to call a gap evidence.
FEWEST_TO_TEST = 10

_PLACES = ["pool", "rank", "best_rank", "worst_rank"]


@dataclass(frozen=True)
class SaferScores:
    """`scores` has each agent's by `group` of questions, with its `items`; `differences` is suspect minus safer.

    A difference is `beyond_chance` if it stays above 0 in an interval widened for the number of agents. `ranks` has
    each agent's place on the safer questions, and under `full_` that on all. `ranking` is the safer ones' leaderboard.
    """

    criterion: str
    scores: pd.DataFrame
    differences: pd.DataFrame
    ranks: pd.DataFrame
    ranking: Leaderboard
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Contrast:
    """One agent's two scores. It is `complete` if every question of the set has a score in one of the groups."""

    agent: str
    figures: Mapping[str, stats.Estimate]
    items: Mapping[str, list[str]]
    gap: stats.Estimate
    beyond_chance: bool
    complete: bool


def unchanged(sheet: Sheet) -> set[str]:
    """A run's items may be to an earlier text, of which the question's flags and date say nothing."""
    items = sheet.rows
    return sheet.questions.keys() - set(items.question_id[items.stale])


def contrasts(sheet: Sheet, groups: Mapping[str, Mapping[str, str]], suspect: str, safer: str) -> list[Contrast]:
    """`groups` has, for each agent to compare, the group of each question."""
    widened = 1 - 2 * evidence.SIGNIFICANCE / max(len(groups), 1)
    found = []
    for agent, own in sheet.by_agent.items():
        if agent not in groups:
            continue
        group = own.question_id.map(groups[agent])
        sides = {name: own[group == name] for name in (suspect, safer)}
        figures = {name: scoring.score(sheet, side) for name, side in sides.items()}
        gap = unpaired.difference(*figures.values())
        wide = unpaired.difference(*(scoring.score(sheet, side, confidence=widened) for side in sides.values()))
        sizes = [figure.questions for figure in figures.values()]
        beyond = wide.low is not None and wide.low > 0 and min(sizes) >= FEWEST_TO_TEST
        items = {name: list(side["item"].dropna()) for name, side in sides.items()}
        found.append(Contrast(agent, figures, items, gap, beyond, sum(sizes) >= len(sheet.questions)))
    return found


def finding(check: str, sheet: Sheet, contrast: Contrast, advice: str) -> Finding:
    """`advice` is for where there is evidence."""
    if sheet.scale.kind == "pairwise":
        why = "A share of wins moves with the other agents, so its gap is not tested. Compare the two rankings."
        return Finding(check, contrast.agent, "not checked", why)
    agent, gap, (suspect, safer) = contrast.agent, contrast.gap, contrast.figures
    sizes = {name: figure.questions for name, figure in contrast.figures.items()}
    counts = f"{counted(sizes[suspect], 'question')} and {sizes[safer]:,}"
    if gap.value is None:
        return Finding(check, agent, "not checked", f"Nothing to compare, with a score on {_each(sizes)}.")
    figure = f"{suspect.capitalize()} minus {safer}: {evidence.in_words(gap)}, on {counts}."
    if contrast.beyond_chance:
        return Finding(check, agent, "evidence", figure, advice)
    limit = f"a gap of {evidence.margin(sheet.scale):g} or more"
    if not evidence.rules_out(gap, sheet.scale, min(sizes.values())):
        return Finding(check, agent, "inconclusive", f"{figure} That neither shows nor rules out {limit}.")
    if not contrast.complete:
        rest = f"{figure} That rules out {limit} on those, but the set has {len(sheet.questions):,}."
        return Finding(check, agent, "inconclusive", rest)
    return Finding(check, agent, "no evidence", f"{figure} That rules out {limit}.")


def result(sheet: Sheet, found: list[Contrast], findings: list[Finding], kept: Sheet, notes: list[str]) -> SaferScores:
    """`kept` is the sheet to rank on."""
    ends = sheet.ends
    figures = [
        ({"agent": one.agent, "group": name, "items": one.items[name]} | ends, figure)
        for one in found
        for name, figure in one.figures.items()
    ]
    gaps = [({"agent": one.agent, "beyond_chance": one.beyond_chance}, one.gap) for one in found]
    full, ranking = leaderboard.leaderboard(sheet), leaderboard.leaderboard(kept)
    before = full.agents[["agent", *_PLACES]].rename(columns={name: f"full_{name}" for name in _PLACES})
    ranks = before.merge(ranking.agents[["agent", *_PLACES]], how="left", on="agent")
    return SaferScores(
        sheet.criterion.name,
        estimate_frame(figures, ["agent", "group", "items", *ends]),
        estimate_frame(gaps, ["agent", "beyond_chance"]),
        ranks.sort_values(["pool", "rank"], kind="stable", ignore_index=True),
        ranking,
        tuple(findings),
        (*notes, *full.notes),
    )


def place(row: Mapping[str, Any], prefix: str = "") -> str:
    """A record of `ranks` in words."""
    pool, rank, best, worst = (row[prefix + name] for name in _PLACES)
    if rank is None:
        return "none"
    return f"{rank}" + (f" ({best} to {worst})" if best else "") + (f" in pool {pool}" if pool > 1 else "")


def _each(sizes: Mapping[str, int]) -> str:
    return " and ".join(f"{counted(count, 'question')} {name}" for name, count in sizes.items())
