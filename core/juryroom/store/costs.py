"""What each answer took, and what the judges' calls did."""

from collections.abc import Mapping, Sequence

import pandas as pd
import pyarrow as pa

from juryroom.store import questions
from juryroom.store.database import Tables

_SPENT = ("cost", "input_tokens", "output_tokens", "seconds")
_SLOT = "variant_id, agent_id, repeat"


def are_recorded(tables: Tables, set_id: str) -> bool:
    """Whether any answer has a cost, tokens, a time or steps. It is far quicker than reading them."""
    known = " OR ".join(f"{name} NOT NULL" for name in ("run_id", *_SPENT))
    sql = f"SELECT EXISTS (FROM answers WHERE set_id = $set_id AND ({known} OR messages != ''))"
    return bool(tables.count(sql, set_id=set_id))


def count_differing(tables: Tables, ids: Sequence[str], figures: Mapping[str, Sequence[object]]) -> int:
    """How many of these answers are stored without one of these figures, or with another."""
    given = {name: pa.array(figures[name], pa.float64()) for name in _SPENT if name in figures}
    differs = " OR ".join(f"(new.{n} NOT NULL AND coalesce(abs(old.{n} - new.{n}) > 1e-9, true))" for n in given)
    with tables.incoming(pa.table({"id": ids, **given})):
        return tables.count(f"SELECT count(DISTINCT id) FROM incoming new JOIN answers old USING (id) WHERE {differs}")


def of_answers(tables: Tables, set_id: str, run_id: str | None) -> pd.DataFrame:
    """A row for each answer to a current wording, or for each of a run's, and for each call that still has none.

    Failed attempts are added to the answer that followed them, and `unreported` counts those that gave no cost. What
    is not known is NaN. `steps` are the agent's own messages.
    """
    sums = ", ".join(f"sum({name})::DOUBLE AS {name}" for name in _SPENT)
    spent = ", ".join(f"if(failed, f.{name}, a.{name} + coalesce(f.{name}, 0)) AS {name}" for name in _SPENT)
    sql = f"""
        WITH latest AS ({questions.LATEST}),
        judged AS (
            SELECT unnest([answer_id, other_answer_id]) FROM items
            WHERE id IN (SELECT item_id FROM run_items WHERE run_id = $run_id)
        ),
        own AS (SELECT *, status = 'failed' AS failed FROM answers WHERE set_id = $set_id),
        standing AS (
            SELECT *, id = arg_max(id, (seq, id)) OVER slot AS last FROM (
                FROM own WHERE $run_id IS NULL OR run_id = $run_id OR id IN (FROM judged)
                WINDOW call AS (PARTITION BY {_SLOT}, key)
                QUALIFY NOT failed OR (bool_and(failed) OVER call AND id = arg_max(id, (seq, id)) OVER call)
            ) WINDOW slot AS (PARTITION BY {_SLOT}, key)
        ),
        -- Attempts that failed alike are one row among the answers, so a run's are counted from its calls.
        called AS (
            SELECT variant_id, member_id AS agent_id, repeat, '' AS key, {", ".join(_SPENT)} FROM calls
            WHERE status = 'failed' AND item_id IS NULL AND member_id IN (SELECT agent_id FROM own)
        ),
        attempts AS (
            SELECT {_SLOT}, key, {sums}, count(*) - count(cost) AS unreported FROM (
                FROM called UNION ALL
                SELECT {_SLOT}, key, {", ".join(_SPENT)} FROM own ANTI JOIN called USING ({_SLOT}) WHERE failed
            ) GROUP BY ALL
        ),
        worded AS (
            SELECT v.id AS variant_id, any_value(q.key) AS question_id, any_value({questions.LEVEL_NAME}) AS formality
            FROM questions q JOIN variants v ON v.question_id = q.id {questions.LEVELS_NOW}
            WHERE q.set_id = $set_id AND ($run_id NOT NULL OR q.id IN (SELECT id FROM latest WHERE NOT archived))
            GROUP BY v.id
        ),
        counted AS (
            SELECT *, list_filter(
                from_json(nullif(messages, ''), '[{{"role": "VARCHAR", "calls": ["JSON"]}}]'),
                lambda one: one.role = 'assistant'
            ) AS said,
            -- A file that holds only final answers says nothing of the steps before them.
            NOT failed AND (run_id IS NOT NULL OR bool_or(messages != '') OVER (PARTITION BY agent_id)) AS one_reply
            FROM standing
        )
        SELECT g.name AS agent, question_id, formality, latest.tags, {spent}, coalesce(unreported, 0) AS unreported,
            coalesce(len(said), if(one_reply, 1, NULL))::DOUBLE AS steps,
            coalesce(
                list_sum(list_transform(said, lambda one: coalesce(len(one.calls), 0))),
                if(one_reply OR said IS NOT NULL, 0, NULL)
            )::DOUBLE AS tool_calls
        FROM counted a JOIN worded USING (variant_id) JOIN latest ON latest.key = question_id
        JOIN agents g ON g.id = a.agent_id
        LEFT JOIN attempts f ON f.variant_id = a.variant_id AND f.agent_id = a.agent_id AND f.repeat = a.repeat
            AND f.key = a.key AND last
        ORDER BY g.position, latest.position, a.seq, a.id
    """
    return tables.frame(sql, set_id=set_id, run_id=run_id)


def of_judges(tables: Tables, set_id: str, criterion_ids: list[str], run_id: str | None) -> pd.DataFrame:
    """For each `judge` that was called, the sums over all its `calls` on these criteria.

    The `cost` leaves out the `unpriced` calls, and is NaN if all are.
    """
    sql = """
        SELECT r.name AS judge, count(*) AS calls, sum(cost) AS cost, count(*) - count(cost) AS unpriced,
            sum(input_tokens)::BIGINT AS input_tokens, sum(output_tokens)::BIGINT AS output_tokens,
            sum(seconds) AS seconds
        FROM calls JOIN raters r ON r.id = member_id
        WHERE r.set_id = $set_id AND r.kind != 'rule' AND criterion_id IN (SELECT unnest($criteria::TEXT[]))
            AND run_id IN (SELECT id FROM runs WHERE id = coalesce($run_id, id))
        GROUP BY r.name, r.position ORDER BY r.position
    """
    return tables.frame(sql, set_id=set_id, criteria=criterion_ids, run_id=run_id)
