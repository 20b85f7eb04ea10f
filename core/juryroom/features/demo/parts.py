"""What loading and recording the demo's sets have in common."""

from collections.abc import Set
from pathlib import Path

import pyarrow as pa

from juryroom.domain.progress import Progress
from juryroom.domain.records import ORIGINAL
from juryroom.features.imports import ratings
from juryroom.features.imports.options import Options
from juryroom.features.runs import ledger
from juryroom.features.runs.options import RunOptions
from juryroom.features.runs.plan import Plan
from juryroom.features.runs.work import Work
from juryroom.files import ratings as rating_files
from juryroom.files import writers
from juryroom.files.questions import layout, read_questions
from juryroom.files.reading import read_table
from juryroom.store import members, questions, runs
from juryroom.store.database import Tables

LABELS = "reference-labels.csv"


def add_set(tables: Tables, name: str, folder: Path) -> str:
    asked, _ = read_questions(read_table(folder / "questions.csv", layout()))
    set_id = questions.find_set(tables, name, create=True)
    questions.put(tables, set_id, {}, (row.question for row in asked))
    return set_id


def add_ratings(tables: Tables, set_id: str, file: Path) -> None:
    given, _ = rating_files.read_ratings(read_table(file, rating_files.layout()))
    ratings.store(tables, set_id, given, Options())


def add_plan(tables: Tables, set_id: str, stored: dict[str, object]) -> Plan:
    """Its models join with the specs that they ran under, so that a later run of them builds on the recording."""
    plan = Plan.from_json({**stored, "question_ids": [version.id for version in questions.current(tables, set_id)]})
    for agent in plan.agents:
        ledger.enrol(tables, set_id, "agent", agent)
    for judge in plan.judges:
        ledger.enrol(tables, set_id, "judge", judge)
    for criterion in plan.criteria:
        members.rubric_criterion(tables, set_id, criterion)
    return plan


def portable(plan: Plan) -> dict[str, object]:
    return {name: value for name, value in plan.to_json().items() if name != "question_ids"}


def add_run(tables: Tables, set_id: str, plan: Plan, work: Work, results: list[ledger.Result]) -> None:
    run_id = runs.numbered(tables, runs.add(tables, set_id, plan.to_json(), RunOptions.concurrency))["id"]
    ledger.store(tables, set_id, run_id, plan, work.unfiled, results)
    done, left = len(results) + sum(step.stored for step in work.steps), sum(map(work.left, work.steps))
    message = "Recorded from a real run of these models, and shipped with Juryroom."
    runs.report(tables, run_id, Progress("stopped" if left else "done", message, done, done + left))


def keep_labels(folder: Path, answers: Set[tuple[str, ...]]) -> tuple[int, int]:
    """A reference label belongs to the exact answers that it was written for, and is dropped with them.

    Each answer is its question's id, its level, its agent and its text. Returns their number, and that of the
    unlabelled ones.
    """
    labels = read_table(folder / LABELS, rating_files.layout())
    kept, labelled = [], set()
    for label in pa.table([column.at(slice(None)) for column in labels.columns], names=labels.headers).to_pylist():
        wording = label["question_id"], label.get("formality") or ORIGINAL
        own = {(*wording, label[f"agent{s}"], label[f"answer{s}"]) for s in ("", "_a", "_b") if label.get(f"agent{s}")}
        if own <= answers:
            kept.append(label)
            labelled |= own
    if kept:
        writers.write(pa.Table.from_pylist(kept), folder / LABELS, force=True)
    return len(answers), len(answers - labelled)
