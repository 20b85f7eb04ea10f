"""Where each question stands at each formality level, and the decisions that a person takes on that."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import pandas as pd

from juryroom.domain.records import LEVELS, NEXT_TURN, ORIGINAL, Level, Question
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed, quoted, refuse_rows
from juryroom.features.sets.questions import known
from juryroom.features.sets.turns import split_turns, turn_problem
from juryroom.features.variants.checks import Finding, check
from juryroom.files.cells import text_of, to_cell
from juryroom.frames import records
from juryroom.models.embedded.catalog import REWRITER
from juryroom.store import drafts, questions
from juryroom.store.database import Database, Tables
from juryroom.store.drafts import Draft, Entailment

UNCHECKED = "Entailment is not checked yet."
OWN_LEVEL = "The built-in model seldom follows a level of your own, and no check can tell. A served model may."

# A short turn, such as "Why?", may well stay as it is at every level.
_OF_THE_WHOLE = ("copy", "register")
_COLUMNS = ["id", "level", "state", "checks", "findings", "question", "text", "author"]


@dataclass(frozen=True)
class Slot:
    """`state` is missing, draft, accepted, rejected or failed.

    `text` is the variant or the draft, with all the user's turns, or the cause of a failure. `author` is the model that
    wrote it, if any.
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

    @property
    def original(self) -> str:
        return self.question.wordings[ORIGINAL]

    @property
    def compared(self) -> list[tuple[str, str]]:
        """Each turn that the wording changes, before and after. All of them if it changes none."""
        pairs = list(zip(self.question.user_turns(), self.text.split(NEXT_TURN), strict=False))
        return [(old, new) for old, new in pairs if old != new] or pairs


def read(tables: Tables, set_id: str, ids: Collection[str] | None, names: Collection[str] | None) -> list[Slot]:
    """For the current questions with these ids that have a text, at the levels with these names. None means all."""
    levels = questions.levels(tables, set_id)
    if names is not None:
        wanted = {_level(levels, name).name for name in ([names] if isinstance(names, str) else names)}
        levels = [level for level in levels if level.name in wanted]
    stored = questions.latest(tables, set_id)
    proposed = drafts.of_set(tables, set_id)
    return [
        _slot(version.question, level, proposed.get((version.question.key, level.key), []))
        for version in (stored.values() if ids is None else known(stored, ids))
        if not version.archived and version.question.text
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
            pairs = {pair: drafts.pair_id(*pair) for pair in slot.compared}
            shares = {pair: entailments.get(id_) for pair, id_ in pairs.items()}
            if check_accepted or slot.state != "accepted":
                findings = _turn_by_turn(slot, question, shares)
                if slot.state == "draft" and slot.author == REWRITER and slot.level.name not in LEVELS:
                    findings.append(OWN_LEVEL)
                result = "flagged" if findings else "passed" if all(shares.values()) else "incomplete"
            if not all(shares.values()):
                tried = all(id_ in entailments for id_ in pairs.values())
                findings.append("It is too long to check for entailment." if tried else UNCHECKED)
        text = slot.text if slot.has_wording else ""
        rows.append((question.key, slot.level.name, slot.state, result, findings, slot.original, text, slot.author))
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
            key, level, text = row["id"], _level(levels, row["level"]), _wording(row["text"])
            question = edited.get(key, stored[key].question)
            slot = _slot(question, level, proposed.get((key, level.key), []))
            if problem := _problem(slot, row, text, state, archived=stored[key].archived):
                problems.append(f"{key}, {level.name}: {problem}")
            elif (slot.state, slot.text) != (state, text):
                others = {name: own for name, own in question.variants.items() if name != level.name}
                edited[key] = replace(question, variants=others | ({level.name: text} if state == "accepted" else {}))
                author = slot.author if text == slot.text else ""
                decided.append(Draft(key, level.key, slot.original, state, text, author))
        refuse_rows("The list of variants", problems)
        questions.put(tables, set_id, stored, edited.values())
        drafts.add(tables, set_id, decided)
    return len(decided)


def _wording(given: object) -> str:
    return NEXT_TURN.join(split_turns(text_of(to_cell(given))))


def _turn_by_turn(slot: Slot, question: Question, shares: Mapping[tuple[str, str], Entailment]) -> list[str]:
    """What the checks find. `question` has the variants to compare with."""

    def check_one(old: str, new: str, beside: Mapping[str, str], entailment: Entailment) -> tuple[Finding, ...]:
        asked = old, question.references, question.choices, tuple(beside.items())
        return _findings(*asked, slot.level.name, new, entailment)

    if len(turns := question.user_turns()) == 1:
        [entailment] = shares.values()
        return [one.detail for one in check_one(turns[0], slot.text, question.variants, entailment)]
    found = []
    for number, (old, new) in enumerate(zip(turns, slot.text.split(NEXT_TURN), strict=False), start=1):
        if old != new:
            own = check_one(old, new, {}, shares[old, new])
            found += [f"Turn {number}: {one.detail}" for one in own if one.check not in _OF_THE_WHOLE]
    beside = {level: "\n".join(question.user_turns(level)) for level in question.variants}
    whole = check_one("\n".join(turns), slot.text.replace(NEXT_TURN, "\n"), beside, None)
    return found + [one.detail for one in whole if one.check in _OF_THE_WHOLE]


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
) -> tuple[Finding, ...]:
    question = Question("", original, references, choices, variants=dict(beside))
    return tuple(check(question, level, text, entailment))


def _problem(slot: Slot, row: dict[str, object], text: str, state: str, *, archived: bool) -> str | None:
    if archived:
        return "the question is archived"
    if not text:
        return "there is no text"
    if not slot.question.text:
        return "the question has no text to reword"
    if row.get("question", slot.original) != slot.original:
        return "the question has changed since this was read"
    if state == "accepted":
        return turn_problem(slot.question, text)
    return "that is not its wording now" if text != slot.text else None


def _slot(question: Question, level: Level, proposed: Sequence[Draft]) -> Slot:
    # What was proposed for an earlier text of the question says nothing of this one.
    original = question.wordings[ORIGINAL]
    own = [draft for draft in proposed if draft.original == original]
    attempts = sum(draft.state in ("draft", "failed") for draft in own)
    if question.variants.get(level.name):
        accepted = NEXT_TURN.join(question.user_turns(level.name))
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
