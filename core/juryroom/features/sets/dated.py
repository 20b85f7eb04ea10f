"""Which side of a cutoff a question lies on. Either date may be as coarse as a month or a year."""

from calendar import monthrange
from collections.abc import Sequence

from juryroom.errors import JuryroomError, counted, quoted
from juryroom.files.cells import to_text
from juryroom.files.dates import read_dates
from juryroom.store.questions import Version

BEFORE, AFTER, UNCLEAR, UNDATED = "before", "after", "either side", "undated"


def checked(given: object) -> str:
    """The ISO date, as precise as it was given."""
    text = to_text(given)
    if not (date := read_dates([text])[text][0]):
        raise JuryroomError(f"{quoted(text)} is no clear date. Write 2024, 2024-03 or 2024-03-05.")
    return date


def last_day(date: str) -> str:
    year, month, day = [*map(int, date.split("-")), 0, 0][:3]
    return f"{year:04}-{month or 12:02}-{day or monthrange(year, month or 12)[1]:02}"


def side(written: str, cutoff: str) -> str:
    """A question written on the day of the cutoff counts as before it."""
    if not written:
        return UNDATED
    if _first_day(written) > last_day(cutoff):
        return AFTER
    return BEFORE if last_day(written) <= _first_day(cutoff) else UNCLEAR


def after(versions: Sequence[Version], given: object) -> tuple[list[Version], list[str]]:
    """The questions that are certainly later than the cutoff, and a note on the rest."""
    cutoff = checked(given)
    kept = [version for version in versions if side(version.question.written, cutoff) == AFTER]
    if versions and not kept:
        raise JuryroomError(f"No question is dated after {cutoff}. Add newer ones, or fill in date_written.")
    rest = len(versions) - len(kept)
    return kept, [f"Left out: {counted(rest, 'question')} not known to be later than {cutoff}."] if rest else []


def _first_day(date: str) -> str:
    return f"{date}-01-01"[:10]
