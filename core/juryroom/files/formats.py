"""From a file's bytes to numbered rows, for each format. Nothing here knows what a column means."""

import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from juryroom.errors import JuryroomError
from juryroom.files.cells import Cell, to_cell, unguard

MOST_BYTES = 200 * 2**20
SEPARATORS = ",;\t|"

Source = str | Path | IO[bytes]
Line = tuple[int, list[Cell]]

csv.field_size_limit(MOST_BYTES)


def load(source: Source) -> tuple[str, str, bytes]:
    """A file's name, its format's extension, and its bytes, unpacked if it is gzipped."""
    name = Path(source if isinstance(source, str | Path) else getattr(source, "name", "upload.csv")).name
    try:
        if isinstance(source, str | Path):
            with Path(source).expanduser().open("rb") as file:
                data = file.read(MOST_BYTES + 1)
        else:
            source.seek(0)
            data = source.read(MOST_BYTES + 1)
        if name.lower().endswith(".gz") and len(data) <= MOST_BYTES:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise JuryroomError(f"{name} is not a whole gzip file ({error}). Download or pack it again.") from error
    except OSError as error:
        raise JuryroomError(f"Cannot read {source}: {error.strerror}. Check the path.") from error
    check_size(name, len(data))
    if not data.strip():
        raise JuryroomError(f"{name} is empty.")
    return name, Path(name.lower().removesuffix(".gz")).suffix, data


def decode(name: str, data: bytes) -> str:
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None:
        raise JuryroomError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match).removeprefix("\ufeff")


def delimited(name: str, text: str, separator: str) -> Iterator[Line]:
    """Rows numbered as a spreadsheet shows them."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, row in enumerate(reader, start=1):
            yield number, [to_cell(unguard(cell)) for cell in row]
    except csv.Error as error:
        raise JuryroomError(
            f"{name}, row {number + 1}: a quotation mark is unclosed or out of place. Put the whole cell "
            "in quotation marks, and double those inside it."
        ) from error


def sheets(name: str, data: bytes) -> list[list[Line]]:
    """The rows of each visible sheet of a workbook."""
    import openpyxl

    try:
        check_size(name, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in visible:
            sheet.reset_dimensions()
        return [
            [(number, [_sheet_cell(name, cell) for cell in row]) for number, row in enumerate(sheet.rows, start=1)]
            for sheet in visible
        ]
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError, OSError) as error:
        raise JuryroomError(f"{name} is not a readable xlsx workbook ({error}). Save it again.") from error


def _sheet_cell(name: str, cell: Any) -> Cell:
    from openpyxl.utils.escape import unescape

    if cell.data_type == "e":
        raise JuryroomError(f"{name}, cell {cell.coordinate}, holds the error {cell.value}. Fix it and try again.")
    if isinstance(cell.value, int | float) and cell.number_format.endswith("%"):
        return f"{cell.value * 100:.10g}%"
    return to_cell(unescape(cell.value) if isinstance(cell.value, str) else cell.value)


def parquet(name: str, data: bytes) -> list[tuple[int, Any]]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    records: list[Any] = []
    size = 0
    try:
        for batch in ParquetFile(io.BytesIO(data)).iter_batches(1000):
            check_size(name, size := size + batch.nbytes)
            records += batch.to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise JuryroomError(f"{name} is not a readable Parquet file ({error}). Write it again.") from error
    return list(enumerate(records, start=1))


def json_values(name: str, text: str) -> Iterator[tuple[int, Any]]:
    """Each value in a JSON or JSONL text, with the line on which it starts."""
    # Numbers stay as typed: 1.10 is not 1.1 when it is a reference.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str)
    space = re.compile(r"\s*")
    line, start, end = 1, 0, 0
    while (gap := space.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError) as error:
            where, cause = getattr(error, "lineno", line), getattr(error, "msg", "nested too deeply")
            raise JuryroomError(f"{name}, line {where}, is not valid JSON ({cause}). Fix it and try again.") from error
        yield line, value


def json_records(name: str, text: str) -> list[tuple[int, Any]]:
    """A list of objects, one object per line, or an object that holds one list of objects."""
    found = list(json_values(name, text))
    whole = found[0][1] if len(found) == 1 else None
    if isinstance(whole, dict):
        lists = [value for value in whole.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
        # An object with an input of its own is one record, whatever lists it holds.
        one_list = len(lists) == 1 and not whole.keys() & {"input", "question"}
        prefix = {"task_prefix": whole["task_prefix"]} if whole.get("task_prefix") else {}
        whole = [prefix | entry if isinstance(entry, dict) else entry for entry in lists[0]] if one_list else None
    return list(enumerate(whole, start=1)) if isinstance(whole, list) else found


def check_size(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise JuryroomError(f"{name} holds more than {MOST_BYTES // 2**20} MB. Split it and import each part.")
