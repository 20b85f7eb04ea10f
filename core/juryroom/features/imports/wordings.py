"""Find or add the questions that a file of answers or ratings speaks of. Such a file never rewords one."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from juryroom.domain.records import ORIGINAL, Question
from juryroom.errors import counted, listed, quoted
from juryroom.features.sets import levels
from juryroom.features.sets.questions import free_keys
from juryroom.files import keys as answer_keys
from juryroom.files import transcripts
from juryroom.files.cells import Cell, plain, text_of
from juryroom.files.columns import Column, Rows, first_rows, groups
from juryroom.files.items import Items
from juryroom.files.points import RATED_POINTS
from juryroom.store import questions
from juryroom.store.database import Tables
from juryroom.store.questions import Version

_COMPARED = {
    "text": "another text",
    "references": "other references",
    "choices": "other choices",
    "context": "another context",
    "turns": "other turns",
    "reference_material": "other reference material",
    "conversation": "another conversation",
}
# A stored question that lacks one of these takes it from the file. Its answers and ratings hold without them.
_ADDED = ("checklist", "conversation")


class Wordings(NamedTuple):
    """For each row. `questions` is empty unless the file has transcripts, passages or points, which need them."""

    question_id: Column[str]
    variant_id: Column[str]
    basis: Column[str]
    questions: Column[Question]


def store_wordings(tables: Tables, set_id: str, items: Items) -> tuple[Wordings, list[str]]:
    """And notes for the user."""
    stored, asked = questions.latest(tables, set_id), items.question
    codes = groups(items.level, items.variant, *(part for part in vars(asked).values() if isinstance(part, Column)))
    rows = first_rows(codes)
    needed = any(items.point.values) or any(
        own is not None for own in (*items.first.said.values, *items.second.said.values)
    )
    if _all_new(items, len(rows), stored):
        fields = asked.at(rows)
        ids = questions.add_new(tables, set_id, len(stored), fields)
        whole = Column(asked.questions(rows) if needed else [], codes)
        notes = list(_notes(len(rows), fields["text"].count(""), items))
        return Wordings(Column(ids[0], codes), Column(ids[1], codes), Column(ids[2], codes), whole), notes

    keys, merged = _merge(items, rows, stored)
    notes = levels.admit(tables, set_id, [level for level in items.level.values if level != ORIGINAL])
    if hidden := [key for key in merged if key in stored and merged[key].private > stored[key].question.private]:
        notes.append(f"Made private, as the file says: {listed(hidden)}.")
    for field in _ADDED:
        given = [
            key
            for key in merged
            if key in stored and getattr(merged[key], field) != getattr(stored[key].question, field)
        ]
        notes += [f"Took the {field} of {counted(len(given), 'stored question')} from the file."] if given else []
    added, _ = questions.put(tables, set_id, stored, merged.values())
    notes += _notes(added, sum(not question.text for question in merged.values()), items)
    versions = zip(map(stored.__getitem__, keys), items.level.at(rows), strict=True)
    found = zip(*((version.id, version.variant_id(level), version.basis) for version, level in versions), strict=True)
    question_id, variant_id, basis = (Column(keys, codes).replaced(own) for own in found)
    return Wordings(question_id, variant_id, basis, Column([stored[key].question for key in keys], codes)), notes


def _all_new(items: Items, wordings: int, stored: Mapping[str, Version]) -> bool:
    """Whether each wording is the original of a question with a new id, so that there is nothing to merge."""
    keys = items.question.key.values
    return len(keys) == wordings and all(keys) and items.level.values == [ORIGINAL] and stored.keys().isdisjoint(keys)


def _notes(added: int, without_text: int, items: Items) -> Iterator[str]:
    if added:
        yield f"Added {counted(added, 'question')} to the set."
    if without_text and any(own and own.transcript for own in items.first.said.values):
        yield (
            f"No opening is fixed for {counted(without_text, 'question')}, as where the user is simulated. Each answer "
            "holds its whole conversation, so these can be reviewed and judged, but not put to another agent."
        )
    elif without_text:
        yield f"The file gives no text for {counted(without_text, 'question')}, so Review cannot show it."


def _merge(items: Items, rows: Rows, stored: Mapping[str, Version]) -> tuple[list[str], dict[str, Question]]:
    """The key of each of these rows, and under each key the stored question with what the rows add to it."""
    asked, given = items.question.questions(rows), items.question.given
    keys: list[str] = []
    merged: dict[str, Question] = {}
    causes: dict[str, tuple[int, str]] = {}
    each = zip(rows, asked, _matches(asked, given, stored), items.level.at(rows), items.variant.at(rows), strict=True)
    for row, own, (key, *twins), level, variant in each:
        keys.append(key)
        seen = merged.get(key) or (stored[key].question if key in stored else None)
        if seen and key in stored:
            own = _as_asked(own, seen, level, items.first.said[row])
        if seen and seen.checklist and RATED_POINTS in given:
            own = replace(own, checklist=())
        question = seen or (own if own.key else replace(own, key=key))
        if seen and (
            fields := [name for name in given if name != RATED_POINTS and (key not in stored or name in _ADDED)]
        ):
            question = replace(seen, **{name: getattr(own, name) for name in fields if not getattr(seen, name)})
        if level != ORIGINAL and variant and level not in question.variants:
            question = replace(question, variants={**question.variants, level: variant})
        merged[key] = replace(question, private=True) if own.private else question
        if twins:
            causes.setdefault(key, (row, ": the set has this question twice; add a question_id column"))
        elif key in stored and stored[key].archived:
            causes.setdefault(key, (row, f": question {quoted(key)} is archived; restore it first"))
        elif (seen or level != ORIGINAL) and (clash := _clash(question, own, level, variant)):
            where = "in the set" if key in stored else "in an earlier row"
            causes.setdefault(key, (row, f": question {quoted(key)} has {clash} {where}"))
    problems = items.problems()
    for row, cause in causes.values():
        problems.add(row, cause)
    problems.refuse()
    return keys, merged


def _as_asked(own: Question, stored: Question, level: str, said: transcripts.Said | None) -> Question:
    """A transcript opens with the question as the agent got it: with its context, or inside a prompt of its own."""
    known = level in stored.wordings
    if known and said and said.transcript and transcripts.asks(said.transcript, stored, level):
        return replace(own, text="", history=())
    return own


def _matches(asked: list[Question], given: Collection[str], stored: Mapping[str, Version]) -> Iterator[list[str]]:
    """The keys that each may mean. One without an id is known by its text, and by its history, context and choices."""
    fresh = free_keys({question.key for question in asked} | stored.keys())
    details = [field for field in ("context", "choices", "turns") if field in given]
    by_text: dict[tuple[str, ...], list[str]] = defaultdict(list)

    def signatures(question: Question) -> tuple[tuple[str, ...], tuple[str, ...]]:
        text, more = plain(question.text), [plain(text_of(getattr(question, field))) for field in details]
        if "history" in given:
            # The same words after other turns are another question. A system prompt may be the agent's own.
            text = "\n".join([*(plain(one.text) for one in transcripts.without_system(question.history)), text])
            more.append(plain(" ".join(one.text for one in transcripts.system_prompt(question.history))))
        return (text,), (text, *more)

    if not all(question.key for question in asked):
        for key, version in stored.items():
            for signature in () if version.archived else set(signatures(version.question)):
                by_text[signature].append(key)
            if "history" in given and not version.archived and (version.question.context or version.question.choices):
                by_text[plain(version.question.prompt()),].append(key)
    for question in asked:
        if question.key:
            yield [question.key]
            continue
        text, whole = signatures(question)
        found = (by_text[whole] or by_text[(*text, *[""] * len(whole[1:]))]) if any(whole[1:]) else by_text[text]
        if not found:
            found = [next(fresh)]
            for signature in {text, whole}:
                by_text[signature] += found
        yield found


def _clash(question: Question, own: Question, level: str, variant: str) -> str | None:
    """How a row's `own` question contradicts the known one."""
    for field, words in _COMPARED.items():
        differs = getattr(own, field) and not _alike(getattr(own, field), getattr(question, field))
        if differs and not (field == "references" and _alike(_named(question, own), _named(question, question))):
            return words
    if own.history and not transcripts.alike(own.history, question.history):
        return "another history"
    if own.checklist and _weights(own) != _weights(question):
        return "another checklist"
    if level == ORIGINAL:
        return None
    if level not in question.variants:
        return f"no {level} variant in this row or"
    return f"another {level} variant" if variant and not _alike(variant, question.variants[level]) else None


def _weights(question: Question) -> dict[str, float]:
    return {plain(point.text): point.weight for point in question.checklist}


def _named(question: Question, given: Question) -> tuple[str, ...]:
    """One file gives a choice's letter, and another its text."""
    return tuple(answer_keys.named(question.choices, reference) for reference in given.references)


def _alike(one: Cell, other: Cell) -> bool:
    return one == other or plain(text_of(one)) == plain(text_of(other))
