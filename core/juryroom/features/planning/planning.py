"""A study's size, power or smallest effect, in words and as curves."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.errors import JuryroomError
from juryroom.stats.designs import DesignOptions
from juryroom.stats.planning import MOST_QUESTIONS, Plan

GOALS = {"n": "Questions needed", "power": "Power", "effect": "Smallest effect"}
USUAL_POWER = 0.8

_POINTS = 30
_USUAL_DESIGN = DesignOptions(sd=None, paired=False, correlation=None, rate=None, discordant=None, alpha=0.05)


@dataclass(frozen=True, kw_only=True)
class Study(Plan):
    """A plan, with the name of the figure that was `solved` for and the `design` that it rests on."""

    solved: str
    design: DesignOptions

    @property
    def target(self) -> float:
        """The power at which the curve gives the smallest effect."""
        return USUAL_POWER if self.solved == "power" else self.power

    @property
    def test(self) -> str:
        return self.method.partition(", ")[2]

    @property
    def advised(self) -> tuple[int, float | None]:
        """The size and the effect, by the test itself where that is known."""
        n = int(self.exact) if self.solved == "n" and self.exact else self.n
        return n, self.exact if self.solved == "effect" and self.exact else self.effect

    def to_json(self) -> dict[str, object]:
        return vars(self) | {"design": {name: value for name, value in self.design.items() if value is not None}}

    def figures(self) -> dict[str, str]:
        """The answer as shown: first by the test itself, if its power is known, then by the normal formula."""
        exact = {self.test: self.exact} if self.design["rate"] is None else {}
        return {way: self._text(figure) for way, figure in (exact | {"normal formula": self.normal}).items()}

    def __str__(self) -> str:
        unpaired_rates = self.design["rate"] is not None
        if (figure := self.normal if unpaired_rates else self.exact) is None:
            return f"{str(self.reason)[0].upper()}{str(self.reason)[1:]}."
        shown = {"n": f"{self.n:,}", "power": _percent(self.power), "effect": f"{self.effect or 0:g}"}
        shown[self.solved] = self._text(figure)
        asked = ", each put to both agents," if self.design["paired"] else " for each agent"
        change = "a rise" if unpaired_rates and (self.effect or 0) > 0 else "a difference"
        return (
            f"{shown['n']} questions{asked} detect {change} of {shown['effect']} with a chance of {shown['power']}, "
            f"at a significance level of {self.design['alpha']:g}."
        )

    def _text(self, figure: float | None) -> str:
        if figure is None:
            return "undefined"
        return _percent(figure) if self.solved == "power" else f"{figure:,}" if self.solved == "n" else f"{figure:.3g}"

    def curve(self) -> pd.DataFrame:
        """For sizes around `n`: the power at the `advised` effect, and the smallest effect at the `target` power."""
        sizes = np.geomspace(max(self.n / 8, 2), min(max(3 * self.n, 30), MOST_QUESTIONS), _POINTS)
        (advised, effect), rows = self.advised, []
        for n in sorted({min(advised, MOST_QUESTIONS), *map(round, sizes)}):
            row: dict[str, float | None] = {"n": n}
            if effect is not None:
                chance = stats.power(n, effect, **self.design)
                row |= {"power": chance.normal, "exact_power": chance.exact}
            if self.target > self.design["alpha"]:
                least = stats.detectable_effect(n, power=self.target, **self.design)
                row |= {"effect": least.normal, "exact_effect": least.exact}
            rows.append(row)
        figures = ["power", "exact_power", "effect", "exact_effect"]
        return pd.DataFrame(rows, columns=["n", *figures]).astype(dict.fromkeys(figures, "Float64"))


@dataclass(frozen=True)
class Labelling:
    """`n` labels typically give an interval of this `width`, if the raters have this `kappa` and these `shares`."""

    n: int
    width: float
    kappa: float
    shares: tuple[float, ...]
    weights: str

    def __str__(self) -> str:
        return (
            f"{self.n:,} labels, on as many questions drawn at random, typically give a 95% interval "
            f"no wider than {self.width:g} around a kappa of {self.kappa:g}."
        )

    def curve(self) -> pd.DataFrame:
        """The labels for widths around this one."""
        widths = np.geomspace(max(self.width / 2, 2e-4), min(3 * self.width, 1.9), _POINTS)
        rows = [
            (stats.labels_for_kappa(width, kappa=self.kappa, shares=self.shares, weights=self.weights), width)
            for width in sorted({self.width, *(float(f"{width:.3g}") for width in widths)})
        ]
        # The least number of labels meets all the widest intervals.
        return pd.DataFrame(rows, columns=["n", "width"]).drop_duplicates("n").sort_values("n", ignore_index=True)


def study(effect: float | None, n: int | None, power: float | None, design: DesignOptions) -> Study:
    design = _USUAL_DESIGN | design
    design["paired"] |= design["discordant"] is not None
    wanted = USUAL_POWER if power is None else power
    with _refusing():
        if n is None and effect is not None:
            solved, plan = "n", stats.sample_size(effect, power=wanted, **design)
        elif n is not None and effect is None:
            solved, plan = "effect", stats.detectable_effect(n, power=wanted, **design)
        elif n is not None and effect is not None and power is None:
            solved, plan = "power", stats.power(n, effect, **design)
        else:
            raise JuryroomError(
                "Give an effect to find the questions needed, n to find the smallest effect, "
                "or both, without a power, to find the power."
            )
    return Study(**vars(plan), solved=solved, design=design)


def labelling(width: float, kappa: float, shares: Sequence[float], weights: str | None) -> Labelling:
    with _refusing():
        n = stats.labels_for_kappa(width, kappa=kappa, shares=shares, weights=weights)
    return Labelling(n, width, kappa, tuple(shares), weights or "none")


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise JuryroomError(f"Cannot plan this: {error}.") from None


def _percent(share: float) -> str:
    return "over 99.9%" if share > 0.999 else f"{share:.1%}".replace(".0%", "%")
