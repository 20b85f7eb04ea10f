"""People's labels. They are ratings, with a record of how each one came about."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from juryroom.store.database import Tables


def add(tables: Tables, criterion_id: str, rater_id: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """A submission that is already stored is a double click, and is dropped."""
    sql = "SELECT item_id, draw_id FROM picks WHERE criterion_id = $criterion_id"
    drawn = dict(tables.rows(sql, criterion_id=criterion_id))
    # Drawn or not, they are no plain random sample: a figure that does not weigh them holds only for them.
    same = {"criterion_id": criterion_id, "rater_id": rater_id, "selection": "picked"}
    sql = "FROM ratings WHERE submission = $submission LIMIT 1"
    if rows and not tables.rows(sql, submission=rows[0]["submission"]):
        tables.append("ratings", [{**row, **same, "draw_id": drawn.get(row["item_id"])} for row in rows])


def history(tables: Tables, criterion_id: str) -> pd.DataFrame:
    """Every label given here, oldest first, with the retractions."""
    return tables.frame(
        """
        SELECT item_id AS item, rater_id, name AS annotator, status, value, justification AS note, seen, revealed,
            shown_order AS "order", strftime(r.created, '%Y-%m-%dT%H:%M:%S') AS created
        FROM ratings r JOIN raters ON raters.id = rater_id
        WHERE criterion_id = $criterion_id AND seen IS NOT NULL ORDER BY seq
        """,
        criterion_id=criterion_id,
    )


def known_to(tables: Tables, criterion_id: str, rater_id: str, name: str) -> set[str]:
    """The items on which this person is on record as having seen the verdicts."""
    rows = tables.rows(
        """
        SELECT item_id FROM ratings WHERE criterion_id = $criterion_id AND rater_id = $rater_id AND (seen OR revealed)
        UNION SELECT item_id FROM rulings WHERE criterion_id = $criterion_id AND lower(annotator) = lower($name)
        """,
        criterion_id=criterion_id,
        rater_id=rater_id,
        name=name,
    )
    return {item for (item,) in rows}


def are_pairs(tables: Tables, set_id: str, items: Sequence[str]) -> dict[str, bool]:
    """For each of these items that the set has, whether it is a pair."""
    sql = "SELECT id, other_answer_id IS NOT NULL FROM items WHERE set_id = $set_id AND id IN (SELECT unnest($ids))"
    return dict(tables.rows(sql, set_id=set_id, ids=list(items)))


def imported(tables: Tables, set_id: str, criterion_id: str) -> tuple[pd.DataFrame, set[str]]:
    """The items that people rated elsewhere without picking them, and those that a run has added here since.

    `vouched` is true where the user said that they were a complete or a random sample.
    """
    rated = tables.frame(
        """
        SELECT item_id AS item, bool_or(selection IS NOT NULL) AS vouched, max(seq) AS seq FROM (
            FROM ratings WHERE criterion_id = $criterion_id AND seen IS NULL
                AND rater_id IN (SELECT id FROM raters WHERE kind = 'human')
            QUALIFY seq = max(seq) OVER (PARTITION BY item_id, rater_id, shown_order)
        )
        WHERE selection IS DISTINCT FROM 'picked' GROUP BY item_id
        """,
        criterion_id=criterion_id,
    )
    if rated.empty:
        return rated, set()
    later = tables.rows(
        "SELECT id FROM items WHERE set_id = $set_id AND seq > $seq AND id IN (SELECT item_id FROM run_items)",
        set_id=set_id,
        seq=int(rated.seq.max()),
    )
    return rated, {item for (item,) in later}
