"""Answers, and the items that raters see."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from juryroom.records import Outcome, digest
from juryroom.store import questions
from juryroom.store.database import Tables

# An item is stale once its wording, question or references have changed, or its question is archived.
ITEMS = f"""
    WITH latest AS ({questions.LATEST}),
    standing AS (SELECT v.id, basis FROM latest JOIN variants v ON v.question_id = latest.id WHERE NOT archived)
    SELECT i.id AS item, q.key AS question_id, q.text AS question, q."references", q.choices, q.context,
        latest.tags, v.level AS formality, v.text AS variant, a.repeat, i.key AS pair_id,
        g.name AS agent, a.key AS answer_id, a.text AS answer, a.status AS answer_status,
        other_g.name AS other_agent, other.text AS other_answer,
        standing.id IS NULL AS stale, latest.position, i.seq
    FROM items i
    JOIN questions q ON q.id = i.question_id
    JOIN latest ON latest.key = q.key
    JOIN variants v ON v.question_id = q.id AND v.id = i.variant_id
    JOIN answers a ON a.id = i.answer_id
    JOIN agents g ON g.id = a.agent_id
    LEFT JOIN answers other ON other.id = i.other_answer_id
    LEFT JOIN agents other_g ON other_g.id = other.agent_id
    LEFT JOIN standing ON standing.id = i.variant_id AND standing.basis = i.basis
    WHERE i.set_id = $set_id
"""


@dataclass(frozen=True)
class Answer:
    """`key` is the id that an imported file gave it."""

    variant_id: str
    agent_id: str
    repeat: int
    outcome: Outcome
    key: str = ""

    @cached_property
    def id(self) -> str:
        failed = self.outcome.status == "failed"
        return digest(self.variant_id, self.agent_id, self.repeat, self.key, self.outcome.text, failed)


@dataclass(frozen=True)
class Item:
    question_id: str
    variant_id: str
    basis: str
    answer_id: str
    other_answer_id: str | None = None
    key: str = ""

    @cached_property
    def id(self) -> str:
        return digest(self.basis, self.answer_id, self.other_answer_id, self.key)


def add_answers(tables: Tables, set_id: str, answers: Iterable[Answer], run_id: str | None = None) -> None:
    rows = {
        answer.id: {
            "id": answer.id,
            "set_id": set_id,
            "variant_id": answer.variant_id,
            "agent_id": answer.agent_id,
            "repeat": answer.repeat,
            "key": answer.key,
            "run_id": run_id,
            **{name: value for name, value in asdict(answer.outcome).items() if name != "value"},
        }
        for answer in answers
    }
    tables.append("answers", list(rows.values()), unless_same=["id"])


def answered(tables: Tables, agent_ids: Sequence[str]) -> list[Answer]:
    """These agents' answers, oldest first, without the failed calls."""
    rows = tables.rows(
        """
        SELECT variant_id, agent_id, repeat, status, text, key FROM answers
        WHERE agent_id IN (SELECT unnest($agent_ids::TEXT[])) AND status != 'failed' ORDER BY seq
        """,
        agent_ids=list(agent_ids),
    )
    return [
        Answer(variant, agent, repeat, Outcome(status, text), key) for variant, agent, repeat, status, text, key in rows
    ]


def failed(tables: Tables, agent_id: str) -> set[tuple[str, int]]:
    """The variants and repeats on which a call to this agent has ever failed."""
    sql = "SELECT variant_id, repeat FROM answers WHERE agent_id = $agent_id AND status = 'failed'"
    return set(tables.rows(sql, agent_id=agent_id))


def add_items(tables: Tables, set_id: str, items: Iterable[Item]) -> None:
    rows = {item.id: {"id": item.id, "set_id": set_id, **asdict(item)} for item in items}
    tables.append("items", list(rows.values()), unless_same=["id"])


def item_ids(tables: Tables, set_id: str) -> set[str]:
    return {item_id for (item_id,) in tables.rows("SELECT id FROM items WHERE set_id = $set_id", set_id=set_id)}


def item(tables: Tables, set_id: str, item_id: str) -> dict[str, Any] | None:
    return next(iter(tables.records(f"{ITEMS} AND i.id = $item_id", set_id=set_id, item_id=item_id)), None)


def failed_calls(tables: Tables, set_id: str) -> dict[str, int]:
    """For each agent, the current wordings to which it still has no answer because the call failed."""
    counts = tables.rows(
        f"""
        WITH standing AS (
            SELECT v.id FROM ({questions.LATEST}) q JOIN variants v ON v.question_id = q.id WHERE NOT archived
        )
        SELECT g.name AS agent, count(*) AS failed
        FROM (
            SELECT agent_id FROM answers WHERE set_id = $set_id AND variant_id IN (FROM standing)
            GROUP BY agent_id, variant_id, repeat HAVING bool_and(status = 'failed')
        ) JOIN agents g ON g.id = agent_id
        GROUP BY g.name ORDER BY g.name
        """,
        set_id=set_id,
    )
    return dict(counts)
