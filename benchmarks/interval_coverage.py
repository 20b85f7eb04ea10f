"""How often the 95% intervals hold the true value, by seeded simulation.

python benchmarks/interval_coverage.py [RUNS]
"""

import sys

import numpy as np
from scipy.special import ndtri

from juryroom.stats import cohen_kappa, krippendorff_alpha

BALANCED, SKEWED, FIVE_POINTS = [0.5], [0.1], [0.1, 0.35, 0.7, 0.92]

# Name, cumulative shares of the values, questions, items per question, share of variance due to the question.
CASES = [
    ("pass/fail", BALANCED, 30, 1, 0),
    ("pass/fail, 90% pass", SKEWED, 30, 1, 0),
    ("five points", FIVE_POINTS, 30, 1, 0),
    ("pass/fail", BALANCED, 100, 1, 0),
    ("pass/fail", BALANCED, 30, 6, 0.5),
    ("pass/fail", BALANCED, 30, 6, 1),
    ("pass/fail, 90% pass", SKEWED, 30, 6, 0.5),
    ("pass/fail, 90% pass", SKEWED, 30, 6, 1),
    ("five points", FIVE_POINTS, 30, 6, 0.5),
    ("five points", FIVE_POINTS, 13, 21, 0.3),
]


def simulate(rng, shares, questions, size, shared):
    """Three raters who see an item's quality through noise; both are partly the question's."""
    parts = np.sqrt(shared) * rng.normal(size=(4, questions, 1))
    parts = parts + np.sqrt(1 - shared) * rng.normal(size=(4, questions, size))
    seen = np.sqrt(0.8) * parts[0] + np.sqrt(0.2) * parts[1:]
    return np.digitize(seen, ndtri(shares)).reshape(3, -1), np.repeat(np.arange(questions), size)


def figures(ratings, questions, shares):
    graded = len(shares) > 1
    scale, weights = range(len(shares) + 1), "quadratic" if graded else None
    return (
        cohen_kappa(ratings[0], ratings[1], scale=scale, weights=weights, questions=questions),
        krippendorff_alpha(ratings, level="ordinal" if graded else "nominal", questions=questions),
    )


def coverage(shares, questions, size, shared, runs, *, by_question=True):
    """For kappa and alpha: the share of the intervals given that hold the truth, and the share withheld."""
    rng = np.random.default_rng(1)
    truths = [f.value for f in figures(simulate(rng, shares, 500_000, 1, 0)[0], None, shares)]
    held = [[], []]
    for _ in range(runs):
        ratings, names = simulate(rng, shares, questions, size, shared)
        results = figures(ratings, names if by_question else None, shares)
        for hits, figure, truth in zip(held, results, truths, strict=True):
            if figure.low is not None:
                hits.append(figure.low <= truth <= figure.high)
    return [(float(np.mean(hits)), 1 - len(hits) / runs) for hits in held]


def main(runs):
    print("| Scale | Questions × items | Question's share | Kappa | Alpha (withheld) | Kappa, items as independent |")
    print("|---|---|---|---|---|---|")
    for name, shares, questions, size, shared in CASES:
        kappa, alpha = coverage(shares, questions, size, shared, runs)
        naive = coverage(shares, questions, size, shared, runs, by_question=False)[0] if size > 1 else kappa
        cells = [name, f"{questions} × {size}", shared, f"{kappa[0]:.1%}", f"{alpha[0]:.1%} ({alpha[1]:.0%})"]
        print("|", " | ".join(map(str, [*cells, f"{naive[0]:.1%}"])), "|", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
