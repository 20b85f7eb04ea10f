"""Whether the first of each question's several scores is higher than the others."""

import numpy as np
import scipy

from juryroom.stats import resampling
from juryroom.stats.arrays import Floats
from juryroom.stats.resampling import SEED, Resampler, monte_carlo_p

_MOST_PATTERNS = 200


def leads(table: Floats) -> Floats:
    """Each score minus the mean of the others in its row. NaN pads a row, which must have two scores or more."""
    others = (~np.isnan(table)).sum(axis=1, keepdims=True) - 1
    return np.asarray(np.round(table - (np.nansum(table, axis=1, keepdims=True) - table) / others, 10))


def first_leads_p(table: Floats, seed: int = SEED) -> float:
    """The one-sided p of the first column's mean lead, if any of a row's scores is as likely to come first.

    Flipping signs would not do: a lead over a mean is skewed, with many small ones and a few large of the other sign.
    """
    every = leads(table)
    every = every[np.nanmax(np.abs(every), axis=1) > 0]
    if not len(every):
        return 1.0
    observed = every[:, 0].sum()
    patterns, copies = np.unique(np.sort(np.nan_to_num(every, nan=np.inf), axis=1), axis=0, return_counts=True)
    if len(patterns) > _MOST_PATTERNS:
        # A sum of this many different terms is normal, and a row's leads have mean 0.
        return float(scipy.special.ndtr(-observed / np.sqrt(np.nanmean(every**2, axis=1).sum())))
    resampler, sums = Resampler(seed), np.zeros(resampling.RESAMPLES)
    for pattern, count in zip(patterns, copies, strict=True):
        values = pattern[np.isfinite(pattern)]
        sums += np.vstack([*resampler.counts(np.ones(len(values), dtype=int), picks=count)]) @ values
    return monte_carlo_p(sums >= observed - 1e-9 * len(every))
