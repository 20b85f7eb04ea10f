import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats import power as peer
from statsmodels.stats.proportion import power_proportions_2indep, samplesize_proportions_2indep_onetail

from juryroom.stats import cohen_kappa, detectable_effect, labels_for_kappa, power, sample_size

DESIGNS = [{"sd": 0.3}, {"sd": 0.3, "paired": True, "correlation": 0.6}, {"rate": 0.6}, {"discordant": 0.25}]


@pytest.mark.parametrize(("effect", "alpha", "wanted"), [(0.1, 0.05, 0.8), (-0.4, 0.01, 0.9)])
def test_scores_match_statsmodels(effect, alpha, wanted):
    size, levels = abs(effect) / 0.3, {"alpha": alpha, "power": wanted}
    plan = sample_size(effect, sd=0.3, **levels)
    assert plan.n == math.ceil(peer.NormalIndPower().solve_power(size, **levels))
    assert plan.exact == math.ceil(peer.TTestIndPower().solve_power(size, **levels))
    paired = sample_size(effect, sd=0.3, paired=True, correlation=0.2, **levels)
    assert paired.exact == math.ceil(peer.TTestPower().solve_power(size / math.sqrt(1.6), **levels))
    found = power(15, effect, sd=0.3, alpha=alpha)
    assert found.power == pytest.approx(peer.NormalIndPower().power(size, 15, alpha))
    assert found.exact == pytest.approx(peer.TTestIndPower().power(size, 15, alpha))


@pytest.mark.parametrize("effect", [0.1, -0.1])
def test_unpaired_rates_match_statsmodels(effect):
    plan = sample_size(effect, rate=0.8)
    assert plan.n == math.ceil(samplesize_proportions_2indep_onetail(effect, 0.8, 0.8))
    assert (plan.exact, "only the normal" in plan.reason) == (None, True)
    assert power(90, effect, rate=0.8).power == pytest.approx(power_proportions_2indep(effect, 0.8, 90).power)


def test_mcnemars_power_is_that_of_going_through_every_outcome():
    wins, losses = np.array([(a, b) for a in range(41) for b in range(41 - a)]).T
    chances = stats.multinomial.pmf(np.column_stack([wins, losses, 40 - wins - losses]), 40, [0.25, 0.05, 0.7])
    rejected = 2 * stats.binom.cdf(np.minimum(wins, losses), wins + losses, 0.5) <= 0.05
    found = power(40, 0.2, discordant=0.3)
    assert found.exact == pytest.approx(chances[rejected].sum())
    assert f"a power of {found.exact:.0%}, not {found.power:.0%}" in found.warning


@pytest.mark.parametrize("design", DESIGNS)
def test_the_three_questions_give_one_answer(design):
    plan = sample_size(0.08, **design)
    assert power(plan.n - 1, 0.08, **design).power < 0.8 <= power(plan.n, 0.08, **design).power
    smallest = detectable_effect(plan.n, **design)
    assert smallest.effect <= 0.08 < detectable_effect(plan.n - 1, **design).effect
    if plan.exact:
        assert power(plan.exact - 1, 0.08, **design).exact < 0.8 <= power(plan.exact, 0.08, **design).exact
        assert power(plan.n, smallest.exact, **design).exact == pytest.approx(0.8)


@pytest.mark.parametrize("design", [{"discordant": 0.1}, {"rate": 0.95}])
def test_too_few_questions_detect_nothing(design):
    plan = detectable_effect(20, **design)
    assert (plan.effect, plan.exact) == (None, None)
    assert "20 questions cannot reach" in plan.reason


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give one of sd"),
        ({"sd": 1, "rate": 0.5}, "give one of sd"),
        ({"sd": 1, "paired": True}, "go together"),
        ({"sd": 1, "correlation": 0.5}, "go together"),
        ({"sd": 1, "paired": True, "correlation": 1}, "between -1 and 1"),
        ({"sd": math.nan}, "sd must be"),
        ({"sd": 1, "effect": 0}, "too small"),
        ({"sd": 1, "power": 80}, "power must be"),
        ({"rate": 0.95}, "from -0.95 to 0.05"),
        ({"rate": 0.5, "paired": True}, "needs discordant"),
        ({"discordant": 0.05}, "from -0.05 to 0.05"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        sample_size(**{"effect": 0.1} | options)


@pytest.mark.parametrize("share", [0.5, 0.15])
def test_the_labels_asked_for_give_kappa_that_width(share):
    shares = np.array([share, 1 - share])
    n = labels_for_kappa(0.2, kappa=0.7, shares=shares)
    table = n * (0.7 * np.diag(shares) + 0.3 * np.outer(shares, shares))
    found = cohen_kappa(*np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], table.round().astype(int).ravel(), axis=0).T)
    assert found.high - found.low == pytest.approx(0.2, abs=0.008)


def test_weighted_kappa_gets_its_width_too(simulation):
    script = simulation("planning")
    n = labels_for_kappa(0.2, kappa=0.6, shares=script["FIVE_POINTS"], weights="linear")
    widths = script["kappa_widths"](n, 0.6, script["FIVE_POINTS"], "linear", 0, runs=30)
    assert np.median(widths) == pytest.approx(0.2, abs=0.015)


@pytest.mark.parametrize(
    ("options", "message"), [({"kappa": 1}, "kappa must be"), ({"kappa": 0.5, "shares": [0.5, 0.6]}, "add up to 1")]
)
def test_an_impossible_kappa_study_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        labels_for_kappa(0.2, **options)
