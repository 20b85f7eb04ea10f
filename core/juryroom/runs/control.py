"""Start, watch and stop runs."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from juryroom.jobs import ACTIVE, Job, OnProgress
from juryroom.records import Criterion
from juryroom.runs import plan
from juryroom.runs.plan import Forecast, Plan, RunOptions
from juryroom.sets import rubrics
from juryroom.store import answers, members, questions, runs
from juryroom.store.database import Database, Tables
from juryroom.store.runs import Progress


@dataclass(frozen=True)
class Run:
    """`state` is starting, running, done, stopped, interrupted or failed; `message` says what or why.

    `done` of `total` calls have ended. Of those, `failed` are made again on resuming, and `no_verdict`
    got a reply that held none. `criteria` are the set's names for those that it has verdicts on.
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
    rubric_version: int
    criteria: tuple[str, ...]


def prepare(database: Database, set_name: str, options: RunOptions) -> tuple[str, Plan, Forecast]:
    with database.read() as tables:
        set_id = questions.find_set(tables, set_name)
        versions = questions.current(tables, set_id)
        rubric = rubrics.find(tables, options.rubric)
        imported = answers.imported_counts(tables, set_id)
    return set_id, *plan.make(versions, rubric, imported, options)


def register(database: Database, set_name: str, options: RunOptions) -> int:
    """The number of the run with this plan. The same plan is the same run."""
    set_id, planned, _ = prepare(database, set_name, options)
    with database.write() as tables:
        return runs.add(tables, set_id, planned.to_json(), options.concurrency)


def of_set(database: Database, set_name: str) -> list[Run]:
    with database.read() as tables:
        return [_as_run(database, tables, run) for run in runs.of_set(tables, questions.find_set(tables, set_name))]


def status(database: Database, number: int) -> Run:
    with database.read() as tables:
        return _as_run(database, tables, runs.numbered(tables, number))


def start(database: Database, number: int) -> Run:
    """Carry the run out in a process of its own, which outlives this one. Does nothing if one is at it."""
    job = _job(database, number)
    with database.write() as tables:
        stored = runs.numbered(tables, number)
        if (run := _as_run(database, tables, stored)).state in ACTIVE:
            return run
        job.file("stop").unlink(missing_ok=True)
        runs.report(tables, stored["id"], Progress("starting", "Starting", stored["done"], stored["total"]))
    job.spawn("juryroom.runs.worker", str(number))
    return status(database, number)


def finish(database: Database, number: int, on_progress: OnProgress | None = None, *, started: bool = False) -> Run:
    """Carry the run out here. If another process is at it, follow that one first."""
    report = on_progress or (lambda progress: None)
    job = _job(database, number)
    with database.read() as tables:
        stored = runs.numbered(tables, number)
    while not (lock := job.take(seconds=1)):
        with database.read() as tables:
            stored = runs.numbered(tables, number)
            progress = job.progress(stored)
        report(progress)
    try:
        if not started:
            job.file("stop").unlink(missing_ok=True)
        from juryroom.runs.runner import Runner

        Runner(database, stored, job.file("stop").exists, report).run()
    finally:
        lock.release()
    return status(database, number)


def stop(database: Database, number: int) -> None:
    if status(database, number).state in ACTIVE:
        _job(database, number).file("stop").touch()


def _job(database: Database, number: int) -> Job:
    return Job(database.folder, str(number))


def _as_run(database: Database, tables: Tables, stored: Mapping[str, Any]) -> Run:
    planned = stored["plan"]
    criteria = [Criterion.from_json(entry) for entry in planned["criteria"]]
    return Run(
        **asdict(_job(database, stored["number"]).progress(stored)),
        number=stored["number"],
        questions=len(planned["question_ids"]),
        agents=tuple(spec["name"] for spec in planned["agents"]),
        judges=tuple(spec["name"] for spec in planned["judges"]),
        rubric=criteria[0].rubric,
        created=f"{stored['created']:%Y-%m-%dT%H:%M:%S}Z",
        rubric_version=planned.get("rubric_version", 1),
        criteria=members.criterion_names(tables, stored["set_id"], criteria),
    )
