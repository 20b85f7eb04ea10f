import numpy as np
import pytest

from juryroom import JuryroomError
from juryroom.domain.scope import Scope
from juryroom.features.report import threats
from pages import press, show, words

TWO = {"a": "1" * 20 + "0" * 10, "b": "10" * 15}
TAGS = ["Maths"] * 20 + ["art"] * 6 + ["maths | art"] * 2 + [""] * 2


def statuses(found):
    return [finding.status for finding in found.findings]


def in_the_report(workspace):
    return [finding for one in threats.assess(workspace._database, Scope("s"), "Validity") for finding in one.findings]


def on_the_pages(workspace):
    methods = workspace.construct, workspace.indicators, workspace.goodhart, workspace.population
    return [finding for method in (*methods, workspace.item_analysis) for finding in method("s").findings]


def outcomes(file, **agents):
    rows = [f"{agent},t{i},{value}" for agent, values in agents.items() for i, value in enumerate(values)]
    return file("\n".join(["agent,task,solved", *rows]))


@pytest.mark.parametrize("kind", ["unrated", "nominal", "pairwise"])
def test_without_scores_nothing_passes(workspace, file, graded, kind):
    workspace.import_questions(file("id,question\nq0,Question 0?"), "s")
    if kind == "nominal":
        graded({"a": "x", "b": "y"}, scale="x,y")
    elif kind == "pairwise":
        header = "question_id,agent_a,answer_a,agent_b,answer_b,criterion,rater,value"
        workspace.import_ratings(file(f"{header}\nq0,a,x,b,y,c,judge,A"), "s", scale="pairwise")
    workspace.state_construct("Sums", {"adding": []}, "s")
    workspace.state_mix({"adding": 1}, "s")
    workspace.import_indicators(outcomes(file, a="10", b="01"), "s")
    workspace.state_goodhart("solved", "s")
    found = in_the_report(workspace)
    assert [finding.status for finding in found] == ["not checked"] * 8
    assert found == on_the_pages(workspace)


def test_sub_skills_are_covered_thin_or_uncovered(workspace, graded):
    graded(TWO, TAGS)
    workspace.state_construct("School", {"sums": ["MATHS"], "art": [], "music": []}, "s")
    found = workspace.construct("s")
    assert list(found.skills.questions) == [22, 8, 0]
    assert list(found.skills.coverage) == ["covered", "thin", "uncovered"]
    assert (found.unmapped, statuses(found)) == (("q28", "q29"), ["evidence"])
    assert found.scores.value[0] == pytest.approx(20 / 22)
    assert found.scores.value[4:].isna().all()


@pytest.mark.parametrize(
    "text",
    [
        "agent,question_id,expert\nA,q0,1\na,q1,0.5\nb,q0,n/a\nb,q1,0\nc,q0,1",
        "Model;Question;Metric;Value\na;question 0?;expert;pass\na;Question 1?;Expert;0,5\nb;Question 1?;expert;no\n"
        "c;Question 0?;expert;1",
        "id,a,b,c,remark\nq0,100%,,100%,fine\nq1,50%,0%,,poor",
    ],
    ids=["wide", "long", "by agent"],
)
def test_indicator_files(workspace, graded, file, text):
    graded(TWO)
    done = workspace.import_indicators(file(text, "expert.csv"), "s")
    assert (done.values, done.unknown_agents) == ({"expert": 4}, ("c",))
    [found] = workspace.indicators("s").indicators
    assert found.answers.to_numpy().tolist() == [["q0", "a", 1, 1], ["q1", "a", 0.5, 1], ["q1", "b", 0, 0]]
    assert statuses(found) == ["inconclusive"] * 2


@pytest.mark.parametrize("cell", ['"1,200"', "good", "40%"])
def test_a_doubtful_value_is_refused(workspace, graded, file, cell):
    graded(TWO)
    with pytest.raises(JuryroomError, match="nothing was stored"):
        workspace.import_indicators(file(f"agent,sales\na,900\nb,800\nc,{cell}"), "s")
    assert workspace.indicators("s").indicators == ()


def test_an_indicator_is_turned_replaced_and_removed(workspace, graded, file):
    graded({f"m{i}": "1" * i + "0" * (10 - i) for i in range(10)})
    errors = file("agent,Errors\n" + "\n".join(f"m{i},{20 - i}" for i in range(10)))
    workspace.import_indicators(errors, "s")
    assert statuses(workspace.indicators("s")) == ["evidence"]
    workspace.import_indicators(errors, "s", name="errors", lower_is_better=True)
    assert statuses(workspace.indicators("s")) == ["no evidence"]
    workspace.state_goodhart("errors", "s", real_world="m9", benchmark="m0")
    assert (workspace.goodhart("s").gap.value, statuses(workspace.goodhart("s"))[0]) == (9, "inconclusive")
    workspace.remove_indicator("ERRORS", "s")
    assert statuses(workspace.indicators("s")) + statuses(workspace.goodhart("s")) == ["not checked"] * 3


def test_the_gap_is_paired_and_versions_go_by_their_names(workspace, graded, file):
    graded({"bot (v10)": "1" * 40, "bot": "1" * 10 + "0" * 30, "bot (v2)": "1" * 25 + "0" * 15})
    real = {"bot": "1" * 20 + "0" * 20, "bot (v2)": "1" * 36 + "0" * 4, "Bot (v10)": "1" * 16 + "0" * 24}
    workspace.import_indicators(outcomes(file, **real), "s")
    workspace.state_goodhart("solved", "s", real_world="BOT (v2)", benchmark="bot (v10)")
    found = workspace.goodhart("s")
    assert (found.gap.value, found.gap.p, found.lead.value) == pytest.approx((0.5, 2 * 0.5**20, 15 / 40))
    assert [step.verdict for step in found.steps][:2] == ["followed", "fell"]
    assert statuses(found) == ["evidence"] * 2
    workspace.state_goodhart("solved", "s", real_world="bot", benchmark="bot (v2)", versions=["bot", "bot (v2)"])
    assert statuses(workspace.goodhart("s")) == ["no evidence"] * 2


def test_scores_are_reweighted_and_never_renormalised(workspace, graded):
    graded(TWO, TAGS)
    workspace.state_mix({"maths": 30, "Art": 70}, "s")
    found = workspace.population("s")
    assert list(found.topics.set_share) == pytest.approx([21 / 30, 7 / 30])
    assert (found.scores.value[1], found.distance.value) == pytest.approx((0.3 * 20 / 21, 0.7 - 7 / 30))
    workspace.state_mix({"maths": 9, "law": 1}, "s")
    scores = workspace.population("s").scores
    assert scores.value.isna()[1]
    assert scores.reason[1].startswith("10% of the production mix")


def test_untagged_questions_are_no_evidence_of_another_mix(workspace, graded):
    graded(TWO, ["art"] * 10 + ["law"] * 10 + [""] * 10)
    workspace.state_mix({"art": 1, "law": 1}, "s")
    assert statuses(workspace.population("s"))[0] == "inconclusive"


def test_queries_give_the_mix_and_a_test_that_lapses(workspace, file):
    rng = np.random.default_rng(0)

    def rows(**counts):
        topics = [topic for topic, count in counts.items() for _ in range(count)]
        return "\n".join(" ".join(f"{t}{word}" for word in rng.integers(0, 40, 6)) + f",{t}" for t in topics)

    workspace.import_questions(file(f"question,tags\n{rows(art=60, law=60)}"), "s")
    queries = file(f"query,topic\n{rows(art=180, law=20)}")
    for predict, origin in ((False, "labelled"), (True, "predicted")):
        workspace.import_queries(queries, "s", predict=predict)
        found = workspace.population("s")
        assert (found.origin, statuses(found)) == (origin, ["evidence"] * 2)
        assert list(found.topics.share) == pytest.approx([0.9, 0.1], abs=0.01)
    assert "It is right on 100%" in found.findings[0].evidence
    workspace.import_questions(file("id,question\nnew,One more?"), "s")
    assert statuses(workspace.population("s")) == ["evidence", "not checked"]


def test_item_analysis_keeps_private_questions_unlisted(workspace, graded, file):
    graded({"a": "1001111111", "b": "100111100.", "c": "101100000."})
    workspace.import_questions(file("id,question,split\nq0,Question 0?,private"), "s")
    found = workspace.item_analysis("s")
    assert found.counts == {"reversed": 1, "all fail": 1, "all pass": 2, "other": 5, "too few agents": 1}
    assert (found.questions.question_id[0], len(found.questions["items"][0])) == ("q2", 3)
    assert statuses(found) == ["inconclusive"] * 2
    assert (len(found.questions), len(workspace.item_analysis("s", private=True).questions)) == (9, 10)


def test_commands_and_tabs(workspace, graded, file, cli):
    graded(TWO | {"a (v2)": "1" * 28 + "00"}, TAGS)
    experts = "\n".join(f"{agent},q{i},{i % 3}" for agent in ("a", "b", "a (v2)") for i in range(30))
    steps = {
        "construct": ("--state", "School", "--skill", "sums=maths", "--skill", "music="),
        "indicators": ("--import", file(f"agent,question_id,expert\n{experts}"), "--lower-is-better"),
        "goodhart": ("--indicator", "expert", "--real-world", "a", "--benchmark", "b"),
        "population": ("--share", "maths=40%", "--share", "art=60%"),
        "item-analysis": (),
    }
    for command, flags in steps.items():
        assert cli(command, "--set", "s", *flags)[0] == 0
        finding = cli(command, "--set", "s", "--json")[1]["findings"][0]
        assert finding["status"] != "not checked"
        assert finding["evidence"] in cli(command, "--set", "s")[1]
        app = show("validity", set="s", validity=command.replace("item-analysis", "items"))
        assert finding["evidence"] in words(app)
        assert not app.error
    assert list(workspace.population("s").topics.share) == pytest.approx([0.4, 0.6])
    assert list(workspace.construct("s").skills.skill) == ["sums", "music"]
    assert in_the_report(workspace) == on_the_pages(workspace)
    assert "Item analysis: " in words(press(app, "Open these in Review"))
