"""Start, watch and stop the drafting and checking of a set's variants. A set has one such job at a time."""

from collections.abc import Sequence

from juryroom.domain.progress import OnProgress, Progress
from juryroom.errors import JuryroomError
from juryroom.features.variants import slots
from juryroom.features.variants.drafter import Drafter
from juryroom.jobs import worker
from juryroom.jobs.job import Job
from juryroom.models import specs
from juryroom.models.specs import ModelSpec
from juryroom.store import questions
from juryroom.store.database import Database, Tables


def rewriter(model: str, base_url: str | None, key_variable: str | None, concurrency: int) -> ModelSpec:
    """The model that is to draft. Refuses whatever can be seen to fail without calling it."""
    spec = specs.with_key(specs.parse(model, "agent", base_url), key_variable)
    specs.check_concurrency(concurrency)
    specs.check_address([spec], base_url)
    specs.check_fit(spec, spec.family, None)
    return spec


def launch(
    database: Database,
    set_name: str,
    wait: bool,
    on_progress: OnProgress | None,
    spec: ModelSpec | None = None,
    ids: Sequence[str] | None = None,
    levels: Sequence[str] | None = None,
    concurrency: int = 1,
    send_private: bool = False,
) -> Progress:
    if spec is None or spec.embedded:
        specs.check_runtime()
    with database.write() as tables:
        set_id = questions.find_set(tables, set_name)
        if not slots.read(tables, set_id, ids, levels):
            raise JuryroomError("The set has no questions. Add or import some first.")
        job = _job(database, tables, set_name)
        if not job.claim(tables):
            raise JuryroomError(f"The variants of {set_name} are being worked on. Wait for that, or stop it.")
    ids, levels = (names if names is None or isinstance(names, str) else list(names) for names in (ids, levels))
    drafter = Drafter(set_id, spec, ids, levels, concurrency, send_private)
    return worker.start(database, job, drafter.run, wait=wait, on_progress=on_progress)


def progress(database: Database, set_name: str) -> Progress | None:
    with database.read() as tables:
        return _job(database, tables, set_name).status(tables)


def stop(database: Database, set_name: str) -> None:
    with database.read() as tables:
        _job(database, tables, set_name).stop()


def _job(database: Database, tables: Tables, set_name: str) -> Job:
    return Job(database.folder, f"variants-{questions.find_set(tables, set_name)}")
