"""Answers, and the items that raters see."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from juryroom.domain import messages
from juryroom.domain.records import Outcome, digest_json, in_json
from juryroom.store import questions
from juryroom.store.database import Tables

# An item is stale once its wording, question or references have changed, or its question is archived. So is one
# whose point has left the checklist. A point's weight is the current one.
ITEMS = f"""
    WITH latest AS ({questions.LATEST}),
    standing AS (SELECT v.id, basis FROM latest JOIN variants v ON v.question_id = latest.id WHERE NOT archived)
    SELECT i.id AS item, q.key AS question_id, q.text AS question, q."references", q.choices, q.context,
        latest.tags, latest.private, {questions.LEVEL_NAME} AS formality, v.text AS variant, a.repeat, i.key AS pair_id,
        g.name AS agent, a.key AS answer_id, a.text AS answer, a.status AS answer_status,
        other_g.name AS other_agent, other.text AS other_answer,
        a.messages, other.messages AS other_messages, q.history, q.turns, q.reference_material,
        latest.conversation, latest.points, latest.weights, i.point,
        if(i.point = '', NULL, coalesce(
            latest.weights[list_position(latest.points, i.point)], q.weights[list_position(q.points, i.point)]
        )) AS weight,
        standing.id IS NULL OR (i.point != '' AND i.point NOT IN latest.points) AS stale,
        latest.position, i.seq, i.basis,
        a.run_id IS NOT NULL AND (other.id IS NULL OR other.run_id IS NOT NULL) AS from_run
    FROM items i
    JOIN questions q ON q.id = i.question_id
    JOIN latest ON latest.key = q.key
    JOIN variants v ON v.question_id = q.id AND v.id = i.variant_id
    JOIN answers a ON a.id = i.answer_id
    JOIN agents g ON g.id = a.agent_id
    LEFT JOIN answers other ON other.id = i.other_answer_id
    LEFT JOIN agents other_g ON other_g.id = other.agent_id
    LEFT JOIN standing ON standing.id = i.variant_id AND standing.basis = i.basis
    {questions.LEVELS_NOW}
    WHERE i.set_id = $set_id
"""

# id, variant_id, agent_id, repeat, key, status, text, messages
AnswerRow = tuple[str, str, str, int, str, str, str, bytes]

_FROM_OUTCOME = ("status", "text", "model", "input_tokens", "output_tokens", "cost", "seconds")
_BYTES_AT_ONCE = 8 * 2**20
# An answer that only used tools has no text.
_NOT_EMPTY = "(text != '' OR messages != '')"


def answer_id(variant_id: str, agent_id: str, repeat: int, key: str, text: str, failed: bool, stored: str = "") -> str:
    """`stored` is the answer's messages as JSON."""
    flag = ("true" if failed else "false") + (f", {stored}" if stored else "")
    return digest_json(f'["{variant_id}", "{agent_id}", {repeat}, {in_json(key)}, {in_json(text)}, {flag}]')


def item_id(basis: str, answer: str, other_answer: str | None, key: str, point: str = "") -> str:
    other, more = in_json(other_answer) if other_answer else "null", f", {in_json(point)}" if point else ""
    return digest_json(f'["{basis}", "{answer}", {other}, {in_json(key)}{more}]')


@dataclass(frozen=True)
class Answer:
    """`key` is the id that an imported file gave it.

    One that was read from the store has its `stored_id`, which may be older than its messages.
    """

    variant_id: str
    agent_id: str
    repeat: int
    outcome: Outcome
    key: str = ""
    stored_id: str = ""

    @cached_property
    def id(self) -> str:
        if self.stored_id:
            return self.stored_id
        failed, stored = self.outcome.status == "failed", messages.to_json(self.outcome.messages)
        return answer_id(self.variant_id, self.agent_id, self.repeat, self.key, self.outcome.text, failed, stored)


@dataclass(frozen=True)
class Item:
    question_id: str
    variant_id: str
    basis: str
    answer_id: str
    other_answer_id: str | None = None
    key: str = ""
    point: str = ""

    @cached_property
    def id(self) -> str:
        return item_id(self.basis, self.answer_id, self.other_answer_id, self.key, self.point)


def add_answers(tables: Tables, set_id: str, answers: Iterable[Answer], run_id: str | None = None) -> None:
    rows = {}
    for answer in answers:
        own = {name: getattr(answer, name) for name in ("id", "variant_id", "agent_id", "repeat", "key")}
        outcome = {name: getattr(answer.outcome, name) for name in _FROM_OUTCOME}
        outcome["messages"] = messages.to_json(answer.outcome.messages)
        rows[answer.id] = {"set_id": set_id, "run_id": run_id, **own, **outcome}
    tables.append("answers", list(rows.values()), unless_same=["id"])


def import_rows(
    tables: Tables,
    table: Literal["answers", "items"],
    set_id: str,
    columns: Mapping[str, object],
    new: NDArray[np.bool_],
    stored: Sequence[bytes] = (),
) -> None:
    """Append those rows of the columns for which `new` is true. `stored` has each answer's messages, in UTF-8."""
    rows = pa.table(columns) if new.all() else pa.table(columns).filter(new)
    rows = rows.append_column("set_id", pa.repeat(set_id, len(rows)))
    if not any(stored):
        tables.append(table, rows)
        return
    # A few megabytes at a time, so that the transcripts are not all in memory once more.
    kept, start = list(compress(stored, new)), 0
    for count in np.bincount(np.cumsum(list(map(len, kept)), dtype=np.int64) // _BYTES_AT_ONCE).tolist():
        part = pa.array(kept[start : start + count], pa.string())
        tables.append(table, rows.slice(start, count).append_column("messages", part))
        start += count


def of_set(tables: Tables, set_id: str) -> list[AnswerRow]:
    """Oldest first."""
    sql = """
        SELECT id, variant_id, agent_id, repeat, key, status, text, encode(messages) FROM answers
        WHERE set_id = $set_id ORDER BY seq
    """
    return tables.rows(sql, set_id=set_id)


def with_questions(tables: Tables, set_id: str, only: int | None = None) -> pa.Table:
    """A set's answers, each beside the newest version of its question that has its wording.

    A failed call is there only if no answer came in its place, and only the last of them. `only` picks one by its
    place, from 0, among the answers that `agents` counts.
    """
    counted = f"AND status != 'failed' AND {_NOT_EMPTY}" if only is not None else ""
    sql = f"""
        WITH latest AS ({questions.LATEST}),
        worded AS (
            SELECT v.id AS variant_id, {questions.LEVEL_NAME} AS level, v.text AS variant, q.*
            FROM questions q JOIN variants v ON v.question_id = q.id {questions.LEVELS_NOW}
            WHERE q.set_id = $set_id
            QUALIFY version = max(version) OVER (PARTITION BY v.id)
        ),
        standing AS (
            FROM answers WHERE set_id = $set_id {counted}
            WINDOW call AS (PARTITION BY variant_id, agent_id, repeat, key)
            QUALIFY status != 'failed' OR (bool_and(status = 'failed') OVER call AND seq = max(seq) OVER call)
        )
        SELECT q.key AS question_id, q.text AS question, q."references", q.choices, q.context, latest.tags,
            latest.private, q.level AS formality, q.variant, a.repeat, g.name AS agent, a.key AS answer_id,
            a.text AS answer, a.status AS answer_status, q.id != latest.id OR latest.archived AS stale,
            a.messages, a.input_tokens, a.output_tokens, a.cost, a.seconds, q.history, q.turns, q.reference_material,
            latest.conversation, latest.points, latest.weights
        FROM standing a JOIN worded q USING (variant_id) JOIN latest ON latest.key = q.key
        JOIN agents g ON g.id = a.agent_id
        ORDER BY latest.position, a.seq
    """
    if only is None:
        return tables.arrow(sql, set_id=set_id)
    return tables.arrow(f"{sql} LIMIT 1 OFFSET $only", set_id=set_id, only=only)


def imported_counts(tables: Tables, set_id: str, *, run_too: bool = False) -> dict[str, dict[str, int]]:
    """For each agent whose answers came in a file, or for all, how many it has to each wording that can be judged."""
    sql = f"""
        SELECT name, variant_id, count(*) FROM answers a JOIN agents g ON g.id = agent_id
        WHERE g.set_id = $set_id AND (spec IS NULL OR $run_too) AND status != 'failed' AND {_NOT_EMPTY}
        GROUP BY name, position, variant_id ORDER BY position
    """
    rows = tables.rows(sql, set_id=set_id, run_too=run_too)
    counts: dict[str, dict[str, int]] = {}
    for name, variant_id, count in rows:
        counts.setdefault(name, {})[variant_id] = count
    return counts


def agents(tables: Tables, set_id: str) -> pd.DataFrame:
    sql = f"""
        SELECT name, spec IS NULL AS imported,
            (SELECT count(*) FROM answers WHERE agent_id = g.id AND status != 'failed' AND {_NOT_EMPTY}) AS answers
        FROM agents g WHERE set_id = $set_id ORDER BY position
    """
    return tables.frame(sql, set_id=set_id)


def answered(tables: Tables, agent_ids: Sequence[str]) -> list[Answer]:
    """These agents' answers, oldest first, without the failed calls."""
    sql = """
        SELECT variant_id, agent_id, repeat, status, text, messages, key, id FROM answers
        WHERE agent_id IN (SELECT unnest($agent_ids::TEXT[])) AND status != 'failed' ORDER BY seq
    """
    rows = tables.rows(sql, agent_ids=list(agent_ids))
    return [
        Answer(variant, agent, repeat, Outcome(status, text, messages=messages.from_json(stored)), key, id_)
        for variant, agent, repeat, status, text, stored, key, id_ in rows
    ]


def failed(tables: Tables, agent_id: str) -> set[tuple[str, int]]:
    """The variants and repeats on which a call to this agent has ever failed."""
    sql = "SELECT variant_id, repeat FROM answers WHERE agent_id = $agent_id AND status = 'failed'"
    return set(tables.rows(sql, agent_id=agent_id))


def add_items(tables: Tables, set_id: str, items: Iterable[Item]) -> None:
    rows = {item.id: {"id": item.id, "set_id": set_id, **vars(item)} for item in items}
    tables.append("items", list(rows.values()), unless_same=["id"])


def pairs(tables: Tables, set_id: str) -> list[tuple[str, str, str]]:
    """The two answers and the key of each pair that is an item, oldest first."""
    sql = """
        SELECT answer_id, other_answer_id, key FROM items WHERE set_id = $set_id AND other_answer_id IS NOT NULL
        GROUP BY ALL ORDER BY min(seq)
    """
    return tables.rows(sql, set_id=set_id)


def latest(tables: Tables, run_id: str, count: int) -> list[dict[str, Any]]:
    """The newest answers that a run got, newest first."""
    sql = """
        SELECT g.name AS agent, (SELECT any_value(text) FROM variants WHERE id = variant_id) AS question,
            a.text AS answer
        FROM (FROM answers WHERE run_id = $run_id AND status != 'failed' ORDER BY seq DESC LIMIT $count) a
        JOIN agents g ON g.id = agent_id ORDER BY seq DESC
    """
    return tables.records(sql, run_id=run_id, count=count)


def with_points(tables: Tables, set_id: str) -> list[str]:
    """The ids of the criteria on which points of a checklist have been rated."""
    sql = """
        SELECT DISTINCT criterion_id FROM ratings
        WHERE item_id IN (SELECT id FROM items WHERE set_id = $set_id AND point != '')
    """
    return tables.texts(sql, set_id=set_id)


def item_ids(tables: Tables, set_id: str) -> set[str]:
    return set(tables.texts("SELECT id FROM items WHERE set_id = $set_id", set_id=set_id))


def items(tables: Tables, set_id: str, ids: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Those of these items that the set has."""
    # Each table is first cut down under its own name, which spares ITEMS from joining the whole set.
    sql = f"""
        WITH items AS MATERIALIZED (FROM main.items WHERE id IN (SELECT unnest($ids::TEXT[]))),
        questions AS MATERIALIZED (
            FROM main.questions
            WHERE key IN (SELECT key FROM main.questions WHERE id IN (SELECT question_id FROM items))
        ),
        variants AS MATERIALIZED (FROM main.variants WHERE question_id IN (SELECT id FROM questions)),
        answers AS MATERIALIZED (
            FROM main.answers WHERE id IN (SELECT unnest([answer_id, other_answer_id]) FROM items)
        )
        FROM ({ITEMS})
    """
    rows = tables.records(sql, set_id=set_id, ids=list(ids))
    return {row["item"]: row for row in rows}


def texts(tables: Tables, set_id: str, ids: Sequence[str]) -> pd.DataFrame:
    """`variant` is the wording that the agents were given."""
    sql = f"""
        SELECT item, variant, "references", agent, answer, other_answer FROM ({ITEMS})
        WHERE item IN (SELECT unnest(string_split($ids, ' ')))
    """
    found: pd.DataFrame = tables.arrow(sql, set_id=set_id, ids=" ".join(ids)).to_pandas()
    return found.set_index("item")
