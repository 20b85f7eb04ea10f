"""Resume uses what the user has put right since."""

import socket

import pandas as pd
import pytest

from juryroom import JuryroomError
from pages import show
from scripted import Reply, trickling, usual


@pytest.fixture
def wrong_url():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{closed.getsockname()[1]}/v1"


def test_a_new_address_goes_on_as_a_new_run_and_keeps_the_other_results(workspace, server, served, ask, wrong_url, cli):
    ask(1)
    workspace.save_agent("bot", served("agent"))
    assert "Could not reach" in workspace.run("s", agents=["bot"], judges=["openai/kind"], base_url=wrong_url).message
    code, resumed, said = cli("resume", 1, "--base-url", server.url, "--json")
    assert (code, resumed["number"], resumed["state"], resumed["base_url"]) == (0, 2, "done", server.url)
    assert "Run 1 goes on as run 2" in said and "goes on as run 2" in workspace.run_status(1).message
    assert [request["model"] for request in server.requests] == ["agent", "kind"]


def test_a_saved_model_follows_a_corrected_address_but_no_other_change(workspace, served, ask, wrong_url):
    ask(1)
    workspace.save_agent("bot", served("agent", base_url=wrong_url))
    workspace.run("s", agents=["bot"], judges=["rule/exact"])
    workspace.save_agent("bot", served("agent", instructions="Be brief."))
    assert "Could not reach" in workspace.resume_run(1).message
    workspace.save_agent("bot", served("agent"), whole=True)
    assert workspace.resume_run(1).state == "done"


def test_a_new_timeout_is_used_and_kept(workspace, server, ask, run):
    server.script = lambda *_: trickling()
    ask(1)
    assert "timeout of 0.2 s" in run(timeout=0.2).message
    assert "timeout of 0.3 s" in workspace.resume_run(1, timeout=0.3).message
    assert workspace.run_status(1).timeout == 0.3
    with pytest.raises(JuryroomError, match="above 0 seconds"):
        workspace.resume_run(1, timeout=0)


@pytest.mark.parametrize("had_address", [True, False])
def test_the_page_resumes_with_what_was_corrected_in_its_form(
    workspace, server, ask, run, wrong_url, monkeypatch, had_address
):
    monkeypatch.setattr("juryroom.jobs.job.Job.spawn", lambda *_: None)
    ask(1)
    monkeypatch.setenv("OPENAI_BASE_URL", wrong_url)
    run(base_url=wrong_url if had_address else None)
    page = show("runs", set="s")
    page.text_input(key="run_url").set_value(server.url)
    page.number_input(key="run_timeout").set_value(20).run()
    page.button(key="Resume_1").click().run()
    assert (workspace.run_status(2).base_url, workspace.run_status(2).timeout) == (server.url, 20)


def test_the_total_counts_the_verdicts_that_wait_for_failed_answers(server, ask, cli):
    server.script = lambda model, prompt: Reply("No", 400) if prompt[-2] in "01" else usual(model, prompt)
    ask(5)
    judges = ("--judge", "rule/exact", "--judge", "rule/contains")
    _, said, _ = cli("run", "--set", "s", "--agent", "openai/agent", *judges, "--base-url", server.url)
    assert "9 of 15 calls stored, 2 failed." in said


def test_a_variant_rejected_meanwhile_is_not_asked(workspace, server, run):
    rows = {"id": ["a"], "question": ["Why?"], "reference": "gold", "formal": ["Pray, why?"], "casual": ["Yo, why?"]}
    workspace.save_questions(pd.DataFrame(rows), "s")
    server.script = lambda *_: Reply("No", 401)
    assert run().total == 6
    workspace.reject_variants(workspace.variants("s", levels=["casual"]), "s")
    server.script = usual
    resumed = workspace.resume_run(1)
    assert (resumed.state, resumed.total, set(server.prompts("agent"))) == ("done", 4, {"Why?", "Pray, why?"})
