"""Coverage and false alarms of scores, paired comparisons and Bradley-Terry, by seeded simulation.

python benchmarks/comparisons.py [RUNS]

To save time, each interval takes 2,000 resamples.
"""

import sys
from functools import partial
from itertools import combinations

import numpy as np
from scipy import special, stats

from juryroom.stats import bootstrap_ci, bradley_terry, compare, holm, resampling


def rate_coverage(n):
    """Exact, and averaged over true rates from 0.5 to 0.995."""
    rates = np.linspace(0.5, 0.995, 100)
    found = [bootstrap_ci(np.arange(n) < passed) for passed in range(n + 1)]
    return sum(
        stats.binom.pmf(k, n, rates) * ((f.low <= rates) & (rates <= f.high)) for k, f in enumerate(found)
    ).mean()


def clustered_rate(rng, questions, accuracy, correlation):
    """Fifteen passes or fails for each question, whose difficulty has a beta distribution."""
    chances = rng.beta(*np.array([accuracy, 1 - accuracy]) * (1 / correlation - 1), questions)
    names = np.repeat(np.arange(questions), 15)
    return bootstrap_ci(rng.random(len(names)) < chances[names], questions=names), accuracy


def graded(rng, n, shares):
    return bootstrap_ci(rng.choice(5, n, p=shares)), np.arange(5) @ shares


def skewed(rng, n, metric, truth):
    return bootstrap_ci(rng.exponential(size=n), metric), truth


def pass_fail(rng, n, only_a, only_b):
    kind = rng.choice(3, n, p=[only_a, only_b, 1 - only_a - only_b])
    return compare(kind != 1, kind != 0), only_a - only_b


def repeats(rng, questions, *, by_question=True):
    """Two variants that are equal on average, but each better on some questions; ten repeats of each."""
    names = np.repeat(np.arange(questions), 10)
    logits = 1 + 1.5 * rng.normal(size=questions) + rng.normal(size=(2, questions))
    passed = rng.random((2, len(names))) < special.expit(logits)[:, names]
    return compare(*passed, questions=names if by_question else None), 0


def steps(rng, n, shares):
    """Differences of -2 to 2 points."""
    base = rng.integers(2, 5, n)
    return compare(base + rng.choice(5, n, p=shares) - 2, base), np.arange(-2, 3) @ shares


def continuous(rng, n, shift, metric=np.mean):
    a, b = rng.normal(size=n) + np.sqrt(0.5) * rng.normal(size=(2, n))
    return compare(a + shift, b, metric), shift


SCORES = {
    "70% pass, 30 questions × 15, correlation 0.3": partial(
        clustered_rate, questions=30, accuracy=0.7, correlation=0.3
    ),
    "70% pass, 10 questions × 15, correlation 0.6": partial(
        clustered_rate, questions=10, accuracy=0.7, correlation=0.6
    ),
    "95% pass, 30 questions × 15, correlation 0.6": partial(
        clustered_rate, questions=30, accuracy=0.95, correlation=0.6
    ),
    "five points, 30 questions": partial(graded, n=30, shares=[0.1, 0.25, 0.35, 0.22, 0.08]),
    "five points, 85% at the top, 30 questions": partial(graded, n=30, shares=[0.02, 0.02, 0.03, 0.08, 0.85]),
    "mean of exponential scores, 30 questions": partial(skewed, n=30, metric=np.mean, truth=1),
    "mean of exponential scores, 300 questions": partial(skewed, n=300, metric=np.mean, truth=1),
}
PAIRED = {
    "pass/fail, 30 questions, 5% and 5% discordant": partial(pass_fail, n=30, only_a=0.05, only_b=0.05),
    "pass/fail, 30 questions, 8% and 0%": partial(pass_fail, n=30, only_a=0.08, only_b=0),
    "pass/fail, 100 questions, 15% and 5%": partial(pass_fail, n=100, only_a=0.15, only_b=0.05),
    "pass/fail, 1,000 questions, 10% and 10%": partial(pass_fail, n=1000, only_a=0.1, only_b=0.1),
    "equal variants, 50 questions × 10 repeats": partial(repeats, questions=50),
    "the same, with repeats passed as questions": partial(repeats, questions=50, by_question=False),
    "five points, 40 questions, 85% tied": partial(steps, n=40, shares=[0, 0.02, 0.85, 0.08, 0.05]),
    "five points, 100 questions, 50% tied": partial(steps, n=100, shares=[0.03, 0.15, 0.5, 0.25, 0.07]),
    "continuous, 10 questions, equal": partial(continuous, n=10, shift=0),
    "continuous, 30 questions": partial(continuous, n=30, shift=0.4),
    "continuous, 2,000 questions, equal": partial(continuous, n=2000, shift=0),
}
# Players, spread of their strengths, questions, pairs per question, verdicts per pair.
TOURNAMENTS = [(2, 2, 20, 1, 1), (5, 1, 100, 1, 1), (5, 1, 30, 10, 2), (5, 5, 60, 1, 1), (12, 2, 200, 1, 2)]


def summary(case, runs):
    """The shares of runs whose interval holds the truth, whose p is at most 0.05, and where those two disagree."""
    rng, rows = np.random.default_rng(1), []
    for _ in range(runs):
        found, truth = case(rng)
        if found.low is not None:
            alarm = getattr(found, "p", 1) <= 0.05
            rows.append([found.low <= truth <= found.high, alarm, alarm == (found.low <= 0 <= found.high)])
    return np.mean(rows, axis=0)


def family_alarms(systems, questions, runs):
    """How often any two of several equal systems seem to differ: before Holm's correction, and after."""
    rng, rows = np.random.default_rng(1), []
    for _ in range(runs):
        passed = rng.random((systems, questions)) < rng.beta(2, 1, questions)
        p = [compare(a, b).p for a, b in combinations(passed, 2)]
        rows.append([min(p) <= 0.05, min(holm(p)) <= 0.05])
    return np.mean(rows, axis=0)


def tournament(players, spread, questions, pairs, verdicts, runs):
    """Coverage of strengths, of differences and of rank ranges, and the share of fits that are penalised.

    Each player gives one answer to a question, so its games there are alike, and a pair's verdicts are identical.
    """
    rng, rows = np.random.default_rng(1), []
    truth, matches = np.linspace(spread / 2, -spread / 2, players), np.array(list(combinations(range(players), 2)))
    names = np.repeat(np.arange(questions), pairs * verdicts)
    for _ in range(runs):
        chosen = np.argsort(rng.random((questions, len(matches))))[:, :pairs]
        a, b = matches[chosen.ravel().repeat(verdicts)].T
        quality = truth + rng.gumbel(size=(questions, players))
        found = bradley_terry(a, b, quality[names, a] > quality[names, b], questions=names)
        strengths = [f.low <= truth[i] <= f.high for i, f in found.strengths.items()]
        gaps = [(f := found.difference(i, j)).low <= truth[i] - truth[j] <= f.high for i, j in matches]
        ranks = [best <= i + 1 <= worst for i, (best, worst) in found.ranks.items()]
        rows.append([np.mean(strengths), np.mean(gaps), np.mean(ranks), found.warning is not None])
    return np.mean(rows, axis=0)


def row(name, shares):
    print("|", " | ".join([name, *(f"{share:.1%}" for share in shares)]), "|", flush=True)


def main(runs):
    print("| Scores | Coverage |\n|---|---|")
    for n in (10, 20, 100):
        row(f"plain rate, {n} questions", [rate_coverage(n)])
    for name, case in SCORES.items():
        row(name, summary(case, runs)[:1])
    median = partial(skewed, n=30, metric=np.median, truth=np.log(2))
    row("median of exponential scores, 30 questions", summary(median, runs // 5)[:1])
    print("\n| Two systems | Coverage | p ≤ 0.05 | Interval and p disagree |\n|---|---|---|---|")
    for name, case in PAIRED.items():
        row(name, summary(case, runs))
    row("medians, 30 questions, equal", summary(partial(continuous, n=30, shift=0, metric=np.median), runs // 5))
    print("\n| Equal systems | Any false alarm | After Holm |\n|---|---|---|")
    row("6 systems, 200 questions", family_alarms(6, 200, runs // 2))
    print("\n| Players | Spread | Questions × pairs × verdicts | Strengths | Differences | Ranks | Penalised |")
    print("|---|---|---|---|---|---|---|")
    for case in TOURNAMENTS:
        row("{} | {} | {} × {} × {}".format(*case), tournament(*case, runs // 5))


if __name__ == "__main__":
    resampling.RESAMPLES = 2000
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
