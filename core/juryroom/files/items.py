"""The columns that answer files and rating files share: which question was asked, who answered, and what."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from juryroom.domain.records import ORIGINAL
from juryroom.domain.scales import fold, read_number
from juryroom.errors import quoted
from juryroom.files import checklists, conversations, parts, transcripts, usage
from juryroom.files.cells import split_list
from juryroom.files.columns import Column, ColumnGroup, Mask, Rows, combine, constant, either, groups
from juryroom.files.message_cells import messages_in
from juryroom.files.questions import REFERENCE_NAMES, SHARED_NAMES, TEXT_NAMES, QuestionColumns, question_columns
from juryroom.files.tables import IGNORED, Problems, Table, plain_name
from juryroom.files.transcripts import Said
from juryroom.files.usage import Usage

NAMES = {
    "question": TEXT_NAMES,
    "question_id": ("question_id", "qid", "item_id", "item", "id"),
    "references": (*REFERENCE_NAMES, "answer_key"),
    **SHARED_NAMES,
    "formality": ("formality",),
    "variant": ("variant",),
    "repeat": ("repeat", "epoch"),
    "agent": ("agent", "system", "model", "generator"),
    "answer": ("answer", "response", "output", "completion", "prediction"),
    "answer_id": ("answer_id",),
    "answer_status": ("answer_status",),
    "system_prompt": (),
    "passages": conversations.PASSAGE_NAMES,
    "passage_names": ("passage_names", "passage_titles", "passage_ids", "retrieved_context_ids"),
    "passage_steps": ("passage_steps",),
    **usage.NAMES,
}
PAIR_NAMES = {
    **{f"agent_{side}": (f"agent_{side}", f"system_{side}", f"model_{side}") for side in "ab"},
    **{f"answer_{side}": (f"answer_{side}", f"response_{side}", f"output_{side}") for side in "ab"},
    **{f"messages_{side}": (f"messages_{side}", f"conversation_{side}", f"transcript_{side}") for side in "ab"},
    "pair_id": ("pair_id",),
}
REQUIRED = ("question", "question_id")
_STATUS_WORDS = dict.fromkeys(("ok", "success", "done", "completed"), "answered") | {"error": "failed"}

UNNAMED_AGENT = "unnamed agent"


@dataclass(frozen=True)
class Answers(ColumnGroup):
    """One answer in each row. `text` is None where the file has no column for it; `key` is its id in the file.

    `said` is None where the file has no transcripts and no passages. Once the question is known, they become the
    `messages`, as they are stored.
    """

    agent: Column[str]
    text: Column[str | None]
    key: Column[str]
    status: Column[str]
    usage: Column[Usage]
    said: Column[Said | None]
    messages: Column[bytes | None]


@dataclass(frozen=True)
class Items(ColumnGroup):
    """For each row of a file, the answer that it is about; or, where `pair` is true, the first and the second.

    `variant` is the question's wording at the formality `level`. `point` is the point of a checklist that is rated.
    """

    source: str
    numbers: Rows
    pair: Mask
    question: QuestionColumns
    level: Column[str]
    variant: Column[str]
    repeat: Column[int]
    first: Answers
    second: Answers
    pair_key: Column[str]
    point: Column[str]

    def problems(self) -> Problems:
        return Problems(self.source, self.numbers)


def read_items(
    table: Table, problems: Problems, statuses: Sequence[str], agent: str = UNNAMED_AGENT
) -> tuple[Items, list[str]]:
    """`statuses` are those that an answer may have, the usual one first. `agent` answered if no column says who."""
    question, notes = question_columns(table, "question_id", problems)
    problems.add_all(~question.key.where(bool) & ~question.text.where(bool), "names no question")
    level, variant = table.column("formality").map(lambda name: fold(name) or ORIGINAL), table.column("variant")

    spelled = table.column("repeat")
    repeat = spelled.map(_repeat)
    problems.add_all(
        repeat.where(lambda n: n < 0), lambda row: f"has the repeat {quoted(spelled[row])}, which is not a whole number"
    )

    pair = np.any([table.column(role).where(bool) for role in PAIR_NAMES if role != "pair_id"], axis=0)
    status = word_column(table, "answer_status", statuses, problems, ~pair, _STATUS_WORDS)
    status = status.map(lambda word: word or statuses[0])
    took, more = usage.read_usage(table, problems)
    plain = constant("", len(table)), constant(statuses[0], len(table)), constant(Usage(), len(table))
    single = _answers_on_side(table, "", agent, ~pair, problems, table.column("answer_id"), status, took)
    a, b = (_answers_on_side(table, side, agent, pair, problems, *plain) for side in ("_a", "_b"))
    first = Answers(*(either(pair, *columns) for columns in zip(vars(a).values(), vars(single).values(), strict=True)))
    pair_key = either(pair, table.column("pair_id"), plain[0])
    rest = variant, repeat, first, b, pair_key, table.column("point")
    return Items(table.name, table.numbers, pair, question, level, *rest), [*notes, *more, *_media_note(table)]


def with_transcripts(table: Table) -> Table:
    """With the roles of the columns that hold messages, passages and checklists."""
    return checklists.with_checklist(conversations.in_answers(table))


def _media_note(table: Table) -> list[str]:
    roles = [f"messages{side}" for side in conversations.SIDES] if conversations.has_transcripts(table) else ["history"]
    texts = (one.text for role in roles for cell in table.column(role).values for one in messages_in(cell))
    asked = table.column("question").values if roles == ["history"] and "history" in table else ()
    return transcripts.media_note(chain(texts, asked))


def word_column(
    table: Table,
    role: str,
    allowed: Collection[str],
    problems: Problems,
    rows: Mask | bool = True,
    also: Mapping[str, str] | None = None,
) -> Column[str]:
    """A column in which `rows` must be empty or hold one of a few words. `also` gives other spellings of those."""
    spelled = table.column(role)
    column = spelled.map(lambda text: (also or {}).get(fold(text), fold(text)))
    problems.add_all(
        column.where(lambda word: word and word not in allowed) & rows,
        lambda row: f"has the {role} {quoted(spelled[row])}; use one of {', '.join(allowed)}",
    )
    return column


def without_row_ids(table: Table) -> Table:
    """A column with a vague name such as `id` holds question ids only if no question has two of them."""
    if not all(role in table for role in REQUIRED) or plain_name(table.header("question_id")) in ("questionid", "qid"):
        return table
    if not table.header("question"):
        return table
    asked = [table.column("question"), parts.context(table), *map(table.column, ("choices", "history", "turns"))]
    # Questions that have no text have nothing but their ids to tell them apart.
    if "" in asked[0].values and conversations.has_transcripts(table):
        return table
    if len(table) and groups(*asked, table.column("question_id")).max() > groups(*asked).max():
        return table.with_roles({table.roles.index("question_id"): IGNORED})
    return table


def _repeat(text: str) -> int:
    number = read_number(text or "1")
    return int(number) if number is not None and number.is_integer() and 0 <= number < 2**31 else -1


def _answers_on_side(
    table: Table,
    side: str,
    agent: str,
    rows: Mask,
    problems: Problems,
    key: Column[str],
    status: Column[str],
    took: Column[Usage],
) -> Answers:
    agents = table.column(f"agent{side}")
    if f"agent{side}" in table:
        problems.add_all(rows & ~agents.where(bool), f"has nothing under agent{side}")
    texts = table.column(f"answer{side}") if f"answer{side}" in table else constant(None, len(table))
    unknown = constant(None, len(table))
    return Answers(
        agents.map(lambda name: name or agent), texts, key, status, took, _said(table, side, problems), unknown
    )


def _said(table: Table, side: str, problems: Problems) -> Column[Said | None]:
    roles = [f"messages{side}", *(() if side else ("passages", "passage_names", "passage_steps"))]
    if not any(role in table for role in roles[:2]):
        return constant(None, len(table))

    def said(transcript: str, found: str = "", names: str = "", steps: str = "") -> Said:
        passages, places = messages_in(found), map(_repeat, re.findall(r"[^\s,|\[\]]+", steps))
        if names and len(titles := split_list(names, keep_empty=True)) == len(passages):
            passages = tuple(one._replace(name=name or one.name) for one, name in zip(passages, titles, strict=True))
        return Said(messages_in(transcript), passages, tuple(places))

    column = combine(said, *map(table.column, roles))
    problems.add_all(
        column.where(lambda own: own.steps and (len(own.steps) != len(own.passages) or min(own.steps) < 1)),
        "needs one step number under passage_steps for each passage",
    )
    return column
