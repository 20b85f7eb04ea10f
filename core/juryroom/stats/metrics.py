"""A caller's own metric: telling a mean from other metrics, and working it out on resampled questions."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from juryroom.stats import resampling
from juryroom.stats.resampling import Floats, Ints

Metric = Callable[[Floats], Any]

UNDEFINED = "the metric is undefined on these scores"


def checked_scores(scores: Any, metric: Metric, name: str) -> Floats:
    """A number for each item or, for a metric that is not the plain mean, a row of numbers."""
    if not callable(metric):
        raise ValueError(f"metric must be a function of the scores, not {metric!r}")
    values = resampling.as_numbers(scores, name)
    if values.ndim != 1 and (values.ndim != 2 or metric is np.mean or not values.shape[1]):
        raise ValueError(f"{name} must hold one number for each item, or one row for a metric that takes rows")
    return values


def complete(values: Floats) -> Any:
    return ~(np.isnan(values) if values.ndim == 1 else np.isnan(values).any(axis=1))


def distinct(values: Floats) -> tuple[Floats, Ints]:
    """The distinct items in a fixed order, and each item's number among them."""
    first, codes = resampling.distinct_rows(values.reshape(len(values), -1))
    return values[first], codes


def evaluate(metric: Metric, values: Floats) -> float:
    """The metric's value, or NaN where it has none. The metric may change `values`."""
    with np.errstate(all="ignore"):
        try:
            value = metric(values)
        except ZeroDivisionError:
            return np.nan
    if np.ndim(value) or isinstance(value, str):
        raise ValueError("metric must give one number")
    return float(value) if value is not None and np.isfinite(float(value)) else np.nan


def averaged(metric: Metric, values: Floats) -> Floats | None:
    """If the metric is a mean of something, such as an accuracy or the share above a mark, that for each item.

    However it is written, a rate must not be bootstrapped. So the metric is tried on single items and on mixtures.
    """
    if metric is np.mean:
        return values
    kinds, codes = distinct(values)
    probes = kinds[np.linspace(0, len(kinds) - 1, min(len(kinds), 8)).astype(int)]
    if len(kinds) == 1:
        if not np.isin(kinds, (0, 1)).all():
            return None
        probes = np.concatenate([kinds, 1 - kinds])
    rng = np.random.default_rng(0)
    mixtures = [rng.integers(0, len(probes), size) for size in (2, 3, 5, 7, 11) * 4]
    try:
        with warnings.catch_warnings(action="ignore"):
            if (tried := _each_if_mean(metric, probes, mixtures)) is None:
                return None
            each = _each_if_mean(metric, kinds, [np.sort(codes)])
    except Exception:  # A metric that cannot take a single item is no mean.
        return None
    # Where nothing passes, a share and a percentage look alike, and a rate's interval might be in the wrong units.
    return None if each is None or not (each.any() or tried.max() == 1) else each[codes]


def _each_if_mean(metric: Metric, kinds: Floats, mixtures: list[Ints]) -> Floats | None:
    each = np.array([evaluate(metric, kinds[[index]]) for index in range(len(kinds))])
    slack = 1e-9 * np.ptp(each) + 1e-13 * np.abs(each).max()
    return each if all(abs(evaluate(metric, kinds[mix]) - each[mix].mean()) <= slack for mix in mixtures) else None


def resamples(kinds: Floats, codes: Ints, clusters: Ints, rng: np.random.Generator) -> Iterator[Floats]:
    """The items of each bootstrap resample of whole questions."""
    contents, copies = resampling.distinct_questions(clusters, codes)
    for counts in resampling.resampled_counts(copies, rng, len(kinds)):
        for repeats in (counts @ contents).astype(np.int64):
            yield np.repeat(kinds, repeats, axis=0)


def name(metric: Metric) -> str:
    called = getattr(metric, "__name__", "")
    return called if called.isidentifier() else "own metric"
