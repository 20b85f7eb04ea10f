from dataclasses import replace

import numpy as np
import pytest

from juryroom import JuryroomError
from juryroom.domain.records import Point
from juryroom.features.scores import checklists
from juryroom.features.scores.votes import Votes
from juryroom.store import questions

WEIGHTS = {"right": 6, "clear": 2, "rude": -4}


def rows(number, agent, met, weights=WEIGHTS, rater="judge", **more):
    """`met` has a verdict for each point that was rated, and None for one that gave no verdict."""
    asked = {"question_id": f"q{number}", "question": f"Question {number}?", "criterion": "checklist"}
    asked["checklist"] = [{"text": text, "weight": weight} for text, weight in weights.items()]
    asked |= {"agent": agent, "answer": f"{agent} on {number}", "rater": rater}
    asked["rater_kind"] = "human" if rater == "person" else "judge"
    words = {1: "pass", 0: "fail", None: ""}
    return [asked | {"point": point, "value": words[met[point]], "justification": "Why"} | more for point in met]


@pytest.fixture
def rate(workspace, jsonl):
    return lambda *answers: workspace.import_ratings(jsonl([row for own in answers for row in own]), "s")


@pytest.fixture
def reweigh(workspace):
    def edit(key, **weights):
        with questions.editing(workspace._database, "s") as (tables, set_id):
            stored = questions.latest(tables, set_id)
            question = replace(stored[key].question, checklist=tuple(map(Point, weights, weights.values())))
            questions.put(tables, set_id, stored, [question])

    return edit


def met(right, clear, rude):
    return {"right": right, "clear": clear, "rude": rude}


def test_an_answer_scores_its_weights_over_the_positive_ones_and_only_the_mean_is_clipped(workspace, rate):
    rate(rows(1, "a", met(1, 1, 0)), rows(2, "a", met(0, 0, 1)), rows(3, "a", {"short": 1}, {"short": 3}))
    rate(rows(1, "b", met(0, 1, 1)), rows(2, "b", met(0, 0, 1)), rows(3, "b", {"short": 0}, {"short": 3}))
    a, b = workspace.scores("s").itertuples()
    assert (a.value, a.n, a.questions, a.to_rate) == (pytest.approx((1 - 0.5 + 1) / 3), 3, 3, 0)
    assert (b.value, b.low, b.warning) == (0, 0, "the mean is -0.250 before it is clipped to 0")
    assert list(workspace.leaderboard("s").agents.value) == [a.value, 0]
    assert list(workspace.scores("s", by="rater").value) == [a.value, 0]
    assert workspace.rater_scores("s").value[0] == pytest.approx((0.5 - 0.25) / 2)
    duel = workspace.compare("a", "b", "s")
    assert duel.difference.value == pytest.approx(0.75)
    assert list(duel.differing.b_score) == [-0.25, 0]
    assert workspace.metrics("s")["mean"] == "Checklist score"


def test_a_missing_point_is_worst_and_best_by_the_sign_of_its_weight():
    known = np.array([1, np.nan, np.nan, np.nan, np.nan, np.nan])
    points = Votes(known, np.array([1, 0, np.nan, np.nan, np.nan, 0]), np.array([1, 1, np.nan, np.nan, np.nan, 1]))
    found = checklists.total(points, np.array([0.75, 0.25, -0.5, 1, -1, 1]), np.array([0, 0, 0, 1, 1, 2]))
    np.testing.assert_array_equal(found, [[1, np.nan, np.nan], [0.25, np.nan, 0], [1, np.nan, 1]])


def test_no_gap_or_failure_raises_the_lower_end(workspace, rate, jsonl):
    last = {"bad": met(0, 0, 1), "blank": met(0, 0, None), "unrated": {"right": 0, "clear": 0}}
    for agent in (*last, "crasher"):
        rate(*(rows(number, agent, met(1, number % 2, 0)) for number in range(12)))
    rate(*(rows(12, agent, verdicts) for agent, verdicts in last.items()))
    failure = {
        "agent": "crasher",
        "question_id": "q12",
        "answer": "The call raised KeyError",
        "answer_status": "failed",
    }
    workspace.import_answers(jsonl([failure]), "s")
    found = workspace.scores("s").set_index("agent")
    assert found.low.tolist() == [pytest.approx(found.low["bad"])] * 4
    assert found.value["crasher"] == pytest.approx(found.value["bad"]) == pytest.approx((10.5 - 0.5) / 13)
    assert found.missing.tolist() == [0, 1, 1, 0] and found.agent_failures.tolist() == [0, 0, 0, 1]
    assert found.high["blank"] == found.high["unrated"] > found.high["bad"]
    assert workspace.panel("s").to_rate[0] == 1


def test_edited_checklists_apply_at_once(workspace, rate, reweigh):
    rate(rows(1, "a", met(1, 0, 1)), rows(2, "a", met(1, 1, 0)))
    assert workspace.scores("s").value[0] == (0.25 + 1) / 2
    reweigh("q1", right=8, clear=2, rude=-1)
    assert workspace.scores("s").value[0] == pytest.approx((0.7 + 1) / 2)
    reweigh("q1", right=8, new=2)
    assert workspace.scores("s").missing[0] == 1
    reweigh("q1", right=0, rude=-1)
    board = workspace.leaderboard("s")
    assert (board.agents.value[0], board.agents.n[0]) == (1, 1)
    assert "No score for 1 question whose checklist has no positive weight: q1." in board.notes


def test_rulings_act_on_points_and_are_shared_on_the_same_point_alone(workspace, rate):
    rate(*(rows(number, agent, met(1, 0, 0), answer="The same") for number in (1, 2) for agent in "ab"))
    items = workspace.disagreements("s", agreed=True)
    workspace.rule(items["item"].iloc[2], "pass", "s")
    found = workspace.scores("s")
    assert found.value.tolist() == [(0.25 + 0.75) / 2] * 2 and found.ruled.tolist() == [1, 1]
    assert workspace.corrected_scores("s").value[0] == 0.75


def test_points_and_whole_answers_stay_on_their_own_criteria(workspace, rate):
    rate(rows(1, "a", met(1, 1, 0)), rows(2, "a", met(0, 1, 0)))
    whole = [rows(number, "a", {"right": 1}, criterion="correct")[0] for number in (1, 2, 3)]
    rate([{name: cell for name, cell in row.items() if name != "point"} for row in whole])
    found = workspace.scores("s").set_index("criterion")
    assert (found.n.tolist(), found.to_rate.tolist()) == ([2, 3], [0, 0])
    assert [workspace.panel("s", criterion=name).to_rate[0] for name in found.index] == [1, 0]
    for name, other in zip(found.index, found.index[::-1], strict=True):
        item = workspace.disagreements("s", criterion=name, agreed=True)["item"][0]
        with pytest.raises(JuryroomError, match="does not apply"):
            workspace.label("Ann", {item: "pass"}, "s", criterion=other)


def test_labels_correct_a_judge_that_never_sees_rudeness(workspace, rate):
    def truth(number, agent):
        return met(1, number % 2, int(agent == "rude"))

    rate(*(rows(number, agent, met(1, number % 2, 0)) for number in range(80) for agent in ("kind", "rude")))
    items = workspace.disagreements("s", agreed=True).set_index("item")
    points = dict(zip(items.index, [*WEIGHTS] * 160, strict=True))
    workspace.draw("s", count=200, seed=0)
    drawn = items.loc[workspace.to_label("Ann", "s")["item"]]
    said = {one.Index: truth(int(one.question_id[1:]), one.agent)[points[one.Index]] for one in drawn.itertuples()}
    workspace.label("Ann", {item: "pass" if verdict else "fail" for item, verdict in said.items()}, "s")

    ways = workspace.corrected_scores("s").set_index(["way", "agent"])
    assert ways.value["judges alone"].tolist() == [0.875, 0.875]
    for way in ("people alone", "corrected"):
        assert (ways.low[way] < [0.875, 0.375]).all() and (ways.high[way] > [0.875, 0.375]).all()
        assert ways.value[way].tolist() == pytest.approx([0.875, 0.375], abs=0.08)
    assert workspace.scores("s").value.tolist() == ways.value["corrected"].tolist()
    assert workspace.compare("kind", "rude", "s").difference.p < 0.01
    assert workspace.aim("s", apart=["kind", "rude"]).reached
    assert workspace.aim("s", within=0.05).labels == 200
    assert workspace.gate("s").questions[0] <= 80 < workspace.gate("s").n[0] == 200


def test_every_view_takes_scores_below_zero(workspace, rate, tmp_path):
    for level in ("original", "casual"):
        more = {"formality": level, "tags": "maths"} | ({} if level == "original" else {"variant": "Eh?"})
        for agent, cut in (("a", 2), ("b", 3)):
            rate(*(rows(n, agent, met(int(n % cut > 0), 0, int(n % 3 == 0)), **more) for n in range(6)))
    headline = workspace.scores("s").value.tolist()
    found = workspace.formality("s")
    assert found.scores.value.tolist() == pytest.approx(headline * 2)
    assert found.worst.value.dropna().tolist() == pytest.approx(np.repeat(headline, 2))
    assert workspace.scores("s", by="tag").value.tolist() == workspace.rankings("s").ranks.value.tolist() == headline
    assert set(workspace.pilot("a", "b", "s").figures) == {"sd", "correlation"}
    workspace.report(tmp_path / "report.md", "s")
    text = (tmp_path / "report.md").read_text()
    assert "Checklist score" in text and f"{headline[1]:.3f}" in text and "Not worked out" not in text


def test_an_aim_counts_the_items_that_people_rated(workspace, rate):
    rate(*(rows(number, "a", met(1, number % 2, 0), rater="person") for number in range(4)))
    assert workspace.aim("s", within=0.1).sentence.startswith("People have rated or ruled all 12 items.")


def test_a_point_can_be_labelled_by_command(workspace, rate, cli):
    rate(rows(1, "a", met(1, 1, 0)))
    workspace.draw("s", seed=0)
    waiting = cli("to-label", "--as", "Ann", "--set", "s", "--json")[1]
    assert {one["point"]: one["weight"] for one in waiting} == WEIGHTS
    assert not any("agents" in one for one in waiting)
    assert "rude" in cli("to-label", "--as", "Ann", "--set", "s")[1]
