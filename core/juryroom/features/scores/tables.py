"""Scores as tables: the agents' by criterion, tag, formality or rater, and the raters' own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from juryroom import frames
from juryroom.defaults import LEAST_SHARE
from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.records import ORIGINAL
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed
from juryroom.features.ratings import subset
from juryroom.features.ratings.table import RatingTable
from juryroom.features.scores import checklists, judges, metrics, scoring
from juryroom.features.scores.sheet import COUNTS, Score, Sheet

GROUPINGS = ("criterion", "tag", "formality", "rater")

COLUMNS = ["criterion", "agent", "group", "basis", "panel", "labels", *COUNTS, "lowest", "highest"]
TYPES = {"labels": "Int64"}

_OF_GRADED = {"median": "Median", "p10": "10th percentile", "p90": "90th percentile", "sd": "Spread (SD)"}
_USUAL_TRIES = (2, 3, 4, 5, 8, 10, 16, 32, 64, 100)


class Rater(NamedTuple):
    name: str
    kind: str
    picked: bool


def scores(
    sheets: Sequence[Sheet], by: str, levels: Sequence[str], metric: str | metrics.Function = "mean"
) -> pd.DataFrame:
    if by not in GROUPINGS:
        raise JuryroomError(f"Scores can be split by {listed(GROUPINGS)}.")
    frame = estimate_frame([row for sheet in sheets for row in score_rows(sheet, by, levels, metric)], COLUMNS, TYPES)
    measure = metrics.chosen(metric, sheets[0].scale) if sheets else metrics.MEAN
    return frame if measure.is_mean else frame.assign(metric=measure.name)


def score_rows(
    whole: Sheet, by: str, levels: Sequence[str], metric: str | metrics.Function = "mean"
) -> Iterator[tuple[dict[str, object], Score]]:
    measure = metrics.chosen(metric, whole.scale)
    ends = dict(zip(("lowest", "highest"), measure.ends or whole.scale.bounds, strict=True))
    partial = {} if by == "rater" else coverage(whole)
    for sheet, agent, group, own in _groups(whole, by, levels):
        figure = scoring.score(sheet, own, measure)
        names = [group] if by == "rater" else sheet.panel(agent, figure.basis)
        about = {"criterion": sheet.criterion.name, "agent": agent, "group": group, "panel": names}
        warning = "; ".join(filter(None, [partial.get(agent), figure.warning])) or None
        yield {**about, **sheet.counts(own, figure.basis), **ends}, replace(figure, warning=warning)


def title(sheet: Sheet) -> str:
    """What an agent's mean score is called."""
    if sheet.criterion.is_failure_mode:
        return "Share with the failure"
    if sheet.points is not None:
        return "Checklist score"
    return {"pass/fail": "Pass rate", "pairwise": "Share of wins"}.get(sheet.scale.kind, "Score")


def usual_metrics(sheet: Sheet) -> dict[str, str]:
    if sheet.scale.kind in ("nominal", "pairwise"):
        return {"mean": title(sheet)}
    found = {"mean": "Mean" if sheet.criterion.scale.graded else title(sheet)}
    if sheet.scale.graded:
        found |= _OF_GRADED
    most = max((np.bincount(own.cell).max() for own in sheet.by_agent.values()), default=0)
    if sheet.scale.bounds == (0, 1):
        counts = sorted({count for count in (*_USUAL_TRIES, most) if 1 < count <= min(most, metrics.MOST_TRIES)})
        found |= {f"pass^{count}": f"pass^{count}: all {count} tries pass" for count in counts}
        found |= {f"pass@{count}": f"pass@{count}: any of {count} passes" for count in counts}
    return found


def coverage(sheet: Sheet) -> dict[str, str]:
    """A warning for each agent that was asked far fewer questions, or wordings, than the agents together."""
    if len(sheet.by_agent) < 2:
        return {}
    units = {"questions": "question"} | ({} if sheet.scale.kind == "pairwise" else {"wordings": "cell"})
    warnings: dict[str, str] = {}
    for unit, column in units.items():
        total = np.count_nonzero(np.bincount(sheet.rows[column]))
        for agent, own in sheet.by_agent.items():
            if (asked := np.count_nonzero(np.bincount(own[column]))) < LEAST_SHARE * total:
                warnings.setdefault(agent, f"it has rated answers to only {asked:,} of the {total:,} {unit}")
    return warnings


def panel(sheet: Sheet) -> pd.DataFrame:
    """A row for each judge. One that could vote and has gaps has answers `to_rate`."""
    voting = {name for agent, own in sheet.agents.items() for name in sheet.panel(agent, own.basis) or own.panel}
    answers = sheet.rows[sheet.rows.place >= 0].drop_duplicates("place")
    (items, owner, _), rows = sheet.items(answers), []
    judgeable = ~answers.no_passages.to_numpy()
    for judge in sheet.candidates.judges:
        given = np.append(sheet.verdicts.asked[:, judge.columns].any(axis=1), False)[items.place]
        left = int(checklists.any_of(~given, owner)[judgeable].sum()) + len(sheet.unrated)
        why = "" if judge.name in voting else judge.no_vote or judges.INCOMPLETE
        choosable = judge.no_vote not in (judges.SUPERSEDED, judges.ARCHIVED)
        to_rate = left if judge.name in voting or not judge.no_vote else 0
        rows.append((judge.name, judge.name in voting, why, to_rate, choosable, sheet.candidates.chosen))
    return pd.DataFrame(rows, columns=["judge", "votes", "why", "to_rate", "choosable", "chosen"])


def rater_scores(
    tables: Sequence[RatingTable], by: str, levels: Sequence[str], sheet_of: Callable[[str], Sheet]
) -> pd.DataFrame:
    """The mean of each rater's own verdicts, over all the agents. A checklist's is of the answers in its sheet."""
    if by not in GROUPINGS[:-1]:
        raise JuryroomError(f"The raters' scores can be split by {listed(GROUPINGS[:-1])}.")
    rows: list[tuple[dict[str, object], Estimate]] = []
    for table in tables:
        subset.refuse_many(table)
        scale = table.criterion.scale
        ends = dict(zip(("lowest", "highest"), scale.bounds, strict=True))
        total, sheet = (
            int(table.asked.any(axis=1).sum()),
            sheet_of(table.criterion.name) if table.is_checklist else None,
        )
        for column, rater in enumerate(frames.rows(table.raters, Rater)):
            own = table.items.assign(score=table.numbers[:, column])[table.asked[:, column]]
            rated, warning = int(own.score.notna().sum()), None
            if rater.picked or rated < LEAST_SHARE * total:
                how = ", which were picked" if rater.picked else ""
                warning = f"compare with care: it has verdicts on {rated:,} of the {total:,} items{how}"
            if alone := sheet and sheet.by_raters([sheet.verdicts.column(rater.name)]):
                own = alone.rows[alone.rows.place >= 0]
            for group, items in _grouped(own, table.criterion.name, by, levels).groupby("group", sort=False):
                figure = scoring.score(alone, items) if alone else _mean_verdict(table, items)
                if scale.kind == "pairwise":
                    figure = Estimate(None, None, None, figure.n, "a rater of pairs gives no score of its own")
                labels = {"criterion": table.criterion.name, "rater": rater.name, "kind": rater.kind, "group": group}
                unscored = {"unscored": int(items.score.isna().sum())}
                rows.append(({**labels, **unscored, **ends}, replace(figure, warning=warning or figure.warning)))
    return estimate_frame(rows, ["criterion", "rater", "kind", "group", "unscored", "lowest", "highest"])


def _mean_verdict(table: RatingTable, items: pd.DataFrame) -> Estimate:
    keys, scale = items.question_id, table.criterion.scale
    found = scoring.summary(items.score.to_numpy(), pd.factorize(keys)[0], scale, clusters=table.clusters.units(keys))
    return table.clusters.described(found, keys[items.score.notna()])


def level_order(levels: Sequence[str], present: Sequence[str]) -> list[str]:
    """In the set's order, whichever level was answered first; one that has since been removed comes last."""
    return [level for level in dict.fromkeys([ORIGINAL, *levels, *present]) if level in present]


def _groups(sheet: Sheet, by: str, levels: Sequence[str]) -> Iterator[tuple[Sheet, str, str, pd.DataFrame]]:
    """The rows of each agent and group, with the sheet that they are on."""
    if by == "criterion":
        yield from ((sheet, agent, sheet.criterion.name, own) for agent, own in sheet.by_agent.items())
    elif by == "rater":
        subset.refuse_many(sheet.verdicts)
        for column, name in enumerate(sheet.verdicts.raters.name):
            alone = sheet.by_raters([column])
            yield from ((alone, agent, name, own) for agent, own in alone.by_agent.items())
    else:
        rows = _grouped(sheet.rows, sheet.criterion.name, by, levels)
        for (agent, group), own in rows.groupby(["agent", "group"], sort=False):
            yield sheet, str(agent), str(group), own


def _grouped(rows: pd.DataFrame, criterion: str, by: str, levels: Sequence[str]) -> pd.DataFrame:
    """Each row once for each `group` that it is in."""
    if by == "criterion":
        return rows.assign(group=criterion)
    if by == "formality":
        places = {level: place for place, level in enumerate(level_order(levels, list(rows.formality.unique())))}
        return rows.assign(group=rows.formality).sort_values("group", key=lambda x: x.map(places), kind="stable")
    spread = rows.assign(group=rows.tags, row=rows.index).explode("group").dropna(subset="group")
    # Physics and physics are one tag, under its first spelling.
    spellings = spread.group.unique()
    first = {fold(spelling): spelling for spelling in reversed(spellings)}
    spread["group"] = spread.group.map({spelling: first[fold(spelling)] for spelling in spellings})
    return spread.drop_duplicates(["row", "group"])
