"""Indicator files: a row for each value, a column for each indicator, or a column for each agent."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from juryroom.domain.scales import fold, is_blank
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.files.amounts import TOTALS, Amount, marks_shown, read_amount
from juryroom.files.columns import Column, Mask, constant
from juryroom.files.formats import Source
from juryroom.files.reading import read_table
from juryroom.files.tables import IGNORED, Layout, Problems, Reading, Table, plain_name

MOST_INDICATORS = 20

_UNITS = ("question_id", "question", "task")
_LAYOUT = Layout(
    {
        "agent": ("agent", "model", "system", "model_name", "model_id", "agent_name"),
        "question_id": ("question_id", "qid", "id"),
        "question": ("question", "question_text", "prompt"),
        "task": ("task", "task_id", "case", "case_id", "ticket", "ticket_id"),
        "indicator": ("indicator", "metric", "measure", "criterion"),
        "value": ("value",),
    },
    ("agent", *_UNITS),
    ("value",),
)
# Columns that often hold numbers, and measure nothing.
_NOT_VALUES = {"answer", "reference", "rater", "repeat", "run", "seed", "date", "year", "index", "row", "unnamed0"}


@dataclass(frozen=True)
class IndicatorFile:
    """`indicators` has each one's `agent`, `question` and `value`. A value is `per` agent, question or task."""

    source: str
    per: str
    indicators: dict[str, pd.DataFrame]
    notes: list[str]


def read_indicators(source: Source, reading: Reading, agents: Collection[str], name: str | None) -> IndicatorFile:
    """`agents` are the set's, by which a file with a column for each is known. `name` is for a lone indicator."""
    table = _without_row_numbers(read_table(source, _LAYOUT, reading))
    table = _with_values(_without_totals(table, agents), agents)
    unit, problems = _unit(table), table.problems()
    _check_names(table, unit, problems)
    amounts = {index: table.columns[index].map(read_amount) for index in table.indexes("value")}
    marks = marks_shown(amount for column in amounts.values() for amount in column.values)
    parts = [_values(table, index, column, marks, problems) for index, column in amounts.items()]
    problems.refuse()
    rows = pd.concat(parts, ignore_index=True)
    if rows.empty:
        raise JuryroomError(f"{table.name} has no values.")
    for column in ("indicator", "agent"):
        spellings = rows[column].unique()
        first = {fold(spelling): " ".join(spelling.split()) for spelling in reversed(spellings)}
        rows[column] = rows[column].map({spelling: first[fold(spelling)] for spelling in spellings})
    if (count := rows.indicator.nunique()) > MOST_INDICATORS:
        raise JuryroomError(f"{table.name} has {count:,} indicators, and a set may have {MOST_INDICATORS}.")
    if name and name.strip():
        if count > 1:
            raise JuryroomError(f"{table.name} names its own indicators: {listed(rows.indicator.unique())}. Give none.")
        rows["indicator"] = " ".join(name.split())
    means = rows.groupby(["indicator", "agent", "question"], sort=False).value.mean().reset_index()
    notes = table.report()
    if repeats := len(rows) - len(means):
        same = f"agent and {unit.removesuffix('_id')}" if unit else "agent"
        notes.append(f"Averaged with another for the same {same}: {counted(repeats, 'value')}.")
    found = {str(title): own.drop(columns="indicator") for title, own in means.groupby("indicator", sort=False)}
    return IndicatorFile(table.name, unit.removesuffix("_id") or "agent", found, notes)


def _unit(table: Table) -> str:
    return next((role for role in _UNITS if role in table), "")


def _without_totals(table: Table, agents: Collection[str]) -> Table:
    """A row of totals would count as one more task or agent."""
    words, rows = TOTALS - set(map(fold, agents)), np.zeros(len(table), dtype=bool)
    for role in ("agent", _unit(table) or "agent"):
        rows |= table.column(role).where(lambda cell: fold(cell).removesuffix(":") in words)
    if "agent" not in table:
        table = table.with_roles({index: IGNORED for index in table.indexes("") if fold(table.headers[index]) in words})
    if not rows.any():
        return table
    return table.take(~rows).noting(f"Left out as totals or averages: row {listed(map(str, table.numbers[rows]))}.")


def _without_row_numbers(table: Table) -> Table:
    """Beside several agents, an `id` that never repeats names no question."""
    numbering = "question_id" in table and plain_name(table.header("question_id")) == "id"
    if numbering and len(table.column("agent").values) > 1 and len(table.column("question_id").values) == len(table):
        return table.with_roles({table.roles.index("question_id"): IGNORED}).noting('Took "id" as a row number.')
    return table


def _with_values(table: Table, agents: Collection[str]) -> Table:
    if "value" not in table:
        free = [index for index in table.indexes("") if table.plain(index) not in _NOT_VALUES]
        table = table.with_roles({index: "value" for index in free if _holds_values(table.columns[index])})
    headers = [table.headers[index] for index in table.indexes("value")]
    if not headers:
        raise JuryroomError(
            f'{table.name} has no column of numbers or of pass and fail. Name one "value", or choose it: '
            "--column NAME=value."
        )
    if "agent" not in table and not set(map(fold, headers)) & set(map(fold, agents)):
        raise JuryroomError(
            f'{table.name} has no agent column. Name one "agent", or give each agent a column under its name: '
            f"{listed(agents) or 'the set has none yet'}."
        )
    if "agent" in table and "indicator" in table and len(headers) > 1:
        raise JuryroomError(
            f"Choose the one column of values with --column NAME=value: {listed(map(quoted, headers))}."
        )
    return table


def _holds_values(cells: Column[str]) -> bool:
    return bool(2 * cells.where(lambda cell: read_amount(cell).readings).sum() > (~cells.where(is_blank)).sum())


def _check_names(table: Table, unit: str, problems: Problems) -> None:
    given = np.any([~column.where(is_blank) for column in table.columns_of("value")], axis=0)
    for role in ("indicator", "agent", unit):
        if role and role in table:
            problems.add_all(given & ~table.column(role).where(bool), f"has a value but no {role}")


def _values(table: Table, index: int, amounts: Column[Amount], marks: set[str], problems: Problems) -> pd.DataFrame:
    header, cells = table.headers[index], table.columns[index]
    given, numbers = ~cells.where(is_blank), amounts.map(lambda amount: amount.under(marks))
    named = header if "agent" in table and plain_name(header) != "value" else Path(table.name).name.split(".")[0]
    names = table.column("indicator") if "indicator" in table else constant(named or header, len(table))

    def refuse(rows: Mask, advice: str) -> None:
        problems.add_all(given & rows, lambda row: f"has {quoted(cells[row])} under {quoted(header)}{advice}")

    def beside(rows: Mask) -> Mask:
        return np.isin(names.codes, names.codes[rows])

    readable = amounts.where(lambda amount: amount.readings)
    refuse(~readable, "; write a number, pass or fail")
    refuse(readable & numbers.where(lambda n: n is None), ", which may be thousands or a decimal; write 1200 or 1.2")
    beyond = numbers.where(lambda number: number is not None and not 0 <= number <= 1)
    refuse(amounts.where(lambda amount: amount.word) & beside(beyond), ", among numbers beyond 0 to 1; write a number")
    units = amounts.map(lambda amount: amount.unit)
    for sign in filter(None, units.values):
        refuse(
            readable & beside(own := readable & units.where(sign.__eq__)) & ~own,
            f", where others have {sign}; use one unit",
        )
    agents = table.column("agent") if "agent" in table else constant(header, len(table))
    columns = {"indicator": names, "agent": agents, "value": numbers}
    columns["question"] = table.column(unit) if (unit := _unit(table)) else constant("", len(table))
    return pd.DataFrame({field: column.at(np.flatnonzero(given)) for field, column in columns.items()})
