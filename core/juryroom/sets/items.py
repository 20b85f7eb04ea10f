"""Find or add the questions, answers and items that a rating file speaks of."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from juryroom.errors import JuryroomError, counted, listed, quoted, refuse_rows
from juryroom.files.cells import Cell, text_of
from juryroom.files.ratings import UNNAMED_AGENT, RatingRow, Side
from juryroom.records import ORIGINAL, Outcome, Question
from juryroom.scales import fold
from juryroom.sets.questions import free_keys
from juryroom.store import answers, members, questions
from juryroom.store.answers import Answer, Item
from juryroom.store.database import Tables


def store_items(
    tables: Tables, set_id: str, source: str, rows: Sequence[RatingRow]
) -> tuple[list[tuple[str, bool]], list[str]]:
    """For each row, its item's id and whether it names a pair the other way round; and notes for the user."""
    keys, notes = _store_questions(tables, set_id, source, rows)
    versions = questions.latest(tables, set_id)
    found = _Answers(tables, set_id)
    stored = answers.item_ids(tables, set_id)
    new: dict[str, Item] = {}

    @cache
    def place(key: str, level: str, repeat: int, sides: tuple[Side, ...], pair_key: str) -> tuple[str, bool]:
        version = versions[key]
        variant_id = version.question.variant_id(level)
        first, *second = (found.id_of(variant_id, repeat, side) for side in sides)
        item = Item(version.id, variant_id, version.question.basis, first, next(iter(second), None), pair_key)
        if second and second != [first]:
            mirror = replace(item, answer_id=second[0], other_answer_id=first).id
            if mirror in stored or mirror in new:
                return mirror, True
        new[item.id] = item
        return item.id, False

    places = []
    problems: dict[str, str] = {}
    for key, row in zip(keys, rows, strict=True):
        try:
            places.append(place(key, row.level, row.repeat, row.sides, row.pair_key))
        except JuryroomError as problem:
            problems.setdefault(str(problem), f"row {row.number}: {problem}")
    refuse_rows(source, list(problems.values()))
    answers.add_answers(tables, set_id, found.new)
    answers.add_items(tables, set_id, new.values())
    return places, notes + found.notes(told_apart=any(row.pair_key for row in rows))


class _Answers:
    """Finds the stored answer that a row means, or adds one."""

    def __init__(self, tables: Tables, set_id: str) -> None:
        self._tables, self._set_id = tables, set_id
        self._earlier = {agent["id"]: agent["name"] for agent in members.every(tables, "agents", set_id)}
        self._agent_ids = {fold(name): agent_id for agent_id, name in self._earlier.items()}
        self._added_agents: list[str] = []
        self._given: dict[tuple[str, int], list[Answer]] = defaultdict(list)
        stored = answers.answered(tables, list(self._earlier))
        for answer in stored:
            self._given[answer.variant_id, answer.repeat].append(answer)
        self._has_texts = any(answer.outcome.text for answer in stored)
        self.new: list[Answer] = []

    def id_of(self, variant_id: str, repeat: int, side: Side) -> str:
        agent_id = self._agent_ids.get(fold(side.agent))
        fitting = [
            answer
            for answer in self._given[variant_id, repeat]
            if (answer.agent_id == agent_id or side.agent == UNNAMED_AGENT)
            and side.key in ("", answer.key)
            and (side.text is None or _alike(side.text, answer.outcome.text))
        ]
        fitting = [answer for answer in fitting if answer.agent_id == agent_id] or fitting
        if len({answer.agent_id for answer in fitting}) > 1:
            raise JuryroomError(f"several agents answered; add an agent column ({listed(self._earlier.values())})")
        if side.text is None and len(fitting) > 1:
            raise JuryroomError(f"{side.agent} has several answers to this question; add an answer column")
        if fitting:
            return fitting[0].id
        if side.text is None and self._has_texts:
            raise JuryroomError(
                f"the set has no such answer by {side.agent}. Add an answer column, or check the question and "
                f"the agent ({listed(self._earlier.values())})"
            )
        if agent_id is None:
            agent_id = self._agent_ids[fold(side.agent)] = members.named(
                self._tables, "agents", self._set_id, side.agent
            )
            self._added_agents.append(side.agent)
        answer = Answer(
            variant_id, agent_id, repeat, Outcome("cut off" if side.cut_off else "answered", side.text or ""), side.key
        )
        self._given[variant_id, repeat].append(answer)
        self.new.append(answer)
        return answer.id

    def notes(self, *, told_apart: bool) -> list[str]:
        notes = []
        if self._earlier and self._added_agents:
            notes.append(
                f"Added as new agents: {listed(self._added_agents)}. The set had {listed(self._earlier.values())}."
            )
        counts = Counter((a.variant_id, a.repeat, a.agent_id) for given in self._given.values() for a in given)
        slots = {(a.variant_id, a.repeat, a.agent_id) for a in self.new if not a.key and not told_apart}
        if doubled := sum(counts[slot] > 1 for slot in slots):
            notes.append(
                f"In {counted(doubled, 'case')} one agent has several different answers to one question. "
                "Each is its own item, so raters are compared only where their answer texts are the same."
            )
        return notes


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
