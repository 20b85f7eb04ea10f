"""Two sets of a sheet's rows, matched up on what both were asked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from juryroom.features.scores.sheet import PEOPLE
from juryroom.stats import clustered
from juryroom.stats.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Side:
    """Of `every` row of one side, those `kept` have a counterpart. Rows with the same `key` pair up."""

    every: pd.DataFrame
    kept: Mask
    key: Ints

    def __getitem__(self, column: str) -> Floats:
        """Much quicker than a column of `rows`."""
        return np.asarray(self.every[column])[self.kept]

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.every if self.kept.all() else self.every[self.kept]


@dataclass(frozen=True)
class Paired:
    """`questions` and `clusters` have an entry for each key. The `basis` is None if no judge has rated both sides."""

    sides: tuple[Side, Side]
    questions: Ints
    clusters: Ints
    basis: str | None

    @property
    def a(self) -> pd.DataFrame:
        return self.sides[0].rows

    @property
    def b(self) -> pd.DataFrame:
        return self.sides[1].rows

    @cached_property
    def scores(self) -> tuple[Floats, Floats]:
        return self.sides[0]["score"], self.sides[1]["score"]

    def means(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        """For each key, each side's mean of these values of its rows, without NaN."""
        return means(self.sides[0].key, a, len(self.questions)), means(self.sides[1].key, b, len(self.questions))

    def by_unit(self) -> tuple[Floats, int]:
        """A row for each question or cluster that both have a score on, with each side's mean; and the questions."""
        cells = pd.DataFrame(np.column_stack(self.means(*self.scores)), [self.clusters, self.questions]).dropna()
        questions = cells.groupby(level=[0, 1], sort=False).mean()
        return questions.groupby(level=0, sort=False).mean().to_numpy(), len(questions)

    def by_cluster(self, values: Floats, known: Mask) -> Floats:
        """From a value for each `known` key, one for each cluster, such that their mean is the mean over questions."""
        return clustered.totals(values[known], self.questions[known], self.clusters[known])


def match(a: pd.DataFrame, b: pd.DataFrame, keys: list[Ints], usable: list[Mask], basis: str | None) -> Paired:
    """`keys` has, for each side, a number for each of its `usable` rows."""
    codes, distinct = pd.factorize(np.concatenate(keys))
    own = np.split(codes, [len(keys[0])])
    shared = (np.bincount(own[0], minlength=len(distinct)) > 0) & (np.bincount(own[1], minlength=len(distinct)) > 0)
    number, sides = np.cumsum(shared) - 1, []
    for rows, mask, key in zip((a, b), usable, own, strict=True):
        kept = mask.copy()
        kept[mask] = shared[key]
        sides.append(Side(rows, kept, number[key[shared[key]]]))
    first, second = sides
    asked, template = np.asarray(a.question)[first.kept], np.asarray(a.cluster)[first.kept]
    questions, clusters = np.zeros((2, shared.sum()), dtype=np.int64)
    questions[first.key], clusters[first.key] = asked, units(asked, template)
    return Paired((first, second), questions, clusters, basis)


def units(questions: Ints, clusters: Ints) -> Ints:
    """What is resampled: a cluster's questions together, unless there is nothing but that one cluster."""
    return clusters if len(clusters) and np.ptp(clusters) else questions


def without_rulings(rows: pd.DataFrame | Side, basis: str | None) -> tuple[Floats, Floats]:
    """The rows' `low` and `high` before anyone chose items to settle. Where there is nothing else, the ruling stays."""
    before = (rows["people"], rows["people"]) if basis == PEOPLE else (rows["judged_low"], rows["judged_high"])
    low, high = (np.where(np.isnan(x), now, x) for x, now in zip(before, (rows["low"], rows["high"]), strict=True))
    return low, high


def means(keys: Ints, values: Floats, size: int) -> Floats:
    known = ~np.isnan(values)
    totals, counts = np.bincount(keys[known], values[known], size), np.bincount(keys[known], minlength=size)
    return np.asarray(np.divide(totals, counts, out=np.full(size, np.nan), where=counts > 0))
