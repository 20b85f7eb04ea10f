"""Alpha with its interval, beside the krippendorff package's point estimate.

python benchmarks/alpha.py [ITEMS]

Needs the test extra. Times are the best of three; memory is the peak that a call adds to its input.
"""

import sys
import time
import tracemalloc
from functools import partial

import krippendorff
import numpy as np

from juryroom.stats import cohen_kappa, fleiss_kappa, gwet_ac1, krippendorff_alpha


def simulate(items):
    """Five raters on five points, with a tenth of the ratings missing."""
    rng = np.random.default_rng(0)
    ratings = np.clip(np.round(3 + rng.normal(size=items) + 0.6 * rng.normal(size=(5, items))), 1, 5)
    return np.where(rng.random(ratings.shape) < 0.1, np.nan, ratings)


def measure(call, peer=None):
    """The result, its time and memory in words, and the seconds. Tracing slows a call, so that one is not timed."""
    tracemalloc.start()
    result = call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    ratio = f" ({min(seconds) / peer:.2f} ×)" if peer else ""
    return result, f"{min(seconds):.2f} s{ratio}, {peak / 1e6:.0f} MB", min(seconds)


def main(items):
    ratings = simulate(items)
    questions = np.arange(items) % 10_000
    print(f"| {items:,} items | krippendorff, no interval | With interval | With interval, 10,000 questions |")
    print("|---|---|---|---|")
    for level in ("nominal", "ordinal", "interval", "ratio"):
        theirs, rival, peer = measure(partial(krippendorff.alpha, ratings, level_of_measurement=level))
        ours, plain, _ = measure(partial(krippendorff_alpha, ratings, level=level), peer)
        _, clustered, _ = measure(partial(krippendorff_alpha, ratings, level=level, questions=questions), peer)
        assert abs(ours.value - theirs) < 1e-9
        print(f"| Alpha, {level} | {rival} | {plain} | {clustered} |", flush=True)
    others = {
        "Cohen's kappa, quadratic": partial(cohen_kappa, *ratings[:2], weights="quadratic"),
        "Fleiss' kappa, gaps filled": partial(fleiss_kappa, np.nan_to_num(ratings, nan=3)),
        "Gwet's AC1": partial(gwet_ac1, ratings),
    }
    for name, call in others.items():
        print(f"| {name} | | {measure(call)[1]} | {measure(partial(call, questions=questions))[1]} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
