"""Logs written by other evaluation tools, read as ratings in the long form."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from juryroom.errors import JuryroomError
from juryroom.files import formats
from juryroom.files.cells import to_text
from juryroom.files.formats import Source
from juryroom.files.logs import (
    atif,
    healthbench,
    inspect_ai,
    label_studio,
    langfuse,
    lm_eval,
    opentelemetry,
    promptfoo,
    recognise,
    swe_agent,
    tau_bench,
)
from juryroom.files.logs.flatten import flatten
from juryroom.files.logs.objects import LogFile
from juryroom.files.logs.samples import Sample, reading
from juryroom.files.tables import Record
from juryroom.files.text import decode

_READERS: dict[str, Callable[[str, str], tuple[list[Sample], list[str]]]] = {
    recognise.INSPECT: inspect_ai.read,
    recognise.PROMPTFOO: promptfoo.read,
    recognise.LM_EVAL: lm_eval.read,
    recognise.LABEL_STUDIO: label_studio.read,
}
_TRANSCRIPT_READERS: dict[str, Callable[[LogFile], tuple[list[Sample], list[str]]]] = {
    recognise.TAU: tau_bench.read,
    recognise.TAU_SECOND: tau_bench.read_second,
    recognise.HEALTHBENCH: healthbench.read,
    recognise.ATIF: atif.read,
    recognise.SWE_AGENT: swe_agent.read,
    recognise.LANGFUSE: langfuse.read,
    recognise.OPENTELEMETRY: opentelemetry.read,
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
    name, tool, samples, notes = read_samples(source, agent, encoding)
    records, more = flatten(name, samples, agent)
    return Log(name, tool, records, [*more, *notes])


def read_samples(
    source: Source, agent: str | None = None, encoding: str | None = None
) -> tuple[str, str, list[Sample], list[str]]:
    """The file's name, its tool, its samples, and notes on what was left out."""
    name, tool, data = _opened(source, encoding)
    if tool is None:
        raise JuryroomError(
            f"{name} is not a log that Juryroom reads. Give a log of {', '.join([*_READERS, *_TRANSCRIPT_READERS])}: "
            "as JSON or JSONL, or Inspect's .eval. For a table, use import answers or import ratings."
        )
    with reading(name, "its outline"):
        if isinstance(data, bytes):
            samples, notes = inspect_ai.read(name, data)
        elif tool in _READERS:
            samples, notes = _READERS[tool](name, data)
        else:
            folder = Path(source).expanduser().parent if isinstance(source, str | Path) else None
            samples, notes = _TRANSCRIPT_READERS[tool](LogFile(name, tool, data, folder, to_text(agent), encoding))
    if not samples:
        raise JuryroomError(f"{name} holds no finished samples. Run {tool} again, and let it log its samples.")
    return name, tool, samples, notes


def _opened(source: Source, encoding: str | None) -> tuple[str, str | None, str | bytes]:
    """The file's name, its tool, and what that tool's reader takes."""
    name, _, data = formats.load(source)
    if not _BRACKET_FIRST.match(data):
        return name, recognise.INSPECT if recognise.is_archive(data) else None, data
    text = decode(name, data, encoding)
    return name, recognise.recognise(text), text
