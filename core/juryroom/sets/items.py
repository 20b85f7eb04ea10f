"""Find or add the questions, answers and items that a rating file speaks of."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from juryroom.errors import counted, quoted, refuse_rows
from juryroom.files.cells import Cell, text_of
from juryroom.files.ratings import RatingRow, Side
from juryroom.records import ORIGINAL, Outcome, Question
from juryroom.sets.questions import free_keys
from juryroom.store import answers, members, questions
from juryroom.store.answers import Answer, Item
from juryroom.store.database import Tables


def store_items(tables: Tables, set_id: str, source: str, rows: Sequence[RatingRow]) -> tuple[list[str], list[str]]:
    """The id of each row's item, and notes for the user."""
    keys, notes = _store_questions(tables, set_id, source, rows)
    versions = questions.latest(tables, set_id)
    names = dict.fromkeys(side.agent for row in rows for side in row.sides)
    agent_ids = {name: members.named(tables, "agents", set_id, name) for name in names}
    in_slot: dict[tuple[str, str, int], list[Answer]] = defaultdict(list)
    for answer in answers.answered(tables, list(agent_ids.values())):
        in_slot[answer.variant_id, answer.agent_id, answer.repeat].append(answer)
    new: list[Answer] = []
    unclear: set[Side] = set()

    def answer_id(variant_id: str, repeat: int, side: Side) -> str:
        slot = variant_id, agent_ids[side.agent], repeat
        fitting = [
            a
            for a in in_slot[slot]
            if side.key in ("", a.key) and (side.text is None or _alike(side.text, a.outcome.text))
        ]
        if side.text is None and len(fitting) > 1:
            unclear.add(side)
        if not fitting:
            fitting = [Answer(*slot, Outcome("cut off" if side.cut_off else "answered", side.text or ""), side.key)]
            in_slot[slot] += fitting
            new.extend(fitting)
        return fitting[0].id

    @cache
    def item(key: str, level: str, repeat: int, sides: tuple[Side, ...], pair_key: str) -> Item:
        version = versions[key]
        variant_id = version.question.variant_id(level)
        first, *second = (answer_id(variant_id, repeat, side) for side in sides)
        return Item(version.id, variant_id, version.question.basis, first, next(iter(second), None), pair_key)

    items = [item(key, r.level, r.repeat, r.sides, r.pair_key) for key, r in zip(keys, rows, strict=True)]
    refuse_rows(source, [f"{side.agent} has several answers to one question; add an answer column" for side in unclear])
    answers.add_answers(tables, set_id, new)
    answers.add_items(tables, set_id, {item.id: item for item in items}.values())
    paired = any(row.pair_key for row in rows)
    if doubled := {
        (a.variant_id, a.agent_id, a.repeat)
        for a in new
        if not a.key and not paired and len(in_slot[a.variant_id, a.agent_id, a.repeat]) > 1
    }:
        notes.append(
            f"In {counted(len(doubled), 'case')} one agent has several different answers to one question. "
            "Each is its own item, so raters are compared only where their answer texts are the same."
        )
    return [item.id for item in items], notes


def _store_questions(
    tables: Tables, set_id: str, source: str, rows: Sequence[RatingRow]
) -> tuple[list[str], list[str]]:
    """Each row's question key. A rating file adds questions and variants, but never edits one."""
    stored = questions.latest(tables, set_id)
    known = {key: version.question for key, version in stored.items()}
    by_text: dict[str, list[str]] = defaultdict(list)
    for key, version in stored.items():
        if not version.archived:
            by_text[_plain(version.question.text)].append(key)
    fresh = free_keys({row.question_key for row in rows} | stored.keys())
    keys = []
    problems: dict[str, str] = {}
    for row in rows:
        twins = [row.question_key] if row.question_key else by_text[_plain(row.question["text"])]
        if not twins:
            twins.append(next(fresh))
        key = twins[0]
        keys.append(key)
        question = known.get(key) or Question(key, "")
        if key not in stored:
            question = replace(question, **{k: v for k, v in row.question.items() if not getattr(question, k)})
        if row.level != ORIGINAL and row.variant and row.level not in question.variants:
            question = replace(question, variants={**question.variants, row.level: row.variant})
        known[key] = question
        if len(twins) > 1:
            problems.setdefault(key, f"row {row.number}: the set has this question twice; add a question_id column")
        elif key in stored and stored[key].archived:
            problems.setdefault(key, f"row {row.number}: question {quoted(key)} is archived; import it again first")
        elif clash := _clash(question, row):
            where = "in the set" if key in stored else "in an earlier row"
            problems.setdefault(key, f"row {row.number}: question {quoted(key)} has {clash} {where}")
    refuse_rows(source, list(problems.values()))
    added, _ = questions.put(tables, set_id, (known[key] for key in dict.fromkeys(keys)))
    notes = [f"Added {counted(added, 'question')} to the set."] if added else []
    if blank := sum(not known[key].text for key in set(keys)):
        notes.append(f"The file gives no text for {counted(blank, 'question')}, so Review cannot show it.")
    return keys, notes


def _clash(question: Question, row: RatingRow) -> str | None:
    given: Mapping[str, Cell] = row.question
    for field, words in {
        "text": "another text",
        "references": "other references",
        "choices": "other choices",
        "context": "another context",
    }.items():
        if given.get(field) and not _alike(given[field], getattr(question, field)):
            return words
    if row.level not in question.wordings:
        return f"no {row.level} variant in this row or"
    if row.level != ORIGINAL and row.variant and not _alike(row.variant, question.variants[row.level]):
        return f"another {row.level} variant"
    return None


def _plain(cell: Cell) -> str:
    """Spreadsheets and web pages change spacing and the coding of accents; it is the same text still."""
    return " ".join(unicodedata.normalize("NFC", text_of(cell)).split())


def _alike(one: Cell, other: Cell) -> bool:
    return one == other or _plain(one) == _plain(other)
