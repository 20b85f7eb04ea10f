import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from juryroom.stats import krippendorff_alpha

LEVELS = ["nominal", "ordinal", "interval", "ratio"]
item = st.lists(st.sampled_from([0, 1, 2, 3.5, 7, np.nan]), min_size=4, max_size=4)


@given(st.lists(item, min_size=2, max_size=20), st.sampled_from(LEVELS))
def test_matches_the_krippendorff_package(items, level):
    ratings = np.array(items, dtype=float).T
    alpha = krippendorff_alpha(ratings, level=level)
    assume(alpha.value is not None)
    assert alpha.value == pytest.approx(krippendorff.alpha(ratings, level_of_measurement=level), abs=1e-9)
    assert alpha.n == ((~np.isnan(ratings)).sum(axis=0) >= 2).sum()


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("size", [1, 4])
def test_interval_is_that_of_resampling_questions(level, size):
    rng = np.random.default_rng(2)
    truth = np.repeat(rng.integers(1, 6, 120), size)
    ratings = np.clip(truth + np.repeat(rng.integers(-1, 2, (3, 120)), size, axis=1), 1, 5).astype(float)
    ratings[rng.random(ratings.shape) < 0.1] = np.nan
    by_question = ratings.reshape(3, 120, size)
    draws = [
        krippendorff.alpha(by_question[:, rng.integers(0, 120, 120)].reshape(3, -1), level_of_measurement=level)
        for _ in range(800)
    ]
    alpha = krippendorff_alpha(ratings, level=level, questions=np.repeat(range(120), size))
    assert [alpha.low, alpha.high] == pytest.approx(np.quantile(draws, [0.025, 0.975]), abs=0.015)


def test_large_continuous_scores_lose_no_digits():
    rng = np.random.default_rng(0)
    ratings = (rng.normal(size=30) + rng.normal(size=(3, 30))).round(3)
    expected = krippendorff.alpha(ratings, level_of_measurement="interval")
    assert krippendorff_alpha(ratings + 1e9, level="interval").value == pytest.approx(expected, abs=1e-6)


def test_words_count_as_categories():
    words = krippendorff_alpha([["a", "b", None, "b"], ["a", "b", "a", "a"]], level="nominal")
    assert words.value == pytest.approx(
        krippendorff.alpha([[0, 1, np.nan, 1], [0, 1, 0, 0]], level_of_measurement="nominal")
    )


@pytest.mark.parametrize(
    ("ratings", "reason"),
    [([[2, 2], [2, None]], "the same"), ([[1, None], [None, 2]], "two raters"), ([[1, 2]], "two raters")],
)
def test_undefined_says_why(ratings, reason):
    alpha = krippendorff_alpha(ratings, level="interval")
    assert alpha.value is None
    assert reason in alpha.reason


@pytest.mark.parametrize(
    ("ratings", "reason"),
    [([[0] + [1] * 19, [1] * 20], "of the resamples"), ([[0, 1] * 20, [0, 1] * 20], "cannot bound")],
)
def test_an_interval_that_would_mislead_is_withheld(ratings, reason):
    alpha = krippendorff_alpha(ratings, level="nominal")
    assert alpha.value is not None
    assert (alpha.low, alpha.high) == (None, None)
    assert reason in alpha.reason


def test_rare_verdicts_that_never_coincide_do_not_rule_out_agreement():
    alpha = krippendorff_alpha([[0, 0, 1, 1] + [1] * 26, [1, 1, 0, 0] + [1] * 26], level="nominal")
    assert alpha.value < 0 < 0.3 < alpha.high


@pytest.mark.parametrize(
    ("ratings", "level", "message"),
    [
        ([[-1, 2], [1, 2]], "ratio", "negative"),
        ([["a", "b"], ["a", "a"]], "ordinal", "numbers"),
        ([[1, np.inf], [1, 2]], "interval", "finite"),
        ([[1, 2], [1]], "nominal", "equally long"),
        ([[1, 2], [1, 2]], "fuzzy", "level must be"),
    ],
)
def test_bad_input_is_refused(ratings, level, message):
    with pytest.raises(ValueError, match=message):
        krippendorff_alpha(ratings, level=level)
