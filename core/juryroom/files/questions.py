"""Question files: their columns, read and written."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import numpy as np

from juryroom.domain.records import LEVELS, Question
from juryroom.domain.scales import fold
from juryroom.errors import listed, quoted
from juryroom.files import benchmarks, nested, parts
from juryroom.files.columns import Column, joined
from juryroom.files.dates import read_dates
from juryroom.files.keys import choice_problem, read_keys
from juryroom.files.pasted import read_pasted
from juryroom.files.references import read_references, split_choices
from juryroom.files.tables import Layout, Problems, Table, plain_name

TEXT_NAMES = ("question", "question_text", "prompt", "input", "query", "problem", "instruction")
REFERENCE_NAMES = (
    "references", "reference", "reference_answer", "reference_answers", "correct_answer", "best_answer",
    "gold_answer", "gold", "ground_truth", "expected_answer", "expected_output", "expected", "target", "ideal",
)  # fmt: skip
SHARED_NAMES = {
    "choices": ("choices", "options"),
    "context": ("context", "passage"),
    "tags": ("tags", "tag", "subject", "category", "topic"),
    "split": ("split",),
    "key_type": ("key_type",),
}
REPEATABLE = ("references", "choices", "tags", "context", parts.DISTRACTORS)

_NAMES = {
    "question": (*TEXT_NAMES, "questions", "text"),
    "id": ("id", "question_id", "qid", "key"),
    "references": (*REFERENCE_NAMES, "answer", "answers", "correct_answers", "answer_key", "solution"),
    **SHARED_NAMES,
    parts.DISTRACTORS: (),
    "source": ("source", "url", "origin", "citation"),
    "date_written": ("date_written", "written_on", "written", "date", "created", "created_at", "date_created"),
}
_PRIVATE = ("private", "heldout", "holdout", "hidden", "secret")
_DEV = ("", "dev", "development", "public")
_VARIANT = re.compile(r"variant: *(.+)", re.IGNORECASE)


@dataclass(frozen=True)
class QuestionRow:
    """Only what the file has a column for: the rest of a stored question stays as it is."""

    number: int
    key: str
    fields: Mapping[str, Any]
    variants: Mapping[str, str]


def variant_column(level: str) -> str:
    """A level that a user added says what it is, so that another set can import it."""
    return level if level in LEVELS else f"variant:{level}"


def layout(levels: Sequence[str] = LEVELS) -> Layout:
    variants = {
        variant_column(level): (
            variant_column(level),
            level,
            f"{level}_variant",
            f"{level}_question",
            f"question_{level}",
        )
        for level in (*levels, *LEVELS)
    }
    return Layout(
        _NAMES | variants,
        required=["question"],
        repeatable=REPEATABLE,
        refine=_refine,
        flatten=nested.questions,
        headless=_headless,
        loose=read_pasted,
    )


def read_questions(table: Table, dates: str | None = None) -> tuple[list[QuestionRow], list[str]]:
    """The rows, and notes for the user."""
    problems = Problems(table.name, table.numbers)
    fields, notes = question_fields(table, problems)
    keys = table.column("id")
    problems.add_all(fields["text"].where(lambda text: not text), "has no question")
    first = keys.firsts[keys.codes]
    problems.add_all(
        keys.where(bool) & (first != np.arange(len(table))),
        lambda row: f"has the same id as row {table.numbers[first[row]]}, {quoted(keys[row])}",
    )
    if "source" in table:
        fields["source"] = table.column("source")
    if "date_written" in table:
        spelled = table.column("date_written")
        read = read_dates(spelled.values, dates)
        causes = spelled.map(lambda text: read[text][1])
        header = table.header("date_written")
        if any(causes.values) and plain_name(header) not in ("datewritten", "writtenon") and not dates:
            # A column such as "created" may be there for another purpose, so it holds up no import.
            row = int(causes.where(bool).argmax())
            notes.append(f"No dates were taken from {quoted(header)}: row {table.numbers[row]} {causes[row]}.")
        else:
            fields["written"] = spelled.map(lambda text: read[text][0])
            problems.add_causes(causes)
    problems.refuse()

    variants = {role.removeprefix("variant:"): table.column(role) for role in table.roles if _is_variant(role)}
    every = np.arange(len(table))
    rows = zip(*(column.at(every) for column in (keys, *fields.values(), *variants.values())), strict=True)
    return [
        QuestionRow(
            number, key, dict(zip(fields, cells, strict=False)), dict(zip(variants, cells[len(fields) :], strict=True))
        )
        for number, (key, *cells) in zip(table.numbers.tolist(), rows, strict=True)
    ], [*notes, *table.report()]


def question_fields(table: Table, problems: Problems) -> tuple[dict[str, Column[Any]], list[str]]:
    """The fields of a Question that every kind of file may have and this one has a column for; and notes."""
    fields: dict[str, Column[Any]] = {"text": table.column("question")}
    notes: list[str] = []
    if "references" in table:
        fields["references"], notes = read_references(table)
    if "tags" in table:
        fields["tags"] = table.entries("tags")
    if "context" in table:
        fields["context"] = parts.context(table)
    if "split" in table:
        splits = table.column("split")
        fields["private"] = splits.map(lambda split: plain_name(split) in _PRIVATE)
        if others := [quoted(split) for split in splits.values if plain_name(split) not in (*_PRIVATE, *_DEV)]:
            notes.append(f'Took the split {listed(others)} as dev. Only "private" keeps a question out of exports.')
    if spread := [table.column_at(index) for index in table.indexes("choices")]:
        # Of several columns, each is one choice, whatever it holds.
        options = joined(*spread) if spread[1:] else spread[0].map(split_choices)
        fields["choices"] = options.map(lambda cells: tuple(filter(None, cells)))
        gaps = options.where(lambda cells: not all(cells[: sum(map(bool, cells))]))
        problems.add_all(gaps, "has an empty choice before a filled one")
        if "references" in fields:
            fields["references"], more = read_keys(table, fields["choices"], fields["references"], problems)
            notes += more
        else:
            problems.add_causes(fields["choices"].map(lambda choices: choice_problem(choices, ())))
    elif parts.DISTRACTORS in table:
        right, wrong = fields.get("references", table.entries("references")), table.indexes(parts.DISTRACTORS)
        problems.add_all(~right.where(bool), "has wrong choices and no reference")
        fields["choices"] = joined(fields["text"], right, *map(table.column_at, wrong)).map(_mixed)
        problems.add_causes(fields["choices"].map(lambda choices: choice_problem(choices, ())))
        notes.append("The choices are the reference and the wrong answers, shuffled the same way on every import.")
    return fields, notes


def _mixed(cells: tuple[Any, ...]) -> tuple[str, ...]:
    question, references, *wrong = cells
    return tuple(nested.shuffled({*references, *filter(None, wrong)}, question)) if any(wrong) else ()


def question_record(question: Question, levels: Sequence[str]) -> dict[str, Any]:
    return {
        "id": question.key,
        "question": question.text,
        "references": list(question.references),
        **{variant_column(level): question.variants.get(level, "") for level in levels},
        "tags": list(question.tags),
        "choices": list(question.choices),
        "context": question.context,
        "source": question.source,
        "date_written": question.written,
        "split": question.split,
    }


def _is_variant(role: str) -> bool:
    return role in LEVELS or role.startswith("variant:")


def _headless(rows: Sequence[Sequence[str]], sure: bool) -> list[str] | None:
    """MMLU has a question, its options, and the letter of the right one."""
    options = len(rows[0]) - 2
    lettered = options >= 2 and all(
        len(row) == options + 2 and row[-1] in list(ascii_uppercase[:options]) for row in rows
    )
    if lettered and (sure or plain_name(rows[0][0]) not in map(plain_name, (*_NAMES["question"], *_NAMES["id"]))):
        return ["question", *["choices"] * options, "references"]
    return ["question", "references"] if sure else None


def _refine(table: Table) -> Table:
    unknown = table.indexes("")
    roles = {i: variant_column(fold(level[1])) for i in unknown if (level := _VARIANT.fullmatch(table.headers[i]))}
    return parts.checked(benchmarks.unpacked(parts.gathered(table.with_roles(roles))), one_row_each=True)
