"""Science questions in three wordings, judged on correctness. The recording is a file of ratings."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from juryroom.defaults import SCIENCE_DEMO
from juryroom.domain.progress import OnProgress
from juryroom.errors import JuryroomError
from juryroom.features.demo import parts
from juryroom.features.imports import export, importing
from juryroom.features.runs import control
from juryroom.features.runs.options import RunOptions
from juryroom.features.runs.work import Work
from juryroom.files import writers
from juryroom.models.embedded import catalog
from juryroom.store.database import Database, Tables

_OPTIONS = RunOptions(judges=(*catalog.DEFAULT_JUDGES, catalog.REASONING_JUDGE))


def load(tables: Tables, folder: Path) -> None:
    set_id = parts.add_set(tables, SCIENCE_DEMO, folder)
    plan = parts.add_plan(tables, set_id, json.loads((folder / "run.json").read_bytes()))
    for name in ("recorded.csv", parts.LABELS):
        parts.add_ratings(tables, set_id, folder / name)
    parts.add_run(tables, set_id, plan, Work(tables, set_id, plan), [])


def record(folder: Path, on_progress: OnProgress | None) -> tuple[int, int]:
    with TemporaryDirectory() as scratch:
        database = Database(Path(scratch))
        importing.run(database, "questions", folder / "questions.csv", SCIENCE_DEMO, {})
        launch = control.plan_run(database, SCIENCE_DEMO, _OPTIONS)
        run = control.start(database, control.store_launch(database, launch)[0], on_progress=on_progress)
        if run.state != "done":
            raise JuryroomError(f"The demo was left as it is. {run.message}")
        rows = export.rows(database, "ratings", SCIENCE_DEMO)
    in_questions_file = ("question", "reference", "variant", "tags")
    own = [name for name in rows.column_names if name not in in_questions_file]
    writers.write(rows.select(own), folder / "recorded.csv", force=True)
    (folder / "run.json").write_text(json.dumps(parts.portable(launch.plan), indent=1) + "\n", encoding="utf-8")
    identity = ("question_id", "formality", "agent", "answer")
    return parts.keep_labels(folder, {tuple(row[name] for name in identity) for row in rows.to_pylist()})
