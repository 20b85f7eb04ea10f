"""P-values adjusted for being one family, in the order given. None and NaN are no part of it.

SciPy lacks Holm's method, and has the other only in `scipy.stats`, which takes half a second to load.
"""

from collections.abc import Iterable

import numpy as np

from juryroom.stats.arrays import Floats, Ints, as_numbers


def holm(p_values: Iterable[float | None]) -> list[float | None]:
    """The p-values adjusted for any false alarm in the family (Holm 1979)."""
    p, order = _ranked(p_values)
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return _capped(p)


def benjamini_yekutieli(p_values: Iterable[float | None]) -> list[float | None]:
    """The p-values adjusted for the share of false discoveries, under any dependence."""
    p, order = _ranked(p_values)
    order, ranks = order[::-1], np.arange(len(order), 0, -1)
    p[order] = np.minimum.accumulate(p[order] * len(order) * (1 / ranks).sum() / ranks)
    return _capped(p)


def _ranked(p_values: Iterable[float | None]) -> tuple[Floats, Ints]:
    p = as_numbers(p_values, "p_values")
    if p.ndim != 1 or ((p < 0) | (p > 1)).any():
        raise ValueError("p_values must be a list of numbers from 0 to 1")
    return p, np.argsort(p)[: np.count_nonzero(~np.isnan(p))]


def _capped(adjusted: Floats) -> list[float | None]:
    return [None if np.isnan(p) else min(float(p), 1.0) for p in adjusted]
