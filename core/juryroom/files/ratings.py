"""Rating files: long (a row per rating) or wide (a column per rater), of single answers or of pairs."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from juryroom.domain.records import RATER_KINDS, SELECTIONS, STATUSES
from juryroom.domain.scales import PASS_FAIL, fold, is_blank, read_number
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.files import headers, items, limits, nested, outputs, parts
from juryroom.files.columns import Column, Mask, Rows, constant, either, encoded
from juryroom.files.doubts import Unsettled, column_flag
from juryroom.files.items import Items, words
from juryroom.files.questions import REPEATABLE
from juryroom.files.sides import numbered_pairs, read_sides
from juryroom.files.tables import Layout, Problems, Table, plain_name

RATER_COLUMN = "rater's verdicts"
REASON_COLUMN = "rater's reasons"

_REASONS = ("justification", "reason", "reasoning", "explanation", "rationale", "comment")
_NAMES = {
    **items.NAMES,
    **items.PAIR_NAMES,
    "order": ("order",),
    "criterion": ("criterion", "criteria", "metric", "dimension", "aspect"),
    "scale": ("scale",),
    "rater": ("rater", "rater_id", "rater_name", "annotator", "annotator_id", "judge", "grader", "labeller"),
    "rater_kind": ("rater_kind", "rater_type"),
    "rater_version_of": ("rater_version_of",),
    "value": ("value", "rating", "score", "verdict", "label", "grade", "winner", "preference"),
    "justification": _REASONS,
    "status": ("status",),
    "selection": ("selection",),
    RATER_COLUMN: (),
    REASON_COLUMN: (),
}
_KIND_WORDS = {
    "person": "human",
    "annotator": "human",
    "llm": "judge",
    "model": "judge",
    "model-labeled": "model-labelled",
}
_HUMAN_NAME = re.compile(
    r"(human|annotator|person|crowd|expert|labell?er)s?([\W_]*\d+|[\W_]+([a-z]|final|label|score|rating))?"
)
# The words for a verdict that several people arrived at, from the most considered to the most mechanical.
_SETTLED = (
    "final", "adjudicated", "adjudication", "resolved", "reconciled", "settled", "consensus", "agreed",
    "majority", "aggregate", "aggregated", "median", "mean", "average", "avg",
)  # fmt: skip
_OF_PEOPLE = re.compile(r"(human|annotator|person|crowd|expert|labell?er)s?|people")
_OF_VERDICTS = re.compile(r"(label|score|rating|verdict|vote|grade|decision|judge?ment|annotation|rater)s?")


@dataclass(frozen=True)
class Ratings:
    """Each rating as the file spells it. `kind` and `status` are empty where it does not say."""

    items: Items
    justification: Any
    order: Column[str]
    criterion: Column[str]
    scale: Column[str]
    selection: Column[str]
    version_of: Column[str]
    rater: Column[str]
    kind: Column[str]
    value: Column[str]
    status: Column[str]

    def __len__(self) -> int:
        return len(self.value)

    def take(self, keep: Mask) -> "Ratings":
        if keep.all():
            return self
        taken = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "justification"}
        return Ratings(
            **{name: part.take(keep) for name, part in taken.items()}, justification=self.justification.filter(keep)
        )


def layout(raters: Sequence[str] | None = None, *, wide: bool = True) -> Layout:
    """With `wide` the file may have a column for each rater, and `raters` then names those columns."""
    plain = Layout(_NAMES, items.REQUIRED, (*REPEATABLE, RATER_COLUMN, REASON_COLUMN))
    return replace(plain, refine=partial(_refine, raters), flatten=nested.answers) if wide else plain


def read_ratings(table: Table, raters: Sequence[str] | None = None) -> tuple[Ratings, list[str]]:
    """The ratings of `raters`, or of everyone, and notes for the user."""
    wide = RATER_COLUMN in table
    if not wide and not ("rater" in table and "value" in table):
        raise _no_ratings(table, raters)
    problems = Problems(table.name, table.numbers)
    table.encode(_NAMES.keys() - {"justification", RATER_COLUMN, REASON_COLUMN})
    rated, notes = items.read_items(table, problems, ("answered", "cut off"))
    pair = rated.pair
    order = words(table, "order", ("ab", "ba"), problems, pair).map(lambda word: (word or "ab").upper())
    shared = {
        "order": either(pair, order, constant("", len(table))),
        "criterion": table.column("criterion"),
        "scale": table.column("scale"),
        "version_of": table.column("rater_version_of"),
        "selection": words(table, "selection", SELECTIONS, problems),
    }
    if wide:
        rows, own = _by_column(table)
        ratings = Ratings(rated.take(rows), **own, **{name: column.take(rows) for name, column in shared.items()})
    else:
        ratings = Ratings(rated, **_by_row(table, problems), **shared)
    problems.refuse()
    value, on_sides = read_sides(table, ratings.value, ratings.items.pair)
    ratings, notes = replace(ratings, value=value), [*notes, *on_sides]
    if raters is not None:
        wanted = {fold(rater) for rater in raters}
        if missing := wanted - {fold(rater) for rater in ratings.rater.values}:
            raise JuryroomError(f"{table.name} has no rating by {listed(sorted(missing))}. Check the raters' names.")
        ratings = ratings.take(ratings.rater.where(lambda rater: fold(rater) in wanted))
    if not len(ratings):
        raise JuryroomError(f"{table.name} holds no ratings.")
    return ratings, [*notes, *table.report()]


def guess_kind(rater: str, beside: Sequence[str] = ()) -> str:
    """`beside` names the file's raters. A bare `majority` is the people's only if it cannot be that of its judges."""
    if settled_rank(rater) is None:
        return "human" if _HUMAN_NAME.fullmatch(fold(rater)) else "judge"
    kinds = [guess_kind(other) for other in beside if settled_rank(other) is None]
    of_people = any(map(_OF_PEOPLE.fullmatch, _words(rater))) or kinds.count("judge") < 2 <= kinds.count("human")
    return "human" if of_people else "judge"


def settled_rank(rater: str) -> int | None:
    """For a name such as `human_final` or `Majority vote`, its place among those: the lowest has the last word.

    None for any other name. `annotator1_final` and `ann_final` are one person's.
    """
    own = [word for word in _words(rater) if not (_OF_PEOPLE.fullmatch(word) or _OF_VERDICTS.fullmatch(word))]
    return min(map(_SETTLED.index, own)) if own and set(own) <= set(_SETTLED) else None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def could_be_verdicts(column: Column[str], *, numbers: bool) -> bool:
    """Whether its first values all mean pass or fail, or with `numbers` are numbers."""
    values = [value for value in column.values[:100] if not is_blank(value)]
    return bool(values) and all(
        PASS_FAIL.read(value) or (numbers and read_number(value) is not None) for value in values
    )


def _refine(raters: Sequence[str] | None, table: Table) -> Table:
    """Find the raters' columns of a wide file, and those of their justifications."""
    named = [index for index, header in enumerate(table.headers) if fold(header) in map(fold, raters or ())]
    long = "rater" in table and "value" in table
    table = table if long else table.with_roles(dict.fromkeys(named, RATER_COLUMN))
    table = numbered_pairs(parts.with_input(table))
    table = items.without_row_ids(table if "answer_a" in table else outputs.settled(table, rated=True))
    if "rater" in table and "value" in table and RATER_COLUMN not in table:
        return _with_one_value(table)
    columns = table.indexes(RATER_COLUMN)
    if raters is None and "rater" not in table and "value" not in table:
        columns += table.indexes("")
    reasons = {index for index in _reasons(table, columns).values() if index is not None}
    verdicts = set(columns) - reasons
    # A lone column may be anything, unless it is what remains after the user has left others out.
    if len(verdicts) < (1 if table.left_out() else 2) and raters is None and RATER_COLUMN not in table:
        return table
    doubtful = _doubtful(table, [index for index in table.unknown() if index in verdicts])
    table = table.with_roles(dict.fromkeys(verdicts, RATER_COLUMN) | dict.fromkeys(reasons, REASON_COLUMN))
    return table.doubting(doubtful, _no_raters(table, doubtful)) if doubtful else table


def _doubtful(table: Table, indexes: Sequence[int]) -> list[int]:
    """The columns whose names suggest no rater, and those of nothing but words beside others of marks."""
    firsts = {index: encoded(table.cells[index][:1000]).values for index in indexes}
    marked = {i for i in indexes if any(PASS_FAIL.read(one) or read_number(one) is not None for one in firsts[i])}
    wordy = {i for i in indexes if marked and "answer_a" not in table and not all(map(is_blank, firsts[i]))} - marked
    return [index for index in indexes if index in wordy or not headers.could_be_rater(table.headers[index])]


def _with_one_value(table: Table) -> Table:
    """With a doubt if the verdicts may be under `score` as well as under `label`."""
    own = table.roles.index("value")
    rivals = [index for index in table.unknown() if plain_name(table.headers[index]) in _NAMES["value"]]
    if not rivals or table.chosen("value") or plain_name(table.headers[own]) == "value":
        return table
    names = [table.headers[index] for index in (own, *rivals)]
    doubt = f"Cannot tell which column of {table.name} holds the verdicts: {listed(map(quoted, names))}."
    advice = f"Say which with {' or '.join(column_flag(name, 'value') for name in names)}."
    return table.doubting([own, *rivals], Unsettled(doubt, "columns", advice))


def _no_raters(table: Table, doubtful: Sequence[int]) -> Unsettled:
    names, first = [table.headers[index] for index in doubtful], table.column_at(doubtful[0])
    row = int(first.where(bool).argmax())
    others = [table.headers[index] for index in table.indexes(RATER_COLUMN) if index not in doubtful]
    return Unsettled(
        f"Cannot tell whether these columns of {table.name} are raters: {listed(map(quoted, names))}. "
        f"Row {table.numbers[row]} has {quoted(first[row], 30)} by {names[0]}.",
        "columns",
        f"Name all the raters, as in --raters {shlex.quote(','.join(others or names))}, "
        f"or leave these out: {' '.join(map(column_flag, names))}",
    )


def _reasons(table: Table, columns: Sequence[int]) -> dict[int, int | None]:
    place = {plain_name(table.headers[index]): index for role in ("", REASON_COLUMN) for index in table.indexes(role)}
    names = {index: [plain_name(table.headers[index]) + word for word in _REASONS] for index in columns}
    return {index: next((place[name] for name in own if name in place), None) for index, own in names.items()}


def _no_ratings(table: Table, raters: Sequence[str] | None) -> JuryroomError:
    otherwise = "or, if each rater has a column, name those with --raters."
    if raters is not None:
        return JuryroomError(
            f"{table.name} has no rating by {listed(sorted(map(fold, raters)))}. Check the raters' names."
        )
    if "rater" in table:
        return JuryroomError(
            f'{table.name} has no value column. Name the column with the verdicts "value", {otherwise}'
        )
    if "value" in table:
        return JuryroomError(
            f'{table.name} has no rater column. Name the column with the raters\' names "rater", {otherwise}'
        )
    return JuryroomError(
        f'{table.name} needs columns named "rater" and "value", or a column for each of several raters. '
        "For a single rater's column, name it with --raters."
    )


def _by_row(table: Table, problems: Problems) -> dict[str, Any]:
    rater, value = table.column("rater"), table.column("value")
    problems.add_all(~rater.where(bool), "names no rater")
    if "criterion" in table:
        problems.add_all(~table.column("criterion").where(bool), "names no criterion")
    status = words(table, "status", STATUSES, problems)
    problems.add_all(
        status.where(lambda word: word in STATUSES) & (status.where(lambda word: word == "rated") != value.where(bool)),
        lambda row: f"has the status {status[row]} and {'a' if value[row] else 'no'} value",
    )
    kind = words(table, "rater_kind", RATER_KINDS, problems, also=_KIND_WORDS)
    return {
        "rater": rater,
        "kind": kind,
        "value": value,
        "status": status,
        "justification": table.texts("justification"),
    }


def _by_column(table: Table) -> tuple[Rows, dict[str, Any]]:
    """A rating for each filled cell, row by row, and the row that it stands in."""
    columns = _reasons(table, table.indexes(RATER_COLUMN))
    none = pa.chunked_array([pa.repeat("", len(table))])
    rows, values, reasons = [], [], []
    for index, reason_index in columns.items():
        value, reason = table.cells[index], none if reason_index is None else table.cells[reason_index]
        filled = pc.or_(pc.not_equal(value, ""), pc.not_equal(reason, ""))
        rows.append(np.flatnonzero(filled.to_numpy()))
        values += value.filter(filled).chunks
        reasons += reason.filter(filled).chunks
    counts = [len(own) for own in rows]
    limits.check_shape(table.name, sum(counts), noun="ratings")
    by_row = np.argsort(np.concatenate(rows), kind="stable")
    raters = Column([table.headers[index] for index in columns], np.repeat(np.arange(len(counts)), counts))
    return np.concatenate(rows)[by_row], {
        "rater": raters.take(by_row),
        "value": encoded(pa.chunked_array(values, pa.string())).take(by_row),
        "justification": pa.chunked_array(reasons, pa.string()).take(by_row),
        **dict.fromkeys(("kind", "status"), constant("", len(by_row))),
    }
