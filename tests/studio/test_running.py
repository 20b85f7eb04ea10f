"""The pages for saved agents and judges, runs, and the calls behind an item."""

import pandas as pd
import pytest

from juryroom_studio.widgets import launcher
from pages import labelled, press, ran, show, words
from scripted import Reply, usual, wait_until


@pytest.fixture
def quiz(workspace):
    workspace.save_questions(pd.DataFrame({"question": ["A?", "B?", "C?", "D?"], "reference": "gold"}), "s")


def fill(app, **texts):
    for label, text in texts.items():
        [box] = labelled([*app.text_input, *app.text_area], label.replace("_", " "))
        box.set_value(text)
    return ran(app)


def test_an_agent_is_tried_edited_and_taken_back(workspace, server):
    workspace.save_agent("bot", {"model": "openai/agent", "base_url": server.url})
    app = fill(show("models", agent="bot"), Instructions="Be <b>brief</b>.", Test_question="Why?")
    page = words(press(app, "Test connection"))
    assert all(text in page for text in ("It works.", "An answer to: Why?", "Be <b>brief</b>."))
    assert workspace.models().version.item() == 1

    assert "It works." not in words(fill(app, Temperature="warm"))
    assert "temperature must be a number" in words(press(app, "Save"))
    assert "bot is at version 2" in words(press(fill(app, Temperature="0,5"), "Save"))
    assert workspace.models().definition.item()["temperature"] == 0.5
    press(app, "Go back to this")
    assert [sorted(one) for one in workspace.model_history("bot").definition[::2]] == [
        ["base_url", "kind", "model"]
    ] * 2


def test_a_new_judge_is_tried_before_it_is_saved(workspace, quiz):
    workspace.save_agent("taken", {"model": "openai/x"})
    app = show("models")
    app.session_state["view_models"] = "Judges"
    ran(labelled(ran(app).selectbox, "Kind")[0].set_value("regex"))
    page = words(press(fill(app, Name="Taken", Pattern="go+ld"), "Try on three answers"))
    assert (page.count("made up:"), page.count(">pass<"), page.count(">fail<")) == (3, 1, 2)
    assert "This name is taken" in words(press(app, "Save"))
    press(fill(app, Name="golden"), "Save")
    assert workspace.model_history("golden").definition.item() == {"kind": "regex", "pattern": "go+ld"}


def test_a_run_is_priced_capped_and_its_failures_retried(workspace, quiz, server):
    prices = {"input_price": 1000, "output_price": 1000}
    workspace.save_agent("bot", {"model": "openai/agent", "base_url": server.url, **prices})
    server.script = lambda model, prompt: Reply("Refused", 400) if prompt == "B?" else usual(model, prompt)
    workspace.run("s", agents=["bot"], judges=["rule/contains"], concurrency=1)
    app = show("runs")
    app.multiselect(key="run_Agents").set_value(["bot"])
    page = words(ran(app.multiselect(key="run_Judges").set_value(["rule/contains"])))
    assert all(text in page for text in ("2 calls to make, and 6 already stored", "Roughly $0.01", "$0.03", "1 failed"))

    server.script = usual
    press(app, "Retry the failures")
    wait_until(lambda: workspace.run_status(1).state == "done")
    assert server.prompts("agent")[4:] == ["B?"]

    workspace.run("s", agents=["bot"], judges=["rule/contains"], repeats=2, max_cost=0.015)
    assert "Stopped at the spending cap" in words(ran(app))
    press(app, "Cancel")
    assert [run.state for run in workspace.runs("s")] == ["cancelled", "done"]


def test_review_shows_the_calls_of_an_undisputed_item(workspace, quiz, server):
    workspace.run("s", agents=["openai/agent"], judges=["openai/kind"], base_url=server.url, limit=1)
    app = ran(labelled(show("review").toggle, "All items")[0].set_value(True))
    page = words(ran(next(button for button in app.button if button.label.startswith("Prompts")).click()))
    assert all(message["content"] in page for request in server.requests for message in request["messages"])
    assert page.count("tokens: 7 in, 3 out") == 2


def test_a_large_run_is_estimated_when_asked_and_anew_for_other_settings(workspace, quiz, server, monkeypatch):
    monkeypatch.setattr(launcher, "_MOST_TO_ESTIMATE_UNASKED", 3)
    workspace.save_agent("bot", {"model": "openai/agent", "base_url": server.url})
    app = show("runs")
    app.multiselect(key="run_Agents").set_value(["bot"])
    ran(app.multiselect(key="run_Judges").set_value(["rule/contains"]))
    assert not labelled(app.button, "Launch")
    assert "4 answers and 4 verdicts." in words(press(app, "Estimate the run"))
    assert labelled(app.button, "Launch")
    ran(app.multiselect(key="run_Judges").set_value(["rule/contains", "rule/exact"]))
    assert not labelled(app.button, "Launch")
    assert "4 answers and 8 verdicts." in words(press(app, "Estimate the run"))
