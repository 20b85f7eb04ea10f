"""Every call ends, at a stated time or size, and the run says why it waits."""

import json
import re
import subprocess
import sys
import threading

import pytest

from juryroom.models import client
from scripted import HEAD, Reply, endless, trickling, usual, wait_until

BOT = """
import os, time
turns = 0
def answer(question):
    global turns
    print("thinking")
    if question == "Question 1?":
        {}
    return "gold"
"""


@pytest.fixture
def bot(file):
    return lambda line: f"{file(BOT.format(line), 'bot.py')}:answer"


def on_question_1(reply, model="agent"):
    return lambda asked, prompt: reply() if asked == model and "Question 1?" in prompt else usual(asked, prompt)


def blame(workspace):
    return list(workspace.scores("s")[["agent_failures", "missing"]].iloc[0])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("time.sleep(600)", "The agent did not return within the timeout of 1 s. Raise it with --timeout."),
        ("return 'word ' * 1_000_000", "The reply was longer than 4 MB, the most that Juryroom keeps."),
    ],
)
def test_a_function_that_hangs_or_says_too_much_fails_by_its_own_fault(workspace, ask, bot, line, cause):
    ask(3)
    ended = workspace.run("s", agents=[bot(line)], judges=["rule/exact"], timeout=1)
    assert (ended.state, ended.message) == ("failed", f"1 call failed. The last was to bot.py:answer. {cause}")
    assert (ended.done - ended.failed, ended.total, blame(workspace)) == (4, 6, [1, 0])
    with workspace._database.read() as tables:
        assert tables.rows("SELECT max(length(steps)) < 2000 FROM calls") == [(True,)]


def test_a_function_that_loops_is_ended_and_pause_waits_no_longer(workspace, ask, bot, tmp_path):
    ask(3)
    said, mark = [], tmp_path / "ended"
    loop = f"try:\n            while True: time.sleep(0.01)\n        finally: open({str(mark)!r}, 'w').close()"

    def pause(progress):
        said.append(progress.message)
        if "\n" in progress.message:
            workspace.stop_run(1)

    paused = workspace.run("s", agents=[bot(loop)], judges=["rule/exact"], timeout=4, concurrency=1, on_progress=pause)
    assert (paused.state, paused.failed) == ("stopped", 1)
    assert re.search(r"bot.py:answer has not finished a reply in \d s. The wait ends at the timeout of 4 s", str(said))
    wait_until(mark.exists, 10)


def test_code_that_hangs_as_it_loads_stops_only_its_own_run(workspace, ask, file, bot, monkeypatch):
    monkeypatch.setattr(client, "LEAST_LOADING_SECONDS", 0)
    ask(1)
    agent = f"{file('import time; time.sleep(600)', 'slow.py')}:answer"
    assert (
        "had not loaded after 0.5 s" in workspace.run("s", agents=[agent], judges=["rule/exact"], timeout=0.5).message
    )
    assert workspace.run("s", agents=[bot("pass")], judges=["rule/exact"], timeout=30).state == "done"


def test_a_wait_for_the_model_is_not_held_against_the_code(workspace, server, served, ask, file):
    busy = Reply("Slow down", 429, headers={"Retry-After": "4"})
    server.script = lambda model, prompt: busy if len(server.requests) == 1 else "<answer>gold</answer>"
    code = "import dspy\ndef answer(question): return dspy.Predict('question -> answer')(question=question)"
    workspace.save_agent("bot", served("agent", kind="function", function=f"{file(code, 'bot.py')}:answer"))
    ask(1)
    assert workspace.run("s", agents=["bot"], judges=["rule/exact"], timeout=3).message == ""


@pytest.mark.parametrize("kind", ["served", "endpoint"])
@pytest.mark.parametrize(
    ("reply", "cause", "sent", "whose"),
    [
        (trickling, "no whole reply came within the timeout of 1 s. Raise it with --timeout.", 2, [0, 1]),
        (lambda: trickling(HEAD[:20]), "no whole reply came within the timeout of 1 s.", 2, [0, 1]),
        (endless, "The reply was longer than 4 MB", 1, [1, 0]),
    ],
)
def test_a_reply_that_never_ends_fails_alone(workspace, server, served, ask, kind, reply, cause, sent, whose):
    body = {"model": "agent", "prompt": "$question"}
    endpoint = {"kind": "endpoint", "url": server.url, "body": body, "answer_field": "choices.0.message.content"}
    workspace.save_agent("bot", endpoint if kind == "endpoint" else served("agent", input_price=1, output_price=1))
    server.script = on_question_1(reply)
    ask(2)
    ended = workspace.run("s", agents=["bot"], judges=["rule/exact"], timeout=1)
    assert (ended.failed, len(server.requests), blame(workspace)) == (1, 1 + sent, whose)
    assert cause in ended.message
    assert f"cost unknown for {'1 call' if kind == 'served' else '2 calls'}" in ended.spending


def test_the_card_explains_a_rate_limit_while_it_lasts(workspace, server, ask, run):
    explained, seen = threading.Event(), []
    busy = Reply("Slow down", 429, headers={"Retry-After": "2"})
    server.script = lambda model, prompt: busy if model == "kind" and not explained.is_set() else usual(model, prompt)

    def look(_):
        if delays := workspace.run_status(1).delays:
            seen.extend(delays)
            explained.set()

    ask(1)
    assert run(on_progress=look).state == "done"
    said = r"openai/kind is rate-limited \(HTTP 429\), so fewer calls go at once. Next try in \d s, attempt \d of 8."
    assert re.fullmatch(said, seen[0])


def test_a_lost_reply_counts_against_the_cap_also_after_resuming(workspace, server, served, ask):
    workspace.save_agent("bot", served("agent", input_price=1000, output_price=1000))
    server.script = on_question_1(trickling)
    ask(10)
    capped = workspace.run("s", agents=["bot"], judges=["rule/exact"], timeout=1, max_cost=0.055, concurrency=1)
    # A cent a call, and two cents for the one that was sent twice.
    assert (len(server.requests), capped.cost, capped.unpriced) == (5, pytest.approx(0.03), 1)
    assert "unknown cost count at twice" in capped.message
    workspace.resume_run(1)
    assert len(server.requests) == 5


def test_a_first_call_of_unknown_cost_stops_a_capped_run(workspace, server, served, ask):
    workspace.save_agent("bot", served("agent", input_price=1, output_price=1))
    server.script = lambda *_: endless()
    ask(5)
    stopped = workspace.run("s", agents=["bot"], judges=["rule/exact"], max_cost=1)
    assert "spending cap cannot be kept" in stopped.message
    assert (len(server.requests), stopped.spending) == (1, "cost unknown for 1 call")


def test_what_an_agent_prints_stays_out_of_the_json(ask, bot):
    ask(2)
    agent = bot("os.write(1, b'from C'); __import__('atexit').register(print, 'at exit')")
    command = [
        sys.executable,
        "-m",
        "juryroom",
        "run",
        "--set",
        "s",
        "--agent",
        agent,
        "--judge",
        "rule/exact",
        "--json",
    ]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(ended.stdout)["state"] == "done"
    assert all(words in ended.stderr for words in ("thinking", "from C", "at exit"))
