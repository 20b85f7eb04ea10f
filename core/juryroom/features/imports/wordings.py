"""Find or add the questions that a file of answers or ratings speaks of. Such a file never rewords one."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from juryroom.domain.records import ORIGINAL, Question
from juryroom.errors import counted, listed, quoted
from juryroom.features.sets import levels
from juryroom.features.sets.questions import free_keys
from juryroom.files import keys as answer_keys
from juryroom.files.cells import Cell, text_of
from juryroom.files.columns import Column
from juryroom.files.items import Asked, Items
from juryroom.store import questions
from juryroom.store.database import Tables

_COMPARED = {
    "text": "another text",
    "references": "other references",
    "choices": "other choices",
    "context": "another context",
}


class Wording(NamedTuple):
    question_id: str
    variant_id: str
    basis: str


def store_wordings(tables: Tables, set_id: str, items: Items) -> tuple[Column[Wording], list[str]]:
    """Each row's wording, and notes for the user."""
    stored = questions.latest(tables, set_id)
    known = {key: version.question for key, version in stored.items()}
    fresh = free_keys({asked.key for asked in items.asked.values} | stored.keys())
    # Without an id, a question is known by its text; and by its context and choices too, where a row gives them.
    telling = [field for field in ("context", "choices") if field in items.fields]
    by_text: dict[tuple[str, ...], list[str]] = defaultdict(list)

    def look(fields: Mapping[str, Any]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        text = plain(fields["text"])
        return (text,), (text, *(plain(text_of(fields[field])) for field in telling))

    if not all(asked.key for asked in items.asked.values):
        for key, version in stored.items():
            for sign in () if version.archived else set(look(vars(version.question))):
                by_text[sign].append(key)

    def twins_of(given: Mapping[str, Any]) -> list[str]:
        text, whole = look(given)
        found = (by_text[whole] or by_text[(*text, *[""] * len(telling))]) if any(whole[1:]) else by_text[text]
        if not found:
            found = [next(fresh)]
            for sign in {text, whole}:
                by_text[sign] += found
        return found

    keys = []
    causes: dict[str, tuple[int, str]] = {}
    for row, asked in items.asked.distinct():
        given = dict(zip(items.fields, asked.values, strict=True))
        twins = [asked.key] if asked.key else twins_of(given)
        keys.append(key := twins[0])
        seen = known.get(key)
        question = seen or Question(key, **given)
        if seen and key not in stored:
            question = replace(
                question, **{name: value for name, value in given.items() if not getattr(question, name)}
            )
        if asked.level != ORIGINAL and asked.variant and asked.level not in question.variants:
            question = replace(question, variants={**question.variants, asked.level: asked.variant})
        known[key] = replace(question, private=True) if given.get("private") else question
        if len(twins) > 1:
            causes.setdefault(key, (row, ": the set has this question twice; add a question_id column"))
        elif key in stored and stored[key].archived:
            causes.setdefault(key, (row, f": question {quoted(key)} is archived; restore it first"))
        elif (seen or asked.level != ORIGINAL) and (clash := _clash(question, asked, given)):
            where = "in the set" if key in stored else "in an earlier row"
            causes.setdefault(key, (row, f": question {quoted(key)} has {clash} {where}"))
    problems = items.problems()
    for row, cause in causes.values():
        problems.add(row, cause)
    problems.refuse()

    used = list(dict.fromkeys(asked.level for asked in items.asked.values if asked.level != ORIGINAL))
    notes = levels.admit(tables, set_id, used, set(used), empty=False)
    if hidden := [
        key for key in dict.fromkeys(keys) if key in stored and known[key].private > stored[key].question.private
    ]:
        notes.append(f"Made private, as the file says: {listed(hidden)}.")
    added, _ = questions.put(tables, set_id, stored, (known[key] for key in dict.fromkeys(keys)))
    notes += [f"Added {counted(added, 'question')} to the set."] if added else []
    if blank := sum(not known[key].text for key in set(keys)):
        notes.append(f"The file gives no text for {counted(blank, 'question')}, so Review cannot show it.")
    found = [
        Wording(version.id, version.variant_id(asked.level), version.basis)
        for version, asked in zip(map(stored.__getitem__, keys), items.asked.values, strict=True)
    ]
    return items.asked.replaced(found), notes


def plain(text: str) -> str:
    """Spreadsheets and web pages change spacing and the coding of accents; it is the same text still."""
    composed = unicodedata.normalize("NFC", text)
    return composed.strip() if composed.isprintable() and "  " not in composed else " ".join(composed.split())


def _clash(question: Question, asked: Asked, given: Mapping[str, Any]) -> str | None:
    for field, words in _COMPARED.items():
        if given.get(field) and not _alike(given[field], getattr(question, field)):
            if field == "references" and _alike(_named(question, given[field]), _named(question, question.references)):
                continue
            return words
    if asked.level == ORIGINAL:
        return None
    if asked.level not in question.variants:
        return f"no {asked.level} variant in this row or"
    if asked.variant and not _alike(asked.variant, question.variants[asked.level]):
        return f"another {asked.level} variant"
    return None


def _named(question: Question, references: tuple[str, ...]) -> tuple[str, ...]:
    """One file gives a choice's letter, and another its text."""
    return tuple(answer_keys.named(question.choices, reference) for reference in references)


def _alike(one: Cell, other: Cell) -> bool:
    return one == other or plain(text_of(one)) == plain(text_of(other))
