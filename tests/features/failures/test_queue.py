import json

import pytest

from juryroom import JuryroomError, Workspace
from scripted import Reply


def test_the_queue_follows_the_score_sheet(workspace, votes):
    votes(one=[0, 0, 1, 1, None], two=[0, 0, 1, 0, None])
    found = workspace.failed_answers("s")
    assert list(found.question_id) == ["q0", "q1"]
    workspace.rule(found["items"][0][0], "pass", "s")
    workspace.rule(workspace.disagreements("s", questions=["q3"])["item"][0], "fail", "s")
    assert list(workspace.failed_answers("s").question_id) == ["q1", "q3"]


def test_on_a_graded_scale_the_lowest_come_first_and_categories_have_no_failures(workspace, votes):
    votes(scale="1-5", one=[2, 3, 1, 5])
    assert list(workspace.failed_answers("s").question_id) == ["q2", "q0"]
    votes("kinds", scale="red,green", one=["red", "green"])
    assert workspace.failure_counts("kinds")["failed"] == 0
    with pytest.raises(JuryroomError, match="no order"):
        workspace.failed_answers("kinds")


def test_the_loser_of_a_pair_is_listed_once(workspace, file):
    rows = ["question,model_a,answer_a,model_b,answer_b,rater,value"]
    rows += ["Q1,ant,a,bee,b,j,A", "Q1,bee,b,cat,c,j,B", "Q1,ant,a,cat,c,j,tie", "Q2,ant,a,bee,b,j,B"]
    workspace.import_ratings(file("\n".join(rows)), "s")
    found = workspace.failed_answers("s")
    assert sorted(zip(found.agent, found.why, strict=True)) == [("ant", "Lost 1 pair"), ("bee", "Lost 2 pairs")]
    with pytest.raises(JuryroomError, match="no answer"):
        workspace.note_failure(found["items"][0][0], "Whose?", "s")


@pytest.fixture
def checklist(workspace, file):
    points = {"Greets": 2, "Cites": 3, "Insults": -4}
    met = {"good": (1, 1, 0), "rude": (1, 1, 1), "poor": (0, 0, 0)}
    rows = [
        {
            "question": "Q",
            "agent": agent,
            "answer": agent,
            "point": point,
            "weight": weight,
            "rater": "j",
            "value": said,
        }
        for agent, own in met.items()
        for (point, weight), said in zip(points.items(), own, strict=True)
    ]
    workspace.import_ratings(file("\n".join(map(json.dumps, rows)), "points.jsonl"), "s")
    return workspace.failed_answers("s").set_index("agent")


def test_a_point_is_missed_if_it_is_unmet_or_if_it_costs_and_is_met(workspace, checklist):
    missed = {
        agent: {case.point.text for case in workspace.cases(own, "s")} for agent, own in checklist["items"].items()
    }
    assert missed == {"poor": {"Greets", "Cites"}, "rude": {"Insults"}}


def test_who_has_seen_one_point_is_not_blind_on_the_answers_others(workspace, checklist):
    (first, second), [elsewhere] = checklist["items"]["poor"], checklist["items"]["rude"]
    workspace.record_seen("Ann", [first], "s")
    assert second in workspace.seen("Ann", "s")
    workspace.label("Ann", {second: 0, elsewhere: 1}, "s")
    workspace.label("Bo", {first: 0}, "s", revealed=True)
    workspace.label("Bo", {second: 0}, "s")
    assert workspace.labels("s").set_index(["annotator", "item"]).seen.to_dict() == {
        ("Ann", second): True, ("Ann", elsewhere): False, ("Bo", first): False, ("Bo", second): True,
    }  # fmt: skip


def test_an_agents_own_failure_is_listed_and_a_providers_is_not(workspace, file, server):
    workspace.import_questions(file("question,reference\nOne?,1\nTwo?,2\nThree?,3"), "s")
    replies = {"One?": "1", "Two?": "", "Three?": Reply("No.", 400)}
    server.script = lambda _, prompt: replies[prompt]
    workspace.run("s", agents=["openai/agent"], judges=["rule/exact"], base_url=server.url)
    [row] = workspace.failed_answers("s").to_dict("records")
    assert (row["items"], workspace.failed_call(row["id"], "s").transcripts[0][0].text) == ([], "Two?")
    workspace.note_failure(row["id"], "Says nothing", "s")
    assert list(workspace.failed_answers("s").notes) == [{"": "Says nothing"}]


def test_drawn_answers_stay_out_until_they_are_labelled(workspace, votes):
    votes(reward=[0] * 30)
    workspace.draw("s", count=10, seed=1)
    drawn = list(workspace.drawn("s")["item"])
    assert not {item for [item] in workspace.failed_answers("s")["items"]} & set(drawn)
    assert workspace.failure_counts("s") == {"failed": 30, "kept_blind": 10}
    workspace.label("Ann", dict.fromkeys(drawn, 0), "s")
    assert len(workspace.failed_answers("s")) == 30


def test_a_note_is_one_persons_and_no_verdict(workspace, votes, cli):
    votes(reward=[0, 1])
    [row], before = cli("failures", "--set", "s", "--json")[1], workspace.scores("s")
    assert cli("failures", "note", row["id"], "wrong date", "--set", "s", "--step", 3, "--as", "Ann")[0] == 0
    workspace.note_failure(row["items"][0], "First", "s", annotator="Bo")
    workspace.note_failure(row["id"], "=Second", "s", annotator="BO")
    assert list(Workspace().failed_answers("s").notes) == [{"Ann": "Step 3: wrong date", "BO": "=Second"}]
    assert workspace.scores("s").equals(before) and workspace.rulings("s").empty
    workspace.note_failure(row["id"], " ", "s", annotator="Ann")
    assert list(workspace.failure_notes("s").note) == ["=Second"]
    with pytest.raises(JuryroomError, match="whole number"):
        workspace.note_failure(row["id"], "x", "s", step=0)
    assert "juryroom failures" in cli("disagreements", "--set", "s")[1]
