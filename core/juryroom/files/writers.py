"""Write an Arrow table as CSV, TSV, xlsx, JSON, JSONL or Parquet, so that it imports again unchanged."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa

from juryroom import scratch
from juryroom.errors import JuryroomError
from juryroom.files.cells import guard, list_cell, tags_cell

EXTENSIONS = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet")

_MOST_SHEET_ROWS = 1_048_575
_MOST_CELL_CHARACTERS = 32_767
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

Out = str | Path | io.BytesIO


@contextmanager
def opened(out: Out, extensions: Collection[str], *, force: bool = False) -> Iterator[tuple[IO[bytes], str]]:
    """A file to write, and the extension of `out` or of its `name`. `out` changes only if the block succeeds.

    Without `force`, it replaces only a file that Juryroom wrote.
    """
    path = Path(out.name if isinstance(out, io.BytesIO) else out).expanduser()
    if path.suffix.lower() not in extensions:
        raise JuryroomError(f"End the file's name with one of {', '.join(extensions)} to choose its format.")
    if isinstance(out, io.BytesIO):
        yield (whole := io.BytesIO()), path.suffix.lower()
        out.write(whole.getbuffer())
        return
    try:
        if not force:
            scratch.refuse_to_replace(path)
        with scratch.folder_in(path.parent) as folder:
            with (draft := folder / path.name).open("wb") as file:
                yield file, path.suffix.lower()
            draft.replace(path)
        scratch.note_written(path)
    except OSError as error:
        raise JuryroomError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error


def json_column(cells: Iterable[str]) -> pa.Array:
    """Cells of JSON, or empty. The JSON formats write them as lists, and the others as text."""
    return pa.array([cell or None for cell in cells], pa.json_(pa.large_string()))


def is_json(out: Out) -> bool:
    return Path(out.name if isinstance(out, io.BytesIO) else out).suffix.lower() in (".json", ".jsonl")


def write(table: pa.Table, out: Out, *, force: bool = False) -> None:
    with opened(out, EXTENSIONS, force=force) as (file, extension):
        if extension == ".parquet":
            from pyarrow.parquet import write_table

            write_table(table, file)
        elif extension == ".xlsx":
            _workbook(table, file)
        elif extension == ".jsonl":
            file.writelines(json.dumps(record, ensure_ascii=False).encode() + b"\n" for record in _nested(table))
        elif extension == ".json":
            for place, record in enumerate(_nested(table)):
                file.write(((",\n" if place else "[\n") + json.dumps(record, ensure_ascii=False, indent=1)).encode())
            file.write(b"\n]\n")
        else:
            text = io.TextIOWrapper(file, "utf-8", newline="")
            # Quoted throughout, so that a spreadsheet set to semicolons cannot split a formula out of a cell.
            separator = "," if extension == ".csv" else "\t"
            writer = csv.writer(text, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_ALL)
            writer.writerows(map(guard, row) for row in _rows(table))
            text.detach()


def _records(table: pa.Table) -> Iterator[dict[str, object]]:
    return (record for batch in table.to_batches(1000) for record in batch.to_pylist())


def _nested(table: pa.Table) -> Iterator[dict[str, object]]:
    names = [field.name for field in table.schema if isinstance(field.type, pa.JsonType)]
    for record in _records(table):
        yield record | {name: json.loads(str(record[name] or "[]")) for name in names}


def _rows(table: pa.Table) -> Iterator[list[str]]:
    yield table.column_names
    for record in _records(table):
        yield [_text(name, value) for name, value in record.items()]


def _text(name: str, value: object) -> str:
    if isinstance(value, list):
        return tags_cell(value) if name == "tags" else list_cell(value)
    return "" if value is None else str(value)


def _workbook(table: pa.Table, file: IO[bytes]) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    def rows() -> Iterator[list[str]]:
        return ([_NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text) for text in row] for row in _rows(table))

    if len(table) > _MOST_SHEET_ROWS or any(len(text) > _MOST_CELL_CHARACTERS for row in rows() for text in row):
        raise JuryroomError(
            f"A sheet holds {_MOST_SHEET_ROWS:,} rows and {_MOST_CELL_CHARACTERS:,} characters a cell, "
            "which is too little here. Export as CSV, JSONL or Parquet."
        )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows():
        cells = [WriteOnlyCell(sheet, text) for text in row]
        for cell in cells:
            cell.data_type = "s"
        sheet.append(cells)
    book.save(file)
