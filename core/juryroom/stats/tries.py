"""The chance that several tries at one question all pass."""

import numpy as np
import pandas as pd

from juryroom.stats.arrays import Floats, Ints


def all_pass(passes: Floats, groups: Ints, tries: int) -> Floats:
    """For each group, the share of the ways to choose `tries` of its repeats in which all pass. NaN if it has fewer.

    With c passes in n repeats that is C(c, k) / C(n, k), which is unbiased for pass^k. One less the same for the fails
    is unbiased for pass@k. A pass between 0 and 1, such as a tied vote, is that chance of passing. NaN is left out.
    """
    size, known = int(groups.max(initial=-1)) + 1, ~np.isnan(passes)
    passes, groups = passes[known], groups[known]
    counts = np.bincount(groups, minlength=size)
    if tries > counts.max(initial=0):
        return np.full(size, np.nan)
    # Column j has the mean product of j of the repeats seen so far. Means, unlike sums, cannot overflow.
    means = np.zeros((size, tries + 1))
    means[:, 0] = 1
    turn = np.asarray(pd.Series(groups).groupby(groups).cumcount())
    in_turns = np.split(np.argsort(turn, kind="stable"), np.cumsum(np.bincount(turn))[:-1])
    for seen, rows in enumerate(in_turns, start=1):
        own, with_newest = groups[rows], (np.arange(1, tries + 1) / seen).clip(None, 1)
        means[own, 1:] = (1 - with_newest) * means[own, 1:] + with_newest * passes[rows, None] * means[own, :-1]
    return np.where(counts >= tries, means[:, tries], np.nan)
