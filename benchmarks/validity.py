"""Coverage and false alarms of the statistics on validity, by seeded simulation.

python benchmarks/validity.py [RUNS]
"""

import sys

import numpy as np
from scipy import special

from juryroom.features.validity.items import beyond_chance
from juryroom.stats.association import across_agents, discrimination
from juryroom.stats.classifiers import shift_test
from juryroom.stats.reweighting import counted_mix, exact_mix, reweighted_mean

# Each topic's questions, share of production and pass rate.
MIXES = {
    "three like topics": ([50, 50, 50], [0.5, 0.3, 0.2], [0.7, 0.6, 0.8]),
    "half the weight on 5 easy questions": ([200, 5], [0.5, 0.5], [0.5, 0.85]),
    "90% of the weight on 3 questions": ([100, 3], [0.1, 0.9], [0.95, 0.8]),
    "ten topics of 4, nearly all passed": ([4] * 10, [0.1] * 10, [0.93] * 10),
}


def reweighted_coverage(runs, sizes, shares, rates, *, graded=False, confusion=None):
    """A graded score is 1 plus four trials. With `confusion`, a classifier guesses the topics of 300 queries."""
    rng, topics, shares = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes), np.array(shares)
    least, trials, held = int(graded), 4 if graded else 1, []
    for _ in range(runs):
        mix = exact_mix(shares)
        if confusion is not None:
            seen = np.array([rng.multinomial(n, row) for n, row in zip(sizes, confusion, strict=True)], dtype=float)
            mix = counted_mix(rng.multinomial(300, shares @ confusion).astype(float), seen)
        scores = least + rng.binomial(trials, np.array(rates)[topics]).astype(float)
        found, _ = reweighted_mean(scores, np.eye(len(sizes))[topics], mix, (least, least + trials), rate=not graded)
        if found.low is not None:
            held.append(found.low <= least + trials * shares @ rates <= found.high)
    return np.mean(held)


def rho_coverage(runs, agents, r):
    rng, truth = np.random.default_rng(0), 6 / np.pi * np.arcsin(r / 2)
    found = (across_agents(*rng.multivariate_normal([0, 0], [[1, r], [r, 1]], agents).T) for _ in range(runs))
    return np.mean([rho.low <= truth <= rho.high for rho in found])


def reversal_alarms(runs, agents, *, spread=0.0, miskeyed=0):
    """On 100 pass/fail questions of varied difficulty. `spread` is the deviation of the agents' ability, in logits."""
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(runs):
        chances = special.expit(rng.normal(size=(100, 1)) + spread * rng.normal(size=agents))
        chances[:miskeyed] = 1 - chances[:miskeyed]
        found = discrimination((rng.random(chances.shape) < chances).astype(float))
        alarms += beyond_chance(int((found["p"] <= 0.05).sum()), int(np.isfinite(found["value"]).sum()))
    return alarms / runs


def texts(rng, count, shifted=0.0):
    """Twelve words each by Zipf's law. In a share of them, one word in three is from another vocabulary."""
    chances = 1 / np.arange(1, 2001)
    words = rng.choice(2000, (count, 12), p=chances / chances.sum())
    words[rng.random(count) < shifted, :4] += 2000
    return [" ".join(f"w{word}" for word in row) for row in words]


def shift_alarms(runs, *, copies=1, reworded=False, shifted=0.0):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(runs):
        queries = texts(rng, 200, shifted)
        queries += [f"{text} w{rng.integers(2000)}" if reworded else text for text in queries[:40] * (copies - 1)]
        alarms += shift_test(texts(rng, 100), queries).p <= 0.05
    return alarms / runs


def popular_alarms(runs):
    """150 questions and 3,000 queries from one population, half of it on 300 popular texts with words of their own."""
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(runs):
        pool, chances = texts(rng, 300, 1) + texts(rng, 5000), np.repeat([0.5 / 300, 0.5 / 5000], [300, 5000])
        alarms += shift_test(*(rng.choice(pool, size, p=chances).tolist() for size in (150, 3000))).p <= 0.05
    return alarms / runs


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    for name, case in MIXES.items():
        rate, graded = (reweighted_coverage(runs, *case, graded=graded) for graded in (False, True))
        print(f"Re-weighted coverage, {name}: pass/fail {rate:.1%}, 1 to 5 {graded:.1%}", flush=True)
    guessed = reweighted_coverage(
        runs // 5, [60] * 3, [0.7, 0.2, 0.1], [0.9, 0.5, 0.2], confusion=0.1 + 0.7 * np.eye(3)
    )
    print(f"Re-weighted coverage, topics guessed 80% right: {guessed:.1%}")
    for agents in (5, 8, 12, 30):
        print(f"Rho's coverage, {agents} agents:", *(f"{rho_coverage(runs, agents, r):.1%}" for r in (0, 0.6, 0.9)))
    cases = {"no shift": {}, "copies": {"copies": 6}, "near copies": {"copies": 6, "reworded": True}}
    for name, case in (cases | {"half shifted": {"shifted": 0.5}}).items():
        print(f"Shift alarms, {name}: {shift_alarms(runs // 4, **case):.1%}", flush=True)
    print(f"Shift alarms, popular queries: {popular_alarms(runs // 4):.1%}", flush=True)
    for agents in (6, 12, 30):
        cases = {}, {"spread": 1.0}, {"spread": 1.0, "miskeyed": 20}
        print(f"Reversal alarms, {agents} agents:", *(f"{reversal_alarms(runs // 4, agents, **c):.1%}" for c in cases))
