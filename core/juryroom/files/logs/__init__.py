"""Logs written by other evaluation tools, and agents' transcripts, read as ratings in the long form."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import webencodings

from juryroom.errors import JuryroomError
from juryroom.files import formats
from juryroom.files.cells import to_text
from juryroom.files.formats import File, Loaded, Source
from juryroom.files.in_memory import InMemory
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
from juryroom.files.text import decode, lookup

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
_HEAD_BYTES = 4 * 2**20
# Apart from Inspect's archive every log is JSON, which opens with a bracket in any encoding.
_BRACKET_FIRST = re.compile(rb"[\s\0\x80-\xff]*[\[{]")


@dataclass(frozen=True)
class Log:
    """Each record comes with the position of its sample in the log, from 1."""

    name: str
    tool: str
    records: list[tuple[int, Record]]
    notes: list[str]


def load(source: Source) -> Loaded | InMemory:
    """A log that was read into a list or a data frame becomes the file that it was."""
    loaded = formats.load_any(source)
    if isinstance(loaded, InMemory):
        for lines in (True, False):
            if recognise.recognise(loaded.as_json(lines=lines, first_only=True)):
                return Loaded(loaded.name, ".json", loaded.as_json(lines=lines).encode("utf-8-sig"))
    return loaded


def tool_of(source: File, encoding: str | None = None) -> str | None:
    """The tool that wrote a file, judged by how the file begins."""
    try:
        return _tool(formats.load(source)[2], encoding)
    except JuryroomError:
        return None


def read_log(
    source: File, *, agent: str | None = None, encoding: str | None = None, origin: Source | None = None
) -> Log:
    """`agent` replaces the name of the log's only agent. `origin` is where a file that is already loaded came from."""
    name, _, data = formats.load(source)
    if (tool := _tool(data, encoding)) is None:
        raise JuryroomError(
            f"{name} is not a log that Juryroom reads. Give a log of {', '.join([*_READERS, *_TRANSCRIPT_READERS])}: "
            "as JSON or JSONL, or Inspect's .eval. For a table, use import answers or import ratings."
        )
    path = source if origin is None else origin
    with reading(name, "its outline"):
        if recognise.is_archive(data):
            samples, notes = inspect_ai.read(name, data)
        elif tool in _READERS:
            samples, notes = _READERS[tool](name, decode(name, data, encoding))
        else:
            folder = Path(path).expanduser().parent if isinstance(path, str | Path) else None
            read = _TRANSCRIPT_READERS[tool]
            samples, notes = read(LogFile(name, tool, decode(name, data, encoding), folder, to_text(agent), encoding))
    if not samples:
        raise JuryroomError(f"{name} holds no finished samples. Run {tool} again, and let it log its samples.")
    records, more = flatten(name, samples, agent)
    return Log(name, tool, records, [*more, *notes])


def _tool(data: bytes, encoding: str | None) -> str | None:
    if not _BRACKET_FIRST.match(data):
        return recognise.INSPECT if recognise.is_archive(data) else None
    # The cut may fall inside a character. The whole file is decoded strictly when it is read.
    return recognise.recognise(webencodings.decode(data[:_HEAD_BYTES], lookup(encoding), errors="replace")[0])
