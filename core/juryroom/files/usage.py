"""What an answer took: its tokens, its cost in US dollars, and its time."""

from typing import NamedTuple

from juryroom.domain.scales import is_blank
from juryroom.errors import quoted
from juryroom.files.amounts import Amount, marks_shown, read_amount
from juryroom.files.columns import Column, combine, constant
from juryroom.files.tables import Problems, Record, Table, plain_name

NAMES = {
    "input_tokens": ("input_tokens", "prompt_tokens", "tokens_in"),
    "output_tokens": ("output_tokens", "completion_tokens", "tokens_out"),
    "cost": ("cost", "cost_usd", "total_cost", "total_cost_usd"),
    "seconds": (
        "seconds", "latency_s", "latency_sec", "latency_seconds", "duration_s", "duration_seconds", "elapsed_seconds",
        "latency_ms", "duration_ms", "elapsed_ms",
    ),
}  # fmt: skip
# Anthropic counts these apart from the other input.
_CACHED = ("cache_creation_input_tokens", "cache_read_input_tokens")
_MOST = 2**31 - 1


class Usage(NamedTuple):
    input_tokens: float | None = None
    output_tokens: float | None = None
    cost: float | None = None
    seconds: float | None = None


def spread(record: Record) -> None:
    """Providers report tokens in an object named `usage`."""
    if not isinstance(usage := record.get("usage"), dict):
        return
    known = {name: usage[name] for names in NAMES.values() for name in names if usage.get(name) is not None}
    counts = [str(usage.get(name) or 0) for name in ("input_tokens", *_CACHED)]
    if "input_tokens" in known and all(map(str.isdecimal, counts)):
        known["input_tokens"] = sum(map(int, counts))
    if known:
        del record["usage"]
        record.update({name: value for name, value in known.items() if name not in record})


def read_usage(table: Table, problems: Problems) -> tuple[Column[Usage], list[str]]:
    """A column that cannot be read is left out with a note, unless the user chose it."""
    columns, notes = [], []
    for role in NAMES:
        cells = table.column(role)
        amounts = {cell: read_amount(cell) for cell in cells.values if not is_blank(cell)}
        marks = marks_shown(amounts.values())
        scale = 1000 if role in table and plain_name(table.header(role)).endswith("ms") else 1
        read = {cell: _number(role, amount, marks, scale) for cell, amount in amounts.items()}
        bad = cells.where({cell for cell, number in read.items() if number is None}.__contains__)
        if bad.any():
            row, wanted = int(bad.argmax()), "US dollars" if role == "cost" else role.replace("_", " ")
            cause = f"has {quoted(cells[row])} under {quoted(table.header(role))}, which is no clear number of {wanted}"
            if table.chosen(role):
                problems.add(row, cause)
            notes.append(f"Left out a column: row {table.numbers[row]} {cause}.")
        columns.append(constant(None, len(table)) if bad.any() else cells.map(read.get))
    return combine(Usage, *columns), notes


def _number(role: str, amount: Amount, marks: set[str], scale: int) -> float | None:
    if amount.word or amount.unit not in ("", "$" if role == "cost" else ""):
        return None
    if role.endswith("tokens"):
        number = max((one for one in amount.readings if one.is_integer()), default=None)
    else:
        number = amount.under(marks)
    return number / scale if number is not None and 0 <= number <= _MOST else None
