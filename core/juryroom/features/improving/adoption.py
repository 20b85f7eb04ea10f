"""Make an attempt's candidate a saved judge.

Its trial verdicts stay out of the set. A judge's newest version holds its vote, so one that had rated only the
labelled items would make the corrected scores measure one judge's errors and correct another's verdicts.
"""

import re
from dataclasses import replace
from itertools import count
from pathlib import Path

from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError
from juryroom.features.definitions import saved
from juryroom.features.improving import control, material
from juryroom.features.runs.plan import Plan
from juryroom.features.runs.settings import Settings
from juryroom.store import draws, improvements, questions, runs
from juryroom.store.database import Database


def adopt(database: Database, number: int, name: str | None) -> None:
    with database.read() as tables:
        attempt = improvements.numbered(tables, number)
    if not attempt.get("instructions"):
        raise JuryroomError(f"Attempt {number} has no new version to adopt.")
    found = material.load(database, attempt["set"], attempt["criterion"], attempt["judge"])
    with database.write() as tables:
        if adopted := improvements.numbered(tables, number).get("saved_as"):
            raise JuryroomError(f"Attempt {number} is already adopted, as {adopted}.")
        if control.job_of(database, number).is_active(tables):
            raise JuryroomError(f"Attempt {number} is under way. Wait for it, or stop it.")
        own, taken = found.spec.name if found.spec.model else "", saved.SavedModels(tables).newest
        if name is not None and fold(name) != fold(own) and fold(name) in taken:
            raise JuryroomError(f"{taken[fold(name)].name} is another saved judge or agent. Choose another name.")
        name = name if name is not None else own or _free_name(found.spec.source, set(taken))
        definition = found.definition | {"instructions": attempt["instructions"]}
        version = saved.save(tables, "judge", name, definition, Path.cwd())
        [spec] = saved.SavedModels(tables).resolve(name, "judge")
        draws.add_tuned(tables, spec.name, sorted({*attempt["learnt"], *found.tuning}))

        before, now = Plan.from_json(found.run["plan"]), questions.current(tables, found.set_id)
        keys = {version.question.key for version in questions.by_id(tables, before.question_ids)}
        ids = tuple(version.id for version in now if version.question.key in keys)
        plan = replace(before, question_ids=ids, judges=(spec,), criteria=(found.criterion,))
        settings = replace(Settings.of(found.run), only_failed=False)
        run = runs.add(tables, found.set_id, plan.to_json(), settings.concurrency)
        settings.store(tables, runs.numbered(tables, run)["id"])
        improvements.add(tables, attempt, "adopted", {"saved_as": spec.name, "version": version, "run": run})


def _free_name(model: str, taken: set[str]) -> str:
    stem = re.sub(r"[^\w.+-]+", "-", re.split(r"[/\\]", model)[-1]).lstrip(".+-")[:40] or "judge"
    names = (f"{stem} improved {n}" if n > 1 else f"{stem} improved" for n in count(1))
    return next(name for name in names if fold(name) not in taken)
