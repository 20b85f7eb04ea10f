"""Question files: their columns, read and written."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from string import ascii_uppercase
from typing import Any

import numpy as np

from juryroom.domain.chat_formats import to_openai
from juryroom.domain.messages import Messages
from juryroom.domain.records import LEVELS, Point, Question
from juryroom.domain.scales import fold
from juryroom.errors import listed, quoted
from juryroom.files import checklists, conversations, nested, parts, transcripts
from juryroom.files.columns import Column, ColumnGroup, Rows, combine, constant, joined
from juryroom.files.dates import read_dates
from juryroom.files.keys import choice_problem, read_keys
from juryroom.files.message_cells import messages_in
from juryroom.files.pasted import read_pasted
from juryroom.files.references import read_references, split_choices, with_plain_references
from juryroom.files.tables import Layout, Problems, Table, plain_name

TEXT_NAMES = ("question", "question_text", "prompt", "input", "query", "problem", "instruction", "user_input")
REFERENCE_NAMES = (
    "references", "reference", "reference_answer", "reference_answers", "correct_answer", "best_answer",
    "gold_answer", "gold", "ground_truth", "expected_answer", "expected_output", "expected", "target", "ideal",
    "ground_truths",
)  # fmt: skip
SHARED_NAMES = {
    "choices": ("choices", "options"),
    "context": ("context", "passage"),
    "tags": ("tags", "tag", "subject", "category", "topic"),
    "split": ("split",),
    "key_type": ("key_type",),
    "history": ("history", "chat_history"),
    "turns": ("turns",),
    "checklist": checklists.NAMES,
    "reference_material": ("reference_material",),
    "conversation": ("conversation", "conversation_id"),
    "messages": conversations.MESSAGE_NAMES,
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
# An export has these columns only if some question needs them.
DETAILS = ("history", "turns", "checklist", "reference_material", "conversation")
_FIELD_OF_ROLE = {role: role for role in ("references", "choices", "context", "tags", *DETAILS)}
_FIELD_OF_ROLE |= {parts.DISTRACTORS: "choices", "split": "private"}
_DATE_NAMES = ("datewritten", "writtenon")
_PRIVATE = ("private", "heldout", "holdout", "hidden", "secret")
_DEV = ("", "dev", "development", "public")
_VARIANT = re.compile(r"variant: *(.+)", re.IGNORECASE)


@dataclass(frozen=True)
class QuestionRow:
    """`given` names the fields of `question` that the file has a column for. A variant with no text is removed."""

    number: int
    question: Question
    given: Collection[str]

    def over(self, stored: Question) -> Question:
        """The stored question, with what this row says in place of its own."""
        variants = {level: text for level, text in {**stored.variants, **self.question.variants}.items() if text}
        return replace(stored, **{name: getattr(self.question, name) for name in self.given}, variants=variants)


@dataclass(frozen=True)
class QuestionColumns(ColumnGroup):
    """The fields of a Question that every kind of file may have. Those not `given` in the file are empty."""

    given: Collection[str]
    key: Column[str]
    text: Column[str]
    references: Column[tuple[str, ...]]
    choices: Column[tuple[str, ...]]
    context: Column[str]
    tags: Column[tuple[str, ...]]
    private: Column[bool]
    history: Column[Messages]
    turns: Column[tuple[str, ...]]
    checklist: Column[tuple[Point, ...]]
    reference_material: Column[str]
    conversation: Column[str]

    def at(self, rows: Rows) -> dict[str, list[Any]]:
        """The values in these rows, by the name of the field."""
        wanted = (name for name in vars(self) if name != "given" and (name in self.given or name not in DETAILS))
        return {name: getattr(self, name).at(rows) for name in wanted}

    def questions(self, rows: Rows, **more: list[Any]) -> list[Question]:
        fields = self.at(rows) | more
        return [Question(**dict(zip(fields, values, strict=True))) for values in zip(*fields.values(), strict=True)]


def variant_column(level: str) -> str:
    """A level that a user added says what it is, so that another set can import it."""
    return level if level in LEVELS else f"variant:{level}"


def layout(levels: Sequence[str] = LEVELS) -> Layout:
    variants = {
        variant_column(name): (variant_column(name), name, f"{name}_variant", f"{name}_question", f"question_{name}")
        for name in (*levels, *LEVELS)
    }
    return Layout(
        _NAMES | variants,
        required=["question"],
        holding=conversations.HOLDING,
        repeatable=REPEATABLE,
        refine=_refine,
        flatten=nested.questions,
        headless=_headless,
        loose=read_pasted,
    )


def read_questions(table: Table, dates: str | None = None) -> tuple[list[QuestionRow], list[str]]:
    """The rows, and notes for the user."""
    problems = table.problems()
    columns, notes = question_columns(table, "id", problems)
    keys, every = columns.key, np.arange(len(table))
    # A question with a simulated user has no text. It is known by its id, and by what else it has.
    known = keys.where(bool) & ("history" in table or "reference_material" in table)
    problems.add_all(~columns.text.where(bool) & ~known, "has no question")
    first = keys.firsts[keys.codes]
    problems.add_all(
        keys.where(bool) & (first != every),
        lambda row: f"has the same id as row {table.numbers[first[row]]}, {quoted(keys[row])}",
    )
    given = {*columns.given, *{"source"}.intersection(table.roles)}
    if "history" in table and not table.header("history"):
        # The messages are all that the agent is shown.
        given.add("context")
    notes += transcripts.media_note(
        [*columns.text.values, *(one.text for own in columns.history.values for one in own)]
    )
    spelled = table.column("date_written")
    read = read_dates(spelled.values, dates) if "date_written" in table else {"": ("", "")}
    causes = spelled.map(lambda text: read[text][1])
    if any(causes.values) and not dates and plain_name(header := table.header("date_written")) not in _DATE_NAMES:
        # A column such as "created" may be there for another purpose, so it holds up no import.
        row = int(causes.where(bool).argmax())
        notes.append(f"No dates were taken from {quoted(header)}: row {table.numbers[row]} {causes[row]}.")
    elif "date_written" in table:
        given.add("written")
        problems.add_causes(causes)
    problems.refuse()

    variants = {role.removeprefix("variant:"): table.column(role) for role in table.roles if _is_variant(role)}
    questions = columns.questions(
        every,
        variants=[{level: column[row] for level, column in variants.items()} for row in range(len(table))],
        source=table.column("source").at(every),
        written=[read[text][0] for text in spelled.at(every)],
    )
    return list(map(QuestionRow, table.numbers.tolist(), questions, repeat(given))), [*notes, *table.report()]


def question_columns(table: Table, key_role: str, problems: Problems) -> tuple[QuestionColumns, list[str]]:
    """And notes for the user. The ids are in the column with `key_role`."""
    text, splits = table.column("question"), table.column("split")
    references, notes = read_references(table)
    if others := [quoted(split) for split in splits.values if plain_name(split) not in (*_PRIVATE, *_DEV)]:
        notes.append(f'Took the split {listed(others)} as dev. Only "private" keeps a question out of exports.')
    choices: Column[tuple[str, ...]] = constant((), len(table))
    if spread := table.columns_of("choices"):
        # Of several columns, each is one choice, whatever it holds.
        options = joined(*spread) if spread[1:] else spread[0].map(split_choices)
        choices = options.map(lambda cells: tuple(filter(None, cells)))
        gaps = options.where(lambda cells: not all(cells[: sum(map(bool, cells))]))
        problems.add_all(gaps, "has an empty choice before a filled one")
    elif parts.DISTRACTORS in table:
        problems.add_all(~references.where(bool), "has wrong choices and no reference")
        choices = combine(_shuffled_choices, text, references, *table.columns_of(parts.DISTRACTORS))
        notes.append("The choices are the reference and the wrong answers, shuffled the same way on every import.")
    if spread and "references" in table:
        references, more = read_keys(table, choices, references, problems)
        notes += more
    else:
        problems.add_causes(choices.map(lambda own: choice_problem(own, ())))
    given = {"text", *(field for role, field in _FIELD_OF_ROLE.items() if role in table)}
    private = splits.map(lambda split: plain_name(split) in _PRIVATE)
    keys, context, tags = table.column(key_role), parts.context(table), table.entries("tags")
    cells = table.column("checklist")
    points = conversations.read_each(cells, checklists.read_checklist, problems)
    details = (
        table.column("history").map(lambda cell: transcripts.storable(messages_in(cell))),
        table.entries("turns"),
        cells.replaced([own or () for own in points]),
        table.column("reference_material"),
        table.column("conversation"),
    )
    return QuestionColumns(given, keys, text, references, choices, context, tags, private, *details), notes


def _shuffled_choices(question: str, references: Sequence[str], *wrong: str) -> tuple[str, ...]:
    return tuple(nested.shuffled({*references, *filter(None, wrong)}, question)) if any(wrong) else ()


def question_record(question: Question, levels: Sequence[str]) -> dict[str, str | list[str]]:
    return {
        "id": question.key,
        "question": question.text,
        "references": list(question.references),
        **{variant_column(level): question.variants.get(level, "") for level in levels},
        "tags": list(question.tags),
        "choices": list(question.choices),
        "context": question.context,
        "history": json.dumps(to_openai(question.history), ensure_ascii=False) if question.history else "",
        "turns": list(question.turns),
        "checklist": checklists.checklist_text(question.checklist),
        "reference_material": question.reference_material,
        "conversation": question.conversation,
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
    table = checklists.with_checklist(conversations.in_questions(table.with_roles(roles)))
    table = with_plain_references(parts.with_spread_fields(table))
    return parts.with_context(table, one_row_each=True)
