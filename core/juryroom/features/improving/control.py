"""Start, watch and stop attempts to improve a judge."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

from juryroom.domain.estimate import Estimate
from juryroom.domain.progress import OnProgress, Progress
from juryroom.errors import JuryroomError
from juryroom.features.definitions import foreign
from juryroom.features.improving import forecast, material
from juryroom.features.improving.comparison import FIGURES
from juryroom.features.improving.forecast import ImprovementForecast
from juryroom.features.ratings.table import choose
from juryroom.features.runs import plan
from juryroom.jobs import worker
from juryroom.jobs.job import STARTING, Job
from juryroom.store import improvements, members, questions
from juryroom.store.database import Database, Tables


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


@dataclass(frozen=True)
class Order:
    judge: str
    set_name: str
    criterion: str | None
    reflection_model: str | None
    budget: int
    max_cost: float | None = None


def foresee(database: Database, order: Order) -> ImprovementForecast:
    return _prepare(database, order)[0]


def launch(database: Database, order: Order, wait: bool, on_progress: OnProgress | None) -> Improvement:
    _, attempt = _prepare(database, order)
    with database.write() as tables:
        attempt["number"] = improvements.next_number(tables)
        foreign.allow(tables, spec=attempt["reflector"])
        _begin(database, tables, attempt)
        improvements.add(tables, attempt, "launched", attempt)
    return _go(database, attempt["number"], wait, on_progress)


def resume(
    database: Database, number: int, max_cost: float | None, wait: bool, on_progress: OnProgress | None
) -> Improvement:
    plan.check_numbers({"max_cost": max_cost})
    with database.write() as tables:
        attempt = numbered(tables, number)
        if attempt.get("instructions", "") is None:
            raise JuryroomError(f"Attempt {number} found no new version to test. Start another.")
        foreign.check(tables, f"improvement {number}", [attempt["reflector"]])
        _begin(database, tables, attempt)
        if max_cost is not None:
            improvements.add(tables, attempt, "capped", {"max_cost": max_cost})
    return _go(database, number, wait, on_progress)


def stop(database: Database, number: int) -> None:
    if status(database, number).progress.active:
        _job(database, number).stop()


def of_set(database: Database, set_name: str, criterion: str | None) -> list[Improvement]:
    with database.read() as tables:
        ids = {c.id for c in choose(members.criteria(tables, questions.find_set(tables, set_name)), criterion)}
        every = improvements.every(tables)
        return [_shown(database, tables, one, every) for one in reversed(every.values()) if one["criterion_id"] in ids]


def status(database: Database, number: int) -> Improvement:
    with database.read() as tables:
        return _shown(database, tables, numbered(tables, number), improvements.every(tables))


def numbered(tables: Tables, number: int) -> dict[str, Any]:
    if attempt := improvements.every(tables).get(number):
        return attempt
    raise JuryroomError(f"There is no attempt {number}. `juryroom improvements --set NAME` lists a set's.")


def progress(database: Database, tables: Tables, number: int) -> Progress:
    job = _job(database, number)
    return job.status(tables) or STARTING


def _prepare(database: Database, order: Order) -> tuple[ImprovementForecast, dict[str, Any]]:
    plan.check_numbers({"max_cost": order.max_cost})
    found = material.load(database, order.set_name, order.criterion, order.judge)
    foreseen, other = forecast.make(found, order.budget), forecast.reflector(found.spec, order.reflection_model)
    return foreseen, {
        "set": order.set_name,
        "set_id": found.set_id,
        "criterion": found.sample.panel.criterion.name,
        "criterion_id": found.sample.criterion_id,
        "reflector": other and other.to_json(),
        "instructions_before": found.spec.instructions or "",
        "budget": int(order.budget),
        "max_cost": order.max_cost,
        **{name: getattr(foreseen, name) for name in ("judge", "optimiser", "lessons", "calls")},
    }


def _begin(database: Database, tables: Tables, attempt: Mapping[str, Any]) -> None:
    """One attempt at a time for a judge and criterion, so that a double click pays once."""
    for number, other in improvements.every(tables).items():
        same = all(other[name] == attempt[name] for name in ("judge", "criterion_id"))
        if same and progress(database, tables, number).active:
            raise JuryroomError(f"Attempt {number} to improve {other['judge']} is under way. Wait for it, or stop it.")
    job = _job(database, attempt["number"])
    job.claim(tables, replace(STARTING, cost=(job.status(tables) or STARTING).cost))


def _go(database: Database, number: int, wait: bool, on_progress: OnProgress | None) -> Improvement:
    worker.start(database, _job(database, number), partial(_improve, number), wait=wait, on_progress=on_progress)
    return status(database, number)


def _improve(number: int, job_worker: worker.Worker) -> str:
    # It loads DSPy, which a launch in the background should not wait for.
    from juryroom.features.improving.improver import improve

    with job_worker.database.read() as tables:
        attempt = numbered(tables, number)
    return improve(job_worker, attempt)


def _job(database: Database, number: int) -> Job:
    return Job(database.folder, f"improvement-{number}")


def _shown(
    database: Database, tables: Tables, attempt: Mapping[str, Any], every: Mapping[int, Mapping[str, Any]]
) -> Improvement:
    known = {field.name: attempt[field.name] for field in fields(Improvement) if field.name in attempt}
    known |= {name: Estimate(**known[name]) for name in FIGURES if known.get(name)}
    known |= {name: tuple(known.get(name, ())) for name in ("fixed", "broken")}
    notes = [figure.warning for name in FIGURES[1:] if (figure := known.get(name)) and figure.warning]
    tested = [one for one in every.values() if one["criterion_id"] == attempt["criterion_id"] and one.get("gain")]
    if attempt.get("gain") and len(tested) > 1:
        notes.append(
            f"{len(tested)} attempts were tested on these held-out questions, and the best of several looks better "
            "than it is. Confirm the one that you choose on new labels."
        )
    sentences = (f"{note[0].upper()}{note[1:].removesuffix('.')}." for note in dict.fromkeys(notes))
    return Improvement(**known, notes=tuple(sentences), progress=progress(database, tables, attempt["number"]))
