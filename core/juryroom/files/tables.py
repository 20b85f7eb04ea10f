"""Find a file's header by the column names that a reader knows, and hand over its rows as text."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from juryroom.errors import JuryroomError, counted, listed, quoted, refuse_rows
from juryroom.files import formats
from juryroom.files.cells import Cell, split_list, text_of, to_cell
from juryroom.files.formats import Line, Source
from juryroom.scales import fold

MOST_ROWS = 1_000_000

_ROWS_ABOVE_HEADER = 30


def plain_name(header: str) -> str:
    """`Question ID`, `questionId` and `question_id` are one name."""
    return re.sub(r"[\W_]+", "", fold(header))


@dataclass(frozen=True)
class Layout:
    """For each field, the headers that mean it, best first. A header row has one of the `required` fields.

    `flatten` rewrites nested records in place, and returns notes for the user.
    """

    names: Mapping[str, Sequence[str]]
    required: Collection[str]
    flatten: Callable[[Sequence[dict[str, Any]]], list[str]] = lambda records: []

    def match(self, headers: Sequence[str]) -> dict[str, int]:
        """Which column holds each field."""
        column = {plain_name(header): index for index, header in enumerate(headers)}
        found: dict[str, int] = {}
        for field, names in self.names.items():
            free = (column[n] for n in map(plain_name, names) if n in column and column[n] not in found.values())
            if (index := next(free, None)) is not None:
                found[field] = index
        return found

    def fit(self, cells: Sequence[Cell]) -> int:
        """How many fields this row names, or 0 if it cannot be the header."""
        found = self.match([text_of(cell) for cell in cells])
        return len(found) if found.keys() & set(self.required) else 0


@dataclass(frozen=True)
class Row:
    number: int
    cells: Sequence[Cell]
    fields: Mapping[str, int]

    def at(self, index: int | None) -> Cell:
        return self.cells[index] if index is not None and index < len(self.cells) else ""

    def text(self, field: str) -> str:
        return text_of(self.at(self.fields.get(field)))

    def entries(self, field: str) -> tuple[str, ...]:
        return split_list(self.at(self.fields.get(field)))


@dataclass(frozen=True)
class Table:
    name: str
    headers: Sequence[str]
    fields: Mapping[str, int]
    rows: Sequence[Row]
    notes: Sequence[str] = ()

    @property
    def unknown(self) -> dict[str, int]:
        """The named columns that hold no known field."""
        return {header: i for i, header in enumerate(self.headers) if header and i not in self.fields.values()}

    def report(self, also_used: Collection[int | None]) -> list[str]:
        """What the user should know of the reading, ending with the columns that were not used."""
        unused = [quoted(header) for header, index in self.unknown.items() if index not in also_used]
        return [*self.notes, *([f"Columns not used: {listed(unused)}."] if unused else [])]


def read_table(source: Source, layout: Layout) -> Table:
    name, extension, data = formats.load(source)
    if extension in (".json", ".jsonl", ".ndjson"):
        return from_records(name, formats.json_records(name, formats.decode(name, data)), layout)
    if extension == ".parquet":
        return from_records(name, formats.parquet(name, data), layout)
    if extension in (".xlsx", ".xlsm"):
        sheets = formats.sheets(name, data)
        fitting = [sheet for sheet in sheets if _best_fit(sheet, layout)]
        if len(fitting) > 1:
            raise JuryroomError(f"{name} has {len(fitting)} sheets that could be imported. Save each on its own.")
        return _from_lines(name, next(iter(fitting or sheets), []), layout)
    if extension in (".csv", ".tsv", ".txt", ""):
        return _from_text(name, formats.decode(name, data), layout)
    raise JuryroomError(f"Cannot read {extension} files. Save {name} as CSV, TSV, xlsx, JSON, JSONL or Parquet.")


def from_records(name: str, records: Sequence[tuple[int, Any]], layout: Layout) -> Table:
    check_rows(name, len(records))
    odd = [f"row {number} is not an object with named fields" for number, r in records if not isinstance(r, dict)]
    refuse_rows(name, odd)
    notes = layout.flatten([record for _, record in records])
    # Records written by hand spell one key in several ways; the first spelling names the column.
    spellings = dict.fromkeys(key for _, record in records for key in record)
    plain = {key: plain_name(str(key)) for key in spellings}
    headers = {plain[key]: str(key) for key in reversed(spellings)}
    order = list(dict.fromkeys(plain.values()))

    def lines() -> Iterator[Line]:
        for number, record in records:
            cells = {plain[key]: to_cell(value) for key, value in record.items()}
            if len(cells) < len(record):
                refuse_rows(name, [f"row {number} has two fields of the same name"])
            yield number, [cells.get(key, "") for key in order]

    return replace(_table(name, [headers[key] for key in order], lines(), layout), notes=notes)


def check_rows(name: str, count: int, noun: str = "rows") -> None:
    if count > MOST_ROWS:
        raise JuryroomError(f"{name} has more than {MOST_ROWS:,} {noun}. Split it and import each part.")


def _from_text(name: str, text: str, layout: Layout) -> Table:
    fits = {s: _best_fit(formats.delimited(name, text, s), layout) for s in formats.SEPARATORS}
    likeliest = [s for s in formats.SEPARATORS if fits[s] == max(fits.values())]
    # A lone column shows no separator in its header, so any separator that leaves its rows whole will do.
    refusals = []
    for separator in likeliest:
        try:
            return _from_lines(name, formats.delimited(name, text, separator), layout)
        except JuryroomError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _best_fit(lines: Iterable[Line], layout: Layout) -> int:
    best = 0
    # A wrong separator trips on quotation marks; what it read until then still counts.
    with suppress(JuryroomError):
        for _, cells in islice(lines, _ROWS_ABOVE_HEADER):
            best = max(best, layout.fit(cells))
    return best


def _from_lines(name: str, lines: Iterable[Line], layout: Layout) -> Table:
    content = (line for line in lines if any(line[1]) and not _is_fence(line[1]))
    filled = list(islice(content, _ROWS_ABOVE_HEADER + MOST_ROWS + 1))
    if not filled:
        raise JuryroomError(f"{name} is empty.")
    fits = [layout.fit(cells) for _, cells in filled[:_ROWS_ABOVE_HEADER]]
    top = fits.index(max(fits))
    check_rows(name, len(filled) - top - 1)
    headers = [text_of(cell) for cell in filled[top][1]]
    table = _table(name, headers, (line for line in filled[top + 1 :] if line[1] != headers), layout)
    above = f"Took row {filled[top][0]} as the header, and passed over {counted(top, 'row')} above it."
    return replace(table, notes=[above]) if top else table


def _is_fence(cells: Sequence[Cell]) -> bool:
    """A table copied from a chat comes between two lines of backticks."""
    return bool(re.fullmatch(r"```\w*", "".join(map(text_of, cells))))


def _table(name: str, headers: Sequence[str], lines: Iterable[Line], layout: Layout) -> Table:
    fields = layout.match(headers)
    if not fields.keys() & set(layout.required):
        wanted = next(iter(layout.required))
        found = f"Its columns seem to be {listed(quoted(h, 30) for h in headers)}. " if headers else ""
        raise JuryroomError(f'{name} has no {wanted} column. {found}Name that column "{wanted}" in a header row.')
    names = [plain_name(header) for header in headers]
    if twice := [header for header, n in zip(headers, names, strict=True) if n and names.count(n) > 1]:
        raise JuryroomError(f"{name} has two columns named {quoted(twice[0])}. Rename or remove one.")
    rows = [Row(number, cells, fields) for number, cells in lines if any(cells)]
    width = max(index for index, header in enumerate(headers) if header) + 1
    refuse_rows(
        name,
        [
            f"row {row.number} has more cells than the header's {width}; if one holds the separator, quote it"
            for row in rows
            if any(row.cells[width:])
        ],
    )
    if not rows:
        raise JuryroomError(f"{name} has a header but no rows.")
    return Table(name, headers, fields, rows)
