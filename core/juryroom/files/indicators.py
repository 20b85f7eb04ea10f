"""Indicator files: a row for each value, a column for each indicator, or a column for each agent."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.files.columns import Column, constant
from juryroom.files.formats import Source
from juryroom.files.reading import read_table
from juryroom.files.tables import IGNORED, Layout, Problems, Reading, Table, plain_name
from juryroom.scales import PASS_FAIL, fold, is_blank, read_number

MOST_INDICATORS = 20

_UNITS = ("question_id", "question", "task")
_LAYOUT = Layout(
    {
        "agent": ("agent", "model", "system", "model_name", "model_id", "agent_name"),
        "question_id": ("question_id", "qid", "id"),
        "question": ("question", "question_text", "prompt"),
        "task": ("task", "task_id", "case", "case_id", "ticket", "ticket_id"),
        "indicator": ("indicator", "metric", "measure"),
        "value": ("value",),
    },
    ("agent", *_UNITS),
    ("value",),
)
_THOUSANDS = re.compile(r"[+−-]?[1-9]\d{0,2},\d{3}")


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
    table = _with_values(table, agents)
    unit = next((role for role in _UNITS if role in table), "")
    problems = Problems(table.name, table.numbers)
    parts = [_values(table, index, unit, problems) for index in table.indexes("value")]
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
    means = rows.groupby(["indicator", "agent", "question"], sort=False, as_index=False).value.mean()
    notes = table.report()
    if repeats := len(rows) - len(means):
        same = f"agent and {unit.removesuffix('_id')}" if unit else "agent"
        notes.append(f"Averaged with another for the same {same}: {counted(repeats, 'value')}.")
    found = {str(title): own.drop(columns="indicator") for title, own in means.groupby("indicator", sort=False)}
    return IndicatorFile(table.name, unit.removesuffix("_id") or "agent", found, notes)


def _without_row_numbers(table: Table) -> Table:
    """Beside several agents, an `id` that never repeats names no question."""
    numbering = "question_id" in table and plain_name(table.header("question_id")) == "id"
    if numbering and len(table.column("agent").values) > 1 and len(table.column("question_id").values) == len(table):
        return table.with_roles({table.roles.index("question_id"): IGNORED}).noting('Took "id" as a row number.')
    return table


def _with_values(table: Table, agents: Collection[str]) -> Table:
    if "value" not in table:
        table = table.with_roles({index: "value" for index in table.indexes("") if _of_values(table.column_at(index))})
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


def _of_values(cells: Column[str]) -> bool:
    return bool(2 * cells.where(lambda cell: _number(cell) is not None).sum() > (~cells.where(is_blank)).sum())


def _values(table: Table, index: int, unit: str, problems: Problems) -> pd.DataFrame:
    header, cells = table.headers[index], table.column_at(index)
    given, numbers = ~cells.where(is_blank), cells.map(_number)
    problems.add_all(
        given & numbers.where(lambda number: number is None),
        lambda row: f"has {quoted(cells[row])} under {quoted(header)}; write a number, pass or fail",
    )
    # Where some cell has a decimal comma that cannot be anything else, so have the rest.
    if not any("," in cell and not _THOUSANDS.fullmatch(cell) for cell in cells.values):
        problems.add_all(
            cells.where(_THOUSANDS.fullmatch),
            lambda row: f"has {cells[row]}, which may be thousands or a decimal; drop the comma or write a point",
        )
    named = header if "agent" in table and plain_name(header) != "value" else Path(table.name).name.split(".")[0]
    columns = {
        "indicator": table.column("indicator") if "indicator" in table else constant(named or header, len(table)),
        "agent": table.column("agent") if "agent" in table else constant(header, len(table)),
        "question": table.column(unit) if unit else constant("", len(table)),
    }
    for field, column in list(columns.items())[: 3 if unit else 2]:
        problems.add_all(given & ~column.where(bool), f"has a value but no {unit if field == 'question' else field}")
    percent = cells.where(lambda cell: cell.endswith("%"))
    with_percent = np.isin(columns["indicator"].codes, columns["indicator"].codes[percent])
    problems.add_all(given & with_percent & ~percent, lambda row: f"has {quoted(cells[row])} among percentages; add %")
    rows = np.flatnonzero(given)
    return pd.DataFrame({field: column.at(rows) for field, column in (columns | {"value": numbers}).items()})


def _number(cell: str) -> float | None:
    if (number := read_number(cell.removesuffix("%").rstrip())) is not None:
        return number / 100 if cell.endswith("%") else number
    verdict = PASS_FAIL.read(cell)
    return None if verdict is None else float(verdict)
