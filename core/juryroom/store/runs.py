"""Runs: their plans, their items and how far each has got."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from juryroom.domain.progress import Progress as Progress
from juryroom.domain.records import digest
from juryroom.errors import JuryroomError
from juryroom.store.database import Tables

_QUIET = "epoch(now()) - epoch(updated) AS quiet_seconds"


def add(tables: Tables, set_id: str, plan: Mapping[str, object], concurrency: int) -> int:
    """The number of the run with this plan, added if it is new."""
    run_id = digest(set_id, plan)
    [(last,)] = tables.rows("SELECT coalesce(max(number), 0) FROM runs")
    row = {"id": run_id, "set_id": set_id, "number": last + 1, "plan": json.dumps(plan)}
    tables.append("runs", [{**row, "concurrency": concurrency}], unless_same=["id"])
    tables.append("run_progress", [{"run_id": run_id, **asdict(Progress("stopped"))}], unless_same=["run_id"])
    [(number,)] = tables.rows("SELECT number FROM runs WHERE id = $id", id=run_id)
    return int(number)


def set_settings(tables: Tables, run_id: str, concurrency: int, settings: Mapping[str, object]) -> None:
    sql = "UPDATE runs SET concurrency = $concurrency, settings = $settings WHERE id = $id"
    tables.rows(sql, id=run_id, concurrency=concurrency, settings=json.dumps(settings))


def of_set(tables: Tables, set_id: str) -> list[dict[str, Any]]:
    return _runs(tables, "set_id = $set_id", set_id=set_id)


def numbered(tables: Tables, number: int) -> dict[str, Any]:
    for run in _runs(tables, "number = $number", number=number):
        return run
    raise JuryroomError(f"There is no run {number}. `juryroom runs --set NAME` lists a set's runs.")


def report(tables: Tables, run_id: str, progress: Progress) -> None:
    tables.rows("DELETE FROM run_progress WHERE run_id = $run_id", run_id=run_id)
    tables.append("run_progress", [{"run_id": run_id, **asdict(progress)}])


def set_state(tables: Tables, run_id: str, state: str, message: str) -> None:
    sql = "UPDATE run_progress SET state = $state, message = $message, seconds_left = NULL, download = NULL"
    tables.rows(f"{sql} WHERE run_id = $run_id", run_id=run_id, state=state, message=message)


def reported(tables: Tables, job: str) -> dict[str, Any] | None:
    """The last report under this name. Work that is no run reports here too."""
    sql = f"SELECT *, {_QUIET} FROM run_progress WHERE run_id = $job"
    return next(iter(tables.records(sql, job=job)), None)


def include(tables: Tables, run_id: str, item_ids: Iterable[str]) -> None:
    rows = [{"run_id": run_id, "item_id": item_id} for item_id in item_ids]
    tables.append("run_items", rows, unless_same=["run_id", "item_id"])


def _runs(tables: Tables, where: str, **values: object) -> list[dict[str, Any]]:
    found = tables.records(
        f"""
        SELECT runs.*, p.* EXCLUDE (run_id), {_QUIET}
        FROM runs JOIN run_progress p ON run_id = runs.id WHERE {where} ORDER BY number DESC
        """,
        **values,
    )
    return [run | {part: json.loads(run[part]) for part in ("plan", "settings")} for run in found]
