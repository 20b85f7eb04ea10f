import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats
from statsmodels.stats.proportion import proportion_confint

from juryroom.stats import mean_score
from juryroom.stats.means import PADDING


@pytest.mark.parametrize(("passed", "n"), [(0, 10), (20, 20), (1, 29), (81, 263), (1, 1)])
def test_a_rate_gets_wilsons_interval(passed, n):
    rate = mean_score([1] * passed + [0] * (n - passed) + [None], rate=True)
    assert (rate.value, rate.n) == (pytest.approx(passed / n), n)
    assert (rate.low, rate.high) == pytest.approx(proportion_confint(passed, n, method="wilson"), abs=1e-9)


def test_scores_get_a_t_interval_on_question_means():
    score = mean_score([1, 2, 3, 5, 4, 4], questions=list("aaabcc"))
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


def wilson_with_t(passed, n):
    return proportion_confint(passed, n, alpha=2 * stats.norm.sf(stats.t.ppf(0.975, n - 1)), method="wilson")


@pytest.mark.parametrize(("passed", "n"), [(0, 2), (1, 2), (7, 10), (29, 30), (30, 30), (98, 100)])
def test_copies_of_an_answer_and_scores_at_the_ends_get_wilsons_interval_on_the_questions(passed, n):
    scores, expected = np.arange(n) < passed, np.array(wilson_with_t(passed, n))
    rate = mean_score(scores.repeat(15), rate=True, questions=np.arange(n).repeat(15))
    graded = mean_score(1 + 4 * scores, bounds=(1, 5))
    assert (rate.low, rate.high) == pytest.approx(expected, abs=1e-9) and rate.warning is None
    assert (graded.low, graded.high) == pytest.approx(1 + 4 * expected, abs=1e-9)


@pytest.mark.parametrize(
    ("means", "sizes"),
    [
        ([2, 3, 3, 4, 4, 4, 5, 1], [1] * 8),
        ([4, 4, 5, 5, 4, 5, 3, 4], [1] * 8),
        ([2, 4, 5, 3, 4, 2], [9, 1, 1, 3, 2, 1]),
    ],
)
def test_the_ends_are_the_extreme_means_that_pearsons_chi_square_allows(means, sizes):
    n, sizes = len(means), np.array(sizes)
    weights, seen = np.append(sizes, PADDING * sizes @ sizes / sizes.sum()), np.append(np.full(n, 1 / n), 0)
    rules = [
        {"type": "eq", "fun": lambda p: p.sum() - 1},
        {"type": "ineq", "fun": lambda p: stats.t.ppf(0.975, n - 1) ** 2 - n * ((p - seen) ** 2 / p).sum()},
    ]

    def extreme(end, sign):
        def mean(p):
            return sign * np.average([*means, end], weights=p * weights)

        start = np.append(np.full(n, 0.99 / n), 0.01)
        return (
            sign
            * optimize.minimize(mean, start, bounds=[(1e-3, 1)] * n + [(1e-9, 1)], constraints=rules, tol=1e-12).fun
        )

    found = mean_score(np.repeat(means, sizes), clusters=np.arange(n).repeat(sizes), bounds=(1, 5))
    assert (found.low, found.high) == pytest.approx((extreme(1, 1), extreme(5, -1)), abs=1e-4)


def test_on_many_even_scores_the_bounds_cost_nothing():
    scores = np.random.default_rng(0).integers(1, 6, 2000)
    found = mean_score(scores, bounds=(1, 5))
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(scores, 0).confidence_interval(), abs=1e-3)


@pytest.mark.parametrize("score", [1, 3.3, 5])
def test_equal_scores_have_an_interval_inside_the_bounds(score):
    few, many = (mean_score([score] * n, bounds=(1, 5)) for n in (2, 30))
    assert 1 <= few.low <= many.low <= many.value <= many.high <= few.high <= 5
    assert 0.3 < many.high - many.low < 0.5
    assert mean_score([score], bounds=(1, 5)).reason == "all items belong to one question"


@pytest.mark.parametrize("rate", [False, True])
def test_lowering_a_score_raises_neither_end_and_order_changes_nothing(rate):
    rng, (worst, best) = np.random.default_rng(0), (0, 1) if rate else (1, 5)
    for _ in range(150):
        n = rng.integers(4, 60)
        questions = np.append([0, 1], rng.integers(0, rng.integers(2, 40), n - 2))
        names = {"questions": questions, "clusters": np.minimum(questions, rng.integers(1, 40))}
        scores = worst + rng.binomial(best - worst, rng.choice([0.1, 0.5, 0.9, 1]), n)
        lowered, order = np.where(np.arange(n) == rng.integers(n), worst, scores), rng.permutation(n)
        before, after = (mean_score(one, rate=rate, bounds=(worst, best), **names) for one in (scores, lowered))
        assert worst <= after.low <= before.low + 1e-9 and after.high - 1e-9 <= before.high <= best
        assert before.value == mean_score(scores, questions=questions).value
        names = {key: codes[order] for key, codes in names.items()}
        shuffled = mean_score(scores[order], rate=rate, bounds=(worst, best), **names)
        assert (shuffled.low, shuffled.high) == pytest.approx((before.low, before.high))


def test_instances_of_a_template_count_as_one_in_the_interval_alone():
    found = mean_score([1] * 140 + [0] * 60, rate=True, clusters=np.arange(200) // 20)
    assert (found.value, found.n, found.questions) == (pytest.approx(0.7), 200, 200)
    assert (found.low, found.high) == pytest.approx((0.36, 0.91), abs=0.005)
    lopsided = mean_score([1] * 110 + [0] * 10, rate=True, clusters=["sum"] * 100 + list(range(20)))
    assert lopsided.value == pytest.approx(110 / 120) and lopsided.low < 0.5
    assert mean_score([1, 0], rate=True, clusters=list("aa")).reason == "all questions belong to one cluster"


def test_without_bounds_clusters_get_the_cluster_robust_t_interval():
    clusters = np.arange(60) // 5
    scores = np.random.default_rng(0).normal(size=60) + clusters
    fit = sm.OLS(scores, np.ones(60)).fit(cov_type="cluster", cov_kwds={"groups": clusters}, use_t=True)
    found = mean_score(scores, clusters=clusters)
    assert (found.low, found.high) == pytest.approx(fit.conf_int()[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": (1, 1)}, "lowest and highest"),
        ({"bounds": (0, np.inf)}, "finite"),
        ({"bounds": (0, None)}, "lowest and highest"),
        ({"bounds": (0, 5), "rate": True}, "0 and 1 for a rate"),
        ({"bounds": (1, 5)}, "from 1 to 5"),
        ({"clusters": list("ab")}, "each of the 3 items"),
        ({"clusters": ["a", None, "b"]}, "each of the 3 items"),
        ({"clusters": list("abb"), "questions": list("xxy")}, "same cluster"),
    ],
)
def test_bounds_and_clusters_that_do_not_fit_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        mean_score([0, 1, 1], **options)
