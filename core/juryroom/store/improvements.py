"""Attempts to improve a judge. Each step appends a row, and the rows' reports add up to the attempt's."""

import json
from collections.abc import Mapping, Sequence
from typing import NotRequired, TypedDict

from juryroom.errors import JuryroomError
from juryroom.store import questions
from juryroom.store.database import Tables

# The rows that hold a candidate's calls, which are long and seldom read.
_CALLS = "calls"
# The row of a trial of the user's own new version. It has a number and calls, but is no attempt.
_TRIAL = "trial"


class Attempt(TypedDict, total=False):
    """The launch's report and the optimiser's, which adds `instructions` and `learnt`. Later steps add more keys."""

    number: int
    set: str
    set_id: str
    criterion: str
    criterion_id: str
    judge: str
    reflector: Mapping[str, object] | None
    budget: int
    calls: int
    max_cost: float | None
    optimiser: str
    lessons: int
    instructions_before: str
    instructions: str | None
    learnt: list[str]
    # A trial's digests of what the version is sent, and of the criterion as it was shown.
    request: str
    rubric: str


class Verdict(TypedDict):
    """A candidate's call on a labelled item."""

    item: str
    order: str
    status: str
    value: str | None
    text: str
    model: NotRequired[str | None]


def next_number(tables: Tables) -> int:
    return tables.count("SELECT coalesce(max(number), 0) + 1 FROM improvements")


def add(tables: Tables, attempt: Mapping[str, object], step: str, report: object) -> None:
    row = {name: attempt[name] for name in ("number", "set_id", "criterion_id", "judge")}
    tables.append("improvements", [{**row, "state": step, "report": json.dumps(report)}])


def numbered(tables: Tables, number: int) -> Attempt:
    if attempt := every(tables).get(number):
        return attempt
    raise JuryroomError(f"There is no attempt {number}. `juryroom improvements --set NAME` lists a set's.")


def every(tables: Tables) -> dict[int, Attempt]:
    """By number, oldest first."""
    sql = """
        SELECT number, set_id, criterion_id, judge, report, strftime(created, '%Y-%m-%dT%H:%M:%SZ') AS created
        FROM improvements WHERE state NOT IN ($calls, $trial) ORDER BY seq
    """
    rows = tables.records(sql, calls=_CALLS, trial=_TRIAL)
    # The set may have been renamed since.
    names = questions.set_names(tables) if rows else {}
    attempts: dict[int, Attempt] = {}
    for row in rows:
        report = json.loads(row.pop("report")) | {"set": names[row["set_id"]]}
        attempts[row["number"]] = attempts.get(row["number"], row) | report
    return attempts


def add_trial(tables: Tables, trial: Attempt) -> None:
    add(tables, trial, _TRIAL, trial)


def trials(tables: Tables) -> list[Attempt]:
    """Those of every set, oldest first."""
    reports = tables.texts("SELECT report FROM improvements WHERE state = $trial ORDER BY seq", trial=_TRIAL)
    return list(map(json.loads, reports))


def any_settled(tables: Tables, set_id: str, criterion_id: str) -> bool:
    """Whether a person has ever ruled on an item, or labelled one."""
    sql = """
        SELECT 1 FROM rulings WHERE criterion_id = $criterion_id
        UNION ALL SELECT 1 FROM ratings WHERE criterion_id = $criterion_id
            AND rater_id IN (SELECT id FROM raters WHERE set_id = $set_id AND kind = 'human') LIMIT 1
    """
    return bool(tables.rows(sql, set_id=set_id, criterion_id=criterion_id))


def add_calls(attempt: Attempt, tables: Tables, calls: Sequence[Verdict]) -> None:
    if calls:
        add(tables, attempt, _CALLS, calls)


def calls(tables: Tables, number: int) -> list[Verdict]:
    """Oldest first."""
    sql = "SELECT report FROM improvements WHERE number = $number AND state = $calls ORDER BY seq"
    return [call for (report,) in tables.rows(sql, number=number, calls=_CALLS) for call in json.loads(report)]


def settled(tables: Tables, set_id: str, criterion_id: str) -> list[tuple[str, str, str, str | None]]:
    """The item, verdict, note and cause of each current ruling, then of each person's label that has a note."""
    sql = """
        SELECT item_id, value, note, cause FROM (
            FROM (
                SELECT seq, item_id, value, note, cause FROM rulings WHERE criterion_id = $criterion_id
                QUALIFY seq = max(seq) OVER (PARTITION BY item_id)
            )
            UNION ALL BY NAME FROM (
                SELECT seq, item_id, value, justification AS note FROM ratings WHERE criterion_id = $criterion_id
                    AND rater_id IN (SELECT id FROM raters WHERE set_id = $set_id AND kind = 'human')
                QUALIFY seq = max(seq) OVER (PARTITION BY item_id, rater_id) AND justification != ''
            )
        )
        WHERE value IS NOT NULL ORDER BY cause IS NULL, seq, item_id, note
    """
    return tables.rows(sql, set_id=set_id, criterion_id=criterion_id)
