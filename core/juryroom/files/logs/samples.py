"""What each tool's reader hands over, and the helpers that they share."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from juryroom.domain.chat_formats import BadMessage
from juryroom.domain.messages import Messages
from juryroom.domain.records import Point
from juryroom.domain.scales import read_number, write_number
from juryroom.errors import JuryroomError
from juryroom.files import formats
from juryroom.files.cells import to_text as text
from juryroom.files.tables import Record

CORRECT = "correct"
PASS_FAIL = "pass/fail"
SHARE = "0 to 1"

_SECRET_NAME = r"(?:api[_-]?key|(?:access|private)[_-]?key|token|secret|password|authorization|cookie|headers?)"
_SECRET = re.compile(
    r"\b(?:sk-|hf_|gsk_|AIza)[\w*-]{16,}|(?<=://)[^/\s@]+(?=@)|(?<=[?&]key=)[^\s&]+|(?<=\bBearer )[\w.~+/-]{16,}"
    rf"|(?i:{_SECRET_NAME}[\"']?(?:=|: ?)[\"']?(?:Bearer |Basic )?[^\s\"'&,]{{8,}})"
)


@dataclass(frozen=True)
class Verdict:
    """Only a rated verdict has a value. One on a checklist names its `point` by that point's text."""

    criterion: str
    rater: str
    rater_kind: str
    value: str = ""
    status: str = "rated"
    justification: str = ""
    scale: str = ""
    point: str = ""


@dataclass
class Sample:
    """One answer or pair. `place` tells questions apart within the log; `key` is an id kept in the data.

    A `transcript` is the whole conversation, and takes the place of the fields question and answer. Its first `asked`
    messages are the question: by default those up to the user's first, and with 0 none, as where the user is simulated.
    Further `fields` are reference_material, conversation, input_tokens, output_tokens, cost and seconds.
    """

    position: int
    place: str
    key: str
    fields: Record
    metadata: Record
    verdicts: list[Verdict] = field(default_factory=list)
    transcript: Messages = ()
    asked: int | None = None
    checklist: tuple[Point, ...] = ()


@contextmanager
def reading(name: str, part: str) -> Iterator[None]:
    """Turn a wrong shape anywhere inside `part` into a refusal."""
    try:
        yield
    except BadMessage as error:
        raise JuryroomError(f"{name} cannot be read: in {part}, {error}. Mend it and try again.") from error
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError) as error:
        cause = f"has no {error}" if isinstance(error, KeyError) else "has a field of the wrong shape"
        raise JuryroomError(f"{name} is damaged: {part} {cause}. Have its tool write the log again.") from error


def parse(name: str, content: str) -> list[Any]:
    """The JSON values of a log, or of one member of its archive."""
    try:
        return [value for _, value in formats.json_values(name, content)]
    except JuryroomError as error:
        cause = str(error).removesuffix(" Fix it and try again.")
        raise JuryroomError(f"{cause} The log is damaged or cut short: copy or write it again.") from error


def texts(value: object) -> list[str]:
    return [text(entry) for entry in (value if isinstance(value, list) else [value])]


def spelled(value: object) -> str:
    """A verdict as text: 1.0 and true are both 1. Empty for null, NaN and infinity."""
    if isinstance(value, bool):
        return str(int(value))
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return ""
    if not isinstance(value, str):
        raise TypeError(value)
    number = None if "," in value else read_number(value)
    return text(value) if number is None else write_number(number)


def is_secret(name: str) -> bool:
    return bool(re.search(f"{_SECRET_NAME}$", name, re.IGNORECASE))


def scrubbed(words: str) -> str:
    return _SECRET.sub("[removed]", words)


def cause(error: object) -> str:
    """An error's first line. The rest is a stack trace or a server's reply with its headers."""
    line = text(error).partition("\n")[0]
    return scrubbed(re.split(r"(?i)[\s,{\"']*\bheaders[\"']?\s*[:=]", line)[0]) or "The log gives no cause."
