"""Figures on the raters, against hand counts and other libraries."""

import re

import krippendorff
import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from juryroom import JuryroomError
from juryroom.domain.estimates import estimates_in

FIGURES = ["agreement", "leniency", "left_out", "self_agreement", "versus_people"]
GRADED = {
    "person1": [1, 2, 3, 4, 5, 3, 2, 4],
    "person2": [1, 3, 3, 5, 5, 2, 2, None],
    "person3": [2, 3, 4, 4, None, 1, 2, None],
    "judge": [2, 3, 5, 4, 5, None, 1, 5],
}


def alpha_of(rows, level):
    return pytest.approx(krippendorff.alpha(np.array(rows, dtype=float), level_of_measurement=level))


def counts(found):
    return {(cell.truth, cell.verdict): cell.count for cell in found.cells.itertuples() if cell.items}


@pytest.fixture
def mixed(workspace, file):
    """Two raters who differ on exactly the formal answers of the agent b."""
    rows = [
        [f"q{i}", f"Question {i}?", tags, level, f"{level} {i}?", agent, "c", rater, int(rater == "x" or not odd)]
        for i, tags in enumerate(["Physics", "physics | maths", "maths"])
        for level in ("original", "formal")
        for agent in "ab"
        for rater in "xy"
        for odd in [(agent, level) == ("b", "formal")]
    ]
    columns = ["question_id", "question", "tags", "formality", "variant", "agent", "criterion", "rater", "value"]
    frame = pd.DataFrame(rows, columns=columns).assign(answer="Yes")
    frame["variant"] = frame.variant.where(frame.formality == "formal", frame.question)
    workspace.import_ratings(file(frame.to_csv(index=False)), "s", scale="pass/fail")


def test_filters_narrow_the_figures_and_the_queue_alike(workspace, mixed, cli):
    assert workspace.filters("s") == {
        "agents": ["a", "b"],
        "tags": ["maths", "Physics"],
        "formality": ["original", "formal"],
    }
    cases = [
        ({}, 12, 3),
        ({"agents": ["A"]}, 6, 0),
        ({"tags": ["physics"]}, 8, 2),
        ({"tags": ["physics", "maths"], "formality": "formal"}, 6, 3),
        ({"agents": ["b"], "tags": ["maths"], "formality": ["formal"]}, 2, 2),
    ]
    for filters, items, disputed in cases:
        found = workspace.agreement("s", **filters)
        assert (found.raw.n, found.disputed, found.raw.value) == (items, disputed, pytest.approx(1 - disputed / items))
        assert len(workspace.disagreements("s", **filters)) == disputed
    _, printed, _ = cli(
        "agreement", "--set", "s", "--agents", "b", "--tags", "maths", "--formality", "formal", "--json"
    )
    assert (printed["raw"]["value"], printed["raw"]["n"]) == (0, 2)
    with pytest.raises(JuryroomError, match=r'the tag "chemistry"\. There are: '):
        workspace.agreement("s", tags=["physics", "chemistry"])


def test_items_are_listed_by_question_or_by_verdict(workspace, mixed, cli):
    assert list(workspace.disagreements("s", questions=["q1"], agents=["a"]).question_id) == ["q1", "q1"]
    cell = workspace.confusion("s", rater="y", truth="x").cells.query("truth == 'pass' and verdict == 'fail'")
    _, listed, _ = cli("disagreements", "--set", "s", "--verdict", "x=pass", "--verdict", "Y=0", "--json")
    assert [row["item"] for row in listed] == cell["items"].item()
    assert [(row["agent"], row["formality"]) for row in listed] == [("b", "formal")] * 3
    for wanted, words in [
        ({"questions": ["q9"]}, 'question "q9"'),
        ({"verdicts": {"x": 2}}, "not on the scale"),
        ({"verdicts": {"z": 1}}, "not among the raters"),
    ]:
        with pytest.raises(JuryroomError, match=words):
            workspace.disagreements("s", **wanted)


def test_ac1_stands_beside_kappa_only_where_one_verdict_dominates(workspace, votes, cli):
    raters = {"a": [1] * 18 + [0, 1], "b": [1] * 18 + [1, 0], "c": [1] * 13 + [0] * 7}
    votes(**raters)
    found = workspace.agreement("s")
    assert found.fleiss.value == pytest.approx(fleiss_kappa(aggregate_raters(np.array([*raters.values()]).T)[0]))
    # a and b pass 95%. With c it is exactly 80%, which is not over it.
    [ac1] = estimates_in(found.skewed)
    assert (found.pairs.value[0], ac1.value) == pytest.approx((-1 / 19, (0.9 - 0.095) / (1 - 0.095)))
    assert [pair["ac1"] for pair in cli("agreement", "--set", "s", "--json")[1]["pairs"]] == [ac1.to_json(), None, None]
    assert found.ac1.n == 20
    assert workspace.agreement("s", raters=["a", "c"]).ac1 is None
    assert list(workspace.agreement("s", statistic="raw").pairs.value) == pytest.approx([0.9, 0.7, 0.7])


def test_scores_with_fractions_get_alpha_and_a_rounded_matrix(workspace, votes):
    raters = {"person": [1, 2, 3, 5], "judge": [1.49, 2.5, 2.67, 5]}
    votes(scale="1-5", **raters)
    found = workspace.agreement("s", statistic=None)
    assert (found.statistic, found.pairs.value[0]) == ("alpha", alpha_of([*raters.values()], "interval"))
    assert "whole-number" in found.fleiss.reason
    matrix = workspace.confusion("s")
    assert counts(matrix) == {("≈ 1", "≈ 1"): 1, ("≈ 2", "≈ 3"): 1, ("≈ 3", "≈ 3"): 1, ("≈ 5", "≈ 5"): 1}
    assert list(matrix.errors["count"]) == [2, 1]
    assert "nearest value" in matrix.notes[0]


def test_false_passes_and_false_fails_have_their_own_denominators(workspace, votes):
    votes(
        person1=[1, 1, 1, 1, 0, 0, 1, 0],
        person2=[1, 1, 1, 0, 0, 0, 0, 0],
        person3=[1, 1, 0, 1, 1, 0, None, 0],
        judge=[1, 1, 1, 0, 1, 0, 1, None],
    )
    found = workspace.confusion("s")
    assert (found.rater, found.truth) == ("judge", "people")
    assert counts(found) == {("pass", "pass"): 3, ("pass", "fail"): 1, ("fail", "pass"): 1, ("fail", "fail"): 1}
    assert found.errors[["error", "value", "n"]].to_numpy().tolist() == [
        ["false pass", 0.5, 2],
        ["false fail", 0.25, 4],
    ]
    assert "1 item on which the people are evenly split" in found.notes[0]
    assert "1 rating with no verdict" in found.notes[1]
    # A person is held against the other two, who are split on three items.
    assert counts(workspace.confusion("s", rater="person1", truth="people")) == {
        ("pass", "pass"): 2,
        ("fail", "pass"): 1,
        ("fail", "fail"): 2,
    }
    assert workspace.confusion("s", rater="person1").truth == "person2"
    with pytest.raises(JuryroomError, match="another rater than judge"):
        workspace.confusion("s", rater="judge", truth="Judge")


def test_the_truth_on_a_graded_scale_is_the_middle_verdict(workspace, votes):
    votes(scale="1-5", **GRADED)
    found = workspace.confusion("s")
    assert counts(found) == dict.fromkeys(map(tuple, ["12", "33", "35", "44", "55", "21", "45"]), 1)
    assert found.errors[["error", "count", "n"]].to_numpy().tolist() == [["too high", 3, 7], ["too low", 1, 7]]


def test_the_truth_on_a_numeric_scale_may_lie_between_two_people(workspace, votes):
    votes(scale="0-100", person1=[10, 60, 90], person2=[31, 100, None], judge=[20, 85, 90])
    found = workspace.confusion("s", truth="people")
    assert counts(found) == {("≈ 20", "≈ 20"): 1, ("≈ 80", "≈ 90"): 1, ("≈ 90", "≈ 90"): 1}
    assert list(found.errors["count"]) == [1, 1]
    assert workspace.agreement("s", statistic=None).statistic == "alpha"


def test_leniency_compares_the_same_items(workspace, votes):
    votes(scale="1-5", person=[1, 1, 5, 5], picky=[None, None, 4, 3], kind=[2, 3, 5, 5])
    found = workspace.leniency("s")
    # picky has the higher mean, but only because it rated the two good answers.
    assert list(found.raters.value[1:]) == [-1.5, 0.75]
    assert found.raters.reason[0] == "the only person is the yardstick"
    assert list(found.counts.share[found.counts.rater == "picky"]) == [0, 0, 0.5, 0.5, 0]

    votes("judges", a=[1, 1], b=[0, 0], **{"b (repeat 2)": [0, 0]}, c=[1, 1])
    assert list(workspace.leniency("judges").raters.value) == [0.5, -1, -1, 0.5]


def test_alpha_without_each_rater_and_beside_the_people(workspace, votes, cli):
    votes(scale="1-5", **GRADED)
    rows = list(GRADED.values())
    found = workspace.left_out("s")
    assert found.baseline.value == alpha_of(rows, "ordinal")
    assert list(found.raters.value) == [alpha_of(rows[:i] + rows[i + 1 :], "ordinal") for i in range(4)]

    _, printed, _ = cli("versus-people", "--set", "s", "--level", "interval", "--json")
    [judge] = printed["raters"]
    assert printed["baseline"]["value"] == alpha_of(rows[:3], "interval")
    assert judge["alpha"]["value"] == alpha_of([rows[3] * 3, rows[0] + rows[1] + rows[2]], "interval")
    assert (judge["alpha"]["n"], judge["questions"]) == (7, 7)
    assert "only 6 items in common" in judge["warning"]


def test_a_judge_is_held_against_its_own_repeats_only(workspace, votes, cli):
    asked = {"j": [1, 0, 1, 0, 1], "j (repeat 2)": [1, 0, 0, 0, None], "j (repeat 3)": [1, 0, 1, 1, None]}
    votes(other=[0, 1, 0, 1, 0], **asked)
    [judge] = cli("self-agreement", "--set", "s", "--json")[1]["raters"]
    assert (judge["rater"], judge["repeats"], judge["changed"], judge["raw"]["n"]) == ("j", list(asked), 2, 4)
    assert judge["alpha"]["value"] == alpha_of([*asked.values()], "nominal")
    assert judge["raw"]["value"] == pytest.approx(2 / 3)


def test_labels_that_a_model_wrote_are_never_the_people(workspace, file):
    kinds = {"j": "judge", "m1": "model-labelled", "m2": "model-labelled"}
    lines = [f"Q{i}?,A,{rater},{kind},{i % 2}" for rater, kind in kinds.items() for i in range(4)]
    workspace.import_ratings(file("\n".join(["question,answer,rater,rater_kind,value", *lines])), "s")
    found = workspace.versus_people("s")
    assert {found.baseline.reason, *found.raters.reason} == {"no person rated these items"}
    assert workspace.leniency("s").against == "the other raters"
    assert workspace.confusion("s").truths == ("m1", "m2")
    assert "a model wrote these labels" in workspace.confusion("s").notes[0]
    with pytest.raises(JuryroomError, match="No other person"):
        workspace.confusion("s", truth="people")


def test_every_command_prints_and_an_undefined_figure_says_why(workspace, votes, cli):
    votes(scale="red,green", person=["red", "red", None], judge=["red", "red", "red"], silent=[None] * 3)
    for command in (*(name.replace("_", "-") for name in FIGURES), "confusion"):
        code, printed, _ = cli(command, "--set", "s", "--raters", "person,silent")
        assert (code, re.findall(r"\b(?:nan|None|NA)\b", printed)) == (0, []), command
        assert "undefined (" in printed or "No judge was asked twice" in printed
    assert cli("confusion", "--set", "s", "--json")[1]["kappa"]["reason"].startswith(
        "both raters gave one and the same"
    )
    [person, *_] = cli("leniency", "--set", "s", "--json")[1]["raters"]
    assert (person["verdicts"], person["leniency"]["reason"]) == (
        {"red": 2, "green": 0},
        "categories with no order have no mean",
    )
    assert "needs two raters" in cli("confusion", "--set", "s", "--raters", "silent")[2]


def test_filters_that_leave_no_item_give_no_figure(workspace, mixed):
    found = {name: getattr(workspace, name)("s", agents=[]) for name in FIGURES}
    assert (found["agreement"].alpha.value, found["agreement"].raw.n, found["agreement"].ac1) == (None, 0, None)
    assert [len(found[name].raters) for name in ("leniency", "left_out", "versus_people")] == [0, 0, 0]
    assert found["self_agreement"].alpha.empty
