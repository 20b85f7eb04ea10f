"""Cells of references: whether one holds several, and the benchmarks that pack more than references into it."""

import ast
import re
from contextlib import suppress
from functools import partial

from juryroom.domain.scales import read_number
from juryroom.errors import Ambiguous, JuryroomError, counted, quoted
from juryroom.files.cells import list_cell, split_list, to_cell
from juryroom.files.columns import Column, joined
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
    """Each row's references, and notes. Without bars, lines, semicolons or a Python list may separate them."""
    said = table.reading.references if "references" in table else None
    if said not in (None, *WAYS):
        raise JuryroomError("A cell holds one reference or several. Give one of those two words.")
    columns = table.columns_of("references")
    marked = [(row, cell) for column in columns for row, cell in column.distinct() if _may_hold_several(cell)]
    whole = [(row, cell) for row, cell in marked if split_list(cell) == (cell,)]
    if said == "one" or not whole:
        return table.entries("references"), []
    lined = [(row, cell) for row, cell in whole if "\n" in cell]
    lists = [(row, cell) for row, cell in lined if _is_list_of_lines(cell)]
    semicolons = [(row, cell) for row, cell in whole if _SEMICOLONS.fullmatch(cell)]
    # In a column that uses bars, a semicolon separates nothing. In one of mostly prose, nor does a line break.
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
        if found:
            row, cell = found[0]
            shown = quoted(" / ".join(filter(None, cell.splitlines())))
            raise Ambiguous(
                f"{table.name}, row {table.numbers[row]}: the reference {shown} {_FORMS[mark]}, so it may be one "
                "answer or several accepted ones.",
                "references",
                "Say which with --references one or --references several.",
            )
    kept = f"Kept whole: {counted(len(semicolons), 'reference')} with a semicolon. Write several as one | two."
    return table.entries("references"), [kept] if semicolons else []


def split_choices(cell: str) -> tuple[str, ...]:
    """A question cannot have just one choice, so a cell without bars is split at its line breaks."""
    found = split_list(cell, keep_empty=True)
    return _entries("\n", cell) if found == (cell,) else found


def _may_hold_several(cell: str) -> bool:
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


def with_plain_references(table: Table) -> Table:
    return _worked_solutions(_correct_answers(table))


def _worked_solutions(table: Table) -> Table:
    """GSM8K ends its solution with a line that holds the result."""

    def result(cell: str) -> str:
        _, marker, last = cell.rpartition("\n#### ")
        return last if marker and read_number(last.replace(",", "")) is not None else cell

    cells = table.column("references")
    if not (count := int(cells.where(lambda cell: result(cell) != cell).sum())):
        return table
    note = f"In {counted(count, 'question')}, the reference is the number after ####, without the worked solution."
    return table.with_column(table.roles.index("references"), cells.map(result)).noting(note)


def _correct_answers(table: Table) -> Table:
    """TruthfulQA puts semicolons between its correct answers, one of which is its best answer."""
    places = {table.plain(index): index for index in table.indexes("references")}
    if not {"bestanswer", "correctanswers"} <= places.keys():
        return table

    def others(cells: tuple[str, ...]) -> str:
        answers = (part.strip() for entry in split_list(cells[1]) for part in entry.split(";"))
        return list_cell([answer for answer in dict.fromkeys(answers) if answer not in ("", cells[0])])

    both = joined(*(table.columns[places[name]] for name in ("bestanswer", "correctanswers")))
    note = f"In {counted(len(table), 'question')}, the references are the best answer and the other correct answers."
    return table.with_column(places["correctanswers"], both.map(others)).noting(note)
