from urllib.parse import parse_qsl

import numpy as np
import pytest

from juryroom.domain.findings import Finding
from juryroom.features.report import checklist, threats
from juryroom.features.report.threats import Assessed, Threat
from pages import press, ran, show, words

pytestmark = pytest.mark.usefixtures("few_resamples")

EVERY = [threat for threat in vars(threats).values() if isinstance(threat, Threat)]


def statuses(workspace, set_name="s"):
    return dict(workspace.overview(set_name)[["check", "status"]].values)


def rated(workspace, file, **raters):
    """As the fixture `votes`, with the people's labels known to be complete."""
    lines = ["question_id,question,agent,answer,criterion,rater,rater_kind,value"]
    for rater, values in raters.items():
        kind = "human" if rater.startswith("person") else "judge"
        lines += [f"q{i},Question {i}?,bot,Answer {i},c,{rater},{kind},{v}" for i, v in enumerate(values)]
    workspace.import_ratings(file("\n".join(lines)), "s", selection="complete")


def test_a_set_without_verdicts_passes_nothing(workspace, file, cli):
    workspace.import_questions(file("question\nWhy?\n"), "s")
    code, found, _ = cli("overview", "--set", "s", "--json")
    assert (code, [line["status"] for line in found]) == (0, ["not checked"] * 6)
    assert set(workspace.threats("s").status) == {"not checked"}
    assert "Not known yet" in words(show("overview", set="s"))


@pytest.mark.parametrize(("count", "status"), [(370, "failed"), (390, "passed")])
def test_one_agent_needs_about_385_questions_for_five_points(workspace, votes, count, status):
    votes(judge=[0, 1] * (count // 2))
    line = workspace.overview("s").iloc[0]
    assert line.status == status
    assert ("Roughly 390 questions" in line.evidence) == (status == "failed")


@pytest.mark.parametrize(("right", "status"), [(11, "failed"), (20, "passed")])
def test_few_questions_are_enough_only_if_they_settle_the_order(workspace, file, right, status):
    rows = [f"q{i},{agent},judge,{int(i < n)}" for agent, n in (("a", 10), ("b", right)) for i in range(20)]
    workspace.import_ratings(file("\n".join(["question_id,agent,rater,value", *rows])), "s")
    assert statuses(workspace)["Sample size"] == status


def test_an_order_that_passes_keeps_its_caution(workspace, file):
    rows = [
        f"q{i},{agent},judge,{low + i % step}" for agent, low, step in (("a", 1, 2), ("b", 3, 3)) for i in range(20)
    ]
    workspace.import_ratings(file("\n".join(["question_id,agent,rater,value", *rows])), "s", scale="1-5")
    line = workspace.overview("s").iloc[0]
    assert line.status == "passed" and "Caution: only 20 questions" in line.evidence


def test_a_question_that_waits_for_new_verdicts_is_named(workspace, votes):
    votes(a=[1, 0, 1], b=[0, 0, 1])
    assert "No verdict yet" not in workspace.overview("s").evidence[0]
    workspace.fix_reference(workspace.disagreements("s")["item"][0], "Another", "s")
    assert "No verdict yet on 1 question" in workspace.overview("s").evidence[0]


def test_the_overviews_links_clear_what_would_narrow_the_figures(votes):
    votes(a=[1, 0, 1], b=[0, 0, 1])
    app = show("overview", set="s", run="1", raters="a", tags="physics")
    for link in app.main.get("page_link"):
        assert {("run", "All"), ("raters", ""), ("tags", "")} < set(parse_qsl(link.proto.query_string, True))
    assert len(app.main.get("page_link")) == 6


@pytest.mark.parametrize("wrong", [0.02, 0.4])
def test_labels_must_correct_the_scores_and_a_poor_judge_is_named(workspace, votes, wrong):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 300)
    votes(judge=np.where(rng.random(300) < wrong, 1 - truth, truth))
    assert statuses(workspace)["Judge calibration"] == "not checked"
    workspace.draw("s", count=100, seed=0)
    drawn = workspace.drawn("s")
    workspace.label("Ann", {row.item: int(truth[int(row.question_id[1:])]) for row in drawn.itertuples()}, "s")
    line = workspace.overview("s").set_index("check").loc["Judge calibration"]
    assert (line.status, "could not be trusted: judge" in line.evidence) == ("passed", wrong == 0.4)


@pytest.mark.parametrize(
    ("count", "wrong", "status"), [(200, 0.03, "passed"), (200, 0.4, "failed"), (12, 0.1, "not checked")]
)
def test_people_must_agree_with_each_other(workspace, file, count, wrong, status):
    rng = np.random.default_rng(1)
    truth = rng.integers(0, 2, count)
    rated(workspace, file, person1=truth, person2=np.where(rng.random(count) < wrong, 1 - truth, truth))
    found = statuses(workspace)
    assert (found["Agreement among people"], found["Judge calibration"]) == (status, "passed")


@pytest.mark.parametrize(("count", "casual", "status"), [(30, 0, "failed"), (100, 1, "passed"), (10, 1, "not checked")])
def test_a_score_must_hold_under_other_wordings(workspace, file, count, casual, status):
    lines = ["question_id,question,formality,variant,agent,rater,value"]
    for i in range(count):
        lines += [f"q{i},Q{i}?,original,,bot,judge,1", f"q{i},Q{i}?,casual,so Q{i}?,bot,judge,{casual}"]
    workspace.import_ratings(file("\n".join(lines)), "s", scale="0-1")
    assert statuses(workspace)["Formality sensitivity"] == status


@pytest.mark.parametrize(
    ("found", "contamination", "validity"),
    [
        ({}, "not checked", "not checked"),
        ({"COPIES": {"corpus": "no evidence"}}, "passed", "not checked"),
        ({"COPIES": {"corpus": "no evidence"}, "ORDER": {"a": "inconclusive"}}, "not checked", "not checked"),
        ({"COPIES": {"corpus": "no evidence"}, "WORDING": {"a": "evidence"}}, "failed", "not checked"),
        ({"COPIES": {"corpus": "no evidence"}, "EXPOSED": {"openai": "evidence"}}, "passed", "not checked"),
        ({"FAMILIAR": {"a": "no evidence"}}, "not checked", "not checked"),
        ({"FAMILIAR": {"a": "no evidence"}, "ORDER": {"b": "no evidence"}}, "passed", "not checked"),
        ({"WORDING": {"a": "no evidence", "b": "no evidence"}}, "not checked", "not checked"),
        ({"UNCOVERED": {"": "no evidence"}}, "not checked", "not checked"),
        ({"UNCOVERED": {"": "no evidence"}, "UNRELATED": {"experts": "no evidence"}}, "not checked", "passed"),
        ({"UNRELATED": {"experts": "no evidence", "sales": "evidence"}}, "not checked", "failed"),
    ],
)
def test_a_check_that_did_not_cover_the_result_is_no_pass(found, contamination, validity):
    given = {getattr(threats, name): own for name, own in found.items()}
    assessed = {
        threat: Assessed(threat, [Finding("", *one, "") for one in given.get(threat, {"": "not checked"}).items()])
        for threat in EVERY
    }
    assert checklist._contamination(assessed, ["a", "b"]).status == contamination
    assert checklist._validity(assessed).status == validity


def test_a_planted_copy_fails_the_check_and_leads_to_its_evidence(workspace, file, cli):
    question = "Which river flows through the old town of Bern before it joins the Rhine?"
    workspace.import_questions(file(f"question\n{question}\n"), "s")
    workspace.scan_corpus(file(f"Quiz night. {question.upper()} The Aare.", "corpus.txt"), "s")
    line = workspace.overview("s").iloc[4]
    assert (line.status, line.page, line["view"]) == ("failed", "Contamination", "overlap")
    assert "Copies in a corpus: evidence" in cli("threats", "--set", "s")[1]
    parts = [cli("threats", "--set", "s", "--page", page)[1] for page in ("Validity", "contamination")]
    assert "Copies in a corpus" not in parts[0]
    assert "".join(parts) == cli("threats", "--set", "s")[1]
    assert "corpus.txt" in words(show("contamination", set="s"))


@pytest.mark.parametrize("page", ["Validity", "Contamination"])
def test_each_step_on_a_threats_own_page_opens_its_view(workspace, file, page):
    workspace.import_questions(file("question\nWhy?\n"), "s")
    app, views = show(page.lower(), set="s"), f"choose_{page.lower()}"
    for threat in (one for one in EVERY if one.page == page):
        assert press(app, threat.step).segmented_control(key=views).value == threat.view
        ran(app.segmented_control(key=views).set_value("summary"))
