"""Rating files: long (a row per rating) or wide (a column per rater), of single answers or of pairs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from juryroom.errors import JuryroomError, listed, quoted, refuse_rows
from juryroom.files.cells import text_of
from juryroom.files.questions import REFERENCE_NAMES, SHARED_NAMES, TEXT_NAMES, choice_problems, question_fields
from juryroom.files.tables import Layout, Row, Table, check_rows, plain_name
from juryroom.records import LEVELS, ORIGINAL, RATER_KINDS, SELECTIONS, STATUSES
from juryroom.scales import fold, read_number

_REASONS = ("justification", "reason", "reasoning", "explanation", "rationale", "comment")

LAYOUT = Layout(
    {
        "question": TEXT_NAMES,
        "question_id": ("question_id", "qid", "item_id", "item", "id"),
        "references": REFERENCE_NAMES,
        **SHARED_NAMES,
        "formality": ("formality",),
        "variant": ("variant",),
        "repeat": ("repeat", "epoch"),
        "agent": ("agent", "system", "model"),
        "answer": ("answer", "response", "output", "completion", "prediction"),
        "answer_id": ("answer_id",),
        "answer_status": ("answer_status",),
        **{f"agent_{side}": (f"agent_{side}", f"system_{side}", f"model_{side}") for side in "ab"},
        **{f"answer_{side}": (f"answer_{side}", f"response_{side}", f"output_{side}") for side in "ab"},
        "pair_id": ("pair_id",),
        "order": ("order",),
        "criterion": ("criterion", "criteria", "metric", "dimension", "aspect"),
        "scale": ("scale",),
        "rater": ("rater", "rater_id", "rater_name", "annotator", "annotator_id", "judge", "grader", "labeller"),
        "rater_kind": ("rater_kind", "rater_type"),
        "value": ("value", "rating", "score", "verdict", "label", "grade", "winner"),
        "justification": _REASONS,
        "status": ("status",),
        "selection": ("selection",),
    },
    required=["question", "question_id"],
)

UNNAMED_AGENT = "unnamed agent"

_KIND_WORDS = {kind: kind for kind in RATER_KINDS} | {
    "person": "human", "annotator": "human", "llm": "judge", "model": "judge", "model-labeled": "model-labelled",
}  # fmt: skip
_HUMAN_NAME = re.compile(
    r"(human|annotator|person|crowd|expert|labell?er)s?([\W_]*\d+|[\W_]+([a-z]|final|label|score|rating))?"
)
_PAIR_FIELDS = {"agent_a", "agent_b", "answer_a", "answer_b"}


@dataclass(frozen=True)
class Side:
    """One answer of an item. `text` is None when the file has no column for it."""

    agent: str
    text: str | None
    key: str = ""
    cut_off: bool = False


@dataclass(frozen=True)
class RatingRow:
    """One rating as the file spells it. `kind` and `status` are empty where it does not say."""

    number: int
    question_key: str
    question: Mapping[str, Any]
    level: str
    variant: str
    repeat: int
    sides: tuple[Side, ...]
    pair_key: str
    order: str
    criterion: str
    scale: str
    rater: str
    kind: str
    value: str
    justification: str
    status: str
    selection: str


class _BadCell(Exception):
    pass


def read_ratings(table: Table, raters: Sequence[str] | None = None) -> tuple[list[RatingRow], list[str]]:
    """The ratings of `raters`, or of everyone, and notes for the user."""
    table = _without_row_ids(table)
    wide = None if "rater" in table.fields and "value" in table.fields else _rater_columns(table, raters)
    rows, problems = [], []
    for row in table.rows:
        try:
            shared = _item_fields(row)
            problems += choice_problems(row.number, shared["question"])
            rows += [RatingRow(**shared, **rating) for rating in _ratings(row, wide)]
        except _BadCell as problem:
            problems.append(f"row {row.number} {problem}")
        check_rows(table.name, len(rows), "ratings")
    refuse_rows(table.name, problems)
    if raters is not None:
        wanted = {fold(rater) for rater in raters}
        if missing := wanted - {fold(row.rater) for row in rows}:
            raise JuryroomError(f"{table.name} has no rating by {listed(sorted(missing))}. Check the raters' names.")
        rows = [row for row in rows if fold(row.rater) in wanted]
    if not rows:
        raise JuryroomError(f"{table.name} holds no ratings.")
    used = {index for columns in (wide or {}).values() for index in columns}
    return rows, table.report(used)


def guess_kind(rater: str) -> str:
    return "human" if _HUMAN_NAME.fullmatch(fold(rater)) else "judge"


def _without_row_ids(table: Table) -> Table:
    """A column with a vague name such as `id` holds question ids only if no question has two of them."""
    if not {"question", "question_id"} <= table.fields.keys():
        return table
    if plain_name(table.headers[table.fields["question_id"]]) in ("questionid", "qid"):
        return table
    pairs = {(row.text("question"), row.text("question_id")) for row in table.rows}
    if len(pairs) == len({question for question, _ in pairs}):
        return table
    fields = {field: index for field, index in table.fields.items() if field != "question_id"}
    return replace(table, fields=fields, rows=[replace(row, fields=fields) for row in table.rows])


def _rater_columns(table: Table, raters: Sequence[str] | None) -> dict[str, tuple[int, int | None]]:
    """Each rater's column in a wide file, and that of their justifications."""
    if "rater" in table.fields and raters is None:
        raise JuryroomError(
            f'{table.name} has no value column. Name the column with the verdicts "value", or, if each rater '
            "has a column, name those with --raters."
        )
    if "value" in table.fields and raters is None:
        raise JuryroomError(
            f'{table.name} has no rater column. Name the column with the raters\' names "rater", or, if each '
            "rater has a column, name those with --raters."
        )
    index_of = {plain_name(header): index for index, header in enumerate(table.headers)}
    wanted = (
        table.unknown if raters is None else {h: i for i, h in enumerate(table.headers) if fold(h) in map(fold, raters)}
    )
    reasons = {
        header: next((index_of[name] for word in _REASONS if (name := plain_name(header) + word) in index_of), None)
        for header in wanted
    }
    columns = {header: (index, reasons[header]) for header, index in wanted.items() if index not in reasons.values()}
    if raters is None and len(columns) < 2:
        raise JuryroomError(
            f'{table.name} needs columns named "rater" and "value", or a column for each of several raters. '
            "For a single rater's column, name it with --raters."
        )
    return columns


def _ratings(row: Row, wide: Mapping[str, tuple[int, int | None]] | None) -> Iterator[dict[str, Any]]:
    if wide is None:
        if not row.text("rater"):
            raise _BadCell("names no rater")
        if "criterion" in row.fields and not row.text("criterion"):
            raise _BadCell("names no criterion")
        status = _word(row, "status", STATUSES)
        if status and (status == "rated") != bool(row.text("value")):
            raise _BadCell(f"has the status {status} and {'a' if row.text('value') else 'no'} value")
        kind = _KIND_WORDS.get(_word(row, "rater_kind", RATER_KINDS, also=list(_KIND_WORDS)), "")
        yield {"kind": kind, "status": status} | {name: row.text(name) for name in ("rater", "value", "justification")}
        return
    for rater, (column, reason_column) in wide.items():
        value, reason = text_of(row.at(column)), text_of(row.at(reason_column))
        if value or reason:
            yield {"rater": rater, "kind": "", "value": value, "justification": reason, "status": ""}


def _item_fields(row: Row) -> dict[str, Any]:
    if not row.text("question_id") and not row.text("question"):
        raise _BadCell("names no question")
    repeat = read_number(row.text("repeat") or "1")
    if repeat is None or not repeat.is_integer() or not 0 <= repeat < 2**31:
        raise _BadCell(f"has the repeat {quoted(row.text('repeat'))}, which is not a whole number")
    pair = any(row.text(field) for field in _PAIR_FIELDS)
    if pair:
        sides = tuple(_side(row, f"agent_{side}", f"answer_{side}") for side in "ab")
    else:
        cut_off = _word(row, "answer_status", ("answered", "cut off")) == "cut off"
        sides = (_side(row, "agent", "answer", row.text("answer_id"), cut_off),)
    return {
        "number": row.number,
        "question_key": row.text("question_id"),
        "question": question_fields(row),
        "level": _word(row, "formality", (ORIGINAL, *LEVELS)) or ORIGINAL,
        "variant": row.text("variant"),
        "repeat": int(repeat),
        "sides": sides,
        "pair_key": row.text("pair_id") if pair else "",
        "order": (_word(row, "order", ("ab", "ba")) or "ab").upper() if pair else "",
        "criterion": row.text("criterion"),
        "scale": row.text("scale"),
        "selection": _word(row, "selection", SELECTIONS),
    }


def _side(row: Row, agent: str, answer: str, key: str = "", cut_off: bool = False) -> Side:
    if agent in row.fields and not row.text(agent):
        raise _BadCell(f"has nothing under {agent}")
    return Side(row.text(agent) or UNNAMED_AGENT, row.text(answer) if answer in row.fields else None, key, cut_off)


def _word(row: Row, field: str, allowed: Sequence[str], also: Sequence[str] = ()) -> str:
    word = fold(row.text(field))
    if word and word not in allowed and word not in also:
        raise _BadCell(f"has the {field} {quoted(row.text(field))}; use one of {', '.join(allowed)}")
    return word
