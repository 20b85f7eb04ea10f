"""A scale as a short list of named values, for counting verdicts."""

from dataclasses import dataclass

import numpy as np

from juryroom.domain.scales import MOST_ORDINAL_LEVELS, Scale
from juryroom.stats.arrays import Floats, Ints


@dataclass(frozen=True)
class Bins:
    """`places` has each verdict's index among the `labels`, or -1 where there is none."""

    labels: list[str]
    places: Ints
    notes: tuple[str, ...] = ()


def binned(numbers: Floats, scale: Scale) -> Bins:
    """A numeric score counts at the nearest of up to 11 evenly spaced values, and the labels say if any had to move."""
    if scale.kind != "numeric":
        places = np.full(numbers.shape, -1)
        for place, value in enumerate(scale.values):
            places[numbers == scale.number(value)] = place
        return Bins([scale.label(value) for value in scale.values], places)
    low, high = scale.bounds
    short = low % 1 == high % 1 == 0 and 1 < high - low < MOST_ORDINAL_LEVELS
    steps = int(high - low) if short else MOST_ORDINAL_LEVELS - 1
    exact = ((numbers - low) / ((high - low) or 1) * steps).round(9)
    places = np.nan_to_num(np.floor(exact + 0.5), nan=-1).astype(np.int64)
    labels = [f"{point:z.10g}" for point in np.linspace(low, high, steps + 1).round(12)]
    if not (exact % 1 > 0).any():
        return Bins(labels, places)
    note = "Each score is counted at the nearest value shown, and halves go up. The other figures use exact scores."
    return Bins([f"≈ {label}" for label in labels], places, (note,))
