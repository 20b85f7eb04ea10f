import json

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from juryroom import stats
from juryroom.stats.stratified import effective_sizes, weighted_mean

pytestmark = pytest.mark.usefixtures("few_resamples")


@pytest.fixture
def reference(shared):
    cases = json.loads((shared / "reference_values.json").read_text())["cases"]
    return lambda name: next((case["input"], case["expected"]) for case in cases if case["id"] == name)


@pytest.fixture
def overall(simulation):
    return lambda human, judge, strata: simulation("gate")["corrected"](human, judge[:, None], strata)


def test_the_reference_kappa(reference):
    given, expected = reference("stratified_weights")
    found = stats.stratified_kappa(given["a"], given["b"], strata=given["weights"], sizes={90: 900, 12.5: 100})
    assert found.low < found.value == pytest.approx(expected["kappa"], abs=1e-6)


@pytest.mark.parametrize("weights", [None, "linear", "quadratic"])
def test_kappa_equals_scikit_learns_with_weights_and_split_verdicts(weights):
    rng = np.random.default_rng(1)
    a, strata = rng.integers(1, 6, 60), np.repeat(["x", "y", "z"], 20)
    b, shares = np.clip(a + rng.integers(-1, 2, 60), 1, 5), np.tile([1, 1, 0.5, 0.5], 15)
    found = stats.stratified_kappa(
        a, b, strata=strata, sizes={"x": 15, "y": 150, "z": 600}, shares=shares, scale=range(1, 6), weights=weights
    )
    own = cohen_kappa_score(a, b, weights=weights, sample_weight=shares * np.repeat([1, 10, 40], 20))
    assert (found.value, found.n) == (pytest.approx(own), 45)


def test_a_stratum_without_labels_is_named_and_copies_add_no_precision():
    a, b, strata = [1, 0, 1, 0, 1] * 8, [1, 0, 0, 0, 1] * 8, ["x", "y"] * 20
    found = stats.stratified_kappa(a, b, strata=strata, sizes={"x": 90, "y": 50, "rare": 5})
    assert found.value is None and "rare" in found.reason
    once = stats.stratified_kappa(a, b, strata=strata, sizes={"x": 900, "y": 500})
    copied = stats.stratified_kappa(
        a * 5, b * 5, strata=strata * 5, sizes={"x": 900, "y": 500}, questions=[*range(40)] * 5
    )
    assert copied.high - copied.low == pytest.approx(once.high - once.low, rel=0.2)
    with pytest.raises(ValueError, match="every stratum"):
        stats.stratified_kappa(a, b, strata=strata, sizes={"x": 90})


def test_a_sample_is_never_surer_than_labels_on_every_item():
    """The strata foretell every label, so all that is uncertain is how large they are."""
    a, b = np.tile([1, 0, 1, 0], 30), np.tile([1, 0, 0, 1], 30)
    strata, every = np.tile(["pass", "fail", "differ", "differ"], 30), stats.cohen_kappa(a, b)
    found = stats.stratified_kappa(a[:48], b[:48], strata=strata[:48], sizes={"pass": 30, "fail": 30, "differ": 60})
    assert 0.95 < (found.high - found.low) / (every.high - every.low) < 1.3
    assert effective_sizes(np.repeat([0, 1], 50), np.arange(100) // 5) == {0: 10, 1: 10}


def test_the_reference_ppi(reference, overall):
    given, expected = reference("ppi_binary")
    human, judge = given["human"], given["judge_on_labelled"]
    rest = np.repeat(given["judge_on_unlabelled"]["values"], given["judge_on_unlabelled"]["counts"])
    found = stats.ppi_mean(human, judge, rest)
    assert [found.value, found.low, found.high] == pytest.approx(
        [expected["estimate"], *expected["ci_unpadded"]], abs=1e-6
    )

    padded = stats.ppi_mean(human, judge, rest, rate=True)
    assert (padded.high - padded.value) ** 2 - (found.high - found.value) ** 2 == pytest.approx(1.959964**2 * 2 / 40**2)
    used = overall(np.append(human, rest * np.nan), np.append(judge, rest).astype(float), np.zeros(440, int))
    assert (used.value, used.low, used.high) == pytest.approx((padded.value, padded.low, padded.high), abs=0.03)


def test_a_useless_judge_saves_nothing_and_a_good_one_saves_labels(overall):
    rng = np.random.default_rng(2)
    truth = (rng.random(4000) < 0.6).astype(float)
    human, strata = np.where(np.arange(4000) < 400, truth, np.nan), np.zeros(4000, int)
    useless = overall(human, np.ones(4000), strata)
    assert useless.value == pytest.approx(truth[:400].mean(), abs=0.002)
    assert useless.worth == pytest.approx(400, rel=0.05)
    # A correlation of 0.8 leaves 36% of the variance, which 400 of 4,000 labels make up for with about 940.
    good = overall(human, np.where(rng.random(4000) < 0.1, 1 - truth, truth), strata)
    assert good.worth == pytest.approx(940, rel=0.15)


def test_equal_weights_give_the_plain_mean():
    scores = np.random.default_rng(3).normal(size=30)
    found, plain = weighted_mean(scores, np.full(30, 7.0), np.arange(30), rate=False), stats.mean_score(scores)
    assert (found.value, found.low, found.high) == pytest.approx((plain.value, plain.low, plain.high))


def test_coverage_in_simulated_studies(simulation):
    script, rng = simulation("gate"), np.random.default_rng(4)
    script["gate"].__globals__["ITEMS"] = 1500

    def make(rng, size):
        return script["population"](*script["CASES"]["pass/fail, three judges"], 0.5, rng, size)

    people, judges = make(rng, 400_000)
    kappa, mean = script["kappa_of"](people, judges[:, 0]), people.mean()
    k, k_low, k_high, _, low, high, _ = np.array([script["figures"](make, 100, rng) for _ in range(200)]).T
    assert k.mean() == pytest.approx(kappa, abs=0.015)
    assert ((k_low <= kappa) & (kappa <= k_high)).mean() >= 0.91
    assert ((low <= mean) & (mean <= high)).mean() >= 0.91
