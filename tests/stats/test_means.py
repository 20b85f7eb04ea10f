import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from juryroom.stats import mean_score


@pytest.mark.parametrize(("passed", "n"), [(0, 10), (20, 20), (1, 29), (81, 263), (1, 1)])
def test_a_rate_gets_wilsons_interval(passed, n):
    rate = mean_score([1] * passed + [0] * (n - passed) + [None], rate=True)
    assert (rate.value, rate.n) == (pytest.approx(passed / n), n)
    assert (rate.low, rate.high) == pytest.approx(proportion_confint(passed, n, method="wilson"), abs=1e-9)


def test_scores_get_a_t_interval_on_question_means():
    score = mean_score([1, 2, 3, 5, 4, 4], questions="aaabcc")
    assert (score.value, score.n, score.questions) == (pytest.approx(11 / 3), 6, 3)
    assert (score.low, score.high) == pytest.approx(stats.ttest_1samp([2, 5, 4], 0).confidence_interval())


def test_clustered_rates_keep_their_coverage():
    rng = np.random.default_rng(0)
    questions = np.repeat(range(30), 15)
    held = []
    for _ in range(1000):
        rate = mean_score(rng.random(450) < rng.beta(1.63, 0.7, 30)[questions], rate=True, questions=questions)
        held.append(rate.low <= 1.63 / 2.33 <= rate.high)
    assert 0.93 <= np.mean(held) <= 0.975


def test_no_scores_and_no_spread_say_so():
    assert mean_score([None]).reason == "no item has a score"
    flat = mean_score([4, 4, 4])
    assert (flat.value, flat.low) == (4, None)
    assert "cannot bound" in flat.reason
