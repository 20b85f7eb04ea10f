"""A question that is spread over several columns. No part is left out unless the user says so."""

import re
from collections.abc import Callable

import numpy as np

from juryroom.errors import column_flag, listed, quoted
from juryroom.files import headers
from juryroom.files.columns import Column, groups, joined
from juryroom.files.references import split_choices
from juryroom.files.tables import Table, plain_name

DISTRACTORS = "wrong choices"

_CONTEXT = re.compile(r"context|contexts|passage|paragraph|body")
# Each is a part of the question in some data sets, and gives its answer away or is of no use in others.
_PERHAPS_CONTEXT = re.compile(
    r"(article|story|support|sentence|premise|hypothesis|documents?|background|scenario|evidence|table|narrative"
    r"|dialogue?|excerpt|stem|question\d+|prompt|input|query|problem|instructions?|context|passage|paragraph)\d*"
)
_DISTRACTOR = re.compile(r"(incorrectanswer|wronganswer|distractor)\d+")
_KEY = re.compile(r"(answer|correct|gold)(index|idx|letter|option|choice)")
_PERHAPS_KEY = re.compile(rf"{_KEY.pattern}|label|correct|cop")
# `answer1` and `answer2` are the choices in some data sets, and accepted answers in others.
_PERHAPS_CHOICE = re.compile(r"(answer|ans|solution|sol|candidate)[a-j\d]")
_CHOICE_WORDS = frozenset({"choices", "options", "alternatives", "endings", "candidates"})
_LETTER_OR_POSITION = re.compile(r"[A-Ja-j\d]")


def with_spread_fields(table: Table) -> Table:
    """With a role for the references and choices that have a column each."""
    table = with_input(table)

    def named(pattern: re.Pattern[str] | str) -> list[int]:
        return [index for index in table.indexes("") if re.fullmatch(pattern, table.plain(index))]

    roles = dict.fromkeys(named(r"references?\d+|correctanswers"), "references")
    if "choices" not in table and len(options := named(r"(choice|option|alternative|ending)[a-z\d]|(op)?[a-j]")) > 1:
        roles |= dict.fromkeys(options, "choices")
        table = table.in_order(sorted(options, key=table.plain))
    table = table.with_roles(roles)
    if "choices" not in table:
        table = table.with_roles(dict.fromkeys(named(_DISTRACTOR), DISTRACTORS))
    elif "references" not in table and not any(plain_name(header) == "answer" for header in table.headers):
        table = table.with_roles(dict.fromkeys(named(_KEY)[:1], "references"))
    return table


def with_context(table: Table, *, one_row_each: bool) -> Table:
    """With the columns that are surely context, and a question to the user if another may be.

    In a file with `one_row_each` question, a column's cells can raise that question, and not only its name.
    """
    if "question" not in table:
        return table
    if "choices" not in table and DISTRACTORS not in table and (one_row_each or "answer" in table):
        table = _asking_about_choices(table)
    # In a file of answers, `label` and `correct` are verdicts.
    if one_row_each and "choices" in table and "references" not in table and len(keys := _key_columns(table)) == 1:
        table = table.taking(keys[0], "references", "the reference")
    for index in table.unknown():
        if _CONTEXT.fullmatch(table.plain(index)) and _adds_text(table, index):
            table = table.taking(index, "context", "context")
    tells_apart = _test_for_distinguishing(table) if one_row_each else None
    doubtful = [
        index
        for index in table.unknown()
        if (_PERHAPS_CONTEXT.fullmatch(table.plain(index)) or (tells_apart and tells_apart(index)))
        and _adds_text(table, index)
    ]
    if not doubtful:
        return table
    names = [table.headers[index] for index in doubtful]
    doubt = f"Cannot tell whether the questions in {table.name} need the text under {listed(map(quoted, names))}."
    keep, drop = (" ".join(column_flag(name, role) for name in names) for role in ("context", ""))
    return table.asking(doubtful, doubt, f"Keep it with {keep}, or leave it out with {drop}")


def context(table: Table) -> Column[str]:
    if len(columns := table.columns_of("context")) < 2:
        return table.column("context")
    return joined(*columns).map(lambda cells: "\n\n".join(filter(None, cells)))


def with_input(table: Table) -> Table:
    """Alpaca's `input` is what its `instruction` is about, and is often empty."""
    if "question" not in table or table.chosen("question") or plain_name(table.header("question")) != "input":
        return table
    for index in table.unknown():
        if table.plain(index) == "instruction":
            roles = {table.roles.index("question"): "context", index: "question"}
            return table.with_roles(roles).noting('Took "instruction" as the question, and "input" as its context.')
    return table


def _asking_about_choices(table: Table) -> Table:
    """For a table with no choices: a question to the user if they may be under another name."""
    unknown = {index: table.headers[index] for index in table.unknown()}
    keys = _key_columns(table)
    if keys and "references" in table and _all_lists(table.column("references")):
        listing, key = table.header("references"), unknown[keys[0]]
        return table.asking(
            [table.roles.index("references"), keys[0]],
            f"Cannot tell whether {quoted(listing)} in {table.name} lists accepted answers, or choices of which "
            f"{quoted(key)} names the right one.",
            f"For choices, give {column_flag(listing, 'choices')} {column_flag(key, 'references')}; "
            f"for accepted answers, {column_flag(key)}",
        )
    spread = [index for index, header in unknown.items() if _PERHAPS_CHOICE.fullmatch(plain_name(header))]
    keyed = bool(keys) or _all_keys(table.column("references"))
    lists = [
        index
        for index, header in unknown.items()
        if (_CHOICE_WORDS.intersection(headers.words(header)) or (keyed and _lists_choices(table, index)))
        and _all_lists(table.columns[index])
    ]
    if not (doubtful := spread if len(spread) > 1 else lists[:1]):
        return table
    names = [unknown[index] for index in doubtful]
    keep, drop = (" ".join(column_flag(name, role) for name in names) for role in ("choices", ""))
    doubt = f"Cannot tell whether the questions in {table.name} have their choices under {listed(map(quoted, names))}."
    advice = f"If so, give {keep}. For accepted answers, give =references instead. Or leave them out with {drop}"
    return table.asking(doubtful, doubt, advice)


def _key_columns(table: Table) -> list[int]:
    """The columns with no role that may name the right choice."""
    named = (index for index in table.unknown() if _PERHAPS_KEY.fullmatch(table.plain(index)))
    return [index for index in named if _all_keys(table.columns[index])]


def _all_keys(column: Column[str]) -> bool:
    return all(map(_LETTER_OR_POSITION.fullmatch, column.values))


def _all_lists(column: Column[str]) -> bool:
    return all(len(split_choices(cell)) > 1 for cell in column.values)


def _lists_choices(table: Table, index: int) -> bool:
    """Whether its cells are written as lists. A worked solution has several lines too."""
    return headers.could_be_output(table.headers[index]) and all("\n" not in c for c in table.columns[index].values)


def _adds_text(table: Table, index: int) -> bool:
    """Whether a column holds text that the question lacks, and is not a prompt made from the question."""
    cells = joined(table.columns[index], table.column("question"), context(table)).values
    filled = [(own, question, known) for own, question, known in cells if own]
    if all(question and question in own for own, question, _ in filled):
        return False
    return any(own not in question and own not in known for own, question, known in filled)


def _test_for_distinguishing(table: Table) -> Callable[[int], bool] | None:
    """Where one text has several references: a test of whether a column's text tells those questions apart."""
    if not len(table) or "references" not in table or not table.unknown():
        return None
    asked = [table.column("question"), context(table), *table.columns_of("choices")]
    references = table.column("references")

    def count(*more: Column[str]) -> int:
        return int(np.max(groups(*asked, *more)))

    def tells(index: int) -> bool:
        column, header = table.columns[index], table.headers[index]
        explains = {"explanation", "solution", "rationale", "reasoning"} & set(headers.words(header))
        prose = not explains and headers.could_be_output(header) and any(" " in cell for cell in column.values)
        return prose and count(column) == count(column, references)

    # A large benchmark repeats a few questions by mistake.
    return tells if count(references) - count() > len(table) / 10 else None
