"""The record of every call that a run made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from juryroom.domain.records import Outcome
from juryroom.store.database import Tables

Row = dict[str, object]

_ABOUT = ("variant_id", "repeat", "item_id", "criterion_id", "shown_order")
_MEASURES = ("status", "steps", "input_tokens", "output_tokens", "cost", "seconds")
_MEMBERS = (
    "(SELECT id, name, position, 'agent' AS role FROM agents UNION ALL SELECT id, name, position, 'judge' FROM raters)"
)


@dataclass(frozen=True)
class Spending:
    """Summed over all attempts. `cost` leaves out the `unpriced` calls, and is None if no call has a price."""

    cost: float | None = None
    unpriced: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None


class Usage(NamedTuple):
    """A model's `calls` that read text, their mean tokens, and what the `dearest` cost."""

    calls: int
    input: float
    output: float
    dearest: float


def row(run_id: str, member_id: str, question: str, outcome: Outcome, about: Mapping[str, object]) -> Row:
    return {
        "run_id": run_id,
        "member_id": member_id,
        "question": question,
        **{name: about.get(name) for name in _ABOUT},
        **{name: getattr(outcome, name) for name in _MEASURES},
        "cause": outcome.text if outcome.status == "failed" else None,
    }


def add(tables: Tables, rows: Sequence[Mapping[str, object]]) -> None:
    tables.append("calls", rows)


def spending(tables: Tables) -> dict[str, Spending]:
    """For each run that has calls."""
    sql = """
        SELECT run_id, sum(cost), count(*) - count(cost), sum(input_tokens), sum(output_tokens)
        FROM calls GROUP BY run_id
    """
    rows = tables.rows(sql)
    return {run_id: Spending(*sums) for run_id, *sums in rows}


def unpriced(tables: Tables, run_id: str) -> dict[str, int]:
    """For each of a run's agents and judges, how many of its calls have no known cost."""
    sql = "SELECT member_id, count(*) FROM calls WHERE run_id = $run_id AND cost IS NULL GROUP BY member_id"
    return dict(tables.rows(sql, run_id=run_id))


def usage(tables: Tables) -> dict[str, Usage]:
    """For each agent and rater."""
    sql = """
        SELECT member_id, count(*), avg(input_tokens), avg(output_tokens), coalesce(max(cost), 0)
        FROM calls WHERE input_tokens IS NOT NULL AND output_tokens IS NOT NULL GROUP BY member_id
    """
    rows = tables.rows(sql)
    return {member_id: Usage(*figures) for member_id, *figures in rows}


def failures(tables: Tables, run_id: str) -> list[Row]:
    """The run's failed calls that no later call has made good, newest first."""
    sql = f"""
        SELECT m.name AS model, m.role, question AS question_id, cause
        FROM (
            SELECT seq, run_id, member_id, question, cause FROM calls
            WHERE member_id IN (SELECT member_id FROM calls WHERE run_id = $run_id AND status = 'failed')
            WINDOW same AS (PARTITION BY member_id, {", ".join(_ABOUT)})
            QUALIFY bool_and(status = 'failed') OVER same AND seq = max(seq) FILTER (run_id = $run_id) OVER same
        ) JOIN {_MEMBERS} m ON m.id = member_id ORDER BY seq DESC
    """
    return tables.records(sql, run_id=run_id)


def of_item(tables: Tables, item_id: str, criterion_id: str | None) -> list[dict[str, Any]]:
    """Every attempt at the item's answers, then at its verdicts on one criterion or all."""
    sql = f"""
        WITH answered AS (
            SELECT agent_id AS member_id, a.variant_id, repeat FROM answers a, items i
            WHERE i.id = $item_id AND a.id IN (i.answer_id, i.other_answer_id)
        ),
        own AS (
            FROM calls SEMI JOIN answered USING (member_id, variant_id, repeat)
            UNION ALL FROM calls WHERE item_id = $item_id AND criterion_id = coalesce($criterion_id, criterion_id)
        )
        SELECT m.name AS model, m.role, c.name AS criterion, nullif(shown_order, '') AS "order", status, cause,
            input_tokens, output_tokens, cost, seconds, r.number AS run, steps
        FROM own JOIN {_MEMBERS} m ON m.id = member_id JOIN runs r ON r.id = run_id
        LEFT JOIN criteria c ON c.id = criterion_id
        ORDER BY m.role, c.position, m.position, shown_order, seq
    """
    return tables.records(sql, item_id=item_id, criterion_id=criterion_id)
