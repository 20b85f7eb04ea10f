"""What the user has stated, by topic and name. Values are anything that JSON holds."""

import json
from typing import Any

import pandas as pd
import pyarrow as pa

from juryroom.domain.records import digest
from juryroom.store.database import Tables

EVERY_SET = ""
_OF_TOPIC = "FROM statements WHERE set_id = $set_id AND topic = $topic"


def stated(tables: Tables, set_id: str, topic: str) -> dict[str, Any]:
    """The statements in force, in the order in which each name was first stated."""
    sql = f"SELECT name, arg_max_null(value, seq) {_OF_TOPIC} GROUP BY name ORDER BY min(seq)"
    rows = tables.rows(sql, set_id=set_id, topic=topic)
    return {name: json.loads(value) for name, value in rows if value is not None}


def last_values(tables: Tables, set_id: str, topic: str) -> dict[str, Any]:
    """The last value under each name, also if it has been withdrawn since. The newest comes last."""
    sql = f"SELECT name, arg_max(value, seq) {_OF_TOPIC} AND value NOT NULL GROUP BY name ORDER BY max(seq)"
    return {name: json.loads(value) for name, value in tables.rows(sql, set_id=set_id, topic=topic)}


def state(tables: Tables, set_id: str, topic: str, name: str, value: object) -> None:
    """None withdraws the statement."""
    text = None if value is None else json.dumps(value, ensure_ascii=False, allow_nan=False)
    tables.append("statements", [{"set_id": set_id, "topic": topic, "name": name, "value": text}])


def add_indicator(tables: Tables, values: pd.DataFrame) -> str:
    """Store the columns `agent`, `question` and `value`, unless these very values are there. Returns their digest."""
    columns = {name: values[name].tolist() for name in ("agent", "question", "value")}
    id_ = digest("indicator", columns)
    tables.append("indicator_values", pa.table({"id": pa.repeat(id_, len(values)), **columns}), unless_same=["id"])
    return id_


def indicator_values(tables: Tables, id_: str) -> pd.DataFrame:
    return tables.frame("SELECT agent, question, value FROM indicator_values WHERE id = $id ORDER BY rowid", id=id_)
