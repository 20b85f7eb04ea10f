"""Runs: their plans, their items and how far each has got."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import datetime
from typing import Any, TypedDict

from juryroom.domain.progress import Progress
from juryroom.domain.records import digest
from juryroom.errors import JuryroomError
from juryroom.store.database import Tables

_QUIET = "epoch(now()) - epoch(updated) AS quiet_seconds"


class StoredRun(TypedDict):
    """`plan` and `settings` are JSON, which the runs feature reads. The row also holds its last report."""

    id: str
    set_id: str
    number: int
    created: datetime
    plan: dict[str, Any]
    concurrency: int
    settings: dict[str, Any]
    state: str
    done: int
    total: int


def add(tables: Tables, set_id: str, plan: Mapping[str, object], concurrency: int) -> int:
    """The number of the run with this plan, added if it is new."""
    run_id, last = digest(set_id, plan), tables.count("SELECT coalesce(max(number), 0) FROM runs")
    row = {"id": run_id, "set_id": set_id, "number": last + 1, "plan": json.dumps(plan), "concurrency": concurrency}
    tables.append("runs", [row], unless_same=["id"])
    tables.append("run_progress", [{"run_id": run_id, **asdict(Progress("stopped"))}], unless_same=["run_id"])
    return tables.count("SELECT number FROM runs WHERE id = $id", id=run_id)


def set_settings(tables: Tables, run_id: str, concurrency: int, settings: Mapping[str, object]) -> None:
    sql = "UPDATE runs SET concurrency = $concurrency, settings = $settings WHERE id = $id"
    tables.rows(sql, id=run_id, concurrency=concurrency, settings=json.dumps(settings))


def of_set(tables: Tables, set_id: str) -> list[StoredRun]:
    """Newest first."""
    return _runs(tables, "set_id = $set_id", set_id=set_id)


def numbered(tables: Tables, number: int) -> StoredRun:
    for run in _runs(tables, "number = $number", number=number):
        return run
    raise JuryroomError(f"There is no run {number}. `juryroom runs --set NAME` lists a set's runs.")


def report(tables: Tables, run_id: str, progress: Progress) -> None:
    tables.rows("DELETE FROM run_progress WHERE run_id = $run_id", run_id=run_id)
    tables.append("run_progress", [{"run_id": run_id, **asdict(progress)}])


def set_state(tables: Tables, run_id: str, state: str, message: str) -> None:
    sql = "UPDATE run_progress SET state = $state, message = $message, seconds_left = NULL, download = NULL"
    tables.rows(f"{sql} WHERE run_id = $run_id", run_id=run_id, state=state, message=message)


def reported(tables: Tables, job: str) -> Mapping[str, object] | None:
    """The last report under this name, and its age in `quiet_seconds`. Jobs other than runs report here too."""
    sql = f"SELECT *, {_QUIET} FROM run_progress WHERE run_id = $job"
    return next(iter(tables.records(sql, job=job)), None)


def include(tables: Tables, run_id: str, item_ids: Iterable[str]) -> None:
    rows = [{"run_id": run_id, "item_id": item_id} for item_id in item_ids]
    tables.append("run_items", rows, unless_same=["run_id", "item_id"])


def _runs(tables: Tables, where: str, **values: object) -> list[StoredRun]:
    sql = f"SELECT runs.*, p.*, {_QUIET} FROM runs JOIN run_progress p ON run_id = runs.id"
    found = tables.typed(StoredRun, f"{sql} WHERE {where} ORDER BY number DESC", **values)
    for run in found:
        run["plan"], run["settings"] = json.loads(str(run["plan"])), json.loads(str(run["settings"]))
    return found
