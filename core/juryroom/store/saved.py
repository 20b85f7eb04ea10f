"""The versions of saved agents, judges and rubrics, which all sets share."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from juryroom.domain.records import Criterion, Rubric
from juryroom.store.database import Tables


@dataclass(frozen=True)
class Saved:
    """`spec` is what the definition came to when this version was made; a panel has none."""

    name: str
    role: Literal["agent", "judge"]
    version: int
    definition: dict[str, Any]
    spec: dict[str, Any]
    archived: bool = False
    created: str = ""


def every(tables: Tables) -> list[Saved]:
    """Every version of each, oldest first."""
    sql = """
        SELECT name, role, version, definition, spec, archived, strftime(created, '%Y-%m-%dT%H:%M:%SZ')
        FROM saved_models ORDER BY min(created) OVER (PARTITION BY name), name, version
    """
    rows = tables.rows(sql)
    return [
        Saved(name, role, n, json.loads(given), json.loads(spec), *rest) for name, role, n, given, spec, *rest in rows
    ]


def archived_judges(tables: Tables) -> set[str]:
    return set(tables.texts("SELECT name FROM saved_models WHERE archived AND role = 'judge'"))


def add(tables: Tables, saved: Saved) -> None:
    texts = {"definition": json.dumps(saved.definition), "spec": json.dumps(saved.spec)}
    tables.append("saved_models", [{"name": saved.name, "role": saved.role, "version": saved.version, **texts}])


def set_archived(tables: Tables, name: str, archived: bool) -> None:
    tables.rows("UPDATE saved_models SET archived = $archived WHERE name = $name", name=name, archived=archived)


def rubrics(tables: Tables) -> list[Rubric]:
    """Every version of every rubric, oldest first."""
    rows = tables.rows(
        "SELECT name, version, criteria, strftime(created, '%Y-%m-%dT%H:%M:%SZ') FROM rubrics ORDER BY created, version"
    )
    return [
        Rubric(name, tuple(map(Criterion.from_json, json.loads(criteria))), version, created)
        for name, version, criteria, created in rows
    ]


def add_rubric(tables: Tables, name: str, version: int, criteria: Sequence[Criterion]) -> None:
    text = json.dumps([criterion.to_json() for criterion in criteria])
    tables.append("rubrics", [{"name": name, "version": version, "criteria": text}])
