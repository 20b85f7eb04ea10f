"""The demo: science questions, the recorded output of a real run on them, and model-written reference labels."""

import json
from collections.abc import Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from juryroom.errors import JuryroomError
from juryroom.files import ratings as rating_files
from juryroom.files import writers
from juryroom.files.questions import layout, read_questions
from juryroom.files.reading import read_table
from juryroom.jobs import OnProgress
from juryroom.models import catalog
from juryroom.records import Question
from juryroom.runs import control, ledger
from juryroom.runs.plan import Plan, RunOptions
from juryroom.runs.work import Work
from juryroom.scales import fold
from juryroom.sets import export, imports, ratings
from juryroom.store import members, questions, runs
from juryroom.store.database import Database, Tables
from juryroom.store.runs import Progress

SET_NAME = "science-demo"
FOLDER = Path(str(files("juryroom_data"))) / "demo"

_OPTIONS = RunOptions(judges=(*catalog.DEFAULT_JUDGES, catalog.REASONING_JUDGE))


def load(database: Database) -> str:
    """Add the demo as a set, in one step. A workspace that has it keeps it as it is, rulings and all."""
    asked, _ = read_questions(read_table(FOLDER / "questions.csv", layout()))
    recorded, labels = (
        rating_files.read_ratings(read_table(FOLDER / name, rating_files.layout()))[0]
        for name in ("recorded.csv", "reference-labels.csv")
    )
    plan = Plan.from_json({**json.loads((FOLDER / "run.json").read_bytes()), "question_ids": []})
    with database.write() as tables:
        if SET_NAME in map(fold, questions.list_sets(tables).name):
            return SET_NAME
        set_id = questions.find_set(tables, SET_NAME, create=True)
        questions.put(tables, set_id, {}, (Question(row.key, **row.fields, variants=row.variants) for row in asked))
        _add_members(tables, set_id, plan)
        for given in (recorded, labels):
            ratings.store(tables, set_id, given, ratings.Options())
        _add_run(tables, set_id, replace(plan, question_ids=tuple(v.id for v in questions.current(tables, set_id))))
    return SET_NAME


def record(folder: Path, on_progress: OnProgress | None = None) -> tuple[int, int]:
    """Run the models again and rewrite the demo's files in `folder`.

    A reference label belongs to the exact answer that it was written for, and is dropped with it.
    Returns the number of answers, and the number of those that have no label.
    """
    labels = read_table(folder / "reference-labels.csv", rating_files.layout())
    with TemporaryDirectory() as scratch:
        database = Database(Path(scratch))
        imports.run(database, "questions", folder / "questions.csv", SET_NAME, {})
        _, plan, _ = control.prepare(database, SET_NAME, _OPTIONS)
        run = control.finish(database, control.register(database, SET_NAME, _OPTIONS), on_progress)
        if run.state != "done":
            raise JuryroomError(f"The demo was left as it is. {run.message}")
        rows = export.rows(database, "ratings", SET_NAME)
    in_questions_file = ("question", "reference", "variant", "tags")
    writers.write(
        rows.select([name for name in rows.column_names if name not in in_questions_file]), folder / "recorded.csv"
    )
    settings = {name: value for name, value in plan.to_json().items() if name != "question_ids"}
    (folder / "run.json").write_text(json.dumps(settings, indent=1) + "\n", encoding="utf-8")

    answers = {_answer(row) for row in rows.to_pylist()}
    written = pa.table(labels.cells, names=labels.headers).to_pylist()
    kept = [label for label in written if _answer(label) in answers]
    if kept:
        writers.write(pa.Table.from_pylist(kept), folder / "reference-labels.csv")
    return len(answers), len(answers) - len(kept)


def _answer(row: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(row[name] for name in ("question_id", "formality", "agent", "answer"))


def _add_members(tables: Tables, set_id: str, plan: Plan) -> None:
    """With the specs that they ran under, so that a later run of the same models builds on the recording."""
    for agent in plan.agents:
        ledger.enrol(tables, set_id, "agent", agent)
    for judge in plan.judges:
        ledger.enrol(tables, set_id, "judge", judge)
    for criterion in plan.criteria:
        members.rubric_criterion(tables, set_id, criterion)


def _add_run(tables: Tables, set_id: str, plan: Plan) -> None:
    run_id = runs.numbered(tables, runs.add(tables, set_id, plan.to_json(), _OPTIONS.concurrency))["id"]
    work = Work(tables, set_id, plan)
    ledger.store(tables, set_id, run_id, plan, work.unfiled, [])
    done, left = sum(step.stored for step in work.steps), sum(map(work.left, work.steps))
    message = "Recorded from a real run of these models, and shipped with Juryroom."
    runs.report(tables, run_id, Progress("stopped" if left else "done", message, done, done + left))
