"""Read any kind of file into a table: find its separator, its sheet and its header, and clean its cells."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, filterfalse, islice
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, counted, listed, quoted, refuse_rows
from juryroom.files import delimited, formats, limits
from juryroom.files.cells import Cell, cleaned, list_cell, text_of, to_cell
from juryroom.files.columns import Mask
from juryroom.files.doubts import Unsettled
from juryroom.files.formats import Line, Source
from juryroom.files.tables import Layout, Reading, Table, plain_name
from juryroom.files.text import as_utf8, decode

Entry = TypeVar("Entry")

_ROWS_ABOVE_HEADER = 30
_BATCH = 5000
_PASTED_JSON = re.compile(rb'\xef\xbb\xbf[\s\[]*\{\s*"')

# Besides empty cells: the backticks around a table copied from a chat, and the rule under its header.
_FILLER = r"^(```\w*|:?-{3,}:?)?$"


def read_table(source: Source, layout: Layout, reading: Reading | None = None) -> Table:
    reading = reading or Reading()
    table = open_table(source, layout, reading)
    layout.check(table, reading.columns)
    return table


def open_table(source: Source, layout: Layout, reading: Reading) -> Table:
    """The table as far as it can be made out, also if it lacks a column that an import needs."""
    name, extension, data = formats.load(source)
    if extension in (".json", ".jsonl", ".ndjson") or (name == formats.PASTED and _PASTED_JSON.match(data)):
        return from_records(name, formats.json_records(name, decode(name, data, reading.encoding)), layout, reading)
    if extension == ".parquet":
        return _from_arrow(name, formats.parquet(name, data), layout, reading)
    if extension in (".xlsx", ".xlsm"):
        return _from_workbook(name, data, layout, reading)
    if extension in (".csv", ".tsv", ".txt", ".md", ""):
        data = as_utf8(name, data, reading.encoding)
        return _from_text(name, data, layout, reading, loose=extension not in (".csv", ".tsv"))
    raise JuryroomError(f"Cannot read {extension} files. Save {name} as CSV, TSV, xlsx, JSON, JSONL or Parquet.")


def from_records(
    name: str, records: Iterable[tuple[int, Any]], layout: Layout, reading: Reading | None = None
) -> Table:
    # Records written by hand spell one key in several ways; the first spelling names the column.
    headers: dict[str, str] = {}
    plain: dict[object, str] = {}
    chunks: dict[str, list[Any]] = {}
    numbers: list[int] = []
    flattened: Counter[str] = Counter()
    problems = []
    chosen = reading.columns if reading else None
    for batch in _batches(_flat(records, layout, flattened)):
        rows = []
        for number, record in batch:
            if not isinstance(record, dict):
                problems.append(f"row {number} is not an object with named fields")
                record = {}
            for key in filterfalse(plain.__contains__, record):
                headers.setdefault(plain.setdefault(key, plain_name(str(key))), str(key))
            rows.append({plain[key]: to_cell(value) for key, value in record.items()})
            if len(rows[-1]) < len(record):
                problems.append(f"row {number} has two fields of the same name")
        limits.check_shape(name, len(numbers) + len(rows), len(headers))
        for key, role in zip(headers, layout.roles(list(headers.values()), chosen), strict=True):
            cells = [row.get(key, "") for row in rows]
            texts = map(_writer(key, role), cells)
            chunks.setdefault(key, [pa.repeat("", len(numbers))]).append(pa.array(texts, pa.string()))
            if role == "question":
                lists = (number for (number, _), cell in zip(batch, cells, strict=True) if isinstance(cell, tuple))
                problems += [f"row {number} has a list as its question; give one text" for number in lists]
        numbers += [number for number, _ in batch]
    refuse_rows(name, problems)
    notes = [f"In {counted(count, 'question')}, {note}." for note, count in flattened.items()]
    columns = [pa.chunked_array(parts, pa.string()) for parts in chunks.values()]
    table = Table(name, list(headers.values()), np.array(numbers, dtype=np.intp), columns, notes=notes)
    return _finished(table, layout, reading or Reading())


def _flat(records: Iterable[tuple[int, Any]], layout: Layout, notes: Counter[str]) -> Iterator[tuple[int, Any]]:
    """Records that come out of one are numbered on from it."""
    added = 0
    for number, record in records:
        if not (layout.flatten and isinstance(record, dict)):
            yield number + added, record
            continue
        rows, said = layout.flatten(record)
        if said:
            notes.update(said)
        yield from enumerate(rows, start=number + added)
        added += len(rows) - 1


def _writer(name: str, role: str) -> Callable[[Cell], str]:
    """A typed list of references says how many it holds. An `answer` that has no role yet may be such a list."""
    if role == "references" or (not role and name in ("answer", "answers")):
        return lambda cell: cell if isinstance(cell, str) else list_cell(cell)
    return text_of


def _from_arrow(name: str, stored: Any, layout: Layout, reading: Reading) -> Table:
    roles = layout.roles(stored.column_names, reading.columns)
    # Record by record is slow. Plain lists need it only to tell that the key to their choices is a number.
    fields = list(zip(stored.schema.types, roles, strict=True))
    numbered = any(pa.types.is_integer(kind) and role in ("references", "answer", "") for kind, role in fields)
    plain = ("references", "tags") if numbered else ("references", "tags", "choices")
    nested = any("struct" in str(kind) or (pa.types.is_nested(kind) and role not in plain) for kind, role in fields)
    if layout.flatten and (nested or "task_prefix" in stored.column_names):
        records = (record for batch in stored.to_batches() for record in batch.to_pylist())
        return from_records(name, enumerate(records, start=1), layout, reading)

    def as_text(column: Any, header: str, role: str) -> Any:
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type) or pa.types.is_integer(column.type):
            return cleaned(column.cast(pa.string()).fill_null(""))
        write = _writer(plain_name(header), role)
        parts = ([write(to_cell(value)) for value in chunk.to_pylist()] for chunk in column.chunks)
        return pa.chunked_array(list(parts), pa.string())

    table = Table(
        name,
        stored.column_names,
        np.arange(1, len(stored) + 1),
        [*map(as_text, stored.columns, stored.column_names, roles)],
    )
    return _finished(table, layout, reading)


@dataclass(frozen=True)
class _Top:
    """How a table begins. Its data follows row `skip`; `roles` are given where it has no header."""

    fit: int
    skip: int
    headers: Sequence[str]
    roles: Sequence[str] = ()
    note: str = ""


def _top(head: Sequence[Line], layout: Layout, reading: Reading) -> _Top:
    rows = [[cell.strip() for cell in cells] for _, cells in head]
    if not rows:
        return _Top(0, 0, [])
    if (roles := layout.headless(rows, not reading.header)) or not reading.header:
        headers = [str(place) for place in range(1, max(map(len, rows)) + 1)]
        roles = [*(roles or ()), *[""] * len(headers)][: len(headers)]
        note = f"The file has no header. Took its columns as: {', '.join(roles)}." if reading.header else ""
        return _Top(len(headers), 0, headers, roles, note)
    fits = [layout.fit(cells, reading.columns) for cells in rows]
    # With no known name, the header is the first row that is as full as any.
    full = fits if max(fits) else [sum(map(bool, cells)) for cells in rows]
    place = full.index(max(full))
    number = head[place][0]
    note = f"Took row {number} as the header, and passed over {counted(place, 'row')} above it." if place else ""
    return _Top(max(fits), number, rows[place], note=note)


def _head(lines: Iterable[Line]) -> Iterator[Line]:
    filled = (line for line in lines if not all(re.match(_FILLER, cell.strip()) for cell in line[1]))
    return islice(filled, _ROWS_ABOVE_HEADER)


def _from_workbook(name: str, data: bytes, layout: Layout, reading: Reading) -> Table:
    sheets = formats.sheets(name, data)
    titles = listed(map(quoted, sheets))
    if reading.sheet is not None:
        sheets = {title: lines for title, lines in sheets.items() if fold(title) == fold(reading.sheet)}
        if not sheets:
            raise JuryroomError(f"{name} has no sheet {quoted(reading.sheet)}. Its sheets are {titles}.")
    heads = {title: head for title, lines in sheets.items() if (head := list(_head(lines)))}
    tops = {title: _top(head, layout, reading) for title, head in heads.items()}
    fitting = [title for title, top in tops.items() if top.fit]
    if len(fitting) > 1:
        doubt = f"{name} has {len(fitting)} sheets that could be imported: {listed(map(quoted, fitting))}."
        raise Unsettled(doubt, "sheet", "Choose one with --sheet.")
    if not tops:
        raise JuryroomError(f"{name} is empty.")
    title = next(iter(fitting or tops))
    top = tops[title]
    return _under(top, _from_lines(name, top, chain(heads[title], sheets[title])), layout, reading, guarded=False)


def _from_text(name: str, data: bytes, layout: Layout, reading: Reading, *, loose: bool) -> Table:
    tops, widths = {}, {}
    for separator in delimited.SEPARATORS:
        head = []
        # A wrong separator trips on quotation marks; what it read until then still counts.
        with suppress(JuryroomError):
            for line in _head(delimited.lines(name, data, separator)):
                head.append(line)
        tops[separator] = _top(head, layout, reading)
        usual = Counter(len(cells) for _, cells in head).most_common(1)
        widths[separator] = (usual[0][1], usual[0][0]) if usual and usual[0][0] > 1 else (0, 0)
    best = max(top.fit for top in tops.values())
    if loose and layout.loose and reading.header and best < 1 + (name == formats.PASTED):
        records, notes = layout.loose(name, data.decode())
        unasked = [] if name == formats.PASTED else [f"{name} has no question column, so it was read as pasted text."]
        return from_records(name, records, layout, reading).noting(*unasked, *notes)
    # A lone column shows no separator in its header, so any separator that leaves its rows whole will do.
    likeliest = [separator for separator, top in tops.items() if top.fit == best]
    if not best or not reading.header:
        likeliest = [max(widths, key=widths.__getitem__)]
    refusals = []
    for separator in likeliest:
        try:
            table = _from_delimited(name, data, separator, tops[separator])
        except JuryroomError as refusal:
            refusals.append(refusal)
        else:
            return _under(tops[separator], table, layout, reading, guarded=True)
    raise refusals[0]


def _from_delimited(name: str, data: bytes, separator: str, top: _Top) -> Table:
    limits.check_shape(name, 1, len(top.headers))
    if top.headers and top.headers[-1] and (cells := delimited.regular(data, separator, top.skip, len(top.headers))):
        limits.check_shape(name, len(cells[0]), len(cells))
        return Table(name, top.headers, np.arange(len(cells[0])) + top.skip + 1, cells)
    return _from_lines(name, top, delimited.lines(name, data, separator))


def _from_lines(name: str, top: _Top, lines: Iterable[Line]) -> Table:
    width = max((index + 1 for index, header in enumerate(top.headers) if header), default=0)
    chunks: list[list[Any]] = [[] for _ in range(width)]
    numbers: list[int] = []
    overfull: list[int] = []
    for batch in _batches(line for line in lines if line[0] > top.skip and line[1]):
        numbers += [number for number, _ in batch]
        limits.check_shape(name, len(numbers), width)
        overfull += [number for number, cells in batch if len(cells) > width and "".join(cells[width:]).strip()]
        padded = (cells + [""] * (width - len(cells)) for _, cells in batch)
        for parts, texts in zip(chunks, zip(*padded, strict=False), strict=False):
            parts.append(pa.array(texts, pa.string()))
    if not width:
        raise JuryroomError(f"{name} is empty.")
    advice = f"has more cells than the header's {width}; if one holds the separator, quote it"
    refuse_rows(name, [f"row {number} {advice}" for number in overfull])
    columns = [pa.chunked_array(parts, pa.string()) for parts in chunks]
    return Table(name, top.headers[:width], np.array(numbers, dtype=np.intp), columns)


def _under(top: _Top, raw: Table, layout: Layout, reading: Reading, *, guarded: bool) -> Table:
    """Clean the rows below a header. Files that were joined end to end repeat it."""
    cells: Any = raw.cells

    def clean(index: int) -> None:
        # In place, so that the whole table is never in memory twice.
        cells[index] = cleaned(cells[index], guarded=guarded)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(clean, range(len(cells))))
    filler = _all(raw, lambda cells, _: pc.match_substring_regex(cells, _FILLER))
    repeated = np.zeros_like(filler) if top.roles else _all(raw, pc.equal)
    table = raw.take(~filler & ~repeated).noting(*filter(None, [top.note]))
    guessed = {header: role for header, role in zip(table.headers, top.roles, strict=False) if role}
    chosen = dict(reading.columns or {})
    taken = set(layout.roles(table.headers, chosen)) - set(layout.repeatable)
    guessed = {header: role for header, role in guessed.items() if role not in taken}
    return _finished(table, layout, replace(reading, columns=guessed | chosen))


def _finished(table: Table, layout: Layout, reading: Reading) -> Table:
    for cells in table.cells:
        if (pc.max(pc.binary_length(cells)).as_py() or 0) > limits.MOST_CHARACTERS:
            for row in np.flatnonzero(pc.utf8_length(cells).to_numpy() > limits.MOST_CHARACTERS):
                raise limits.long_cell(table.name, table.numbers[row])
    filled = table.take(~_all(table, lambda cells, _: pc.equal(cells, "")))
    return layout.refine(replace(filled, roles=layout.roles(table.headers, reading.columns), reading=reading))


def _all(table: Table, test: Any) -> Mask:
    """The rows in which every cell passes `test(cells, header)`."""
    rows = np.ones(len(table), dtype=bool)
    for cells, header in zip(table.cells, table.headers, strict=True):
        if rows.any():
            rows &= test(cells, header).to_numpy()
    return rows


def _batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    remaining = iter(entries)
    while batch := list(islice(remaining, _BATCH)):
        yield batch
