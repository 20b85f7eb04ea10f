"""Calibration rounds, and the practice scores given in them."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from juryroom.records import digest
from juryroom.store.database import Tables


def of_criterion(tables: Tables, criterion_id: str) -> list[dict[str, Any]]:
    """Oldest first, each with its `id`, `number`, `people` and `examples`."""
    sql = "SELECT id, number, examples FROM rounds WHERE criterion_id = $criterion_id ORDER BY number"
    rows = tables.rows(sql, criterion_id=criterion_id)
    return [{"id": id_, "number": number, **json.loads(content)} for id_, number, content in rows]


def add(tables: Tables, criterion_id: str, number: int, content: Mapping[str, Any]) -> None:
    row = {"id": digest("round", criterion_id, number), "criterion_id": criterion_id, "number": number}
    tables.append("rounds", [row | {"examples": json.dumps(content)}])


def scores(tables: Tables, round_id: str) -> pd.DataFrame:
    return tables.frame(
        """
        SELECT annotator, place, value, note FROM round_scores WHERE round_id = $round_id
        QUALIFY seq = max(seq) OVER (PARTITION BY annotator, place) ORDER BY place
        """,
        round_id=round_id,
    )


def add_score(tables: Tables, round_id: str, annotator: str, place: int, value: str, note: str) -> None:
    row = {"round_id": round_id, "annotator": annotator, "place": place, "value": value, "note": note}
    tables.append("round_scores", [row])
