"""What every job gets from the one mechanism: its lock, its stored progress, and an honest end."""

from functools import partial
from operator import attrgetter

import pytest

from juryroom import JuryroomError
from juryroom.errors import Stopped
from juryroom.jobs import worker
from juryroom.jobs.job import Job
from scripted import wait_until


@pytest.fixture
def job(workspace):
    job = Job(workspace.path, "trial")
    with workspace._database.write() as tables:
        assert job.claim(tables)
    return job


@pytest.fixture
def status(workspace, job):
    def read():
        with workspace._database.read() as tables:
            return job.status(tables)

    return read


@pytest.fixture
def run(workspace, job):
    return partial(worker.run, workspace._database, job, on_progress=None)


def test_a_job_under_way_cannot_be_claimed_again(workspace, job, run, status):
    def work(doing):
        doing.expect(3, done=1)
        doing.report("Counting")
        doing.flush()
        assert (status().state, status().message, status().done) == ("running", "Counting", 1)
        with workspace._database.write() as tables:
            assert not job.claim(tables)
        return "Counted."

    assert run(work) == "Counted."
    assert (status().state, status().message) == ("done", "Counted.")


@pytest.mark.parametrize(
    ("error", "state"),
    [
        (Stopped(), "stopped"),
        (KeyboardInterrupt(), "stopped"),
        (JuryroomError(), "failed"),
        (KeyError(), "interrupted"),
    ],
)
def test_results_are_stored_once_however_the_work_ends(job, run, status, error, state):
    stored = []

    def work(doing):
        add = doing.batched(lambda tables, batch: stored.extend(batch))
        add(1)
        doing.flush()
        add(2)
        raise error

    with pytest.raises(type(error)):
        run(work)
    assert (stored, status().state) == ([1, 2], state)
    assert job.take(0)


def test_nothing_is_stored_after_a_write_has_failed(run, status):
    batches = []

    def store(tables, batch):
        batches.append(batch)
        raise JuryroomError("The disk is full.")

    def work(doing):
        add = doing.batched(store)
        add("answer")
        doing.report("Asking")
        add("its verdict")

    with pytest.raises(JuryroomError, match="disk is full"):
        run(work)
    assert (batches, status().state) == ([["answer"]], "failed")


def test_the_first_result_does_not_wait_for_the_next_second(run):
    def work(doing):
        add = doing.batched(lambda tables, batch: None)
        doing.flush()
        assert not doing.results_due()
        add("answer")
        assert doing.results_due()

    run(work)


def test_a_stop_is_for_one_launch_only(workspace, job, run, status):
    job.stop()
    with pytest.raises(Stopped):
        run(worker.Worker.check_for_stop)
    with workspace._database.write() as tables:
        assert job.claim(tables)
    run(worker.Worker.check_for_stop)
    assert status().state == "done"


def test_work_in_the_background_leaves_no_file_of_its_arguments(workspace, job, status):
    assert worker.start(workspace._database, job, attrgetter("job.name"), wait=False, on_progress=None).active
    wait_until(lambda: not status().active)
    assert (status().state, status().message) == ("done", "trial")
    assert {file.suffix for file in (workspace.path / "runs").iterdir()} <= {".log", ".lock"}
