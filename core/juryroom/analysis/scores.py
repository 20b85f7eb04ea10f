"""Agents' scores, from each item's final verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from juryroom.analysis import metrics
from juryroom.analysis.estimates import estimate_frame
from juryroom.analysis.panel import NO_ITEMS, Panel
from juryroom.errors import JuryroomError, counted, listed
from juryroom.records import ORIGINAL
from juryroom.scales import Scale, fold
from juryroom.stats import Estimate, bootstrap_ci, mean_score

GROUPINGS = ("criterion", "tag", "formality", "rater")
NO_MEAN = "categories with no order have no mean"

# A figure on less than this share of what another rests on is not comparable with it.
LEAST_SHARE = 0.9

_COLUMNS = ["criterion", "agent", "group", "ruled", "unscored", "failed_calls", "lowest", "highest"]


def final_scores(panel: Panel) -> NDArray[np.float64]:
    """The ruling; else the people's verdict; else the other raters'. NaN where they tie or give none."""
    rulings = panel.rulings
    return np.where(np.isnan(rulings), panel.joint_verdicts, rulings)


def scored_items(panel: Panel) -> pd.DataFrame:
    """The items that one of the panel's raters was given or that are ruled, each with its final `score`."""
    items = panel.items.assign(score=final_scores(panel), ruled=panel.items.ruling.notna())
    return items[panel.asked.any(axis=1) | items.ruled]


def among(panel: Panel, agents: set[str]) -> Panel:
    """Without the pairs that have an agent whose folded name is not given: only some of its games would count."""
    items = panel.items
    others = [
        name for name in pd.concat([items.agent, items.other_agent.dropna()]).unique() if fold(name) not in agents
    ]
    keep = ~(items.agent.isin(others) | items.other_agent.isin(others)).to_numpy(dtype=bool)
    tables = {name: getattr(panel, name)[keep] for name in ("values", "numbers", "asked")}
    return replace(panel, items=items[keep].reset_index(drop=True), **tables)


def for_each_agent(items: pd.DataFrame, scale: Scale, columns: Sequence[str] = ("score",)) -> pd.DataFrame:
    """A pair gives each of its agents a row, with their share of the win in `columns`."""
    if scale.kind != "pairwise":
        return items
    contests = items[items.agent != items.other_agent]
    shares = {name: 1 - contests[name] for name in columns}
    turned = contests.assign(agent=contests.other_agent, other_agent=contests.agent, **shares)
    return pd.concat([contests, turned], ignore_index=True)


def unlike(panel: Panel) -> dict[str, str]:
    """A warning for each agent that met other raters, or far fewer questions or wordings, than the agents together."""
    items, shares, scored = panel.items, rater_shares(panel), ~np.isnan(final_scores(panel))
    counting = shares > 0
    units = {
        "questions": pd.factorize(items.question_id)[0],
        "wordings": items.groupby(["question_id", "formality"]).ngroup().to_numpy(),
    }
    warnings = {}
    for agent in pd.concat([items.agent, items.other_agent.dropna()]).unique():
        own = ((items.agent == agent) | (items.other_agent == agent)).to_numpy(dtype=bool)
        absent = panel.raters.name[counting.any(axis=0) & ~counting[own].any(axis=0)]
        reasons = [f"its score does not rest on {listed(absent)}, as another's does"] if len(absent) else []
        if not reasons and other_raters(shares, items.index[own], items.index[~own]):
            reasons.append("it was partly scored by different raters than the others")
        for unit, codes in units.items():
            if (covered := np.count_nonzero(np.bincount(codes[own & scored]))) < LEAST_SHARE * (codes.max() + 1):
                reasons.append(f"it has rated answers to {covered:,} of the {codes.max() + 1:,} {unit}")
                break
        if reasons and counting[own].any():
            warnings[agent] = f"compare with care: {' and '.join(reasons)}"
    return warnings


def rater_shares(panel: Panel) -> NDArray[np.float64]:
    """Items by raters: each one's share of the item's joint verdict. An item with none has a row of NaN."""
    weights = panel.weights
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(np.divide(weights, totals, out=np.full_like(weights, np.nan), where=totals > 0))


def other_raters(shares: NDArray[np.float64], first: pd.Index, second: pd.Index) -> bool:
    """Whether two sets of items rest on such different raters that a gap between them may be the raters'."""
    scored = np.asarray(np.isfinite(shares).all(axis=1))
    sides = [np.asarray(rows)[scored[rows]] for rows in (first, second)]
    if not all(map(len, sides)):
        return False
    return bool(np.minimum(*(shares.T.take(rows, axis=1).mean(axis=1) for rows in sides)).sum() < LEAST_SHARE)


def failures(failed_calls: dict[str, int]) -> list[str]:
    return [f"Left out: {counted(n, 'failed call')} to {agent}." for agent, n in failed_calls.items() if n]


def left_out(panel: Panel, failed_calls: dict[str, int]) -> list[str]:
    """Notes on what no score counts."""
    notes = failures(failed_calls) + [NO_ITEMS] * panel.items.empty
    if panel.stale:
        notes.append(f"Left out: {counted(panel.stale, 'item')} whose question has since been edited or archived.")
    return notes


def scores(
    panels: Sequence[Panel],
    by: str,
    failed_calls: dict[str, int],
    levels: Sequence[str],
    metric: str | metrics.Function = "mean",
) -> pd.DataFrame:
    if by not in GROUPINGS:
        raise JuryroomError(f"Scores can be split by {listed(GROUPINGS)}.")
    rows = []
    for panel in panels:
        scale = panel.criterion.scale
        measure = metrics.chosen(metric, scale)
        parts = [*_own_verdicts(panel)] if by == "rater" else [_grouped(scored_items(panel), panel, by)]
        if not parts:
            continue
        warnings = {} if by == "rater" else unlike(panel)
        scored = pd.concat([for_each_agent(part, scale) for part in parts], ignore_index=True)
        ends = dict(zip(("lowest", "highest"), measure.ends or scale.bounds, strict=True))
        for (agent, group), items in _in_order(scored, by, levels).groupby(["agent", "group"], sort=False):
            labels = {"criterion": panel.criterion.name, "agent": agent, "group": group}
            counts = {"ruled": int(items.ruled.sum()), "unscored": int(items.score.isna().sum())}
            figure = summary(items.score.to_numpy(), items.question_id.to_numpy(), scale, measure)
            figure = replace(figure, warning=warnings.get(agent, figure.warning))
            rows.append((labels | counts | ends | {"failed_calls": failed_calls.get(agent, 0)}, figure))
    return estimate_frame(rows, _COLUMNS)


def rater_scores(panels: Sequence[Panel], by: str, levels: Sequence[str]) -> pd.DataFrame:
    """The mean of each rater's own verdicts, over all the agents."""
    if by not in GROUPINGS[:-1]:
        raise JuryroomError(f"The raters' scores can be split by {listed(GROUPINGS[:-1])}.")
    rows = []
    for panel in panels:
        scale = panel.criterion.scale
        ends = dict(zip(("lowest", "highest"), scale.bounds, strict=True))
        total = int(panel.asked.any(axis=1).sum())
        for rater, own in zip(panel.raters.itertuples(), _own_verdicts(panel), strict=True):
            rated, warning = int(own.score.notna().sum()), None
            if rater.picked or rated < LEAST_SHARE * total:
                how = ", which were picked" if rater.picked else ""
                warning = f"compare with care: it has verdicts on {rated:,} of the {total:,} items{how}"
            for group, items in _in_order(_grouped(own, panel, by), by, levels).groupby("group", sort=False):
                figure = summary(items.score.to_numpy(), items.question_id.to_numpy(), scale)
                if scale.kind == "pairwise":
                    figure = Estimate(None, None, None, figure.n, "a rater of pairs gives no score of its own")
                labels = {"criterion": panel.criterion.name, "rater": rater.name, "kind": rater.kind, "group": group}
                unscored = {"unscored": int(items.score.isna().sum())}
                rows.append((labels | unscored | ends, replace(figure, warning=warning or figure.warning)))
    return estimate_frame(rows, ["criterion", "rater", "kind", "group", "unscored", "lowest", "highest"])


def summary(
    values: NDArray[np.float64], questions: NDArray[np.generic], scale: Scale, metric: metrics.Metric = metrics.MEAN
) -> Estimate:
    """One figure for these scores, with an interval over questions. NaN is left out."""
    if scale.kind == "nominal":
        return Estimate(None, None, None, int((~np.isnan(values)).sum()), NO_MEAN)
    if metric.mark is not None:
        return mean_score(metric.reached(values), rate=True, questions=questions)
    if not metric.is_mean:
        return bootstrap_ci(values, metric.function, questions=questions)
    mean = mean_score(values, rate=not scale.graded, questions=questions)
    if mean.low is None or mean.high is None:
        return mean
    return replace(mean, low=max(mean.low, scale.bounds[0]), high=min(mean.high, scale.bounds[1]))


def level_order(levels: Sequence[str], present: Sequence[str]) -> list[str]:
    """In the set's order, whichever level was answered first; one that has since been removed comes last."""
    return [level for level in dict.fromkeys([ORIGINAL, *levels, *present]) if level in present]


def _in_order(scored: pd.DataFrame, by: str, levels: Sequence[str]) -> pd.DataFrame:
    if by != "formality":
        return scored
    places = {level: place for place, level in enumerate(level_order(levels, list(scored.group.unique())))}
    return scored.sort_values("group", key=lambda names: names.map(places), kind="stable")


def _own_verdicts(panel: Panel) -> Iterator[pd.DataFrame]:
    for i, name in enumerate(panel.raters.name):
        yield panel.items.assign(group=name, score=panel.numbers[:, i], ruled=False)[panel.asked[:, i]]


def _grouped(items: pd.DataFrame, panel: Panel, by: str) -> pd.DataFrame:
    """A row for each item and `group` that it is in."""
    if by != "tag":
        return items.assign(group=panel.criterion.name if by == "criterion" else items.formality)
    spread = items.assign(group=items.tags).explode("group").dropna(subset="group")
    # Physics and physics are one tag, under its first spelling.
    spellings = spread.group.unique()
    first = {fold(spelling): spelling for spelling in reversed(spellings)}
    spread["group"] = spread.group.map({spelling: first[fold(spelling)] for spelling in spellings})
    return spread.drop_duplicates(["item", "group"])
