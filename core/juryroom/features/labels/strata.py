"""Sort items by what the judges made of them, and share labels out among those groups."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from juryroom.features.ratings.table import RatingTable

DISPUTED = "judges differ"
RULE = "distinct answers; judges differ or give no verdict; else by their verdict, or by thirds of a graded scale"

_FEWEST_LABELS = 10
_MOST_AGREED = 3
# Disputed items get this much more than their share of the labels, within these bounds.
_BOOST, _LEAST_SHARE, _MOST_SHARE = 1.3, 0.3, 0.5


def names(judges: RatingTable) -> NDArray[np.object_]:
    """Each item's stratum. On a graded scale, scores within a quarter of its length count as agreeing."""
    scale, verdict = judges.criterion.scale, judges.joint_verdicts
    if scale.graded:
        low, high = scale.bounds
        lowest, highest = (end.reduce(judges.numbers, axis=1, initial=np.nan) for end in (np.fmin, np.fmax))
        disputed = (highest - lowest > (high - low) / 4) | (judges.asked & np.isnan(judges.numbers)).any(axis=1)
        third = np.digitize(verdict, [low + (high - low) / 3, high - (high - low) / 3])
        said = pd.Series(np.array(["low", "middling", "high"])[third])
    else:
        disputed = judges.disputed
        said = pd.Series(verdict).map({scale.number(value): scale.label(value) for value in scale.values})
    disputed = disputed | np.isnan(verdict)
    common = said[~disputed].value_counts().index
    if len(common) > _MOST_AGREED:
        said = said.where(said.isin(common[: _MOST_AGREED - 1]), "the rarer verdicts")
    return np.where(disputed, DISPUTED, "judges agree on " + said.fillna("").astype(object))


def turns(strata: pd.DataFrame) -> Iterator[int]:
    """The row of `strata` to pick each next item from, until none is left.

    `strata` has each one's `draw`, `stratum`, distinct `answers`, how many of them are `picked`, and their summed
    `size`. The order never depends on a label.
    """
    sizes, picked = strata["size"].to_numpy(dtype=float), strata.picked.to_numpy(dtype=float, copy=True)
    answers = strata.answers.to_numpy()
    disputed = (strata.stratum == DISPUTED).to_numpy()
    total = strata["size"].groupby(strata.draw).transform("sum").to_numpy(dtype=float)
    part = (strata["size"] * disputed).groupby(strata.draw).transform("sum").to_numpy(dtype=float) / total
    share = np.maximum(part, np.clip(_BOOST * part / (1 + (_BOOST - 1) * part), _LEAST_SHARE, _MOST_SHARE))
    mass = sizes * np.where(disputed, share, 1 - share) / np.where(disputed, part, 1 - part)
    while (left := picked < answers).any():
        short = left & (picked < _FEWEST_LABELS)
        claim = np.where(short, -picked, -np.inf) if short.any() else np.where(left, mass / (picked + 0.5), -np.inf)
        row = int(claim.argmax())
        picked[row] += 1
        yield row
