"""Rating files: long (a row per rating) or wide (a column per rater), of single answers or of pairs."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from juryroom.domain.records import RATER_KINDS, SELECTIONS, STATUSES
from juryroom.domain.scales import PASS_FAIL, fold, is_blank, read_number
from juryroom.errors import JuryroomError, column_flag, listed, quoted
from juryroom.files import conversations, headers, items, limits, nested, outputs, parts, points
from juryroom.files.columns import Column, ColumnGroup, constant, either, stacked
from juryroom.files.items import Items, word_column
from juryroom.files.pairs import numbered_pairs, read_sides
from juryroom.files.questions import REPEATABLE
from juryroom.files.tables import IGNORED, Layout, Problems, Table

RATER_COLUMN = "rater's verdicts"
REASON_COLUMN = "rater's reasons"

_REASONS = ("justification", "reason", "reasoning", "explanation", "rationale", "comment")
_NAMES = {
    **items.NAMES,
    **items.PAIR_NAMES,
    "order": ("order",),
    "criterion": ("criterion", "criteria", "metric", "dimension", "aspect"),
    "point": ("point", "checklist_point", "requirement"),
    "point_weight": ("point_weight",),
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
_RAGAS_METRICS = frozenset({
    "faithfulness", "answerrelevancy", "answercorrectness", "answersimilarity", "semanticsimilarity",
    "contextprecision", "contextrecall", "contextrelevancy", "contextutilization", "contextentityrecall",
    "factualcorrectness", "factualcorrectnessmodef1", "llmcontextprecisionwithreference",
    "llmcontextprecisionwithoutreference", "toolcallaccuracy", "agentgoalaccuracy",
})  # fmt: skip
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
class Ratings(ColumnGroup):
    """Each rating as the file spells it. `kind` and `status` are empty where it does not say."""

    items: Items
    order: Column[str]
    criterion: Column[str]
    scale: Column[str]
    selection: Column[str]
    version_of: Column[str]
    rater: Column[str]
    kind: Column[str]
    value: Column[str]
    status: Column[str]
    justification: Column[str]

    def __len__(self) -> int:
        return len(self.value)


def layout(raters: Sequence[str] | None = None, *, wide: bool = True) -> Layout:
    """With `wide`, the file may have a column for each rater, and `raters` then names those columns."""
    plain = Layout(_NAMES, items.REQUIRED, (*REPEATABLE, RATER_COLUMN, REASON_COLUMN))
    plain = replace(plain, holding=conversations.HOLDING)
    return replace(plain, refine=partial(_refine, raters), flatten=nested.answers) if wide else plain


def holds_ratings(table: Table) -> bool:
    return RATER_COLUMN in table or ("rater" in table and "value" in table)


def read_ratings(table: Table, raters: Sequence[str] | None = None) -> tuple[Ratings, list[str]]:
    """The ratings of `raters`, or of everyone, and notes for the user."""
    wide = RATER_COLUMN in table
    if not holds_ratings(table):
        raise JuryroomError(f"{table.name} {_why_no_ratings(table, raters)}")
    problems = table.problems()
    rated, notes = items.read_items(table, problems, ("answered", "cut off"))
    rated = points.with_points(table, rated, problems)
    order = word_column(table, "order", ("ab", "ba"), problems, rated.pair).map(lambda word: (word or "ab").upper())
    empty = constant("", len(table))
    ratings = Ratings(
        items=rated,
        order=either(rated.pair, order, empty),
        selection=word_column(table, "selection", SELECTIONS, problems),
        version_of=table.column("rater_version_of"),
        kind=empty,
        status=empty,
        **{role: table.column(role) for role in ("criterion", "scale", "rater", "value", "justification")},
    )
    ratings = _from_wide(table, ratings) if wide else _from_long(table, ratings, problems)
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
    """`beside` names the file's raters. A bare `majority` is human only if it cannot be the judges' majority."""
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
    """Whether a column's first values all mean pass or fail. With `numbers`, a number counts too."""
    values = [value for value in column.values[:100] if not is_blank(value)]
    return bool(values) and all(
        PASS_FAIL.read(value) or (numbers and read_number(value) is not None) for value in values
    )


def _refine(raters: Sequence[str] | None, table: Table) -> Table:
    """Find the raters' columns of a wide file, and those of their justifications."""
    named = [index for index, header in enumerate(table.headers) if fold(header) in map(fold, raters or ())]
    long = "rater" in table and "value" in table
    table = table if long else table.with_roles(dict.fromkeys(named, RATER_COLUMN))
    table = points.with_roles(items.with_transcripts(numbered_pairs(parts.with_input(table))))
    pairs = "answer_a" in table or "messages_a" in table
    table = items.without_row_ids(table if pairs else outputs.with_answer_column(table, rated=True))
    if raters is None and "rater" not in table and (scored := with_own_scores(table)):
        return scored
    if "rater" in table and "value" in table and RATER_COLUMN not in table:
        return _with_one_value(table)
    columns = table.indexes(RATER_COLUMN)
    if raters is None and "rater" not in table and "value" not in table:
        columns += table.indexes("")
    reasons = {index for index in _reason_columns(table, columns).values() if index is not None}
    verdicts = set(columns) - reasons
    # A lone column may be anything, unless it is what remains after the user has left others out.
    if len(verdicts) < (1 if table.chosen(IGNORED) else 2) and raters is None and RATER_COLUMN not in table:
        return table
    doubtful = _unlikely_raters(table, [index for index in table.unknown() if index in verdicts])
    table = table.with_roles(dict.fromkeys(verdicts, RATER_COLUMN) | dict.fromkeys(reasons, REASON_COLUMN))
    return _asking_about_raters(table, doubtful) if doubtful else table


def with_own_scores(table: Table) -> Table | None:
    """A `reward` or a `score` beside a transcript is a rating, and so is each of Ragas's metrics beside passages."""
    if not (conversations.has_transcripts(table) or "passages" in table):
        return None
    free = [*table.indexes("value"), *table.unknown()]
    numeric = [index for index in free if could_be_verdicts(table.columns[index], numbers=True)]
    if metrics := [index for index in numeric if table.plain(index) in _RAGAS_METRICS]:
        table = table.with_roles(dict.fromkeys(table.indexes("value"), "") | dict.fromkeys(metrics, RATER_COLUMN))
        return table.with_field("rater", constant("ragas", len(table)))
    rewards = [index for index in free if table.plain(index) == "reward" and not table.chosen("value")]
    if not (own := rewards or table.indexes("value")):
        return None
    table = table.with_roles(dict.fromkeys(table.indexes("value"), ""))
    if people := [index for index in numeric if headers.could_be_person(table.headers[index])]:
        return table.with_roles(dict.fromkeys([own[0], *people], RATER_COLUMN))
    return table.with_roles({own[0]: "value"}).with_field("rater", constant(table.headers[own[0]], len(table)))


def _unlikely_raters(table: Table, indexes: Sequence[int]) -> list[int]:
    """The columns whose names suggest no rater, and those that hold only words while others hold scores."""
    firsts = {index: set(table.columns[index].at(slice(1000))) for index in indexes}
    marked = {i for i in indexes if any(PASS_FAIL.read(one) or read_number(one) is not None for one in firsts[i])}
    wordy = {
        i
        for i in indexes
        if marked and "agent_a" not in table and "answer_a" not in table and not all(map(is_blank, firsts[i]))
    } - marked
    return [index for index in indexes if index in wordy or not headers.could_be_rater(table.headers[index])]


def _with_one_value(table: Table) -> Table:
    """With a question to the user if the verdicts may be under `score` as well as under `label`."""
    own = table.roles.index("value")
    others = [index for index in table.unknown() if table.plain(index) in _NAMES["value"]]
    if not others or table.chosen("value") or table.plain(own) == "value":
        return table
    names = [table.headers[index] for index in (own, *others)]
    doubt = f"Cannot tell which column of {table.name} holds the verdicts: {listed(map(quoted, names))}."
    advice = f"Say which with {' or '.join(column_flag(name, 'value') for name in names)}."
    return table.asking([own, *others], doubt, advice)


def _asking_about_raters(table: Table, doubtful: Sequence[int]) -> Table:
    names, first = [table.headers[index] for index in doubtful], table.columns[doubtful[0]]
    row = int(first.where(bool).argmax())
    others = [table.headers[index] for index in table.indexes(RATER_COLUMN) if index not in doubtful]
    return table.asking(
        doubtful,
        f"Cannot tell whether these columns of {table.name} are raters: {listed(map(quoted, names))}. "
        f"Row {table.numbers[row]} has {quoted(first[row], 30)} by {names[0]}.",
        f"Name all the raters, as in --raters {shlex.quote(','.join(others or names))}, "
        f"or leave these out: {' '.join(map(column_flag, names))}",
    )


def _reason_columns(table: Table, columns: Sequence[int]) -> dict[int, int | None]:
    place = {table.plain(index): index for role in ("", REASON_COLUMN) for index in table.indexes(role)}
    names = {index: [table.plain(index) + word for word in _REASONS] for index in columns}
    return {index: next((place[name] for name in own if name in place), None) for index, own in names.items()}


def _why_no_ratings(table: Table, raters: Sequence[str] | None) -> str:
    otherwise = "or, if each rater has a column, name those with --raters."
    if raters is not None:
        return f"has no rating by {listed(sorted(map(fold, raters)))}. Check the raters' names."
    if "rater" in table:
        return f'has no value column. Name the column with the verdicts "value", {otherwise}'
    if "value" in table:
        return f'has no rater column. Name the column with the raters\' names "rater", {otherwise}'
    return (
        'needs columns named "rater" and "value", or a column for each of several raters. '
        "For a single rater's column, name it with --raters."
    )


def _from_long(table: Table, ratings: Ratings, problems: Problems) -> Ratings:
    """Check a file with a row for each rating, and add each row's status and kind of rater."""
    value = ratings.value
    problems.add_all(~ratings.rater.where(bool), "names no rater")
    if "criterion" in table:
        problems.add_all(~table.column("criterion").where(bool), "names no criterion")
    status = word_column(table, "status", STATUSES, problems)
    problems.add_all(
        status.where(lambda word: word in STATUSES) & (status.where(lambda word: word == "rated") != value.where(bool)),
        lambda row: f"has the status {status[row]} and {'a' if value[row] else 'no'} value",
    )
    kind = word_column(table, "rater_kind", RATER_KINDS, problems, also=_KIND_WORDS)
    return replace(ratings, kind=kind, status=status)


def _from_wide(table: Table, by_row: Ratings) -> Ratings:
    """A rating for each filled cell, row by row."""
    reason_of = _reason_columns(table, table.indexes(RATER_COLUMN))
    # Where the file has one rater, its columns are criteria, and an empty cell is a verdict that it failed to give.
    by_criterion = "rater" in table and not table.header("rater")
    empty, rows, cells = constant("", len(table)), [], []
    for index, reason_index in reason_of.items():
        value, reason = table.columns[index], empty if reason_index is None else table.columns[reason_index]
        rows.append(filled := np.flatnonzero(value.where(bool) | reason.where(bool) | by_criterion))
        cells.append((constant(table.headers[index], len(filled)), value.take(filled), reason.take(filled)))
    limits.check_shape(table.name, sum(map(len, rows)), noun="ratings")
    rater, value, reason = (stacked(*columns) for columns in zip(*cells, strict=True))
    by_rater = replace(by_row.take(np.concatenate(rows)), rater=rater, value=value, justification=reason)
    if by_criterion:
        one = constant(table.column("rater")[0], len(rater))
        by_rater = replace(by_rater, rater=one, criterion=rater, scale=constant("numeric 0-1", len(rater)))
    return by_rater.take(np.argsort(np.concatenate(rows), kind="stable"))
