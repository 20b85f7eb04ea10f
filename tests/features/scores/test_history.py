"""History and the baseline test on each kind of score."""

import numpy as np
import pandas as pd
import pytest

from juryroom.domain.scope import Scope
from juryroom.features.scores import baseline, loading

OLD, NEW = "bot", "bot (v2)"


@pytest.fixture
def rated(workspace):
    """Import a judge's verdicts on each version's answers, and test the new one against the old."""

    def load(old, new, scale=None, **columns):
        frames = [
            pd.DataFrame({"question_id": range(len(values)), "agent": agent, "value": values, **columns})
            for agent, values in ((OLD, old), (NEW, new))
        ]
        rows = pd.concat(frames).astype(str).assign(criterion="c", rater="j", rater_kind="judge")
        rows = rows.assign(question="Question " + rows.question_id, answer=rows.agent + rows.question_id)
        workspace.import_ratings(rows, "s", scale=scale)

    return load


def against(workspace, margin):
    return baseline.test(loading.load(workspace._database, Scope("s")), NEW, OLD, margin)


def test_on_five_points_an_unseen_question_may_lose_four(workspace, rated):
    rated([4] * 50, [4] * 50, "1-5")
    found = against(workspace, 0.2)
    assert (found.lowest, found.questions_needed) == (pytest.approx(-4 * 4.038 / 54.038, abs=1e-3), 75)
    assert against(workspace, 0.3).why == ""


def test_a_conversations_turns_are_not_independent_questions(workspace, rated):
    rated(["pass"] * 100, ["pass"] * 100, conversation=np.arange(100) // 10)
    found = against(workspace, 0.1)
    assert (found.lowest < -0.3, found.questions_needed) == (True, 370)


def test_on_a_checklist_a_question_can_lose_more_than_1(workspace, rated):
    points = {"question_id": np.arange(80) // 2, "point": ["Kind", "Rude"] * 40, "weight": [1, -1] * 40}
    rated(["pass", "fail"] * 40, ["pass", "fail"] * 39 + ["pass", "pass"], **points)
    [step] = workspace.agent_history(OLD, "s").differences.itertuples()
    assert (step.value, step.fixed, step.broken) == (pytest.approx(-1 / 40), 0, 1)
    assert against(workspace, 0.1).lowest < -0.18


def test_labels_expose_a_version_that_only_pleases_the_judge(workspace, rated):
    rated(["pass"] * 200, ["pass"] * 200)
    assert against(workspace, 0.05).why == ""
    workspace.draw("s", count=100, seed=1)
    cases = workspace.cases(list(workspace.to_label("Ana", "s")["item"]), "s")
    truth = {
        case.item: "fail" if case.answers[0][0] == NEW and case.answers[0][1][-1] in "13579" else "pass"
        for case in cases
    }
    workspace.label("Ana", truth, "s")
    found, history = against(workspace, 0.05), workspace.agent_history(OLD, "s")
    assert (found.difference.basis, found.why) == ("corrected", "worse than the baseline by more than 0.05")
    assert list(history.versions.value) == list(workspace.scores("s").value)
    assert history.differences.value.item() == found.difference.value


def test_versions_on_pairs_are_compared_where_they_met(workspace):
    rows = pd.DataFrame({"question": [f"Question {n}" for n in range(40)], "value": ["A"] * 10 + ["B"] * 30})
    sides = {"agent_a": OLD, "agent_b": NEW, "answer_a": "One", "answer_b": "Two"}
    workspace.import_ratings(rows.assign(criterion="c", rater="j", rater_kind="judge", **sides), "s")
    [step] = workspace.agent_history(OLD, "s").differences.itertuples()
    assert (step.value, step.fixed, step.broken, step.alike) == (0.5, 30, 10, False)
    assert (len(workspace.version_change(OLD, NEW, "s").fixed["items"][0]), against(workspace, 0).why) == (1, "")


def test_categories_have_no_history(workspace, rated):
    rated(["red", "blue", "green"], ["blue", "red", "green"])
    assert workspace.agent_history(OLD, "s").in_words()[1]["Change (95%)"] == "not comparable"
    assert "no mean" in workspace.version_change(OLD, NEW, "s").sentence
