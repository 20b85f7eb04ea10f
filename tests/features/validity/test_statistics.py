import runpy

import numpy as np
import pytest
from scipy import stats

from juryroom.stats.association import across_agents, discrimination
from juryroom.stats.reweighting import counted_mix, exact_mix, reweighted_mean
from paths import ROOT

SIMULATED = runpy.run_path(str(ROOT / "benchmarks" / "validity.py"))


def test_rho_is_scipys_and_few_agents_get_a_wide_interval_or_none():
    a, b = np.array([1, 2, 2, 4, 5, 6, 9.0]), np.array([2, 1, 4, 4, 7, 5, 8.0])
    assert across_agents(a, b).value == pytest.approx(stats.spearmanr(a, b).statistic)
    assert across_agents(np.arange(4.0), np.arange(4.0)).low is None
    assert across_agents(np.arange(5.0), np.arange(5.0)).low < 0
    assert across_agents(np.eye(10)[0], np.eye(10)[0]).low == 0
    assert across_agents(a, np.ones(7)).value is None
    assert SIMULATED["rho_coverage"](200, 8, 0.6) > 0.92


def test_discrimination_is_the_correlation_with_the_rest_score():
    table = np.random.default_rng(1).random((8, 6))
    found = discrimination(table)
    for row, scores in enumerate(table):
        exact = stats.PermutationMethod(n_resamples=np.inf)
        rest = np.delete(table, row, axis=0).sum(axis=0)
        assert found["value"][row] == pytest.approx(stats.pearsonr(scores, rest).statistic)
        if found["value"][row] < 0:
            assert found["p"][row] == pytest.approx(
                stats.pearsonr(scores, rest, alternative="less", method=exact).pvalue
            )


@pytest.mark.parametrize("name", SIMULATED["MIXES"])
@pytest.mark.parametrize("graded", [False, True])
def test_the_reweighted_interval_covers(name, graded):
    assert SIMULATED["reweighted_coverage"](300, *SIMULATED["MIXES"][name], graded=graded) > 0.92


def test_a_small_topic_that_all_pass_gives_no_certainty():
    found, size = reweighted_mean(
        np.ones(103), np.eye(2)[[0] * 100 + [1] * 3], exact_mix(np.ones(2)), (0, 1), rate=True
    )
    assert size == pytest.approx(1 / (0.25 / 100 + 0.25 / 3))
    assert found.low < 0.8


def test_guessed_shares_are_corrected_for_the_classifiers_errors():
    mix = counted_mix(np.array([740.0, 260]), np.array([[80.0, 20], [20, 80]]))
    assert mix.shares == pytest.approx([0.9, 0.1])
    assert mix.draws[:, 0].std() > 3 * counted_mix(np.array([900.0, 100])).draws[:, 0].std()


def test_repeated_queries_raise_no_alarm_but_a_shift_does():
    assert SIMULATED["shift_alarms"](20, copies=6, reworded=True) <= 0.15
    assert SIMULATED["shift_alarms"](3, shifted=1) == 1
