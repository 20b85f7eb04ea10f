"""Find or add the questions that a file of answers or ratings speaks of. Such a file never rewords one."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from juryroom.domain.records import ORIGINAL, Question
from juryroom.errors import counted, listed, quoted
from juryroom.features.sets import levels
from juryroom.features.sets.questions import free_keys
from juryroom.files import keys as answer_keys
from juryroom.files.cells import Cell, text_of
from juryroom.files.columns import Column, Rows, first_rows, groups
from juryroom.files.items import Items
from juryroom.store import questions
from juryroom.store.database import Tables
from juryroom.store.questions import Version

_COMPARED = {
    "text": "another text",
    "references": "other references",
    "choices": "other choices",
    "context": "another context",
}


def store_wordings(tables: Tables, set_id: str, items: Items) -> tuple[list[Column[str]], list[str]]:
    """Each row's question id, variant id and basis; and notes for the user."""
    stored, asked = questions.latest(tables, set_id), items.question
    codes = groups(items.level, items.variant, *(part for part in vars(asked).values() if isinstance(part, Column)))
    rows = first_rows(codes)
    if _all_new(items, len(rows), stored):
        fields = asked.at(rows)
        ids = questions.add_new(tables, set_id, len(stored), fields)
        return [Column(own, codes) for own in ids], list(_notes(len(rows), fields["text"].count("")))

    keys, merged = _merge(items, rows, stored)
    notes = levels.admit(tables, set_id, [level for level in items.level.values if level != ORIGINAL])
    if hidden := [key for key in merged if key in stored and merged[key].private > stored[key].question.private]:
        notes.append(f"Made private, as the file says: {listed(hidden)}.")
    added, _ = questions.put(tables, set_id, stored, merged.values())
    notes += _notes(added, sum(not question.text for question in merged.values()))
    versions = zip(map(stored.__getitem__, keys), items.level.at(rows), strict=True)
    found = zip(*((version.id, version.variant_id(level), version.basis) for version, level in versions), strict=True)
    return [Column(keys, codes).replaced(own) for own in found], notes


def _all_new(items: Items, wordings: int, stored: Mapping[str, Version]) -> bool:
    """Whether each wording is the original of a question with a new id, so that there is nothing to merge."""
    keys = items.question.key.values
    return len(keys) == wordings and all(keys) and items.level.values == [ORIGINAL] and stored.keys().isdisjoint(keys)


def _notes(added: int, without_text: int) -> Iterator[str]:
    if added:
        yield f"Added {counted(added, 'question')} to the set."
    if without_text:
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
        question = seen or (own if own.key else replace(own, key=key))
        if seen and key not in stored:
            question = replace(seen, **{name: getattr(own, name) for name in given if not getattr(seen, name)})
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


def _matches(asked: list[Question], given: Collection[str], stored: Mapping[str, Version]) -> Iterator[list[str]]:
    """The keys that each may mean. One without an id is known by its text, and by any context and choices it has."""
    fresh = free_keys({question.key for question in asked} | stored.keys())
    details = [field for field in ("context", "choices") if field in given]
    by_text: dict[tuple[str, ...], list[str]] = defaultdict(list)

    def signatures(question: Question) -> tuple[tuple[str, ...], tuple[str, ...]]:
        text = plain(question.text)
        return (text,), (text, *(plain(text_of(getattr(question, field))) for field in details))

    if not all(question.key for question in asked):
        for key, version in stored.items():
            for signature in () if version.archived else set(signatures(version.question)):
                by_text[signature].append(key)
    for question in asked:
        if question.key:
            yield [question.key]
            continue
        text, whole = signatures(question)
        found = (by_text[whole] or by_text[(*text, *[""] * len(details))]) if any(whole[1:]) else by_text[text]
        if not found:
            found = [next(fresh)]
            for signature in {text, whole}:
                by_text[signature] += found
        yield found


def plain(text: str) -> str:
    """Spreadsheets and web pages change spacing and the coding of accents; it is the same text still."""
    composed = unicodedata.normalize("NFC", text)
    return composed.strip() if composed.isprintable() and "  " not in composed else " ".join(composed.split())


def _clash(question: Question, own: Question, level: str, variant: str) -> str | None:
    """How a row's `own` question contradicts the known one."""
    for field, words in _COMPARED.items():
        differs = getattr(own, field) and not _alike(getattr(own, field), getattr(question, field))
        if differs and not (field == "references" and _alike(_named(question, own), _named(question, question))):
            return words
    if level == ORIGINAL:
        return None
    if level not in question.variants:
        return f"no {level} variant in this row or"
    return f"another {level} variant" if variant and not _alike(variant, question.variants[level]) else None


def _named(question: Question, given: Question) -> tuple[str, ...]:
    """One file gives a choice's letter, and another its text."""
    return tuple(answer_keys.named(question.choices, reference) for reference in given.references)


def _alike(one: Cell, other: Cell) -> bool:
    return one == other or plain(text_of(one)) == plain(text_of(other))
