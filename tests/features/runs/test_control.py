"""Before and during a run: the forecast, the cap, each provider's limit, cancelling, and retrying the failures."""

import threading
import time
from collections import Counter

import pytest

from juryroom import JuryroomError
from scripted import Reply, ScriptedServer, usual, wait_until


@pytest.fixture
def priced(workspace, served):
    """Each call costs a cent."""
    workspace.save_agent("bot", served("agent", input_price=1000, output_price=1000))
    workspace.save_judge("ref", served("kind", input_price=1000, output_price=1000))
    return {"agents": ["bot"], "judges": ["ref"]}


def test_the_forecast_starts_from_the_texts_and_learns_from_calls(workspace, server, ask, priced):
    ask(["word " * 400 + f"{n}?" for n in range(10)])
    first = workspace.forecast("s", **priced)
    assert (first.calls, server.requests, workspace.runs("s")) == (20, [], [])
    assert 5000 <= first.models[0].input_tokens <= 5300
    assert first.cost == pytest.approx((first.input_tokens + first.output_tokens) / 1000, rel=0.001)
    workspace.run("s", **priced, limit=2)
    later = workspace.forecast("s", **priced)
    assert str(later) == "16 calls to make, and 4 already stored. Roughly 110 tokens in and 48 out. Roughly $0.16."


def test_a_listed_model_has_a_price_and_an_unknown_one_is_not_free(workspace, server, ask, run):
    ask(1)
    assert workspace.forecast("s", agents=["openai/gpt-4o"], judges=["rule/contains"]).cost > 0
    own = workspace.forecast("s", agents=["openai/gpt-4o"], judges=["openai/kind"], base_url=server.url)
    assert (own.cost, own.unpriced) == (None, ("openai/gpt-4o", "openai/kind"))
    with pytest.raises(JuryroomError, match="cap cannot be kept"):
        run(max_cost=1)
    assert run().spending == "14 tokens in, 6 out · cost unknown for 2 calls"


def test_the_cap_is_never_passed_and_can_be_raised(workspace, server, ask, priced):
    ask(20)
    capped = workspace.run("s", **priced, max_cost=0.155, concurrency=32)
    assert (capped.state, capped.cost, len(server.requests)) == ("stopped", pytest.approx(0.15), 15)
    assert "spending cap" in capped.message
    assert workspace.resume_run(capped.number).done == 15
    assert workspace.resume_run(capped.number, max_cost=1).cost == pytest.approx(0.4)
    assert len(server.requests) == 40


def test_each_provider_has_its_own_limit_and_judging_starts_at_once(server, ask, run):
    inside, most, lock = Counter(), Counter(), threading.Lock()

    def script(model, prompt):
        with lock:
            inside[model] += 1
            most[model] = max(most[model], inside[model])
        if prompt == "Question 29?":
            wait_until(lambda: other.requests, 20)
        time.sleep(0.03)
        with lock:
            inside[model] -= 1
        return usual(model, prompt)

    ask(30)
    with ScriptedServer() as other:
        server.script = other.script = script
        limits = {f"127.0.0.1:{other.server_port}": 2}
        assert run(judges=[f"openai/kind@{other.url}"], concurrency=5, provider_concurrency=limits).state == "done"
    assert most["kind"] == 2 < most["agent"] <= 5
    with pytest.raises(JuryroomError, match="calls no provider"):
        run(provider_concurrency={"openia": 1})


def test_retry_after_holds_the_next_request(server, ask, run):
    times = []

    def script(model, prompt):
        times.append(time.monotonic())
        return Reply("Slow down", 429, headers={"Retry-After": "1"}) if len(times) == 1 else usual(model, prompt)

    server.script = script
    ask(1)
    assert run().state == "done"
    assert times[1] - times[0] >= 1
    server.script = lambda *_: Reply("Tomorrow", 429, headers={"Retry-After": "7200"})
    assert "wait of 7,200 seconds" in run(temperature=1).message


def test_only_the_failures_are_retried(workspace, server, ask, run):
    server.script = lambda model, prompt: Reply("Refused", 400) if model == "agent" else usual(model, prompt)
    ask(14)
    stopped = run(concurrency=1)
    failures = workspace.failures(stopped.number)
    assert (len(failures), set(failures.model), "Refused" in failures.cause[0]) == (10, {"openai/agent"}, True)
    server.script = usual
    server.requests.clear()
    retried = workspace.resume_run(stopped.number, only_failed=True)
    assert sorted(server.prompts("agent")) == [f"Question {n}?" for n in range(10)]
    assert (retried.state, retried.done, retried.total, len(workspace.failures(stopped.number))) == (
        "stopped",
        20,
        28,
        0,
    )
    assert workspace.resume_run(stopped.number).state == "done"


def test_cancelling_does_not_wait_and_keeps_what_is_stored(workspace, server, ask, run):
    over = threading.Event()
    server.script = lambda model, prompt: (prompt == "Question 2?" and over.wait(60) and "late") or usual(model, prompt)
    ask(4)

    def cancel(_):
        if "Question 2?" in server.prompts("agent"):
            workspace.cancel_run(1)

    cancelled = run(concurrency=1, on_progress=lambda progress: progress.state == "running" and cancel(progress))
    over.set()
    assert (cancelled.state, cancelled.done) == ("cancelled", 4)
    assert list(workspace.latest_answers(1).question) == ["Question 1?", "Question 0?"]
    with pytest.raises(JuryroomError, match="was cancelled"):
        workspace.resume_run(1)
    assert (run().state, len(server.requests)) == ("done", 9)


def test_filtered_replies_in_a_row_do_not_stop_the_run(server, ask, run):
    server.script = lambda model, prompt: (
        Reply("I", finish="content_filter") if "Bad" in prompt else usual(model, prompt)
    )
    ask([*(f"Bad {n}?" for n in range(11)), "Good?"])
    assert (run(concurrency=1).failed, len(server.prompts("kind"))) == (11, 1)
