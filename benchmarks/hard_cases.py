"""Coverage where intervals are most apt to be too short, by seeded simulation.

python benchmarks/hard_cases.py [RUNS [rates | scales | templates | kappa | neighbours ...]]

To save time, each resampled interval takes 2,000 resamples.
"""

import sys
from itertools import pairwise

import numpy as np
from scipy import optimize, special

from juryroom.stats import bradley_terry, cohen_kappa, holm, mean_score, means, resampling, stratified_kappa

PADDINGS = (0.5, means.PADDING, 1)
EVEN, TOP_HEAVY = [0.1, 0.25, 0.35, 0.22, 0.08], [0.02, 0.03, 0.08, 0.25, 0.62]

# Questions, items to each, the pass rate, and either the items' correlation or the pass rate where it passes at all.
RATES = [
    (30, 15, 0.7, {"correlation": 0.3}),
    (30, 15, 0.95, {"correlation": 0.3}),
    (30, 15, 0.95, {"correlation": 0.6}),
    (30, 15, 0.85, {"elsewhere": 0.92}),
    (100, 15, 0.98, {"correlation": 0.6}),
    (100, 5, 0.98, {"elsewhere": 0.995}),
    (100, 5, 0.95, {"elsewhere": 0.975}),
]
# Questions, and the shares of the scores from 1 to 5.
SCALES = [
    (30, EVEN),
    (30, [0.02, 0.02, 0.03, 0.08, 0.85]),
    (45, [0, 0, 0.01, 0.04, 0.95]),
    (30, [0.08, 0, 0, 0.3, 0.62]),
    (15, TOP_HEAVY),
]
# The templates' sizes, the pass rate, and the correlation within a template.
TEMPLATES = {
    "10 of 20": ([20] * 10, 0.7, 0.9),
    "1 of 100, 20 of 1": ([100] + [1] * 20, 0.7, 0.9),
    "3 of 50, 50 of 1": ([50] * 3 + [1] * 50, 0.7, 0.6),
    "30 of 1 to 30": (range(1, 31), 0.9, 0.6),
}
# The shares of the scores, the share that the judge gives at random, and the true kappa.
JUDGES = [(EVEN, 0, 0.7), (EVEN, 0.25, 0.7), (EVEN, 0.1, 0.8), (TOP_HEAVY, 0.1, 0.6)]
# Labels, weights, and whether the labels are drawn by stratum.
SAMPLES = [(50, "quadratic", False), (50, "quadratic", True), (200, "quadratic", False), (50, "linear", False)]


def held(found, truth):
    """The share of the intervals that hold the truth, and their mean width. Each must exist."""
    low, high = np.array([(float(one.low), float(one.high)) for one in found]).T
    return float(((low <= truth) & (truth <= high)).mean()), float((high - low).mean())


def chances(rng, count, rate, correlation=None, elsewhere=None):
    """Each question's chance of a pass: from a beta distribution, or 0 for some and the same for the rest."""
    if elsewhere:
        return elsewhere * (rng.random(count) < rate / elsewhere)
    return rng.beta(*np.array([rate, 1 - rate]) * (1 / correlation - 1), count)


def rate_coverage(questions, size, rate, spread, runs):
    rng, names = np.random.default_rng(1), np.repeat(np.arange(questions), size)
    passes = (rng.random(len(names)) < chances(rng, questions, rate, **spread)[names] for _ in range(runs))
    return held([mean_score(passed, rate=True, questions=names) for passed in passes], rate)


def scale_coverage(questions, shares, runs, bounds=(1, 5)):
    samples = np.random.default_rng(1).choice(np.arange(1, 6), (runs, questions), p=shares)
    found = [mean_score(scores, bounds=bounds) for scores in samples]
    return held([one for one in found if bounds or one.low is not None], np.arange(1, 6) @ shares)


def template_coverage(sizes, rate, correlation, runs, *, known=True):
    rng, names = np.random.default_rng(1), np.repeat(np.arange(len(sizes)), sizes)
    passes = (rng.random(len(names)) < chances(rng, len(sizes), rate, correlation)[names] for _ in range(runs))
    return held([mean_score(passed, rate=True, clusters=names if known else None) for passed in passes], rate)


def kappa_coverage(shares, wild, kappa, labels, weights, stratified, runs):
    """`kappa` is the judge's under quadratic weights. Strata are its low, middle and high scores, drawn equally."""
    cuts, how = special.ndtri(np.cumsum(shares)[:-1]), {"scale": range(5), "weights": weights}

    def rated(correlation, size, rng):
        quality, noise, other = rng.normal(size=(3, size))
        seen = correlation * quality + np.sqrt(1 - correlation**2) * noise
        return np.digitize([np.where(rng.random(size) < wild, other, seen), quality], cuts)

    def excess(correlation):
        judge, people = rated(correlation, 300_000, np.random.default_rng(0))
        chance = judge.var() + people.var() + (judge.mean() - people.mean()) ** 2
        return 1 - ((judge - people) ** 2).mean() / chance - kappa

    def study():
        if not stratified:
            return cohen_kappa(*rated(correlation, labels, rng), **how)
        scores = rated(correlation, 3000, rng)
        strata = np.digitize(scores[0], [2, 3])
        rows = np.concatenate([np.flatnonzero(strata == one)[: (labels + one) // 3] for one in range(3)])
        return stratified_kappa(
            *scores[:, rows], strata=strata[rows], sizes=dict(enumerate(np.bincount(strata))), **how
        )

    correlation, rng = optimize.brentq(excess, 0, 1, xtol=1e-3), np.random.default_rng(1)
    truth = cohen_kappa(*rated(correlation, 1_000_000, np.random.default_rng(0)), **how).value
    return held([study() for _ in range(runs)], truth)


def neighbour_alarms(questions, runs):
    """How often equal neighbours are told apart among two couples, after Holm's correction, as a leaderboard does."""
    rng, skills, alarms = np.random.default_rng(0), np.repeat([-1, 1], 2), 0
    question = np.repeat(np.arange(questions), 6)
    first, second = np.tile(np.triu_indices(4, 1), questions)
    for _ in range(runs):
        form = skills + rng.normal(size=(questions, 4))
        wins = rng.random(len(question)) < special.expit(form[question, first] - form[question, second])
        ranking = bradley_terry(first, second, wins, questions=question)
        couples = list(pairwise(ranking.groups[0]))
        gaps = [ranking.difference(*couple) for couple in couples]
        adjusted = holm(2 * special.ndtr(special.ndtri(0.025) * abs(g.value) / (g.value - g.low)) for g in gaps)
        alarms += any(p <= 0.05 and skills[a] == skills[b] for p, (a, b) in zip(adjusted, couples, strict=True))
    return alarms / runs


def row(cells, results):
    print(
        "|", " | ".join([*map(str, cells), *(f"{share:.1%}, {width:.3f}" for share, width in results)]), "|", flush=True
    )


def heading(*names):
    print("\n|", " | ".join(names), "|\n" + "|---" * len(names) + "|")


def padded(coverage, *case):
    kept = means.PADDING
    for padding in PADDINGS:
        means.PADDING = padding
        yield coverage(*case)
    means.PADDING = kept


def percents(shares):
    return "/".join(f"{100 * share:.0f}" for share in shares)


def main(runs, parts):
    paddings = [f"Padding {padding}" for padding in PADDINGS]
    if "rates" in parts:
        heading("Questions × items", "Rate", "Questions differ by", *paddings)
        for questions, size, rate, spread in RATES:
            cells = [f"{questions} × {size}", rate, *(f"{name} {value}" for name, value in spread.items())]
            row(cells, padded(rate_coverage, questions, size, rate, spread, runs))
    if "scales" in parts:
        heading("Questions", "Shares of 1 to 5", "Without bounds", *paddings)
        for case in SCALES:
            row([case[0], percents(case[1])], [scale_coverage(*case, runs, None), *padded(scale_coverage, *case, runs)])
    if "templates" in parts:
        heading("Templates", "Rate", "Correlation", "As independent", "As clusters")
        for name, case in TEMPLATES.items():
            row([name, *case[1:]], [template_coverage(*case, runs, known=known) for known in (False, True)])
    if "kappa" in parts:
        names = [f"{labels}, {weights}" + ", by stratum" * stratified for labels, weights, stratified in SAMPLES]
        heading("Shares of 1 to 5", "At random", "Kappa", *names)
        for shares, wild, kappa in JUDGES:
            found = [kappa_coverage(shares, wild, kappa, *sample, runs // 2) for sample in SAMPLES]
            row([percents(shares), f"{wild:.0%}", kappa], found)
    if "neighbours" in parts:
        print(f"\nEqual neighbours on 40 questions are told apart in {neighbour_alarms(40, 2 * runs):.1%}")


if __name__ == "__main__":
    resampling.RESAMPLES = 2000
    main(
        int(sys.argv[1]) if sys.argv[1:] else 2000,
        sys.argv[2:] or ["rates", "scales", "templates", "kappa", "neighbours"],
    )
