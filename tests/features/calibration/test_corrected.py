import numpy as np
import pandas as pd
import pytest


def figures(frame, *keys):
    return frame.set_index([*keys, "way"]).value.astype(float)


def label(workspace, truth, count):
    workspace.draw("s", count=count, seed=2)
    items = workspace.disagreements("s", agreed=True).set_index("item").loc[workspace.to_label("Ann", "s")["item"]]
    workspace.label("Ann", {item: truth(row) for item, row in items.iterrows()}, "s")


@pytest.fixture
def flattered(workspace, file):
    """Both agents pass 200 of 400 questions, but the judge also passes all that `showy` says on the first 300."""
    rows = [
        {"question": f"Q{i}", "agent": agent, "answer": f"{i % 2}", "tags": "late" if i >= 300 else "early"}
        | {"rater": "judge", "value": int(i % 2 or (agent == "showy" and i < 300))}
        for i in range(400)
        for agent in ("showy", "plain")
    ]
    workspace.import_ratings(file(pd.DataFrame(rows).to_csv(index=False)), "s")


def test_labels_take_a_judges_favour_out_of_scores_and_differences(workspace, flattered):
    nothing = workspace.corrected_scores("s")
    assert list(nothing.value.isna()) == [False, True, True] * 2 and "no random sample" in nothing.reason[2]
    label(workspace, lambda row: row.answer, 200)
    found = workspace.corrected_scores("s").set_index(["agent", "way"])
    assert (found.value["showy", "judges alone"], found.value["plain", "judges alone"]) == (0.875, 0.5)
    for key in (("showy", "corrected"), ("plain", "corrected"), ("showy", "people alone")):
        assert found.low[key] < 0.5 < found.high[key] < 0.7
    assert found.saved["plain", "corrected"] > 50 and found.labels.xs("corrected", level=1).sum() > 200

    gap = workspace.corrected_comparisons("s", against="Showy").set_index("way")
    assert gap.value["judges alone"] == 0.375 and gap.p_holm["judges alone"] < 1e-6
    assert gap.value["corrected"] == pytest.approx(
        found.value["showy", "corrected"] - found.value["plain", "corrected"]
    )
    assert gap.low["corrected"] < 0 < gap.high["corrected"] and gap.p["corrected"] > 0.05
    late = workspace.corrected_scores("s", tags=["late"], agents=["showy"])
    assert list(late.agent.unique()) == ["showy"] and late.value[0] == 0.5 and late.questions[2] == 100


def test_judges_alone_leaves_out_rulings_and_a_census_is_the_peoples_figure(workspace, votes):
    votes(judge=[1] * 30 + [0] * 10, person=[1] * 20 + [0] * 20)
    workspace.rule(workspace.disagreements("s")["item"][0], 0, "s")
    found = workspace.corrected_scores("s")
    assert list(found.value) == [0.75, 0.5, 0.5] and found.saved.isna().all()
    assert found.low[2] == workspace.scores("s").low[0]


def test_each_agent_of_a_pair_gets_its_own_side(workspace, file):
    """People prefer `good` on four questions in five, on whichever side it stands. The judge always says A."""
    sides = [("good", "bad")[:: 1 if i % 2 else -1] for i in range(300)]
    rows = [
        {"question": f"{i}", "agent_a": a, "answer_a": a, "agent_b": b, "answer_b": b, "rater": "judge", "value": "A"}
        for i, (a, b) in enumerate(sides)
    ]
    workspace.import_ratings(file(pd.DataFrame(rows).to_csv(index=False)), "s", scale="pairwise")
    label(workspace, lambda row: "A" if (row.agent == "good") == (int(row.question) % 5 > 0) else "B", 150)
    scores = figures(workspace.corrected_scores("s"), "agent")
    assert scores["good", "corrected"] == pytest.approx(0.8, abs=0.07)
    assert scores["good", "corrected"] + scores["bad", "corrected"] == pytest.approx(1)
    gaps = figures(workspace.corrected_comparisons("s", against="good"), "b")["bad"]
    assert gaps.to_numpy() == pytest.approx(2 * scores["good"][gaps.index].to_numpy() - 1)


def test_a_question_counts_once_however_many_answers_it_has(workspace, file):
    """Half the questions have five answers, which all fail, and the other half one, which passes."""
    rows = [
        {"question": f"Q{i}", "repeat": n + 1, "answer": f"{i % 2}", "rater": "judge", "value": 1 + 3 * (i % 2)}
        for i in range(200)
        for n in range(1 if i % 2 else 5)
    ]
    workspace.import_ratings(file(pd.DataFrame(rows).to_csv(index=False)), "s", scale="1-5")
    label(workspace, lambda row: 2 + 3 * int(row.answer), 100)
    assert list(workspace.corrected_scores("s").value) == pytest.approx([2.5, 3.5, 3.5], abs=0.01)


def test_too_few_labels_give_a_reason(workspace, flattered):
    label(workspace, lambda row: row.answer, 6)
    found = workspace.corrected_scores("s").query("way == 'corrected' and n < 5")
    assert len(found) and np.all(found.reason.str.contains("at least 20 random labels")) and found.value.isna().all()
