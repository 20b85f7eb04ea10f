from itertools import permutations

import pandas as pd
import pytest

from juryroom import JuryroomError


def test_the_worst_disagreement_comes_first(workspace, votes):
    votes(a=[1, 1, 1, 1, None], b=[1, 1, 1, 1, None], c=[1, 1, 0, 1, None], d=[1, 0, 0, None, None])
    queue = workspace.disagreements("s")
    assert list(queue.question_id) == ["q2", "q1", "q4", "q3"]
    assert list(queue.disagreement[:2]) == pytest.approx([4 / 6, 3 / 6])
    assert queue.disagreement[2] is pd.NA
    assert list(workspace.disagreements("s", raters=["a", "C"]).question_id) == ["q2", "q4"]


def test_on_a_graded_scale_distance_counts(workspace, votes):
    votes(scale="1-5", a=[3, 1, 2], b=[4, 5, 2])
    assert list(workspace.disagreements("s").disagreement) == [1, 0.25]


@pytest.mark.parametrize("order", list(permutations([0, None, 1])))
def test_a_tie_is_shared_and_goes_to_review(workspace, votes, order):
    votes(**{name: [vote] for name, vote in zip("abc", order, strict=True)})
    [score] = workspace.scores("s").itertuples()
    assert (score.value, score.missing) == (0.5, 1)
    assert len(workspace.disagreements("s")) == 1


def test_a_ruling_overrides_the_score_and_leaves_the_ratings(workspace, votes):
    votes(a=[1, 1, 0, 1], b=[1, 1, 0, 1], c=[0, 1, 0, 1])
    before = workspace.agreement("s")
    [item] = workspace.disagreements("s")["item"]
    workspace.rule(item, "fail", "s", note="Wrong unit")
    after = workspace.agreement("s")
    assert (workspace.scores("s").value[0], workspace.scores("s").ruled[0]) == (0.5, 1)
    assert after.alpha == before.alpha
    assert list(after.raters.value) == [0, 0, 1]
    assert workspace.disagreements("s").empty
    assert list(workspace.disagreements("s", settled=True).ruling) == ["0"]
    assert workspace.case(item, "s").note == "Wrong unit"

    workspace.retract(item, "s")
    assert workspace.scores("s").value[0] == 0.75
    assert list(workspace.disagreements("s")["item"]) == [item]


def test_people_outrank_judges_in_a_score(workspace, votes):
    votes(a=[1, 1], b=[1, 1], person=[0, None])
    assert workspace.scores("s").value[0] == 0.5


def test_a_double_click_counts_once(workspace, votes):
    votes(a=[1], b=[0])
    [item] = workspace.disagreements("s")["item"]
    workspace.rule(item, 1, "s", submission="click")
    workspace.rule(item, 0, "s", submission="click")
    assert list(workspace.rulings("s").ruling) == ["1"]


def test_bad_rulings_are_refused(workspace, votes):
    votes(a=[1], b=[0])
    votes("other", a=[1], b=[0])
    [item] = workspace.disagreements("s")["item"]
    with pytest.raises(JuryroomError, match="not on the scale"):
        workspace.rule(item, 2, "s")
    with pytest.raises(JuryroomError, match="has no item"):
        workspace.rule(item, 1, "other")
    with pytest.raises(JuryroomError, match="no ruling"):
        workspace.retract(item, "s")


def test_full_agreement_on_one_label_is_undefined(workspace, votes):
    votes(a=[1] * 12, b=[1] * 12)
    found = workspace.agreement("s")
    [pair] = found.pairs.itertuples()
    assert (pair.agree, pair.n, pair.value, found.alpha.value) == (12, 12, pd.NA, None)
    assert "same verdict" in pair.reason


def test_categories_have_no_order_and_no_mean(workspace, votes):
    votes(a=["red", "blue", "green"], b=["red", "green", "green"])
    assert workspace.agreement("s").pairs.value[0] == pytest.approx(0.5)
    assert "no mean" in workspace.scores("s").reason[0]
    with pytest.raises(JuryroomError, match="have no order"):
        workspace.agreement("s", weights="linear")


def test_undoing_an_edit_brings_its_ratings_back(workspace, votes, tmp_path):
    votes(a=[1, 0], b=[0, 0])
    original = workspace.questions("s")
    workspace.save_questions(original.assign(references="fixed"), "s")
    assert workspace.disagreements("s").empty
    assert workspace.agreement("s").alpha.value is None
    assert workspace.export_ratings(tmp_path / "all.csv", "s", stale=True) == 4
    workspace.save_questions(original, "s")
    assert len(workspace.disagreements("s")) == 1


def test_scores_that_rest_on_different_raters_or_questions_say_so(workspace, file):
    rows = [
        f"Q{n}?,{agent},{rater},1"
        for agent, rater, count in (("x", "kind", 4), ("y", "harsh", 2))
        for n in range(count)
    ]
    workspace.import_ratings(file("question,agent,rater,value\n" + "\n".join(rows)), "s")
    scores = workspace.scores("s")
    assert list(scores.panel) == [["kind"], ["harsh"]]
    assert "2 of the 4 questions" in scores.warning[1]
    assert workspace.scores("s", by="rater").warning.isna().all()


def test_a_tag_is_one_tag_in_any_letter_case(workspace, file):
    workspace.import_ratings(file("question,tags,rater,value\nA?,Maths,j,1\nB?,maths | MATHS,j,0\nC?,,j,1"), "s")
    assert [(s.group, s.value, s.n) for s in workspace.scores("s", by="tag").itertuples()] == [("Maths", 0.5, 2)]


def test_too_many_raters_are_refused_until_some_are_chosen(workspace, votes, monkeypatch):
    monkeypatch.setattr("juryroom.features.ratings.table.MOST_RATERS", 50)
    votes(**{f"r{n}": [n % 2] for n in range(51)})
    with pytest.raises(JuryroomError, match=r"takes 50 raters.* Choose fewer with --raters"):
        workspace.disagreements("s")
    assert len(workspace.disagreements("s", raters=["r0", "r1"])) == 1


def test_an_imported_settled_verdict_is_among_the_rulings_until_one_is_made_here(workspace, votes):
    votes(person1=[1, 1, None], person2=[0, 0, None], person_final=[1, 0, 1], judge=[0, 0, 0])
    first, second, only_settled = workspace.disagreements("s", settled=True).sort_values("question_id")["item"]
    workspace.rule(second, 1, "s", annotator="Ann")
    assert workspace.rulings("s").to_numpy().tolist() == [
        [first, "1", "", "", "person_final"],
        [second, "1", "", "", "Ann"],
    ]
    assert [case.ruling for case in workspace.cases([first, second, only_settled], "s")] == ["1", "1", None]
    assert (list(workspace.rulings("s", imported=False)["item"]), workspace.causes("s").n[0]) == ([second], 1)
    with pytest.raises(JuryroomError, match="no ruling made here"):
        workspace.retract(first, "s")
    workspace.retract(second, "s")
    assert list(workspace.rulings("s").ruling) == ["1", "0"]
