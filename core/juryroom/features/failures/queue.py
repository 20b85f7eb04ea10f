"""The answers that failed, by the score sheet, and people's notes on them."""

from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd

from juryroom.domain.messages import Message
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, quoted
from juryroom.features.failures import modes
from juryroom.features.labels.labels import clean_name
from juryroom.features.ratings.table import criterion_of
from juryroom.features.review import disagreements
from juryroom.features.review.rulings import Case
from juryroom.features.scores import loading
from juryroom.features.scores.sheet import Sheet
from juryroom.files.cells import to_cell
from juryroom.frames import within
from juryroom.store import members, notes, questions, ratings
from juryroom.store.database import Database

COLUMNS = ["id", "items", "question_id", "agent", "score", "why", "notes", "modes"]
LONGEST_NOTE = 10_000

_CALL = ["question_id", "formality", "repeat", "agent"]


def faults(sheet: Sheet) -> pd.DataFrame:
    """A row for each failed `item`, lost pair or missed point, and for each call that failed by the agent's fault.

    `id` is the answer's. `high_is_bad` marks a pair's second answer, a point that costs, and a failure mode.
    """
    scale = sheet.criterion.scale
    if scale.kind == "nominal":
        raise JuryroomError(f"{sheet.criterion.name} has categories with no order, so no answer fails on it.")
    rows = sheet.rows[sheet.rows.place >= 0]
    (items, owner, shares), (low, high) = sheet.items(rows), scale.bounds
    share, costs = (items.score.to_numpy() - low) / (high - low), (shares < 0) | sheet.criterion.is_failure_mode
    bad = (np.where(costs, 1 - share, share) < 0.5) & (shares != 0)
    found = rows[["question_id", "agent", "score", "second"]].take(owner[bad]).reset_index(drop=True)
    item = sheet.verdicts.items["item"].take(items.place.to_numpy()[bad]).to_numpy()
    found = found.assign(item=item, high_is_bad=costs[bad] | found.second, cause="")
    found["point"] = items.point.to_numpy()[bad] if sheet.points else ""
    crashed = sheet.rows[(sheet.rows.place < 0) & sheet.rows.failed]
    with sheet.database.read() as tables:
        found = found.merge(notes.answers_of_items(tables, sheet.set_id), on="item")
        calls = notes.failed_calls(tables, sheet.set_id) if len(crashed) else None
    found["id"] = np.where(found.second, found.other_answer_id, found.answer_id)
    if calls is None:
        return found
    calls = calls.drop_duplicates(_CALL, keep="last").merge(crashed[[*_CALL, "score"]].drop_duplicates(_CALL), on=_CALL)
    return pd.concat([found, calls.assign(item="", point="", high_is_bad=False)], ignore_index=True)


def waiting(database: Database, set_name: str) -> set[str]:
    """The answers that wait for a blind label on any criterion. A note or a tag would give that label away."""
    with questions.reading(database, set_name) as (tables, set_id):
        names = [one.criterion.name for one in members.criteria(tables, set_id)]
    if not (items := {item for name in names for item in disagreements.kept_blind(database, Scope(set_name, name))}):
        return set()
    with database.read() as tables:
        every = notes.answers_of_items(tables, set_id)
    own = every[within(every["item"], list(items))]
    return {*own.answer_id, *own.other_answer_id.dropna()}


def counts(database: Database, scope: Scope) -> dict[str, int]:
    sheet = loading.load_any(database, scope)
    if sheet.criterion.scale.kind == "nominal":
        return {"failed": 0, "kept_blind": 0}
    ids = faults(sheet).id.drop_duplicates()
    return {"failed": len(ids), "kept_blind": int(ids.isin(waiting(database, scope.set_name)).sum())}


def failed_answers(database: Database, scope: Scope, mode: str | None) -> pd.DataFrame:
    """The worst first, but one of each question before a second of any, so that the first few are varied."""
    sheet = loading.load_any(database, scope)
    found = faults(sheet)
    found = found[~found.id.isin(waiting(database, scope.set_name))]
    with database.read() as tables:
        written, every = notes.notes(tables, sheet.set_id), modes.of_set(tables, sheet.set_id)
    if mode is not None:
        found = found[found.id.isin(modes.named(every, mode).answers)]
    items: dict[str, list[str]] = {}
    for id_, item in zip(found.id.tolist(), found["item"].tolist(), strict=True):
        items.setdefault(id_, []).extend(filter(None, [item]))
    by_person: dict[str, dict[str, str]] = {}
    for id_, annotator, note in written.itertuples(index=False, name=None):
        by_person.setdefault(id_, {})[annotator] = note
    tagged = [(one.name, set(one.answers)) for one in every]
    first = found.drop_duplicates("id").sort_values("score", kind="stable")
    first = first.iloc[np.argsort(first.groupby("question_id").cumcount().to_numpy(), kind="stable")]
    ids = first.id.tolist()
    more = {
        "items": [items[id_] for id_ in ids],
        "why": [cause or _why(sheet, len(items[id_])) for id_, cause in zip(ids, first.cause, strict=True)],
        "notes": [by_person.get(id_, {}) for id_ in ids],
        "modes": [[name for name, own in tagged if id_ in own] for id_ in ids],
    }
    lists = {name: pd.Series(cells, dtype=object) for name, cells in more.items()}
    return first.reset_index(drop=True).assign(**lists)[COLUMNS]


def _why(sheet: Sheet, count: int) -> str:
    scale = sheet.criterion.scale
    if sheet.points:
        return f"Missed {counted(count, 'point')}"
    if scale.kind == "pairwise":
        return f"Lost {counted(count, 'pair')}"
    if sheet.criterion.is_failure_mode:
        return "Shows this failure"
    return "Below the middle of the scale" if scale.graded else "Failed"


def failed_call(database: Database, scope: Scope, id_: str) -> Case:
    """A call that gave no answer has no item. This shows its question, and the cause in the answer's place."""
    with database.read() as tables:
        stored = criterion_of(tables, scope)
        found = notes.described(tables, stored.set_id, [id_])
        if found.empty or not found.cause[0]:
            raise JuryroomError(f"{scope.set_name} has no failed call {quoted(id_)}.")
        question, none = (
            questions.latest(tables, stored.set_id)[found.question_id[0]].question,
            ratings.of_items(tables, stored.id, []),
        )
    level, wording, cause = found.formality[0], found.variant[0], found.cause[0]
    said = (*replace(question, variants={level: wording}).messages(level), Message("assistant", cause, error=True))
    answers, unrated = ((found.agent[0], cause),), none.drop(columns="item")
    return Case(
        id_, stored.criterion, question, level, wording, answers, False, False, unrated, None, "", transcripts=(said,)
    )


def note(database: Database, set_name: str, id_: str, text: str, step: int | None, annotator: str) -> None:
    words, name = str(to_cell(text)).strip(), clean_name(annotator) if annotator else ""
    if step is not None and (isinstance(step, bool) or not isinstance(step, Integral) or step < 1):
        raise JuryroomError(f"A step is a whole number from 1, as `juryroom show` gives it, not {step}.")
    if len(words) > LONGEST_NOTE:
        raise JuryroomError(f"A note has at most {LONGEST_NOTE:,} characters.")
    with questions.editing(database, set_name) as (tables, set_id):
        [answer] = modes.answers_named(tables, set_id, [id_])
        notes.put_note(tables, set_id, answer, name, f"Step {step}: {words}" if step and words else words)


def written(database: Database, set_name: str) -> pd.DataFrame:
    with questions.reading(database, set_name) as (tables, set_id):
        found = notes.notes(tables, set_id)
        about = notes.described(tables, set_id, found.id.tolist())
    return about[["id", "question_id", "agent"]].merge(found, on="id")
