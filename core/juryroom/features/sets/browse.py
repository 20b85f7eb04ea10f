"""Look through a set's questions and their versions, tag them, and bring them back."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from juryroom.domain.diffs import changes
from juryroom.domain.records import SPLITS, TYPES, Question
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.sets import duplicates, levels, turns
from juryroom.features.sets.questions import Imported, known
from juryroom.files.cells import split_list, to_cell, to_text
from juryroom.files.questions import question_record
from juryroom.store import questions
from juryroom.store.database import Database
from juryroom.store.questions import Version

_AFTER_VERSION = ["source", "date_written", "split", "type"]


def find(
    database: Database, set_name: str, search: str, tag: str | None, split: str | None, kind: str | None, archived: bool
) -> pd.DataFrame:
    """The questions that hold every word of `search`, in any field."""
    split, kind = _one_of("split", split, SPLITS), _one_of("type", kind, TYPES)
    with questions.reading(database, set_name) as (tables, set_id):
        versions = questions.latest(tables, set_id).values()
        names = [level.name for level in questions.levels(tables, set_id)]
    words = fold(search).split()

    def fits(question: Question) -> bool:
        if split not in (None, question.split) or kind not in (None, question.type):
            return False
        if tag is not None and fold(tag) not in map(fold, question.tags):
            return False
        if not words:
            return True
        wordings = [turn for wording in question.wordings.values() for turn in turns.split_turns(wording)]
        parts = wordings, question.references, question.choices, question.tags
        texts = [question.key, question.context, question.source, *(text for part in parts for text in part)]
        texts += [question.reference_material, question.conversation, *(point.text for point in question.checklist)]
        texts += map(turns.message_text, question.history)
        return all(map(fold("\n".join([*texts, "?"])).__contains__, words))

    rows = [
        question_record(version.question, names) | {"version": version.number, "type": version.question.type}
        for version in versions
        if version.archived == archived and fits(version.question)
    ]
    usual = [name for name in question_record(Question("", ""), names) if name not in _AFTER_VERSION]
    return pd.DataFrame(rows, columns=[*usual, "version", *_AFTER_VERSION])


def history(database: Database, key: str, set_name: str) -> pd.DataFrame:
    with database.read() as tables:
        versions = questions.history(tables, questions.find_set(tables, set_name), key)
    if not versions:
        raise JuryroomError(f"{set_name} has no question with the id {quoted(key)}.")
    steps = pairwise([{}, *map(as_text, versions)])
    rows = [(v.number, v.created, v.question.text, changes(*step)) for v, step in zip(versions, steps, strict=True)]
    return pd.DataFrame(rows[::-1], columns=["version", "created", "question", "changes"])


def near_duplicates(database: Database, set_name: str) -> pd.DataFrame:
    with database.read() as tables:
        current = [version.question for version in questions.current(tables, questions.find_set(tables, set_name))]
    rows = [(new.key, new.text, old.key, old.text, share) for new, old, share in duplicates.find(current)]
    return pd.DataFrame(rows, columns=["id", "question", "other_id", "other_question", "similarity"])


def tag(
    database: Database,
    keys: Collection[str],
    set_name: str,
    add: Collection[str],
    remove: Collection[str],
    split: str | None,
) -> Imported:
    split = _one_of("split", split, SPLITS)
    adding, removing = (split_list(to_cell(tags if isinstance(tags, str) else list(tags))) for tags in (add, remove))
    if not (adding or removing or split):
        raise JuryroomError("Name a tag to add or to remove, or a split.")
    with questions.editing(database, set_name) as (tables, set_id):
        stored = questions.latest(tables, set_id)
        chosen = known(stored, keys)
        if gone := [version.question.key for version in chosen if version.archived]:
            raise JuryroomError(f"These questions are archived: {listed(gone)}. Restore them first.")
        tagged = []
        for question in (version.question for version in chosen):
            first_spellings: dict[str, str] = {}
            for name in (*question.tags, *adding):
                first_spellings.setdefault(fold(name), name)
            tags = tuple(name for key, name in first_spellings.items() if key not in map(fold, removing))
            tagged.append(replace(question, tags=tags, private=split == "private" if split else question.private))
        others = _other_turns(tagged, stored) if split == "private" else []
        _, changed = questions.put(tables, set_id, stored, [*tagged, *(replace(one, private=True) for one in others)])
    note = f"Also private, as a conversation's turns repeat one another: {listed(one.key for one in others)}."
    return Imported("question", 0, changed, len(tagged) + len(others) - changed, (note,) if others else ())


def _other_turns(chosen: Sequence[Question], stored: Mapping[str, Version]) -> list[Question]:
    """The current public questions of these ones' conversations."""
    keys, conversations = {one.key for one in chosen}, {one.conversation for one in chosen} - {""}
    public = (version.question for version in stored.values() if not (version.archived or version.question.private))
    return [one for one in public if one.conversation in conversations and one.key not in keys]


def restore(database: Database, keys: Collection[str], set_name: str, number: int | None) -> Imported:
    """Store each question's latest version, or version `number`, as its newest and not archived."""
    with questions.editing(database, set_name) as (tables, set_id):
        stored = questions.latest(tables, set_id)
        wanted = []
        for latest in known(stored, keys):
            key = latest.question.key
            if number is not None and not 1 <= number <= latest.number:
                raise JuryroomError(f"Question {quoted(key)} has the versions 1 to {latest.number}, not {number}.")
            earlier = latest if number is None else questions.history(tables, set_id, key)[number - 1]
            # Going back to an earlier wording must not put a private question into exports.
            wanted.append(replace(earlier.question, private=latest.question.private))
        notes = levels.admit(tables, set_id, (level for question in wanted for level in question.variants))
        _, changed = questions.put(tables, set_id, stored, wanted)
    return Imported("question", 0, changed, len(wanted) - changed, tuple(notes))


def as_text(version: Version) -> dict[str, str]:
    record = question_record(version.question, list(version.question.variants))
    texts = {name: to_text(value) for name, value in record.items() if name != "id"}
    texts |= {"history": turns.conversation_text(version.question.history), "turns": "\n".join(version.question.turns)}
    return texts | {"archived": "yes" if version.archived else ""}


def _one_of(what: str, word: str | None, allowed: Collection[str]) -> str | None:
    if word is not None and fold(word) not in allowed:
        raise JuryroomError(f"The {what} must be one of {listed(allowed)}, not {quoted(word)}.")
    return word and fold(word)
