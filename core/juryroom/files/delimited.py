"""Text separated by commas, semicolons, tabs or bars."""

import csv
import io
import re
from _csv import Reader
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from juryroom.errors import JuryroomError
from juryroom.files import limits
from juryroom.files.formats import Line, matches_whole

SEPARATORS = ",;\t|"
_ENCODED = pa.dictionary(pa.int32(), pa.string())

csv.field_size_limit(limits.MOST_CHARACTERS)


def lines(name: str, data: bytes, separator: str) -> Iterator[Line]:
    """Rows of UTF-8 text, numbered as a spreadsheet shows them."""
    number = 0
    try:
        for number, row in enumerate(_reader(data, separator), start=1):
            yield number, row
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.long_cell(name, number + 1) from error
        raise JuryroomError(
            f"{name}, row {number + 1}: a quotation mark is unclosed or out of place. Put the whole cell "
            "in quotation marks, and double those inside it."
        ) from error


def read_fast(data: bytes, separator: str, skip: int, width: int) -> list[pa.ChunkedArray] | None:
    """The columns of the rows after the first `skip`, several times faster than `lines` gives them.

    None unless every row has `width` cells and its quotation marks in order. Arrow's reader would pass over a
    stray mark and run two rows together, so it gets only text that the two readers read alike.
    """
    mark = re.escape(separator)
    cell = rf'(?:"(?:[^"]|"")*"| *(?:[^" {mark}\r\n][^{mark}\r\n]*)?)'
    names = [str(index) for index in range(width)]
    with ThreadPoolExecutor(1) as beside:
        in_order = beside.submit(matches_whole, data, rf"(?:{cell}[{mark}\r\n])*{cell}")
        try:
            above = _reader(data, separator)
            list(islice(above, skip))
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    column_names=names, skip_rows=above.line_num, block_size=2**23, use_threads=False
                ),
                pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, _ENCODED), check_utf8=False),
            )
        except (pa.ArrowInvalid, csv.Error):
            return None
    return list(table.columns) if in_order.result() else None


def _reader(data: bytes, separator: str) -> Reader:
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
