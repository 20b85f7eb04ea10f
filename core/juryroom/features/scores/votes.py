"""Several raters' verdicts on an item, made into one score."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from juryroom.domain.scales import Scale
from juryroom.features.ratings.table import RatingTable
from juryroom.stats.arrays import Floats, Mask

# A sheet's columns for the votes of the panel alone.
JUDGED = ("judged", "judged_low", "judged_high")


class Votes(NamedTuple):
    """For each item: the `score` of the votes cast, and the `low` and `high` that the missing ones could make of it.

    All three are NaN if no voter was given the item.
    """

    score: Floats
    low: Floats
    high: Floats


def count(orders: Floats, asked: Mask, voters: Sequence[Sequence[int]], scale: Scale) -> Votes:
    """Each voter is a list of columns, a judge's repeats. It has one vote, split among them and the orders shown.

    The votes give their mean on a graded scale. Otherwise the value with most votes wins, and tied values share.
    """
    if orders.shape[2] == 1 and [len(columns) for columns in voters] == [1]:
        score, given = orders[:, voters[0][0], 0], asked[:, voters[0][0]]
        low, high = (np.where(given & np.isnan(score), end, score) for end in scale.bounds)
        return Votes(score.copy(), low, high)
    points = np.array([0.0] if scale.graded else [scale.number(value) for value in scale.values])
    tally, cast = np.zeros((len(points), len(asked))), np.zeros(len(asked))
    given = np.zeros(len(asked), dtype=bool)
    for columns in voters:
        repeats = asked[:, columns].sum(axis=1)
        given |= repeats > 0
        share = 1 / (np.maximum(repeats, 1) * orders.shape[2])
        for verdicts in (orders[:, column, order] for column in columns for order in range(orders.shape[2])):
            cast += share * ~np.isnan(verdicts)
            tally += share * (np.nan_to_num(verdicts) if scale.graded else verdicts == points[:, None])

    missing = (len(voters) - cast).round(9)
    score = np.full(len(asked), np.nan)
    voted, open_ = cast > 0, given & (missing > 0)
    score[voted] = tally[0, voted] / cast[voted] if scale.graded else _plurality(tally[:, voted], points)
    low, high = score.copy(), score.copy()
    if scale.graded:
        low[open_], high[open_] = ((tally[0] + missing * end)[open_] / len(voters) for end in scale.bounds)
    elif open_.any():
        outcomes = [_plurality(tally[:, open_] + missing[open_] * (points == x)[:, None], points) for x in points]
        low[open_], high[open_] = np.min(outcomes, axis=0), np.max(outcomes, axis=0)
    return Votes(score, low, high)


def of_people(orders: Floats, table: RatingTable, columns: Iterable[int]) -> Floats:
    """The score by the people in these columns. A person's skip is no missing vote."""
    return count(orders, ~np.isnan(table.numbers), [[column] for column in columns], table.criterion.scale).score


def _plurality(tally: Floats, points: Floats) -> Floats:
    wins = tally >= tally.max(axis=0, initial=0) - 1e-9
    return np.asarray(points @ wins / wins.sum(axis=0))
