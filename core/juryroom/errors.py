"""The one exception that reaches users, and the wording that its messages share."""

import math
import re
import shlex
from collections.abc import Iterable, Sequence

MOST_LISTED = 10

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class JuryroomError(Exception):
    """A refusal. Its message gives the cause and the next step, and is fit to show as it is."""


class WrongType(JuryroomError, TypeError):
    """An argument from Python is not of a type that the method takes."""


class Stopped(JuryroomError):
    """The user asked the work to stop."""


def counted(number: int, noun: str) -> str:
    """`3 questions`, `1 question`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(text: str, most: int = 60) -> str:
    """A user's text on one line, short enough for a message."""
    line = cut_short(" ".join(text.split()), most)
    return f'"{line}"'


def cut_short(text: str, most: int) -> str:
    """At most so many characters, of which the last is an ellipsis if some were left out."""
    return text if len(text) <= most else f"{text[: most - 1]}…"


def printable(text: str) -> str:
    """With a question mark for each control character, so that text from files and models cannot steer a terminal."""
    return _CONTROL.sub("?", text)


def listed(names: Iterable[object], count: int = 0) -> str:
    """The first few names, and how many more there are. Give `count` if these are only the first."""
    every = [str(name) for name in names]
    rest = (count or len(every)) - MOST_LISTED
    return ", ".join(every[:MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def refuse_rows(source: str, problems: Sequence[str], count: int = 0) -> None:
    """Refuse a whole file or grid if any of its rows has a problem. Give `count` if these are only the first."""
    if not problems:
        return
    count = count or len(problems)
    lines = [f"- {problem}" for problem in problems[:MOST_LISTED]]
    if count > MOST_LISTED:
        lines.append(f"- and {count - MOST_LISTED:,} more")
    heading = f"{source} has {counted(count, 'problem')}, so nothing was stored. Fix and try again:"
    raise JuryroomError("\n".join([heading, *lines]))


def dollars(amount: float) -> str:
    """To the cent, or to two figures where that would hide a small amount."""
    places = 2 if not 0 < amount < 0.1 else 1 - math.floor(math.log10(amount))
    return f"${amount:,.{places}f}"


def time_left(seconds: float | None) -> str:
    """Rounded as coarsely as the estimate deserves; empty while there is none."""
    if seconds is None:
        return ""
    if seconds < 55:
        return f"about {max(5, 5 * round(seconds / 5))} s left"
    return f"about {round(seconds / 60)} min left" if seconds < 5400 else f"about {seconds / 3600:.1f} h left"


class Ambiguous(JuryroomError):
    """`doubt` says what is ambiguous, and `option` what settles it. A form omits the `advice`, which names a flag."""

    def __init__(self, doubt: str, option: str = "", advice: str = "") -> None:
        super().__init__(f"{doubt} {advice}".strip())
        self.doubt, self.option = doubt, option


def column_flag(header: str, role: str = "") -> str:
    """The --column flag that gives a column this role, quoted for a shell."""
    return f"--column {shlex.quote(f'{header}={role}')}"
