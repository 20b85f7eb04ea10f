"""How often the gate passes a judge over all its looks, and how the weighted figures cover. Seeded.

python benchmarks/gate.py [STUDIES [PART OF A CASE'S NAME]]
"""

import sys
from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd
from scipy import optimize, special

from juryroom import stats
from juryroom.features.labels import strata
from juryroom.stats import looks, resampling
from juryroom.stats.correction import Correction, Terms, Total

ITEMS = 5000
FIVE_POINTS = special.ndtri(np.cumsum([0.1, 0.25, 0.35, 0.22]))
CASES = {
    "pass/fail, even": (np.array([0.0]), 0.0, 1),
    "pass/fail, 90% pass": (special.ndtri([0.1]), 0.0, 1),
    "pass/fail, three judges": (np.array([-0.5]), 0.0, 3),
    "five points": (FIVE_POINTS, 0.0, 1),
    "five points, a quarter at random": (FIVE_POINTS, 0.25, 1),
}

Population = tuple[np.ndarray, np.ndarray]


def population(
    cuts: np.ndarray, wild: float, judges: int, noise: float, rng: np.random.Generator, size: int
) -> Population:
    """People's verdicts, and each judge's. The judges' errors have a correlation of 0.49."""
    quality = rng.normal(size=(size, 1))
    errors = 0.7 * rng.normal(size=(size, 1)) + 0.714 * rng.normal(size=(size, judges))
    seen = (quality + noise * errors) / np.hypot(1, noise)
    seen = np.where(rng.random(seen.shape) < wild, rng.normal(size=seen.shape), seen)
    return np.digitize(quality[:, 0], cuts), np.digitize(seen, cuts)


def kappa_of(people: np.ndarray, judge: np.ndarray) -> float:
    """With quadratic weights, which on two values are none."""
    chance = people.var() + judge.var() + (people.mean() - judge.mean()) ** 2
    return float(1 - ((people - judge) ** 2).mean() / chance)


def with_kappa(case: tuple[np.ndarray, float, int], kappa: float) -> Callable[..., Population]:
    def excess(noise: float) -> float:
        people, judges = population(*case, noise, np.random.default_rng(0), 2_000_000)
        return kappa_of(people, judges[:, 0]) - kappa

    return partial(population, *case, optimize.brentq(excess, 0, 3, xtol=1e-4))


def drawn(judges: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each item's stratum, and the items in the order that the studio would serve them."""
    top = judges.max()
    codes = np.where(np.ptp(judges, axis=1) > top / 4, 3, np.digitize(judges.mean(axis=1), [top / 3, 2 * top / 3]))
    names, sizes = np.unique(codes, return_counts=True)
    disputed = np.where(names == 3, strata.DISPUTED, "")
    groups = pd.DataFrame({"draw": 1, "stratum": disputed, "answers": sizes, "size": sizes, "picked": 0})
    queues = [iter(np.flatnonzero(codes == name)) for name in names]
    return codes, np.array([next(queues[turn]) for turn in islice(strata.turns(groups), count)])


def gate(make: Callable[..., Population], rng: np.random.Generator) -> int:
    """The look at which the judge first passes, or 0."""
    people, judges = make(rng, ITEMS)
    codes, order = drawn(judges, looks.LOOKS[-1])
    graded, sizes = people.max() > 1, pd.Series(codes).value_counts().to_dict()
    for look in looks.LOOKS:
        rows = order[:look]
        how = {"scale": range(people.max() + 1), "weights": "quadratic", "seed": int(rng.integers(2**32))}
        how["confidence"] = looks.confidence(look, graded=graded)
        kappa = stats.stratified_kappa(judges[rows, 0], people[rows], strata=codes[rows], sizes=sizes, **how)
        if looks.verdict(kappa, 0.6) == looks.TRUSTED:
            return look
    return 0


def corrected(labels: np.ndarray, judges: np.ndarray, codes: np.ndarray, step: float = 1) -> Total:
    """The mean of distinct answers, one to a question, from 0 to 1. `labels` is NaN outside each stratum's sample."""
    every, never = np.arange(len(labels)), np.zeros(len(labels), dtype=bool)
    weights = (np.bincount(codes) / np.maximum(np.bincount(codes, ~np.isnan(labels)), 1))[codes]
    terms = Terms(every, never, np.full(len(every), 1 / len(every)), labels, ~never, every)
    return Correction(labels, judges, weights, never, codes, step, None).total(terms)


def figures(make: Callable[..., Population], labels: int, rng: np.random.Generator) -> list[float]:
    """Kappa, then the corrected mean, each with its interval, and the mean of as many random labels."""
    people, judges = make(rng, ITEMS)
    codes, rows = drawn(judges, labels)
    sizes, top = pd.Series(codes).value_counts().to_dict(), people.max()
    how = {"scale": range(top + 1), "weights": "quadratic"}
    kappa = stats.stratified_kappa(judges[rows, 0], people[rows], strata=codes[rows], sizes=sizes, **how)
    known = np.full(ITEMS, np.nan)
    known[rows] = people[rows]
    mean = corrected(known / top, judges / top, codes, 1 / top)
    ends = [top * mean.value, top * mean.low, top * mean.high]
    return [kappa.value, kappa.low, kappa.high, *ends, people[:labels].mean()]


def main(studies: int, only: str) -> None:
    resampling.RESAMPLES = 2000
    for name, case in CASES.items():
        if only not in name:
            continue
        rng = np.random.default_rng(6)
        for kappa, count in ((0.6, studies), (0.7, studies // 8)):
            make = with_kappa(case, kappa)
            passed = np.array([gate(make, rng) for _ in range(count)])
            by = ", ".join(f"{100 * ((passed > 0) & (passed <= look)).mean():.1f}% by {look}" for look in looks.LOOKS)
            print(f"{name}, kappa {kappa}, {count} studies: passed {by}", flush=True)
        truth = make(rng, 4_000_000)[0].mean()
        for labels in (50, 200):
            k, k_low, k_high, mean, low, high, plain = np.array(
                [figures(make, labels, rng) for _ in range(studies // 2)], dtype=float
            ).T
            print(
                f"  {labels} labels: kappa's bias {np.nanmean(k) - kappa:+.3f}, "
                f"covered {100 * ((k_low <= kappa) & (kappa <= k_high)).mean():.1f}%; "
                f"corrected mean covered {100 * ((low <= truth) & (truth <= high)).mean():.1f}%, "
                f"with {((mean - truth) ** 2).mean() / ((plain - truth) ** 2).mean():.2f} of the squared error",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000, "".join(sys.argv[2:3]))
