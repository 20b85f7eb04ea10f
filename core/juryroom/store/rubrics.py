"""The versions of the user's rubrics."""

import json
from collections.abc import Sequence

from juryroom.domain.records import Criterion, Rubric
from juryroom.store.database import Tables


def every(tables: Tables) -> list[Rubric]:
    """Every version of every rubric, oldest first."""
    rows = tables.rows(
        "SELECT name, version, criteria, strftime(created, '%Y-%m-%dT%H:%M:%SZ') FROM rubrics ORDER BY created, version"
    )
    return [
        Rubric(name, tuple(map(Criterion.from_json, json.loads(criteria))), version, created)
        for name, version, criteria, created in rows
    ]


def add(tables: Tables, name: str, version: int, criteria: Sequence[Criterion]) -> None:
    text = json.dumps([criterion.to_json() for criterion in criteria])
    tables.append("rubrics", [{"name": name, "version": version, "criteria": text}])
