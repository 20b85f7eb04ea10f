"""History on Results, and what the Runs page keeps from one run to the next."""

import pandas as pd
import pytest

from pages import labelled, press, ran, show, words
from scripted import wait_until


@pytest.fixture
def launch(workspace, server):
    """A version of the agent `bot`, which gets right the questions that its instructions name."""
    workspace.save_questions(pd.DataFrame({"question": ["A?", "B?", "C?"], "reference": "gold"}), "s")
    workspace.save_judge("grader", {"model": "openai/grader", "base_url": server.url})

    def script(model, prompt):
        if model == "grader":
            return "Verdict: pass"
        return "gold" if prompt[0] in server.requests[-1]["messages"][0]["content"] else "<i>lead</i>"

    def run(instructions, **options):
        workspace.save_agent("bot", {"model": "openai/agent", "base_url": server.url, "instructions": instructions})
        workspace.run("s", **{"agents": ["bot"], "judges": ["rule/exact"], "concurrency": 1, **options})

    server.script = script
    return run


def test_history_shows_the_change_and_offers_the_run_that_is_missing(workspace, launch):
    launch("know A", limit=2)
    app = show("results", results="history")
    assert "No agent has two versions" in words(app)
    launch("know B")
    page = words(ran(app))
    assert all(text in page for text in ("only 2 of their 3 questions", "Instructions, v1", "<i>lead</i>", "twice"))
    assert [one.value for one in app.subheader] == ["Fixed: 1 question", "Broken: 1 question"]
    app.session_state["history_run"] = True
    assert "2 calls to make" in words(ran(app))
    app.session_state["history_run"] = True
    press(app, "Launch")
    wait_until(lambda: workspace.run_status(3).state == "done")
    app = show("results", results="history")
    assert "not asked alike" not in words(app)
    launch("know A B C")
    assert [labelled(ran(app).selectbox, label)[0].value for label in ("From", "To")] == ["bot (v2)", "bot (v3)"]


def test_the_form_keeps_the_last_run_and_the_chosen_judges(workspace, launch):
    workspace.save_rubric("mine", [{"name": "sound", "scale": "pass/fail", "description": "Is it sound?"}])
    launch("know A")
    launch("know B", judges=["grader"], rubric="mine")
    app = show("runs")
    agents, [rubric] = app.multiselect(key="run_Agents"), labelled(app.selectbox, "Rubric")
    assert (agents.value, app.multiselect(key="run_Judges").value, rubric.value) == (["bot"], ["grader"], "mine")
    assert ("bot (v1)" in agents.options, "Agents: bot (v2)" in words(app)) == (True, True)
    ran(app.multiselect(key="run_Judges").set_value(["grader", "rule/exact"]))
    ran(labelled(app.selectbox, "Rubric")[0].set_value("correctness"))
    assert app.multiselect(key="run_Judges").value == ["grader", "rule/exact"]


def test_a_rubric_remembered_from_elsewhere_gives_way_to_the_last_runs_unless_the_link_names_it(launch):
    launch("know A")
    app = show("runs", rubric="discovery")
    assert labelled(app.selectbox, "Rubric")[0].value == "discovery"
    app.session_state["run_last_of"] = "another set"
    assert labelled(ran(app).selectbox, "Rubric")[0].value == "correctness"


def test_before_any_run_the_chosen_judges_outlast_a_change_of_rubric(launch):
    app = ran(show("runs").multiselect(key="run_Judges").set_value(["grader"]))
    ran(labelled(app.selectbox, "Rubric")[0].set_value("discovery"))
    assert app.multiselect(key="run_Judges").value == ["grader"]


def test_results_follow_a_rubric_to_the_wording_that_was_run_last(workspace, launch):
    def reword(description):
        workspace.save_rubric("mine", [{"name": "sound", "scale": "pass/fail", "description": description}])
        launch("know A", judges=["grader"], rubric="mine")

    def shown(app):
        return labelled(ran(app).selectbox, "Criterion")[0].value

    reword("Is it sound?")
    app = show("results")
    reword("Is it really sound?")
    assert (shown(app), shown(show("results"))) == ("sound (v2)", "sound (v2)")
    assert shown(ran(labelled(app.selectbox, "Criterion")[0].set_value("sound"))) == "sound"
    ran(labelled(app.selectbox, "Criterion")[0].set_value("sound (v2)"))
    reword("Is it sound?")
    assert (shown(app), shown(show("results"))) == ("sound", "sound")
