"""How a value becomes the text of one cell, and comes back."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import date
from typing import Any

from juryroom.domain.scales import write_number

# A spreadsheet would run these as formulas. An apostrophe in front keeps them text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")

# Spaces on both sides, and not inside brackets: |x| and P(A | B) stay whole.
_BAR = re.compile(r"((?<!\s)\s++\|\s++|[()])")

_STRUCTURE = re.compile(r"""\[\s*[\[{"'\]]|\{\s*["']""")

Cell = str | tuple[str, ...]


class Whole(str):
    """A whole number in JSON, as it is typed."""

    __slots__ = ()


class Fractional(str):
    """Any other number in JSON, as it is typed."""

    __slots__ = ()


def with_numbers(value: Any) -> Any:
    """A JSON value with real numbers again, for a part that is written out as JSON, such as a tool's arguments."""
    kind = type(value)
    if kind is dict:
        return {key: one if type(one) is str else with_numbers(one) for key, one in value.items()}
    if kind is list:
        return [with_numbers(one) for one in value]
    if kind is Whole:
        # Python refuses to read thousands of digits.
        return int(value) if len(value) < 1000 else str(value)
    return float(value) if kind is Fractional else value


def structured(cell: str) -> object:
    """The list or object that a cell spells, as JSON or as pandas writes one to CSV. Else None."""
    if not _STRUCTURE.match(cell):
        return None
    try:
        return json.loads(cell, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        # NumPy writes a line break in place of a comma, and Python would join the texts around it.
        return ast.literal_eval(re.sub(r"""(?<=['"}])\n (?=['"{])""", ", ", cell))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def plain(text: str) -> str:
    """Spreadsheets and web pages change spacing and the coding of accents; it is the same text still."""
    composed = unicodedata.normalize("NFC", text)
    return composed.strip() if composed.isprintable() and "  " not in composed else " ".join(composed.split())


def to_cell(value: object) -> Cell:
    """Any value from a typed file as text, or as a tuple of texts for a list."""
    if isinstance(value, str):
        # A lone surrogate, which JSON can spell, can be neither stored nor sent.
        return clean(value if value.isascii() else value.encode(errors="replace").decode())
    if hasattr(value, "tolist"):
        return to_cell(value.tolist())
    if isinstance(value, list | tuple):
        return tuple(text_of(to_cell(entry)) for entry in value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        return write_number(value)
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    return to_cell(json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | bool) else str(value))


def clean(text: str) -> str:
    return (re.sub(r"\r\n?", "\n", text) if "\r" in text else text).strip()


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else join_list(cell)


def to_text(value: object) -> str:
    """Any value as the text of one cell."""
    return text_of(to_cell(value))


def split_list(cell: Cell, *, keep_empty: bool = False) -> tuple[str, ...]:
    """The entries of `one | two`, or of a JSON list."""
    if isinstance(cell, str) and "|" not in cell and "[" not in cell:
        return (cell,) if cell else ()
    if isinstance(cell, str) and re.match(r'\[\s*("|\]$)', cell):
        try:
            cell = to_cell(json.loads(cell))
        except ValueError:
            return (str(cell),)
    return tuple(entry for entry in (_between_bars(cell) if isinstance(cell, str) else cell) if entry or keep_empty)


def split_tags(cell: str) -> tuple[str, ...]:
    """As `split_list`, but a bar needs no spaces around it. Only in a JSON list is it part of a tag."""
    if re.match(r'\[\s*("|\]$)', cell):
        return split_list(cell)
    return tuple(filter(None, map(str.strip, cell.split("|"))))


def tags_cell(tags: Sequence[str]) -> str:
    return json.dumps(list(tags), ensure_ascii=False) if any("|" in tag for tag in tags) else list_cell(tags)


def _between_bars(text: str) -> list[str]:
    """From the end, where a closing bracket shows that the bars before it are inside one."""
    entries: list[list[str]] = [[]]
    inside = False
    for place, piece in reversed(list(enumerate(_BAR.split(text)))):
        if piece in ("(", ")"):
            inside = piece == ")"
        elif place % 2 and not inside:
            entries.append([])
            continue
        entries[-1].append(piece)
    return ["".join(reversed(pieces)) for pieces in reversed(entries)]


def join_list(entries: Sequence[str]) -> str:
    """`one | two`, or a JSON list where that would not split back into the same entries."""
    joined = " | ".join(entries)
    return joined if split_list(joined) == tuple(entries) else json.dumps(list(entries), ensure_ascii=False)


def list_cell(entries: Sequence[str]) -> str:
    """`join_list`, but JSON also for a lone entry that could be taken for several."""
    unclear = len(entries) == 1 and ("\n" in entries[0] or ";" in entries[0] or entries[0].startswith("["))
    return json.dumps(list(entries), ensure_ascii=False) if unclear else join_list(entries)


def guard(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def unguard(text: str) -> str:
    """`clean`, and undo `guard`."""
    text = clean(text)
    guarded = text[:1] == "'" and _FORMULA.match(text, 1) and not _PLAIN_NUMBER.fullmatch(text, 1)
    return text[1:].strip() if guarded else text
