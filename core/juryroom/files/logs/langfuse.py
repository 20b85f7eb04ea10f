"""Langfuse's downloads of a trace or a session, its API's replies, and its batch exports. Each trace is an answer."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from juryroom.domain.chat_blocks import as_text, first_of, result_text
from juryroom.domain.messages import Message, ToolCall
from juryroom.domain.scales import read_number
from juryroom.errors import counted
from juryroom.files.cells import to_text as text
from juryroom.files.logs.objects import FROM_0_TO_1, LogFile, amount, moment, total, unpacked
from juryroom.files.logs.payloads import messages_in, passages_in, system_prompt, whole
from juryroom.files.logs.samples import PASS_FAIL, Sample, Verdict, reading, scrubbed, texts
from juryroom.files.logs.spans import Kind, Span, Trace
from juryroom.files.logs.traces import Conversation, to_samples
from juryroom.files.tables import Record

_KINDS: dict[str, Kind] = {
    "GENERATION": "model", "TOOL": "tool", "RETRIEVER": "retrieval", "EVALUATOR": "evaluator",
}  # fmt: skip
_JUDGES = "langfuse-llm-as-a-judge"
_RATERS = {"EVAL": "Langfuse evaluator", "API": "Langfuse API"}
# Any other list of values in a row of the traces' table is a score.
_OWN_LISTS = {"tags", "input", "output", "metadata", "observations", "scores", "comments", "corrections"}


@dataclass
class _Logged:
    """What a file says of one trace, in any number of its records."""

    trace: Record = field(default_factory=dict)
    observations: dict[str, Record] = field(default_factory=dict)
    scores: list[Record] = field(default_factory=list)


def read(file: LogFile) -> tuple[list[Sample], list[str]]:
    logged: dict[str, _Logged] = defaultdict(_Logged)
    for number, record in file.objects():
        with reading(file.name, f"record {number}"):
            _collect(record, logged)
    conversations, unknown, judges = [], 0, 0
    for key, one in logged.items():
        if any(part.get("environment") == _JUDGES for part in (one.trace, *one.observations.values())):
            judges += 1
        elif one.trace or one.observations:
            with reading(file.name, f"trace {key}"):
                conversations.append(conversation := _conversation(key, one))
                calls = conversation.traces[0].calls
                unknown += sum(bool(one.observations[call.id].get("input")) and not call.inputs for call in calls)
    samples, notes = to_samples(file, conversations)
    _set_scales(samples)
    if judges:
        notes.append(f"Left out {counted(judges, 'trace')} of Langfuse's own evaluators.")
    if unknown:
        notes.append(f"The input of {counted(unknown, 'model call')} is no list of messages, and is left out.")
    if lost := sum(len(one.scores) for one in logged.values()) - sum(len(sample.verdicts) for sample in samples):
        notes.append(
            f"Left out {counted(lost, 'score')}: free text, replaced by a later one, or not on an answer in this file."
        )
    return samples, notes


@lru_cache(maxsize=1024)
def _camel(key: str) -> str:
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), key)


def _collect(given: Record, logged: dict[str, _Logged], trace: str = "") -> None:
    """Exports to storage spell their keys with underscores."""
    record = {_camel(key): value for key, value in given.items()}
    if "startTime" in record:
        trace = text(record.get("traceId")) or trace
        logged[trace].observations[text(record["id"])] = record
    elif "dataType" in record or ("source" in record and "value" in record):
        logged[text(record.get("traceId")) or trace].scores.append(record)
    elif "timestamp" in record:
        trace = text(record["id"])
        logged[trace].trace = record
        logged[trace].scores += _score_columns(given)
    for key in ("trace", "traces", "data", "observations", "scores"):
        for inner in record[key] if isinstance(record.get(key), list) else [record.get(key)]:
            if isinstance(inner, dict):
                trace = text(inner["id"]) if key == "trace" else trace
                _collect(inner, logged, trace)


def _score_columns(row: Record) -> Iterator[Record]:
    """The table's export gives each score a column, and does not say who gave it."""
    for name, values in row.items():
        if name not in _OWN_LISTS and isinstance(values, list):
            for place, value in enumerate(values, start=1):
                if isinstance(value, str | int | float):
                    yield {"name": name, "value": value, "rater": f"Langfuse score {place}"}


def _conversation(key: str, logged: _Logged) -> Conversation:
    observations = sorted(logged.observations.values(), key=lambda one: moment(one["startTime"]))
    first_call = next((one for one in observations if one["type"] == "GENERATION"), None)
    spans = [_span(one, key, one is first_call) for one in observations]
    if logged.trace:
        spans.append(_trace_span(key, logged.trace, spans))
    about = {**(observations[0] if observations else {}), **logged.trace}
    session = text(about.get("sessionId"))
    tags = texts(unpacked(first_of(about, "tags", "traceTags")) or [])
    fields = {"conversation": session, "tags": [tag for tag in tags if scrubbed(tag) == tag]}
    program = text(first_of(about, "traceName", "name"))
    # The same words in two sessions are two questions, since a question belongs to one conversation.
    return Conversation(key, [Trace(spans)], program, key if session else "", fields, _verdicts(logged))


def _trace_span(key: str, trace: Record, spans: list[Span]) -> Span:
    start, latency = moment(trace["timestamp"]), amount(trace.get("latency"))
    read = messages_in if any(span.kind == "model" and span.outputs for span in spans) else whole
    return Span(
        f"trace {key}",
        "",
        "trace",
        start,
        start + latency if latency and not spans else 0,
        inputs=whole(trace.get("input"), "user"),
        outputs=read(trace.get("output"), "assistant"),
        input_tokens=_tokens(trace, "input", "promptTokens"),
        output_tokens=_tokens(trace, "output", "completionTokens"),
        cost=_cost(trace),
    )


def _span(one: Record, trace: str, first_call: bool) -> Span:
    kind = _KINDS.get(one["type"], "other")
    given, result = unpacked(one.get("input")), unpacked(one.get("output"))
    start = moment(one["startTime"])
    span = Span(
        text(one["id"]),
        text(one.get("parentObservationId")) or f"trace {trace}",
        kind,
        start,
        moment(one["endTime"]) if one.get("endTime") else start,
        text(one.get("name")),
        error=(text(one.get("statusMessage")) or "The call failed.") if one.get("level") == "ERROR" else "",
    )
    if kind == "model":
        inputs = (whole if first_call else messages_in)(given, "user")
        return replace(
            span,
            inputs=inputs if inputs and inputs[0].role == "system" else (*system_prompt(result), *inputs),
            outputs=whole(result, "assistant"),
            model=text(first_of(one, "model", "providedModelName")),
            input_tokens=_tokens(one, "input", "promptTokens"),
            output_tokens=_tokens(one, "output", "completionTokens"),
            cost=_cost(one),
        )
    if kind == "tool":
        arguments = given["input"] if isinstance(given, dict) and given.keys() == {"input"} else given
        content = result["content"] if isinstance(result, dict) and "content" in result else result
        outputs = () if content is None else (Message("tool", result_text(content)),)
        return replace(span, call=ToolCall(span.source or "tool", as_text(arguments)), outputs=outputs)
    if kind == "retrieval":
        return replace(span, outputs=passages_in(result))
    if one.get("parentObservationId"):
        return span
    return replace(span, inputs=whole(given, "user"), outputs=messages_in(result, "assistant"))


def _tokens(one: Record, side: str, older_name: str) -> float | None:
    """The details list cached and reasoning tokens apart, under keys that hold the side's name. Zero is unknown."""
    details, usage = unpacked(one.get("usageDetails")) or {}, one.get("usage") or {}
    summed = total(count for name, count in details.items() if side in name)
    stated = first_of(one, f"{side}Usage", f"{side}Tokens", older_name) or first_of(usage, side, older_name)
    return summed or amount(stated) or None


def _cost(one: Record) -> float | None:
    """Zero stands for a model with no known price."""
    details = unpacked(one.get("costDetails")) or {}
    return amount(details.get("total")) or amount(first_of(one, "totalCost", "calculatedTotalCost")) or None


def _verdicts(logged: _Logged) -> list[Verdict]:
    """A rater's latest score under each name. One on a step is a criterion of its own."""
    latest = {}
    for score in sorted(logged.scores, key=lambda score: text(score.get("timestamp"))):
        kind, source = score.get("dataType"), text(score.get("source"))
        if kind in ("TEXT", "CORRECTION"):
            continue
        step = logged.observations.get(text(score.get("observationId")), {})
        criterion = text(score["name"]) + (f" ({text(step.get('name'))})" if step.get("parentObservationId") else "")
        person = source == "ANNOTATION"
        author = text(first_of(score, "authorUserName", "authorUserId")) or "Langfuse annotator"
        rater = author if person else score.get("rater") or _RATERS.get(source, "Langfuse")
        value = text(score.get("stringValue") if kind == "CATEGORICAL" else score.get("value"))
        latest[criterion, rater] = Verdict(
            criterion,
            rater,
            "human" if person else "judge",
            value,
            "rated" if value else "unreadable",
            text(score.get("comment")),
            PASS_FAIL if kind == "BOOLEAN" else FROM_0_TO_1 if source == "EVAL" and kind != "CATEGORICAL" else "",
        )
    return [*latest.values()]


def _set_scales(samples: list[Sample]) -> None:
    """An evaluator's numbers run from 0 to 1 unless some do not, even where one file has only zeros and ones."""
    given: dict[str, list[Verdict]] = defaultdict(list)
    for sample in samples:
        for one in sample.verdicts:
            given[one.criterion].append(one)
    chosen = dict.fromkeys(given, "")
    for criterion, verdicts in given.items():
        numbers, scales = [read_number(one.value) for one in verdicts if one.value], {one.scale for one in verdicts}
        if all(number is not None and 0 <= number <= 1 for number in numbers):
            chosen[criterion] = FROM_0_TO_1 if FROM_0_TO_1 in scales else PASS_FAIL if scales == {PASS_FAIL} else ""
    for sample in samples:
        sample.verdicts = [replace(one, scale=chosen[one.criterion]) for one in sample.verdicts]
