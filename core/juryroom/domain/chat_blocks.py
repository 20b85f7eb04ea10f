"""The parts of one message's content, as each provider spells them: text, thinking, calls, results and media."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from juryroom.domain.messages import Message, Role, ToolCall, media

Block = Mapping[str, Any]

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
_LONGEST_MEDIA_NAME = 200
_TEXTS = {"text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal"}
_THINKING = {"thinking", "reasoning", "redacted_thinking"}
_CALLS = {"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "tool-call", "server_tool_call", "function_call"}
_RESULTS = ("tool_result", "tool-result", "tool_call_response", "function_call_output")
_MEDIA = {
    "image": "image", "image_url": "image", "input_image": "image", "image_file": "image",
    "computer_screenshot": "image", "audio": "audio", "input_audio": "audio", "output_audio": "audio",
    "video": "video", "video_url": "video", "document": "document", "input_file": "file",
}  # fmt: skip
# Gemini's and Bedrock's parts have no type, but one key that says what they hold.
_WRAPPERS = {
    "function_call": "tool_use", "functionCall": "tool_use", "toolUse": "tool_use",
    "function_response": "tool_result", "functionResponse": "tool_result", "toolResult": "tool_result",
    "inline_data": "file", "inlineData": "file", "file_data": "file", "fileData": "file",
}  # fmt: skip
_ID_KEYS = ("tool_use_id", "tool_call_id", "call_id", "toolCallId", "toolUseId", "id")
_NAME_KEYS = ("filename", "title", "path", "url", "uri", "file_uri", "fileUri", "file_id")
_TYPE_KEYS = ("media_type", "mime_type", "mimeType", "mediaType", "format")


def as_text(value: object) -> str:
    """Text as it is, and anything else as JSON. A lone surrogate, which JSON can spell, cannot be stored."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else _ENCODER.encode(value)
    return text if text.isascii() else text.encode(errors="replace").decode()


def first_of(fields: Block, *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def read_call(call: Block) -> ToolCall:
    """OpenAI puts the name and arguments under `function`, and Inspect the name alone. The others keep them flat."""
    inner = call.get("function") or call.get("custom") or call
    name: object
    if isinstance(inner, str):
        name, inner = inner, call
    else:
        name = inner.get("name") or inner.get("function_name") or inner.get("toolName")
    if not name or not isinstance(name, str):
        raise ValueError("has a tool call with no name")
    arguments = inner.get("arguments")
    if arguments is None:
        arguments = first_of(inner, "input", "args", "kwargs")
    # A Responses item has both ids, and its result names `call_id`.
    return ToolCall(as_text(name), as_text(arguments), as_text(call.get("call_id") or call.get("id") or _id(call)))


def result_text(content: object) -> str:
    """What a tool returned. A list is content blocks only if it looks like them, since a tool may return any JSON."""
    blocks = [content] if isinstance(content, Mapping) else content
    if not isinstance(blocks, list) or not blocks or not all(isinstance(one, Mapping) for one in blocks):
        return as_text(content)
    if all(one.keys() == {"text"} or "type" in one for one in blocks) and any(map(_is_content, blocks)):
        return "\n\n".join(_shown(*_typed(one)) for one in blocks)
    return as_text(content)


def read_blocks(role: Role, blocks: Sequence[Block | str]) -> Iterator[Message]:
    """One message, or several where tool results or passages stand among its blocks."""
    texts: list[str] = []
    thoughts: list[str] = []
    calls: list[ToolCall] = []
    # Anthropic splits a sentence into blocks at each citation.
    between = "" if any(isinstance(one, Mapping) and one.get("citations") for one in blocks) else "\n\n"
    between = between if role == "assistant" else "\n\n"
    split = False
    for given in blocks:
        kind, block = _typed(given)
        if kind in _THINKING:
            thoughts.append(_thought(block))
        elif kind in _CALLS:
            calls.append(read_call(block))
        elif kind.endswith(_RESULTS) or kind == "search_result":
            if texts or thoughts or calls:
                yield Message(role, between.join(texts), tuple(calls), "\n\n".join(thoughts))
            texts, thoughts, calls, split = [], [], [], True
            yield _passage(block) if kind == "search_result" else read_result(block)
        elif words := _shown(kind, block):
            texts.append(words)
    if texts or thoughts or calls or not split:
        yield Message(role, between.join(texts), tuple(calls), "\n\n".join(thoughts))


def read_result(block: Block) -> Message:
    content = result_text(first_of(block, "content", "response", "result", "output"))
    failed = bool(block.get("is_error") or block.get("isError")) or block.get("status") == "error"
    name = as_text(block.get("name") or block.get("toolName"))
    return Message("tool", content, name=name, call_id=as_text(_id(block)), error=failed)


def _id(block: Block) -> object:
    return first_of(block, *_ID_KEYS)


def _is_content(block: Block) -> bool:
    kind = as_text(block.get("type", "text"))
    if kind in _TEXTS:
        return "text" in block
    return kind in _MEDIA or kind in ("search_result", "web_search_result") or (kind == "file" and "file" in block)


def _typed(block: Block | str) -> tuple[str, Block]:
    if isinstance(block, str):
        return "text", {"text": block}
    if kind := block.get("type"):
        return as_text(kind), block
    if block.get("text") is not None:
        return "thinking" if block.get("thought") else "text", block
    key = next((key for key, value in block.items() if value is not None), "empty block")
    key = next((wrapper for wrapper in _WRAPPERS if block.get(wrapper)), key)
    return _WRAPPERS.get(key, key), block[key] if isinstance(block.get(key), Mapping) else block


def _thought(block: Block) -> str:
    hidden = block.get("redacted") or block.get("type") == "redacted_thinking"
    for key in ("summary",) if hidden else ("thinking", "reasoning", "text", "content", "summary"):
        if block.get(key):
            return result_text(block[key])
    return media("encrypted thinking") if hidden or block.get("encrypted_content") else ""


def _passage(block: Block) -> Message:
    return Message("passage", result_text(block.get("content")), name=as_text(first_of(block, "title", "source")))


def _shown(kind: str, block: Block) -> str:
    """A block's words, or else its name."""
    if kind in _TEXTS:
        words = first_of(block, "text", "content", "refusal", "value")
        if not isinstance(words, str | None):
            # The Assistants API keeps a text's annotations beside its value.
            words = words["value"]
        return as_text(words)
    if kind in ("search_result", "web_search_result"):
        heading = (as_text(block.get(key)) for key in ("title", "source", "url"))
        return "\n".join(filter(None, [*heading, result_text(block.get("content"))]))
    source = block.get("source")
    if kind == "document" and isinstance(source, Mapping) and source.get("type") in ("text", "content"):
        words = result_text(first_of(source, "data", "content"))
        return "\n".join(filter(None, [as_text(block.get("title")), as_text(block.get("context")), words]))
    inner = first_of(block, kind, "source", "image_url")
    about = {**block, **inner} if isinstance(inner, Mapping) else {"url": _address(inner), **block}
    named = media(_MEDIA.get(kind) or as_text(block.get("modality")) or kind, _media_name(about))
    return f"{named}\n{as_text(about['transcript'])}" if about.get("transcript") else named


def _address(value: object) -> str | None:
    """Where a field holds either an address or the bytes in base 64, only the first is a name."""
    return value if isinstance(value, str) and re.match(r"\w+:|.{1,200}\.\w{2,4}\Z", value) else None


def _media_name(about: Block) -> str:
    name = as_text(first_of(about, *_NAME_KEYS, *_TYPE_KEYS))
    if name.startswith("data:"):
        return re.split("[;,]", name[5:_LONGEST_MEDIA_NAME])[0]
    # An address may carry a password, or a signature in its query.
    name = re.sub(r"(?<=://)[^/]*@|[?#].*", "", name[: 10 * _LONGEST_MEDIA_NAME]) if "://" in name else name
    return name[:_LONGEST_MEDIA_NAME]
