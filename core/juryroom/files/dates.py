"""Dates as people spell them. Whether the day or the month comes first is decided once for a whole column."""

import re
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta

from dateutil.parser import parse

from juryroom.domain.scales import fold, is_blank
from juryroom.errors import JuryroomError, listed, quoted

ORDERS = ("day-first", "month-first")

_IN_DIGITS = re.compile(r"(\d{1,2}) ?([./ -]) ?(\d{1,2}) ?\2 ?(\d{4}|\d{2})(?:[ ,T]+\d{1,2}:\d\d.*)?")
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
_YEARS = range(1000, 2200)


def read_dates(spellings: Collection[str], order: str | None = None) -> dict[str, tuple[str, str]]:
    """For each spelling, its ISO date or what is wrong with it. A date keeps its precision: 2024 and 2024-03 stay."""
    if order not in (None, *ORDERS):
        raise JuryroomError(f"The order of dates must be one of {listed(ORDERS)}.")
    in_digits = {text: found for text in spellings if (found := _IN_DIGITS.fullmatch(text))}
    shown = {_order_shown(found) for found in in_digits.values()} - {None}
    # Dots always put the day first, unless the column shows otherwise.
    if not shown and all(found[2] == "." for found in in_digits.values()):
        shown = {"day-first"}
    agreed = order or (shown.pop() if len(shown) == 1 else None)
    read = {}
    for text in spellings:
        found = in_digits.get(text)
        try:
            if not found:
                read[text] = "" if is_blank(text) or fold(text) in ("unknown", "none", "?") else _spelled(text), ""
            elif found[2] == "-" and len(found[4]) == 2 and not order:
                read[text] = "", f"has the date {quoted(text)}, which may start with its year; write 2024-03-05"
            elif agreed or int(found[1]) == int(found[3]):
                read[text] = _digits(found, agreed), ""
            else:
                why = "but the column has dates of both kinds" if shown else "which may be day first or month first"
                advice = "write 2024-03-05, or say which with --dates day-first or --dates month-first"
                read[text] = "", f"has the date {quoted(text)}, {why}; {advice}"
        except (ValueError, OverflowError):
            read[text] = "", f"has the date {quoted(text)}, which cannot be read; write it as 2024-03-05"
    return read


def _order_shown(found: re.Match[str]) -> str | None:
    first, second = int(found[1]) > 12, int(found[3]) > 12
    return None if first == second else ORDERS[second]


def _digits(found: re.Match[str], order: str | None) -> str:
    month, day = (found[1], found[3]) if order == "month-first" else (found[3], found[1])
    year = "%Y" if len(found[4]) == 4 else "%y"
    return datetime.strptime(f"{found[4]} {month} {day}", f"{year} %m %d").date().isoformat()


def _spelled(text: str) -> str:
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):
        return (_SPREADSHEET_DAY_ZERO + timedelta(int(text[:5]))).isoformat()
    if re.fullmatch(r"1\d{9}(\d{3})?", text):
        # Seconds or milliseconds since 1970, which is how pandas writes a date in JSON.
        return datetime.fromtimestamp(int(text[:10]), UTC).date().isoformat()
    if len(text) > 60 or not re.search(r"[^\W\d]{3}|(?<!\d)\d{4}(\d{4})?(?!\d)", text):
        raise ValueError(text)
    # A part that the text lacks comes out differently under two defaults.
    one, other = (parse(text, default=datetime(2000 + n, n, n), ignoretz=True) for n in (1, 3))
    known = [getattr(one, part) == getattr(other, part) for part in ("year", "month", "day")]
    if known != sorted(known, reverse=True) or not known[0] or one.year not in _YEARS:
        raise ValueError(text)
    return "-".join(one.date().isoformat().split("-")[: sum(known)])
