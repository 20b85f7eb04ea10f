"""Published benchmarks that pack more than the references into a cell."""

from juryroom.domain.scales import read_number
from juryroom.errors import counted
from juryroom.files.cells import list_cell, split_list
from juryroom.files.columns import joined
from juryroom.files.tables import Table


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
