"""Which column holds the agent's answers. Data sets call their reference `answer`, so that name settles nothing."""

import re

from juryroom.domain.scales import PASS_FAIL, is_blank, read_number
from juryroom.errors import MOST_LISTED, column_flag, listed, quoted
from juryroom.files import headers
from juryroom.files.tables import Table, plain_name

NAMES = (
    "model_answer", "model_output", "model_response", "response", "output", "completion", "prediction", "generation",
    "model_outputs", "actual_output", "generated_text", "generated_answer", "predicted_answer",
)  # fmt: skip

_PLAIN_NAMES = frozenset(map(plain_name, NAMES))
_ROWS_COMPARED = 1000
_LEAST_AGREEMENT = 0.1


def with_answer_column(table: Table, *, rated: bool = False) -> Table:
    """With the answer's column if the file shows which it is, and else with a question to the user.

    In a file of `rated` answers, the columns with other names are raters, and so cannot hold the answers.
    """
    if not table.chosen("answer") and "messages" not in table:
        candidates = _candidates(table, rated)
        if len(candidates) > 1:
            # The likeliest reference is offered last.
            names = [table.headers[index] for index in candidates]
            names.sort(key=lambda name: plain_name(name) == "answer")
            doubt = f"Cannot tell which column of {table.name} holds the agent's answers: {listed(map(quoted, names))}."
            advice = f"Say which with {' or '.join(column_flag(name, 'answer') for name in names[:MOST_LISTED])}."
            return table.asking(candidates, doubt, advice)
        for index in candidates:
            if table.roles[index] != "answer":
                table = table.with_roles(dict.fromkeys(table.indexes("answer"), ""))
                table = table.taking(index, "answer", "the answer")
    return with_reference(table)


def with_reference(table: Table) -> Table:
    """Where another column holds the agent's answers, `answer` is the reference."""
    for index in table.indexes(""):
        if table.plain(index) in ("answer", "answers") and "references" not in table:
            return table.taking(index, "references", "the reference")
    return table


def _candidates(table: Table, rated: bool) -> list[int]:
    """The columns that may hold the answers."""
    free = [*table.indexes("answer"), *table.unknown()]
    name = {index: table.plain(index) for index in free}
    plain = [index for index in free if name[index] == "answer"]
    named = _distinct(table, [i for i in free if name[i] in _PLAIN_NAMES or headers.is_output(table.headers[i])])
    if rated and not plain:
        named = [index for index in named if name[index] in _PLAIN_NAMES]
    if len(named) == 1 and name[named[0]] in _PLAIN_NAMES and plain and "references" not in table:
        return named
    candidates = [*named, *plain]
    if not rated and len(candidates) == 1:
        [only] = candidates
        if name[only] in ("answer", "output") and _could_be_gold(table, only):
            candidates += [index for index in free if index != only and _could_be_output(table, index, only)]
    return sorted(_distinct(table, candidates))


def _could_be_output(table: Table, index: int, gold: int) -> bool:
    """Judged by the column's name or by its cells, since a model's answers often contain the reference."""
    header = table.headers[index]
    if headers.could_be_output(header):
        return True
    own, right = (table.columns[place].at(slice(_ROWS_COMPARED)) for place in (index, gold))
    filled = [cell for cell in own if not is_blank(cell)]
    # `predicted_label` and `result` name a verdict only if they hold verdicts.
    if headers.is_verdict(header) and not all(PASS_FAIL.read(cell) or read_number(cell) is not None for cell in filled):
        return True
    agreeing = sum(
        bool(key) and f" {_words(key)} " in f" {_words(cell)} " for cell, key in zip(own, right, strict=True)
    )
    return agreeing >= _LEAST_AGREEMENT * len(own)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\d+\.\d+|\w+", text.casefold())) or text


def _distinct(table: Table, indexes: list[int]) -> list[int]:
    """Without the columns that are copies of the first."""
    return [*indexes[:1], *(i for i in indexes[1:] if not table.columns[i].equals(table.columns[indexes[0]]))]


def _could_be_gold(table: Table, index: int) -> bool:
    return "references" not in table or table.columns[index].equals(table.column("references"))
