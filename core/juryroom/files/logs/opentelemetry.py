"""OpenTelemetry's traces as OTLP JSON, one batch or many, and as Grafana Tempo exports them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from juryroom.domain.chat_blocks import first_of
from juryroom.files.cells import to_text as text
from juryroom.files.logs import conventions
from juryroom.files.logs.objects import LogFile
from juryroom.files.logs.samples import Sample, reading
from juryroom.files.logs.spans import Span, Trace
from juryroom.files.logs.traces import Conversation, to_samples
from juryroom.files.tables import Record

_NANOSECONDS = 10**9
_ERROR_CODES = (2, "STATUS_CODE_ERROR")


@dataclass
class _Logged:
    """One trace, which may cross batches. Each name comes with the time of its span, since the outermost counts."""

    spans: list[Span] = field(default_factory=list)
    conversations: list[tuple[float, str]] = field(default_factory=list)
    agents: list[tuple[float, str]] = field(default_factory=list)
    services: list[tuple[float, str]] = field(default_factory=list)


def read(file: LogFile) -> tuple[list[Sample], list[str]]:
    logged: dict[str, _Logged] = defaultdict(_Logged)
    for number, batch in file.objects():
        with reading(file.name, f"batch {number}"):
            for service, scope, given in _spans(batch):
                with reading(file.name, f"span {text(first_of(given, 'spanId', 'span_id'))}"):
                    _add(logged[text(first_of(given, "traceId", "trace_id"))], given, service, scope)
    turns = defaultdict(list)
    for key, one in logged.items():
        turns[_earliest(one.conversations) or key].append(one)
    conversations = []
    for key, traces in turns.items():
        program = _earliest([pair for one in traces for pair in one.agents])
        program = program or _earliest([pair for one in traces for pair in one.services])
        with reading(file.name, f"trace {key}"):
            conversations.append(Conversation(key, [Trace(one.spans) for one in traces], program))
    return to_samples(file, conversations)


def _earliest(names: list[tuple[float, str]]) -> str:
    return min(names)[1] if names else ""


def _spans(batch: Record) -> Iterator[tuple[str, str, Record]]:
    """Each span, after the names of its service and its instrumentation."""
    for resource in first_of(batch.get("trace") or batch, "resourceSpans", "resource_spans", "batches") or ():
        service = text(_attributes(resource.get("resource") or {}).get("service.name"))
        for group in first_of(resource, "scopeSpans", "scope_spans", "instrumentationLibrarySpans") or ():
            scope = text((first_of(group, "scope", "instrumentationLibrary") or {}).get("name"))
            for span in group.get("spans") or ():
                yield "" if service.startswith("unknown_service") else service, scope, span


def _add(trace: _Logged, given: Record, service: str, scope: str) -> None:
    attributes = _attributes(given)
    events = [(text(event.get("name")), _attributes(event)) for event in given.get("events") or ()]
    start, end = (
        int(first_of(given, f"{side}TimeUnixNano", f"{side}_time_unix_nano") or 0) / _NANOSECONDS
        for side in ("start", "end")
    )
    status, error = given.get("status") or {}, ""
    if status.get("code") in _ERROR_CODES:
        raised = next((about.get("exception.message") for name, about in events if name == "exception"), None)
        error = text(status.get("message") or raised or attributes.get("error.type")) or "The call failed."
    if not (key := text(first_of(given, "spanId", "span_id"))) or not first_of(given, "traceId", "trace_id"):
        raise KeyError("id")
    name, parent = text(given.get("name")), text(first_of(given, "parentSpanId", "parent_span_id"))
    span = Span(key, parent, "other", start, end, f"{scope} {name}", error=error)
    trace.spans.append(span := conventions.described(span, name, attributes, events))
    for names, value in (
        (trace.conversations, first_of(attributes, "gen_ai.conversation.id", "session.id")),
        (trace.agents, first_of(attributes, "gen_ai.agent.name", "agent.name")),
        (trace.services, service),
    ):
        if value:
            names.append((start, text(value)))


def _attributes(owner: Record) -> Record:
    return {pair["key"]: _value(pair.get("value") or {}) for pair in owner.get("attributes") or ()}


def _value(typed: Record) -> Any:
    kind = next((kind for kind, value in typed.items() if value is not None), "")
    if not kind:
        return None
    value = typed[kind]
    if kind.startswith("array"):
        return [_value(entry) for entry in value.get("values") or ()]
    if kind.startswith("kvlist"):
        return _attributes({"attributes": value.get("values")})
    return int(value) if kind.startswith("int") else value
