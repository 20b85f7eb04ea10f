"""Which verdicts are likeliest wrong, judged from the raters alone."""

import numpy as np
import scipy

from juryroom.stats import categories, packing
from juryroom.stats.arrays import Floats, Values, as_table
from juryroom.stats.patterns import distinct_rows

FEWEST_RATERS = 3

_PSEUDO_COUNT = 0.5
_MOST_ROUNDS, _TOLERANCE = 500, 1e-7


def dawid_skene(ratings: Values, *, scale: Values) -> Floats:
    """Items by the values of `scale`: the model's belief that each is the item's true value (Dawid and Skene 1979).

    `ratings` is raters by items, None or NaN where there is no verdict. An item without any has a row of NaN.
    Use the beliefs to rank: the model takes the raters to err independently, and is far too sure when they do not.
    """
    table = as_table(ratings)
    places, size = categories.positions(table.ravel(), scale, weighted=False)
    codes = places.reshape(table.shape)
    if (raters := int((codes >= 0).any(axis=1).sum())) < FEWEST_RATERS:
        raise ValueError(f"Dawid-Skene needs verdicts from at least {FEWEST_RATERS} raters, not {raters}")
    # Items with the same verdicts get the same beliefs, so each such pattern is worked out once.
    first, pattern_of_item = distinct_rows(codes.T)
    patterns = codes.T[first]
    row, rater = np.nonzero(patterns >= 0)
    said, ones = patterns[row, rater], np.ones(len(row))
    votes = np.bincount(row * size + said, ones, len(first) * size).reshape(-1, size)
    rated = votes.any(axis=1)
    counts = np.bincount(pattern_of_item) * rated
    beliefs = votes / np.maximum(votes.sum(axis=1, keepdims=True), 1)
    sparse = scipy.sparse.csr_array((ones, (row, rater * size + said)), (len(first), len(codes) * size))
    flat = sparse.toarray() if len(codes) <= packing.NARROW else sparse
    for _ in range(_MOST_ROUNDS):
        mass = beliefs * counts[:, None]
        # True value by rater by verdict.
        confusion = (mass.T @ flat).reshape(size, -1, size) + _PSEUDO_COUNT
        confusion /= confusion.sum(axis=2, keepdims=True)
        evidence = flat @ np.log(confusion).reshape(size, -1).T + np.log(mass.sum(axis=0) + _PSEUDO_COUNT)
        before, beliefs = beliefs, scipy.special.softmax(evidence, axis=1)
        if np.abs(beliefs - before).max() < _TOLERANCE:
            break
    return np.where(np.expand_dims(rated, 1), beliefs, np.nan)[pattern_of_item]
