import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from juryroom.stats import compare, holm


def outcomes(only_a, only_b, both):
    return [1] * only_a + [0] * only_b + [1] * both, [0] * only_a + [1] * only_b + [1] * both


def paired(n, shift):
    rng = np.random.default_rng(3)
    a, b = 3 * rng.normal(size=n) + rng.exponential(size=(2, n))
    return a + shift, b


@given(st.integers(0, 30), st.integers(0, 30), st.integers(2, 30))
def test_one_pass_or_fail_each_gets_the_exact_mcnemar_test(only_a, only_b, both):
    found = compare(*outcomes(only_a, only_b, both))
    assert (found.test, found.a_better, found.b_better) == ("exact McNemar", only_a, only_b)
    assert found.p == pytest.approx(mcnemar([[both, only_a], [only_b, 0]]).pvalue)
    assert found.value == pytest.approx((only_a - only_b) / (only_a + only_b + both))
    assert found.p <= 0.05 or found.low <= 0 <= found.high


def test_no_discordant_question_is_not_proof_of_equality():
    found = compare(*outcomes(0, 0, 30))
    bound = stats.binomtest(0, 30).proportion_ci().high
    assert (found.value, found.p) == (0, 1)
    assert (found.low, found.high) == pytest.approx((-bound, bound), abs=0.01)


@pytest.mark.parametrize(("n", "slack"), [(11, 1e-9), (60, 0.025), (1200, 0.025)])
def test_p_is_that_of_flipping_signs(n, slack):
    a, b = paired(n, 1 / np.sqrt(n))
    expected = stats.permutation_test([a - b], np.mean, permutation_type="samples", n_resamples=3000, rng=1).pvalue
    assert 0.01 < expected < 0.6
    assert compare(a, b).p == pytest.approx(expected, abs=slack)


def test_a_monte_carlo_p_is_never_zero():
    assert compare(*paired(100, 50)).p == 1 / 10_001


@pytest.mark.parametrize(("n", "metric"), [(150, np.mean), (600, np.mean), (150, np.std)])
def test_the_interval_is_scipys_paired_bootstrap(n, metric):
    def difference(x, y, axis):
        return metric(x, axis=axis) - metric(y, axis=axis)

    a, b = paired(n, 0.1)
    low, high = stats.bootstrap(
        [a, b], difference, paired=True, method="percentile", n_resamples=4000, rng=1
    ).confidence_interval
    found = compare(a, b, metric)
    assert found.value == pytest.approx(metric(a) - metric(b))
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.05 * (high - low))
    assert (found.p <= 0.05) != (found.low <= 0 <= found.high)


def test_repeats_add_no_questions():
    a, b = outcomes(4, 0, 16)
    found = compare(np.repeat(a, 10), np.repeat(b, 10), questions=np.repeat(range(20), 10))
    assert (found.p, found.n, found.questions, found.a_better) == (0.125, 200, 20, 4)
    assert found.low <= 0


def test_only_items_with_both_scores_count():
    found = compare([5, None, 3, 4], [1, 1, np.nan, 2])
    assert (found.value, found.n) == (3, 2)


def test_rounding_is_no_difference():
    found = compare([0.1 + 0.2] * 9 + [0.5], [0.3] * 9 + [0.5])
    assert (found.value, found.p, found.a_better) == (0, 1, 0)


def test_few_differing_questions_get_an_exact_test_of_any_metric():
    found = compare([9, 9, 9, 1, 2], [0, 0, 0, 1, 2], np.max)
    assert (found.value, found.p, found.test, found.low) == (7, 0.25, "exact permutation", None)
    assert "differ on 3 of the questions" in found.reason


@pytest.mark.parametrize(
    ("a", "b", "questions", "value", "reason"),
    [
        ([1, None], [None, 1], None, None, "no item"),
        ([1, 0, 1], [0, 0, 0], list("qqq"), pytest.approx(2 / 3), "one question"),
        ([4, 5, 3], [3, 4, 2], None, 1, "the same difference"),
        ([3, 3], [3, 3], None, 0, "the same difference"),
    ],
)
def test_undefined_says_why(a, b, questions, value, reason):
    found = compare(a, b, questions=questions)
    assert (found.value, found.low, found.high) == (value, None, None)
    assert reason in found.reason


def test_lists_of_unequal_length_are_refused():
    with pytest.raises(ValueError, match="equally long"):
        compare([1, 0], [1])


def test_holm_matches_statsmodels():
    p = [0.03, 0.004, 1, 0.03, 0, 0.011, 0.01, 0.6]
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_holm_leaves_out_undefined_tests_and_refuses_what_is_no_p():
    assert holm([0.01, None, 0.04, np.nan]) == [0.02, None, 0.04, None]
    with pytest.raises(ValueError, match="from 0 to 1"):
        holm([0.5, 5])
