"""Logs written by other evaluation tools, read as ratings in the long form."""

from dataclasses import dataclass

from juryroom.errors import JuryroomError
from juryroom.files import formats
from juryroom.files.formats import Source
from juryroom.files.logs import inspect_ai, label_studio, lm_eval, promptfoo
from juryroom.files.logs.flatten import flatten
from juryroom.files.logs.recognise import INSPECT, LABEL_STUDIO, LM_EVAL, PROMPTFOO, recognise
from juryroom.files.logs.samples import reading
from juryroom.files.tables import Record

_READERS = {INSPECT: inspect_ai.read, PROMPTFOO: promptfoo.read, LM_EVAL: lm_eval.read, LABEL_STUDIO: label_studio.read}


@dataclass(frozen=True)
class Log:
    """Each record comes with the position of its sample in the log, from 1."""

    name: str
    tool: str
    records: list[tuple[int, Record]]
    notes: list[str]


def tool_of(source: Source) -> str | None:
    """The tool that wrote a file, judged by how the file begins."""
    try:
        return recognise(formats.load(source)[2])
    except JuryroomError:
        return None


def read_log(source: Source, *, agent: str | None = None) -> Log:
    """`agent` replaces the name of the log's only agent."""
    name, _, data = formats.load(source)
    tool = recognise(data)
    if tool is None:
        raise JuryroomError(
            f"{name} is not a log that Juryroom reads. Give an Inspect AI log (.eval or .json), promptfoo's results "
            "as JSON, a samples file that lm-evaluation-harness wrote with --log_samples, or a Label Studio export "
            "as JSON. For a table of ratings, use import ratings."
        )
    with reading(name, "its outline"):
        samples, notes = _READERS[tool](name, data)
    if not samples:
        raise JuryroomError(f"{name} holds no finished samples. Run {tool} again, and let it log its samples.")
    records, more = flatten(name, samples, agent)
    return Log(name, tool, records, [*more, *notes])
