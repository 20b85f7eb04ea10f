"""Verdicts as positions on a scale, and how far apart two positions are."""

from numbers import Real

import numpy as np
import pandas as pd

from juryroom.stats.arrays import Array, Floats, Ints, Values

WEIGHTS = ("none", "linear", "quadratic")
MOST_CATEGORIES = 101


def checked_weights(weights: str | None) -> str:
    if (weights or "none") not in WEIGHTS:
        raise ValueError(f"weights must be one of {', '.join(WEIGHTS)}, not {weights!r}")
    return weights or "none"


def describe_weights(weights: str) -> str:
    return "unweighted" if weights == "none" else f"{weights} weights"


def positions(verdicts: Array, scale: Values | None, *, weighted: bool) -> tuple[Ints, int]:
    """Each verdict's place on the scale, -1 for a missing one, and the length of the scale."""
    codes, distinct = pd.factorize(verdicts, size_hint=1024)
    found = list(distinct.astype(object))
    values = _implied_scale(found, weighted) if scale is None else list(scale)
    position = {value: place for place, value in enumerate(values)}
    if len(position) != len(values):
        raise ValueError("scale lists a value twice")
    if len(values) > MOST_CATEGORIES:
        raise ValueError(f"kappa takes at most {MOST_CATEGORIES} categories; use krippendorff_alpha")
    if off := [value for value in found if value not in position]:
        raise ValueError(f"{off[0]!r} is not on the scale {values}")
    return np.array([*(position[value] for value in found), -1], dtype=np.int64)[codes], len(values)


def _implied_scale(found: list[object], weighted: bool) -> list[object]:
    if not weighted or not found:
        return sorted(found, key=str)
    # Unused points in the middle still keep their neighbours apart, so the gaps are filled in.
    whole = [int(float(value)) for value in found if isinstance(value, Real) and float(value).is_integer()]
    if len(whole) == len(found) and max(whole) - min(whole) < MOST_CATEGORIES:
        return list(range(min(whole), max(whole) + 1))
    raise ValueError("weights need the order of the values: pass scale=[lowest, ..., highest]")


def distances(size: int, weights: str) -> Floats:
    gaps = np.abs(np.subtract.outer(np.arange(size), np.arange(size))).astype(float)
    return np.asarray({"none": np.sign(gaps), "linear": gaps, "quadratic": gaps**2}[weights])


def pseudo_items(distance: Floats) -> Floats:
    """A confusion table of two items: one spread over the agreeing cells, one over the others, the near ones most."""
    nearness = np.divide(1, distance, out=np.zeros_like(distance), where=distance > 0)
    return np.asarray(np.eye(len(distance)) / len(distance) + nearness / nearness.sum())
