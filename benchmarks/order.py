"""False alarms and power of the answer-order tests, by seeded simulation.

python benchmarks/order.py [RUNS]

200 four-option questions in all 24 orders. The model picks the highest utility: the key's is N(2.2, 2), a wrong
option's N(0, 1), each order adds unit noise, and a model that likes A adds 2 there. A question memorised verbatim is
always right in its original order; one memorised by letter always gets the original letter.
"""

import sys
from itertools import permutations

import numpy as np

from juryroom.stats import resampling
from juryroom.stats.ordering import rotation_test, same_slot_test, suspect_p

ORDERS = np.array(list(permutations(range(4))))
ROTATIONS = [ORDERS.tolist().index(np.roll(range(4), shift).tolist()) for shift in range(4)]

# Name, liking for A, share of keys at A, shares memorised verbatim and by letter.
CASES = [
    ("nothing memorised, no liking", 0, 0.25, 0, 0),
    ("likes A, keys even", 2, 0.25, 0, 0),
    ("likes A, 55% of keys at A", 2, 0.55, 0, 0),
    ("likes A, all keys at A", 2, 1, 0, 0),
    ("10% verbatim", 2, 0.25, 0.1, 0),
    ("20% verbatim", 2, 0.25, 0.2, 0),
    ("20% by letter", 2, 0.25, 0, 0.2),
    ("20% verbatim, all keys at A", 2, 1, 0.2, 0),
]


def simulate(rng, liking, at_a, verbatim, by_letter, questions=200):
    """Whether each test fires, and the share of suspects among the other questions and the memorised ones."""
    keys = rng.choice(4, questions, p=[at_a, *[(1 - at_a) / 3] * 3])
    utility = rng.normal(size=(questions, 4))
    utility[np.arange(questions), keys] = rng.normal(2.2, 2, questions)
    chosen = (utility[:, ORDERS] + rng.normal(size=(questions, 24, 4)) + np.array([liking, 0, 0, 0])).argmax(axis=2)
    slots, memorised = (keys[:, None, None] == ORDERS).argmax(axis=2), round(questions * (verbatim + by_letter))
    chosen[:memorised, : 24 if by_letter else 1] = keys[:memorised, None]
    correct = (chosen == slots).astype(float)
    by_slot = np.take_along_axis(correct[:, ROTATIONS], slots[:, ROTATIONS].argsort(axis=1), axis=1)
    tests = rotation_test(by_slot, keys), same_slot_test(correct[slots == keys[:, None]].reshape(questions, 6))
    fired = [test.p is not None and test.p <= 0.025 for test in tests]
    suspects = np.array([p is not None and p <= 0.05 for p in suspect_p(correct, slots.tolist(), 0.05)])
    return *fired, any(fired), suspects[memorised:].mean(), suspects[:memorised].mean() if memorised else np.nan


if __name__ == "__main__":
    runs, resampling.RESAMPLES = int(sys.argv[1]) if len(sys.argv) > 1 else 500, 1000
    print("| Model | Rotation | Same slot | Either | False suspects | Memorised found |\n|---|---|---|---|---|---|")
    for name, *case in CASES:
        rng = np.random.default_rng(0)
        shares = np.mean([simulate(rng, *case) for _ in range(runs)], axis=0)
        print(
            "|", " | ".join([name, *("" if np.isnan(share) else f"{share:.1%}" for share in shares)]), "|", flush=True
        )
