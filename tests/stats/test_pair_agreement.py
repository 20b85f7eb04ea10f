import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from statsmodels.stats import inter_rater
from statsmodels.stats.proportion import proportion_confint

from juryroom.stats import cohen_kappa, fleiss_kappa, gwet_ac1, raw_agreement

WITH_GAPS = [
    [0, 1, 1, 2, 3, 3, 0, 1, None, 2, 1, 1],
    [0, 1, 2, 2, 3, 1, 0, None, None, 2, 1, 0],
    [1, 1, 2, None, 3, 3, 0, None, 2, 3, 1, 1],
]


def noisy(raters, items):
    rng = np.random.default_rng(0)
    return rng.integers(0, 2, items) ^ (rng.random((raters, items)) < 0.12)


@given(st.lists(st.lists(st.integers(0, 3), min_size=3, max_size=3), min_size=2, max_size=20))
def test_fleiss_matches_statsmodels(items):
    assume(np.ptp(items) > 0)
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(np.array(items))[0])
    assert fleiss_kappa(np.transpose(items)).value == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("weights", "expected"), [(None, 0.5939849624), ("linear", 0.784), ("quadratic", 0.8985915493)]
)
def test_gwet_matches_irrcac_with_gaps_and_an_unused_value(weights, expected):
    """The expected values are those of irrCAC 0.4.4."""
    found = gwet_ac1(WITH_GAPS, scale=range(5), weights=weights)
    assert (found.value, found.n) == (pytest.approx(expected, abs=1e-9), 10)


def test_two_raters_raw_agreement_is_a_rate():
    found = raw_agreement([list("aabbc") * 4 + [None], list("abbbc") * 4 + ["a"]])
    assert (found.value, found.n) == (0.8, 20)
    assert (found.low, found.high) == pytest.approx(proportion_confint(16, 20, method="wilson"))


def test_raw_agreement_counts_each_item_once_however_many_rate_it():
    assert raw_agreement([[1, 1], [1, 0], [None, 0]]).value == pytest.approx((1 + 1 / 3) / 2)


def test_two_judges_who_pass_everything_agree_but_have_no_kappa():
    ratings = [[1] * 12] * 2
    raw, gwet = raw_agreement(ratings), gwet_ac1(ratings, scale=[0, 1])
    assert (raw.value, raw.n, gwet.value) == (1, 12, 1)
    assert max(raw.low, gwet.low) < 0.85
    assert (fleiss_kappa(ratings).value, fleiss_kappa(ratings).reason) == (None, "every verdict is the same")
    assert (gwet_ac1(ratings).value, "declare the scale" in gwet_ac1(ratings).reason) == (None, True)


def test_fleiss_refuses_uneven_panels():
    found = fleiss_kappa(WITH_GAPS)
    assert found.value is None
    assert "2 to 3 verdicts" in found.reason


def test_for_two_like_raters_fleiss_has_cohens_interval():
    ratings = noisy(2, 200)
    fleiss, cohen = fleiss_kappa(ratings), cohen_kappa(*ratings)
    assert (fleiss.low, fleiss.high) == pytest.approx((cohen.low, cohen.high), abs=0.01)


@pytest.mark.parametrize("figure", [raw_agreement, fleiss_kappa, gwet_ac1])
class TestEach:
    def test_copies_of_a_question_do_not_narrow_the_interval(self, figure):
        ratings = noisy(3, 100)
        once, copied = figure(ratings), figure(ratings.repeat(8, axis=1), questions=np.repeat(range(100), 8))
        assert (copied.n, copied.questions) == (800, 100)
        assert (copied.low, copied.high) == pytest.approx((once.low, once.high), abs=0.015)

    def test_the_order_of_items_and_raters_moves_nothing(self, figure):
        ratings = noisy(3, 40)
        once, turned = figure(ratings), figure(ratings[::-1, ::-1])
        assert (turned.value, turned.low, turned.high) == pytest.approx((once.value, once.low, once.high))

    @pytest.mark.parametrize("ratings", [[[1, None], [None, 0]], [[0, 1]], [[], []]])
    def test_without_a_pair_of_verdicts_it_is_undefined(self, figure, ratings):
        found = figure(ratings)
        assert (found.value, found.n, found.reason) == (None, 0, "no item has verdicts from two raters")

    def test_one_question_has_no_interval(self, figure):
        found = figure([[0, 1, 1], [0, 1, 0]], questions=list("qqq"))
        assert (found.low, found.reason) == (None, "all items belong to one question")

    def test_a_ragged_table_is_refused(self, figure):
        with pytest.raises(ValueError, match="equally long"):
            figure([[1, 2], [1]])
