"""What the user has stated, by topic and name. Values are anything that JSON holds."""

import json
from typing import Any

from juryroom.store.database import Tables

EVERY_SET = ""


def stated(tables: Tables, set_id: str, topic: str) -> dict[str, Any]:
    """The statements in force, in the order in which each name was first stated."""
    rows = tables.rows(
        """
        SELECT name, arg_max_null(value, seq) FROM statements WHERE set_id = $set_id AND topic = $topic
        GROUP BY name ORDER BY min(seq)
        """,
        set_id=set_id,
        topic=topic,
    )
    return {name: json.loads(value) for name, value in rows if value is not None}


def last_values(tables: Tables, set_id: str, topic: str) -> dict[str, Any]:
    """The last value under each name, also if it has been withdrawn since. The newest comes last."""
    rows = tables.rows(
        """
        SELECT name, arg_max(value, seq) FROM statements WHERE set_id = $set_id AND topic = $topic AND value NOT NULL
        GROUP BY name ORDER BY max(seq)
        """,
        set_id=set_id,
        topic=topic,
    )
    return {name: json.loads(value) for name, value in rows}


def state(tables: Tables, set_id: str, topic: str, name: str, value: object) -> None:
    """None withdraws the statement."""
    text = None if value is None else json.dumps(value, ensure_ascii=False, allow_nan=False)
    tables.append("statements", [{"set_id": set_id, "topic": topic, "name": name, "value": text}])
