"""A set's formality levels."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from juryroom.domain.records import DEFAULT_LEVELS, LEVELS, ORIGINAL, Level
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.files.cells import to_text
from juryroom.files.tables import plain_name
from juryroom.store import questions
from juryroom.store.database import Database, Tables

MOST_LEVELS = 12
_LONGEST_NAME = 40
_USUAL = {level.name: level.description for level in DEFAULT_LEVELS}

# Names; or names with their descriptions, as a mapping or as pairs.
Wanted = Mapping[str, str | None] | Sequence[str | tuple[str, str | None]]


def names(database: Database, set_name: str) -> Sequence[str]:
    """The names of a set's levels, or the default ones if there is no such set yet."""
    with database.read() as tables:
        if fold(set_name) not in map(fold, questions.set_names(tables).values()):
            return LEVELS
        return [level.name for level in questions.levels(tables, questions.find_set(tables, set_name))]


def save(database: Database, set_name: str, wanted: Wanted, rename: Mapping[str, str]) -> list[str]:
    """Replace the levels, and return notes. A level given without a description keeps the one that it has."""
    with questions.editing(database, set_name) as (tables, set_id):
        before = {level.name: level for level in questions.levels(tables, set_id)}
        renamed = {fold(old): fold(new) for old, new in rename.items()}
        if unknown := renamed.keys() - before.keys():
            raise JuryroomError(f"The set has no level {listed(map(quoted, unknown))}. It has: {listed(before)}.")
        given = (
            wanted.items() if isinstance(wanted, Mapping) else [(w, None) if isinstance(w, str) else w for w in wanted]
        )
        described = [(fold(name), description) for name, description in given]
        staying = {old: renamed.get(old, old) for old in before if renamed.get(old, old) in dict(described)}
        if lost := renamed.keys() - staying.keys():
            raise JuryroomError(f"The new name of {listed(lost)} is not among the levels. Add it to them.")
        if len(set(staying.values())) < len(staying):
            raise JuryroomError("A level cannot take the name of one that stays. Remove that one first.")
        kept = {new: replace(before[old], name=new) for old, new in staying.items()}
        levels = []
        for name, description in described:
            level = kept.get(name) or _new(name, list(before.values()))
            levels.append(level if description is None else replace(level, description=to_text(description)))
        _check(levels)

        stored = questions.latest(tables, set_id)
        counts = Counter(level for v in stored.values() if not v.archived for level in v.question.variants)
        for archived in (False, True):
            left = [
                replace(q, variants={level: text for level, text in q.variants.items() if level in staying})
                for q in (version.question for version in stored.values() if version.archived == archived)
            ]
            questions.put(tables, set_id, stored, left, archived=archived)
        questions.put_levels(tables, set_id, levels)
    return [
        f"Took {counted(count, 'variant')} out with the level {level}. Their ratings no longer count, and each "
        "question's history has their text."
        for level, count in counts.items()
        if level not in staying
    ]


def admit(
    tables: Tables, set_id: str, used: Iterable[str], offered: Sequence[str] = (), empty: bool = False
) -> list[str]:
    """Add the levels that are `used`, and return notes. An `empty` set takes over all that a file has `offered`."""
    levels, used = questions.levels(tables, set_id), dict.fromkeys(used)
    new = [name for name in offered or used if all(level.name != name for level in levels)]
    if empty and levels == list(DEFAULT_LEVELS) and new:
        levels = [_new(name, []) for name in offered]
    elif new := [name for name in new if name in used]:
        levels += [_new(name, levels) for name in new]
    else:
        return []
    _check(levels)
    questions.put_levels(tables, set_id, levels)
    return [f"The set's formality levels are now: {listed(level.name for level in levels)}."]


def _new(name: str, others: Sequence[Level]) -> Level:
    """A new level's key is its name, unless a renamed level still has that key."""
    key = name
    while any(level.key == key for level in others):
        key += "'"
    return Level(name, _USUAL.get(name, ""), key)


def _check(levels: Sequence[Level]) -> None:
    if not 1 <= len(levels) <= MOST_LEVELS:
        raise JuryroomError(f"A set has 1 to {MOST_LEVELS} formality levels besides the original, not {len(levels)}.")
    counts = Counter(plain_name(level.name) for level in levels)
    for level in levels:
        if not plain_name(level.name) or len(level.name) > _LONGEST_NAME:
            raise JuryroomError(f"A level needs a name of 1 to {_LONGEST_NAME} letters, not {quoted(level.name)}.")
        if level.name == ORIGINAL:
            raise JuryroomError("The original is always there as the baseline. Give the level another name.")
        if counts[plain_name(level.name)] > 1:
            raise JuryroomError(f"Two levels are named {quoted(level.name)}. Rename or remove one.")
