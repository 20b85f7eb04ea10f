"""An item's row, as `answers.items` gives it, read as its question and as what a rater sees."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from juryroom.domain import messages
from juryroom.domain.records import Point, Question
from juryroom.domain.subject import Subject
from juryroom.store import questions
from juryroom.store.database import Tables


def read(item: Mapping[str, Any]) -> tuple[Question, Subject]:
    references, choices, tags = tuple(item["references"]), tuple(item["choices"]), tuple(item["tags"])
    details = questions.details(*(item[name] for name in questions.DETAILS.split(", ")))
    question = Question(item["question_id"], item["question"], references, choices, item["context"], tags, **details)
    asked = replace(question, variants={item["formality"]: item["variant"]}).messages(item["formality"])
    sides = [side for side in ("", "other_") if item[f"{side}answer"] is not None]
    transcripts = tuple(
        messages.transcript(asked, item[f"{side}answer"], messages.from_json(item[f"{side}messages"])) for side in sides
    )
    point = Point(item["point"], item["weight"]) if item["point"] else None
    agents = tuple(item[f"{side}agent"] for side in sides)
    return question, Subject(transcripts, len(asked), references, question.reference_material, point, agents)


def other_points(tables: Tables, ids: Sequence[str]) -> dict[str, list[str]]:
    """For each of these items of a checklist, the items that hold the same answer against another point."""
    sql = """
        SELECT own.id, list(other.id ORDER BY other.seq, other.id)
        FROM (FROM items WHERE point != '' AND id IN (SELECT unnest($ids::TEXT[]))) own
        JOIN items other USING (set_id, answer_id)
        WHERE other.point NOT IN ('', own.point) GROUP BY own.id
    """
    return dict(tables.rows(sql, ids=list(ids))) if ids else {}
