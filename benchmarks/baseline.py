"""How often a study's baseline test passes an agent that is worse by exactly the margin, and one that is as good.

    python benchmarks/baseline.py [STUDIES]

The first rate is of the score bound alone. A study also asks the comparison's interval to clear the margin, which can
only lower it. The second rate, the power, is of both together.
"""

import sys
from functools import cache, partial

import numpy as np

from juryroom import stats
from juryroom.stats import margins, resampling


def one_verdict(random, questions, loss, *, others):
    """Passes and fails. Beyond the `loss`, the share `others` of questions goes either way."""
    chances = [loss + others / 2, 1 - loss - others, others / 2]
    return random.choice([-1.0, 0.0, 1.0], questions, p=chances), 1


def five_points(random, questions, loss, *, drop, others):
    """The loss comes in rare drops of this many points, and the share `others` moves by one point either way."""
    chances = [loss / drop, others / 2, 1 - loss / drop - others, others / 2]
    return random.choice([-drop, -1.0, 0.0, 1.0], questions, p=chances), 4


def repeats(random, questions, loss):
    """Four tries each. Pass rates vary by question, with a mean of 0.75, and the loss is of whole questions."""
    rates = random.beta(1.5, 0.5, questions)
    own = rates * (random.random(questions) >= loss / 0.75)
    return (random.binomial(4, own) - random.binomial(4, rates)) / 4, 1


STUDIES = {
    "Pass/fail, no other question differs": (partial(one_verdict, others=0), (0.02, 0.05, 0.1)),
    "Pass/fail, 4% more differ": (partial(one_verdict, others=0.04), (0.02, 0.05, 0.1)),
    "Pass/fail, 30% more differ": (partial(one_verdict, others=0.3), (0.02, 0.05, 0.1)),
    "Four repeats": (repeats, (0.02, 0.05, 0.1)),
    "1 to 5, drops of 1, 40% more differ": (partial(five_points, drop=1, others=0.4), (0.1, 0.3)),
    "1 to 5, drops of 4, 10% more differ": (partial(five_points, drop=4, others=0.1), (0.1, 0.3)),
}


@cache
def bound(gaps, span):
    each = np.arange(len(gaps))
    return margins.lowest_difference(np.array(gaps), each, each, span)


@cache
def interval_end(gaps):
    low = stats.compare(np.array(gaps), np.zeros(len(gaps))).low
    return np.inf if low is None else low


def pass_rate(study, questions, loss, margin, studies, *, with_interval=False):
    random, passed = np.random.default_rng([0, questions, round(1000 * loss)]), 0
    for _ in range(studies):
        gaps, span = study(random, questions, loss)
        gaps = tuple(np.sort(gaps).tolist())
        passed += bound(gaps, span) > -margin and (not with_interval or interval_end(gaps) > -margin)
    return passed / studies


def main(studies=1000):
    resampling.RESAMPLES, sizes = 2000, (30, 100, 500)
    print("| Study | Margin | " + " | ".join(f"{size} questions" for size in sizes) + " |\n|---|---|---|---|---|")
    for name, (study, tried) in STUDIES.items():
        for margin in tried:
            wrong = [pass_rate(study, size, margin, margin, studies) for size in sizes]
            power = [pass_rate(study, size, 0, margin, studies // 5, with_interval=True) for size in sizes]
            cells = (f"{false:.1%}, {true:.0%}" for false, true in zip(wrong, power, strict=True))
            print(f"| {name} | {margin} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
