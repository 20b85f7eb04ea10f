"""A run is a process of its own."""

import signal
import subprocess
import sys
import threading
from functools import partial

import pytest

from scripted import usual, wait_until


@pytest.fixture
def gate(server):
    """The server answers four calls, then holds the rest until the gate is set."""
    opened = threading.Event()

    def script(model, prompt):
        if len(server.requests) > 4:
            opened.wait(120)
        return usual(model, prompt)

    server.script = script
    yield opened
    opened.set()


def command(server, *more):
    models = ["--agent", "openai/agent", "--judge", "openai/kind", "--base-url", server.url]
    return [sys.executable, "-m", "juryroom", "run", "--set", "s", "--concurrency", "1", *models, *more]


def latest(workspace):
    return next(iter(workspace.runs("s")), None)


def wait_for_four(workspace):
    return wait_until(lambda: (run := latest(workspace)) and run.done == 4 and run)


def test_a_rules_instant_verdicts_give_no_time_left(workspace, server, ask):
    ask(6)
    models = {"agents": ["openai/agent"], "base_url": server.url}
    workspace.run("s", **models, judges=["rule/exact"])
    seen, answering = [], threading.Event()

    def note(progress):
        if progress.done == 12:
            seen.append(progress.seconds_left)
            answering.set()

    server.script = lambda *_: answering.wait(60) and "Verdict: pass"
    workspace.run("s", **models, judges=["rule/contains", "openai/kind"], on_progress=note)
    assert set(seen) == {None}


def test_a_run_outlives_its_launcher_while_others_use_the_workspace(workspace, server, ask, run, gate, cli, file):
    ask(6)
    subprocess.run(command(server, "--background"), check=True, capture_output=True)
    midway = wait_for_four(workspace)
    assert (midway.state, midway.total) == ("running", 12)
    assert midway.seconds_left > 0
    assert cli("import", "questions", file("question\nMeanwhile?"), "--set", "other")[0] == 0
    assert run(wait=False, concurrency=1).number == midway.number
    gate.set()
    assert run().state == "done"
    assert len(server.requests) == 12


@pytest.mark.parametrize(("how", "state"), [("SIGKILL", "interrupted"), ("SIGINT", "stopped")])
def test_an_ended_process_resumes_with_every_answer_once(workspace, server, ask, run, gate, how, state):
    ask(["Same?", "Same?", "C?", "D?", "E?", "F?"])
    # A shell's background job ignores Ctrl-C, and so would its children.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command(server), stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        wait_for_four(workspace)
        process.send_signal(getattr(signal, how))
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert latest(workspace).state == state
    gate.set()
    assert [run().state, run().state] == ["done", "done"]
    assert list(workspace.scores("s")[["n", "questions"]].iloc[0]) == [6, 6]
    assert len(server.prompts("agent")) == 7


def test_stopping_keeps_the_call_under_way(workspace, server, ask, run, gate):
    ask(20)
    number = run(wait=False, concurrency=1).number
    wait_for_four(workspace)
    workspace.stop_run(number)
    wait_until(lambda: "Stopping" in latest(workspace).message)
    gate.set()
    wait_until(lambda: latest(workspace).state == "stopped")
    assert latest(workspace).done == len(server.requests) == 5
    workspace.resume_run(number, wait=False)
    wait_until(lambda: latest(workspace).state == "done")
    assert len(server.requests) == 40
