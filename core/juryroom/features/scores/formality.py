"""Whether an agent's score depends on how formally the questions are worded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.defaults import LEAST_SHARE
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.records import ORIGINAL
from juryroom.domain.scales import PASS_FAIL, Scale
from juryroom.errors import JuryroomError, counted
from juryroom.features.scores import by_level, comparisons, findings, scoring, tables
from juryroom.features.scores.sheet import PEOPLE, Sheet
from juryroom.stats.arrays import Floats
from juryroom.stats.clustered import compare_means

_NO_VARIANT = "no question has a score in both the original and another wording"
_NO_REPEATS = "no wording was answered twice; run again with 2 repeats"


@dataclass(frozen=True)
class Formality:
    """Frames of estimates by `agent`, and all but `worst` by `level`.

    `differences` is the level minus the original, on the questions that have both. `flips` is the share of questions
    whose scores lie at least `gap` apart `between` two wordings, and between two repeats of one; `excess` is the first
    minus the second. `worst` is the mean of each question's lowest score `over` the original alone, all levels, or as
    many repeats of the original. `findings` has a `finding` and a `sentence` for each agent.
    """

    criterion: str
    gap: float
    margin: float
    scores: pd.DataFrame
    differences: pd.DataFrame
    flips: pd.DataFrame
    excess: pd.DataFrame
    worst: pd.DataFrame
    findings: pd.DataFrame
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _OverQuestions:
    """Figures from a value for each of the questions with these `ids`. NaN is left out."""

    sheet: Sheet
    ids: pd.Index
    floor: float | None

    def share(self, values: Floats, if_none: str) -> stats.Estimate:
        return self._mean(values, PASS_FAIL, None, if_none)

    def score(self, values: Floats, if_none: str) -> stats.Estimate:
        return self._mean(values, self.sheet.scale, self.floor, if_none)

    def excess(self, between: Floats, within: Floats) -> stats.Comparison:
        clusters = self.sheet.verdicts.clusters
        found = compare_means(between, within, np.arange(len(between)), clusters.units(self.ids))
        return clusters.described(found, self.ids[~np.isnan(within)]) if found.n else replace(found, reason=_NO_REPEATS)

    def _mean(self, values: Floats, scale: Scale, floor: float | None, if_none: str) -> stats.Estimate:
        clusters = self.sheet.verdicts.clusters
        found = scoring.summary(values, np.arange(len(values)), scale, clusters=clusters.units(self.ids), floor=floor)
        return clusters.described(found, self.ids[~np.isnan(values)]) if found.n else replace(found, reason=if_none)


def formality(sheet: Sheet, levels: Sequence[str], gap: float | None, margin: float | None) -> Formality:
    scale = checked_scale(sheet)
    gap, margin = by_level.distance("gap", gap, scale), by_level.distance("margin", margin, scale)
    order = tables.level_order(levels, [ORIGINAL, *sheet.rows.formality.unique()])
    couples, changes, flips, excess, worst, notes = [], [], {}, [], [], list(sheet.notes)
    for agent, own in sheet.by_agent.items():
        table, ids = by_level.arranged(own, order)
        over = _OverQuestions(sheet, ids, sheet.floor(own))
        unruled = by_level.arranged(own.assign(score=own.judged.fillna(own.score)), order)[0]
        by_rulings = not np.array_equal(table, unruled, equal_nan=True) and sheet.agents[agent].basis != PEOPLE
        original, asked = table[:, 0], dict(iter(own.groupby("formality")))
        for place, level in enumerate(order):
            if level == ORIGINAL or level not in asked:
                continue
            change = scoring.difference(sheet, asked[level], asked.get(ORIGINAL, own[:0]), on="question")
            change = change if change.n else replace(change, reason=_NO_VARIANT)
            couples.append((agent, level))
            changes.append(change)
            between, within = _flip_shares(original, table[:, place], gap)
            flips[agent, level] = over.share(between, _NO_VARIANT), over.share(within, _NO_REPEATS)
            excess.append(over.excess(between, within))
            if by_rulings and excess[-1].value is not None:
                without = over.excess(*_flip_shares(unruled[:, 0], unruled[:, place], gap))
                excess[-1] = scoring.in_every_case(excess[-1], [without])
            if 0 < change.questions < LEAST_SHARE * len(table):
                notes.append(
                    f"{agent}, {level}: {change.questions:,} of its {counted(len(table), 'question')} have a score "
                    "both here and in the original. Go by the paired difference, not by the scores of the two levels."
                )
        worst += [({"agent": agent, "over": name}, figure) for name, figure in _worst_cases(table, over).items()]

    # One family, so that the chance of any false finding is 5% however many agents and levels are in view.
    tests, said = comparisons.family(couples * 2, [*changes, *excess]), []
    for agent in sheet.by_agent:
        own_tests = zip(tests, tests[len(couples) :], flips.values(), strict=False)
        wordings = [findings.Level(one, more, *both) for one, more, both in own_tests if one.a == agent]
        said.append((agent, *findings.finding(agent, wordings, margin, np.ptp(scale.bounds))))
    frame = comparisons.as_frame(tests).rename(columns={"a": "agent", "b": "level"})
    frame = frame.drop(columns=["a_better", "b_better"])
    shares = [
        ({"agent": agent, "level": level, "between": between}, share)
        for (agent, level), both in flips.items()
        for between, share in zip(("wordings", "repeats"), both, strict=True)
    ]
    return Formality(
        sheet.criterion.name,
        gap,
        margin,
        tables.scores([sheet], "formality", levels).rename(columns={"group": "level"}).drop(columns="criterion"),
        frame[: len(couples)],
        estimate_frame(shares, ["agent", "level", "between"]),
        frame[len(couples) :].reset_index(drop=True),
        estimate_frame(worst, ["agent", "over"]),
        pd.DataFrame(said, columns=["agent", "finding", "sentence"]),
        tuple(notes),
    )


def checked_scale(sheet: Sheet) -> Scale:
    if (scale := sheet.scale).kind in ("nominal", "pairwise"):
        raise JuryroomError(
            f"Formality needs a score for each answer, and {sheet.criterion.name} is {scale.kind}. "
            "Choose a pass/fail, ordinal or numeric criterion."
        )
    return scale


def _flip_shares(original: Floats, variant: Floats, gap: float) -> tuple[Floats, Floats]:
    """For each question that has both wordings: between them, and between the repeats of either."""
    between = by_level.flips_between(original, variant, gap)
    within = by_level.means(np.column_stack([by_level.flips_within(side, gap) for side in (original, variant)]))
    return between, np.where(np.isnan(between), np.nan, within)


def _worst_cases(table: Floats, over: _OverQuestions) -> dict[str, stats.Estimate]:
    levels = (by_level.answers(table) > 0).sum(axis=1)
    kept = (levels > 1) & (by_level.answers(table[:, 0]) > 0)
    if not kept.any():
        return dict.fromkeys([ORIGINAL, "levels", "repeats"], stats.Estimate(None, None, None, 0, _NO_VARIANT))
    table, levels, over = table[kept], levels[kept], replace(over, ids=over.ids[kept])
    by_chance = by_level.worst_of_repeats(table[:, 0], levels)
    if np.isfinite(by_chance).mean() < LEAST_SHARE:
        by_chance[:] = np.nan
    too_few = f"it takes as many repeats as wordings; run again with {levels.max()} repeats"
    return {
        ORIGINAL: over.score(by_level.means(table[:, 0]), _NO_VARIANT),
        "levels": over.score(by_level.worst_of_levels(table), _NO_VARIANT),
        "repeats": over.score(by_chance, too_few),
    }
