"""The pairs of labels that people gave to the same item. Every table here is items by people."""

from itertools import combinations

import numpy as np
import pandas as pd

from juryroom.stats import packing
from juryroom.stats.arrays import Floats, Ints, Mask
from juryroom.stats.patterns import distinct_rows, verdict_patterns

_STANDARD_ERRORS = 4
# Sums of multiples of this are exact, so the order of the items cannot move a resampled interval.
_GRAIN = 2.0**-32


def pairs(labels: Floats, strata: Ints, parts: Floats) -> tuple[Ints, Floats, Floats, Floats]:
    """Each item's ordered pairs of labels, as its row, the two labels, and their share. NaN is no label.

    As in Krippendorff's coincidence matrix, an item counts once for each of its labels. The shares average 1 for an
    item over each stratum, in which the items weigh their `parts`.
    """
    labels = packing.packed(labels)
    codes, values = pd.factorize(labels.ravel(), sort=True, size_hint=1024)
    patterns, pattern_of_item = verdict_patterns(codes.reshape(labels.shape))
    sizes = (patterns >= 0).sum(axis=1)
    said, times = packing.tallied(patterns)
    # Each distinct label of a pattern, with each of that pattern's in turn.
    pattern, slot = np.nonzero(times)
    met = times[pattern, slot, None] * (times[pattern] - (np.arange(times.shape[1]) == slot[:, None]))
    one, other = np.nonzero(met)
    counts, first, pattern = met[one, other], said[pattern, slot][one], pattern[one]
    second = said[pattern, other]

    lengths = np.bincount(pattern)
    item = np.repeat(np.arange(len(labels)), own := lengths[pattern_of_item])
    cell = np.arange(len(item)) + ((lengths.cumsum() - lengths)[pattern_of_item] - (own.cumsum() - own))[item]
    size = sizes[pattern_of_item]
    usual = np.bincount(strata, parts * size)[strata] / np.bincount(strata, parts)[strata]
    shares = counts[cell] / ((size - 1) * usual)[item]
    return item, values[first][cell], values[second][cell], (shares / _GRAIN).round() * _GRAIN


def called_in(places: Ints, strata: Ints, *, graded: bool) -> Mask:
    """Which people label where the others disagree. `places` has each label's place on the scale, or -1.

    The others must differ on most of such a person's items, and a permutation test must put them clearly further
    apart there than the same two people are on the rest of the stratum.
    """
    count = places.shape[1]
    late = np.zeros(count, dtype=bool)
    # Nobody is called in to settle an item that a crowd labelled.
    if (many := (places >= 0).sum(axis=1) > packing.NARROW).any():
        places, strata = places[~many], strata[~many]
    if not len(places) or not np.ptp((places >= 0).sum(axis=1)):
        return late
    distinct, codes = distinct_rows(np.column_stack([places, strata]))
    places, strata, copies = places[distinct], strata[distinct], np.bincount(codes)
    rated = places >= 0
    people = np.argsort(~rated, axis=1, kind="stable")[:, : rated.sum(axis=1).max()]
    twos = people[:, list(combinations(range(people.shape[1]), 2))]
    row, slot = np.nonzero(np.take_along_axis(rated, twos[:, :, 1], axis=1))
    a, b = twos[row, slot].T
    gaps = np.abs(places[row, a] - places[row, b])
    gaps, weights = gaps if graded else np.sign(gaps), copies[row]
    groups = pd.factorize((strata[row] * count + a) * count + b)[0]
    sizes = np.bincount(groups, weights)
    off = gaps - (np.bincount(groups, weights * gaps) / sizes)[groups]
    variances = np.bincount(groups, weights * off**2) / np.maximum(sizes - 1, 1)
    starts, lengths = np.searchsorted(row, np.arange(len(places))), np.bincount(row, minlength=len(places))
    for person in range(count):
        first, length = starts[rated[:, person]], lengths[rated[:, person]]
        own = np.repeat(first - (length.cumsum() - length), length) + np.arange(length.sum())
        own = own[(a[own] != person) & (b[own] != person)]
        codes, met = pd.factorize(groups[own])
        taken = np.bincount(codes, weights[own], len(met))
        error = np.sqrt((taken * (1 - taken / sizes[met])) @ variances[met])
        mostly = 2 * weights[own] @ (gaps[own] > 0) > taken.sum()
        late[person] = mostly and error > 0 and weights[own] @ off[own] > _STANDARD_ERRORS * error
    return late


def before_disputes(labels: Floats, late: Mask) -> Floats:
    """The labels without those of the `late` people, with at least two for each item.

    Where people take turns to settle disputes, the two labels furthest apart are taken as the ones that began it.
    """
    if not late.any():
        return labels
    kept = np.where(late, np.nan, labels)
    few = (~np.isnan(kept)).sum(axis=1) < 2
    kept[few] = np.nan
    kept[few, 0], kept[few, 1] = np.nanmin(labels[few], axis=1), np.nanmax(labels[few], axis=1)
    return kept
