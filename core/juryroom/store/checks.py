"""Finished checks for contamination. A row counts for as long as its question stays as it was checked."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from juryroom.store import questions
from juryroom.store.database import Tables


class Row(NamedTuple):
    """The result for one question. `flagged` is None where the check could not tell. `detail` is stored as JSON."""

    question: str
    basis: str
    flagged: bool | None
    detail: Mapping[str, Any]


@dataclass(frozen=True)
class Check:
    """`rows` are those of current questions, in the set's order. `unchecked` have been added or edited since."""

    kind: str
    subject: str
    report: dict[str, Any]
    rows: list[Row]
    unchecked: list[str]
    created: str


def add(tables: Tables, set_id: str, kind: str, subject: str, report: object, rows: Sequence[Row]) -> None:
    """`report` is JSON about the whole check. It replaces any earlier check of this kind and subject."""
    sql = "INSERT INTO checks (set_id, kind, subject, report) VALUES ($set_id, $kind, $subject, $report) RETURNING seq"
    [(seq,)] = tables.rows(sql, set_id=set_id, kind=kind, subject=subject, report=_json(report))
    tables.append("check_rows", [{**row._asdict(), "check_seq": seq, "detail": _json(row.detail)} for row in rows])


def withdraw(tables: Tables, set_id: str, kind: str, subject: str) -> None:
    """A check with no report hides the earlier ones."""
    tables.append("checks", [{"set_id": set_id, "kind": kind, "subject": subject, "report": None}])


def current(tables: Tables, set_id: str, kind: str | None = None) -> list[Check]:
    """The latest check of each kind and subject, oldest first."""
    sql = """
        SELECT seq, kind, subject, report, strftime(created, '%Y-%m-%dT%H:%M:%SZ') FROM checks
        WHERE set_id = $set_id AND kind = coalesce($kind, kind)
        QUALIFY seq = max(seq) OVER (PARTITION BY kind, subject) AND report IS NOT NULL ORDER BY seq
    """
    stored = tables.rows(sql, set_id=set_id, kind=kind)
    found = []
    for seq, of_kind, subject, report, created in stored:
        sql = f"""
            SELECT key, q.basis, flagged, detail FROM ({questions.LATEST}) q
            LEFT JOIN check_rows r ON check_seq = $seq AND r.question = key AND r.basis = q.basis
            WHERE NOT archived ORDER BY position
        """
        joined = tables.rows(sql, set_id=set_id, seq=seq)
        rows = [Row(key, basis, flagged, json.loads(detail)) for key, basis, flagged, detail in joined if detail]
        unchecked = [key for key, *_, detail in joined if not detail]
        found.append(Check(of_kind, subject, json.loads(report), rows, unchecked, created))
    return found


def _json(value: object) -> str:
    return json.dumps(value, allow_nan=False)
