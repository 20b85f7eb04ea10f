import json
import runpy

import numpy as np
import pytest
from scipy.stats import ttest_1samp
from statsmodels.api import WLS
from statsmodels.stats.multitest import multipletests

from juryroom import JuryroomError
from juryroom.stats.alternative import alternative_annotator_test, benjamini_yekutieli
from pages import show, words
from paths import ROOT


def noisy(rng, truth, slips, values=2):
    return np.where(rng.random(len(truth)) < slips, rng.integers(0, values, len(truth)), truth)


def as_published(judge, people, epsilon, closeness):
    """Item by item, as the paper gives it: each tested person's p, whether it is rejected, and the judge's wins."""
    p_values, wins = [], []
    for person in people:
        pairs = []
        for item, own in enumerate(person):
            others = [other[item] for other in people if other is not person and other[item] is not None]
            if others and own is not None and judge[item] is not None:
                pairs.append((closeness(own, others), closeness(judge[item], others)))
        if len(pairs) >= 30:
            p_values.append(ttest_1samp([(a >= b) - (b >= a) for a, b in pairs], epsilon, alternative="less").pvalue)
            wins.append(np.mean([b >= a for a, b in pairs]))
    return p_values, multipletests(p_values, method="fdr_by")[0], np.mean(wins)


def test_benjamini_yekutieli(shared):
    cases = json.loads((shared / "reference_values.json").read_text())["cases"]
    [case] = (case for case in cases if case["id"] == "multiple_tests")
    assert benjamini_yekutieli(case["input"]["p"]) == pytest.approx(case["expected"]["benjamini_yekutieli"], abs=1e-6)
    given = (np.random.default_rng(0).random(20) ** 3).round(2)
    *adjusted, missing = benjamini_yekutieli([*given, None])
    assert (adjusted, missing) == (pytest.approx(multipletests(given, method="fdr_by")[1]), None)
    assert benjamini_yekutieli([]) == []


@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize("slips", [0.2, 0.45, 0.8])
def test_with_no_weights_or_questions_it_is_the_published_procedure(graded, slips):
    rng = np.random.default_rng(1)
    truth = rng.integers(0, 4, 120)
    judge, *people = (
        [int(value) if rng.random() < share else None for value in noisy(rng, truth, noise, 4)]
        for share, noise in [(0.95, slips), (0.7, 0.1), (0.7, 0.2), (0.7, 0.3), (0.7, 0.5), (0.1, 0.2)]
    )

    def closeness(value, others):
        gaps = np.array(others) - value
        return float(-np.sqrt(np.mean(gaps**2)) if graded else np.mean(gaps == 0))

    p_values, rejected, wins = as_published(judge, people, 0.15, closeness)
    found = alternative_annotator_test(judge, people, epsilon=0.15, graded=graded)
    assert [lead.p for lead in found.leads] == [*map(pytest.approx, p_values), None]
    assert [lead.matched for lead in found.leads] == [*rejected, None]
    assert (found.passed, found.winning_rate) == (rejected.mean() >= 0.5, rejected.mean())
    assert found.advantage.low < found.advantage.value == pytest.approx(wins)


def test_weights_and_questions_give_the_cluster_robust_error():
    rng = np.random.default_rng(2)
    questions, weights = np.repeat(np.arange(40), 3), np.repeat(rng.choice([1, 2], 40), 3)
    judge = (rng.random(40) < 0.3)[questions] & (rng.random(120) < 0.9)
    [lead, *_] = alternative_annotator_test(judge, np.zeros((3, 120)), weights=weights, questions=questions).leads
    fit = WLS(judge.astype(float), np.ones(120), weights).fit(cov_type="cluster", cov_kwds={"groups": questions})
    assert (lead.value, lead.n, lead.questions) == (pytest.approx(fit.params[0]), 120, 40)
    assert (lead.high - lead.value) / fit.bse[0] == pytest.approx(2.03, abs=0.005)


def test_equal_differences_get_an_exact_test_and_too_few_labels_none():
    same = ["yes", "no"] * 15
    assert alternative_annotator_test(same, [same] * 3).passed
    strict = alternative_annotator_test(same, [same] * 3, epsilon=0.1)
    assert (strict.passed, strict.leads[0].p) == (False, pytest.approx(0.9**30))
    assert alternative_annotator_test(same[::-1], [same] * 3).leads[0].p == 1
    for people, options in (([same] * 2, {}), ([], {}), ([same] * 3, {"questions": [0, *range(29)]})):
        found = alternative_annotator_test(same, people, **options)
        assert (found.passed, found.advantage.reason[:17]) == (None, "not enough labels")
    for people, options in (
        (same, {}),
        ([same], {"weights": [1]}),
        ([same], {"graded": True}),
        ([same], {"epsilon": 1}),
    ):
        with pytest.raises(ValueError, match="must be"):
            alternative_annotator_test(same, people, **options)


@pytest.mark.parametrize("case", ["200 drawn, errors where judges agree", "30 questions, 5 like items each"])
def test_weights_and_questions_keep_false_passes_rare(case):
    simulation = runpy.run_path(str(ROOT / "benchmarks/alternative.py"))
    [design] = (design for name, *design in simulation["CASES"] if name == case)
    ours, plain = simulation["false_passes"](250, 0.2, *design)
    assert ours <= 0.05 < 0.12 < plain


def test_drawn_labels_are_weighted_blind_and_held_out(workspace, votes, file):
    # The truth is always a pass, so `harsh` is wrong on a tenth of the items, which get three tenths of the labels.
    votes(kind=[1] * 400, harsh=[1] * 360 + [0] * 40)
    assert set(workspace.alternative_test("s").judges.status) == {"not enough labels"}
    workspace.draw("s", count=100, seed=1)
    items = list(workspace.to_label("Ann", "s")["item"])
    for name in ("Ann", "Bo"):
        workspace.label(name, dict.fromkeys(items, 1), "s")
    workspace.label("Cy", dict.fromkeys(items[:29], 1), "s")
    workspace.label("Cy", dict.fromkeys(items[70:], 1), "s", seen=True)
    assert "Cy: has blind labels beside another person's on 29 randomly drawn questions, and needs 30" in words(
        show("calibration", calibration="alternative")
    )
    workspace.label("Cy", dict.fromkeys(items[29:70], 1), "s")
    found = workspace.alternative_test("s")
    harsh = found.people[found.people.judge == "harsh"]
    assert (list(harsh.value), list(harsh.n)) == (pytest.approx([0.1] * 3), [100, 100, 70])
    assert len(harsh["items"].iloc[0]) == 30
    assert list(found.judges.status) == ["passed", "passed"]
    assert "Matches 0 of 3 people. Wins 90%" in words(show("calibration", calibration="alternative", epsilon="crowd"))

    anchor = {"value": "pass", "answer": "Any", "question": workspace.case(items[0], "s").question.text}
    workspace.save_rubric("r", [{"name": "c", "scale": "pass/fail", "description": "Right?", "anchors": [anchor]}])
    again = "question_id,question,reference,agent,answer,rater,value\nq0,Question 0?,Reference 0,bot,Answer 0,kind,1"
    workspace.import_ratings(file(again), "s", criterion="c", rubric="r")
    assert set(workspace.alternative_test("s").people.query("judge == 'harsh'").n) == {99, 69}
    with pytest.raises(JuryroomError, match="Epsilon"):
        workspace.alternative_test("s", epsilon=20)


def test_a_random_part_is_tested_and_a_part_chosen_by_the_judge_s_errors_is_not(workspace, votes, cli):
    rng = np.random.default_rng(3)
    truth = rng.integers(0, 2, 300)
    judge, *people = (noisy(rng, truth, slips) for slips in (0.4, 0.1, 0.1, 0.1, 0.1))
    votes(
        judge=judge,
        person1=people[0],
        person2=people[1],
        person3=np.where(rng.random(300) < 0.3, people[2], None),
        person4=np.where(judge != people[0], people[3], None),
    )
    _, found, _ = cli("alternative-test", "--set", "s", "--json")
    assert [row["p"] is not None for row in found["people"]] == [True, True, True, False]
    assert "not a random part" in found["people"][3]["lead"]["reason"]


def test_nq301_s_tie_breaker_and_settled_verdict_are_no_third_person(workspace, shared, file):
    path = shared / "data/nq301-correctness/distinct-answers.csv"
    workspace.import_ratings(path, "named")
    assert set(workspace.alternative_test("named").people.annotator) == {"annotator1", "annotator2", "annotator3"}
    workspace.import_ratings(file(path.read_bytes().replace(b"human_final", b"annotator4", 1)), "nq")
    found = workspace.alternative_test("nq")
    assert (set(found.judges.status), set(found.judges.tested)) == ({"not enough labels"}, {2})
    assert found.people.reason[found.people.annotator == "annotator3"].str.contains("not a random part").all()
    assert found.people.reason[found.people.annotator == "annotator4"].str.contains("a settled verdict").sum() == 4
