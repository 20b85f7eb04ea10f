"""A list of messages, or of retrieved passages, as one cell of a table."""

import json
from collections.abc import Mapping, Sequence
from typing import Self

from juryroom.domain.chat_formats import looks_like_messages, read_messages
from juryroom.domain.messages import Message, Messages
from juryroom.errors import JuryroomError, counted, quoted
from juryroom.files import limits
from juryroom.files.cells import structured, with_numbers

# The fields whose cells may be lists of messages.
MESSAGE_ROLES = frozenset(
    {"messages", "messages_a", "messages_b", "history", "question", "conversation", "answer", "answer_a", "answer_b"}
)

_PASSAGE_TEXTS = ("text", "content", "page_content", "passage", "chunk", "snippet")
_PASSAGE_NAMES = ("title", "name", "id", "document_id", "doc_id", "doc_uri", "source", "url")
_TEXT_KEYS = frozenset({"role", "content", "name", "tool_call_id"})
_SHOWN = 60


class MessageCell(str):
    """Its text is a summary, which is what a preview shows. Two are equal if their `messages` are."""

    __slots__ = ("_hash", "messages")
    messages: Messages
    _hash: int

    def __new__(cls, messages: Messages) -> Self:
        cell = super().__new__(cls, _summary(messages))
        cell.messages, cell._hash = messages, hash(messages)
        return cell

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MessageCell) and self.messages == other.messages

    def __ne__(self, other: object) -> bool:
        return not self == other


def cell_of(messages: Sequence[Message]) -> str:
    return MessageCell(tuple(messages)) if messages else ""


def messages_in(cell: str) -> Messages:
    return cell.messages if isinstance(cell, MessageCell) else ()


def checked(messages: Messages) -> str:
    """`cell_of`, within the limits. A refusal continues "row 7"."""
    _check_count(len(messages))
    size = sum([len(one.text) + len(one.thinking) for one in messages])
    if size + sum([len(call.arguments) for one in messages for call in one.calls]) > limits.MOST_CHARACTERS:
        raise JuryroomError(f"has a transcript of more than {limits.MOST_CHARACTERS:,} characters")
    return cell_of(messages)


def read_cell(value: object, *, sure: bool = False) -> str | None:
    """The messages in a typed value, or None if it holds something else. With `sure`, any list of objects must."""
    if isinstance(value, tuple) and value and all(isinstance(one, Message) for one in value):
        return checked(value)
    if not isinstance(value, list):
        return None
    if not (looks_like_messages(value) or (sure and any(isinstance(one, dict) for one in value))):
        return None if value else ""
    _check_count(len(value))
    try:
        messages = read_messages([one if _only_text(one) else with_numbers(one) for one in value])
    except JuryroomError as cause:
        raise JuryroomError(f": {cause}") from cause
    return checked(messages)


def _only_text(message: object) -> bool:
    return isinstance(message, dict) and type(message.get("content")) is str and message.keys() <= _TEXT_KEYS


def read_text_cell(cell: str, *, sure: bool = False) -> str:
    """The messages that a cell spells as JSON or as Python does, or else the cell."""
    if isinstance(cell, MessageCell):
        return cell
    value = structured(cell)
    if value is None and sure and cell.startswith("[") and "{" in cell[:20]:
        raise JuryroomError("has messages that are not valid JSON; a spreadsheet may have cut the cell short")
    found = read_cell(value, sure=sure) if value or sure else None
    return cell if found is None else found


def read_passages(value: object) -> str | None:
    """The passages in a list of texts, or of objects with a text. None if it is no list."""
    if not isinstance(value, list):
        return None
    _check_count(len(value))
    return checked(tuple(_passage(number, one) for number, one in enumerate(value, start=1) if one is not None))


def _passage(number: int, given: object) -> Message:
    if not isinstance(given, Mapping):
        return Message("passage", str(given))
    fields = {**(given["metadata"] if isinstance(given.get("metadata"), Mapping) else {}), **given}
    text = next((fields[key] for key in _PASSAGE_TEXTS if fields.get(key) is not None), None)
    if text is None:
        raise JuryroomError(f': passage {number} has no "text"')
    name = next((str(fields[key]) for key in _PASSAGE_NAMES if fields.get(key) not in (None, "")), "")
    return Message("passage", str(text) if isinstance(text, str) else json.dumps(with_numbers(text)), name=name.strip())


def _check_count(count: int) -> None:
    if count > limits.MOST_MESSAGES:
        raise JuryroomError(f"has a transcript of more than {limits.MOST_MESSAGES:,} messages")


def _summary(messages: Messages) -> str:
    first = next((one for one in messages if one.role == "user"), messages[0])
    last = next((one for one in reversed(messages) if one.role == "assistant" and one.text), first)
    if first.role == last.role == "passage":
        words = f"{counted(len(messages), 'passage')}: {quoted(first.text[: 2 * _SHOWN], _SHOWN)}"
    else:
        calls = sum([len(one.calls) for one in messages])
        tools = f", {counted(calls, 'tool call')}" if calls else ""
        ends = [first] if last is first else [first, last]
        said = " … ".join(f"{one.role.capitalize()}: {quoted(one.text[: 2 * _SHOWN], _SHOWN)}" for one in ends)
        words = f"{counted(len(messages), 'message')}{tools}. {said}"
    return words.encode(errors="replace").decode()
