"""What a span's attributes say, in OpenInference's convention and in OpenTelemetry's own for generative AI."""

from dataclasses import replace
from typing import Any

from juryroom.domain.chat_blocks import as_text, first_of, result_text
from juryroom.domain.chat_formats import BadMessage, read_messages
from juryroom.domain.messages import Message, Messages, Role, ToolCall
from juryroom.files.cells import to_text as text
from juryroom.files.logs.objects import amount, literal, unpacked
from juryroom.files.logs.payloads import messages_in, passages_in, whole
from juryroom.files.logs.spans import Kind, Span
from juryroom.files.tables import Record

_KINDS: dict[str, Kind] = {
    "llm": "model", "chat": "model", "text_completion": "model", "completion": "model", "generate_content": "model",
    "tool": "tool", "execute_tool": "tool",
    "retriever": "retrieval", "retrieval": "retrieval",
    "evaluator": "evaluator",
}  # fmt: skip
_KIND_KEYS = ("openinference.span.kind", "gen_ai.operation.name", "llm.request.type", "traceloop.span.kind")
_INPUT_KEYS = ("input.value", "traceloop.entity.input", "gen_ai.prompt")
_OUTPUT_KEYS = ("output.value", "traceloop.entity.output", "gen_ai.completion")
_REPLY_KEYS = ("gen_ai.output.messages", "gen_ai.completion.", "llm.output_messages.")
_AGENTS = ("agent", "chain", "workflow", "invoke_agent", "invoke_workflow")
_CUT_OFF = ("length", "max_tokens")

Events = list[tuple[str, Record]]


def described(span: Span, name: str, attributes: Record, events: Events) -> Span:
    """The span with its kind, messages and figures."""
    for event, about in events:
        if event.startswith(("gen_ai.client.inference", "gen_ai.content.")):
            attributes = about | attributes
    stated = text(first_of(attributes, *_KIND_KEYS)).lower()
    kind = _KINDS.get(stated, "other")
    # An instrumentation may give a model call no kind, or one of its own.
    signs = _REPLY_KEYS if stated else (*_REPLY_KEYS, "gen_ai.request.model", "gen_ai.prompt")
    if kind == "other" and stated not in _AGENTS and any(key.startswith(signs) for key in attributes):
        kind = "model"
    given, result = first_of(attributes, *_INPUT_KEYS), first_of(attributes, *_OUTPUT_KEYS)
    if kind == "tool":
        return _tool(span, name, attributes, given, result)
    if kind == "retrieval":
        found = _numbered(attributes, "retrieval.documents") or attributes.get("gen_ai.retrieval.documents") or result
        return replace(span, kind=kind, outputs=passages_in(found))
    if kind != "model" and stated not in ("", *_AGENTS):
        return replace(span, kind=kind)
    inputs, outputs = _messages(attributes, events, "user"), _messages(attributes, events, "assistant")
    read = whole if kind == "model" else _if_any
    inputs, outputs = inputs or read(given, "user"), outputs or read(result, "assistant")
    if instructions := attributes.get("gen_ai.system_instructions"):
        parts = unpacked(instructions)
        prompt = read_messages([{"role": "system", "parts": parts if isinstance(parts, list) else [instructions]}])
        inputs = inputs if inputs[:1] == prompt else (*prompt, *inputs)
    endings = first_of(
        attributes, "gen_ai.response.finish_reasons", "gen_ai.completion.0.finish_reason", "llm.finish_reason"
    )
    return replace(
        span,
        kind=kind,
        inputs=inputs,
        outputs=outputs,
        model=text(first_of(attributes, "gen_ai.request.model", "llm.model_name", "gen_ai.response.model")),
        input_tokens=_tokens(attributes, "input", "prompt"),
        output_tokens=_tokens(attributes, "output", "completion"),
        cost=amount(first_of(attributes, "llm.cost.total", "gen_ai.usage.cost", "operation.cost")),
        cut_off=any(ending in text(endings).lower() for ending in _CUT_OFF),
    )


def _if_any(payload: object, role: Role) -> Messages:
    """The state that a framework passes between its steps need not be messages, whatever it looks like."""
    try:
        return messages_in(payload, role)
    except BadMessage:
        return ()


def _tokens(attributes: Record, side: str, older: str) -> float | None:
    names = (f"gen_ai.usage.{side}_tokens", f"gen_ai.usage.{older}_tokens", f"llm.token_count.{older}")
    return amount(first_of(attributes, *names))


def _tool(span: Span, name: str, attributes: Record, given: object, result: object) -> Span:
    arguments = first_of(attributes, "gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args") or given
    returned = first_of(attributes, "gen_ai.tool.call.result", "gcp.vertex.agent.tool_response")
    returned = result if returned is None else returned
    call = ToolCall(
        text(first_of(attributes, "gen_ai.tool.name", "tool.name", "traceloop.entity.name")) or name or "tool",
        as_text(literal(arguments)),
        text(first_of(attributes, "gen_ai.tool.call.id", "tool.id", "tool_call.id")),
    )
    outputs = () if returned is None else (Message("tool", result_text(returned)),)
    return replace(span, kind="tool", call=call, outputs=outputs)


def _messages(attributes: Record, events: Events, role: Role) -> Messages:
    """A span's input (the role `user`) or output (`assistant`). Of several candidates, the first is the reply."""
    side, older = ("input", "prompt") if role == "user" else ("output", "completion")
    if given := attributes.get(f"gen_ai.{side}.messages"):
        if not isinstance(listed := unpacked(given), list):
            raise BadMessage(
                f"gen_ai.{side}.messages is no JSON list. The exporter's limit on an attribute's length may have cut it"
            )
        rivals = role == "assistant" and int(attributes.get("gen_ai.request.choice.count") or 1) > 1
        return read_messages(listed[:1] if rivals else listed)
    if flat := _numbered(attributes, f"llm.{side}_messages"):
        return read_messages([_openinference(one["message"], role) for one in flat])
    if flat := [one for one in _numbered(attributes, f"gen_ai.{older}") if one.keys() - {"finish_reason"}]:
        return read_messages([_indexed(one, role) for one in (flat if role == "user" else flat[:1])])
    if role == "user":
        said = [
            (name.split(".")[1], about) for name, about in events if name.endswith(".message") and "gen_ai." in name
        ]
    else:
        said = [("assistant", about) for name, about in events if name == "gen_ai.choice"][:1]
    return read_messages([_event(speaker, about) for speaker, about in said])


def _numbered(attributes: Record, prefix: str) -> list[Record]:
    """The list that was flattened into keys such as `prefix.0.role`."""
    tree: Record = {}
    for key, value in attributes.items():
        if key.startswith(f"{prefix}.") and key[len(prefix) + 1 :][:1].isdecimal():
            *path, last = key[len(prefix) + 1 :].split(".")
            branch = tree
            for step in path:
                branch = branch.setdefault(step, {})
            branch[last] = value
    return _in_order(tree)


def _in_order(numbered: Record | None) -> list[Any]:
    return [value for _, value in sorted((numbered or {}).items(), key=lambda pair: int(pair[0]))]


def _openinference(message: Record, role: Role) -> Record:
    parts = [one["message_content"] for one in _in_order(message.get("contents"))]
    for part in parts:
        if isinstance(part.get("image"), dict):
            part["image"] = part["image"].get("image", part["image"])
    calls = [one["tool_call"] for one in _in_order(message.get("tool_calls"))]
    if name := message.get("function_call_name"):
        calls.append({"name": name, "arguments": message.get("function_call_arguments_json")})
    return {"role": role, **message, "content": parts or message.get("content"), "tool_calls": calls}


def _indexed(message: Record, role: Role) -> Record:
    """A list of blocks is written as JSON into the text."""
    content = unpacked(message.get("content"))
    blocks = isinstance(content, list) and content and all(isinstance(one, dict) and "type" in one for one in content)
    calls = message.get("tool_calls")
    calls = _in_order(calls) if isinstance(calls, dict) else unpacked(calls)
    return {"role": role, **message, "content": content if blocks else message.get("content"), "tool_calls": calls}


def _event(role: str, about: Record) -> Record:
    """The older convention has an event for each message."""
    body = unpacked(about.get("gen_ai.event.content")) or about
    inner = unpacked(body.get("message"))
    body = inner if isinstance(inner, dict) else body if inner is None else {"content": inner}
    calls = unpacked(body.get("tool_calls"))
    return _indexed({"role": role, "content": body.get("content"), "tool_calls": calls}, "user") | {
        "tool_call_id": body.get("id") if role == "tool" else None
    }
