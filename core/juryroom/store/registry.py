"""Every table, with what guests' views, removal and the caches need to know of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from juryroom.store.biases import PROBE


@dataclass(frozen=True)
class Table:
    """What is known of one table. The texts are SQL.

    guests: whether a guest sees all its rows, those that store/public.py lets through, or none.
    needs: a row stays only while this holds. Empty for a table whose rows rest on no other.
    counts: what a confirmation calls its rows, with the aggregate that counts them.
    stamp: an aggregate that changes whenever a figure might. Empty if no figure rests on the table.
    dated: whether it has the column `created`.
    """

    guests: Literal["whole", "cut", "closed"]
    needs: str = ""
    counts: Mapping[str, str] = field(default_factory=dict)
    stamp: str = "count(*)"
    dated: bool = True


def _in(table: str, column: str, key: str = "id") -> str:
    return f"{column} IN (SELECT {key} FROM {table})"


def _asked(table: str, column: str, more: str = "true") -> str:
    return f"EXISTS (FROM questions q WHERE q.set_id = {table}.set_id AND q.key = {table}.{column} AND {more})"


def _digest(columns: str) -> str:
    """Of each row as one text. Hashes of several columns combine so simply that two rows' changes can cancel."""
    return f"bit_xor(hash(({columns})::TEXT))"


def _rows(noun: str) -> dict[str, str]:
    return {noun: "count(*)"}


_SET, _CRITERION, _ITEM = _in("sets", "set_id"), _in("criteria", "criterion_id"), _in("items", "item_id")
_RATED = f"{_CRITERION} AND {_ITEM}"
_NEWEST = "(count(*), max(created))"
# What a person has been shown changes no figure until they label it.
_STATED = "max((created, seq)) FILTER (split_part(topic, ' ', 1) != 'seen')"
_SLOTS = "count(DISTINCT hash(item_id, criterion_id, rater_id, shown_order))"
_SETTINGS = "count(DISTINCT (set_id, topic, name)) FILTER (split_part(topic, ' ', 1) NOT IN ('live', 'seen'))"

# The calls of a check for contamination belong to no set. store/trimming.py removes them with their questions.
READING = "ends_with(run_id, ' check')"
_ANSWER_CALL = """
    EXISTS (FROM answers a WHERE agent_id = member_id AND a.variant_id = calls.variant_id AND a.repeat = calls.repeat)
"""
_JUDGE_CALL = f"""
    {_in("raters", "member_id")} AND {_RATED} AND (variant_id IS NULL OR {_in("variants", "variant_id")})
"""
# Work that is no run reports under its number, or under a name with its set's id.
_JOB = f"""
    {_in("runs", "run_id")} OR {_in("improvements", "run_id", "'improvement-' || number")}
    OR EXISTS (FROM sets WHERE contains(run_id, sets.id))
"""

# Each table comes after those that its rows need.
TABLES = {
    "juryroom_migrations": Table("closed", stamp="", dated=False),
    "removals": Table("closed", stamp=_NEWEST),
    "rubrics": Table("closed", counts=_rows("rubric version"), stamp=""),
    "saved_models": Table("cut", counts=_rows("saved version"), stamp=f"{_digest('name, version')} FILTER (archived)"),
    "annotators": Table("whole"),
    "tuned_on": Table("whole"),
    "sets": Table("whole", counts=_rows("set"), stamp=_digest("id, name, created")),
    "imports": Table("closed", _SET, stamp=""),
    "levels": Table("whole", _SET),
    "questions": Table(
        "cut", _SET, {"question": "count(DISTINCT (set_id, key))", "question edit": "count(*) FILTER (version > 1)"}
    ),
    "variants": Table("cut", _in("questions", "question_id"), stamp="", dated=False),
    "drafts": Table("closed", _asked("drafts", "key", "q.text = drafts.original"), _rows("variant draft")),
    "entailments": Table("closed", _SET, dated=False),
    "agents": Table("whole", _SET, _rows("agent"), stamp=""),
    "raters": Table("whole", _SET, _rows("rater"), _digest("id, kind, position")),
    "criteria": Table("cut", _SET, _rows("criterion"), _digest("id, scale_kind, scale_values, spec, created")),
    "answers": Table(
        "cut",
        f"""{_in("agents", "agent_id")} AND EXISTS (
            FROM variants v JOIN questions q ON q.id = v.question_id
            WHERE v.id = answers.variant_id AND q.set_id = answers.set_id
        )""",
        _rows("answer"),
    ),
    "items": Table(
        "cut",
        f"""{_in("questions", "question_id")} AND {_in("answers", "answer_id")}
        AND {_in("answers", "coalesce(other_answer_id, answer_id)")}""",
        dated=False,
    ),
    "ratings": Table(
        "cut",
        f"{_RATED} AND {_in('raters', 'rater_id')}",
        {"rating": f"{_SLOTS} FILTER (seen IS NULL)", "label": f"{_SLOTS} FILTER (seen IS NOT NULL)"},
        _NEWEST,
    ),
    "rulings": Table("cut", _RATED, {"ruling": "count(DISTINCT (item_id, criterion_id))"}, _NEWEST),
    "runs": Table("whole", _SET, _rows("run")),
    "run_items": Table("cut", f"{_in('runs', 'run_id')} AND {_ITEM}", dated=False),
    "calls": Table(
        "cut",
        f"{READING} OR {_ANSWER_CALL} OR ({_JUDGE_CALL})",
        _rows("recorded call"),
        f"count(*) FILTER (run_id = '{PROBE}')",
    ),
    "draws": Table("whole", _CRITERION),
    "draw_items": Table("cut", f"{_in('draws', 'draw_id')} AND {_ITEM}", stamp="", dated=False),
    "picks": Table("cut", f"{_in('draws', 'draw_id')} AND {_ITEM}", _rows("drawn item")),
    "thresholds": Table("whole", _CRITERION),
    "assignments": Table("cut", _RATED, {"assignment": "count(DISTINCT (item_id, criterion_id, annotator))"}),
    "rounds": Table("cut", _CRITERION, _rows("calibration round")),
    "round_scores": Table("whole", _in("rounds", "round_id"), _rows("practice score")),
    "improvements": Table("closed", _CRITERION, {"judge improvement": "count(DISTINCT number)"}, stamp=""),
    "run_progress": Table("cut", _JOB, stamp="", dated=False),
    "statements": Table(
        "cut",
        f"set_id = '' OR {_SET}",
        {"live round": "count(DISTINCT name) FILTER (topic = 'live round')", "setting": _SETTINGS},
        _STATED,
    ),
    "indicator_values": Table(
        "cut",
        "id IN (SELECT json_extract_string(value, '$.values') FROM statements WHERE topic = 'indicator')",
        stamp="",
        dated=False,
    ),
    "checks": Table("cut", _SET, _rows("contamination check")),
    "check_rows": Table(
        "cut",
        """EXISTS (
            FROM checks c JOIN questions q USING (set_id)
            WHERE c.seq = check_seq AND q.key = check_rows.question AND q.basis = check_rows.basis
        )""",
        _rows("contamination result"),
        stamp="",
        dated=False,
    ),
    "exposures": Table("cut", _asked("exposures", "question")),
}


def for_guests(seen: str) -> tuple[str, ...]:
    return tuple(name for name, table in TABLES.items() if table.guests == seen)
