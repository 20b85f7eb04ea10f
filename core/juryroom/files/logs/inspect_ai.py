"""Inspect AI's logs, as an .eval archive or as JSON."""

import io
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from juryroom.domain.messages import Messages
from juryroom.domain.scales import read_number
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.files import limits
from juryroom.files.cells import to_text as text
from juryroom.files.logs.inspect_scores import Score, Scorers, scores_of
from juryroom.files.logs.inspect_steps import spent, steps
from juryroom.files.logs.samples import Sample, cause, parse, reading, scrubbed, texts
from juryroom.files.tables import Record

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

# The log of an unfinished run has only the second of these.
_HEADERS = ("header.json", "_journal/start.json")
_CUT_OFF = ("max_tokens", "model_length")
_EVENTS = frozenset({
    "anchor", "approval", "branch", "checkpoint", "compaction", "error", "info", "input", "interrupt", "logger",
    "model", "sample_init", "sample_limit", "sandbox", "score", "score_edit", "span_begin", "span_end", "state", "step",
    "store", "subtask", "tool",
})  # fmt: skip
_FILTERED = "The provider's content filter stopped the answer"
_REPLACED = "A fallback model answered in place of the agent"


@dataclass(frozen=True)
class _Attempt:
    """What is kept of a sample. `error` is that of a scorer; `graders` are the models that each scorer called.

    `lost` is why the model's own answer is missing, where Inspect scored something else. `stand_ins` are the
    fallback models that served other calls than the agent's.
    """

    key: str
    fields: Record
    metadata: Record
    scores: list[Score]
    error: str
    graders: dict[str, str]
    lost: str
    stand_ins: list[str]
    steps: Messages


def read(name: str, data: str | bytes) -> tuple[list[Sample], list[str]]:
    """`data` is the text of a JSON log, or the bytes of an archive."""
    parts = _members(name, data) if isinstance(data, bytes) else _parts(name, data)
    _, header = next(parts)
    with reading(name, "the header"):
        run = header["eval"]
        agent, dataset = text(run["model"]), run.get("dataset") or {}
        size = int(dataset.get("samples") or 0)
        planned = len(dataset.get("sample_ids") or ()) * int(run.get("config", {}).get("epochs") or 1)
    attempts = []
    dropped = 0
    unknown: Counter[str] = Counter()
    for part, sample in parts:
        with reading(name, part):
            if sample.get("invalidation") or _error(sample).startswith("CancelledError"):
                dropped += 1
            else:
                attempts.append(_attempt(sample, agent))
                unknown.update({text(event["event"]) for event in sample.get("events") or ()} - _EVENTS)
    attempts.sort(key=lambda one: (one.fields["repeat"], one.key.zfill(20) if one.key.isdecimal() else one.key))
    with reading(name, "the header"):
        graders = {scorer: model for one in attempts for scorer, model in one.graders.items()}
        scorers = Scorers(header, graders, [score for one in attempts for score in one.scores])
        on_epochs = _reducers(header) if any(one.fields["repeat"] > 1 for one in attempts) else []

    # Inspect numbers the samples that have no id, and does so after any shuffle.
    numbered = all(re.fullmatch(r"[1-9]\d{0,8}", one.key) and int(one.key) <= size for one in attempts)
    samples = []
    for position, one in enumerate(attempts, start=1):
        key = "" if numbered else one.key
        verdicts = scorers.verdicts(one.scores, one.error)
        samples.append(Sample(position, one.key, key, one.fields, one.metadata, verdicts, one.steps, asked=0))
    notes = [*on_epochs, *scorers.notes]
    for why, count in Counter(one.lost for one in attempts if one.lost).items():
        notes.append(f"{why} in {counted(count, 'sample')}. Inspect scores those; here they are failed calls.")
    if stand_ins := dict.fromkeys(model for one in attempts for model in one.stand_ins):
        notes.append(f"Some calls other than the agent's, such as a judge's, were served by {listed(stand_ins)}.")
    for kind, count in unknown.items():
        notes.append(
            f"Passed over events of the unknown kind {quoted(kind)} in {counted(count, 'sample')}. If they are model "
            "calls, errors or scorers' spans, then the tokens, cost, failed calls or judges' names may be wrong."
        )
    if (status := text(header.get("status", "started"))) != "success":
        notes.append(f"The run did not finish: its status is {status}.")
    if len(samples) + dropped < planned:
        notes.append(f"The log holds {len(samples) + dropped:,} of the {planned:,} samples that were planned.")
    if dropped:
        notes.append(f"Left out {counted(dropped, 'sample')} that Inspect marks as cancelled or invalid.")
    return samples, notes


def _reducers(header: Record) -> list[str]:
    """Where Inspect's own figure is not the mean over epochs, say so, and give that figure."""
    results = (header.get("results") or {}).get("scores") or ()
    named = [*(header["eval"].get("config", {}).get("epochs_reducer") or ()), *(one.get("reducer") for one in results)]
    notes = []
    for reducer in dict.fromkeys(text(one) for one in named if one and one != "mean"):
        figures = [
            f"{text(one.get('name') or one['scorer'])} {metric} {value:.2f}"
            for one in results
            if text(one.get("reducer")) == reducer or (not one.get("reducer") and len(set(filter(None, named))) == 1)
            for metric, given in (one.get("metrics") or {}).items()
            if metric in ("accuracy", "mean") and (value := read_number(text(given["value"]))) is not None
        ]
        own = f" ({listed(figures)})" if figures else ""
        notes.append(
            f"Scores here will differ from Inspect's{own}, which reduces each sample's epochs with {reducer}. "
            "Here each epoch is an answer of its own, and a score is their mean."
        )
    return notes


def _members(name: str, data: bytes) -> Iterator[tuple[str, Record]]:
    """The header of an archive, then each sample, unpacked one at a time."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        # A sample that was run again is written again under its name, and the last one counts.
        parts = {part.filename: part for part in archive.infolist()}
        header = [parts[path] for path in _HEADERS if path in parts][:1]
        if not header:
            raise zipfile.BadZipFile("it has no header")
        wanted = header + [p for path, p in parts.items() if path.startswith("samples/") and path.endswith(".json")]
        limits.check_size(name, sum(part.file_size for part in wanted))
        for part in wanted:
            with archive.open(part) as member:
                # Asking for a size bounds the unpacking. A member that understates its own fails its checksum.
                content = member.read(part.file_size + 1)
            (value,) = parse(f"{name}, {part.filename}", content.decode())
            yield part.filename, value
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
        raise JuryroomError(f"{name} is damaged or cut short ({error}). Copy the log again.") from error


def _parts(name: str, data: str) -> Iterator[tuple[str, Record]]:
    (log,) = parse(name, data)
    yield "the header", log
    for position, sample in enumerate(log.get("samples") or (), start=1):
        yield f"sample {position}", sample


def _attempt(sample: Record, agent: str) -> _Attempt:
    attachments = sample.get("attachments") or {}
    asked = sample["input"]
    messages = [{"role": "user", "content": asked}] if isinstance(asked, str) else asked
    said = [(message["role"], _content(message["content"], attachments)) for message in messages]
    last = max((index for index, (role, _) in enumerate(said) if role == "user"), default=len(said) - 1)
    question = said.pop(last)[1]
    output, error, events = sample["output"], _error(sample), sample.get("events") or []
    choice: Record = next(iter(output.get("choices") or ()), {})
    failed = bool(error) and not _scoring_began(events)
    cut_off = choice.get("stop_reason") in _CUT_OFF or sample.get("limit")
    answer = _content(output.get("completion") or choice.get("message", {}).get("content", ""), attachments)
    own, stand_ins = _fallbacks(sample, agent)
    lost = "" if failed else _FILTERED if choice.get("stop_reason") == "content_filter" else _REPLACED if own else ""
    if lost:
        failed, error = True, f"{lost}{f' ({listed(own)})' if own else ''}.\n\n{scrubbed(answer)}".strip()
    fields = {
        "question": question,
        "context": "\n\n".join(words if role == "system" else f"{role}: {words}" for role, words in said),
        "references": texts(sample["target"]),
        "choices": texts(sample.get("choices") or []),
        "agent": agent,
        "answer": error if failed else answer,
        "answer_status": "failed" if failed else "cut off" if cut_off else "answered",
        "repeat": int(sample["epoch"]),
        **spent(sample, agent),
    }
    spans = {e["id"]: text(e["name"]) for e in events if e["event"] == "span_begin" and e.get("type") == "scorer"}
    graders = {spans[e["span_id"]]: text(e["model"]) for e in events if "model" in e and e.get("span_id") in spans}
    scores = [] if failed else scores_of(sample.get("scores") or {})
    metadata = {**(sample.get("metadata") or {})}
    key, error = text(sample["id"]), "" if failed else error
    return _Attempt(key, fields, metadata, scores, error, graders, lost, stand_ins, steps(sample, answer))


def _fallbacks(sample: Record, agent: str) -> tuple[list[str], list[str]]:
    """The fallback models that served the agent's calls, and those that served others."""
    events, last = sample.get("events") or [], sample["output"].get("fallback")
    every = [*(sample.get("model_fallbacks") or ()), *filter(None, [last])]
    own = [one for one in every if one is last or f"/{agent}".endswith(f"/{text(one['model'])}")]
    # The agent's model may be a judge too, so the events decide where the log has them.
    if served := [at for at, e in enumerate(events) if e["event"] == "model" and e.get("output", {}).get("fallback")]:
        scoring = next((at for at, event in enumerate(events) if event.get("type") == "scorer"), len(events))
        own = own if last or served[0] < scoring else []
    names = [*dict.fromkeys(text(one["fallback_model"]) for one in own)]
    return names, [text(one["fallback_model"]) for one in every if one not in own]


def _error(sample: Record) -> str:
    return cause(sample["error"]["message"]) if sample.get("error") else ""


def _scoring_began(events: list[Record]) -> bool:
    """Whether a sample's error came from a scorer, after the agent had answered."""
    last = max((index for index, event in enumerate(events) if event["event"] == "error"), default=0)
    return any(event.get("type") == "scorer" for event in events[:last])


def _content(content: str | list[Record], attachments: Record) -> str:
    if isinstance(content, str):
        long = content.startswith("attachment://")
        return text(attachments.get(content.removeprefix("attachment://"), content) if long else content)
    shown = (part for part in content if part["type"] != "reasoning")
    return "\n".join(_content(p["text"], attachments) if p["type"] == "text" else f"[{text(p['type'])}]" for p in shown)
