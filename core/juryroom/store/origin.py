"""When a workspace was created, and every place where it describes something to run or call."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from juryroom.store.database import Tables


def created(tables: Tables) -> int:
    """In microseconds since 1970. Every format has it, copies keep it, and no one can guess another's."""
    return tables.count("SELECT coalesce(epoch_us(min(applied)), 0) FROM juryroom_migrations")


def specs(tables: Tables) -> Iterator[tuple[str, dict[str, object]]]:
    """Each spec that a set's model, a run or an improvement pins, after the name of what uses it."""
    sql = """
        SELECT key, spec FROM (SELECT key, spec FROM agents UNION SELECT key, spec FROM raters) WHERE spec IS NOT NULL
        UNION SELECT 'run ' || number, unnest(json_extract(plan, '$.agents[*]') || json_extract(plan, '$.judges[*]'))
            FROM runs WHERE json_valid(plan)
        UNION SELECT 'improvement ' || number, json_extract(report, '$.reflector') AS spec
            FROM improvements WHERE state != 'calls' AND json_valid(report) AND spec != 'null'
        ORDER BY ALL
    """
    return _parsed(tables, sql)


def run_setting(tables: Tables, name: Literal["scheduler", "key_variables"]) -> Iterator[tuple[str, Any]]:
    """Each run's name, and its value of this setting."""
    sql = f"SELECT 'run ' || number, json_extract(settings, '$.{name}') FROM runs WHERE json_valid(settings)"
    return _parsed(tables, f"{sql} ORDER BY number")


def _parsed(tables: Tables, sql: str) -> Iterator[tuple[str, Any]]:
    for user, text in tables.rows(sql):
        with suppress(TypeError, ValueError):
            yield user, json.loads(text)
