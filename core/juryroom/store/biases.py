"""What the bias checks read, and the probes of the wording check.

A probe is a row of `calls` that belongs to no run. Its `variant_id` is the wording that the judge saw, and its last
step holds the verdict. It is never a rating, so no score or agreement can rest on it.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from juryroom.domain.messages import from_json
from juryroom.domain.records import Outcome
from juryroom.domain.replies import Reply
from juryroom.store import calls
from juryroom.store.database import Tables

PROBE = "wording probe"


def sides(tables: Tables, set_id: str) -> pd.DataFrame:
    """The ids of each `item`'s `answer` and, for a pair, of its `other_answer`."""
    sql = "SELECT id AS item, answer_id AS answer, other_answer_id AS other_answer FROM items WHERE set_id = $set_id"
    found: pd.DataFrame = tables.arrow(sql, set_id=set_id).to_pandas()
    return found


def lengths(tables: Tables, set_id: str) -> pd.Series:
    """The characters in each answer's final text, by its id."""
    sql = "SELECT id, length(text)::DOUBLE AS length FROM answers WHERE set_id = $set_id"
    found: pd.Series = tables.arrow(sql, set_id=set_id).to_pandas().set_index("id")["length"]
    return found


def beyond_text(tables: Tables, set_id: str) -> Iterator[tuple[str, Reply]]:
    """The answers of which a judge may see more or less than the text: those with messages, or maybe thinking."""
    sql = """
        SELECT id, text, messages FROM answers WHERE set_id = $set_id AND status != 'failed'
            AND (messages != '' OR regexp_matches(text, 'think|thought|channel|assistantfinal', 'i'))
    """
    return ((id_, Reply(text, from_json(stored))) for id_, text, stored in tables.rows(sql, set_id=set_id))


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
