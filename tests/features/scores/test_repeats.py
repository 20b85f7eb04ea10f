from itertools import combinations
from math import comb

import numpy as np
import pytest
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from juryroom import JuryroomError
from juryroom.stats.tries import all_pass


@pytest.fixture
def tried(workspace, jsonl):
    """Import each agent's tries, as a text for each question: 1 or 0, ? for no verdict, and x for its own failure."""

    def load(**agents):
        rated, failed = [], []
        for agent, own in agents.items():
            for number, tries in enumerate(own):
                for repeat, said in enumerate(tries, 1):
                    row = {"question_id": f"q{number}", "question": f"Q{number}?", "agent": agent, "repeat": repeat}
                    verdict = {"criterion": "c", "rater": "judge", "value": said.strip("?"), "justification": "Why"}
                    if said == "x":
                        failed.append(row | {"answer": "The call raised KeyError", "answer_status": "failed"})
                    else:
                        rated.append(row | {"answer": f"{agent} {number} {repeat}"} | verdict)
        workspace.import_ratings(jsonl(rated), "s")
        if failed:
            workspace.import_answers(jsonl(failed), "s")

    return load


def test_the_estimator_is_the_share_of_subsets_that_all_pass():
    rng = np.random.default_rng(0)
    groups, chances = rng.integers(0, 12, 70), rng.choice([0, 0.5, 1, 1, np.nan], 70)
    for k in (1, 2, 5):
        each = [chances[(groups == group) & ~np.isnan(chances)] for group in range(12)]
        expected = [np.prod([*combinations(own, k)], axis=1).mean() if len(own) >= k else np.nan for own in each]
        np.testing.assert_allclose(all_pass(chances, groups, k), expected, atol=1e-12)
    many = np.repeat([1.0, 0.0], [1990, 10])
    assert all_pass(many, np.zeros(2000, int), 1000)[0] == pytest.approx(comb(1990, 1000) / comb(2000, 1000))


def test_with_k_repeats_the_interval_is_wilsons_and_the_test_mcnemars(workspace, tried, cli):
    tried(a=["111"] * 12 + ["101"] * 5 + ["000"] * 3, b=["111"] * 3 + ["100"] * 16 + ["111"])
    for metric, passes in (("pass^3", 12), ("pass@3", 17)):
        own = workspace.scores("s", metric=metric).iloc[0]
        assert (own.value, own.n, own.questions) == (passes / 20, 60, 20)
        assert (own.low, own.high) == pytest.approx(proportion_confint(passes, 20, method="wilson"))
    mean, once = (workspace.scores("s", metric=name)[["value", "low", "high"]] for name in ("mean", "pass@1"))
    np.testing.assert_allclose(once.astype(float), mean.astype(float))
    code, duel, _ = cli("compare", "a", "b", "--set", "s", "--metric", "pass^3", "--json")
    assert (code, duel["a_score"]["value"], duel["difference"]["value"]) == (0, 0.6, pytest.approx(0.4))
    assert duel["p"] == pytest.approx(mcnemar([[3, 9], [1, 7]]).pvalue)
    _, scores, notes = cli("scores", "--set", "s", "--metric", "pass^2", "--json")
    assert scores[0]["score"]["value"] == pytest.approx((12 + 5 / 3) / 20)
    assert scores[0]["basis"] == "judges" and "Labels correct only the mean." in notes
    assert list(workspace.metrics("s")) == ["mean", "pass^2", "pass^3", "pass@2", "pass@3"]


def test_failures_fail_and_what_is_lacking_is_missing(workspace, tried):
    last = {"wrong": "10", "crasher": "1x", "blank": "1?", "short": "1", "right": "11"}
    tried(**{agent: ["11"] * 6 + ["01"] * 3 + [own] for agent, own in last.items()})
    found = workspace.scores("s", metric="pass^2").set_index("agent").loc[list(last)]
    assert found.value.tolist() == pytest.approx([0.6, 0.6, 6 / 9, 6 / 9, 0.7])
    assert found.low[:4].tolist() == [found.low["wrong"]] * 4
    assert found.high[2:].tolist() == [found.high["right"]] * 3
    assert found.warning["short"] == "1 question with fewer than 2 repeats taken as missing"
    assert workspace.scores("s", metric="pass@3").reason[0] == "it takes 3 repeats, and no question has more than 2"
    assert "it takes 3 repeats" in workspace.compare("wrong", "right", "s", metric="pass@3").sentence


def test_on_a_graded_scale_only_the_top_passes_and_categories_are_refused(workspace, tried, votes):
    tried(a=["55", "54", "12", "33"])
    [own] = workspace.scores("s", metric="pass@2").itertuples()
    assert (own.value, own.warning) == (0.5, "only the highest score, 5, counts as a pass")
    votes("kinds", scale="red,green,blue", judge=["red", "blue"])
    with pytest.raises(JuryroomError, match="needs answers that pass or fail"):
        workspace.scores("kinds", metric="pass^2")
    with pytest.raises(JuryroomError, match="not a metric"):
        workspace.scores("s", metric="pass@0")
