import statistics

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from juryroom.stats import bootstrap_ci


def scipy_interval(scores, metric):
    return stats.bootstrap([scores], metric, method="percentile", n_resamples=4000, rng=1).confidence_interval


@pytest.mark.parametrize(("n", "metric"), [(150, np.mean), (1000, np.mean), (150, np.std)])
def test_matches_scipys_percentile_bootstrap(n, metric):
    scores = np.random.default_rng(0).exponential(size=n)
    found, expected = bootstrap_ci(scores, metric), scipy_interval(scores, metric)
    assert found.value == pytest.approx(metric(scores))
    slack = 0.05 * (expected.high - expected.low)
    assert found.low == pytest.approx(expected.low, abs=slack)
    # The pseudo-question at the highest score moves the upper end of a standard deviation.
    assert -slack <= found.high - expected.high <= (slack if metric is np.mean else 6 * slack)


@pytest.mark.parametrize("metric", [np.mean, np.nanmean, np.average, statistics.mean, statistics.fmean])
@pytest.mark.parametrize(("scores", "unit"), [([True] * 19 + [False, None], 1), ([100] * 19 + [0], 100)])
def test_the_mean_of_two_values_is_never_bootstrapped(scores, metric, unit):
    found = bootstrap_ci(scores, metric)
    assert (found.value, found.n) == (pytest.approx(0.95 * unit), 20)
    assert (found.low / unit, found.high / unit) == pytest.approx(proportion_confint(19, 20, method="wilson"))


@pytest.mark.parametrize("share", [0.02, 0.1, 0.5, 0.8, 0.9, 0.95])
def test_a_share_that_a_function_works_out_is_covered_near_0_and_1(few_resamples, share):
    """Every outcome of 20 questions, with its binomial chance. Where all are alike there is no interval."""
    passes = np.arange(1, 20)
    found = [bootstrap_ci(np.where(np.arange(20) < count, 5, 2), lambda s: (s >= 4).mean()) for count in passes]
    missed = np.array([not one.low <= share <= one.high for one in found])
    assert stats.binom.pmf(passes, 20, share)[missed].sum() <= 0.05
    assert found[-1].low <= proportion_confint(19, 20, method="wilson")[0] + 0.01


def test_a_median_of_passes_is_not_taken_for_a_rate(few_resamples):
    assert bootstrap_ci([1] * 12 + [0] * 8, np.median).value == 1


def test_a_share_of_nothing_gets_no_interval_in_guessed_units(few_resamples):
    found = bootstrap_ci([1, 2, 3, 4], lambda scores: 100 * (scores > 5).mean())
    assert (found.value, found.high) == (0, None)
    assert "takes them for passes and fails" in bootstrap_ci([1] * 5).warning


@pytest.mark.parametrize("metric", [np.mean, np.std])
def test_copies_of_a_question_do_not_narrow_the_interval(few_resamples, metric):
    scores = np.random.default_rng(0).normal(size=60)
    once, copied = (
        bootstrap_ci(scores, metric),
        bootstrap_ci(scores.repeat(5), metric, questions=np.repeat(range(60), 5)),
    )
    assert (copied.n, copied.questions) == (300, 60)
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high), abs=0.04)


def test_a_question_with_more_items_counts_once():
    assert bootstrap_ci([1, 2, 3, 5, 9], questions=list("aaabc")).value == pytest.approx((2 + 5 + 9) / 3)


def test_the_seed_fixes_the_interval_and_the_order_does_not_move_it():
    scores = np.random.default_rng(0).normal(size=40)
    assert bootstrap_ci(scores) == bootstrap_ci(scores[::-1])
    assert bootstrap_ci(scores).low != bootstrap_ci(scores, seed=1).low


@pytest.mark.parametrize(
    ("options", "value", "reason"),
    [
        ({"scores": [None, np.nan]}, None, "no item has a score"),
        ({"scores": [4, 4, 4]}, 4, "the same score"),
        ({"scores": [1, 2, 6], "questions": list("qqq")}, 3, "one question"),
        ({"scores": [0, 0], "metric": lambda s: s.std() / s.mean()}, None, "undefined on these scores"),
        ({"scores": [0, 0, 0, 4], "metric": lambda s: s.max() / s.mean()}, 4, "of the resamples"),
    ],
)
def test_undefined_says_why(few_resamples, options, value, reason):
    found = bootstrap_ci(**options)
    assert (found.value, found.low, found.high) == (value, None, None)
    assert reason in found.reason


@pytest.mark.parametrize(
    ("scores", "metric", "message"),
    [
        (["1", "2"], np.mean, "list of numbers"),
        ([1, np.inf], np.mean, "finite"),
        ([[1, 2], [3, 4]], np.mean, "one number for each item"),
        ([1, 2], "median", "must be a function"),
        ([1, 2], np.sort, "give one number"),
    ],
)
def test_bad_input_is_refused(scores, metric, message):
    with pytest.raises(ValueError, match=message):
        bootstrap_ci(scores, metric)
