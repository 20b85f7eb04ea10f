import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from juryroom.stats import cohen_kappa
from juryroom.stats.kappa import band

pairs = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=40)


@given(pairs, st.sampled_from([None, "linear", "quadratic"]))
def test_matches_scikit_learn(verdicts, weights):
    a, b = zip(*verdicts, strict=True)
    assume(len({*a, *b}) > 1)
    kappa = cohen_kappa(a, b, scale=range(5), weights=weights)
    assert kappa.value == pytest.approx(cohen_kappa_score(a, b, labels=range(5), weights=weights), abs=1e-9)
    assert kappa.low <= kappa.value <= kappa.high <= 1


def test_unused_points_keep_their_neighbours_apart_without_a_declared_scale():
    a, b = [0, 0, 1, 1, 4, 4, 1, 4], [0, 1, 1, 4, 4, 1, 0, 4]
    expected = cohen_kappa_score(a, b, labels=range(5), weights="quadratic")
    assert cohen_kappa(a, b, weights="quadratic").value == pytest.approx(expected)
    assert expected != pytest.approx(cohen_kappa_score(a, b, weights="quadratic"))


def test_missing_verdicts_are_left_out_also_beside_text():
    kappa = cohen_kappa(["x", "y", None, "y", float("nan")], ["x", "y", "x", "x", "y"])
    assert (kappa.n, kappa.value) == (3, pytest.approx(0.4))


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [([1] * 12, [1] * 12, "same verdict"), ([1, None], [None, 0], "no item"), ([], [], "no item")],
)
def test_undefined_says_why(a, b, reason):
    kappa = cohen_kappa(a, b, scale=[0, 1])
    assert (kappa.value, kappa.low, kappa.high) == (None, None, None)
    assert reason in kappa.reason


def test_one_constant_rater_gives_zero_with_a_warning():
    kappa = cohen_kappa([1] * 6, [1, 0, 1, 1, 0, 1])
    assert kappa.value == 0
    assert "same verdict" in kappa.warning


def test_full_agreement_on_few_items_is_not_certainty():
    kappa = cohen_kappa([0, 1] * 5, [0, 1] * 5)
    assert kappa.value == kappa.high == 1
    assert kappa.low < 0.6


def test_interval_is_that_of_dirichlet_tables():
    table = np.array([[20, 5], [3, 12]])
    a, b = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], table.ravel(), axis=0).T
    drawn = np.random.default_rng(5).dirichlet(table.ravel() + 0.5, 100_000).reshape(-1, 2, 2)
    chance = (drawn.sum(1) * drawn.sum(2)).sum(1)
    expected = np.quantile((drawn[:, 0, 0] + drawn[:, 1, 1] - chance) / (1 - chance), [0.025, 0.975])
    kappa = cohen_kappa(a, b)
    assert [kappa.low, kappa.high] == pytest.approx(expected, abs=0.012)


def test_copies_of_a_question_do_not_narrow_the_interval():
    rng = np.random.default_rng(0)
    a = rng.integers(0, 2, 80)
    b = np.where(rng.random(80) < 0.8, a, 1 - a)
    once = cohen_kappa(a, b)
    copied = cohen_kappa(np.repeat(a, 9), np.repeat(b, 9), questions=np.repeat(range(80), 9))
    assert (copied.n, copied.questions) == (720, 80)
    assert [copied.low, copied.high] == pytest.approx([once.low, once.high], abs=0.015)


def test_the_order_of_the_items_does_not_move_the_interval():
    a, b = [0, 1, 1, 0, 1, 1, 0], [0, 1, 0, 0, 1, 1, 1]
    assert cohen_kappa(a, b) == cohen_kappa(a[::-1], b[::-1])


def test_one_question_has_no_interval():
    kappa = cohen_kappa([0, 1, 1], [0, 1, 0], questions=["q"] * 3)
    assert (kappa.value, kappa.low, kappa.reason) == (pytest.approx(0.4), None, "all items belong to one question")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"a": [1, 2], "b": [1]}, "equally long"),
        ({"a": [1, 7], "b": [1, 2], "scale": [1, 2]}, "7 is not on the scale"),
        ({"a": ["x", "y"], "b": ["x", "x"], "weights": "linear"}, "pass scale"),
        ({"a": [1], "b": [1], "weights": "cubic"}, "weights must be"),
        ({"a": [1], "b": [1], "questions": [1, 2]}, "one question for each"),
        ({"a": [1], "b": [1], "confidence": 95}, "between 0 and 1"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        cohen_kappa(**options)


def test_bands_include_their_upper_ends():
    words = [band(kappa) for kappa in (-0.5, 0.2, 0.4, 1 - 0.4, 0.61, 0.8, 0.81)]
    assert words == ["poor", "poor", "fair", "moderate", "substantial", "substantial", "near-perfect"]
