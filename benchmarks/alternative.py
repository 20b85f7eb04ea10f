"""How often the alternative annotator test passes a judge whom every person leads by exactly epsilon.

python benchmarks/alternative.py [RUNS]
"""

import sys

import numpy as np

from juryroom.stats.alternative import EPSILONS, alternative_annotator_test

PEOPLE, SLIPS = 3, 0.05

# Name; each group's share of the items, its labels, and how much of the judge's excess errors falls on it; the copies
# of each question's item.
CASES = [
    ("30 random items", [1], [30], [1], 1),
    ("100 random items", [1], [100], [1], 1),
    ("50 drawn, errors mostly where judges differ", [0.8, 0.2], [35, 15], [0.4, 0.6], 1),
    ("50 drawn, errors where judges agree", [0.95, 0.05], [35, 15], [1, 0], 1),
    ("200 drawn, errors where judges agree", [0.95, 0.05], [140, 60], [1, 0], 1),
    ("30 questions, 5 like items each", [1], [30], [1], 5),
    ("50 drawn questions, 5 like items each", [0.8, 0.2], [35, 15], [0.4, 0.6], 5),
]


def simulate(rng, epsilon, shares, labels, blame, copies):
    """The truth is always 0. A person's lead is (the judge's error rate - SLIPS) * (1 - 2 * SLIPS)."""
    shares, labels = np.array(shares), np.array(labels)
    errors = np.repeat(SLIPS + epsilon / (1 - 2 * SLIPS) * np.array(blame) / shares, labels)
    judge, people = rng.random(len(errors)) < errors, rng.random((PEOPLE, len(errors))) < SLIPS
    columns = judge, people, np.repeat(shares / labels, labels), np.arange(len(errors))
    return [np.repeat(column, copies, axis=-1) for column in columns]


def false_passes(runs, epsilon, *case):
    """With the weights and questions, and without."""
    rng, passes = np.random.default_rng(0), np.zeros(2)
    for _ in range(runs):
        judge, people, weights, questions = simulate(rng, epsilon, *case)
        for place, design in enumerate([{"weights": weights, "questions": questions}, {}]):
            passes[place] += alternative_annotator_test(judge, people, epsilon=epsilon, **design).passed
    return passes / runs


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print("| Labels |", " | ".join(f"ε = {epsilon}" for epsilon in EPSILONS.values()), "|\n|---|---|---|---|")
    for name, *case in CASES:
        rates = (false_passes(runs, epsilon, *case) for epsilon in EPSILONS.values())
        print(f"| {name} |", " | ".join(f"{ours:.1%} ({plain:.1%})" for ours, plain in rates), "|", flush=True)
