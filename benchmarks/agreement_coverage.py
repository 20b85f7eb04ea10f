"""How often the 95% intervals of raw agreement, Fleiss' kappa, AC1 and the rank correlations hold the true value.

python benchmarks/agreement_coverage.py [RUNS]

To save time, each interval takes 2,000 resamples.
"""

import sys

import numpy as np
from scipy import stats

from juryroom.stats import fleiss_kappa, gwet_ac1, rank_correlation, raw_agreement, resampling

BALANCED, SKEWED, FIVE_POINTS = [0.5], [0.1], [0.1, 0.35, 0.7, 0.92]

# Name, cumulative shares of the values, raters, questions, items per question, share of variance due to the question.
PANELS = [
    ("pass/fail", BALANCED, 2, 30, 1, 0),
    ("pass/fail, 90% pass", SKEWED, 2, 30, 1, 0),
    ("pass/fail, 90% pass", SKEWED, 5, 30, 1, 0),
    ("five points", FIVE_POINTS, 3, 30, 1, 0),
    ("pass/fail", BALANCED, 3, 100, 1, 0),
    ("pass/fail", BALANCED, 3, 30, 6, 1),
    ("pass/fail, 90% pass", SKEWED, 3, 30, 6, 0.5),
    ("five points", FIVE_POINTS, 3, 13, 21, 0.3),
]
PAIRS = [
    ("continuous", None, 2, 20, 1, 0),
    ("five points", FIVE_POINTS, 2, 30, 1, 0),
    ("five points", FIVE_POINTS, 2, 13, 21, 0.3),
    ("continuous", None, 2, 30, 20, 0.5),
    ("pass/fail, 90% pass", SKEWED, 2, 50, 1, 0),
]
# Agents, questions, standard deviation of the agents' means and of the judge's bias towards each; an item's is 1.
RANKINGS = [(5, 50, 0.5, 0.2), (11, 100, 0.5, 0.2), (11, 100, 0.5, 0), (21, 13, 0.5, 0.3), (21, 100, 0.1, 0.05)]


def simulate(rng, shares, raters, questions, size, shared):
    """Raters who see an item's quality through noise; both are partly the question's."""
    parts = np.sqrt(shared) * rng.normal(size=(raters + 1, questions, 1))
    parts = parts + np.sqrt(1 - shared) * rng.normal(size=(raters + 1, questions, size))
    seen = (np.sqrt(0.8) * parts[0] + np.sqrt(0.2) * parts[1:]).reshape(raters, -1)
    return np.digitize(seen, stats.norm.ppf(shares)) if shares else seen, np.repeat(np.arange(questions), size)


def panel_figures(ratings, questions, shares):
    scale, weights = range(len(shares) + 1), "quadratic" if len(shares) > 1 else None
    gwet = gwet_ac1(ratings, scale=scale, weights=weights, questions=questions)
    return raw_agreement(ratings, questions=questions), fleiss_kappa(ratings, questions=questions), gwet


def pair_figures(ratings, questions, _):
    return [rank_correlation(*ratings, method=method, questions=questions) for method in ("kendall", "spearman")]


def held(figures, truths):
    """The share of the intervals given that hold their truth, and the share withheld."""
    hits = [f.low - 1e-9 <= t <= f.high + 1e-9 for f, t in zip(figures, truths, strict=True) if f.low is not None]
    return float(np.mean(hits)), 1 - len(hits) / len(figures)


def coverage(figures, shares, raters, questions, size, shared, runs):
    rng = np.random.default_rng(1)
    truths = figures(simulate(rng, shares, raters, 200_000, 1, 0)[0], None, shares)
    found = [figures(*simulate(rng, shares, raters, questions, size, shared), shares) for _ in range(runs)]
    return [held(column, [truth.value] * runs) for truth, *column in zip(truths, *found, strict=True)]


def ranking_coverage(agents, questions, spread, bias, runs):
    """The truth is Kendall's tau between the means that the raters would give over unlimited questions."""
    rng, found, truths = np.random.default_rng(1), [], []
    names = {"agents": np.tile(np.arange(agents), questions), "questions": np.repeat(np.arange(questions), agents)}
    for _ in range(runs):
        means = spread * rng.normal(size=agents) + [[0], [bias]] * rng.normal(size=agents)
        noise = rng.normal(size=(questions, agents)) + rng.normal(size=(2, questions, agents))
        scores = means[:, None] + np.sqrt(0.5) * noise
        found.append(rank_correlation(*scores.reshape(2, -1), **names))
        truths.append(stats.kendalltau(*means).statistic)
    return held(found, truths)


def row(cells, shares):
    figures = [f"{share:.1%}" + (f" ({withheld:.0%})" if withheld > 0.005 else "") for share, withheld in shares]
    print("|", " | ".join(map(str, [*cells, *figures])), "|", flush=True)


def main(runs):
    print("| Scale | Raters | Questions × items | Shared | Raw | Fleiss | Gwet |\n|---|---|---|---|---|---|---|")
    for name, *case in PANELS:
        row([name, case[1], f"{case[2]} × {case[3]}", case[4]], coverage(panel_figures, *case, runs))
    print("\n| Scale | Questions × items | Shared | Kendall | Spearman |\n|---|---|---|---|---|")
    for name, *case in PAIRS:
        row([name, f"{case[2]} × {case[3]}", case[4]], coverage(pair_figures, *case, runs))
    print("\n| Agents | Questions | Agents' spread | Judge's bias | Kendall |\n|---|---|---|---|---|")
    for case in RANKINGS:
        row(case, [ranking_coverage(*case, runs // 2)])


if __name__ == "__main__":
    resampling.RESAMPLES = 2000
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
