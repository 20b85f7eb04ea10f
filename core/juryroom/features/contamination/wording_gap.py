"""Whether an agent does better on the original wording, which it may have seen, than on the accepted variants."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.findings import Finding
from juryroom.domain.records import ORIGINAL
from juryroom.domain.scales import Scale
from juryroom.domain.scope import Scope
from juryroom.errors import counted
from juryroom.features.contamination import safer_scores
from juryroom.features.scores import by_level, comparisons, formality, rated_items, scoring
from juryroom.features.scores.sheet import Sheet
from juryroom.stats import first_leads, holm
from juryroom.stats.arrays import Floats, Mask
from juryroom.store.database import Database

CHECK = "wording"
VARIANTS = "variants"
MIMICS = "An effect of formality, or rewrites that are harder than the original, would look the same."

_NO_PAIRS = "no question has a score in both the original and a variant"
_UNDEFINED = Estimate(None, None, None, 0, _NO_PAIRS)


@dataclass(frozen=True)
class WordingGap:
    """`scores` has each agent's on each `wording`, and `drops` is original minus variants, on questions with both.

    `p` is one-sided. `only_original` counts the questions answered well only in the original, and `by_chance` is how
    many would be if no wording were special. `questions` lists them, with their `items`.
    """

    criterion: str
    scores: pd.DataFrame
    drops: pd.DataFrame
    questions: pd.DataFrame
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Drop:
    """One agent's score on the originals minus that on the variants, with its one-sided p before and after Holm."""

    agent: str
    estimate: Estimate
    p: float | None
    p_holm: float | None
    finding: Finding


def findings(database: Database, scope: Scope) -> list[Finding]:
    return safer_scores.or_not_checked(CHECK, lambda: [one.finding for one in _drops(_load(database, scope))])


def gap(database: Database, scope: Scope) -> WordingGap:
    sheet = _load(database, scope)
    drops, figures, rows, suspects = _drops(sheet), [], [], []
    for drop, (agent, own) in zip(drops, sheet.by_agent.items(), strict=True):
        both = scoring.pair(sheet, own[own.formality == ORIGINAL], own[own.formality != ORIGINAL], on="question")
        for name, side in ((ORIGINAL, both.a), (VARIANTS, both.b)):
            figure = scoring.score(sheet, side)
            figures.append(({"agent": agent, "wording": name} | sheet.ends, figure if figure.n else _UNDEFINED))
        means, ids = _paired_means(own, sheet)
        ahead = _far_ahead(means, sheet.scale)
        only_original, by_chance = ahead[:, 0], float((ahead.sum(1) / by_level.answers(means)).sum())
        rows.append((vars(drop) | {"only_original": int(only_original.sum()), "by_chance": by_chance}, drop.estimate))
        items = rated_items.by_question(sheet, own)
        chosen = ids[only_original], means[only_original, 0], by_level.means(means[only_original, 1:])
        suspects += [
            (agent, key, original, variants, items.get(key, []))
            for key, original, variants in zip(*chosen, strict=True)
        ]
    dtypes = {"p": "Float64", "p_holm": "Float64"}
    return WordingGap(
        sheet.criterion.name,
        estimate_frame(figures, ["agent", "wording", *sheet.ends]),
        estimate_frame(rows, ["agent", "p", "p_holm", "only_original", "by_chance"], dtypes),
        pd.DataFrame(suspects, columns=["agent", "question_id", "original", "variants", "items"]),
        tuple(drop.finding for drop in drops),
        sheet.notes,
    )


def _load(database: Database, scope: Scope) -> Sheet:
    """The original wording stays in view whichever levels the scope names."""
    if scope.formality is not None:
        levels = [scope.formality] if isinstance(scope.formality, str) else scope.formality
        scope = replace(scope, formality=[ORIGINAL, *levels])
    sheet = safer_scores.load_scores(database, scope)
    formality.checked_scale(sheet)
    return sheet


def _drops(sheet: Sheet) -> list[_Drop]:
    estimates, ps = [], []
    for own in sheet.by_agent.values():
        is_original, drop, p = own.formality == ORIGINAL, _UNDEFINED, None
        if not is_original.all():
            drop = scoring.difference(sheet, own[is_original], own[~is_original], on="question").plain()
            if len(_paired_means(own, sheet)[0]):
                # Every missing verdict is taken to speak against the original.
                worst_case = own.assign(score=own.low.where(is_original, own.high))
                p = first_leads.first_leads_p(_paired_means(worst_case, sheet)[0])
        estimates.append(drop if drop.n else _UNDEFINED)
        ps.append(p)
    each = zip(sheet.by_agent, estimates, ps, holm(ps), strict=True)
    return [_Drop(agent, drop, p, p_holm, _finding(sheet, agent, drop, p_holm)) for agent, drop, p, p_holm in each]


def _paired_means(rows: pd.DataFrame, sheet: Sheet) -> tuple[Floats, pd.Index]:
    """Mean scores by question and level, the original first, and the ids. Only questions with it and a variant."""
    table, ids = by_level.arranged(rows, list(dict.fromkeys([ORIGINAL, *sheet.rows.formality.unique()])))
    means = by_level.means(table)
    paired = ~np.isnan(means[:, 0]) & (by_level.answers(means) > 1)
    return means[paired], ids[paired]


def _far_ahead(means: Floats, scale: Scale) -> Mask:
    """For each question and wording, whether it scores at least half the scale above each of the other wordings."""
    ordered = np.sort(np.nan_to_num(means, nan=-np.inf), axis=1)
    second = ordered[:, -2:-1] if means.shape[1] > 1 else ordered
    return (means > second) & by_level.far_apart(means - second, by_level.distance("gap", None, scale))


def _finding(sheet: Sheet, agent: str, drop: Estimate, p_holm: float | None) -> Finding:
    if drop.value is None or p_holm is None:
        advice = "Accept variants on the Variants page, and run again with them."
        return Finding(CHECK, agent, "not checked", f"{_NO_PAIRS.capitalize()}.", advice)
    figure = (
        f"Original minus variants: {drop.as_text('+z.3f', named=True, why=False)} on "
        f"{counted(drop.questions, 'question')}, one-sided Holm's {comparisons.p_text(p_holm)}."
    )
    if p_holm <= safer_scores.SIGNIFICANCE:
        advice = "Read the questions passed only in the original. If the rewrites are fair, go by their score."
        return Finding(CHECK, agent, "evidence", figure, f"{MIMICS} {advice}")
    limit = f"a drop of {safer_scores.margin(sheet.scale):g} or more"
    if not safer_scores.rules_out(drop, sheet.scale, drop.questions):
        advice = "Add questions with variants."
        return Finding(CHECK, agent, "inconclusive", f"{figure} That does not rule out {limit}.", advice)
    if drop.questions < (whole := len(sheet.questions)):
        rest = f"{figure} That rules out {limit} on those, but the set has {whole:,}."
        return Finding(CHECK, agent, "inconclusive", rest, "Get a score for a variant of each of the others.")
    return Finding(CHECK, agent, "no evidence", f"{figure} That rules out {limit}.")
