"""Item analysis: the questions that tell no agents apart, and those that weaker agents do better on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from juryroom.defaults import LEAST_SHARE
from juryroom.domain.findings import Finding
from juryroom.domain.scope import Scope
from juryroom.errors import counted
from juryroom.features.scores.scoring import SIGNIFICANCE
from juryroom.features.validity import scored as scored_sets
from juryroom.features.validity.scored import ScoredSet, in_words
from juryroom.stats import mean_score
from juryroom.stats.association import FEWEST_AGENTS, discrimination
from juryroom.store.database import Database

SATURATED, REVERSED = "too many questions that all pass or all fail", "questions that favour weaker agents"
ALL_PASS, ALL_FAIL, BACKWARDS, OTHER, UNTESTED = "all pass", "all fail", "reversed", "other", "too few agents"
FLAGGED = (BACKWARDS, ALL_FAIL, ALL_PASS)

MOST_SATURATED = 0.5
# With fewer, a question that is wholly reversed often misses p = 0.05, so finding none would mean nothing.
ENOUGH_AGENTS = 10

# On a graded scale, a score within this share of an end passes or fails.
_NEAR_END = 0.1


@dataclass(frozen=True)
class ItemAnalysis:
    """`questions` has each one's `kind`, `mean` over its `agents`, `discrimination` from `low` to `high`, and `items`.

    The reversed ones come first, by their one-sided `p`. `counts` gives the size of each kind, with private questions.
    """

    questions: pd.DataFrame
    counts: dict[str, int]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


def analyse(marks: ScoredSet, *, private: bool = False) -> ItemAnalysis:
    table, (lowest, highest) = marks.table, marks.scale.bounds
    near = _NEAR_END * (highest - lowest) * marks.scale.graded + 1e-9
    agents, found = table.notna().sum(axis=1).to_numpy(), discrimination(table.to_numpy(dtype=float))
    tests = [agents < 2, table.min(axis=1) >= highest - near, table.max(axis=1) <= lowest + near, found["value"] < 0]
    kinds = np.select(tests, [UNTESTED, ALL_PASS, ALL_FAIL, BACKWARDS], OTHER)
    items, places = marks.scored["item"].to_numpy(), marks.scored.groupby("question_id").indices
    rows = pd.DataFrame(
        {
            "question_id": table.index,
            "question": [question.text for question in marks.questions],
            "references": [list(question.references) for question in marks.questions],
            "private": np.array([question.private for question in marks.questions], dtype=bool),
            "kind": kinds,
            "agents": agents,
            "mean": table.mean(axis=1).to_numpy(),
            "discrimination": found["value"],
            "low": found["low"],
            "high": found["high"],
            "p": np.where(kinds == BACKWARDS, found["p"], np.nan),
            "items": [items[places.get(key, [])].tolist() for key in table.index],
        }
    ).astype(dict.fromkeys(["mean", "discrimination", "low", "high", "p"], "Float64"))
    counts = {kind: int((kinds == kind).sum()) for kind in (*FLAGGED, OTHER, UNTESTED)}
    hidden = rows.private & (not private)
    notes = [f"Counted but not listed: {counted(int(hidden.sum()), 'private question')}."] * bool(hidden.any())
    shown = rows[~hidden].sort_values("p", kind="stable").reset_index(drop=True)
    notes += marks.left_out if marks.why_none else marks.notes
    return ItemAnalysis(shown, counts, (_saturated(rows, marks), _reversed(rows, marks)), tuple(notes))


def findings(database: Database, scope: Scope) -> list[Finding]:
    return list(analyse(scored_sets.of(database, scope, lenient=True)).findings)


def beyond_chance(suspects: int, tested: int) -> bool:
    """Whether so many questions are reversed at p ≤ 0.05 that chance is an unlikely cause."""
    return suspects > 1 and bool(scipy.special.bdtrc(suspects - 1, tested, SIGNIFICANCE) <= SIGNIFICANCE)


def _unchecked(check: str, marks: ScoredSet, fewest: int) -> Finding:
    reason = marks.why_none or f"no question has scores from {fewest} agents"
    return Finding(
        check, "", "not checked", f"There is nothing to compare: {reason}.", f"Run and rate {fewest} agents or more."
    )


def _saturated(rows: pd.DataFrame, marks: ScoredSet) -> Finding:
    tested = rows[rows.kind != UNTESTED]
    share = mean_score(tested.kind.isin([ALL_PASS, ALL_FAIL]).to_numpy(), rate=True)
    if share.low is None or share.high is None:
        return _unchecked(SATURATED, marks, 2)
    usual, (passed, failed) = int(tested.agents.median()), ((tested.kind == k).sum() for k in (ALL_PASS, ALL_FAIL))
    evidence = (
        f"Of {usual} agents, every one passes {counted(passed, 'question')} and fails {failed:,}. "
        f"Together these make up {in_words(share, 'question', '.0%')}."
    )
    partial = len(tested) < LEAST_SHARE * len(rows)
    if untested := len(rows) - len(tested):
        evidence += f" Left out, with scores from under 2 agents: {counted(untested, 'question')}."
    reading = " Read those that all fail: the reference may be wrong." * bool(failed)
    if share.low > MOST_SATURATED and usual >= FEWEST_AGENTS:
        advice = f"Most of the set tells no agents apart. Add questions of middling difficulty.{reading}"
        return Finding(SATURATED, "", "evidence", evidence, advice)
    if share.high < MOST_SATURATED and not partial:
        return Finding(SATURATED, "", "no evidence", evidence, f"That is under half of the set.{reading}")
    advice = f"To tell whether that holds for most of the set takes more agents or more rated questions.{reading}"
    return Finding(SATURATED, "", "inconclusive", evidence, advice)


def _reversed(rows: pd.DataFrame, marks: ScoredSet) -> Finding:
    if not (rows.agents >= 3).any():
        return _unchecked(REVERSED, marks, 3)
    tested = rows[rows.discrimination.notna() & rows.kind.isin([BACKWARDS, OTHER])]
    if tested.empty:
        return Finding(REVERSED, "", "not checked", "The agents differ too little to have weaker ones among them.")
    usual, suspects = int(tested.agents.median()), int((tested.p <= SIGNIFICANCE).sum())
    evidence = (
        f"Weaker agents do better on {(tested.kind == BACKWARDS).sum():,} of the {counted(len(tested), 'question')} on "
        f"which the {usual} agents differ. At p ≤ 0.05 there are {suspects:,}; chance alone could give "
        f"{SIGNIFICANCE * len(tested):.1f}."
    )
    reading = "Read the first few in Review for a wrong reference or a misled judge; drop none on this figure alone."
    if beyond_chance(suspects, len(tested)):
        return Finding(REVERSED, "", "evidence", evidence, reading)
    if (rows.agents >= ENOUGH_AGENTS).mean() < LEAST_SHARE:
        few = f"With under {ENOUGH_AGENTS} agents on a question, a reversal cannot be told from chance."
        return Finding(REVERSED, "", "inconclusive", evidence, f"{few} {reading}")
    if suspects:
        return Finding(REVERSED, "", "inconclusive", evidence, reading)
    return Finding(REVERSED, "", "no evidence", evidence, f"{usual} agents can show only a strong reversal.")
