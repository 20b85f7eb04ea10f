"""What the bias checks read, and the probes of the wording check.

A probe is a row of `calls` that belongs to no run. Its `variant_id` is the wording that the judge saw, and its last
step holds the verdict. It is never a rating, so no score or agreement can rest on it.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from juryroom.domain.records import Outcome
from juryroom.store import calls
from juryroom.store.database import Tables

PROBE = "wording probe"


def lengths(tables: Tables, set_id: str) -> pd.DataFrame:
    """The length in characters of each `item`'s `answer` and, for a pair, of its `other_answer`."""
    sql = """
        SELECT i.id AS item, length(a.text)::DOUBLE AS answer, length(other.text)::DOUBLE AS other_answer
        FROM items i JOIN answers a ON a.id = i.answer_id LEFT JOIN answers other ON other.id = i.other_answer_id
        WHERE i.set_id = $set_id
    """
    found: pd.DataFrame = tables.arrow(sql, set_id=set_id).to_pandas()
    return found


def by_order(tables: Tables, criterion_id: str) -> pd.DataFrame:
    """The current verdicts on pairs, one for each order shown."""
    sql = """
        SELECT item_id AS item, rater_id, shown_order AS "order", value FROM ratings
        WHERE criterion_id = $criterion_id AND shown_order != ''
        QUALIFY seq = max(seq) OVER (PARTITION BY item_id, rater_id, shown_order) AND value IS NOT NULL
        ORDER BY item_id, shown_order
    """
    return tables.frame(sql, criterion_id=criterion_id)


def probe_row(rater_id: str, question: str, outcome: Outcome, about: Mapping[str, object]) -> dict[str, Any]:
    steps = json.dumps([*json.loads(outcome.steps), {"verdict": outcome.value}], ensure_ascii=False)
    return calls.row(PROBE, rater_id, question, replace(outcome, steps=steps), about)


def probes(tables: Tables, criterion_id: str) -> pd.DataFrame:
    """The latest attempt at each probe."""
    sql = """
        SELECT item_id AS item, member_id AS rater_id, shown_order AS "order", variant_id, status,
            json_extract_string(steps, '$[#-1].verdict') AS value
        FROM calls WHERE run_id = $probe AND criterion_id = $criterion_id
        QUALIFY seq = max(seq) OVER (PARTITION BY item_id, member_id, shown_order, variant_id)
        ORDER BY item_id, shown_order
    """
    return tables.frame(sql, probe=PROBE, criterion_id=criterion_id)
