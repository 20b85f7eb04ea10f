"""Logs written by other evaluation tools, read as ratings in the long form."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from juryroom.errors import JuryroomError
from juryroom.files import formats
from juryroom.files.formats import Source
from juryroom.files.logs import inspect_ai, label_studio, lm_eval, promptfoo
from juryroom.files.logs.flatten import flatten
from juryroom.files.logs.recognise import INSPECT, LABEL_STUDIO, LM_EVAL, PROMPTFOO, is_archive, recognise
from juryroom.files.logs.samples import Sample, reading
from juryroom.files.tables import Record
from juryroom.files.text import decode

_READERS: dict[str, Callable[[str, str], tuple[list[Sample], list[str]]]] = {
    INSPECT: inspect_ai.read,
    PROMPTFOO: promptfoo.read,
    LM_EVAL: lm_eval.read,
    LABEL_STUDIO: label_studio.read,
}
# Apart from Inspect's archive every log is JSON, which opens with a bracket in any encoding.
_BRACKET_FIRST = re.compile(rb"[\s\0\x80-\xff]*[\[{]")


@dataclass(frozen=True)
class Log:
    """Each record comes with the position of its sample in the log, from 1."""

    name: str
    tool: str
    records: list[tuple[int, Record]]
    notes: list[str]


def tool_of(source: Source, encoding: str | None = None) -> str | None:
    """The tool that wrote a file, judged by how the file begins."""
    try:
        return _opened(source, encoding)[1]
    except JuryroomError:
        return None


def read_log(source: Source, *, agent: str | None = None, encoding: str | None = None) -> Log:
    """`agent` replaces the name of the log's only agent."""
    name, tool, data = _opened(source, encoding)
    if tool is None:
        raise JuryroomError(
            f"{name} is not a log that Juryroom reads. Give an Inspect AI log (.eval or .json), promptfoo's results "
            "as JSON, a samples file that lm-evaluation-harness wrote with --log_samples, or a Label Studio export "
            "as JSON. For a table of ratings, use import ratings."
        )
    with reading(name, "its outline"):
        samples, notes = inspect_ai.read(name, data) if isinstance(data, bytes) else _READERS[tool](name, data)
    if not samples:
        raise JuryroomError(f"{name} holds no finished samples. Run {tool} again, and let it log its samples.")
    records, more = flatten(name, samples, agent)
    return Log(name, tool, records, [*more, *notes])


def _opened(source: Source, encoding: str | None) -> tuple[str, str | None, str | bytes]:
    """The file's name, its tool, and what that tool's reader takes."""
    name, _, data = formats.load(source)
    if not _BRACKET_FIRST.match(data):
        return name, INSPECT if is_archive(data) else None, data
    text = decode(name, data, encoding)
    return name, recognise(text), text
