"""Questions needed for an effect, power for a size, and the smallest effect that a size can detect."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Unpack

import scipy

from juryroom.stats.designs import Design, DesignOptions, checked_number, design_of

MOST_QUESTIONS = 10**12

_NO_EXACT = "unpaired pass/fail has only the normal figure"
_SHORTFALL = 0.01


@dataclass(frozen=True)
class Plan:
    """A study of `n` questions per system, or pairs, that detects `effect` with probability `power`.

    Two of the three were given. The third comes from the normal formula and is repeated in `normal`, while `exact` is
    that same figure for the t or exact test. `reason` says why one is None, and `warning` when the normal figure
    promises over a point more power than that test has.
    """

    n: int
    effect: float | None
    power: float
    normal: float | None
    exact: float | None
    method: str
    reason: str | None = None
    warning: str | None = None


def sample_size(effect: float, *, power: float = 0.8, **study: Unpack[DesignOptions]) -> Plan:
    """How many questions a two-sided test at level `alpha` (0.05) needs to detect a difference of `effect`.

    For scores give `sd`, the standard deviation of one system's, and if both systems answer the same questions,
    `paired` and the `correlation` of their scores. For pass/fail give either the base `rate`, to which `effect` is
    added, or, if paired, the `discordant` share of questions that only one system passes.
    """
    design = design_of(**study)
    effect, power = _checked_effect(effect, design), checked_number(power, "power", design.alpha, 1)
    if abs(effect) < 1e-9 * design.spreads(effect)[0] or design.normal_size(effect, power) > MOST_QUESTIONS:
        raise ValueError(f"an effect of {effect:g} is too small for any study to detect")
    n = max(math.ceil(design.normal_size(effect, power) - 1e-6), 2)
    if (real := design.exact_power(n, effect)) is None:
        return Plan(n, effect, power, n, None, design.name, _NO_EXACT)
    exact = _least(lambda size: (design.exact_power(size, effect) or 0) >= power, n)
    return Plan(n, effect, power, n, exact, design.name, warning=_shortfall(real, power))


def power(n: int, effect: float, **study: Unpack[DesignOptions]) -> Plan:
    """The chance that `n` questions per system, or pairs, detect `effect`. The design is as in `sample_size`."""
    design = design_of(**study)
    n, effect = _checked_size(n), _checked_effect(effect, design)
    normal, real = design.normal_power(n, effect), design.exact_power(n, effect)
    reason = _NO_EXACT if real is None else None
    return Plan(n, effect, normal, normal, real, design.name, reason, _shortfall(real, normal))


def detectable_effect(n: int, *, power: float = 0.8, **study: Unpack[DesignOptions]) -> Plan:
    """The smallest rise that `n` questions per system, or pairs, detect. The design is as in `sample_size`."""
    design = design_of(**study)
    n, power = _checked_size(n), checked_number(power, "power", design.alpha, 1)
    unit = design.spreads(0)[0] / math.sqrt(n)
    most = min(design.effects()[1], 1e4 * unit)
    normal = _root(lambda effect: 1 / math.sqrt(design.normal_size(effect, power) + 1e-300) - n**-0.5, unit, most)
    too_few = f"{n:,} questions cannot reach a power of {power:.0%}, whatever the effect"
    if (real := design.exact_power(n, normal or most)) is None:
        return Plan(n, normal, power, normal, None, design.name, _NO_EXACT if normal else too_few)
    exact = _root(lambda effect: (design.exact_power(n, effect) or 0) - power, unit, most)
    reason = too_few if not normal else None if exact else f"by the exact test, {too_few}"
    return Plan(n, normal, power, normal, exact, design.name, reason, _shortfall(real, power) if normal else None)


def _checked_size(n: int) -> int:
    if not checked_number(n, "n", 1, MOST_QUESTIONS + 1).is_integer():
        raise ValueError(f"n must be a whole number, not {n!r}")
    return int(n)


def _checked_effect(effect: float, design: Design) -> float:
    low, high = design.effects()
    if not low - 1e-12 <= checked_number(effect, "effect") <= high + 1e-12:
        raise ValueError(f"in this design the effect must lie from {low:g} to {high:g}, not {effect:g}")
    return float(min(max(effect, low), high))


def _shortfall(real: float | None, promised: float) -> str | None:
    if real is None or promised - real <= _SHORTFALL:
        return None
    return f"the normal formula is optimistic here: the test itself has a power of {real:.0%}, not {promised:.0%}"


def _least(enough: Callable[[int], bool], guess: int) -> int:
    """A size from 2 up that is enough while the one below it is not."""
    low, high, step = guess - 1, guess, 1
    while not enough(high):
        low, high, step = high, high + step, 4 * step
    while low > 1 and enough(low):
        low, high, step = max(low - step, 1), low, 4 * step
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def _root(rising: Callable[[float], float], unit: float, most: float) -> float | None:
    """Where a function that starts below 0 reaches it, if it does by `most`. `unit` is the likely order of size."""
    high = min(4 * unit, most)
    while rising(high) < 0:
        if high == most:
            return None
        high = min(2 * high, most)
    return float(scipy.optimize.brentq(rising, 1e-12 * high, high, xtol=1e-11 * high))
