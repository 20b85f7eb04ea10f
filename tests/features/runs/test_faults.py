"""Whatever befalls a run, it ends with every item there once, and little is paid for twice."""

import multiprocessing
import os
import random
import resource
import signal
import time
from collections import Counter, defaultdict

import pandas as pd
import pytest

from juryroom.cli import main
from juryroom.store.database import FILE_NAME
from scripted import Reply, usual, wait_until


@pytest.fixture
def launch(workspace, server):
    """Start `juryroom run` as a process. Each is a copy of one that has loaded the libraries, to save time."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["juryroom.features.runs.cli", "juryroom.models.client"])
    started = []

    def start(*more):
        models = ["--agent", "openai/agent", "--judge", "openai/kind", "--base-url", server.url]
        arguments = ["run", "--set", "s", "--workspace", str(workspace.path), *models, *more]
        errors, written = context.Pipe(duplex=False)
        script = "import os, sys; os.dup2(written.fileno(), 2); sys.exit(main(arguments))"
        process = context.Process(
            target=exec, args=(script, {"written": written, "main": main, "arguments": arguments})
        )
        process.start()
        process.errors = lambda: os.read(errors.fileno(), 2**16).decode()
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()


@pytest.fixture
def paid(server):
    """When each prompt was sent, to a server that takes 30 ms."""
    times = defaultdict(list)

    def script(model, prompt):
        times[model, prompt].append(time.monotonic())
        time.sleep(0.03)
        return usual(model, prompt)

    server.script = script
    return times


@pytest.fixture
def each_once(workspace, answers, tmp_path):
    def check(count):
        workspace.export_ratings(tmp_path / "ratings.json", "s")
        questions = sorted(f"Question {n}?" for n in range(count))
        for rows in (answers(), pd.read_json(tmp_path / "ratings.json")):
            assert sorted(rows.question) == questions
            assert list(rows.answer) == list("An answer to: " + rows.question)
        [ended] = workspace.runs("s")
        assert (ended.state, ended.done, ended.total, ended.input_tokens) == ("done", 2 * count, 2 * count, 14 * count)
        assert list(workspace.scores("s")[["value", "n", "unscored", "failed_calls"]].iloc[0]) == [1, count, 0, 0]

    return check


def longest_loss(paid, endings):
    """The longest stretch of one process's calls that had to be made again."""
    lost = defaultdict(list)
    for moment in (moment for times in paid.values() for moment in times[:-1]):
        lost[next(ending for ending in endings if ending >= moment - 0.01)].append(moment)
    return max(max(moments) - min(moments) for moments in lost.values())


def test_twenty_kills(workspace, ask, run, launch, paid, each_once):
    ask(600)
    chance, kills = random.Random(0), []
    for _ in range(20):
        process, before = launch("--concurrency", "2"), sum(map(len, paid.values()))
        if chance.random() < 0.8:
            wait_until(lambda before=before: sum(map(len, paid.values())) > before)
        time.sleep(chance.uniform(0, 1.5))
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        time.sleep(0.05)
        kills.append(time.monotonic())
    assert workspace.runs("s")[0].state == "interrupted"
    assert workspace.runs("s")[0].done > 0
    run(concurrency=32)
    each_once(600)
    assert longest_loss(paid, kills) <= 2


def test_three_in_ten_replies_go_wrong(server, ask, run, each_once):
    faults = [Reply("Slow down", 429, headers={"Retry-After": "0"}), Reply("Oops", 500), Reply(raw=b'{"cho'), None]
    attempts, good = Counter(), Counter()

    def script(model, prompt):
        attempts[model, prompt] += 1
        chance = random.Random(f"{model} {prompt} {attempts[model, prompt]}")
        if chance.random() < 0.3:
            # A call is given up after its second time-out.
            possible = faults if attempts[model, prompt] == 1 else faults[:-1]
            return chance.choice(possible) or time.sleep(3) or "Too late"
        good[model, prompt] += 1
        return usual(model, prompt)

    server.script = script
    ask(60)
    run(concurrency=32, timeout=1.5)
    each_once(60)
    assert (attempts.total() > 150, good.total()) == (True, 120)


def test_a_full_disk(workspace, ask, run, launch, paid, each_once):
    ask(400)
    process = launch("--concurrency", "2")
    wait_until(lambda: any(run.done for run in workspace.runs("s")))
    # From here on the process cannot write past the start of any file, as on a disk with no room.
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (4096, 4096))
    process.join(60)
    ended = time.monotonic()
    assert (workspace.path / FILE_NAME).stat().st_size > 4096
    assert (process.exitcode, "is full. Free some space" in process.errors()) == (1, True)
    # Whether there is room to store the cause depends on where the write-ahead log ends.
    assert workspace.runs("s")[0].state in ("failed", "interrupted")
    assert 0 < workspace.runs("s")[0].done < 800
    run(concurrency=32)
    each_once(400)
    assert longest_loss(paid, [ended]) <= 2


@pytest.mark.parametrize("second", [(), ("--judge", "rule/exact")])
def test_two_launches_pay_once(workspace, ask, launch, paid, each_once, second):
    ask(40)
    for process in [launch(), launch(*second)]:
        process.join(120)
    assert [len(times) for times in paid.values()] == [1] * 80
    if second:
        assert [(run.state, run.done) for run in sorted(workspace.runs("s"), key=lambda run: run.total)] == [
            ("done", 80),
            ("done", 120),
        ]
    else:
        each_once(40)
