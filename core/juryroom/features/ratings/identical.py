"""Which items are the same answer to the same question, so that one label or ruling serves them all.

Equal text is not enough. An imported answer column may hold a placeholder or the prompt, so imported answers count as
identical only where the stored verdicts confirm it.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from juryroom.domain.scope import Scope
from juryroom.features.ratings.table import RatingTable, criterion_of
from juryroom.frames import places
from juryroom.stats.arrays import Array, Floats, Ints, Mask
from juryroom.store import questions, ratings, verdicts
from juryroom.store.database import Database

# A text that answers this many questions may be a placeholder, and is checked apart from the other texts.
_RECURRING = 10
# The most that verdicts on equal texts may vary, as a share of how much all verdicts do.
_MOST_VARIANCE = 0.1


@dataclass(frozen=True)
class Identical:
    """Items with the same number in `group` are identical. A `turned` pair has the group's two answers swapped.

    A pair whose two answers are identical to each other is `tied`.
    """

    group: Ints
    turned: Mask
    tied: Mask

    def oriented(self, scores: Floats) -> Floats:
        """Scores for the group's order of the answers, or the way back."""
        return np.where(self.turned, 1 - scores, scores)

    def means(self, scores: Floats) -> Floats:
        """For each group, the mean of its items' scores in its order of the answers, or NaN."""
        known, size = np.flatnonzero(~np.isnan(scores)), self.group.max(initial=-1) + 1
        totals = np.bincount(self.group[known], np.where(self.turned[known], 1 - scores[known], scores[known]), size)
        counts = np.bincount(self.group[known], minlength=size)
        return np.asarray(np.divide(totals, counts, out=np.full(size, np.nan), where=counts > 0))

    def shared(self, scores: Floats) -> Floats:
        """For each item, the mean of its group's scores, or NaN."""
        return self.oriented(self.means(scores)[self.group])


def apart(items: int) -> Identical:
    """So many items, of which no two are identical."""
    return Identical(np.arange(items), np.zeros(items, dtype=bool), np.zeros(items, dtype=bool))


def find(database: Database, set_name: str, table: RatingTable) -> Identical:
    with database.read() as tables:
        stored = verdicts.fingerprints(tables, questions.find_set(tables, set_name))
    whole = table.items["item"].equals(stored["item"])
    texts = stored if whole else stored.iloc[places(table.items["item"], stored["item"])]
    if texts.empty:
        return apart(0)
    first, second = texts.answer.to_numpy(), texts.other_answer.to_numpy()
    turned = (second < first) if table.criterion.scale.kind == "pairwise" else np.zeros(len(first), dtype=bool)
    wording = _pair_codes(np.where(turned, second, first), np.where(turned, first, second))
    equal = Identical(_pair_codes(texts.question.to_numpy(), wording), turned, np.zeros(len(first), dtype=bool))
    real = texts.from_run.to_numpy()
    real = texts.usable.to_numpy() & (real if real.all() else real | _confirmed_by_verdicts(table, equal, wording))
    group = pd.factorize(np.where(real, equal.group, -1 - np.arange(len(real))))[0]
    return Identical(group, turned & real, real & (first == second))


def with_shared_rulings(
    database: Database, set_name: str, table: RatingTable, same: Identical | None = None
) -> RatingTable:
    """Each item has the latest ruling on any copy of it. Of two identical answers in a pair, neither is the better."""
    ruled = np.flatnonzero(table.items.ruling.notna())
    if not len(ruled):
        return table
    same = same or find(database, set_name, table)
    with database.read() as tables:
        in_order = list(ratings.rulings(tables, criterion_of(tables, Scope(set_name, table.criterion.name)).id))
    ruled = ruled[np.argsort(places(table.items["item"].iloc[ruled], in_order), kind="stable")]
    latest = np.full(len(same.group), -1)
    latest[same.group[ruled]] = ruled
    source = latest[same.group]
    rulings = table.items.ruling.iloc[source].reset_index(drop=True)
    rulings = rulings.mask(same.turned != same.turned[source], rulings.replace({"A": "B", "B": "A"}))
    return replace(table, items=table.items.assign(ruling=rulings.mask(same.tied, "tie").where(source >= 0)))


def _pair_codes(first: Array, second: Array) -> Ints:
    """A number for each distinct pair of values."""
    return np.asarray(pd.factorize(pd.factorize(first)[0] * len(first) + pd.factorize(second)[0])[0])


def _confirmed_by_verdicts(table: RatingTable, equal: Identical, wording: Ints) -> Mask:
    """Whether each rater gives equal texts much the same verdict: for each recurring text, and for all the others."""
    size = len(wording)
    of_group = np.zeros(equal.group.max() + 1, dtype=np.int64)
    of_group[equal.group] = wording
    kind = np.where(np.bincount(of_group, minlength=size)[wording] >= _RECURRING, wording + 1, 0)
    within, expected, repeats = np.zeros((3, size + 1))
    copied = np.bincount(equal.group)[equal.group] > 1
    for numbers in table.numbers.T:
        rated = ~np.isnan(numbers)
        if not len(rows := np.flatnonzero(rated & copied)):
            continue
        own = Identical(pd.factorize(equal.group[rows])[0], equal.turned[rows], equal.tied[rows])
        freedom = np.bincount(kind[rows], 1 - 1 / np.bincount(own.group)[own.group], size + 1)
        within += np.bincount(kind[rows], (numbers[rows] - own.shared(numbers[rows])) ** 2, size + 1)
        expected += freedom * numbers[rated].var()
        repeats += freedom
    # Verdicts that never vary cannot confirm a text that may be a placeholder.
    informative = (repeats > 0) & ((expected > 1e-12) | (np.arange(size + 1) == 0))
    return np.asarray((informative & (within <= _MOST_VARIANCE * expected + 1e-9))[kind])
