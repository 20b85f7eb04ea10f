"""How large a file may be. Each limit is looked at before the work that it guards."""

from juryroom.errors import JuryroomError

MOST_BYTES = 1024 * 2**20
MOST_ROWS = 5_000_000
MOST_COLUMNS = 16_384
MOST_CELLS = 100_000_000
MOST_CHARACTERS = 5_000_000
MOST_NESTING = 100
MOST_MESSAGES = 50_000
MOST_POINTS = 500

_SPLIT = "Split it and import each part."


def check_size(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise JuryroomError(f"{name} holds more than {MOST_BYTES // 2**20:,} MB. {_SPLIT}")


def check_shape(name: str, rows: int, columns: int = 1, noun: str = "rows") -> None:
    for count, most, what in (
        (rows, MOST_ROWS, noun),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise JuryroomError(f"{name} has more than {most:,} {what}. {_SPLIT}")


def long_cell(name: str, row: int) -> JuryroomError:
    return JuryroomError(
        f"{name}, row {row}, has a cell of more than {MOST_CHARACTERS:,} characters. "
        "Shorten it, or look for an unclosed quotation mark."
    )


def check_nesting(name: str, row: int, value: object) -> None:
    inside = [value]
    for _ in range(MOST_NESTING + 1):
        nested = [entry for entry in inside if isinstance(entry, dict | list)]
        if not nested:
            return
        inside = [entry for outer in nested for entry in (outer.values() if isinstance(outer, dict) else outer)]
    raise deep_nesting(name, row)


def deep_nesting(name: str, row: int) -> JuryroomError:
    return JuryroomError(f"{name}, row {row}, is nested more than {MOST_NESTING} levels deep. Flatten it.")
