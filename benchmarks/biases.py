"""How often the check on length or family raises an alarm, by seeded simulation.

python benchmarks/biases.py [RUNS]

Long answers are truly better. The judge's errors are partly the question's, and labels are drawn as the product draws
them: a third where it and a second judge differ, and the rest where they agree.
"""

import sys

import numpy as np
from scipy.special import ndtri

from juryroom.features.biases.favour import both_ways
from juryroom.stats.adjusted import adjusted_gap

# Name, questions, answers to each, labels, people, how often each errs, points on the scale.
CASES = [
    ("pass/fail", 300, 6, 50, 1, 0, 2),
    ("pass/fail", 300, 6, 100, 1, 0, 2),
    ("pass/fail", 300, 6, 200, 1, 0, 2),
    ("pass/fail", 30, 20, 200, 1, 0, 2),
    ("pass/fail", 300, 6, 1800, 1, 0, 2),
    ("five points", 13, 20, 260, 1, 0, 5),
    ("five points", 300, 6, 200, 1, 0, 5),
    ("pass/fail, 1 person wrong on 5%", 300, 6, 200, 1, 0.05, 2),
    ("pass/fail, 1 person wrong on 5%", 300, 6, 1800, 1, 0.05, 2),
    ("pass/fail, 1 person wrong on 15%", 300, 6, 200, 1, 0.15, 2),
    ("pass/fail, 1 person wrong on 15%", 300, 6, 1800, 1, 0.15, 2),
    ("pass/fail, 1 person wrong on 25%", 300, 6, 1800, 1, 0.25, 2),
    ("pass/fail, 3 people wrong on 5%", 300, 6, 1800, 3, 0.05, 2),
]


def simulate(rng, questions, size, labels, people, wrong, points, bias):
    """`bias` is the share of long answers that the judge lifts by a point, where there is room."""

    def noise():
        return (rng.normal(size=(questions, 1)) + rng.normal(size=(questions, size))).ravel() / np.sqrt(2)

    def slip(truth, slips):
        away = np.where(truth == 0, 1, np.where(truth == points - 1, -1, rng.choice([-1, 1], len(truth))))
        return truth + slips * away

    long = noise() > 0
    truth = np.digitize(noise() + 0.8 * long - 0.2, ndtri(np.arange(1, points) / points))
    judge, second = (slip(truth, noise() > ndtri(0.85)) for _ in range(2))
    judge = np.minimum(judge + (long & (rng.random(len(long)) < bias)), points - 1)
    human = np.mean([slip(truth, rng.random(len(truth)) < wrong) for _ in range(people)], axis=0)

    strata = np.where(judge == second, judge >= points / 2, 2)
    sizes = np.bincount(strata)
    shares = np.append(sizes[:2] / sizes[:2].sum() * 2 / 3, 1 / 3)
    counts = sizes if labels == len(long) else np.minimum(sizes, np.round(labels * shares).astype(int))
    rows = np.concatenate([rng.choice(np.flatnonzero(strata == s), n, replace=False) for s, n in enumerate(counts)])
    weights, curve = (sizes / counts)[strata[rows]], np.vander(human[rows], 4)
    gap = adjusted_gap(judge[rows], long[rows], curve, weights=weights, questions=rows // size, step=1)
    plain = adjusted_gap((judge - human)[rows], long[rows], curve[:, -1], weights=weights, questions=rows // size)
    curve = np.vander(judge[rows], 4)
    reverse = adjusted_gap(human[rows], long[rows], curve, weights=weights, questions=rows // size, step=1)
    alarm, excess = (found.p is not None and found.p <= 0.05 for found in (gap, plain))
    unsure = both_ways(gap, reverse)
    return alarm and not unsure, unsure, excess


def alarms(runs, *case, bias=0.0):
    """The shares of runs with an alarm, with an inconclusive check, and with an alarm by the excess over people."""
    rng = np.random.default_rng(0)
    return np.mean([simulate(rng, *case, bias) for _ in range(runs)], axis=0)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print("| Case | Questions | Labels | False alarms | By the plain excess | Bias found | Half that bias found |")
    print("|---|---|---|---|---|---|---|")
    for name, *case in CASES:
        (false, unsure, plain), *biased = (alarms(runs, *case, bias=bias) for bias in (0, 0.5, 0.25))
        found = " | ".join(f"{alarm:.0%} ({doubt:.0%})" for alarm, doubt, _ in biased)
        print(f"| {name} | {case[0]} | {case[2]:,} | {false:.1%} ({unsure:.0%}) | {plain:.0%} | {found} |", flush=True)
