"""One panel for every agent, and the run that fills its gaps."""

import pytest

from juryroom import JuryroomError
from pages import press, ran, show, words

PASS_ALL, NUMERIC = {"kind": "regex", "pattern": "."}, {"kind": "numeric"}


def why(workspace):
    return dict(workspace.panel("s")[["judge", "why"]].itertuples(index=False))


def test_an_archived_judge_has_no_vote(workspace, bots):
    workspace.save_judge("lax", PASS_ALL)
    workspace.run("s", agents=bots("honest"), judges=["lax"])
    assert workspace.scores("s").value[0] == 1
    workspace.archive_model("lax")
    assert workspace.scores("s").reason[0] == "no judge of the panel has rated its answers"

    workspace.run("s", agents=["honest"], judges=["rule/numeric"])

    for viewer in (workspace, workspace.as_guest("Bo")):
        [score] = viewer.scores("s").itertuples()
        assert (score.value, score.panel, score.basis) == (pytest.approx(0.88), ["rule/numeric"], "judges")
    assert why(workspace)["lax"] == "it is archived"
    assert workspace.scores("s", run=1).value[0] == 1


def test_a_superseded_version_fills_no_gap_and_one_click_rates_the_rest(workspace, bots):
    workspace.save_judge("j", PASS_ALL)
    workspace.run("s", agents=bots("seventy"), judges=["j"])
    workspace.save_judge("j", NUMERIC)
    workspace.run("s", agents=["seventy"], judges=["j"], limit=50)

    [score] = workspace.scores("s").itertuples()
    assert (score.value, score.n, score.to_rate, score.panel) == (pytest.approx(0.7), 50, 150, ["j (v2)"])
    assert "Left to rate: 150 by j (v2). That takes 150 calls." in words(show("results"))

    assert workspace.rate_the_rest("s").state == "done"

    [score] = workspace.scores("s").itertuples()
    assert (score.agent, score.value, score.n, score.to_rate) == ("seventy", pytest.approx(0.7), 200, 0)
    with pytest.raises(JuryroomError, match="have been given every answer"):
        workspace.rate_the_rest("s")


def test_one_agent_under_two_versions_of_a_judge_is_not_compared_until_the_rest_is_rated(workspace, bots, file):
    workspace.save_judge("j", NUMERIC)
    workspace.run("s", agents=bots("seventy"), judges=["j"])
    workspace.save_agent("again", workspace.models().set_index("name").definition["seventy"])
    workspace.save_judge("j", PASS_ALL)
    workspace.run("s", agents=["again"], judges=["j"])

    gap = workspace.compare("seventy", "again", "s").difference
    assert (gap.value, gap.p, gap.reason) == (None, None, "no judge has rated both")

    workspace.rate_the_rest("s")
    assert workspace.compare("seventy", "again", "s").difference.value == 0


def test_agents_with_no_judge_in_common_are_not_compared(workspace, given):
    sides = ("old", "strict", 50), ("new", "lenient", 90)
    given((i, agent, f"same {i}", judge, int(i < passes)) for agent, judge, passes in sides for i in range(100))

    board = workspace.leaderboard("s")

    assert board.sentence == "Not comparable, as no judge has rated both: new against old."
    assert board.neighbours.empty and list(board.agents.pool) == [1, 2]
    assert list(workspace.comparisons("s").reason) == ["no judge has rated both"]
    assert workspace.overview("s").set_index("check").status["Sample size"] == "not checked"
    assert "came in a file, so they cannot be run here" in words(show("results"))


def test_the_command_shows_the_panel_changes_it_and_rates_the_rest(workspace, bots, cli):
    workspace.run("s", agents=bots("seventy"), judges=["rule/exact"], limit=40)
    workspace.run("s", agents=["seventy"], judges=["rule/numeric"], limit=10)

    def panel(*flags):
        return [(row["judge"], row["votes"], row["to_rate"]) for row in cli("panel", "--set", "s", "--json", *flags)[1]]

    assert panel("--use", "rule/numeric") == [("rule/exact", False, 0), ("rule/numeric", True, 30)]
    assert cli("panel", "--set", "s", "--rate-the-rest", "--json")[1]["state"] == "done"
    assert panel("--reset") == [("rule/exact", True, 0), ("rule/numeric", True, 0)]


def test_a_judge_that_rated_only_one_agent_has_no_vote(workspace, given):
    given((i, agent, f"{agent} {i}", "both", i % 2) for agent in "ab" for i in range(60))
    given((i, "b", f"b {i}", "kind", 1) for i in range(60))

    assert list(workspace.scores("s").value) == [0.5, 0.5]
    assert list(workspace.scores("s", agents=["b"]).value) == [0.5]
    assert why(workspace) == {"both": "", "kind": "it has not rated all that the others have"}


def test_a_model_labelled_reference_has_no_vote(workspace, file):
    rows = [
        f"q{i}?,a,a {i},{name},{value}" for i in range(9) for name, value in (("j,judge", 0), ("r,model-labelled", 1))
    ]
    workspace.import_ratings(
        file("\n".join(["question,agent,answer,rater,rater_kind,value", *rows])), "s", scale="pass/fail"
    )

    assert (workspace.scores("s").value[0], why(workspace)["r"]) == (0, "it is a model-labelled reference")
    assert workspace.scores("s", raters=["r"]).value[0] == 1


def test_a_judge_that_failed_the_gate_has_no_vote_beside_one_that_did_not(workspace, given):
    verdicts = {"good": lambda i: i % 2, "bad": lambda i: int(i % 3 > 0), "person": lambda i: i % 2}
    given((i, "seen", f"seen {i}", rater, say(i)) for rater, say in verdicts.items() for i in range(120))
    given((i, "new", f"new {i}", rater, verdicts[rater](i)) for rater in ("good", "bad") for i in range(120))

    new = workspace.scores("s").set_index("agent").loc["new"]

    assert (new.value, new.panel, why(workspace)["bad"]) == (0.5, ["good"], "it is not trusted")
    assert workspace.leaderboard("s").sentence.startswith("People's labels do not cover new yet")


def test_the_users_panel_holds_everywhere_until_it_is_withdrawn(workspace, given, cli):
    given((i, "a", f"a {i}", judge, int(i < passes)) for i in range(100) for judge, passes in (("j", 20), ("k", 70)))
    app = show("results")
    assert "The judges' unchecked score, by j, k." in words(app)

    [choice] = (box for box in app.multiselect if box.label == "The judges behind the score")
    app = ran(choice.set_value(["k"]))

    assert "0.700" in str(app.get("plotly_chart")[0].proto.spec) and "j has no vote: it was not chosen." in words(app)
    [row] = cli("scores", "--set", "s", "--json")[1]
    assert (row["score"]["value"], row["basis"], row["panel"]) == (0.7, "judges", ["k"])
    press(app, "Back to the usual panel")
    assert workspace.scores("s").value[0] == pytest.approx(0.45)
    with pytest.raises(JuryroomError, match=r"no judge .nobody. that could vote"):
        workspace.set_panel(["nobody"], "s")
