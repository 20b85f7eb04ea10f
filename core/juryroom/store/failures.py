"""Answers that an agent failed to give, and whose fault that was."""

import pandas as pd

from juryroom.domain.records import FAILURE_MODES
from juryroom.store import questions
from juryroom.store.database import Tables
from juryroom.store.memo import kept

# A failed call's cause is stored as text. These openings put the fault with the agent: its code raised or hung, or it
# returned nothing that is an answer. Any other cause, such as a provider's outage, time-out or filter, says nothing of
# the agent.
NO_TEXT = "The agent gave no text"
_OWN_CAUSES = (
    NO_TEXT,
    "The call raised ",
    "The agent did not return",
    "The reply was longer than",
    "The reply was empty",
    "The reply held no answer",
    "The reply was cut off at the token limit",
    "The model did not reply in the form",
    "The file has no answer here",
)
# A rule's words for an answer that names several answers.
_HEDGES = ("The answer names several",)


def _starts(column: str, openings: tuple[str, ...]) -> str:
    return "(" + " OR ".join(f"starts_with({column}, '{opening}')" for opening in openings) + ")"


OWN_FAULT = _starts("text", _OWN_CAUSES)


@kept("answers", "levels")
def calls(tables: Tables, set_id: str) -> pd.DataFrame:
    """Every agent's calls on each wording and repeat where some agent still has no answer.

    A row that `failed` may be the agent's `own` fault. `versions` are the ids of the questions that have the wording.
    """
    sql = f"""
        WITH latest AS ({questions.LATEST}),
        slots AS (
            SELECT agent_id, variant_id, repeat, bool_and(status = 'failed') AS failed,
                arg_max(status = 'failed' AND {OWN_FAULT}, seq) AS own
            FROM answers
            SEMI JOIN (FROM answers WHERE set_id = $set_id AND status = 'failed') USING (variant_id, repeat)
            WHERE set_id = $set_id GROUP BY agent_id, variant_id, repeat, key
            QUALIFY bool_or(failed) OVER (PARTITION BY variant_id, repeat)
        ),
        worded AS (
            SELECT v.id AS variant_id, any_value(q.key) AS question_id, any_value({questions.LEVEL_NAME}) AS formality,
                list(q.id) AS versions, NOT bool_or(q.id IN (SELECT id FROM latest WHERE NOT archived)) AS stale
            FROM questions q JOIN variants v ON v.question_id = q.id {questions.LEVELS_NOW}
            WHERE q.set_id = $set_id AND v.id IN (SELECT variant_id FROM slots) GROUP BY v.id
        )
        SELECT variant_id, question_id, formality, repeat, tags, g.name AS agent, stale, failed, own, versions
        FROM slots JOIN worded USING (variant_id) JOIN agents g ON g.id = agent_id
        JOIN latest ON latest.key = question_id ORDER BY latest.position, g.position, variant_id, repeat
    """
    return tables.frame(sql, set_id=set_id)


@kept("answers", "ratings")
def rated_answers(tables: Tables, set_id: str) -> pd.DataFrame:
    """For each imported `agent`, how many of its `answers` have a rating on any criterion but a failure mode."""
    sql = """
        WITH rated AS (
            SELECT unnest([answer_id, other_answer_id]) AS id FROM items i
            SEMI JOIN (
                FROM ratings WHERE criterion_id NOT IN (SELECT id FROM criteria WHERE (spec->>'rubric') = $modes)
            ) r ON r.item_id = i.id WHERE i.set_id = $set_id
        )
        SELECT g.name AS agent, count(a.id) AS answers
        FROM agents g LEFT JOIN (FROM answers SEMI JOIN rated USING (id)) a ON a.agent_id = g.id
        WHERE g.set_id = $set_id AND spec IS NULL GROUP BY g.name
    """
    return tables.frame(sql, set_id=set_id, modes=FAILURE_MODES)


@kept("ratings WHERE seen IS NULL")
def hedges(tables: Tables, criterion_id: str) -> pd.DataFrame:
    """Each `item` on which a rule, `rater_id`, gave no verdict because the answer names several answers."""
    sql = f"""
        SELECT DISTINCT item_id AS item, rater_id FROM ratings
        WHERE criterion_id = $criterion_id AND status = 'unreadable' AND {_starts("justification", _HEDGES)}
    """
    return tables.frame(sql, criterion_id=criterion_id)


@kept("ratings WHERE seen IS NULL")
def not_judged(tables: Tables, criterion_id: str) -> list[str]:
    """The items that a run gave to no judge, because the criterion needs passages and the answer has none."""
    sql = "SELECT DISTINCT item_id FROM ratings WHERE criterion_id = $id AND status = 'skipped' AND run_id IS NOT NULL"
    return list(tables.texts(sql, id=criterion_id))
