"""Agents' scores, from each item's final verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from juryroom.analysis.estimates import estimate_frame
from juryroom.analysis.panel import Panel
from juryroom.errors import JuryroomError, listed
from juryroom.records import ORIGINAL, without_repeat
from juryroom.scales import Scale, fold
from juryroom.stats import Estimate, mean_score

GROUPINGS = ("criterion", "tag", "formality", "rater")

_LEAST_SHARE_OF_QUESTIONS = 0.9
_COLUMNS = ["criterion", "agent", "group", "ruled", "unscored", "failed_calls", "lowest", "highest"]


def final_scores(panel: Panel) -> NDArray[np.float64]:
    """The ruling; else the people's verdict; else the other raters'. NaN where they tie or give none.

    Several verdicts give their mean on a graded scale, and otherwise the one with most votes.
    """
    weights = _weights(panel)
    scale = panel.criterion.scale
    if scale.graded:
        total = weights.sum(axis=1)
        summed = (weights * np.nan_to_num(panel.numbers)).sum(axis=1)
        combined = np.divide(summed, total, out=np.full(len(total), np.nan), where=total > 0)
    else:
        points = np.array([scale.number(value) for value in scale.values])
        counts = np.stack([(weights * (panel.numbers == point)).sum(axis=1) for point in points], axis=1).round(9)
        alone = (counts == counts.max(axis=1, keepdims=True)).sum(axis=1) == 1
        combined = np.where(alone, points[counts.argmax(axis=1)], np.nan)
    rulings = panel.rulings
    return np.where(np.isnan(rulings), combined, rulings)


def _weights(panel: Panel) -> NDArray[np.float64]:
    """Items by raters: how much each verdict counts towards the item's score.

    A judge has one vote. It goes to the newest version that gave a verdict, split evenly among its repeats.
    """
    rated = ~np.isnan(panel.numbers)
    human = (panel.raters.kind == "human").to_numpy(dtype=bool)
    rated &= human | ~(rated & human).any(axis=1, keepdims=True)
    judges: dict[str, dict[str, list[int]]] = {}
    for column, (key, name) in enumerate(zip(panel.raters.key, panel.raters.name, strict=True)):
        judges.setdefault(key, {}).setdefault(without_repeat(name), []).append(column)
    weights = np.zeros(rated.shape)
    for versions in judges.values():
        voted = np.zeros((len(rated), 1), dtype=bool)
        for repeats in reversed(versions.values()):
            own = rated[:, repeats] & ~voted
            weights[:, repeats] = own / np.maximum(own.sum(axis=1, keepdims=True), 1)
            voted |= own.any(axis=1, keepdims=True)
    return weights


def _unlike(panel: Panel) -> dict[str, str]:
    """A warning for each agent that met other raters, or far fewer questions, than the agents together."""
    items, counting = panel.items, _weights(panel) > 0
    questions = items.question_id.nunique()
    warnings = {}
    for agent in pd.concat([items.agent, items.other_agent.dropna()]).unique():
        own = ((items.agent == agent) | (items.other_agent == agent)).to_numpy(dtype=bool)
        absent = panel.raters.name[counting.any(axis=0) & ~counting[own].any(axis=0)]
        answered = items.question_id[own].nunique()
        reasons = [f"its score does not rest on {listed(absent)}, as another's does"] if len(absent) else []
        if answered < _LEAST_SHARE_OF_QUESTIONS * questions:
            reasons.append(f"it has rated answers to {answered:,} of the {questions:,} questions")
        if reasons and counting[own].any():
            warnings[agent] = f"compare with care: {' and '.join(reasons)}"
    return warnings


def scores(panels: Sequence[Panel], by: str, failed_calls: dict[str, int], levels: Sequence[str]) -> pd.DataFrame:
    if by not in GROUPINGS:
        raise JuryroomError(f"Scores can be split by {listed(GROUPINGS)}.")
    rows = []
    for panel in panels:
        scale = panel.criterion.scale
        groups = [*_groups(panel, by)]
        if not groups:
            continue
        unlike = {} if by == "rater" else _unlike(panel)
        scored = pd.concat(groups, ignore_index=True)
        if by == "formality":
            # In the set's order, whichever level was answered first; one that has since been removed comes last.
            places = {level: place for place, level in enumerate([ORIGINAL, *levels])}
            scored = scored.sort_values("group", key=lambda names: names.map(places), kind="stable")
        for (agent, group), items in scored.groupby(["agent", "group"], sort=False):
            labels = {"criterion": panel.criterion.name, "agent": agent, "group": group}
            counts = {"ruled": int(items.ruled.sum()), "unscored": int(items.score.isna().sum())}
            ends = {"failed_calls": failed_calls.get(agent, 0), "lowest": scale.bounds[0], "highest": scale.bounds[1]}
            mean = _mean(items, scale)
            rows.append((labels | counts | ends, replace(mean, warning=unlike.get(agent, mean.warning))))
    return estimate_frame(rows, _COLUMNS)


def _groups(panel: Panel, by: str) -> Iterator[pd.DataFrame]:
    """Rows of agent, group, question and score. A pair gives each of its agents their share of the win."""
    items = panel.items
    if by == "rater":
        parts = [
            items.assign(group=name, score=panel.numbers[:, i], ruled=False)[panel.asked[:, i]]
            for i, name in enumerate(panel.raters.name)
        ]
    else:
        group = {"criterion": panel.criterion.name, "tag": items.tags, "formality": items.formality}[by]
        scored = items.assign(group=group, score=final_scores(panel), ruled=items.ruling.notna())
        spread = scored[panel.asked.any(axis=1) | scored.ruled].explode("group").dropna(subset="group")
        # Physics and physics are one tag, under its first spelling.
        spellings = spread.group.unique()
        first = {fold(spelling): spelling for spelling in reversed(spellings)}
        spread["group"] = spread.group.map({spelling: first[fold(spelling)] for spelling in spellings})
        parts = [spread.drop_duplicates(["item", "group"])]
    for part in parts:
        if panel.criterion.scale.kind == "pairwise":
            contests = part[part.agent != part.other_agent]
            yield contests
            yield contests.assign(agent=contests.other_agent, score=1 - contests.score)
        else:
            yield part


def _mean(items: pd.DataFrame, scale: Scale) -> Estimate:
    if scale.kind == "nominal":
        return Estimate(None, None, None, int(items.score.notna().sum()), "categories with no order have no mean")
    mean = mean_score(items.score.to_numpy(), rate=not scale.graded, questions=items.question_id.to_numpy())
    if mean.low is None or mean.high is None:
        return mean
    return replace(mean, low=max(mean.low, scale.bounds[0]), high=min(mean.high, scale.bounds[1]))
