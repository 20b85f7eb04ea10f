import numpy as np
import pytest
from scipy import stats

from juryroom.stats import correlation, rank_correlation

PEERS = {"kendall": stats.kendalltau, "spearman": stats.spearmanr}


def scores(n, decimals):
    rng = np.random.default_rng(0)
    return (rng.normal(size=n) + rng.normal(size=(2, n))).round(decimals)


@pytest.mark.parametrize("method", PEERS)
class TestEach:
    @pytest.mark.parametrize(("n", "decimals"), [(7, 0), (300, 0), (2000, 1), (2000, 9)])
    def test_matches_scipy_with_and_without_ties(self, few_resamples, method, n, decimals):
        a, b = scores(n, decimals)
        assert rank_correlation(a, b, method=method).value == pytest.approx(PEERS[method](a, b).statistic, abs=1e-9)

    def test_both_intervals_are_those_of_resampling_questions(self, monkeypatch, method):
        a, b = scores(150, 0)
        picks = np.random.default_rng(1).integers(0, 150, (500, 150))
        expected = np.quantile([PEERS[method](a[pick], b[pick]).statistic for pick in picks], [0.025, 0.975])
        for most, name in {500: "bootstrap", 0: "jackknife"}.items():
            monkeypatch.setattr(correlation, "_MOST_TO_RESAMPLE", most)
            found = rank_correlation(a.repeat(3), b.repeat(3), method=method, questions=np.repeat(range(150), 3))
            assert name in found.method
            assert (found.low, found.high) == pytest.approx(expected, abs=0.025)

    def test_agents_are_ranked_by_their_means(self, few_resamples, method):
        a, b = scores(240, 0)
        expected = PEERS[method](*(rater.reshape(30, 8).mean(axis=0) for rater in (a, b))).statistic
        agents, questions = [*range(8)] * 30, np.repeat(range(30), 8).tolist()
        found = rank_correlation([*a, 9], [*b, None], method=method, agents=[*agents, 8], questions=[*questions, 0])
        assert (found.value, found.n, found.questions) == (pytest.approx(expected), 240, 30)
        assert "over 8 agents" in found.method

    def test_raters_who_plainly_differ_on_the_agents_are_told_apart(self, few_resamples, method):
        means = np.array([range(8), [5, 1, 7, 0, 2, 6, 3, 4]])
        a, b = np.tile(means, 30) + scores(240, 0)
        found = rank_correlation(a, b, method=method, agents=[*range(8)] * 30, questions=np.repeat(range(30), 8))
        assert -0.3 < found.low <= PEERS[method](*means).statistic <= found.high < 0.3


@pytest.mark.parametrize(
    ("options", "value", "reason"),
    [
        ({"a": [1, None], "b": [None, 1]}, None, "no item"),
        ({"a": [1, 1, 1], "b": [1, 2, 3]}, None, "the same score"),
        ({"a": [1, 2, 3], "b": [1, 2, 3]}, 1, "cannot bound"),
        ({"a": [1, 2], "b": [1, 2], "agents": list("xx")}, None, "fewer than two agents"),
        ({"a": [0.1, 0.2, 0.3, 0], "b": [1, 1, 2, 2], "agents": list("xxyy")}, None, "the same mean score"),
        ({"a": [1, 2], "b": [2, 1], "agents": list("xy"), "questions": list("qq")}, -1, "one question"),
    ],
)
def test_undefined_says_why(options, value, reason):
    found = rank_correlation(**options)
    assert (found.value, found.low) == (value, None)
    assert reason in found.reason


@pytest.mark.parametrize(
    ("options", "message"), [({"method": "pearson"}, "method must be"), ({"agents": list("x")}, "one agent for each")]
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        rank_correlation([1, 2], [1, 2], **options)
