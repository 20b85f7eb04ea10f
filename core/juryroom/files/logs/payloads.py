"""Messages and passages in the free-form inputs and outputs of a trace."""

from typing import Any

from juryroom.domain.chat_blocks import as_text, first_of, result_text
from juryroom.domain.chat_formats import looks_like_messages, read_messages
from juryroom.domain.messages import Message, Messages, Role
from juryroom.files.logs.objects import unpacked
from juryroom.files.logs.samples import scrubbed

_SYSTEM_KEYS = ("system", "instructions", "system_prompt", "system_instruction")
_KEYS: dict[Role, tuple[str, ...]] = {
    "user": ("messages", "contents", "input", "inputs", "prompt", "question", "query", "user_input", "message",
             "kwargs", "args"),
    "assistant": ("choices", "generations", "candidates", "messages", "message", "output", "outputs", "answer",
                  "response", "result", "completion", "content", "text"),
}  # fmt: skip


def messages_in(payload: object, role: Role) -> Messages:
    """An input (the role `user`) or an output (`assistant`). There are none in JSON of an unknown shape."""
    value = unpacked(payload)
    if isinstance(value, str):
        return (Message(role, as_text(value)),) if value.strip() else ()
    if isinstance(value, list):
        # LangChain lists the tools' definitions after the messages.
        value = [one for one in value if not _is_definition(one)]
        if looks_like_messages(value):
            return read_messages(value)
        if value and all(isinstance(one, dict) and as_text(one.get("type")).endswith("text") for one in value):
            return read_messages([{"role": role, "content": value}])
        return messages_in(value[0], role) if len(value) == 1 else ()
    if not isinstance(value, dict):
        return ()
    if looks_like_messages([value]):
        return read_messages([value])
    if role == "assistant" and (value.get("tool_calls") or value.get("function_call")):
        return read_messages([value | {"role": role}])
    for key in _KEYS[role]:
        inner = value.get(key)
        # The first of several candidates is the one that an application uses.
        inner = inner[:1] if key in ("choices", "generations", "candidates") and isinstance(inner, list) else inner
        if found := messages_in(inner, role):
            return found if role == "assistant" or found[0].role == "system" else (*system_prompt(value), *found)
    return ()


def system_prompt(payload: object) -> Messages:
    """One that stands beside the messages, as in Anthropic's requests and OpenAI's Responses."""
    value = unpacked(payload)
    words = result_text(first_of(value, *_SYSTEM_KEYS)) if isinstance(value, dict) else ""
    return (Message("system", words),) if words else ()


def whole(payload: object, role: Role) -> Messages:
    """`messages_in`, or else the payload itself as one message. A traced function's arguments may include a key."""
    value = unpacked(payload)
    if value in (None, "", [], {}):
        return ()
    return messages_in(value, role) or (Message(role, scrubbed(as_text(value))),)


def passages_in(payload: object) -> Messages:
    value = unpacked(payload)
    if isinstance(value, dict):
        value = first_of(value, "documents", "nodes", "results", "passages") or value
    return tuple(_passage(one) for one in (value if isinstance(value, list) else [value]) if one)


def _passage(given: Any) -> Message:
    if not isinstance(given, dict):
        return Message("passage", as_text(given))
    inner = first_of(given, "document", "node", "kwargs")
    one = inner if isinstance(inner, dict) else given
    about = unpacked(one.get("metadata"))
    about = {**about, **one} if isinstance(about, dict) else one
    words = first_of(one, "content", "page_content", "pageContent", "text", "document")
    name = first_of(about, "title", "source", "file_name", "id")
    return Message("passage", as_text(one if words is None else words), name=as_text(name))


def _is_definition(one: object) -> bool:
    content = one.get("content") if isinstance(one, dict) and one.get("role") == "tool" else None
    return isinstance(content, dict) and ("input_schema" in content or content.get("type") == "function")
