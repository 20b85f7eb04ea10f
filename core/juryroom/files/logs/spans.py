"""The spans of a trace, from Langfuse or OpenTelemetry, and which of them are the agent's calls."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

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


class Trace:
    """`calls` are the agent's model calls, each once. `helper_calls` are those that its tools made."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.spans = sorted({span.id: span for span in spans}.values(), key=lambda span: (span.start, -span.end))
        self.calls: list[Span] = []
        self.helper_calls: list[Span] = []
        self.tools: list[Span] = []
        self.retrievals: list[Span] = []
        # Outermost first.
        self.others: list[Span] = []
        inner: dict[str, list[Span]] = defaultdict(list)
        models = []
        timed = []
        for span, model, in_tool in self._walk():
            timed += [span] if span.end else []
            if span.kind == "model":
                models.append((span, model, in_tool))
            elif span.kind == "retrieval":
                self.retrievals.append(span)
            elif not in_tool and not model and span.kind != "tool":
                self.others.append(span)
            elif not in_tool and span.kind == "tool":
                self.tools.append(span)
        for span, model, in_tool in reversed(models):
            found = _without_wrapper(span, _without_twins(inner.pop(span.id, [])))
            (inner[model] if model else self.helper_calls if in_tool else self.calls).extend(found)
        self.calls, self.helper_calls = _without_twins(self.calls), _without_twins(self.helper_calls)
        self.tools, self.retrievals = _without_twins(self.tools), _without_twins(self.retrievals)
        self.start = self.spans[0].start
        self.seconds = max(span.end for span in timed) - min(span.start for span in timed) if timed else None

    def _walk(self) -> Iterator[tuple[Span, str, bool]]:
        """Each span after its parent, with the model call that it is part of, and whether it ran inside a tool."""
        children = defaultdict(list)
        ids = {span.id for span in self.spans}
        for span in self.spans:
            children[span.parent if span.parent in ids and span.parent != span.id else None].append(span)
        queue = [(span, "", False, False) for span in children[None]]
        for span, model, in_tool, judging in queue:
            judging = judging or span.kind == "evaluator"
            if not judging:
                yield span, model, in_tool
            below = span.id if span.kind == "model" else "" if span.kind == "tool" else model
            queue += [(child, below, in_tool or span.kind == "tool", judging) for child in children[span.id]]
        if len(queue) < len(self.spans):
            raise ValueError("spans are each other's parents")


def _without_wrapper(outer: Span, inner: list[Span]) -> list[Span]:
    """A framework's span around a client's is the same call. Around several, it repeats their sum."""
    if len(inner) < 2:
        return [_merged(inner[0], outer)] if inner else [outer]
    if outer.outputs and not any(span.outputs for span in inner):
        # The inner spans are then only figures.
        return [*inner[:-1], replace(inner[-1], inputs=outer.inputs, outputs=outer.outputs)]
    if outer.input_tokens is not None and total(span.input_tokens for span in inner) is None:
        free = [replace(span, input_tokens=0, output_tokens=0, cost=0) for span in inner[:-1]]
        last = replace(inner[-1], input_tokens=outer.input_tokens, output_tokens=outer.output_tokens, cost=outer.cost)
        return [*free, last]
    return inner


def _without_twins(spans: list[Span]) -> list[Span]:
    """Two instrumentations record one call side by side: at the same time, and with the same output."""
    kept: list[Span] = []
    sources: list[set[str]] = []
    latest: dict[Hashable, int] = {}
    for span in sorted(spans, key=lambda span: span.start):
        key = tuple(map(message_key, span.outputs)), span.call and call_key(span.call)
        at = latest.get(key)
        if at is not None and span.start < kept[at].end and span.source not in sources[at]:
            kept[at] = _merged(span, kept[at])
            sources[at].add(span.source)
        else:
            latest[key] = len(kept)
            kept.append(span)
            sources.append({span.source})
    return kept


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
