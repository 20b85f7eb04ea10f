"""Items and questions that are alike, grouped so that the work on them is done once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats.arrays import Array, Ints, Matrix, Sparse, Values, group_codes

_MOST_DENSE_CELLS = 10_000_000


@dataclass(frozen=True)
class GroupedItems:
    """Items grouped by their verdicts: a row of `patterns` is sorted, with -1 for each missing verdict.

    `verdicts` counts each pattern's, and `clusters` numbers each item's question.
    """

    patterns: Ints
    verdicts: Ints
    pattern_of_item: Ints
    clusters: Ints

    def blank(self, method: str) -> Estimate:
        """An estimate that has only its counts, of the items with two verdicts or more."""
        paired = self.clusters[self.verdicts[self.pattern_of_item] >= 2]
        questions = int(np.count_nonzero(np.bincount(paired)))
        reason = None if questions else "no item has verdicts from two raters"
        return Estimate(None, None, None, len(paired), reason, questions, method)


def group_items(codes: Ints, questions: Values | None, least: int = 2) -> GroupedItems:
    """Those items, in a table of items by raters, that have at least `least` verdicts."""
    patterns, pattern_of_item = verdict_patterns(codes)
    verdicts = (patterns >= 0).sum(axis=1)
    usable = verdicts >= least
    kept = usable[pattern_of_item]
    renumbered = (usable.cumsum() - 1)[pattern_of_item[kept]]
    return GroupedItems(patterns[usable], verdicts[usable], renumbered, group_codes(questions, kept))


def distinct_rows(table: Array) -> tuple[Ints, Ints]:
    """Where each distinct row first stands, and each row's number among the distinct ones."""
    codes, span = np.zeros(len(table), dtype=np.int64), 1
    for column in table.T:
        digits, base = _digits(column)
        if span * base > 2**62:
            codes, span = pd.factorize(codes)[0], len(table)
        codes *= base
        codes += digits
        span *= base
    codes = pd.factorize(codes, size_hint=1024)[0]
    first = np.empty(codes.max() + 1, dtype=np.int64)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    # Sorted, so that the same seed gives the same interval in whatever order the items came.
    order = np.lexsort(table[first].T)
    return first[order], np.argsort(order)[codes]


def verdict_patterns(codes: Ints) -> tuple[Ints, Ints]:
    """The distinct sets of verdicts in a table of items by raters, each sorted, and each item's number among them.

    They are no wider than the item with most verdicts needs, or two.
    """
    if not codes.size:
        return codes[:1], np.zeros(len(codes), dtype=np.int64)
    first, row_of_item = distinct_rows(codes)
    rows = np.sort(codes[first], axis=1)
    rows = rows[:, -(rows >= 0).sum(axis=1).max(initial=2) :]
    first, pattern_of_row = distinct_rows(rows)
    return rows[first], pattern_of_row[row_of_item]


def distinct_questions(clusters: Ints, pattern_of_item: Ints) -> tuple[Sparse, Ints]:
    """A sparse row for each distinct question that counts its items of every pattern, and the questions like each.

    A question is known by the sum of its patterns' random 64-bit tags, so neither its name nor its place matters.
    """
    tags = np.random.default_rng(0).integers(0, 2**64, pattern_of_item.max() + 1, dtype=np.uint64)
    signatures = np.zeros(clusters.max() + 1, dtype=np.uint64)
    np.add.at(signatures, clusters, tags[pattern_of_item])
    first, codes = distinct_rows(signatures[:, None])
    row = np.full(len(signatures), -1)
    row[first] = np.arange(len(first))
    kept = row[clusters] >= 0
    cells = row[clusters[kept]], pattern_of_item[kept]
    return scipy.sparse.csr_array((np.ones(kept.sum()), cells)), np.bincount(codes)


def dense_if_faster(table: Sparse) -> Matrix:
    cells = table.shape[0] * table.shape[1]
    return table.toarray() if cells <= _MOST_DENSE_CELLS and table.nnz > cells / 25 else table


def _digits(column: Array) -> tuple[Ints, int]:
    """The column as whole numbers from 0, and a bound on them. Hashing is slow, so codes are kept as they are."""
    if column.dtype == np.int64:
        codes = np.ascontiguousarray(column, np.int64)
        if (base := int(codes.max()) - int(codes.min()) + 1) <= len(codes):
            return codes - codes.min(), base
    digits, values = pd.factorize(column)
    return digits, len(values)
