"""Start, watch and stop runs.

Whoever carries out a run holds its lock file. The system frees that lock when the process dies, so a run
that is stored as running while its lock is free was interrupted.
"""

import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from juryroom.runs import plan
from juryroom.runs.plan import Forecast, Plan, RunOptions
from juryroom.store import questions, runs
from juryroom.store.database import Database
from juryroom.store.runs import Progress

ACTIVE = ("starting", "running")

_START_SECONDS = 60

OnProgress = Callable[[Progress], None]


@dataclass(frozen=True)
class Run:
    """`state` is starting, running, done, stopped, interrupted or failed; `message` says what or why.

    `done` of `total` calls have ended. Of those, `failed` are made again on resuming, and `no_verdict`
    got a reply that held none.
    """

    number: int
    state: str
    message: str
    done: int
    total: int
    failed: int
    no_verdict: int
    seconds_left: float | None
    download: float | None
    questions: int
    agents: tuple[str, ...]
    judges: tuple[str, ...]
    rubric: str
    created: str


def prepare(database: Database, set_name: str, options: RunOptions) -> tuple[str, Plan, Forecast]:
    with database.read() as tables:
        set_id = questions.find_set(tables, set_name)
        versions = questions.current(tables, set_id)
    return set_id, *plan.make(versions, options)


def register(database: Database, set_name: str, options: RunOptions) -> int:
    """The number of the run with this plan. The same plan is the same run."""
    set_id, planned, _ = prepare(database, set_name, options)
    with database.write() as tables:
        return runs.add(tables, set_id, planned.to_json(), options.concurrency)


def of_set(database: Database, set_name: str) -> list[Run]:
    with database.read() as tables:
        return [_as_run(database, stored) for stored in runs.of_set(tables, questions.find_set(tables, set_name))]


def status(database: Database, number: int) -> Run:
    with database.read() as tables:
        return _as_run(database, runs.numbered(tables, number))


def start(database: Database, number: int) -> Run:
    """Carry the run out in a process of its own, which outlives this one. Does nothing if one is at it."""
    with database.write() as tables:
        stored = runs.numbered(tables, number)
        if (run := _as_run(database, stored)).state in ACTIVE:
            return run
        _file(database, number, "stop").unlink(missing_ok=True)
        runs.report(tables, stored["id"], Progress("starting", "Starting", stored["done"], stored["total"]))
    # A new session on POSIX, a detached process group on Windows: Ctrl-C in the app's terminal spares it.
    apart: dict[str, Any] = {"creationflags": 0x208} if sys.platform == "win32" else {"start_new_session": True}
    with _file(database, number, "log").open("ab") as log:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", "juryroom.runs.worker", str(database.folder), str(number)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            **apart,
        )
    threading.Thread(target=worker.wait, daemon=True).start()
    return status(database, number)


def finish(database: Database, number: int, on_progress: OnProgress | None = None, *, started: bool = False) -> Run:
    """Carry the run out here. If another process is at it, follow that one first."""
    report = on_progress or (lambda progress: None)
    stop_file = _file(database, number, "stop")
    with database.read() as tables:
        stored = runs.numbered(tables, number)
    lock = FileLock(_file(database, number, "lock"))
    while not _take(lock, seconds=1):
        with database.read() as tables:
            stored = runs.numbered(tables, number)
        report(Progress(**{field.name: stored[field.name] for field in fields(Progress)}))
    try:
        if not started:
            stop_file.unlink(missing_ok=True)
        from juryroom.runs.runner import Runner

        Runner(database, stored, stop_file.exists, report).run()
    finally:
        lock.release()
    return status(database, number)


def stop(database: Database, number: int) -> None:
    if status(database, number).state in ACTIVE:
        _file(database, number, "stop").touch()


def _file(database: Database, number: int, extension: str) -> Path:
    folder = database.folder / "runs"
    folder.mkdir(exist_ok=True)
    return folder / f"{number}.{extension}"


def _take(lock: FileLock, seconds: float) -> bool:
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        return False
    return True


def _as_run(database: Database, stored: Mapping[str, Any]) -> Run:
    """Call inside a block: a run cannot then store its last state and free its lock between the two looks."""
    planned = stored["plan"]
    run = Run(
        **{field.name: stored[field.name] for field in fields(Progress)},
        number=stored["number"],
        questions=len(planned["question_ids"]),
        agents=tuple(spec["name"] for spec in planned["agents"]),
        judges=tuple(spec["name"] for spec in planned["judges"]),
        rubric=planned["criteria"][0]["rubric"],
        created=f"{stored['created']:%Y-%m-%dT%H:%M:%S}Z",
    )
    if run.state not in ACTIVE or (run.state == "starting" and stored["quiet_seconds"] < _START_SECONDS):
        return run
    lock = FileLock(_file(database, run.number, "lock"))
    if not _take(lock, seconds=0):
        return run
    lock.release()
    message = f"Its process ended early, but what it stored is safe. The workspace's runs/{run.number}.log may say why."
    return replace(run, state="interrupted", message=message, seconds_left=None, download=None)
