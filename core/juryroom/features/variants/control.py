"""Start, watch and stop the drafting and checking of a set's variants. A set has one such job at a time."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from juryroom.errors import JuryroomError
from juryroom.features.variants import slots
from juryroom.jobs.job import ACTIVE, Job, OnProgress
from juryroom.models import specs
from juryroom.models.specs import ModelSpec
from juryroom.store import questions, runs
from juryroom.store.database import Database, Tables
from juryroom.store.runs import Progress


@dataclass(frozen=True)
class Order:
    """With no model, the variants are only checked."""

    model: str | None = None
    base_url: str | None = None
    ids: Sequence[str] | None = None
    levels: Sequence[str] | None = None
    concurrency: int = 8
    key_variable: str | None = None
    send_private: bool = False

    @property
    def spec(self) -> ModelSpec | None:
        if self.model is None:
            return None
        return specs.with_key(specs.parse(self.model, "agent", self.base_url), self.key_variable)


def launch(database: Database, set_name: str, order: Order, wait: bool, on_progress: OnProgress | None) -> Progress:
    spec = order.spec
    specs.check_concurrency(order.concurrency)
    specs.check_address([spec] if spec else [], order.base_url)
    if spec:
        specs.check_fit(spec, spec.family, None)
    if spec is None or spec.embedded:
        specs.check_runtime()
    with database.write() as tables:
        set_id = questions.find_set(tables, set_name)
        if not slots.read(tables, set_id, order.ids, order.levels):
            raise JuryroomError("The set has no questions. Add or import some first.")
        job = _job(database, set_id)
        if (now := _progress(tables, job)) and now.state in ACTIVE:
            raise JuryroomError(f"The variants of {set_name} are being worked on. Wait for that, or stop it.")
        job.file("stop").unlink(missing_ok=True)
        job.file("json").write_text(json.dumps(asdict(order), default=list), encoding="utf-8")
        runs.report(tables, job.name, starting := Progress("starting", "Starting"))
    if wait:
        return carry_out(database, set_id, on_progress)
    job.spawn("juryroom.features.variants.worker", set_id)
    return starting


def carry_out(database: Database, set_id: str, on_progress: OnProgress | None = None) -> Progress:
    job = _job(database, set_id)
    if not (lock := job.take(seconds=5)):
        raise JuryroomError("Another process is working on these variants.")
    try:
        from juryroom.features.variants.drafter import Drafter

        order = Order(**json.loads(job.file("json").read_bytes()))
        drafter = Drafter(database, set_id, job, on_progress, send_private=order.send_private)
        return drafter.run(order.spec, order.ids, order.levels, order.concurrency)
    finally:
        lock.release()


def progress(database: Database, set_name: str) -> Progress | None:
    with database.read() as tables:
        return _progress(tables, _job(database, questions.find_set(tables, set_name)))


def stop(database: Database, set_name: str) -> None:
    with database.read() as tables:
        _job(database, questions.find_set(tables, set_name)).file("stop").touch()


def _job(database: Database, set_id: str) -> Job:
    return Job(database.folder, f"variants-{set_id}")


def _progress(tables: Tables, job: Job) -> Progress | None:
    stored = runs.reported(tables, job.name)
    return job.progress(stored) if stored else None
