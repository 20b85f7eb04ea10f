"""Notes on answers, failure modes, and the tags that join the two. All are statements.

One about an answer has the answer's id as its name, and a topic that starts with "answer".
"""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from juryroom.domain.records import digest
from juryroom.domain.scales import fold
from juryroom.store import questions, statements
from juryroom.store.database import Tables

NOTE, TAG, EXAMPLE, MODE = "answer note", "answer tag", "answer example", "failure mode"

_STANDING = """
    SELECT split_part(topic, ' ', 3), name, arg_max_null(value, seq) AS latest FROM statements
    WHERE set_id = $set_id AND starts_with(topic, $topic) GROUP BY topic, name HAVING latest NOT NULL ORDER BY min(seq)
"""


def note_topic(annotator: str) -> str:
    return f"{NOTE} {digest('person', fold(annotator))}"


def notes(tables: Tables, set_id: str) -> pd.DataFrame:
    """Each person's `note` on the answer with this `id`, oldest first."""
    rows = [{"id": id_, **json.loads(value)} for _, id_, value in tables.rows(_STANDING, set_id=set_id, topic=NOTE)]
    return pd.DataFrame(rows, columns=["id", "annotator", "note"])


def put_note(tables: Tables, set_id: str, answer: str, annotator: str, note: str) -> None:
    value = {"annotator": annotator, "note": note} if note else None
    statements.state(tables, set_id, note_topic(annotator), answer, value)


def tags(tables: Tables, set_id: str) -> dict[str, list[str]]:
    """The answers of each mode, by their ids."""
    found: dict[str, list[str]] = {}
    for mode, answer, _ in tables.rows(_STANDING, set_id=set_id, topic=TAG):
        found.setdefault(mode, []).append(answer)
    return found


def put_tags(tables: Tables, set_id: str, mode: str, answers: Iterable[str], *, tagged: bool = True) -> None:
    _mark(tables, set_id, f"{TAG} {mode}", answers, "true" if tagged else None)


def add_examples(tables: Tables, set_id: str, description: str, answers: Iterable[str]) -> None:
    """Record the answers from which the criterion with this description was written."""
    _mark(tables, set_id, f"{EXAMPLE} {digest(description)}", answers, "true")


def example_questions(tables: Tables, set_id: str, description: str) -> set[str]:
    examples = statements.stated(tables, set_id, f"{EXAMPLE} {digest(description)}")
    return set(described(tables, set_id, list(examples)).question_id)


def _mark(tables: Tables, set_id: str, topic: str, answers: Iterable[str], value: str | None) -> None:
    tables.append("statements", [{"set_id": set_id, "topic": topic, "name": id_, "value": value} for id_ in answers])


def answers_of_items(tables: Tables, set_id: str) -> pd.DataFrame:
    sql = "SELECT id AS item, answer_id, other_answer_id FROM items WHERE set_id = $set_id"
    found: pd.DataFrame = tables.arrow(sql, set_id=set_id).to_pandas()
    return found


def answer_named(tables: Tables, set_id: str, id_: str) -> str | None:
    """The answer with this id, or that of the item with this id unless it is a pair."""
    sql = """
        SELECT id FROM answers WHERE set_id = $set_id AND id = $id
        UNION ALL SELECT answer_id FROM items WHERE set_id = $set_id AND id = $id AND other_answer_id IS NULL
    """
    return next(iter(tables.texts(sql, set_id=set_id, id=id_)), None)


def described(tables: Tables, set_id: str, ids: Sequence[str]) -> pd.DataFrame:
    """Whose answers these are, and to what. A failed call has its `cause`."""
    return _described(tables, set_id, "a.id IN (SELECT unnest($ids::TEXT[]))", ids=list(ids))


def failed_calls(tables: Tables, set_id: str) -> pd.DataFrame:
    """As `described`, oldest first."""
    return _described(tables, set_id, "status = 'failed'")


def _described(tables: Tables, set_id: str, where: str, **values: object) -> pd.DataFrame:
    sql = f"""
        WITH latest AS ({questions.LATEST})
        SELECT a.id, q.key AS question_id, latest.private, {questions.LEVEL_NAME} AS formality, v.text AS variant,
            a.repeat, g.name AS agent, if(status = 'failed', a.text, '') AS cause
        FROM answers a JOIN agents g ON g.id = a.agent_id JOIN variants v ON v.id = a.variant_id
        JOIN questions q ON q.id = v.question_id AND q.set_id = a.set_id JOIN latest ON latest.key = q.key
        {questions.LEVELS_NOW}
        WHERE a.set_id = $set_id AND {where}
        QUALIFY q.version = max(q.version) OVER (PARTITION BY a.id) ORDER BY a.seq
    """
    return tables.frame(sql, set_id=set_id, **values)


def modes(tables: Tables, set_id: str) -> dict[str, dict[str, Any]]:
    return statements.stated(tables, set_id, MODE)


def mode_history(tables: Tables, set_id: str) -> list[tuple[str, dict[str, Any]]]:
    """Each state that a mode has had, with the mode's id, oldest first."""
    sql = "SELECT name, value FROM statements WHERE set_id = $set_id AND topic = $topic AND value NOT NULL ORDER BY seq"
    return [(id_, json.loads(value)) for id_, value in tables.rows(sql, set_id=set_id, topic=MODE)]
