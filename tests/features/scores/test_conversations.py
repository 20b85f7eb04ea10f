import numpy as np
import pytest
import scipy
from sklearn.metrics import cohen_kappa_score

from juryroom.domain.records import Question
from juryroom.features.labels import held_out

SIZES = [3, 9, 5, 7, 6, 6, 4, 8, 6, 6]
TALK = np.repeat(range(10), SIZES)
# Every turn of a conversation goes the same way, so 60 turns are worth 10.
PEOPLE = {"a": TALK < 7, "b": TALK < 4}
JUDGE = {"a": TALK < 8, "b": TALK < 4}


@pytest.fixture
def turns(workspace, jsonl):
    """The same verdicts in the sets `talks`, where the questions name their conversation, and `apart`."""
    for name in ("talks", "apart"):
        rows = [
            {"question_id": f"q{turn}", "question": f"Turn {turn}?", "agent": agent, "answer": f"{agent} {turn}"}
            | {"criterion": "c", "rater": rater, "rater_kind": kind, "value": "pass" if said[agent][turn] else "fail"}
            | ({"conversation": f"c{talk}"} if name == "talks" else {})
            for turn, talk in enumerate(TALK)
            for agent in "ab"
            for rater, kind, said in (("Ann", "human", PEOPLE), ("judge", "judge", JUDGE))
        ]
        workspace.import_ratings(jsonl(rows), name)


def test_scores_and_tests_resample_whole_conversations(workspace, turns):
    talks, apart = (workspace.scores(name).iloc[0] for name in ("talks", "apart"))
    assert (talks.value, talks.n, talks.questions) == (apart.value, 60, 60)
    assert (talks.clusters, apart.clusters) == ("10 conversations", "")
    assert talks.high - talks.low > 2 * (apart.high - apart.low)
    duel = workspace.compare("a", "b", "talks")
    gaps = np.bincount(TALK, PEOPLE["a"].astype(int) - PEOPLE["b"])
    exact = scipy.stats.permutation_test([gaps], np.mean, permutation_type="samples")
    assert (duel.difference.value, duel.difference.p) == (pytest.approx(16 / 60), pytest.approx(exact.pvalue))
    assert "on 60 questions in 10 conversations" in duel.sentence
    assert workspace.compare("a", "b", "apart").difference.p < 0.001
    assert any("units are its 10 conversations" in note for note in workspace.pilot("a", "b", "talks").notes)
    assert workspace.pilot("a", "b", "talks").figures["discordant"].value == 0.3


def test_agreement_and_the_gate_resample_whole_conversations(workspace, turns):
    expected = cohen_kappa_score(*(np.concatenate([*said.values()]) for said in (PEOPLE, JUDGE)))
    for figure in (lambda name: workspace.agreement(name).pairs.iloc[0], lambda name: workspace.gate(name).iloc[0]):
        talks, apart = figure("talks"), figure("apart")
        assert talks.value == pytest.approx(expected) == apart.value
        assert (talks.n, talks.questions, talks.clusters) == (120, 60, "10 conversations")
        assert talks.low < apart.low - 0.1
    talks, apart = (workspace.agreement(name) for name in ("talks", "apart"))
    assert (talks.alpha.value, talks.raw.value) == pytest.approx((apart.alpha.value, apart.raw.value))
    assert str(talks.alpha).endswith("n = 120 from 10 conversations")
    assert workspace.leniency("talks").raters.value[1] == pytest.approx(workspace.leniency("apart").raters.value[1])


def test_a_conversation_is_never_split_between_tuning_and_testing():
    halves = [
        {held_out.for_tuning(Question("", f"Turn {turn} of {talk}", conversation=f"c{talk}")) for turn in range(8)}
        for talk in range(20)
    ]
    assert {frozenset(own) for own in halves} == {frozenset([True]), frozenset([False])}
