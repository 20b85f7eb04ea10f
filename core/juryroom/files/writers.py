"""Write rows as CSV, TSV, xlsx, JSON, JSONL or Parquet, so that they import again unchanged."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from juryroom.errors import JuryroomError
from juryroom.files.cells import guard, join_list

EXTENSIONS = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet")

_MOST_SHEET_ROWS = 1_048_575
_MOST_CELL_CHARACTERS = 32_767
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

Records = Sequence[Mapping[str, Any]]


def write(records: Records, out: str | Path | io.BytesIO) -> None:
    """The format follows the extension of `out`, or of its `name` if it is an open file."""
    path = Path(out.name if isinstance(out, io.BytesIO) else out).expanduser()
    data = _encode(records, path.suffix.lower())
    if isinstance(out, io.BytesIO):
        out.write(data)
        return
    draft = path.with_name(f".{path.name}.part")
    try:
        try:
            draft.write_bytes(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise JuryroomError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error


def _encode(records: Records, extension: str) -> bytes:
    if extension == ".jsonl":
        return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()
    if extension == ".json":
        return (json.dumps(list(records), ensure_ascii=False, indent=1) + "\n").encode()
    if extension == ".parquet":
        import pyarrow as pa
        from pyarrow.parquet import write_table

        buffer = io.BytesIO()
        write_table(pa.Table.from_pylist(records), buffer)
        return buffer.getvalue()
    rows = [list(records[0]), *([_flat(value) for value in record.values()] for record in records)]
    if extension == ".xlsx":
        return _workbook(rows)
    if extension in (".csv", ".tsv"):
        text = io.StringIO()
        # Quoted throughout, so that a spreadsheet set to semicolons cannot split a formula out of a cell.
        writer = csv.writer(
            text, delimiter="," if extension == ".csv" else "\t", lineterminator="\n", quoting=csv.QUOTE_ALL
        )
        writer.writerows([guard(cell) for cell in row] for row in rows)
        return text.getvalue().encode()
    raise JuryroomError(f"End the file's name with one of {', '.join(EXTENSIONS)} to choose its format.")


def _flat(value: object) -> str:
    return join_list(value) if isinstance(value, list) else "" if value is None else str(value)


def _workbook(rows: Sequence[Sequence[str]]) -> bytes:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    texts = [[_NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text) for text in row] for row in rows]
    if len(texts) > _MOST_SHEET_ROWS or any(len(text) > _MOST_CELL_CHARACTERS for row in texts for text in row):
        raise JuryroomError(
            f"A sheet holds {_MOST_SHEET_ROWS:,} rows and {_MOST_CELL_CHARACTERS:,} characters a cell, "
            "which is too little here. Export as CSV, JSONL or Parquet."
        )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in texts:
        cells = [WriteOnlyCell(sheet, text) for text in row]
        for cell in cells:
            cell.data_type = "s"
        sheet.append(cells)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
