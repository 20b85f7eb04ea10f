"""A failure is recorded as one, explained, and made good by the same command."""

import socket
import threading
from functools import partial

import pytest

from juryroom.models.providers import retries
from juryroom.models.specs import ATTEMPTS
from scripted import Reply, usual

KEY = "sk-test-0123456789abcdef"


def everything_stored(workspace):
    return b"".join(path.read_bytes() for path in workspace.path.rglob("*") if path.is_file())


def test_a_wrong_key_stops_at_once_and_is_never_stored(workspace, server, ask, run, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    run = partial(run, key_variable="MY_KEY")
    server.script = lambda *_: Reply(f"Incorrect API key: {KEY[:12]}***", 401)
    ask(20)
    stopped = run()
    assert stopped.state == "failed"
    assert "Set MY_KEY to a valid key" in stopped.message
    assert [request["key"] for request in server.requests] == [f"Bearer {KEY}"]

    server.script = lambda *_: Reply(f"Bad request from {KEY}", 400)
    assert "Bad request from [key]" in run().message
    server.script = usual
    assert (run().number, run().state) == (stopped.number, "done")
    assert KEY[:12].encode() not in everything_stored(workspace)


def test_an_unreachable_server_leaves_nothing_behind(workspace, ask, run):
    ask(5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        stopped = run(base_url=url)
    assert (stopped.state, stopped.done) == ("failed", 0)
    assert f"Could not reach {url}" in stopped.message
    run()
    assert list(workspace.scores("s").agent) == ["openai/agent"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply("No such model", 404, code="model_not_found"), "does not know the model openai/kind"),
        (Reply(status=404, raw=b"404 page not found"), "usually ends in /v1"),
        (Reply(status=404, raw=b'{"detail": "Not Found"}'), "The cause: HTTP 404"),
        (Reply("You exceeded your current quota", 429, code="insufficient_quota"), "no credit"),
    ],
)
def test_a_judge_that_cannot_work_keeps_the_answers(server, ask, run, reply, message):
    server.script = lambda model, prompt: reply if model == "kind" else usual(model, prompt)
    ask(4)
    stopped = run()
    assert (stopped.state, stopped.done, len(server.prompts("kind"))) == ("failed", len(server.prompts("agent")), 1)
    assert message in stopped.message
    server.script = usual
    assert (run().state, len(server.prompts("agent"))) == ("done", 4)


@pytest.mark.parametrize(
    ("model", "message"),
    [("anthropic/claude-x", "Set ANTHROPIC_API_KEY"), ("openia/gpt", "does not know the provider")],
)
def test_a_missing_key_or_a_mistyped_provider_says_what_to_do(ask, run, model, message):
    ask(1)
    assert message in run(agents=[model]).message


def test_two_refusals_then_success_make_one_row(workspace, server, ask, run):
    busy = Reply("Slow down", 429, headers={"Retry-After": "0"})
    server.script = lambda model, prompt: busy if len(server.requests) <= 2 else usual(model, prompt)
    ask(1)
    assert (run().state, len(server.prompts("agent"))) == ("done", 3)
    assert list(workspace.scores("s")[["n", "failed_calls"]].iloc[0]) == [1, 0]


def test_refusals_for_ever_end_in_a_bounded_stop(workspace, server, ask, run):
    server.script = lambda model, prompt: Reply("Slow down", 429) if model == "kind" else usual(model, prompt)
    ask(60)
    stopped = run(concurrency=2)
    assert "failed calls in a row" in stopped.message
    assert len(server.prompts("kind")) <= 14 * ATTEMPTS
    assert workspace.scores("s").value.isna().all()
    server.script = usual
    assert run().state == "done"
    assert list(workspace.scores("s")[["value", "n", "unscored"]].iloc[0]) == [1, 60, 0]


@pytest.mark.parametrize("reply", [Reply("Oops", 500), Reply(raw=b"{broken"), Reply(""), Reply("", finish="length")])
def test_one_failed_answer_is_counted_and_tried_again(workspace, server, ask, run, reply):
    server.script = lambda model, prompt: reply if prompt == "Question 0?" else usual(model, prompt)
    ask(3)
    ended = run()
    assert (ended.state, ended.failed, ended.done) == ("failed", 1, 5)
    figures = list(workspace.scores("s")[["value", "n", "missing", "agent_failures"]].iloc[0])
    assert figures == pytest.approx([2 / 3, 3, 0, 1] if reply.text == "" and not reply.raw else [1, 2, 1, 0])
    server.script = usual
    server.requests.clear()
    assert (run().state, server.prompts("agent")) == ("done", ["Question 0?"])
    assert list(workspace.scores("s")[["n", "failed_calls"]].iloc[0]) == [3, 0]


def test_a_slow_first_question_does_not_block_the_rest(server, ask, run, monkeypatch):
    monkeypatch.setattr(retries, "LONGEST_TRYING_SECONDS", 0)
    over = threading.Event()
    server.script = lambda model, prompt: (prompt == "Question 0?" and over.wait(30) and "late") or usual(model, prompt)
    ask(2)
    ended = run(timeout=1)
    over.set()
    assert (ended.failed, ended.done) == (1, 3)


def test_calls_that_always_fail_do_not_block_the_others_for_good(workspace, server, ask, run):
    server.script = lambda model, prompt: Reply("Filtered", 400) if prompt.startswith("Bad") else usual(model, prompt)
    ask([f"Bad {n}?" for n in range(14)] + ["Good?"])
    assert "in a row" in run(concurrency=1).message
    assert run(concurrency=1).failed == 14
    assert list(workspace.scores("s")[["n", "failed_calls"]].iloc[0]) == [1, 14]
