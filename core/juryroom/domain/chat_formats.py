"""Messages as providers write them, read and written: OpenAI's chat form."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from juryroom.domain.messages import Message, Messages, Role, ToolCall, media
from juryroom.errors import JuryroomError, quoted

_ROLES: dict[str, Role] = {
    "system": "system", "developer": "system", "user": "user", "assistant": "assistant", "tool": "tool",
    "passage": "passage",
}  # fmt: skip


def looks_like_messages(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(one, dict) and "role" in one for one in value)


def read_messages(given: Sequence[Mapping[str, Any]]) -> Messages:
    """Raises JuryroomError, with the message's number, for one that cannot be read."""
    found = []
    for number, one in enumerate(given, start=1):
        if (role := _ROLES.get(one.get("role", ""))) is None:
            raise JuryroomError(f"message {number} has the unknown role {quoted(str(one.get('role')))}")
        calls = tuple(_call(call) for call in one.get("tool_calls") or ())
        about = one.get("reasoning_content") or "", one.get("name") or "", one.get("tool_call_id") or ""
        found.append(Message(role, _text(one.get("content")), calls, *about, bool(one.get("is_error"))))
    return tuple(found)


def to_openai(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """`read_messages` gives the same messages back."""
    written = []
    for one in messages:
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}} for c in one.calls
        ]
        more = {
            "tool_calls": calls,
            "reasoning_content": one.thinking,
            "name": one.name,
            "tool_call_id": one.call_id,
            "is_error": one.error,
        }
        written.append({"role": one.role, "content": one.text} | {name: value for name, value in more.items() if value})
    return written


def _text(content: str | Sequence[Mapping[str, Any]] | None) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "\n\n".join(part["text"] if "text" in part else media(part["type"]) for part in content)


def _call(call: Mapping[str, Any]) -> ToolCall:
    arguments = call["function"].get("arguments", "")
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return ToolCall(call["function"]["name"], text, call.get("id") or "")
