"""Question files: their columns, read and written."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from juryroom.errors import quoted, refuse_rows
from juryroom.files import benchmarks
from juryroom.files.tables import Layout, Row, Table, plain_name
from juryroom.records import LEVELS, Question

TEXT_NAMES = ("question", "question_text", "prompt", "input", "query", "problem", "instruction")
REFERENCE_NAMES = (
    "references", "reference", "reference_answer", "reference_answers", "correct_answer", "best_answer",
    "gold_answer", "gold", "ground_truth", "expected_answer", "expected_output", "expected", "target", "ideal",
)  # fmt: skip
SHARED_NAMES = {
    "choices": ("choices", "options"),
    "context": ("context", "passage"),
    "tags": ("tags", "tag", "subject", "category", "topic"),
}

LAYOUT = Layout(
    {
        "question": (*TEXT_NAMES, "questions", "text"),
        "id": ("id", "question_id", "qid", "key"),
        "references": (*REFERENCE_NAMES, "answer", "answers"),
        **SHARED_NAMES,
        **{level: (level, f"{level}_variant", f"{level}_question", f"question_{level}") for level in LEVELS},
    },
    required=["question"],
    flatten=benchmarks.flatten,
)


@dataclass(frozen=True)
class QuestionRow:
    """Only what the file has a column for: the rest of a stored question stays as it is."""

    number: int
    key: str
    fields: Mapping[str, Any]
    variants: Mapping[str, str]


def read_questions(table: Table) -> tuple[list[QuestionRow], list[str]]:
    """The rows, and notes for the user."""
    unknown = table.unknown
    more_references = _columns(unknown, r"reference\d+")
    choices = [] if "choices" in table.fields else _columns(unknown, r"(choice|option)[a-z\d]|[a-j]", least=2)
    rows, problems = [], []
    first_row: dict[str, int] = {}
    for row in table.rows:
        fields = question_fields(row)
        if more_references:
            more = tuple(text for index in more_references if isinstance(text := row.at(index), str) and text)
            fields["references"] = (*fields.get("references", ()), *more)
        if choices:
            options = [str(row.at(index)) for index in choices]
            fields["choices"] = tuple(option for option in options if option)
            if not all(options[: len(fields["choices"])]):
                problems.append(f"row {row.number} has an empty choice before a filled one")
        key = row.text("id")
        if not fields["text"]:
            problems.append(f"row {row.number} has no question")
        elif isinstance(row.at(table.fields["question"]), tuple):
            problems.append(f"row {row.number} has a list as its question; give one text")
        elif key and first_row.setdefault(key, row.number) != row.number:
            problems.append(f"row {row.number} has the same id as row {first_row[key]}, {quoted(key)}")
        problems += choice_problems(row.number, fields)
        variants = {level: row.text(level) for level in LEVELS if level in table.fields}
        rows.append(QuestionRow(row.number, key, fields, variants))
    refuse_rows(table.name, problems)
    return rows, table.report([*more_references, *choices])


def question_fields(row: Row) -> dict[str, Any]:
    """The fields of a Question that this row has a column for."""
    fields: dict[str, Any] = {"text": row.text("question")}
    fields |= {name: row.entries(name) for name in ("references", "choices", "tags") if name in row.fields}
    if "context" in row.fields:
        fields["context"] = row.text("context")
    return fields


def choice_problems(number: int, fields: Mapping[str, Any]) -> list[str]:
    choices = fields.get("choices", ())
    if choices and not 2 <= len(choices) <= len(ascii_uppercase):
        return [f"row {number} needs 2 to {len(ascii_uppercase)} choices, written as one | two"]
    # A bare number could count from 0 or from 1, so it is never read as a position.
    known = {*map(str.casefold, choices), *ascii_uppercase[: len(choices)].casefold()}
    return [
        f"row {number}: the reference {quoted(reference)} is neither one of the choices nor the letter of one"
        for reference in fields.get("references", ())
        if choices and reference.casefold() not in known
    ]


def question_record(question: Question) -> dict[str, Any]:
    return {
        "id": question.key,
        "question": question.text,
        "references": list(question.references),
        **{level: question.variants.get(level, "") for level in LEVELS},
        "tags": list(question.tags),
        "choices": list(question.choices),
        "context": question.context,
    }


def _columns(unknown: Mapping[str, int], pattern: str, least: int = 1) -> list[int]:
    found = sorted((plain_name(h), index) for h, index in unknown.items() if re.fullmatch(pattern, plain_name(h)))
    return [index for _, index in found] if len(found) >= least else []
