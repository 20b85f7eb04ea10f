"""The designs of a study of two systems, and the power that each has."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Real
from typing import TypedDict

import numpy as np
import scipy

from juryroom.stats.arrays import Floats, Ints, Mask


class DesignOptions(TypedDict, total=False):
    sd: float | None
    paired: bool
    correlation: float | None
    rate: float | None
    discordant: float | None
    alpha: float


@dataclass(frozen=True)
class Design(ABC):
    """A two-sided test at level `alpha`. `n` is the questions per system, or the pairs."""

    alpha: float

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def effects(self) -> tuple[float, float]:
        """The lowest and the highest difference that there can be."""

    @abstractmethod
    def spreads(self, effect: float) -> tuple[float, float]:
        """The standard deviation of the difference at n = 1: if there is none, and if it is `effect`."""

    def exact_power(self, n: int, effect: float) -> float | None:
        """The power of the t or exact test; None if the design has none."""
        return None

    def normal_size(self, effect: float, power: float) -> float:
        null, real = self.spreads(effect)
        needed = scipy.special.ndtri(1 - self.alpha / 2) * null + scipy.special.ndtri(power) * real
        return (max(float(needed), 0) / effect) ** 2

    def normal_power(self, n: int, effect: float) -> float:
        null, real = self.spreads(effect)
        critical, shift = scipy.special.ndtri(1 - self.alpha / 2) * null, effect * math.sqrt(n)
        tails = np.array([shift - critical, -shift - critical]) / max(real, 1e-12 * null)
        return float(scipy.special.ndtr(tails).sum())


@dataclass(frozen=True)
class Scores(Design):
    sd: float
    correlation: float | None

    @property
    def name(self) -> str:
        return "unpaired scores, t test" if self.correlation is None else "paired scores, t test"

    def effects(self) -> tuple[float, float]:
        return -math.inf, math.inf

    def spreads(self, effect: float) -> tuple[float, float]:
        spread = self.sd * math.sqrt(2 * (1 - (self.correlation or 0)))
        return spread, spread

    def exact_power(self, n: int, effect: float) -> float:
        freedom = (n - 1) * (2 if self.correlation is None else 1)
        critical = scipy.special.stdtrit(freedom, 1 - self.alpha / 2)
        shift = effect * math.sqrt(n) / self.spreads(effect)[0]
        return min(1.0, float(np.sum(scipy.stats.nct.sf(critical, freedom, np.clip([shift, -shift], -1e4, 1e4)))))


@dataclass(frozen=True)
class Rates(Design):
    rate: float
    name = "unpaired pass/fail, z test"

    def effects(self) -> tuple[float, float]:
        return -self.rate, 1 - self.rate

    def spreads(self, effect: float) -> tuple[float, float]:
        pooled, other = self.rate + effect / 2, self.rate + effect
        return math.sqrt(2 * pooled * (1 - pooled)), math.sqrt(self.rate * (1 - self.rate) + other * (1 - other))


@dataclass(frozen=True)
class PairedRates(Design):
    discordant: float
    name = "paired pass/fail, exact McNemar test"

    def effects(self) -> tuple[float, float]:
        return -self.discordant, self.discordant

    def spreads(self, effect: float) -> tuple[float, float]:
        return math.sqrt(self.discordant), math.sqrt(self.discordant - effect**2)

    def exact_power(self, n: int, effect: float) -> float:
        """Summed over the number of discordant pairs; where thousands are likely, over a few hundred evenly spaced."""
        mean = n * self.discordant
        reach = int(8 * math.sqrt(mean * (1 - self.discordant))) + 12
        pairs = np.arange(max(int(mean) - reach, 0), min(int(mean) + reach, n) + 1, reach // 400 | 1)
        # The most losses that still reject: the normal guess, or a neighbour of it.
        losses = np.floor((pairs - 1 + scipy.special.ndtri(self.alpha / 2) * np.sqrt(pairs)) / 2)
        while (move := self._rejects(losses + 1, pairs).astype(int) - ~self._rejects(losses, pairs)).any():
            losses += move
        share = (1 + effect / self.discordant) / 2
        rejected = np.sum(scipy.stats.binom.cdf(losses, pairs, [[share], [1 - share]]), axis=0)
        return float(np.average(rejected, weights=scipy.stats.binom.pmf(pairs, n, self.discordant)))

    def _rejects(self, losses: Floats, pairs: Ints) -> Mask:
        return np.asarray((losses < 0) | (2 * scipy.special.betainc(pairs - losses, losses + 1, 0.5) <= self.alpha))


def checked_number(value: object, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """`value`, if it lies strictly between the two."""
    if not isinstance(value, Real) or not low < float(value) < high:
        limits = "" if low == -math.inf else f" above {low:g}" if high == math.inf else f" between {low:g} and {high:g}"
        raise ValueError(f"{name} must be a finite number{limits}, not {value!r}")
    return float(value)


def design_of(
    sd: float | None = None,
    paired: bool = False,
    correlation: float | None = None,
    rate: float | None = None,
    discordant: float | None = None,
    alpha: float = 0.05,
) -> Design:
    alpha = checked_number(alpha, "alpha", 1e-10, 1)
    if sum(value is not None for value in (sd, rate, discordant)) != 1:
        raise ValueError("give one of sd (scores), rate (unpaired pass/fail) and discordant (paired pass/fail)")
    if sd is not None:
        if paired != (correlation is not None):
            raise ValueError("paired and correlation go together: give both, or neither")
        # Two agents' shares of the same wins have a correlation of exactly -1.
        if paired and correlation != -1:
            correlation = checked_number(correlation, "correlation", -1, 1)
        return Scores(alpha, checked_number(sd, "sd", 0), correlation)
    if correlation is not None:
        raise ValueError("correlation goes with sd; for paired pass/fail give discordant alone")
    if rate is None:
        return PairedRates(alpha, 1.0 if discordant == 1 else checked_number(discordant, "discordant", 0, 1))
    if paired:
        raise ValueError("paired pass/fail needs discordant, the share of questions that only one system passes")
    return Rates(alpha, checked_number(rate, "rate", 0, 1))
