"""Whether a cell with no bars holds one reference or several: on its lines, between semicolons, or as Python's list."""

import ast
import re
from contextlib import suppress
from functools import partial

from juryroom.errors import JuryroomError, counted, quoted
from juryroom.files.cells import split_list, to_cell
from juryroom.files.columns import Column, joined
from juryroom.files.doubts import Unsettled
from juryroom.files.tables import Table

WAYS = ("one", "several")

_TEXT = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
# NumPy writes no commas.
_PYTHON_LIST = re.compile(rf"\[(?:(?:{_TEXT})[,\s]*+)++\]")
_SEMICOLONS = re.compile(r"[^;|\[\n]{1,60}(?:;[^;|\n]{1,60})+;?")
_LONGEST_LINE = 100
_WORKED = re.compile(r"\n[ \t]{2}|\n\t|\\boxed|```|####|:\n")
_FORMS = {"[": "is written like a Python list", "\n": "has several lines", ";": "has a semicolon"}


def read_references(table: Table) -> tuple[Column[tuple[str, ...]], list[str]]:
    """Each row's references, and notes."""
    said = table.reading.references if "references" in table else None
    if said not in (None, *WAYS):
        raise JuryroomError("A cell holds one reference or several. Give one of those two words.")
    columns = table.columns_of("references")
    marked = [(row, cell) for column in columns for row, cell in column.distinct() if _is_marked(cell)]
    whole = [(row, cell) for row, cell in marked if split_list(cell) == (cell,)]
    if said == "one" or not whole:
        return table.entries("references"), []
    lined = [(row, cell) for row, cell in whole if "\n" in cell]
    lists = [(row, cell) for row, cell in lined if _is_list_of_lines(cell)]
    semicolons = [(row, cell) for row, cell in whole if _SEMICOLONS.fullmatch(cell)]
    # A column that has bars shows how it parts references, and one of paragraphs what its line breaks are.
    barred = any(len(split_list(cell)) > 1 for column in columns for cell in column.values)
    doubts = {
        "[": [(row, cell) for row, cell in whole if _PYTHON_LIST.fullmatch(cell)],
        "\n": lists if 2 * len(lists) >= len(lined) else [],
        ";": [] if barred else semicolons,
    }
    if said == "several":
        marks = "".join(mark for mark in "\n;" if doubts[mark]) or ("\n" if lined else ";")
        entries = partial(_entries, marks)
        return joined(*columns).map(lambda cells: tuple(one for cell in cells for one in entries(cell))), []
    for mark, found in doubts.items():
        for row, cell in found:
            shown = quoted(" / ".join(filter(None, cell.splitlines())))
            raise Unsettled(
                f"{table.name}, row {table.numbers[row]}: the reference {shown} {_FORMS[mark]}, so it may be one "
                "answer or several accepted ones.",
                "references",
                "Say which with --references one or --references several.",
            )
    kept = f"Kept whole: {counted(len(semicolons), 'reference')} with a semicolon. Write several as one | two."
    return table.entries("references"), [kept] if semicolons else []


def split_choices(cell: str) -> tuple[str, ...]:
    """One choice is none, so here the cell settles it."""
    found = split_list(cell, keep_empty=True)
    return _entries("\n", cell) if found == (cell,) else found


def _is_marked(cell: str) -> bool:
    return "\n" in cell or ";" in cell or cell.startswith("[")


def _is_list_of_lines(cell: str) -> bool:
    return not _WORKED.search(cell) and max(map(len, cell.split("\n"))) <= _LONGEST_LINE


def _entries(marks: str, cell: str) -> tuple[str, ...]:
    if (found := split_list(cell)) != (cell,):
        return found
    parts = re.split(f"[{marks}]", cell)
    if _PYTHON_LIST.fullmatch(cell):
        with suppress(ValueError, SyntaxError):
            parts = [ast.literal_eval(text) for text in re.findall(_TEXT, cell)]
    return tuple(filter(None, to_cell(parts)))
