"""Start, watch and stop a check for contamination. A set has one check of each kind under way at a time.

A kind is a module of this package with `check(database, set_name, options, on_progress)`. It stores its own result,
and must let through the `Stopped` that `on_progress` raises. If it returns text, that is the closing message.
"""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from typing import Any

from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, Stopped, listed, quoted
from juryroom.jobs.job import ACTIVE, Job, OnProgress
from juryroom.store import checks, questions, runs
from juryroom.store.database import Database, Tables
from juryroom.store.runs import Progress

KINDS = ("overlap", "likelihood", "order")

_REPORT_SECONDS = 1.0


def start(database: Database, set_name: str, kind: str, options: Mapping[str, Any]) -> Progress:
    """In a process of its own, which outlives this one. `options` are written to a file, so they hold no key."""
    with database.write() as tables:
        job = _claim(tables, database, set_name, kind)
        order = {"set_name": set_name, "kind": kind, "options": options}
        job.file("json").write_text(json.dumps(order), encoding="utf-8")
    job.spawn("juryroom.features.contamination.worker", job.name)
    return Progress("starting", "Starting")


def carry_out(
    database: Database, set_name: str, kind: str, options: Mapping[str, Any], on_progress: OnProgress | None = None
) -> Any:
    """In this process. Gives what the check returns, and raises what it raises."""
    with database.write() as tables:
        job = _claim(tables, database, set_name, kind)
    return _work(database, job, on_progress, set_name, kind, options)


def take_over(database: Database, name: str) -> None:
    """Do what `start` ordered."""
    job = Job(database.folder, name)
    _work(database, job, None, **json.loads(job.file("json").read_bytes()))


def progress(database: Database, set_name: str, kind: str) -> Progress | None:
    with database.read() as tables:
        return _progress(tables, _job(tables, database, set_name, kind))


def stop(database: Database, set_name: str, kind: str) -> None:
    with database.read() as tables:
        _job(tables, database, set_name, kind).file("stop").touch()


def forget(database: Database, set_name: str, kind: str, subject: str) -> None:
    _check_kind(kind)
    with database.write() as tables:
        set_id = questions.find_set(tables, set_name)
        known = [check.subject for check in checks.current(tables, set_id, kind)]
        named = [subject] if subject in known else [name for name in known if fold(name) == fold(subject)]
        if len(named) != 1:
            raise JuryroomError(f"The set has no {kind} check of {quoted(subject)}. It has: {listed(known) or 'none'}.")
        checks.withdraw(tables, set_id, kind, named[0])


def _check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise JuryroomError(f"There is no check called {quoted(kind)}. Choose from: {listed(KINDS)}.")


def _job(tables: Tables, database: Database, set_name: str, kind: str) -> Job:
    _check_kind(kind)
    return Job(database.folder, f"{kind}-{questions.find_set(tables, set_name)}")


def _progress(tables: Tables, job: Job) -> Progress | None:
    if not (stored := runs.reported(tables, job.name)):
        return None
    if (now := job.progress(stored)).state != "interrupted":
        return now
    return replace(now, message=f"The check's process ended early. The workspace's runs/{job.name}.log may say why.")


def _claim(tables: Tables, database: Database, set_name: str, kind: str) -> Job:
    job = _job(tables, database, set_name, kind)
    if (now := _progress(tables, job)) and now.state in ACTIVE:
        raise JuryroomError(f"The {kind} check of {set_name} is under way. Wait for it, or stop it.")
    job.clear_requests()
    runs.report(tables, job.name, Progress("starting", "Starting"))
    return job


def _work(
    database: Database, job: Job, on_progress: OnProgress | None, set_name: str, kind: str, options: Mapping[str, Any]
) -> Any:
    latest, written = Progress("running", "Starting"), 0.0

    def store(now: Progress) -> None:
        with database.write() as tables:
            runs.report(tables, job.name, now)

    def report(now: Progress) -> None:
        nonlocal latest, written
        if job.file("stop").exists():
            raise Stopped("The check was stopped before it had a result.")
        latest = replace(now, state="running")
        if time.monotonic() - written > _REPORT_SECONDS:
            store(latest)
            written = time.monotonic()
        if on_progress:
            on_progress(now)

    def end(state: str, message: str) -> None:
        store(replace(latest, state=state, message=message, seconds_left=None, download=None))

    with _held(job):
        try:
            store(latest)
            found = import_module(f"juryroom.features.contamination.{kind}").check(database, set_name, options, report)
        except (Stopped, KeyboardInterrupt):
            end("stopped", "The check was stopped before it had a result.")
            raise
        except JuryroomError as refusal:
            end("failed", str(refusal))
            raise
        end("done", found if isinstance(found, str) else "")
        return found


@contextmanager
def _held(job: Job) -> Iterator[None]:
    if not (lock := job.take(seconds=5)):
        raise JuryroomError("Another process is carrying out this check.")
    try:
        yield
    finally:
        lock.release()
