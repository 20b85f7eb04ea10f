"""Whether an agent does better on the original wording, which it may have seen, than on the accepted variants."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.analysis import comparisons, formality, scores, wordings
from juryroom.analysis.estimates import estimate_frame
from juryroom.analysis.findings import OTHER_RATERS
from juryroom.analysis.pairing import Pairs
from juryroom.analysis.panel import Scope
from juryroom.analysis.wordings import Floats
from juryroom.contamination import viewed
from juryroom.contamination.viewed import Viewed
from juryroom.errors import counted
from juryroom.findings import Finding
from juryroom.records import ORIGINAL
from juryroom.scales import Scale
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
    return viewed.or_not_checked(CHECK, lambda: list(gap(database, scope, listing=False).findings))


def gap(database: Database, scope: Scope, *, listing: bool = True) -> WordingGap:
    """Without `listing`, its `questions` are left empty."""
    if scope.formality is not None:
        levels = [scope.formality] if isinstance(scope.formality, str) else scope.formality
        scope = replace(scope, formality=[ORIGINAL, *levels])
    seen = viewed.load(database, scope)
    scale, scored = formality.checked_scale(seen.panel), scores.scored_items(seen.panel)
    order, shares = list(dict.fromkeys([ORIGINAL, *scored.formality.unique()])), scores.rater_shares(seen.panel)
    ends = dict(zip(("lowest", "highest"), scale.bounds, strict=True))
    figures, drops, suspects = [], [], []
    for agent, own in scored.groupby("agent", sort=False):
        table, ids = wordings.arranged(own, order)
        means = wordings.means(table)
        paired = ~np.isnan(means[:, 0]) & (wordings.answers(means) > 1)
        means, ids, place = means[paired], ids[paired], np.arange(paired.sum())
        sides = {ORIGINAL: means[:, 0], VARIANTS: wordings.means(means[:, 1:])}
        for name, values in sides.items():
            figure = scores.summary(values, place, scale)
            figures.append(({"agent": agent, "wording": name} | ends, figure if figure.n else _undefined()))
        drop = comparisons.difference(Pairs(sides[ORIGINAL], sides[VARIANTS], place), scale)
        if scores.other_raters(shares, own.index[own.formality == ORIGINAL], own.index[own.formality != ORIGINAL]):
            drop = replace(drop, warning=f"the variants were {OTHER_RATERS}")
        alone = _alone(means, scale)
        row = {"agent": agent, "p": favourite.first_leads_p(means) if len(means) else None}
        row |= {
            "only_original": int(alone[:, 0].sum()),
            "by_chance": float((alone.sum(1) / wordings.answers(means)).sum()),
        }
        drops.append((row, _plain(drop) if drop.n else _undefined()))
        if not listing:
            continue
        items, rows = own["item"].to_numpy(), own.groupby("question_id").indices
        suspects += [
            (agent, key, original, variants, items[rows[key]].tolist())
            for key, original, variants in zip(*(part[alone[:, 0]] for part in (ids, *sides.values())), strict=True)
        ]
    for (row, _), p in zip(drops, stats.holm(row["p"] for row, _ in drops), strict=True):
        row["p_holm"] = p
    frame = estimate_frame(drops, ["agent", "p", "p_holm", "only_original", "by_chance"])
    notes = scores.left_out(seen.panel, seen.failed_calls)
    if unscored := int(scored.score.isna().sum()):
        notes.append(f"Left out: {counted(unscored, 'item')} with no final score.")
    return WordingGap(
        seen.panel.criterion.name,
        estimate_frame(figures, ["agent", "wording", *ends]),
        frame.astype({"p": "Float64", "p_holm": "Float64"}),
        pd.DataFrame(suspects, columns=_SUSPECTS),
        tuple(_finding(seen, row, drop) for row, drop in drops),
        tuple(notes),
    )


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
    return (means > second) & wordings.far_apart(means - second, formality.distance("gap", None, scale))


def _finding(seen: Viewed, row: dict[str, Any], drop: stats.Estimate) -> Finding:
    agent, whole = row["agent"], len(seen.questions)
    if drop.value is None:
        advice = "Accept variants on the Variants page, and run again with them."
        return Finding(CHECK, agent, "not checked", f"{_NO_PAIRS.capitalize()}.", advice)
    figure = (
        f"Original minus variants: {viewed.in_words(drop)} on {counted(drop.questions, 'question')}, "
        f"one-sided Holm's {comparisons.p_text(row['p_holm'])}."
    )
    if OTHER_RATERS in (drop.warning or ""):
        advice = "Choose raters who rated every wording."
        return Finding(CHECK, agent, "inconclusive", f"{figure} But {drop.warning}.", advice)
    if row["p_holm"] <= viewed.SIGNIFICANCE:
        advice = (
            f"{MIMICS} Read the questions passed only in the original. If the rewrites are fair, go by their score."
        )
        return Finding(CHECK, agent, "evidence", figure, advice)
    limit = f"a drop of {viewed.margin(seen.scale):g} or more"
    if not viewed.rules_out(drop, seen.scale, drop.questions):
        return Finding(
            CHECK, agent, "inconclusive", f"{figure} That does not rule out {limit}.", "Add questions with variants."
        )
    if drop.questions < whole:
        rest = f"{figure} That rules out {limit} on those, but the set has {whole:,}."
        return Finding(CHECK, agent, "inconclusive", rest, "Get a score for a variant of each of the others.")
    return Finding(CHECK, agent, "no evidence", f"{figure} That rules out {limit}.")
