"""Intraclass correlation: how reliable one rater's score is, or the mean of all the raters'."""

from dataclasses import replace

import numpy as np

from juryroom.domain.estimate import Estimate
from juryroom.stats.arrays import Floats, Values, as_numbers
from juryroom.stats.bootstrap import bootstrap_ci
from juryroom.stats.resampling import SEED


def intraclass_correlation(
    ratings: Values,
    *,
    two_way: bool = True,
    average: bool = False,
    questions: Values | None = None,
    confidence: float = 0.95,
    seed: int = SEED,
) -> Estimate:
    """Shrout and Fleiss's (1979) ICC(2,1), on the items that every rater scored. `ratings` is raters by items.

    Without `two_way` it is ICC(1,1), for items that each had other raters. `average` gives that of the raters' mean.
    """
    table = as_numbers(ratings, "ratings")
    if table.ndim != 2 or len(table) < 2:
        raise ValueError("ratings must be a table with one equally long row for each of two raters or more")

    def icc(rows: Floats) -> float:
        n, k = rows.shape
        if n < 2 or not np.ptp(rows):
            return np.nan
        items, within = k * rows.mean(axis=1).var(ddof=1), rows.var(axis=1, ddof=1).mean()
        raters = n * rows.mean(axis=0).var(ddof=1)
        error = (n * within - raters) / (n - 1) if two_way else within
        # Variance components: the items', and all that a single score adds to it.
        signal, noise = (items - error) / k, within
        total = signal + noise / (k if average else 1)
        return float(signal / total) if total > 1e-12 * noise else np.nan

    found = bootstrap_ci(table.T, icc, questions=questions, confidence=confidence, seed=seed)
    name = f"ICC({1 + two_way},{'k' if average else 1})"
    return replace(found, method=found.method.replace("icc", name))
