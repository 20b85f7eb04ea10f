"""Agents' scores, from each item's final verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from juryroom.analysis.estimates import estimate_frame
from juryroom.analysis.panel import Panel
from juryroom.errors import JuryroomError, listed
from juryroom.scales import Scale
from juryroom.stats import Estimate, mean_score

GROUPINGS = ("criterion", "tag", "formality", "rater")

_COLUMNS = ["criterion", "agent", "group", "ruled", "unscored", "failed_calls", "lowest", "highest"]


def final_scores(panel: Panel) -> NDArray[np.float64]:
    """The ruling; else the people's verdict; else the other raters'. NaN where they tie or give none.

    Several verdicts give their mean on a graded scale, and otherwise the one with most votes.
    """
    human = (panel.raters.kind == "human").to_numpy()
    by_people = (~np.isnan(panel.numbers) & human).any(axis=1, keepdims=True)
    votes = np.where(by_people & ~human, np.nan, panel.numbers)
    scale = panel.criterion.scale
    if scale.graded:
        combined = pd.DataFrame(votes).mean(axis=1).to_numpy()
    else:
        points = np.array([scale.number(value) for value in scale.values])
        counts = np.stack([(votes == point).sum(axis=1) for point in points], axis=1)
        alone = (counts == counts.max(axis=1, keepdims=True)).sum(axis=1) == 1
        combined = np.where(alone, points[counts.argmax(axis=1)], np.nan)
    rulings = panel.rulings
    return np.where(np.isnan(rulings), combined, rulings)


def scores(panels: Sequence[Panel], by: str, failed_calls: dict[str, int]) -> pd.DataFrame:
    if by not in GROUPINGS:
        raise JuryroomError(f"Scores can be split by {listed(GROUPINGS)}.")
    rows = []
    for panel in panels:
        scale = panel.criterion.scale
        groups = [*_groups(panel, by)]
        if not groups:
            continue
        for (agent, group), items in pd.concat(groups).groupby(["agent", "group"], sort=False):
            labels = {"criterion": panel.criterion.name, "agent": agent, "group": group}
            counts = {"ruled": int(items.ruled.sum()), "unscored": int(items.score.isna().sum())}
            ends = {"failed_calls": failed_calls.get(agent, 0), "lowest": scale.bounds[0], "highest": scale.bounds[1]}
            rows.append((labels | counts | ends, _mean(items, scale)))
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
        parts = [scored[panel.asked.any(axis=1) | scored.ruled].explode("group").dropna(subset="group")]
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
