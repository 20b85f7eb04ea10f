"""Whether an agent does better on the original wording, which it may have seen, than on the accepted variants."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.findings import Finding
from juryroom.domain.records import ORIGINAL
from juryroom.domain.scales import Scale
from juryroom.domain.scope import Scope
from juryroom.errors import counted
from juryroom.features.contamination import evidence
from juryroom.features.scores import by_level, comparisons, formality, loading, scoring
from juryroom.features.scores.by_level import Floats
from juryroom.features.scores.sheet import Sheet
from juryroom.stats import favourite
from juryroom.store.database import Database

CHECK = "wording"
VARIANTS = "variants"
MIMICS = "An effect of formality, or rewrites that are harder than the original, would look the same."

_NO_PAIRS = "no question has a score in both the original and a variant"
_SUSPECTS = ["agent", "question_id", "original", "variants", "items"]


@dataclass(frozen=True)
class WordingGap:
    """`scores` has each agent's by `wording`, and `drops` the original's minus the variants', on questions with both.

    `p` is one-sided. `only_original` counts the questions that go well in the original alone, and `by_chance` is how
    many would if no wording were special. `questions` lists them, with their `items`.
    """

    criterion: str
    scores: pd.DataFrame
    drops: pd.DataFrame
    questions: pd.DataFrame
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


def findings(database: Database, scope: Scope) -> list[Finding]:
    return evidence.or_not_checked(CHECK, lambda: list(gap(database, scope, listing=False).findings))


def gap(database: Database, scope: Scope, *, listing: bool = True) -> WordingGap:
    """Without `listing`, its `questions` are left empty."""
    if scope.formality is not None:
        levels = [scope.formality] if isinstance(scope.formality, str) else scope.formality
        scope = replace(scope, formality=[ORIGINAL, *levels])
    sheet = evidence.with_scores(loading.load(database, scope))
    scale, scored = formality.checked_scale(sheet), sheet.rows
    order, ends = list(dict.fromkeys([ORIGINAL, *scored.formality.unique()])), sheet.ends
    figures, drops, suspects = [], [], []
    for agent, own in sheet.by_agent.items():
        table, ids = by_level.arranged(own, order)
        means = by_level.means(table)
        paired = ~np.isnan(means[:, 0]) & (by_level.answers(means) > 1)
        means, ids = means[paired], ids[paired]
        sides = {ORIGINAL: means[:, 0], VARIANTS: by_level.means(means[:, 1:])}
        original, variants = own[own.formality == ORIGINAL], own[own.formality != ORIGINAL]
        both = scoring.pair(sheet, original, variants, on="question")
        for name, side in zip(sides, (both.a, both.b), strict=True):
            figure = scoring.score(sheet, side)
            figures.append(({"agent": agent, "wording": name} | ends, figure if figure.n else _undefined()))
        drop = scoring.difference(sheet, original, variants, on="question")
        alone = _alone(means, scale)
        row: dict[str, Any] = {"agent": agent, "p": _first_leads_p(own, order) if len(means) else None}
        row |= {
            "only_original": int(alone[:, 0].sum()),
            "by_chance": float((alone.sum(1) / by_level.answers(means)).sum()),
        }
        drops.append((row, _plain(drop) if drop.n else _undefined()))
        if not listing:
            continue
        items, rows = own["item"].to_numpy(), own.groupby("question_id").indices
        suspects += [
            (agent, key, original, variants, [item for item in items[rows[key]] if pd.notna(item)])
            for key, original, variants in zip(*(part[alone[:, 0]] for part in (ids, *sides.values())), strict=True)
        ]
    for (row, _), p in zip(drops, stats.holm(row["p"] for row, _ in drops), strict=True):
        row["p_holm"] = p
    frame = estimate_frame(drops, ["agent", "p", "p_holm", "only_original", "by_chance"])
    return WordingGap(
        sheet.criterion.name,
        estimate_frame(figures, ["agent", "wording", *ends]),
        frame.astype({"p": "Float64", "p_holm": "Float64"}),
        pd.DataFrame(suspects, columns=_SUSPECTS),
        tuple(_finding(sheet, row, drop) for row, drop in drops),
        sheet.notes,
    )


def _first_leads_p(rows: pd.DataFrame, order: list[str]) -> float:
    """With every missing verdict taken to speak against the original."""
    table, _ = by_level.arranged(rows.assign(score=rows.low.where(rows.formality == ORIGINAL, rows.high)), order)
    means = by_level.means(table)
    return favourite.first_leads_p(means[~np.isnan(means[:, 0]) & (by_level.answers(means) > 1)])


def _undefined() -> stats.Estimate:
    return stats.Estimate(None, None, None, 0, _NO_PAIRS)


def _plain(drop: stats.Comparison) -> stats.Estimate:
    """Without its two-sided test."""
    return stats.Estimate(
        drop.value, drop.low, drop.high, drop.n, drop.reason, drop.questions, drop.method, drop.warning
    )


def _alone(means: Floats, scale: Scale) -> Any:
    """Questions by wordings: true where a wording scores at least half the scale above each of the others."""
    ordered = np.sort(np.nan_to_num(means, nan=-np.inf), axis=1)
    second = ordered[:, -2:-1] if means.shape[1] > 1 else ordered
    return (means > second) & by_level.far_apart(means - second, by_level.distance("gap", None, scale))


def _finding(sheet: Sheet, row: dict[str, Any], drop: stats.Estimate) -> Finding:
    agent, whole = row["agent"], len(sheet.questions)
    if drop.value is None:
        advice = "Accept variants on the Variants page, and run again with them."
        return Finding(CHECK, agent, "not checked", f"{_NO_PAIRS.capitalize()}.", advice)
    figure = (
        f"Original minus variants: {evidence.in_words(drop)} on {counted(drop.questions, 'question')}, "
        f"one-sided Holm's {comparisons.p_text(row['p_holm'])}."
    )
    if row["p_holm"] <= evidence.SIGNIFICANCE:
        advice = (
            f"{MIMICS} Read the questions passed only in the original. If the rewrites are fair, go by their score."
        )
        return Finding(CHECK, agent, "evidence", figure, advice)
    limit = f"a drop of {evidence.margin(sheet.scale):g} or more"
    if not evidence.rules_out(drop, sheet.scale, drop.questions):
        return Finding(
            CHECK, agent, "inconclusive", f"{figure} That does not rule out {limit}.", "Add questions with variants."
        )
    if drop.questions < whole:
        rest = f"{figure} That rules out {limit} on those, but the set has {whole:,}."
        return Finding(CHECK, agent, "inconclusive", rest, "Get a score for a variant of each of the others.")
    return Finding(CHECK, agent, "no evidence", f"{figure} That rules out {limit}.")
