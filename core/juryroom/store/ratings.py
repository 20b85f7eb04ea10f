"""Ratings and rulings. Both are only ever appended; the queries here give the current ones."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from juryroom.domain.records import Outcome
from juryroom.store.answers import ITEMS
from juryroom.store.database import Tables

_RATINGS = """
    FROM ratings WHERE {where}
    QUALIFY seq = max(seq) OVER (PARTITION BY item_id, criterion_id, rater_id, shown_order) AND status != 'retracted'
"""
_RULINGS = """
    FROM rulings WHERE {where}
    QUALIFY seq = max(seq) OVER (PARTITION BY item_id, criterion_id) AND value IS NOT NULL
"""
_OF_CRITERION = "criterion_id = $criterion_id"
_OF_ITEMS = f"{_OF_CRITERION} AND item_id IN (SELECT unnest($ids::TEXT[]))"
_OF_SET = "criterion_id IN (SELECT id FROM criteria WHERE set_id = $set_id)"
_FROM_OUTCOME = ("status", "value", "model", "input_tokens", "output_tokens")
_MESSAGE_TEXTS = ["$[*].text", "$[*].thinking", "$[*].name", "$[*].calls[*][0]", "$[*].calls[*][1]"]
_RATERS_RATINGS = _RATINGS.format(where=f"{_OF_CRITERION} AND rater_id = $rater_id")


@dataclass(frozen=True)
class Rating:
    """`shown_order` is AB or BA for a pair, and empty for one answer."""

    item_id: str
    criterion_id: str
    rater_id: str
    outcome: Outcome
    shown_order: str = ""


class Ruling(NamedTuple):
    value: str | None = None
    note: str = ""
    cause: str = ""
    annotator: str = ""


def add_ratings(tables: Tables, ratings: Iterable[Rating], run_id: str | None = None) -> None:
    rows = []
    for rating in ratings:
        slot = {name: getattr(rating, name) for name in ("item_id", "criterion_id", "rater_id", "shown_order")}
        outcome = {name: getattr(rating.outcome, name) for name in _FROM_OUTCOME}
        rows.append({"justification": rating.outcome.text, "run_id": run_id, **slot, **outcome})
    tables.append("ratings", rows)


def import_ratings(tables: Tables, set_id: str, given: pa.Table) -> Counter[str]:
    """Store those of an Arrow table's ratings that say something new, and count them by what became of them.

    `given` has one row for each slot, the columns of the table, and `blank`. A rating that leaves out the
    justification or the selection does not erase them, and one that is `blank` does not take back a verdict.
    """
    fate = np.full(len(given), 0)
    if tables.rows(f"FROM ratings WHERE {_OF_SET} LIMIT 1", set_id=set_id):
        with tables.incoming(given.append_column("place", pa.array(np.arange(len(given))))):
            sql = f"""
                SELECT place, CASE
                    WHEN new.blank AND old.value IS NOT NULL THEN 3
                    WHEN new.status = old.status AND new.value IS NOT DISTINCT FROM old.value
                        AND new.justification IN ('', old.justification)
                        AND (new.selection IS NULL OR new.selection = old.selection) THEN 2
                    ELSE 1 END AS fate
                FROM incoming new JOIN ({_RATINGS.format(where=_OF_SET)}) old
                    USING (item_id, criterion_id, rater_id, shown_order)
            """
            known = tables.arrow(sql, set_id=set_id)
        fate[known["place"].to_numpy()] = known["fate"].to_numpy()
    fresh = (given if fate.max() < 2 else given.filter(fate < 2)).drop_columns("blank")
    # One number serves for all, since no two share a slot. Drawing one for each row would keep DuckDB to one core.
    seq = tables.count("SELECT nextval('appended')")
    tables.append("ratings", fresh.append_column("seq", pa.repeat(seq, len(fresh))))
    return Counter(dict(zip(("added", "changed", "unchanged", "spared"), np.bincount(fate).tolist(), strict=False)))


def statuses(tables: Tables, criterion_id: str, rater_id: str) -> dict[tuple[str, str], str]:
    """The status of one rater's rating of each item, in each order shown."""
    sql = f"SELECT item_id, shown_order, status FROM ({_RATERS_RATINGS})"
    rows = tables.rows(sql, criterion_id=criterion_id, rater_id=rater_id)
    return {(item, order): status for item, order, status in rows}


def replies(tables: Tables, criterion_id: str, rater_id: str) -> list[dict[str, Any]]:
    """A judge's current ratings that were read from a reply that it gave here, with or without a verdict."""
    sql = f"""
        SELECT item_id, shown_order, value, justification, model, run_id FROM ({_RATERS_RATINGS})
        WHERE run_id IS NOT NULL AND status IN ('rated', 'unreadable')
    """
    return tables.records(sql, criterion_id=criterion_id, rater_id=rater_id)


def values_used(tables: Tables, criterion_id: str) -> list[str]:
    sql = f"""
        SELECT value FROM ({_RATINGS.format(where=_OF_CRITERION)}) WHERE value IS NOT NULL
        UNION SELECT value FROM ({_RULINGS.format(where=_OF_CRITERION)})
    """
    return tables.texts(sql, criterion_id=criterion_id)


def in_both_orders(tables: Tables, criterion_id: str) -> pd.DataFrame:
    """One row for each pair and rater with a verdict in both orders, and whether the two differ."""
    sql = f"""
        SELECT item_id AS item, rater_id, min(value) != max(value) AS flipped
        FROM ({_RATINGS.format(where=_OF_CRITERION)}) GROUP BY item_id, rater_id HAVING count(value) = 2
    """
    return tables.frame(sql, criterion_id=criterion_id)


def mentioning(tables: Tables, set_id: str, criterion_id: str, phrase: str) -> list[str]:
    """The items with this phrase, in any letter case, in an id, text, message, point, reason or the ruling's note."""
    own = "item, question_id, question, context, variant, answer, other_answer, point, reference_material"
    # Messages are JSON, whose keys and escapes must not be searched.
    said = " || ".join(
        f"coalesce(json_extract_string(nullif({column}, ''), '{path}'), [])"
        for column in ("history", "messages", "other_messages")
        for path in _MESSAGE_TEXTS
    )
    texts = f"""[{own}] || "references" || choices || turns || {said}"""
    sql = f"""
        SELECT item FROM ({ITEMS}) WHERE contains(lower(array_to_string({texts}, chr(10))), lower($phrase))
        UNION SELECT item_id FROM ({_RATINGS.format(where=_OF_CRITERION)})
            WHERE contains(lower(justification), lower($phrase))
        UNION SELECT item_id FROM ({_RULINGS.format(where=_OF_CRITERION)}) WHERE contains(lower(note), lower($phrase))
    """
    return tables.texts(sql, set_id=set_id, criterion_id=criterion_id, phrase=phrase)


def of_items(tables: Tables, criterion_id: str, ids: Sequence[str]) -> pd.DataFrame:
    sql = f"""
        SELECT item_id AS item, name AS rater, kind AS rater_kind, status, value, justification, shown_order AS "order"
        FROM ({_RATINGS.format(where=_OF_ITEMS)}) JOIN raters ON raters.id = rater_id
        ORDER BY item, position, shown_order
    """
    return tables.frame(sql, criterion_id=criterion_id, ids=list(ids))


def counts_on_question(tables: Tables, set_id: str, key: str) -> dict[str, tuple[int, int]]:
    """For each of a question's items that is not stale, how many ratings and rulings it has on all criteria."""
    own = f"{_OF_SET} AND item_id IN (FROM own)"
    sql = f"""
        WITH own AS MATERIALIZED (SELECT item FROM ({ITEMS}) WHERE question_id = $key AND NOT stale)
        SELECT item, (SELECT count(*) FROM ({_RATINGS.format(where=own)}) WHERE item_id = item),
            (SELECT count(*) FROM ({_RULINGS.format(where=own)}) WHERE item_id = item)
        FROM own
    """
    rows = tables.rows(sql, set_id=set_id, key=key)
    return {item: (rated, ruled) for item, rated, ruled in rows}


def with_items(tables: Tables, set_id: str) -> pa.Table:
    """Every current rating of a set, beside its item's texts."""
    sql = f"""
        SELECT i.*, c.name AS criterion, raters.name AS rater, kind AS rater_kind, value, justification, status,
            shown_order AS "order", selection, if(raters.key = raters.name, '', raters.key) AS rater_version_of
        FROM ({_RATINGS.format(where=_OF_SET)}) r
        JOIN ({ITEMS}) i ON item = item_id JOIN criteria c ON c.id = criterion_id JOIN raters ON raters.id = rater_id
        ORDER BY i.position, i.seq, c.position, raters.position, shown_order
    """
    return tables.arrow(sql, set_id=set_id)


def add_ruling(tables: Tables, criterion_id: str, item_id: str, ruling: Ruling, submission: str) -> None:
    """A value of None retracts. A submission that is already stored is a double click, and is dropped."""
    sql = """
        INSERT INTO rulings (item_id, criterion_id, value, note, cause, annotator, submission)
        SELECT $item_id, $criterion_id, $value, $note, $cause, $annotator, $submission
        WHERE NOT EXISTS (FROM rulings WHERE submission = $submission)
    """
    tables.rows(sql, item_id=item_id, criterion_id=criterion_id, submission=submission, **ruling._asdict())


def rulings(tables: Tables, criterion_id: str) -> dict[str, Ruling]:
    """The ruling on each ruled item, oldest first."""
    sql = f"SELECT item_id, value, note, cause, annotator FROM ({_RULINGS.format(where=_OF_CRITERION)}) ORDER BY seq"
    return {item: Ruling(*ruling) for item, *ruling in tables.rows(sql, criterion_id=criterion_id)}


def ruled(tables: Tables, criterion_id: str) -> pa.Table:
    """Each ruled item's value."""
    sql = f"SELECT item_id, value FROM ({_RULINGS.format(where=_OF_CRITERION)})"
    return tables.arrow(sql, criterion_id=criterion_id)


def rulings_with_items(tables: Tables, set_id: str) -> pa.Table:
    sql = f"""
        SELECT i.*, c.name AS criterion, value AS ruling, note, cause, annotator
        FROM ({_RULINGS.format(where=_OF_SET)}) r
        JOIN ({ITEMS}) i ON item = item_id JOIN criteria c ON c.id = criterion_id
        ORDER BY i.position, i.seq, c.position
    """
    return tables.arrow(sql, set_id=set_id)


def withdraw_imported(tables: Tables, rater_id: str, criterion_ids: Sequence[str], item_ids: Sequence[str]) -> int:
    """Returns how many ratings were withdrawn. Those given here, in a run or as a label, stay."""
    sql = """
        INSERT INTO ratings (item_id, criterion_id, rater_id, shown_order, status, justification)
        SELECT item_id, criterion_id, rater_id, shown_order, 'retracted', '' FROM ratings
        WHERE rater_id = $rater_id AND criterion_id IN (SELECT unnest($criterion_ids::TEXT[]))
            AND item_id IN (SELECT unnest($item_ids::TEXT[]))
        QUALIFY seq = max(seq) OVER (PARTITION BY item_id, criterion_id, shown_order)
            AND status != 'retracted' AND run_id IS NULL AND seen IS NULL
    """
    return tables.count(sql, rater_id=rater_id, criterion_ids=list(criterion_ids), item_ids=list(item_ids))
