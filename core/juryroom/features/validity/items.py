"""Item analysis: the questions that tell no agents apart, and those that weaker agents do better on."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from juryroom.defaults import LEAST_SHARE
from juryroom.domain.findings import Finding
from juryroom.errors import counted
from juryroom.features.scores.scoring import SIGNIFICANCE
from juryroom.features.sets.turns import title
from juryroom.features.validity.scored import ScoredSet
from juryroom.stats import mean_score
from juryroom.stats.association import FEWEST_AGENTS as FEWEST_AGENTS
from juryroom.stats.association import discrimination

SATURATED, REVERSED = "too many questions that all pass or all fail", "questions that favour weaker agents"
ALL_PASS, ALL_FAIL, BACKWARDS, OTHER, UNTESTED = "all pass", "all fail", "reversed", "other", "too few agents"
FLAGGED = (BACKWARDS, ALL_FAIL, ALL_PASS)

MOST_SATURATED = 0.5
# With fewer agents, a question that is wholly reversed often misses p = 0.05, so finding none would mean nothing.
ENOUGH_AGENTS = 10

# On a graded scale, a score within this share of an end passes or fails.
_NEAR_END = 0.1


@dataclass(frozen=True)
class ItemAnalysis:
    """`questions` has each one's `kind`, `mean` over its `agents`, `discrimination` from `low` to `high`, and `items`.

    Reversed questions come first, by their one-sided `p`. `counts` has the size of each kind, with private questions.
    """

    questions: pd.DataFrame
    counts: dict[str, int]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


class _Items:
    """Arrays with an entry for each question: how many `agents` have a score on it, its `kind`, and its figures."""

    def __init__(self, scored: ScoredSet) -> None:
        table, (lowest, highest) = scored.table.to_numpy(dtype=float), scored.scale.bounds
        near, missing = _NEAR_END * (highest - lowest) * scored.scale.graded + 1e-9, np.isnan(table)
        found = discrimination(table)
        self.agents = (~missing).sum(axis=1)
        self.discrimination, self.low, self.high = found["value"], found["low"], found["high"]
        passed, failed = (missing | (table >= highest - near)), (missing | (table <= lowest + near))
        tests = [self.agents < 2, passed.all(axis=1), failed.all(axis=1), self.discrimination < 0]
        self.kind = np.select(tests, [np.array(kind) for kind in (UNTESTED, ALL_PASS, ALL_FAIL, BACKWARDS)], OTHER)
        self.p = np.where(self.kind == BACKWARDS, found["p"], np.nan)
        self.counts = Counter[str](self.kind.tolist())


def analyse(scored: ScoredSet, *, private: bool = False) -> ItemAnalysis:
    found = _Items(scored)
    items = scored.items_by_question()
    rows = pd.DataFrame(
        {
            "question_id": scored.table.index,
            "question": [title(question.text, question.reference_material) for question in scored.questions],
            "references": [list(question.references) for question in scored.questions],
            "private": np.array([question.private for question in scored.questions], dtype=bool),
            "kind": found.kind,
            "agents": found.agents,
            "mean": scored.table.mean(axis=1).to_numpy(),
            "discrimination": found.discrimination,
            "low": found.low,
            "high": found.high,
            "p": found.p,
            "items": [items.get(key, []) for key in scored.table.index],
        }
    ).astype(dict.fromkeys(["mean", "discrimination", "low", "high", "p"], "Float64"))
    hidden = rows.private & (not private)
    notes = [f"Counted but not listed: {counted(int(hidden.sum()), 'private question')}."] if hidden.any() else []
    return ItemAnalysis(
        rows[~hidden].sort_values("p", kind="stable").reset_index(drop=True),
        {kind: found.counts[kind] for kind in (*FLAGGED, OTHER, UNTESTED)},
        (_saturated(found, scored), _reversed(found, scored)),
        (*notes, *(() if scored.why_unscored else scored.notes)),
    )


def findings(scored: ScoredSet) -> tuple[Finding, Finding]:
    found = _Items(scored)
    return _saturated(found, scored), _reversed(found, scored)


def beyond_chance(suspects: int, tested: int) -> bool:
    """Whether so many questions are reversed at p ≤ 0.05 that chance is an unlikely cause."""
    return suspects > 1 and bool(scipy.special.bdtrc(suspects - 1, tested, SIGNIFICANCE) <= SIGNIFICANCE)


def _not_checked(check: str, scored: ScoredSet, fewest: int) -> Finding:
    reason = scored.why_unscored or f"no question has scores from {fewest} agents"
    advice = f"Run and rate {fewest} agents or more."
    return Finding(check, "", "not checked", f"There is nothing to compare: {reason}.", advice)


def _saturated(found: _Items, scored: ScoredSet) -> Finding:
    tested = found.kind != UNTESTED
    keys = scored.table.index[tested]
    share = mean_score(
        np.isin(found.kind[tested], [ALL_PASS, ALL_FAIL]), rate=True, clusters=scored.clusters.units(keys)
    )
    share = scored.clusters.described(share, keys)
    if share.low is None or share.high is None:
        return _not_checked(SATURATED, scored, 2)
    agents, failed = int(np.median(found.agents[tested])), found.counts[ALL_FAIL]
    evidence = (
        f"Of {agents} agents, every one passes {counted(found.counts[ALL_PASS], 'question')} and fails {failed:,}. "
        f"Together these make up {share.as_text('.0%', named=True, unit='question')}."
    )
    if untested := found.counts[UNTESTED]:
        evidence += f" Left out, with scores from under 2 agents: {counted(untested, 'question')}."
    reading = " Read those that all fail: the reference may be wrong." if failed else ""
    if share.low > MOST_SATURATED and agents >= FEWEST_AGENTS:
        advice = f"Most of the set tells no agents apart. Add questions of middling difficulty.{reading}"
        return Finding(SATURATED, "", "evidence", evidence, advice)
    if share.high < MOST_SATURATED and tested.sum() >= LEAST_SHARE * len(tested):
        return Finding(SATURATED, "", "no evidence", evidence, f"That is under half of the set.{reading}")
    advice = f"To tell whether that holds for most of the set takes more agents or more rated questions.{reading}"
    return Finding(SATURATED, "", "inconclusive", evidence, advice)


def _reversed(found: _Items, scored: ScoredSet) -> Finding:
    if not (found.agents >= 3).any():
        return _not_checked(REVERSED, scored, 3)
    tested = ~np.isnan(found.discrimination) & np.isin(found.kind, [BACKWARDS, OTHER])
    if not (count := int(tested.sum())):
        return Finding(REVERSED, "", "not checked", "The agents differ too little to have weaker ones among them.")
    agents, suspects = int(np.median(found.agents[tested])), int((found.p <= SIGNIFICANCE).sum())
    evidence = (
        f"Weaker agents do better on {found.counts[BACKWARDS]:,} of the {counted(count, 'question')} on which the "
        f"{agents} agents differ. At p ≤ 0.05 there are {suspects:,}; chance alone could give "
        f"{SIGNIFICANCE * count:.1f}."
    )
    reading = "Read the first few in Review for a wrong reference or a misled judge; drop none on this figure alone."
    # The questions of one conversation or template are reversed together, and count once.
    if beyond_chance(len(set(scored.units[found.p <= SIGNIFICANCE])), count):
        return Finding(REVERSED, "", "evidence", evidence, reading)
    if (found.agents >= ENOUGH_AGENTS).mean() < LEAST_SHARE:
        few = f"With under {ENOUGH_AGENTS} agents on a question, a reversal cannot be told from chance."
        return Finding(REVERSED, "", "inconclusive", evidence, f"{few} {reading}")
    if suspects:
        return Finding(REVERSED, "", "inconclusive", evidence, reading)
    return Finding(REVERSED, "", "no evidence", evidence, f"{agents} agents can show only a strong reversal.")
