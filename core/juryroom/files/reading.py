"""Read any kind of file into a table: find its separator, its sheet and its header, and clean its cells."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from juryroom.domain.chat_formats import looks_like_messages
from juryroom.domain.scales import fold
from juryroom.errors import Ambiguous, JuryroomError, counted, listed, quoted, refuse_rows
from juryroom.files import checklists, delimited, formats, in_memory, limits, message_cells
from juryroom.files.cells import clean, list_cell, tags_cell, to_cell, to_text, unguard
from juryroom.files.columns import Column, ColumnBuilder, Mask, from_arrow
from juryroom.files.formats import Line, Source
from juryroom.files.in_memory import InMemory
from juryroom.files.message_cells import MESSAGE_ROLES, MessageCell
from juryroom.files.nested import is_nested
from juryroom.files.tables import TAG_ROLES, Layout, Reading, Table, about_row, plain_name
from juryroom.files.text import as_utf8

Entry = TypeVar("Entry")

TABLE_FORMATS = (".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm", ".csv", ".tsv", ".txt", ".md", "")

_ROWS_ABOVE_HEADER = 30
_BATCH = 1000
# The fields that may say by a number which choice is right.
_MAY_BE_KEYS = ("references", "answer", "")
_PASTED_JSON = re.compile(rb'\xef\xbb\xbf[\s\[]*\{\s*"')

# Besides empty cells: the backticks around a table copied from a chat, and the rule under its header.
_FILLER = re.compile(r"(```\w*|:?-{3,}:?)?", re.ASCII)


def read_table(source: Source, layout: Layout, reading: Reading | None = None) -> Table:
    table = open_table(source, layout, reading or Reading())
    layout.check(table)
    return table


def open_table(source: Source, layout: Layout, reading: Reading) -> Table:
    """The table as far as it can be made out, also if it lacks a column that an import needs."""
    if isinstance(loaded := formats.load_any(source), InMemory):
        return _from_memory(loaded, layout, reading)
    name, extension, data = loaded
    if extension in (".json", ".jsonl", ".ndjson") or (name == formats.PASTED and _PASTED_JSON.match(data)):
        return _from_json(name, as_utf8(name, data, reading.encoding), layout, reading)
    if extension == ".parquet":
        return _from_arrow(name, formats.parquet(name, data), layout, reading)
    if extension in (".xlsx", ".xlsm"):
        return _from_workbook(name, data, layout, reading)
    if extension in TABLE_FORMATS:
        data = as_utf8(name, data, reading.encoding)
        return _from_text(name, data, layout, reading, loose=extension not in (".csv", ".tsv"))
    raise JuryroomError(f"Cannot read {extension} files. Save {name} as CSV, TSV, xlsx, JSON, JSONL or Parquet.")


def _from_json(name: str, data: bytes, layout: Layout, reading: Reading) -> Table:
    if (flat := formats.flat_jsonl(data)) is not None:
        names = flat.column_names
        if len(set(map(plain_name, names))) == len(names) and not is_nested(dict.fromkeys(names)):
            return _from_arrow(name, flat, layout, reading)
    return from_records(name, formats.json_records(name, data.decode()), layout, reading)


def _from_memory(given: InMemory, layout: Layout, reading: Reading) -> Table:
    """Column by column where that gives the same, since record by record is slow."""
    roles = layout.roles(given.headers, reading.columns)
    keys = (column for column, role in zip(given.columns, roles, strict=True) if role in _MAY_BE_KEYS)
    numbered = "choices" in roles and any(not isinstance(key.dtype, pd.StringDtype) for key in keys)
    plain = ("references", "tags") if numbered else ("references", "tags", "choices")
    nested = any(depth > (role in plain) for depth, role in zip(given.depths, roles, strict=True))
    respelled = given.dicts is not None and len(set(map(plain_name, given.headers))) < len(given.headers)
    if nested or respelled or "task_prefix" in given.headers:
        return from_records(given.name, given.records(), layout, reading)
    columns = list(map(in_memory.as_text, given.columns, map(_writer, given.headers, roles)))
    return _finished(Table(given.name, given.headers, np.arange(1, len(given) + 1), columns), layout, reading)


def from_records(name: str, records: Iterable[tuple[int, object]], layout: Layout, reading: Reading) -> Table:
    # Records written by hand spell one key in several ways; the first spelling names the column.
    spellings: dict[str, str] = {}
    builders: dict[str, ColumnBuilder] = {}
    numbers: list[int] = []
    flattened: Counter[str] = Counter()
    problems = []
    for batch in _batches(_flat(records, layout, flattened)):
        rows = []
        for number, record in batch:
            row = record if isinstance(record, dict) else {}
            if not row.keys() <= builders.keys():
                row = {spellings.setdefault(plain_name(str(key)), str(key)): value for key, value in row.items()}
                limits.check_shape(name, len(numbers), len(spellings))
                builders |= {header: ColumnBuilder(len(numbers)) for header in row if header not in builders}
            if not isinstance(record, dict):
                problems.append(f"row {number} is not an object with named fields")
            elif len(row) < len(record):
                problems.append(f"row {number} has two fields of the same name")
            rows.append(row)
        limits.check_shape(name, len(numbers) + len(rows), len(builders))
        for (header, builder), role in zip(builders.items(), layout.roles([*builders], reading.columns), strict=True):
            cells, write = [row.get(header, "") for row in rows], _writer(header, role)
            for place in [place for place, cell in enumerate(cells) if not isinstance(cell, str)]:
                try:
                    cells[place] = write(cells[place])
                except JuryroomError as cause:
                    cells[place] = ""
                    problems.append(about_row(batch[place][0], str(cause)))
            builder.extend(cells)
        numbers += [number for number, _ in batch]
    refuse_rows(name, problems)
    notes = [f"In {counted(count, 'question')}, {note}." for note, count in flattened.items()]
    columns = [builder.column().map(_tidy) for builder in builders.values()]
    return _finished(Table(name, [*builders], np.array(numbers, np.intp), columns, notes=notes), layout, reading)


def _tidy(cell: str) -> str:
    return cell if type(cell) is MessageCell else to_text(cell)


def _flat(records: Iterable[tuple[int, object]], layout: Layout, notes: Counter[str]) -> Iterator[tuple[int, object]]:
    """Where one record gives several, they and all later ones are numbered on from it."""
    added = 0
    for number, given in records:
        record = {"messages": given} if isinstance(given, list) and looks_like_messages(given) else given
        if not (layout.flatten and isinstance(record, dict) and is_nested(record)):
            yield number + added, record
            continue
        rows, said = layout.flatten(record)
        notes.update(said)
        yield from enumerate(rows, start=number + added)
        added += len(rows) - 1


def _writer(header: str, role: str) -> Callable[[object], str]:
    """A typed list of references says how many it holds. An `answer` that has no role yet may be such a list."""
    if role == "references" or (not role and plain_name(header) in ("answer", "answers")):
        return lambda value: cell if isinstance(cell := to_cell(value), str) else list_cell(cell)
    if role in TAG_ROLES:
        return lambda value: cell if isinstance(cell := to_cell(value), str) else tags_cell(cell)
    if role == "checklist":
        return checklists.typed_cell
    if role == "passages":
        return lambda value: to_text(value) if (cell := message_cells.read_passages(value)) is None else cell
    return partial(_messages_or_text, role) if role in MESSAGE_ROLES else to_text


def _messages_or_text(role: str, value: object) -> str:
    cell = message_cells.read_cell(value, sure=role.startswith("messages") or role == "history")
    if cell is None and role == "question" and isinstance(to_cell(value), tuple):
        raise JuryroomError("has a list as its question; give one text, or messages with a role and a content")
    return to_text(value) if cell is None else cell


def _from_arrow(name: str, stored: pa.Table, layout: Layout, reading: Reading) -> Table:
    roles = layout.roles(stored.column_names, reading.columns)
    # Record by record is slow. Plain lists need it only to tell that the key to their choices is a number.
    fields = list(zip(stored.schema.types, roles, strict=True))
    numbered = any(pa.types.is_integer(kind) and role in _MAY_BE_KEYS for kind, role in fields)
    plain = ("references", "tags") if numbered else ("references", "tags", "choices")
    nested = any("struct" in str(kind) or (pa.types.is_nested(kind) and role not in plain) for kind, role in fields)
    if layout.flatten and (nested or "task_prefix" in stored.column_names):
        records = (record for batch in stored.to_batches() for record in batch.to_pylist())
        return from_records(name, enumerate(records, start=1), layout, reading)

    def as_text(column: pa.ChunkedArray, header: str, role: str) -> Column[str]:
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type) or pa.types.is_integer(column.type):
            return from_arrow(column.cast(pa.string()).fill_null(""), clean)
        builder = ColumnBuilder()
        builder.extend(map(_writer(header, role), (value for chunk in column.chunks for value in chunk.to_pylist())))
        return builder.column()

    columns = list(map(as_text, stored.columns, stored.column_names, roles))
    return _finished(Table(name, stored.column_names, np.arange(1, len(stored) + 1), columns), layout, reading)


@dataclass(frozen=True)
class _Header:
    """A header that names `fit` fields. The data follows row `skip`. `roles` are given if the file has no header."""

    fit: int
    skip: int
    headers: Sequence[str]
    roles: Sequence[str] = ()
    note: str = ""


def _find_header(head: Sequence[Line], layout: Layout, reading: Reading) -> _Header:
    rows = [[cell.strip() for cell in cells] for _, cells in head]
    if not rows:
        return _Header(0, 0, [])
    if (roles := layout.headless(rows, not reading.header)) or not reading.header:
        headers = [str(place) for place in range(1, max(map(len, rows)) + 1)]
        roles = [*(roles or ()), *[""] * len(headers)][: len(headers)]
        note = f"The file has no header. Took its columns as: {', '.join(roles)}." if reading.header else ""
        return _Header(len(headers), 0, headers, roles, note)
    fits = [layout.fit(cells, reading.columns) for cells in rows]
    # With no known name, the header is the first row that is as full as any.
    full = fits if max(fits) else [sum(map(bool, cells)) for cells in rows]
    place = full.index(max(full))
    number = head[place][0]
    note = f"Took row {number} as the header, and passed over {counted(place, 'row')} above it." if place else ""
    return _Header(max(fits), number, rows[place], note=note)


def _first_lines(lines: Iterable[Line]) -> Iterator[Line]:
    filled = (line for line in lines if not all(_FILLER.fullmatch(cell.strip()) for cell in line[1]))
    return islice(filled, _ROWS_ABOVE_HEADER)


def _from_workbook(name: str, data: bytes, layout: Layout, reading: Reading) -> Table:
    sheets = formats.sheets(name, data)
    titles = listed(map(quoted, sheets))
    if reading.sheet is not None:
        sheets = {title: lines for title, lines in sheets.items() if fold(title) == fold(reading.sheet)}
        if not sheets:
            raise JuryroomError(f"{name} has no sheet {quoted(reading.sheet)}. Its sheets are {titles}.")
    heads = {title: head for title, lines in sheets.items() if (head := list(_first_lines(lines)))}
    candidates = {title: _find_header(head, layout, reading) for title, head in heads.items()}
    fitting = [title for title, found in candidates.items() if found.fit]
    if len(fitting) > 1:
        doubt = f"{name} has {len(fitting)} sheets that could be imported: {listed(map(quoted, fitting))}."
        raise Ambiguous(doubt, "sheet", "Choose one with --sheet.")
    if not candidates:
        raise JuryroomError(f"{name} is empty.")
    title = next(iter(fitting or candidates))
    found = candidates[title]
    return _below_header(found, _from_lines(name, found, chain(heads[title], sheets[title]), clean), layout, reading)


def _from_text(name: str, data: bytes, layout: Layout, reading: Reading, *, loose: bool) -> Table:
    candidates, widths = {}, {}
    for separator in delimited.SEPARATORS:
        head = []
        # A wrong separator trips on quotation marks; what it read until then still counts.
        with suppress(JuryroomError):
            for line in _first_lines(delimited.lines(name, data, separator)):
                head.append(line)
        candidates[separator] = _find_header(head, layout, reading)
        usual = Counter(len(cells) for _, cells in head).most_common(1)
        widths[separator] = (usual[0][1], usual[0][0]) if usual and usual[0][0] > 1 else (0, 0)
    best = max(found.fit for found in candidates.values())
    if loose and layout.loose and reading.header and best < 1 + (name == formats.PASTED):
        records, notes = layout.loose(name, data.decode())
        unasked = [] if name == formats.PASTED else [f"{name} has no question column, so it was read as pasted text."]
        return from_records(name, records, layout, reading).noting(*unasked, *notes)
    # A lone column shows no separator in its header, so any separator that leaves its rows whole will do.
    likeliest = [separator for separator, found in candidates.items() if found.fit == best]
    if not best or not reading.header:
        likeliest = [max(widths, key=widths.__getitem__)]
    refusals = []
    for separator in likeliest:
        try:
            table = _from_delimited(name, data, separator, candidates[separator])
        except JuryroomError as refusal:
            refusals.append(refusal)
        else:
            return _below_header(candidates[separator], table, layout, reading)
    raise refusals[0]


def _from_delimited(name: str, data: bytes, separator: str, found: _Header) -> Table:
    limits.check_shape(name, 1, width := len(found.headers))
    if width and found.headers[-1] and (arrays := delimited.read_fast(data, separator, found.skip, width)):
        limits.check_shape(name, rows := len(arrays[0]), width)
        columns = [from_arrow(array, unguard) for array in arrays]
        return Table(name, found.headers, np.arange(rows) + found.skip + 1, columns)
    return _from_lines(name, found, delimited.lines(name, data, separator), unguard)


def _from_lines(name: str, found: _Header, lines: Iterable[Line], tidy: Callable[[str], str]) -> Table:
    width = max((index + 1 for index, header in enumerate(found.headers) if header), default=0)
    builders = [ColumnBuilder() for _ in range(width)]
    numbers: list[int] = []
    overfull: list[int] = []
    for batch in _batches(line for line in lines if line[0] > found.skip and line[1]):
        numbers += [number for number, _ in batch]
        limits.check_shape(name, len(numbers), width)
        overfull += [number for number, cells in batch if len(cells) > width and "".join(cells[width:]).strip()]
        padded = (cells + [""] * (width - len(cells)) for _, cells in batch)
        for builder, texts in zip(builders, zip(*padded, strict=False), strict=False):
            builder.extend(texts)
    if not width:
        raise JuryroomError(f"{name} is empty.")
    advice = f"has more cells than the header's {width}; if one holds the separator, quote it"
    refuse_rows(name, [f"row {number} {advice}" for number in overfull])
    return Table(name, found.headers[:width], np.array(numbers, np.intp), [one.column().map(tidy) for one in builders])


def _below_header(found: _Header, raw: Table, layout: Layout, reading: Reading) -> Table:
    """Drop filler rows, and the copies of the header in files that were joined end to end."""
    filler = _rows_where_all(raw, lambda _, cell: _FILLER.fullmatch(cell))
    repeated = np.zeros_like(filler) if found.roles else _rows_where_all(raw, str.__eq__)
    table = raw.take(~filler & ~repeated).noting(*filter(None, [found.note]))
    guessed = {header: role for header, role in zip(table.headers, found.roles, strict=False) if role}
    chosen = dict(reading.columns or {})
    taken = set(layout.roles(table.headers, chosen)) - set(layout.repeatable)
    guessed = {header: role for header, role in guessed.items() if role not in taken}
    return _finished(table, layout, replace(reading, columns=guessed | chosen))


def _finished(table: Table, layout: Layout, reading: Reading) -> Table:
    for column in table.columns:
        if max(map(len, column.values), default=0) > limits.MOST_CHARACTERS:
            row = column.where(lambda cell: len(cell) > limits.MOST_CHARACTERS).argmax()
            raise limits.long_cell(table.name, table.numbers[row])
    filled = table.take(~_rows_where_all(table, lambda _, cell: not cell))
    return layout.refine(replace(filled, roles=layout.roles(table.headers, reading.columns), reading=reading))


def _rows_where_all(table: Table, test: Callable[[str, str], object]) -> Mask:
    """The rows in which every cell passes `test(header, cell)`. The columns with the fewest values are tried first."""
    rows = np.ones(len(table), dtype=bool)
    for header, column in sorted(zip(table.headers, table.columns, strict=True), key=lambda pair: len(pair[1].values)):
        if rows.any():
            rows &= column.where(partial(test, header))
    return rows


def _batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    remaining = iter(entries)
    while batch := list(islice(remaining, _BATCH)):
        yield batch
