"""The spans of a trace, from Langfuse or OpenTelemetry, and which of them are the agent's calls."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from juryroom.domain.chat_blocks import as_text
from juryroom.domain.messages import Message, Messages, ToolCall
from juryroom.files.logs.objects import literal, total

# A `trace` holds what the application itself took and gave. An `evaluator` is a judge that was traced with the agent.
Kind = Literal["model", "tool", "retrieval", "evaluator", "trace", "other"]


@dataclass(frozen=True)
class Span:
    """Times are in seconds. `source` tells apart the instrumentations that may each record one call.

    A tool has its `call`, and its result as the output. The outputs of a retrieval are passages.
    """

    id: str
    parent: str
    kind: Kind
    start: float
    end: float
    source: str = ""
    inputs: Messages = ()
    outputs: Messages = ()
    call: ToolCall | None = None
    model: str = ""
    input_tokens: float | None = None
    output_tokens: float | None = None
    cost: float | None = None
    error: str = ""
    cut_off: bool = False


def call_key(call: ToolCall) -> Hashable:
    """Equal for one call, however its arguments were printed."""
    return call.name, as_text(literal(call.arguments) or None)


def message_key(message: Message) -> Hashable:
    """Equal for a message and its copy in a later call's history, which may have lost its ids and thinking."""
    return message.role, tuple(map(call_key, message.calls)) or message.text.strip()


class _Place(NamedTuple):
    """Where a span ran: as part of which model call, and whether inside a tool, a retrieval's passages or a judge."""

    model: str = ""
    in_tool: bool = False
    retrieved: bool = False
    judging: bool = False

    def below(self, span: Span) -> "_Place":
        tool = span.kind in ("tool", "retrieval")
        return _Place(
            span.id if span.kind == "model" else "" if tool else self.model,
            self.in_tool or tool,
            self.retrieved or (span.kind == "retrieval" and bool(span.outputs)),
            self.judging or span.kind == "evaluator",
        )


class Trace:
    """`calls` are the agent's model calls, each once, and `helper_calls` those that its tools made.

    `others` are the spans of agents and chains, outermost first.
    """

    def __init__(self, spans: Sequence[Span]) -> None:
        placed = _placed(sorted({span.id: span for span in spans}.values(), key=lambda span: (span.start, -span.end)))
        own = [(span, place) for span, place in placed if not place.below(span).judging]
        outside = [span for span, place in own if not place.in_tool]
        self.others = [span for span in outside if span.kind in ("trace", "other")]
        self.tools = _without_twins([span for span in outside if span.kind == "tool"])
        self.retrievals = _without_twins([span for span, at in own if span.kind == "retrieval" and not at.retrieved])
        inner: dict[_Place, list[Span]] = defaultdict(list)
        for span, place in reversed(own):
            if span.kind == "model":
                parts = _without_twins(inner.pop(_Place(span.id, place.in_tool), []))
                inner[_Place(place.model, place.in_tool)] += _without_wrapper(span, parts)
        self.calls = _without_twins(inner[_Place()])
        self.helper_calls = _without_twins(inner[_Place(in_tool=True)])
        self.start = min(span.start for span in spans)
        timed = [span for span, _ in own if span.end]
        self.seconds = max(span.end for span in timed) - min(span.start for span in timed) if timed else None


def _placed(spans: Sequence[Span]) -> list[tuple[Span, _Place]]:
    """Each span after its parent. One whose parent is not in the file is a root."""
    children = defaultdict(list)
    ids = {span.id for span in spans}
    for span in spans:
        children[span.parent if span.parent in ids and span.parent != span.id else None].append(span)
    queue = [(span, _Place()) for span in children[None]]
    for span, place in queue:
        queue += [(child, place.below(span)) for child in children[span.id]]
    if len(queue) < len(spans):
        raise ValueError("spans are each other's parents")
    return queue


def _without_wrapper(outer: Span, inner: list[Span]) -> list[Span]:
    """A framework's span around a client's is the same call. Around several, it repeats their sum."""
    if len(inner) < 2:
        return [_merged(inner[0], outer)] if inner else [outer]
    if outer.outputs and not any(span.outputs for span in inner):
        inner = [*inner[:-1], replace(inner[-1], inputs=outer.inputs, outputs=outer.outputs)]
    if outer.input_tokens is not None and total(span.input_tokens for span in inner) is None:
        free = [replace(span, input_tokens=0, output_tokens=0, cost=0) for span in inner[:-1]]
        last = replace(inner[-1], input_tokens=outer.input_tokens, output_tokens=outer.output_tokens, cost=outer.cost)
        return [*free, last]
    return inner


def _without_twins(spans: list[Span]) -> list[Span]:
    """Two instrumentations record one call side by side: at the same time, and with the same output or tokens."""
    kept: list[Span] = []
    sources: list[set[str]] = []
    latest: dict[Hashable, int] = {}
    for span in sorted(spans, key=lambda span: span.start):
        keys: list[Hashable] = [call_key(span.call) if span.call else tuple(map(message_key, span.outputs))]
        keys += [(span.input_tokens, span.output_tokens)] if span.input_tokens else []
        earlier = (latest[key] for key in keys if key and key in latest)
        at = next((at for at in earlier if span.source not in sources[at] and _could_be_one(kept[at], span)), len(kept))
        if at < len(kept):
            kept[at] = _merged(span, kept[at])
            sources[at].add(span.source)
        else:
            kept.append(span)
            sources.append({span.source})
        latest |= dict.fromkeys(keys, at)
    return kept


def _could_be_one(first: Span, second: Span) -> bool:
    asked = {message_key(span.inputs[-1]) for span in (first, second) if span.inputs}
    ids = {span.call.id for span in (first, second) if span.call and span.call.id}
    return second.start < first.end and len(asked) < 2 and len(ids) < 2


def _merged(inner: Span, outer: Span) -> Span:
    """The record that is nearer to the model, with its gaps filled from the other."""
    tokens = outer if inner.input_tokens is None else inner
    return replace(
        inner,
        inputs=inner.inputs or outer.inputs,
        outputs=inner.outputs or outer.outputs,
        model=outer.model or inner.model,
        input_tokens=tokens.input_tokens,
        output_tokens=tokens.output_tokens,
        cost=outer.cost if inner.cost is None else inner.cost,
        error=inner.error or outer.error,
        cut_off=inner.cut_off or outer.cut_off,
    )
