"""The same run on a Dask cluster."""

import os
import signal
import socket
import threading

import pytest

from conversations import put_questions, stored_answers
from juryroom.domain.records import Point, Question
from juryroom.jobs import cluster
from scripted import usual

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")


def test_two_workers_of_which_one_is_killed(workspace, server, ask, run, answers, calls, tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path / "dask")}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local:
        with local.get_client() as client:
            victim, _ = client.run(os.getpid).values()
        once = threading.Lock()

        def script(model, prompt):
            if len(server.requests) >= 40 and once.acquire(blocking=False):
                os.kill(victim, signal.SIGKILL)
            return usual(model, prompt)

        server.script = script
        ask(60)
        done = run(scheduler=local.scheduler_address)
    assert once.locked()
    assert (done.state, done.done, done.input_tokens) == ("done", 120, 120 * 7)
    assert sorted(answers().question) == sorted(f"Question {n}?" for n in range(60))
    assert list(workspace.scores("s")[["value", "n"]].iloc[0]) == [1, 60]
    assert calls()[0]["steps"][0]["reply"].startswith("An answer to")
    # At most the calls that were under way are made again.
    assert len(server.requests) <= 120 + 8
    assert (run().number, len(workspace.runs("s"))) == (done.number, 1)


def test_no_scheduler_at_the_address(server, ask, run, monkeypatch):
    monkeypatch.setattr(cluster, "WAIT_SECONDS", 0.5)
    ask(1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        failed = run(scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    assert (failed.state, "Could not reach a Dask scheduler" in failed.message, server.requests) == ("failed", True, [])


def test_workers_hold_conversations_and_rate_points(workspace, server, run, tmp_path):
    put_questions(workspace, Question("q", "One?", turns=("Two?",), checklist=(Point("Is polite"), Point("Is new"))))
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path / "dask")}
    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp://", **options) as local:
        done = run(scheduler=local.scheduler_address, rubric="checklist")
    assert (done.state, done.done, len(server.requests), len(stored_answers(workspace)[0].messages)) == (
        "done",
        3,
        4,
        3,
    )
