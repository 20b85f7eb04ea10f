"""Whether planned sizes deliver: the power of `compare`, and the width of `cohen_kappa`'s interval.

python benchmarks/planning.py [RUNS]

To save time, each interval takes 2,000 resamples.
"""

import sys

import numpy as np
from scipy import optimize, stats

from juryroom.stats import cohen_kappa, compare, labels_for_kappa, resampling, sample_size

FIVE_POINTS = [0.1, 0.25, 0.35, 0.22, 0.08]

# Width, kappa, shares, weights, share of one rater's scores drawn at random.
KAPPAS = [
    (0.2, 0.7, [0.5, 0.5], None, 0),
    (0.4, 0.8, [0.5, 0.5], None, 0),
    (0.3, 0.6, [0.1, 0.9], None, 0),
    (0.6, 0.7, [0.1, 0.9], None, 0),
    (0.2, 0.5, FIVE_POINTS, None, 0),
    (0.2, 0.6, FIVE_POINTS, "linear", 0),
    (0.2, 0.7, FIVE_POINTS, "quadratic", 0),
    (0.3, 0.8, FIVE_POINTS, "quadratic", 0),
    (0.2, 0.6, FIVE_POINTS, "quadratic", 0.25),
]


def paired_power(n, effect, runs, *, sd=None, correlation=None, discordant=None):
    rng, found = np.random.default_rng(1), 0
    for _ in range(runs):
        if discordant:
            kind = rng.choice(3, n, p=[(discordant + effect) / 2, (discordant - effect) / 2, 1 - discordant])
            a, b = kind != 1, kind != 0
        else:
            a, b = sd * rng.multivariate_normal([effect / sd, 0], [[1, correlation], [correlation, 1]], n).T
        found += compare(a, b).p <= 0.05
    return found / runs


def kappa_widths(n, kappa, shares, weights, wild, runs):
    """The widths of the intervals from `n` labels by raters who cut correlated normal scores into these shares."""
    options, cuts = {"scale": range(len(shares)), "weights": weights}, stats.norm.ppf(np.cumsum(shares)[:-1])

    def rated(correlation, size, seed):
        rng = np.random.default_rng(seed)
        first, noise, other = rng.normal(size=(3, size))
        second = np.where(rng.random(size) < wild, other, correlation * first + np.sqrt(1 - correlation**2) * noise)
        return cohen_kappa(np.digitize(first, cuts), np.digitize(second, cuts), **options)

    correlation = optimize.brentq(lambda r: rated(r, 100_000, 0).value - kappa, 0, 1, xtol=1e-3)
    found = [rated(correlation, n, seed) for seed in range(1, runs + 1)]
    return [f.high - f.low for f in found if f.low is not None]


def main(runs):
    print("| Design | `n` | Power | `exact` | Power |\n|---|---|---|---|---|")
    for effect, design in [
        (0.05, {"sd": 0.2, "correlation": 0.51}),
        (0.05, {"discordant": 0.2}),
        (0.2, {"discordant": 0.3}),
    ]:
        plan = sample_size(effect, paired=True, **design)
        cells = [f"{n} | {paired_power(n, effect, runs, **design):.1%}" for n in (plan.n, plan.exact)]
        name = ", ".join(f"{key} {value}" for key, value in {"effect": effect, **design}.items())
        print("|", " | ".join([name, *cells]), "|", flush=True)
    print(
        "\n| Shares | Weights | Kappa | Wild scores | Width asked | Labels | Median width | 10th to 90th percentile |"
    )
    print("|---|---|---|---|---|---|---|---|")
    for width, kappa, shares, weights, wild in KAPPAS:
        n = labels_for_kappa(width, kappa=kappa, shares=shares, weights=weights)
        low, median, high = np.quantile(kappa_widths(n, kappa, shares, weights, wild, runs // 10), [0.1, 0.5, 0.9])
        cells = ["/".join(f"{100 * share:.0f}" for share in shares), weights or "none", kappa, f"{wild:.0%}", width, n]
        print("|", " | ".join(map(str, cells)), f"| {median:.3f} | {low:.2f} to {high:.2f} |", flush=True)


if __name__ == "__main__":
    resampling.RESAMPLES = 2000
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
