"""Sets, and the versions of their questions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, repeat
from operator import attrgetter
from typing import Any, NamedTuple

import pandas as pd

from juryroom.domain import messages, records
from juryroom.domain.records import DEFAULT_LEVELS, ORIGINAL, Level, Point, Question, digest, digest_json, in_json
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.store.database import Database, Tables
from juryroom.store.memo import kept

LATEST = "FROM questions WHERE set_id = $set_id QUALIFY version = max(version) OVER (PARTITION BY key)"

DETAILS = "history, turns, points, weights, reference_material, conversation"

# The name of the level of the variant `v`. One that was removed goes by its key, marked if another level has that name.
_REMOVED = " (removed)"
LEVELS_NOW = "LEFT JOIN (SELECT keys, names FROM levels WHERE set_id = $set_id ORDER BY seq DESC LIMIT 1) ON true"
LEVEL_NAME = f"coalesce(names[list_position(keys, v.level)], v.level || if(v.level IN names, '{_REMOVED}', ''))"

_FIELDS: tuple[str, ...] = ("key", "text", "references", "choices", "context", "tags", "source", "written", "private")
_FIELDS += ("history", "turns", "checklist", "reference_material", "conversation")


class Version(NamedTuple):
    """`basis` and `original_id` are the question's own, kept because an import needs them for every row."""

    id: str
    number: int
    position: int
    archived: bool
    question: Question
    basis: str
    original_id: str
    created: str = ""

    def variant_id(self, level: str) -> str:
        return self.original_id if level == ORIGINAL else self.question.variant_id(level)


def find_set(tables: Tables, name: str, *, create: bool = False) -> str:
    """The id of a set. Letter case and spacing in its name do not matter."""
    stored = set_names(tables)
    for set_id, known in stored.items():
        if fold(known) == fold(name):
            return set_id
    if not name.strip():
        raise JuryroomError("A set needs a name.")
    if not create:
        others = f"The sets are: {listed(stored.values())}." if stored else "Import questions first."
        raise JuryroomError(f"There is no set named {quoted(name)}. {others}")
    # After a set is renamed and another deleted, the usual id may be taken.
    ids = (digest("set", name, number) for number in count(len(stored)))
    set_id = next(id_ for id_ in ids if id_ not in stored)
    tables.append("sets", [{"id": set_id, "name": " ".join(name.split())}])
    return set_id


@contextmanager
def reading(database: Database, set_name: str) -> Iterator[tuple[Tables, str]]:
    """A reading block, and the set's id."""
    with database.read() as tables:
        yield tables, find_set(tables, set_name)


@contextmanager
def editing(database: Database, set_name: str, *, create: bool = False) -> Iterator[tuple[Tables, str]]:
    """A writing block, and the set's id."""
    with database.write() as tables:
        yield tables, find_set(tables, set_name, create=create)


def set_names(tables: Tables) -> dict[str, str]:
    """Each set's name by its id, oldest first."""
    return dict(tables.rows("SELECT id, name FROM sets ORDER BY created"))


def rename_set(tables: Tables, set_id: str, name: str) -> None:
    tables.rows("UPDATE sets SET name = $name WHERE id = $id", id=set_id, name=name)


def list_sets(tables: Tables) -> pd.DataFrame:
    sql = """
        WITH latest AS (FROM questions QUALIFY version = max(version) OVER (PARTITION BY set_id, key))
        SELECT name, (SELECT count(*) FROM latest WHERE set_id = sets.id AND NOT archived) AS questions
        FROM sets ORDER BY created
    """
    return tables.frame(sql)


@kept("levels")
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
    keys = _renamed(levels(tables, set_id))
    before, new = len(stored), []
    for given in questions:
        q = replace(given, level_keys=keys) if keys or given.level_keys else given
        last = stored.get(q.key)
        if not last or (last.question, last.archived) != (q, archived):
            number, position = (last.number + 1, last.position) if last else (1, len(stored) + 1)
            id_ = _version_id(set_id, q.key, number)
            stored[q.key] = Version(id_, number, position, archived, q, q.basis, q.variant_id(ORIGINAL))
            new.append(stored[q.key])

    def column(path: str) -> list[object]:
        return list(map(attrgetter(path), new))

    columns: dict[str, Sequence[object]] = {name: column(name) for name in ("id", "position", "archived", "basis")}
    columns["version"] = column("number")
    _append(tables, set_id, columns | {name: column(f"question.{name}") for name in _FIELDS}, column("original_id"))
    reworded = [
        {"id": version.variant_id(level), "question_id": version.id, "level": keys.get(level, level), "text": text}
        for version in new
        for level, text in version.question.variants.items()
    ]
    tables.append("variants", reworded)
    return len(stored) - before, len(new) - (len(stored) - before)


def add_new(tables: Tables, set_id: str, before: int, fields: Mapping[str, list[Any]]) -> list[list[str]]:
    """What `put` does for new questions without variants, in a third of the time, from a list for each field.

    The set had `before` questions. Returns the new ones' ids, variant ids and bases.
    """
    keys, prompts = fields["key"], list(map(records.prompt_of, fields["text"], fields["context"], fields["choices"]))
    if any(fields.get("history", ())) or any(fields.get("turns", ())):
        prompts = [
            Question(**dict(zip(fields, row, strict=True))).prompt() for row in zip(*fields.values(), strict=True)
        ]
    ids = [_version_id(set_id, key, 1) for key in keys]
    variant_ids = list(map(records.variant_id_of, keys, prompts))
    bases = list(
        map(records.basis_of, keys, prompts, fields["references"], fields.get("reference_material", repeat("")))
    )
    columns = {**fields, "id": ids, "basis": bases, "version": [1] * len(ids), "archived": [False] * len(ids)}
    _append(tables, set_id, {**columns, "position": range(before + 1, before + 1 + len(ids))}, variant_ids)
    return [ids, variant_ids, bases]


def _version_id(set_id: str, key: str, number: int) -> str:
    return digest_json(f'["{set_id}", {in_json(key)}, {number}]')


def _append(tables: Tables, set_id: str, columns: dict[str, Sequence[Any]], variant_ids: Sequence[object]) -> None:
    """Versions of questions, each with its original wording."""
    if any(history := columns.pop("history", ())):
        columns["history"] = list(map(messages.to_json, history))
    if any(checklists := columns.pop("checklist", ())):
        columns["points"] = [[point.text for point in checklist] for checklist in checklists]
        columns["weights"] = [[float(point.weight) for point in checklist] for checklist in checklists]
    tables.append_columns("questions", columns, set_id=set_id)
    originals = {"id": variant_ids, "question_id": columns["id"], "text": columns["text"]}
    tables.append_columns("variants", originals, level=ORIGINAL)


def _renamed(chosen: Sequence[Level]) -> dict[str, str]:
    return {level.name: level.key for level in chosen if level.name != level.key}


def details(
    history: str, turns: list[str], points: list[str], weights: list[float], reference_material: str, conversation: str
) -> dict[str, Any]:
    """The fields of a Question, from the columns in DETAILS."""
    return {
        "history": messages.from_json(history),
        "turns": tuple(turns),
        "checklist": tuple(map(Point, points, weights)),
        "reference_material": reference_material,
        "conversation": conversation,
    }


def _versions(tables: Tables, chosen: str, **values: object) -> list[Version]:
    sql = f"""
        SELECT set_id, q.id, version, position, archived, strftime(created, '%Y-%m-%dT%H:%M:%SZ'), basis,
            key, q.text, "references", choices, context, tags, source, written, private, {DETAILS},
            (SELECT list([level, v.text]) FROM variants v WHERE question_id = q.id AND level != $original)
        FROM ({chosen}) q ORDER BY position, version
    """
    rows = tables.rows(sql, original=ORIGINAL, **values)
    now = levels(tables, rows[0][0]) if rows else []
    names, keys = {level.key: level.name for level in now}, _renamed(now)
    versions = []
    for _, id_, number, position, archived, created, basis, *fields in rows:
        key, text, references, choices, context, tags, *rest = fields
        by_level, more, rest = dict(rest[-1] or ()), details(*rest[3:-1]), rest[:3]
        variants = {name: by_level.pop(level) for level, name in names.items() if level in by_level}
        # What is left is at levels that have been removed.
        gone = {level + _REMOVED if level in names.values() else level: level for level in sorted(by_level)}
        variants |= {name: by_level[level] for name, level in gone.items()}
        rest.append(keys | gone if gone else keys)
        question = Question(key, text, tuple(references), tuple(choices), context, tuple(tags), variants, *rest, **more)
        versions.append(
            Version(id_, number, position, archived, question, basis, question.variant_id(ORIGINAL), created)
        )
    return versions
