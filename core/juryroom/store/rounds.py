"""Calibration rounds, and the practice scores given in them."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from juryroom.domain.records import digest
from juryroom.store.database import Tables
from juryroom.store.public import private_items


def of_criterion(tables: Tables, criterion_id: str) -> list[dict[str, Any]]:
    """Oldest first, each with its `id`, `number`, `people` and `examples`, which have their `place` from 1.

    An example whose question is private by now is left out, unless the round was started as `private`.
    """
    sql = "SELECT id, number, examples FROM rounds WHERE criterion_id = $criterion_id ORDER BY number"
    rows = tables.rows(sql, criterion_id=criterion_id)
    every = [{"id": id_, "number": number, **json.loads(content)} for id_, number, content in rows]
    private = private_items(tables, criterion_id) if every else set()
    for held in every:
        left_out = set() if held.get("private") else private
        placed = ({"place": place, **one} for place, one in enumerate(held["examples"], start=1) if one)
        held["examples"] = [one for one in placed if one["item"] not in left_out]
    return every


def add(tables: Tables, criterion_id: str, number: int, content: Mapping[str, Any]) -> None:
    # With the content, because a removal can give an earlier round another number.
    row = {"id": digest("round", criterion_id, number, content), "criterion_id": criterion_id, "number": number}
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
