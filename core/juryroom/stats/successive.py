"""Successive sampling of distinct answers, where one that several agents gave is likelier to be picked.

An answer with c copies weighs c in the scores but costs one label, so the variance is least if its chance goes with
the root of c. The order is fixed once, and any number of picks takes its first so many.
"""

import numpy as np
import scipy

from juryroom.stats.arrays import Floats, Ints, Mask


def sizes(copies: Ints) -> Floats:
    return np.sqrt(copies)


def order(copies: Ints, rng: np.random.Generator) -> Ints:
    """Each next answer comes with a chance in proportion to its size."""
    return np.argsort(rng.standard_exponential(len(copies)) / sizes(copies))


def chances(size: Floats, picks: int) -> Floats:
    """Each answer's chance of being among the first `picks`, by Rosen's approximation. Exact for equal sizes."""
    distinct, counts = np.unique(size, return_counts=True)
    if len(distinct) < 2 or not 0 < picks < len(size):
        return np.full(len(size), min(picks / max(len(size), 1), 1))
    longest = np.log(2 * len(size)) / distinct[0]
    time = scipy.optimize.brentq(lambda t: -np.expm1(-t * distinct) @ counts - picks, 0, longest)
    return np.asarray(-np.expm1(-time * size))


def item_chances(strata: Ints, answers: Ints, picked: Mask) -> Floats:
    """Each item's chance of being the one picked of its answer. `answers` numbers the distinct answers from 0."""
    copies, firsts = np.bincount(answers), np.unique(answers, return_index=True)[1]
    found = np.zeros(len(copies))
    for stratum, picks in zip(*np.unique(strata[picked], return_counts=True), strict=True):
        own = strata[firsts] == stratum
        found[own] = chances(sizes(copies[own]), picks)
    return np.asarray((found / copies)[answers])
