"""Correlations over a handful of agents, where resampling them would give far too short an interval."""

from dataclasses import replace
from itertools import permutations
from math import factorial

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.stats.arrays import Floats, Numbers
from juryroom.stats.intervals import critical_z
from juryroom.stats.resampling import Resampler, monte_carlo_p

FEWEST_AGENTS = 5

_SHUFFLES = 2_000
_TAIL = 0.025


def across_agents(a: Floats, b: Floats) -> Estimate:
    """Spearman's rho between two figures for each agent. The 95% interval takes the agents as a sample."""
    count = len(a)
    result = Estimate(None, None, None, count, method="Spearman's rho; Bonett and Wright's interval over agents")
    if count < 3:
        return replace(result, reason="a correlation needs 3 agents with both figures")
    # Means that only rounding tells apart tie.
    x, y = (pd.Series(values / (np.abs(values).max() or 1)).round(11).rank().to_numpy() for values in (a, b))
    if not (np.ptp(x) and np.ptp(y)):
        return replace(result, reason="one of the two figures is the same for every agent")
    rho = float(np.corrcoef(x, y)[0, 1])
    if count < FEWEST_AGENTS:
        return replace(result, value=rho, reason=f"an interval needs {FEWEST_AGENTS} agents")
    low, high = map(float, _interval(np.array(rho), np.array(count)))
    # The formula knows nothing of ties, with which a high figure comes easily by chance.
    if _p_below(x, -np.sign(rho) * y) > _TAIL:
        low, high = min(low, 0.0), max(high, 0.0)
    return replace(result, value=rho, low=low, high=high)


def discrimination(table: Floats) -> dict[str, Floats]:
    """For a table of questions by agents, each question's correlation with the agents' scores on the rest.

    Gives its `value`, `low` and `high`, and for a negative one the one-sided permutation `p`; NaN where undefined.
    The rest-score is the mean lead over the other agents, so that one who skipped hard questions gains nothing.
    """
    lead = _centred(np.where(np.isfinite(table).sum(axis=1, keepdims=True) > 1, table, np.nan))
    with np.errstate(invalid="ignore", divide="ignore"):
        rest = ((np.nansum(lead, axis=0) - lead) / (np.isfinite(lead).sum(axis=0) - 1)).round(11)
        both = np.isfinite(rest)
        x, y = (np.nan_to_num(_centred(np.where(both, side, np.nan))).round(11) for side in (table, rest))
        value = ((x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))).round(9)
    counts = both.sum(axis=1)
    value[counts < 3] = np.nan
    p, known = np.full(len(table), np.nan), {}
    for row in np.flatnonzero(value < 0):
        if (pattern := table[row].tobytes()) not in known:
            known[pattern] = _p_below(x[row, both[row]], y[row, both[row]])
        p[row] = known[pattern]
    low, high = _interval(value, np.where(counts >= FEWEST_AGENTS, counts, np.nan))
    return {"value": value, "low": low, "high": np.where(p > _TAIL, np.maximum(high, 0), high), "p": p}


def _centred(table: Floats) -> Floats:
    counts = np.maximum(np.isfinite(table).sum(axis=1, keepdims=True), 1)
    return np.asarray(table - np.nansum(table, axis=1, keepdims=True) / counts)


def _interval(r: Floats, n: Floats) -> tuple[Floats, Floats]:
    """Bonett and Wright (2000). A perfect order is taken as one swap short of it, since its z is infinite."""
    most = 1 - 12 / (n * (n * n - 1))
    inner = np.clip(r, -most, most)
    half = critical_z() * np.sqrt((1 + inner**2 / 2) / (n - 3))
    return np.minimum(np.tanh(np.arctanh(inner) - half), r), np.maximum(np.tanh(np.arctanh(inner) + half), r)


def _p_below(x: Numbers, y: Numbers) -> float:
    """How often shuffling x makes its products with y sum to as little. Exact for up to 6 values."""
    count, seen = len(x), x @ y + 1e-9 * np.abs(x).max() * np.abs(y).max()
    if count < 10 and factorial(count) <= _SHUFFLES:
        return float((x[np.array(list(permutations(range(count))))] @ y <= seen).mean())
    return monte_carlo_p(Resampler().shuffled(x, _SHUFFLES) @ y <= seen)
