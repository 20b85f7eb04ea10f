"""Sets, and the versions of their questions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import pandas as pd

from juryroom.errors import JuryroomError, listed, quoted
from juryroom.records import DEFAULT_LEVELS, ORIGINAL, Level, Question, digest, digest_json, in_json
from juryroom.scales import fold
from juryroom.store.database import Tables

LATEST = "FROM questions WHERE set_id = $set_id QUALIFY version = max(version) OVER (PARTITION BY key)"

# The name of the level of the variant `v`. One that was removed goes by its key, marked if another level has that name.
_REMOVED = " (removed)"
LEVELS_NOW = "LEFT JOIN (SELECT keys, names FROM levels WHERE set_id = $set_id ORDER BY seq DESC LIMIT 1) ON true"
LEVEL_NAME = f"coalesce(names[list_position(keys, v.level)], v.level || if(v.level IN names, '{_REMOVED}', ''))"

_FIELDS = ("key", "basis", "text", "references", "choices", "context", "tags", "source", "written", "private")
_fields = attrgetter(*_FIELDS)


class Version(NamedTuple):
    id: str
    number: int
    position: int
    archived: bool
    question: Question
    created: str = ""


def find_set(tables: Tables, name: str, *, create: bool = False) -> str:
    """The id of a set. Letter case and spacing in its name do not matter."""
    stored = tables.rows("SELECT id, name FROM sets ORDER BY created")
    for set_id, known in stored:
        if fold(known) == fold(name):
            return str(set_id)
    if not name.strip():
        raise JuryroomError("A set needs a name.")
    if not create:
        others = f"The sets are: {listed(known for _, known in stored)}." if stored else "Import questions first."
        raise JuryroomError(f"There is no set named {quoted(name)}. {others}")
    set_id = digest("set", name, len(stored))
    tables.append("sets", [{"id": set_id, "name": " ".join(name.split())}])
    return set_id


def list_sets(tables: Tables) -> pd.DataFrame:
    return tables.frame(
        """
        WITH latest AS (FROM questions QUALIFY version = max(version) OVER (PARTITION BY set_id, key))
        SELECT name, (SELECT count(*) FROM latest WHERE set_id = sets.id AND NOT archived) AS questions
        FROM sets ORDER BY created
        """
    )


def latest(tables: Tables, set_id: str) -> dict[str, Version]:
    """The newest version under each key, archived or not, in the set's order."""
    return {version.question.key: version for version in _versions(tables, LATEST, set_id=set_id)}


def current(tables: Tables, set_id: str) -> list[Version]:
    return [version for version in latest(tables, set_id).values() if not version.archived]


def by_id(tables: Tables, ids: Sequence[str]) -> list[Version]:
    return _versions(tables, "FROM questions WHERE id IN (SELECT unnest($ids::TEXT[]))", ids=list(ids))


def history(tables: Tables, set_id: str, key: str) -> list[Version]:
    """Oldest first."""
    return _versions(tables, "FROM questions WHERE set_id = $set_id AND key = $key", set_id=set_id, key=key)


def levels(tables: Tables, set_id: str) -> list[Level]:
    sql = "SELECT names, descriptions, keys FROM levels WHERE set_id = $set_id ORDER BY seq DESC LIMIT 1"
    for columns in tables.rows(sql, set_id=set_id):
        return list(map(Level, *columns))
    return list(DEFAULT_LEVELS)


def put_levels(tables: Tables, set_id: str, chosen: Sequence[Level]) -> None:
    if list(chosen) != levels(tables, set_id):
        row = {f"{part}s": [getattr(level, part) for level in chosen] for part in ("name", "description", "key")}
        tables.append("levels", [{"set_id": set_id, **row}])


def put(
    tables: Tables, set_id: str, stored: dict[str, Version], questions: Iterable[Question], *, archived: bool = False
) -> tuple[int, int]:
    """Store a new version of each question that differs from its latest. Returns (added, changed).

    `stored` is what `latest` gave in this block, and is kept up to date.
    """
    rows: list[tuple[object, ...]] = []
    variants: list[tuple[object, ...]] = []
    added = 0
    keys = _renamed(levels(tables, set_id))
    for given in questions:
        q = replace(given, level_keys=keys) if keys or given.level_keys else given
        last = stored.get(q.key)
        if last and (last.question, last.archived) == (q, archived):
            continue
        added += last is None
        number, position = (last.number + 1, last.position) if last else (1, len(stored) + 1)
        id_ = digest_json(f'["{set_id}", {in_json(q.key)}, {number}]')
        stored[q.key] = Version(id_, number, position, archived, q)
        rows.append((id_, number, position, archived, *_fields(q)))
        variants += [(q.variant_id(level), id_, keys.get(level, level), text) for level, text in q.wordings.items()]
    tables.append_rows("questions", ["id", "version", "position", "archived", *_FIELDS], rows, set_id=set_id)
    tables.append_rows("variants", ["id", "question_id", "level", "text"], variants)
    return added, len(rows) - added


def _renamed(chosen: Sequence[Level]) -> dict[str, str]:
    return {level.name: level.key for level in chosen if level.name != level.key}


def _versions(tables: Tables, chosen: str, **values: object) -> list[Version]:
    rows = tables.rows(
        f"""
        SELECT set_id, q.id, version, position, archived, strftime(created, '%Y-%m-%dT%H:%M:%SZ'),
            key, q.text, "references", choices, context, tags, source, written, private,
            (SELECT list([level, v.text]) FROM variants v WHERE question_id = q.id AND level != $original)
        FROM ({chosen}) q ORDER BY position, version
        """,
        original=ORIGINAL,
        **values,
    )
    now = levels(tables, rows[0][0]) if rows else []
    names, keys = {level.key: level.name for level in now}, _renamed(now)
    versions = []
    for _, id_, number, position, archived, created, key, text, references, choices, context, tags, *rest in rows:
        by_level = dict(rest.pop() or ())
        variants = {name: by_level.pop(level) for level, name in names.items() if level in by_level}
        # What is left is at levels that have been removed.
        gone = {level + _REMOVED * (level in names.values()): level for level in sorted(by_level)}
        variants |= {name: by_level[level] for name, level in gone.items()}
        rest.append(keys | gone if gone else keys)
        question = Question(key, text, tuple(references), tuple(choices), context, tuple(tags), variants, *rest)
        versions.append(Version(id_, number, position, archived, question, created))
    return versions
