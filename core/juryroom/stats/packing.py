"""Tables of items by raters, where it does not matter who gave a verdict, so that no work grows with pairs of raters.

Many annotators give an item a few verdicts between them, and many judges give it a few distinct ones.
"""

import numpy as np
import pandas as pd

from juryroom.stats.arrays import Floats, Ints

# Up to this many columns, a table is worked on as it stands.
NARROW = 50


def packed(table: Floats) -> Floats:
    """A wide table with each item's verdicts moved to the left, and the empty columns cut off, down to two.

    NaN is no verdict. A third axis moves along with its first entry.
    """
    if table.shape[1] <= NARROW:
        return table
    rated = ~np.isnan(np.atleast_3d(table)[:, :, 0])
    (row, column), sizes = np.nonzero(rated), rated.sum(axis=1)
    found = np.full((len(table), sizes.max(initial=2), *table.shape[2:]), np.nan)
    found[row, np.arange(len(row)) - (sizes.cumsum() - sizes)[row]] = table[row, column]
    return found


def tallied(patterns: Ints) -> tuple[Ints, Ints]:
    """Each row's distinct codes, and how often it has each. Rows come and go sorted, with -1 for no verdict."""
    starts = patterns >= 0
    starts[:, 1:] &= patterns[:, 1:] != patterns[:, :-1]
    (row, column), sizes = np.nonzero(starts), starts.sum(axis=1)
    ends = np.where(np.diff(row, append=-1) == 0, np.roll(column, -1), patterns.shape[1])
    codes = np.full((len(patterns), sizes.max(initial=2)), -1)
    counts, cells = np.zeros_like(codes), (row, np.arange(len(row)) - sizes.cumsum()[row])
    codes[cells], counts[cells] = patterns[row, column], ends - column
    return codes, counts


def votes(table: Floats) -> Ints:
    """For each verdict, how many of its item's verdicts are the same, itself included. 0 where there is none."""
    found = np.zeros_like(table, dtype=np.int64)
    if table.shape[1] <= NARROW:
        for column in table.T:
            found += table == column[:, None]
        return found
    for value in pd.unique(table[~np.isnan(table)]):
        same = table == value
        found += same * same.sum(axis=1, keepdims=True)
    return found


def gaps(table: Floats, *, ordered: bool) -> tuple[Floats, Floats]:
    """Each item's summed distance over all its pairs of verdicts, and the number of those.

    Unless the verdicts are `ordered`, two that differ are 1 apart.
    """
    table = packed(table)
    sizes = (~np.isnan(table)).sum(axis=1)
    pairs = sizes * (sizes - 1) / 2
    if not ordered:
        return pairs - (votes(table).sum(axis=1) - sizes) / 2, pairs
    # The step between two neighbours in the sorted row lies between every verdict below it and every one above.
    steps, below = np.nan_to_num(np.diff(np.sort(table, axis=1), axis=1)), np.arange(1, table.shape[1])
    return (steps * below * (sizes[:, None] - below)).sum(axis=1), pairs
