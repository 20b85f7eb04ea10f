"""Start, watch and stop attempts to improve a judge."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from pydantic import TypeAdapter

from juryroom.domain.estimate import Estimate
from juryroom.domain.progress import OnProgress, Progress
from juryroom.errors import JuryroomError
from juryroom.features.definitions import permissions
from juryroom.features.improving import comparison, forecast
from juryroom.features.improving.material import Material
from juryroom.features.ratings.table import choose
from juryroom.features.runs.options import check_amount
from juryroom.jobs import worker
from juryroom.jobs.job import STARTING, Job
from juryroom.store import improvements, members, questions
from juryroom.store.database import Database, Tables
from juryroom.store.improvements import Attempt


@dataclass(frozen=True)
class Improvement:
    """One attempt. `progress.state` is starting, running, done, stopped, interrupted or failed.

    Once it is done, `result` is better, no better, worse or untested, and `why` gives the reason. `instructions` are
    the new version's, if there is one. `before` and `after` are kappa with people on the same held-out items, and
    `gain` their difference. `fixed` and `broken` give each such item with the verdicts and the new version's reason.
    Once it is adopted, it is `version` of the judge `saved_as`, and the paused `run` has it rate the set.
    """

    number: int
    judge: str
    criterion: str
    optimiser: str
    created: str
    progress: Progress
    lessons: int
    result: str | None = None
    why: str = ""
    instructions_before: str = ""
    instructions: str | None = None
    prompt_before: str | None = None
    prompt_after: str | None = None
    before: Estimate | None = None
    after: Estimate | None = None
    gain: Estimate | None = None
    fixed: tuple[Mapping[str, str], ...] = ()
    broken: tuple[Mapping[str, str], ...] = ()
    notes: tuple[str, ...] = ()
    saved_as: str | None = None
    version: int | None = None
    run: int | None = None


_STORED = TypeAdapter(Improvement)


def register(
    database: Database, found: Material, reflection_model: str | None, budget: int, max_cost: float | None
) -> int:
    """Store a new attempt as starting. Returns its number."""
    check_amount("max_cost", max_cost)
    reflector = forecast.reflector(found.spec, reflection_model)
    expected = forecast.make(found, budget, reflector)
    with database.write() as tables:
        attempt = Attempt(
            number=improvements.next_number(tables),
            set_id=found.set_id,
            criterion=found.sample.table.criterion.name,
            criterion_id=found.sample.criterion_id,
            judge=found.judge,
            reflector=reflector.to_json() if reflector else None,
            budget=int(budget),
            calls=expected.calls,
            max_cost=max_cost,
            optimiser=expected.optimiser,
            lessons=expected.lessons,
            instructions_before=found.spec.instructions or "",
        )
        permissions.allow(tables, spec=attempt["reflector"])
        _claim(database, tables, attempt)
        improvements.add(tables, attempt, "launched", attempt)
    return attempt["number"]


def reopen(database: Database, number: int, max_cost: float | None) -> None:
    check_amount("max_cost", max_cost)
    with database.write() as tables:
        attempt = improvements.numbered(tables, number)
        if attempt.get("instructions", "") is None:
            raise JuryroomError(f"Attempt {number} found no new version to test. Start another.")
        permissions.check(tables, f"improvement {number}", [attempt["reflector"]])
        _claim(database, tables, attempt)
        if max_cost is not None:
            improvements.add(tables, attempt, "capped", {"max_cost": max_cost})


def start(database: Database, number: int, wait: bool, on_progress: OnProgress | None) -> Improvement:
    worker.start(database, job_of(database, number), partial(_improve, number), wait=wait, on_progress=on_progress)
    return status(database, number)


def of_set(database: Database, set_name: str, criterion: str | None) -> list[Improvement]:
    with database.read() as tables:
        ids = {c.id for c in choose(members.criteria(tables, questions.find_set(tables, set_name)), criterion)}
        every = list(improvements.every(tables).values())
        return [_as_improvement(database, tables, one, every) for one in reversed(every) if one["criterion_id"] in ids]


def status(database: Database, number: int) -> Improvement:
    with database.read() as tables:
        every = improvements.every(tables).values()
        return _as_improvement(database, tables, improvements.numbered(tables, number), every)


def job_of(database: Database, number: int) -> Job:
    return Job(database.folder, f"improvement-{number}")


def _claim(database: Database, tables: Tables, attempt: Attempt) -> None:
    """One attempt at a time for a judge and criterion, so that a double click pays once."""
    for number, other in improvements.every(tables).items():
        same = (other["judge"], other["criterion_id"]) == (attempt["judge"], attempt["criterion_id"])
        if same and job_of(database, number).is_active(tables):
            raise JuryroomError(f"Attempt {number} to improve {other['judge']} is under way. Wait for it, or stop it.")
    job = job_of(database, attempt["number"])
    job.claim(tables, replace(STARTING, cost=(job.status(tables) or STARTING).cost))


def _improve(number: int, job_worker: worker.Worker) -> str:
    # It loads DSPy, which a launch in the background should not wait for.
    from juryroom.features.improving.improver import improve

    return improve(job_worker, number)


def _as_improvement(database: Database, tables: Tables, attempt: Attempt, every: Iterable[Attempt]) -> Improvement:
    found = _STORED.validate_python({**attempt, "progress": job_of(database, attempt["number"]).status(tables)})
    notes = comparison.warnings(found.after, found.gain)
    tested = [one for one in every if one["criterion_id"] == attempt["criterion_id"] and one.get("gain")]
    if found.gain and len(tested) > 1:
        notes.append(
            f"{len(tested)} attempts were tested on these held-out questions, and the best of several looks better "
            "than it is. Confirm the one that you choose on new labels."
        )
    return replace(found, notes=tuple(notes))
