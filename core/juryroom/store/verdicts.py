"""A set's items and their verdicts, read whole. Every figure starts here, so what is slow to read is kept."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from juryroom.domain.scales import Scale
from juryroom.frames import places, within
from juryroom.store import ratings
from juryroom.store.answers import ITEMS
from juryroom.store.database import Tables
from juryroom.store.memo import kept
from juryroom.store.questions import LATEST

_ITEM_SOURCES = ("answers", "items", "levels")
# Answers are the same only if their transcripts are.
_HASHED = {"questions": "text", "variants": "text", "answers": "if(messages = '', text, messages || text)"}


def rated(
    tables: Tables, set_id: str, criterion_id: str, run_id: str | None = None, *, texts: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The items with a rating on a criterion, each with its ruling, and the criterion's `verdicts`.

    The items' index is their place in the set.
    """
    items, given = _items(tables, set_id), verdicts(tables, set_id, criterion_id)
    if texts:
        items = pd.concat([items, _texts(tables, set_id)], axis=1)
    if len(judged := np.flatnonzero(np.bincount(given.place))) < len(items):
        items = items.iloc[judged]
    if run_id is not None:
        own = tables.frame("SELECT item_id FROM run_items WHERE run_id = $run_id", run_id=run_id)
        items = items[within(items["item"], own.item_id)]
    ruled = ratings.ruled(tables, criterion_id)
    rows = places(items["item"], ruled["item_id"])
    values = pa.table({"value": ruled["value"].take(pa.array(rows, mask=rows < 0))})
    return items.assign(ruling=_frame(values).value.set_axis(items.index)), given


@kept(*_ITEM_SOURCES)
def _items_and_fingerprints(tables: Tables, set_id: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One query gives both, since its joins take most of the time. Texts pass through those as their hashes."""
    names = [
        "item",
        "question_id",
        "formality",
        "repeat",
        "agent",
        "other_agent",
        "stale",
        "conversation",
        "point",
        "weight",
    ]
    hashed = (
        f"{table} AS (SELECT * REPLACE (hash({text}) AS text) FROM main.{table})" for table, text in _HASHED.items()
    )
    sql = f"""
        WITH {", ".join(hashed)}
        SELECT {", ".join(names)}, hash(question_id, basis, point) AS question, answer,
            coalesce(other_answer, 0) AS other_answer, from_run, answer NOT IN (hash(''), question, variant)
                AND (other_answer IN (hash(''), question, variant)) IS NOT TRUE AS usable
        FROM ({ITEMS}) ORDER BY position, seq, item
    """
    found = tables.arrow(sql, set_id=set_id)
    items = _frame(found.select(names))
    # A question's items share one list of tags. Making one for each takes as long as all the rest.
    tagged = tables.arrow(f"SELECT key, tags FROM ({LATEST})", set_id=set_id)
    items.insert(4, "tags", tagged["tags"].to_numpy()[places(items.question_id, tagged["key"])])
    return items, _frame(found.drop_columns(names[1:]))


def _items(tables: Tables, set_id: str) -> pd.DataFrame:
    return _items_and_fingerprints(tables, set_id)[0].copy(deep=False)


@kept(*_ITEM_SOURCES)
def _texts(tables: Tables, set_id: str) -> pd.DataFrame:
    sql = """
        SELECT i.id, q.text AS question, a.text AS answer, other.text AS other_answer FROM items i
        JOIN questions q ON q.id = question_id JOIN answers a ON a.id = answer_id
        LEFT JOIN answers other ON other.id = other_answer_id WHERE i.set_id = $set_id
    """
    found = tables.arrow(sql, set_id=set_id)
    rows = places(_items(tables, set_id)["item"], found["id"])
    return _frame(found.drop_columns("id").take(pa.array(rows, mask=rows < 0)))


def fingerprints(tables: Tables, set_id: str) -> pd.DataFrame:
    """Hashes of each item's `question`, `answer` and `other_answer`.

    The answers are `usable` unless one is empty or repeats the question, and `from_run` if agents gave them here.
    """
    return _items_and_fingerprints(tables, set_id)[1].copy(deep=False)


def unrated(
    tables: Tables, set_id: str, criterion_id: str, known: int, *, pairs: bool, points: bool = False
) -> pd.DataFrame:
    """The current answers or pairs that have no rating on a criterion. `known` items are known to have one.

    With `points`, also the items that are an answer held against one point.
    """
    items = _items(tables, set_id)
    if known == len(items):
        return items[:0]
    rated = np.bincount(verdicts(tables, set_id, criterion_id).place, minlength=len(items)) > 0
    return items[~rated & ~items.stale & (items.other_agent.notna() == pairs) & (points | (items.point == ""))]


@kept()
def conversations(tables: Tables, set_id: str) -> dict[str, str]:
    """The conversation of each question that is a turn of one."""
    return dict(tables.rows(f"SELECT key, conversation FROM ({LATEST}) WHERE conversation != ''", set_id=set_id))


def _frame(table: pa.Table) -> pd.DataFrame:
    """A column with no value holds None, as DuckDB's own frames do."""
    empty = [name for name in table.column_names if table[name].null_count == len(table) > 0]
    frame: pd.DataFrame = table.to_pandas().assign(**dict.fromkeys(empty))
    return frame


def facets(tables: Tables, set_id: str) -> dict[str, list[str]]:
    """The agents, tags and formality levels of a set's items, as they first appear."""
    items = _items(tables, set_id)
    pairs = items[["agent", "other_agent"]].drop_duplicates().to_numpy()
    found = {
        "agents": (name for pair in pairs for name in sorted(filter(pd.notna, pair))),
        "tags": (tag for tags in items.drop_duplicates("question_id").tags for tag in sorted(tags)),
        "formality": items.formality.unique(),
    }
    return {facet: list(dict.fromkeys(names)) for facet, names in found.items()}


def verdicts(tables: Tables, set_id: str, criterion_id: str) -> pd.DataFrame:
    """One row for each item and rater, with the item's `place` in the set. A skipped or retracted one is not `asked`.

    A pair that flips with the order shown has no value: that is not a tie. Nor has one that was asked in both orders,
    as a run does, until both have a verdict.
    """
    # A label arrives every few seconds, and must not cost a new reading of all that the judges said.
    sql = "SELECT DISTINCT rater_id FROM ratings WHERE seen IS NOT NULL AND criterion_id = $id ORDER BY ALL"
    people = tuple(tables.texts(sql, id=criterion_id))
    parts = [_of_others(tables, set_id, criterion_id, people, "NOT IN")]
    parts += [_of_people(tables, set_id, criterion_id, people, "IN")] if people else []
    found: pd.DataFrame = pa.concat_tables(parts).to_pandas()
    return found


def split(tables: Tables, criterion_id: str, scale: Scale) -> pd.DataFrame:
    """The pairs on which a rater has a verdict in some order, and yet none in `verdicts`, with each order's score."""
    if scale.kind != "pairwise":
        return pd.DataFrame(columns=["item", "rater_id", "AB", "BA"])
    found = _split(tables, criterion_id)
    return found.assign(**{order: found[order].map(scale.number, na_action="ignore") for order in ("AB", "BA")})


@kept("ratings")
def _split(tables: Tables, criterion_id: str) -> pd.DataFrame:
    sql = """
        SELECT item_id AS item, rater_id, max(value) FILTER (shown_order != 'BA') AS "AB",
            max(value) FILTER (shown_order = 'BA') AS "BA"
        FROM (
            FROM ratings WHERE criterion_id = $criterion_id
            QUALIFY seq = max(seq) OVER (PARTITION BY item_id, rater_id, shown_order)
                AND status NOT IN ('skipped', 'retracted')
        )
        GROUP BY item_id, rater_id
        HAVING min(value) != max(value) OR (count(value) = 1 AND (count(*) > 1 OR count(run_id) > 0))
    """
    return tables.frame(sql, criterion_id=criterion_id)


def _verdicts(tables: Tables, set_id: str, criterion_id: str, raters: Sequence[str], test: str) -> pa.Table:
    """Few items have `several` ratings by one rater, and only those need sorting and grouping."""
    own = f"criterion_id = $criterion_id AND rater_id {test} (SELECT unnest($raters::TEXT[]))"
    sql = f"""
        WITH several AS MATERIALIZED (
            SELECT hash(item_id, rater_id) FROM ratings WHERE {own} GROUP BY ALL HAVING count(*) > 1
        ),
        latest AS (
            SELECT *, status NOT IN ('skipped', 'retracted') AS asked, run_id IS NOT NULL AND shown_order != '' AS twice
            FROM (
                FROM ratings WHERE {own} AND hash(item_id, rater_id) IN (FROM several)
                QUALIFY seq = max(seq) OVER (PARTITION BY item_id, rater_id, shown_order)
            )
        )
        SELECT item_id, rater_id, status NOT IN ('skipped', 'retracted') AS asked,
            (selection = 'picked') IS TRUE AS picked, if(run_id IS NULL OR shown_order = '', value, NULL) AS value
        FROM ratings WHERE {own} AND hash(item_id, rater_id) NOT IN (FROM several)
        UNION ALL
        SELECT item_id, rater_id, bool_or(asked), bool_or(asked AND selection = 'picked') IS TRUE,
            CASE WHEN min(value) = max(value) AND count(value) = if(bool_or(asked AND twice), 2, count_if(asked))
            THEN min(value) END
        FROM latest GROUP BY item_id, rater_id
    """
    found = tables.arrow(sql, criterion_id=criterion_id, raters=list(raters))
    columns = {name: found[name].combine_chunks() for name in ("asked", "picked", "rater_id", "value")}
    columns |= {name: columns[name].dictionary_encode() for name in ("rater_id", "value")}
    place = places(found["item_id"], _items(tables, set_id)["item"])
    return pa.table(columns | {"place": place}).filter(place >= 0)


_of_others = kept(*_ITEM_SOURCES, "ratings WHERE seen IS NULL")(_verdicts)
_of_people = kept(*_ITEM_SOURCES, "ratings")(_verdicts)
