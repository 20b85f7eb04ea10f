"""Messages as providers write them: OpenAI's chat form and Responses items, Anthropic's blocks, ShareGPT, LangChain."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from juryroom.domain.chat_blocks import Block, as_text, first_of, read_blocks, read_call, read_result, result_text
from juryroom.domain.messages import Message, Messages, Role, ToolCall, media
from juryroom.errors import JuryroomError, quoted

_ROLES: dict[str, Role] = {
    "system": "system", "developer": "system",
    "user": "user", "human": "user",
    "assistant": "assistant", "ai": "assistant", "gpt": "assistant", "chatgpt": "assistant", "model": "assistant",
    "bot": "assistant", "chatbot": "assistant", "agent": "assistant",
    "tool": "tool", "function": "tool", "observation": "tool", "ipython": "tool", "function_response": "tool",
    "tool_response": "tool", "tool-response": "tool",
    "passage": "passage",
}  # fmt: skip
_CALL_ITEMS = ("function_call", "custom_tool_call")
_CONTENT_KEYS = ("content", "parts", "value", "text")
# A message with no other keys is read by the quick path.
_PLAIN_KEYS = frozenset({"role", "content", "tool_calls", "tool_call_id", "name"})


class BadMessage(JuryroomError):
    """Its words are part of a sentence, which the caller begins with the file and the row."""


def looks_like_messages(value: object) -> bool:
    if not isinstance(value, list) or not all(isinstance(one, dict) for one in value):
        return False
    return any(map(_is_message, value)) and all("role" in one or "from" in one or "type" in one for one in value)


def read_messages(given: Sequence[Mapping[str, Any]]) -> Messages:
    """Raises JuryroomError, with the message's number, for one that cannot be read.

    A result that does not name its tool gets the name of the nearest earlier call with its id.
    """
    found: list[Message] = []
    tools: dict[str, str] = {}
    thought_only = False
    for number, one in enumerate(given, start=1):
        try:
            role, content = _ROLES.get(one.get("role", "")), one.get("content")
            if role and not thought_only and isinstance(content, str | None) and one.keys() <= _PLAIN_KEYS:
                found.append(_plain(role, one, tools))
            else:
                _add(found, _unwrapped(one), tools, thought_only)
                thought_only = one.get("type") == "reasoning"
        except ValueError as error:
            raise BadMessage(f"message {number} {error}") from error
        except (LookupError, TypeError, AttributeError, RecursionError) as error:
            problem = "has a field of the wrong shape" if isinstance(one, Mapping) else "is not an object with a role"
            raise BadMessage(f"message {number} {problem}") from error
    return tuple(found)


def to_openai(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """`read_messages` gives the same messages back."""
    written = []
    for one in messages:
        message: dict[str, Any] = {"role": one.role, "content": one.text}
        if one.calls:
            message["tool_calls"] = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call in one.calls
            ]
        if one.thinking:
            message["reasoning_content"] = one.thinking
        # A result with no name at all would be given its call's.
        if one.name or one.role == "tool":
            message["name"] = one.name
        if one.call_id:
            message["tool_call_id"] = one.call_id
        if one.error:
            message["is_error"] = True
        written.append(message)
    return written


def _is_message(one: Block) -> bool:
    if "role" in one:
        return as_text(one["role"]).lower() in _ROLES or "content" in one or "parts" in one
    if "from" in one:
        return "value" in one and as_text(one["from"]).lower() in _ROLES
    kind = as_text(one.get("type"))
    if kind in _CALL_ITEMS:
        return "call_id" in one
    return ("lc" in one and "kwargs" in one) or (kind in _ROLES and ("content" in one or "data" in one))


def _plain(role: Role, one: Block, tools: dict[str, str]) -> Message:
    calls: tuple[ToolCall, ...] = ()
    if one.get("tool_calls"):
        calls = tuple([read_call(call) for call in one["tool_calls"]])
        for call in calls:
            tools[call.id] = call.name
    text, name, call_id = as_text(one.get("content")), one.get("name"), one.get("tool_call_id")
    if name is None and call_id is None and role != "tool":
        return Message(role, text, calls)
    call_id = as_text(call_id)
    name = tools.get(call_id) if name is None and role == "tool" else name
    return Message(role, text, calls, "", as_text(name), call_id)


def _unwrapped(one: Block) -> Block:
    """LangChain saves a message inside a record of its class."""
    if "lc" in one and "kwargs" in one:
        return {"type": one["id"][-1].removesuffix("Chunk").removesuffix("Message"), **one["kwargs"]}
    return {"type": one.get("type"), **one["data"]} if "role" not in one and isinstance(one.get("data"), dict) else one


def _add(found: list[Message], one: Block, tools: dict[str, str], after_thought: bool) -> None:
    """The Responses API lists thinking, text and each call apart. Here they are one message, as in the other forms."""
    spelled = as_text(first_of(one, "role", "from", "type"))
    role = _ROLES.get(spelled.strip().lower().removesuffix("messagechunk"))
    if role:
        messages = _message(role, one)
    elif spelled in ("function_call", "tool_call", "tool-call") and ("role" in one or "from" in one):
        messages = [Message("assistant", calls=_written_calls(first_of(one, *_CONTENT_KEYS)))]
    elif "role" in one or "from" in one or spelled in ("", "message"):
        raise ValueError(f"has the unknown role {quoted(spelled)}" if spelled not in ("", "message") else "has no role")
    else:
        messages = _item(spelled, one)
    if messages and found and found[-1].role == messages[0].role == "assistant":
        last, first = found[-1], messages[0]
        if after_thought or (first.calls and "role" not in one and not role):
            thinking = "\n\n".join(filter(None, [last.thinking, first.thinking]))
            messages[0] = first._replace(
                text=last.text or first.text, calls=last.calls + first.calls, thinking=thinking
            )
            found.pop()
    for message in messages:
        tools.update((call.id, call.name) for call in message.calls)
        unnamed = message.role == "tool" and not message.name and one.get("name") != ""
        found.append(message._replace(name=tools.get(message.call_id, "")) if unnamed else message)


def _message(role: Role, one: Block) -> list[Message]:
    content = first_of(one, *_CONTENT_KEYS)
    if content is None and (other := next((key for key in ("message", "body", "msg") if one.get(key)), None)):
        raise ValueError(f'has its text under "{other}", where "content" is expected')
    blocks = [content] if isinstance(content, Mapping) else content
    if role == "tool" and "parts" not in one and not _holds_results(blocks):
        messages = [Message(role, result_text(content))]
    elif isinstance(blocks, list) and (blocks is content or "type" in content or "text" in content):
        messages = list(read_blocks(role, blocks))
    else:
        messages = [Message(role, as_text(content))]
    own = max((place for place, message in enumerate(messages) if message.role == role), default=None)
    if own is not None:
        messages[own] = _completed(messages[own], one)
    return messages


def _holds_results(blocks: object) -> bool:
    kinds = ("tool_result", "tool-result", "tool_call_response")
    return isinstance(blocks, list) and any(isinstance(one, Mapping) and one.get("type") in kinds for one in blocks)


def _completed(message: Message, one: Block) -> Message:
    """With what stands beside the content. LangChain and LiteLLM repeat calls and thinking there."""
    more = one.get("additional_kwargs") or {}
    calls = [*(one.get("tool_calls") or more.get("tool_calls") or ()), *(one.get("invalid_tool_calls") or ())]
    calls = calls or list(filter(None, [one.get("function_call") or more.get("function_call")]))
    thinking = first_of(one, "reasoning_content", "reasoning", "thinking") or more.get("reasoning_content")
    if not thinking and one.get("thinking_blocks"):
        thinking = next(read_blocks("assistant", one["thinking_blocks"])).thinking
    words = [message.text, as_text(one.get("refusal"))]
    if one.get("audio"):
        words += [media("audio"), as_text(one["audio"].get("transcript"))]
    words += [media("image") for _ in one.get("images") or ()]
    failed = one.get("is_error") or (message.role == "tool" and (one.get("error") or one.get("status") == "error"))
    return Message(
        message.role,
        "\n\n".join(filter(None, words)),
        message.calls or tuple(map(read_call, calls)),
        message.thinking or result_text(thinking or None),
        message.name or as_text(one.get("name")),
        message.call_id or as_text(one.get("tool_call_id")),
        message.error or bool(failed),
    )


def _written_calls(content: object) -> tuple[ToolCall, ...]:
    """ShareGPT writes a call, or a list of them, as JSON in a message of its own."""
    try:
        calls: Any = json.loads(content) if isinstance(content, str) else content
    except ValueError:
        raise ValueError("has a tool call that is not valid JSON") from None
    return tuple(map(read_call, calls if isinstance(calls, list) else [calls]))


def _item(kind: str, item: Block) -> list[Message]:
    """An item of the Responses API that has no role."""
    if kind == "reasoning":
        return list(read_blocks("assistant", [item]))
    if kind in _CALL_ITEMS:
        return [Message("assistant", calls=(read_call(item),))]
    if kind.endswith(("_call_output", "_call_result")):
        return [read_result({**item, "call_id": first_of(item, "call_id", "callId", "id")})]
    if not kind.endswith("_call"):
        if "content" in item and "id" not in item:
            raise ValueError(f"has the unknown role {quoted(kind)}")
        return [Message("system", media(kind))]
    # A tool that the provider runs itself has its call and its result in one item.
    arguments = first_of(item, "arguments", "action", "queries", "code", "operation", "revised_prompt")
    call = ToolCall(
        as_text(item.get("name")) or kind.removesuffix("_call"),
        as_text(arguments),
        as_text(first_of(item, "call_id", "id")),
    )
    result = first_of(item, "error", "output", "outputs", "results", "result")
    if result is None:
        return [Message("assistant", calls=(call,))]
    words = media("image") if kind == "image_generation_call" else result_text(result)
    failed = bool(item.get("error")) or item.get("status") == "failed"
    return [Message("assistant", calls=(call,)), Message("tool", words, name=call.name, call_id=call.id, error=failed)]
