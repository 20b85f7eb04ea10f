"""Where each question stands at each formality level, and the decisions that a person takes on that."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import pandas as pd

from juryroom.domain.records import LEVELS, Level, Question
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed, quoted, refuse_rows
from juryroom.features.sets.questions import known
from juryroom.features.variants.checks import check
from juryroom.files.cells import text_of, to_cell
from juryroom.frames import records
from juryroom.models.embedded.catalog import REWRITER
from juryroom.store import drafts, questions
from juryroom.store.database import Database, Tables
from juryroom.store.drafts import Draft, Entailment

UNCHECKED = "Entailment is not checked yet."
OWN_LEVEL = "The built-in model seldom follows a level of your own, and no check can tell. A served model may."

_COLUMNS = ["id", "level", "state", "checks", "findings", "question", "text", "author"]


@dataclass(frozen=True)
class Slot:
    """`state` is missing, draft, accepted, rejected or failed.

    `text` is the variant or the draft, or the cause of a failure. `author` is the model that wrote it, if any.
    """

    question: Question
    level: Level
    state: str
    text: str = ""
    author: str = ""
    attempts: int = 0

    @property
    def has_wording(self) -> bool:
        return self.state in ("draft", "accepted", "rejected")


def read(tables: Tables, set_id: str, ids: Collection[str] | None, names: Collection[str] | None) -> list[Slot]:
    """For the current questions with these ids, at the levels with these names. None means all."""
    levels = questions.levels(tables, set_id)
    if names is not None:
        wanted = {_level(levels, name).name for name in ([names] if isinstance(names, str) else names)}
        levels = [level for level in levels if level.name in wanted]
    stored = questions.latest(tables, set_id)
    proposed = drafts.of_set(tables, set_id)
    return [
        _slot(version.question, level, proposed.get((version.question.key, level.key), []))
        for version in (stored.values() if ids is None else known(stored, ids))
        if not version.archived
        for level in levels
    ]


def overview(
    database: Database, set_name: str, ids: Collection[str] | None, levels: Collection[str] | None, check_accepted: bool
) -> pd.DataFrame:
    with questions.reading(database, set_name) as (tables, set_id):
        # Every level is read, because a draft is compared with those beside it.
        slots = read(tables, set_id, ids, None)
        every = questions.levels(tables, set_id)
        entailments = drafts.entailments(tables, set_id)
    shown = {level.name for level in every} if levels is None else {_level(every, name).name for name in levels}
    rows = []
    for slot, question in _with_neighbours(slots):
        if slot.level.name not in shown:
            continue
        result, findings = None, [slot.text] if slot.state == "failed" else []
        if slot.has_wording:
            pair = drafts.pair_id(question.text, slot.text)
            if check_accepted or slot.state != "accepted":
                asked = question.text, question.references, question.choices, tuple(question.variants.items())
                findings = list(_findings(*asked, slot.level.name, slot.text, entailments.get(pair)))
                if slot.state == "draft" and slot.author == REWRITER and slot.level.name not in LEVELS:
                    findings.append(OWN_LEVEL)
                result = "flagged" if findings else "passed" if entailments.get(pair) else "incomplete"
            if not entailments.get(pair):
                findings.append("It is too long to check for entailment." if pair in entailments else UNCHECKED)
        text = slot.text if slot.has_wording else ""
        rows.append((question.key, slot.level.name, slot.state, result, findings, question.text, text, slot.author))
    return pd.DataFrame(rows, columns=_COLUMNS)


def decide(database: Database, rows: pd.DataFrame, set_name: str, state: str) -> int:
    """Accept each row's text as its question's variant, or reject it. Returns how many that changed."""
    if missing := [name for name in ("id", "level", "text") if name not in rows and len(rows)]:
        raise JuryroomError(f"The rows need the columns id, level and text; they lack {listed(missing)}.")
    with questions.editing(database, set_name) as (tables, set_id):
        levels = questions.levels(tables, set_id)
        stored = questions.latest(tables, set_id)
        known(stored, list(rows.get("id", ())))
        proposed = drafts.of_set(tables, set_id)
        edited: dict[str, Question] = {}
        decided, problems = [], []
        for row in records(rows):
            key, level, text = row["id"], _level(levels, row["level"]), text_of(to_cell(row["text"]))
            question = edited.get(key, stored[key].question)
            slot = _slot(question, level, proposed.get((key, level.key), []))
            if problem := _problem(slot, row, text, state, archived=stored[key].archived):
                problems.append(f"{key}, {level.name}: {problem}")
            elif (slot.state, slot.text) != (state, text):
                others = {name: own for name, own in question.variants.items() if name != level.name}
                edited[key] = replace(question, variants=others | ({level.name: text} if state == "accepted" else {}))
                author = slot.author if text == slot.text else ""
                decided.append(Draft(key, level.key, question.text, state, text, author))
        refuse_rows("The list of variants", problems)
        questions.put(tables, set_id, stored, edited.values())
        drafts.add(tables, set_id, decided)
    return len(decided)


# Each decision draws the page again, and changes only one question.
@lru_cache(maxsize=50_000)
def _findings(
    original: str,
    references: tuple[str, ...],
    choices: tuple[str, ...],
    beside: tuple[tuple[str, str], ...],
    level: str,
    text: str,
    entailment: Entailment,
) -> tuple[str, ...]:
    question = Question("", original, references, choices, variants=dict(beside))
    return tuple(found.detail for found in check(question, level, text, entailment))


def _problem(slot: Slot, row: dict[str, object], text: str, state: str, *, archived: bool) -> str | None:
    if archived:
        return "the question is archived"
    if not text:
        return "there is no text"
    if row.get("question", slot.question.text) != slot.question.text:
        return "the question has changed since this was read"
    return "that is not its wording now" if state == "rejected" and text != slot.text else None


def _slot(question: Question, level: Level, proposed: Sequence[Draft]) -> Slot:
    # What was proposed for an earlier text of the question says nothing of this one.
    own = [draft for draft in proposed if draft.original == question.text]
    attempts = sum(draft.state in ("draft", "failed") for draft in own)
    if accepted := question.variants.get(level.name):
        author = next((draft.author for draft in reversed(proposed) if draft.text == accepted), "")
        return Slot(question, level, "accepted", accepted, author, attempts)
    if not own or own[-1].state == "accepted":
        return Slot(question, level, "missing", attempts=attempts)
    return Slot(question, level, own[-1].state, own[-1].text, own[-1].author, attempts)


def _with_neighbours(slots: Sequence[Slot]) -> Iterator[tuple[Slot, Question]]:
    """Each slot with its question as it would be if the drafts at the levels before it were accepted."""
    question = None
    for slot in slots:
        if question is None or question.key != slot.question.key:
            question = slot.question
        yield slot, question
        if slot.state == "draft":
            question = replace(question, variants={**question.variants, slot.level.name: slot.text})


def _level(levels: Sequence[Level], name: object) -> Level:
    for level in levels:
        if level.name == fold(str(name)):
            return level
    raise JuryroomError(f"The set has no level {quoted(str(name))}. It has: {listed(level.name for level in levels)}.")
