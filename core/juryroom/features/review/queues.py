"""Each queue's rule: which items it holds, and how pressing each one is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from juryroom.domain.scales import Scale
from juryroom.errors import JuryroomError, counted
from juryroom.features.ratings.bins import binned
from juryroom.features.ratings.table import RatingTable
from juryroom.features.scores import by_level
from juryroom.stats import packing
from juryroom.stats.arrays import Floats, Mask
from juryroom.stats.consensus import FEWEST_RATERS, dawid_skene

# The items held, and keys that sort them: highest first, the first key foremost.
Ranked = tuple[Mask, list[Floats]]

DEFAULT, LIKELIEST_WRONG, VARIANTS = "raters", "likeliest-wrong", "variants"


class CannotRankError(JuryroomError):
    """These ratings cannot fill the queue, which is not the same as finding nothing."""


@dataclass(frozen=True)
class Evidence:
    """`turned` is items by raters: true where the verdict on a pair changed with the order shown."""

    table: RatingTable
    turned: Mask | None = None
    suspect: str | None = None


@dataclass(frozen=True)
class Queue:
    """`order` finishes the words "Item 1 of 9, …"."""

    title: str
    order: str
    rank: Callable[[Evidence], Ranked]


def disagreement(table: RatingTable) -> Floats:
    """The mean distance between two raters, from 0 to 1. NaN where fewer than two gave a verdict."""
    scale = table.criterion.scale
    total, pairs = packing.gaps(table.numbers, ordered=scale.kind != "nominal")
    return _share(total if scale.kind == "nominal" else total / np.ptp(scale.bounds), pairs)


def missing(table: RatingTable) -> Floats:
    return np.asarray((table.asked & np.isnan(table.numbers)).sum(axis=1))


def _distance(a: Floats, b: Floats, scale: Scale) -> Floats:
    low, high = scale.bounds
    return np.asarray(np.sign(np.abs(a - b)) if scale.kind == "nominal" else np.abs(a - b) / (high - low))


def _share(total: Floats, count: Floats) -> Floats:
    # Rounded, so that floating-point noise cannot reorder items that are equally disputed.
    return np.asarray(np.divide(total, count, out=np.full(len(total), np.nan), where=count > 0).round(9))


def _raters_of_kind(table: RatingTable, *, people: bool, fewest: int) -> RatingTable:
    some = table.of_raters(table.people == people)
    if (found := int(some.asked.any(axis=0).sum())) < fewest:
        needed = counted(fewest, "judge") if not people else "1 person" if fewest == 1 else f"{fewest} people"
        raise CannotRankError(f"This queue needs verdicts from {needed}, and these items have {found or 'none'}.")
    return some


def _raters(evidence: Evidence) -> Ranked:
    table = evidence.table
    return table.disputed, [disagreement(table), missing(table)]


def _among(*, people: bool) -> Callable[[Evidence], Ranked]:
    def rank(evidence: Evidence) -> Ranked:
        apart = disagreement(_raters_of_kind(evidence.table, people=people, fewest=2))
        return apart > 0, [apart]

    return rank


def _likeliest_wrong(evidence: Evidence) -> Ranked:
    """A judge's versions and repeats err alike, so they enter the model as one rater."""
    table, scale = evidence.table, evidence.table.criterion.scale
    columns = [np.flatnonzero(table.judges == one).tolist() for one in np.unique(table.judges)]
    votes = np.array([table.of_raters(c).joint_verdicts if len(c) > 1 else table.numbers[:, c[0]] for c in columns])
    if (found := sum(not np.isnan(own).all() for own in votes)) < FEWEST_RATERS:
        raise CannotRankError(
            f"Telling which verdict is likeliest wrong takes {FEWEST_RATERS} raters, and these items have {found}. "
            "A judge's versions and repeats count as one."
        )
    if evidence.suspect is None:
        suspects = _raters_of_kind(table, people=False, fewest=1)
    else:
        suspects = table.of_raters([table.column(evidence.suspect)])
    verdict = suspects.joint_verdicts
    if scale.kind == "ordinal":
        # A mean of levels may lie between two.
        levels = np.array([scale.number(value) for value in scale.values])
        votes, verdict = _nearest(votes, levels), _nearest(verdict, levels)
    bins = binned(votes, scale)
    beliefs = dawid_skene(np.where(bins.places < 0, np.nan, bins.places), scale=range(len(bins.labels)))
    # Judges who tie have no joint verdict. The doubt is then the mean over their own verdicts.
    said = binned(np.where(np.isnan(verdict)[:, None], suspects.numbers, verdict[:, None]), scale).places
    others = np.take_along_axis(beliefs @ (1 - np.eye(len(bins.labels))), said, axis=1)
    doubt = _share(np.where(said < 0, 0, others).sum(axis=1), (said >= 0).sum(axis=1))
    apart = disagreement(table)
    return (apart > 0) & ~np.isnan(doubt), [doubt, apart]


def _nearest(scores: Floats, levels: Floats) -> Floats:
    found, known = scores.copy(), ~np.isnan(scores)
    found[known] = levels[np.abs(scores[known][:, None] - levels).argmin(axis=1)]
    return found


def _judge_against_person(evidence: Evidence) -> Ranked:
    """Against the people's majority; on a graded scale, above or below all of them."""
    people, judges = (_raters_of_kind(evidence.table, people=kind, fewest=1) for kind in (True, False))
    scale = people.criterion.scale
    theirs = people.joint_verdicts[:, None]
    if scale.graded:
        low, high = (end.reduce(people.numbers, axis=1, keepdims=True) for end in (np.fmin, np.fmax))
        theirs = np.clip(judges.numbers, low, high)
    gaps = _distance(judges.numbers, theirs, scale)
    apart = _share(np.nansum(gaps, axis=1), (~np.isnan(gaps)).sum(axis=1))
    return apart > 0, [apart]


def _variants(evidence: Evidence) -> Ranked:
    """All of an agent's answers to a question, side by side, if two in different wordings got different verdicts.

    Each point of a checklist stands alone.
    """
    items, scale = evidence.table.items, evidence.table.criterion.scale
    if items.formality.nunique() < 2:
        raise CannotRankError("This queue needs answers to two wordings of a question, and these items have one.")
    score, other = evidence.table.joint_verdicts, items.other_agent.fillna(items.agent)
    # The same two agents may stand either way round.
    swapped = (items.agent > other).to_numpy(dtype=bool)
    sides = [items.question_id, items.point, items.agent.mask(swapped, other), other.mask(swapped, items.agent)]
    group = items.groupby(sides, sort=False).ngroup().to_numpy()
    scored = pd.DataFrame({"group": group, "level": items.formality, "score": np.where(swapped, 1 - score, score)})
    levels = scored.dropna().groupby(["group", "level"]).score.agg(["min", "max", "mean"]).reset_index()
    both = levels.merge(levels, on="group").query("level_x != level_y")
    gap = by_level.distance("gap", None, scale) if scale.graded else 0.5
    both = both[by_level.far_apart((both.max_x - both.min_y).clip(lower=0).to_numpy(dtype=float), gap)]
    change = pd.Series(_distance(both.mean_x.to_numpy(), both.mean_y.to_numpy(), scale).round(9), both.group)
    widest = change.groupby(level=0).max().reindex(group).to_numpy(dtype=float)
    return ~np.isnan(widest), [widest, -group.astype(float)]


def _orders(evidence: Evidence) -> Ranked:
    if evidence.turned is None:
        raise CannotRankError("This queue needs pairs of answers that were shown to a judge in both orders.")
    return np.asarray(evidence.turned.any(axis=1)), [evidence.turned.sum(axis=1)]


def _no_verdict(evidence: Evidence) -> Ranked:
    count = missing(evidence.table)
    return count > 0, [count]


QUEUES = {
    DEFAULT: Queue("Any raters disagree", "worst first", _raters),
    "judges": Queue("Judges disagree", "worst first", _among(people=False)),
    LIKELIEST_WRONG: Queue("Likeliest wrong", "likeliest wrong first", _likeliest_wrong),
    "judge-person": Queue("Judge against person", "worst first", _judge_against_person),
    "people": Queue("People disagree", "worst first", _among(people=True)),
    VARIANTS: Queue("Flipped between wordings", "widest flip first", _variants),
    "orders": Queue("Flipped with the order", "most flips first", _orders),
    "no-verdict": Queue("No verdict", "most missing first", _no_verdict),
}
