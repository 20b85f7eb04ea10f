"""From a file's bytes to numbered rows, for each format. Nothing here knows what a column means."""

import codecs
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from typing_extensions import TypeIs

from juryroom.domain.chat_formats import looks_like_messages
from juryroom.errors import JuryroomError
from juryroom.files import in_memory, limits
from juryroom.files.cells import Fractional, Whole, to_text
from juryroom.files.in_memory import ArrowTable, InMemory, Rows
from juryroom.files.text import decode

if TYPE_CHECKING:
    from openpyxl.cell import Cell
    from openpyxl.worksheet.worksheet import Worksheet

PASTED = "The pasted text"

_BLANK = re.compile(rb"(?:%b)?\s*" % codecs.BOM_UTF8)
_OF_A_RECORD = {"input", "question", "question_id", "prompt", "uid", "turns", "messages", "qas", "paragraphs"}
_OF_A_RECORD |= {"conversation", "conversations", "transcript", "trajectory", "user_input"}
_OF_EVERY_RECORD = ("task_prefix", "context", "passage")
_TEXT_FORMATS = (".csv", ".tsv", ".txt", ".md", ".json", ".jsonl", ".ndjson", ".toml", "")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_LINES_SHOWN, _AROUND = 4, 80

# JSONL that Arrow reads exactly as `json_records` does: flat objects, with numbers that print again as they are typed.
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?i:[0-9a-ce-f][0-9a-f]|d[0-7]|d[89ab]..\\ud[c-f])[0-9a-fA-F]{2})*"'
_NUMBER = r"0|-?[1-9]\d{0,14}|-?(?:0|[1-9]\d{0,9})\.\d{0,3}[1-9]"
_FIELD = rf' *"[^"\\\x00-\x1f]*" *: *(?:{_STRING}|{_NUMBER}|true|false|null) *'
_OBJECT = rf"\{{{_FIELD}(?:,{_FIELD})*\}}"


class Loaded(NamedTuple):
    """A file's name, its format's extension, and its bytes, unpacked if it is gzipped."""

    name: str
    extension: str
    data: bytes


File = str | Path | IO[bytes] | io.StringIO | Loaded
Source = File | InMemory | Rows
Line = tuple[int, list[str]]


def name_of(source: Source) -> str:
    if isinstance(source, io.StringIO):
        return PASTED
    if isinstance(source, str | Path):
        return Path(source).name
    if isinstance(source, Loaded | InMemory):
        return source.name
    if _is_rows(source):
        return in_memory.name_of(source)
    return Path(getattr(source, "name", "upload.csv")).name


def load_any(source: Source) -> Loaded | InMemory:
    if isinstance(source, InMemory):
        return source
    return in_memory.load(source) if _is_rows(source) else load(source)


def _is_rows(source: Source) -> TypeIs[Rows]:
    return isinstance(source, pd.DataFrame | ArrowTable | Sequence) and not isinstance(source, str | Loaded)


def load(source: File) -> Loaded:
    """A StringIO is pasted text."""
    if isinstance(source, Loaded):
        return source
    if isinstance(source, io.StringIO):
        # It is text already. A byte-order mark makes it decode as UTF-8, whatever encoding is given.
        name, data = PASTED, source.getvalue().removeprefix("\ufeff").encode("utf-8-sig", errors="replace")
    else:
        name = name_of(source)
        data = _read(name, source)
    limits.check_size(name, len(data))
    if _BLANK.fullmatch(data):
        raise JuryroomError(f"{name} is empty.")
    return Loaded(name, Path(name.lower().removesuffix(".gz")).suffix, data)


def _read(name: str, source: str | Path | IO[bytes]) -> bytes:
    try:
        if isinstance(source, str | Path):
            path = Path(source).expanduser()
            limits.check_size(name, path.stat().st_size)
            with path.open("rb") as file:
                data = file.read(limits.MOST_BYTES + 1)
        else:
            source.seek(0)
            data = source.read(limits.MOST_BYTES + 1)
        if name.lower().endswith(".gz") and len(data) <= limits.MOST_BYTES:
            return gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.MOST_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise JuryroomError(f"{name} is not a whole gzip file ({error}). Download or pack it again.") from error
    except OSError as error:
        raise JuryroomError(f"Cannot read {source}: {error.strerror}. Check the path.") from error
    return data


def excerpt(source: File, encoding: str | None) -> str:
    """The first lines in which a wrong encoding would show. Empty for a binary format."""
    name, extension, data = load(source)
    text = decode(name, data, encoding) if extension in _TEXT_FORMATS and not data.startswith(b"PK\x03\x04") else ""
    lines: list[str] = []
    end = 0
    while len(lines) < _LINES_SHOWN and (found := _NOT_ASCII.search(text, end)):
        before = text[max(found.start() - _AROUND, end) : found.start()].rpartition("\n")[2]
        after = text[found.start() : found.start() + _AROUND].partition("\n")[0]
        lines.append((before + after).strip())
        end = found.start() + len(after)
    return "\n".join(lines or text[: 2 * _AROUND].splitlines()[:_LINES_SHOWN])


def sheets(name: str, data: bytes) -> dict[str, Iterator[Line]]:
    """The rows of each visible sheet of a workbook, read as they are asked for."""
    import openpyxl

    def lines(sheet: "Worksheet") -> Iterator[Line]:
        with _workbook_errors(name):
            sheet.reset_dimensions()
            for number, row in enumerate(sheet.rows, start=1):
                limits.check_shape(name, number, len(row))
                yield number, [_sheet_cell(name, cell) for cell in row]

    with _workbook_errors(name):
        limits.check_size(name, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    return {sheet.title: lines(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}


@contextmanager
def _workbook_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError, OSError) as error:
        raise JuryroomError(f"{name} is not a readable xlsx workbook ({error}). Save it again.") from error


def _sheet_cell(name: str, cell: "Cell") -> str:
    from openpyxl.utils.escape import unescape

    if cell.data_type == "e":
        raise JuryroomError(f"{name}, cell {cell.coordinate}, holds the error {cell.value}. Fix it and try again.")
    if isinstance(cell.value, int | float) and cell.number_format.endswith("%"):
        return f"{cell.value * 100:.10g}%"
    return to_text(unescape(cell.value) if isinstance(cell.value, str) else cell.value)


def parquet(name: str, data: bytes) -> pa.Table:
    from pyarrow.parquet import ParquetFile

    batches, size = [], 0
    try:
        file = ParquetFile(pa.BufferReader(data))
        limits.check_shape(name, file.metadata.num_rows, len(file.schema_arrow))
        for batch in file.iter_batches(1000):
            limits.check_size(name, size := size + batch.nbytes)
            batches.append(batch)
    except (pa.ArrowException, OSError) as error:
        raise JuryroomError(f"{name} is not a readable Parquet file ({error}). Write it again.") from error
    return pa.Table.from_batches(batches, file.schema_arrow)


def matches_whole(data: bytes, pattern: str) -> bool:
    """By Arrow's regular expressions, which take linear time and let other threads run."""
    ends = pa.array([0, len(data)], pa.int64()).buffers()[1]
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(data)])
    return bool(pc.match_substring_regex(whole, rf"\A(?:{pattern})\z")[0].as_py())


def flat_jsonl(data: bytes) -> pa.Table | None:
    """UTF-8 text with a flat object on each line, several times faster than `json_records` reads it. Else None."""
    from pyarrow.json import ParseOptions, ReadOptions, read_json

    if not matches_whole(data, rf"{_OBJECT}(?:\r?\n{_OBJECT})*[\r\n]*"):
        return None
    blocks = ReadOptions(use_threads=False, block_size=2**23)
    with suppress(pa.ArrowException, JuryroomError):
        # The first lines fix the columns, so that their number is checked before the whole file is read.
        first = read_json(pa.BufferReader(data[: data.find(b"\n", 2**16) + 1 or None]), blocks).schema
        limits.check_shape("", data.count(b"\n") + 1, len(first))
        kinds = [(one.name, one.type if one.type in ("int64", "double", "bool") else pa.string()) for one in first]
        return read_json(pa.BufferReader(data), blocks, ParseOptions(pa.schema(kinds), False, "error"))
    return None


def json_values(name: str, text: str) -> Iterator[tuple[int, object]]:
    """Each value in a JSON or JSONL text, with the line on which it starts."""
    # Numbers stay as typed: 1.10 is not 1.1 when it is a reference.
    decoder = json.JSONDecoder(parse_float=Fractional, parse_int=Whole)
    space = re.compile(r"\s*")
    line, start, end = 1, 0, 0
    while (gap := space.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise JuryroomError(
                f"{name}, line {error.lineno}, is not valid JSON ({error.msg}). Fix it and try again."
            ) from error
        except RecursionError:
            raise limits.deep_nesting(name, line) from None
        if text.count("[", start, end) + text.count("{", start, end) > limits.MOST_NESTING:
            limits.check_nesting(name, line, value)
        yield line, value


def _is_transcript(value: object) -> bool:
    """Whether a list is one conversation, and not a table that has a column named role."""
    if not (looks_like_messages(value) and isinstance(value, list)):
        return False
    return not any(one.keys() & _OF_A_RECORD for one in value) and any("content" in one for one in value)


def json_records(name: str, text: str) -> Iterator[tuple[int, object]]:
    """A list of objects, one object per line, or an object that holds one list of objects."""
    values = json_values(name, text)
    opening = list(islice(values, 2))
    whole = opening[0][1] if len(opening) == 1 else None
    if isinstance(whole, dict) and whole and all(isinstance(c, dict) and "0" in c for c in whole.values()):
        # pandas writes a frame column by column.
        whole = [{column: cells.get(row) for column, cells in whole.items()} for row in next(iter(whole.values()))]
    elif isinstance(whole, dict):
        lists = [value for value in whole.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
        # An object with an input of its own is one record, whatever lists it holds.
        one_list = len(lists) == 1 and not whole.keys() & _OF_A_RECORD
        prefix = {key: whole[key] for key in _OF_EVERY_RECORD if whole.get(key)}
        whole = [prefix | entry if isinstance(entry, dict) else entry for entry in lists[0]] if one_list else None
    if opening and _is_transcript(opening[0][1]):
        return chain(opening, values)
    return enumerate(whole, start=1) if isinstance(whole, list) else chain(opening, values)
