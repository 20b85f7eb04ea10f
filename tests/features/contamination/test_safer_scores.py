import pandas as pd
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

from juryroom import JuryroomError
from juryroom.domain.scope import Scope
from juryroom.features.contamination import flagged, window
from juryroom.features.sets import dated
from juryroom.store import checks, questions
from pages import press, show, words

pytestmark = pytest.mark.usefixtures("few_resamples")

# The first 20 questions are suspect, the next 20 safe, and nothing is known of the last 4.
SCORES = {"parrot": "1" * 20 + "1" * 6 + "0" * 14 + "1111", "honest": "10" * 22}


@pytest.fixture
def rated(workspace, file):
    dates = ["2023"] * 20 + ["2024-07-01"] * 20 + ["2024", "2024", "", ""]
    asked = pd.DataFrame({"id": [f"q{n}" for n in range(44)], "question": [f"Q{n}?" for n in range(44)]})
    workspace.save_questions(asked.assign(date_written=dates), "s")
    rows = [f"q{n},Q{n}?,{agent},A{n},c,judge,{v}" for agent, own in SCORES.items() for n, v in enumerate(own)]
    workspace.import_ratings(file("\n".join(["question_id,question,agent,answer,criterion,rater,value", *rows])), "s")


def add_check(workspace, kind, flags):
    with workspace._database.write() as tables:
        set_id = questions.find_set(tables, "s")
        pairs = zip(questions.current(tables, set_id), flags, strict=False)
        checks.add(tables, set_id, kind, "X", {}, [checks.Row(v.question.key, v.basis, f, {}) for v, f in pairs])


def test_unjudged_questions_are_in_neither_group_and_the_ranking_changes(workspace, rated, cli):
    assert [one.status for one in flagged.findings(workspace._database, Scope("s"))] == ["not checked"]
    add_check(workspace, "overlap", [True] * 20 + [False] * 20 + [None] * 2)
    found = workspace.flagged_scores("s")
    assert list(zip(found.scores.value, found.scores.questions, strict=True)) == [
        (1, 20),
        (0.3, 20),
        (0.5, 20),
        (0.5, 20),
    ]
    gap = found.differences.iloc[0]
    assert (gap.low, gap.high) == pytest.approx(confint_proportions_2indep(20, 20, 6, 20, method="newcomb"))
    assert [one.status for one in found.findings] == ["evidence", "inconclusive"]
    assert found.ranks[["agent", "rank", "full_rank"]].to_numpy().tolist() == [["honest", 1, 2], ["parrot", 2, 1]]
    assert "4 that no chosen check could judge" in words(show("contamination", contamination="scores"))
    assert cli("flagged-scores", "--set", "s", "--check", "Overlap:x", "--json")[1]["ranks"][0]["agent"] == "honest"


def test_answer_order_counts_only_if_chosen_and_is_never_evidence(workspace, rated):
    add_check(workspace, "order", [True] * 20 + [False] * 24)
    with pytest.raises(JuryroomError, match="only if chosen"):
        workspace.flagged_scores("s")
    assert {one.status for one in workspace.flagged_scores("s", checks=["order"]).findings} == {"inconclusive"}


def test_pairs_are_ranked_and_nothing_is_ranked_where_all_is_flagged(workspace, file):
    rows = [f"q{n},Q{n}?,a,A{n},b,B{n},c,judge,{v}" for n, v in enumerate("AAAAAAAABBBA")]
    header = "question_id,question,agent_a,answer_a,agent_b,answer_b,criterion,rater,value"
    workspace.import_ratings(file("\n".join([header, *rows])), "s")
    add_check(workspace, "overlap", [True] * 8 + [False] * 4)
    found = workspace.flagged_scores("s")
    assert found.ranks[["agent", "rank", "full_rank"]].to_numpy().tolist() == [["b", 1, 2], ["a", 2, 1]]
    assert {one.status for one in found.findings} == {"not checked"}
    add_check(workspace, "overlap", [True] * 12)
    assert workspace.flagged_scores("s").ranks["rank"].isna().all()


@pytest.mark.parametrize(
    ("written", "cutoff", "side"),
    [
        ("2024", "2024-06", "either side"),
        ("2024-06-15", "2024-06", "either side"),
        ("2024-02", "2024-02-28", "either side"),
        ("2024-02", "2024-02-29", "before"),
        ("2024-06-30", "2024-06-30", "before"),
        ("2025", "2024-12", "after"),
        ("", "2024", "undated"),
    ],
)
def test_a_coarse_date_may_lie_on_either_side(written, cutoff, side):
    assert dated.side(written, cutoff) == side


def test_the_window_leaves_out_what_it_cannot_place(workspace, rated, cli):
    assert [one.status for one in window.findings(workspace._database, Scope("s"))] == ["not checked"]
    app = show("contamination", contamination="window")
    app.text_input[0].set_value("June 2024")
    assert "2 questions that could lie on either side" in words(press(app, "Save cutoffs"))
    found = workspace.window_scores("s")
    assert list(found.scores.value) == [1, 0.3]
    assert [one.status for one in found.findings] == ["evidence", "not checked"]
    assert cli("set-cutoff", "HONEST", "2022")[0] == 0
    assert list(workspace.window_scores("s").ranking.agents.questions) == [20, 20]
    assert workspace.forecast("s", agents=["imported"], judges=["openai/x"], after="2024-06").questions == 20
    assert cli("set-cutoff", "honest", "2030")[0] == 0
    assert "on the 0 questions" in cli("window-scores", "--set", "s")[2]
    assert cli("set-cutoff", "honest", "03/04/2024")[0] == 1
