"""The messages that questions and answers are made of."""

import json
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

Role = Literal["system", "user", "assistant", "tool", "passage"]

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
CITATION = re.compile(r"\bsteps? (\d{1,5}(?:(?:, ?|,? and | to | ?[-–] ?)\d{1,5})*)\b", re.IGNORECASE)
_RANGE = re.compile(r"(\d+)(?:(?: to | ?[-–] ?)(\d+))?")


class ToolCall(NamedTuple):
    """`arguments` is the text that the caller wrote, usually JSON. An `id` may repeat within a transcript."""

    name: str
    arguments: str = ""
    id: str = ""


class Message(NamedTuple):
    """One step of a transcript. Images and other media stand in `text` as `media` names them.

    A `tool` message is the result of the nearest earlier call with its `call_id`, and `name` is that tool's. A
    `passage` is a retrieved text, and `name` is its title or id. A simulated user can have `calls` too.
    """

    role: Role
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    thinking: str = ""
    name: str = ""
    call_id: str = ""
    error: bool = False


Messages = tuple[Message, ...]


def media(kind: str, name: str = "") -> str:
    """The text that stands for an image, a sound or a file. Its bytes are not stored."""
    return f"[{kind} not stored: {name}]" if name else f"[{kind} not stored]"


def to_json(messages: Sequence[Message]) -> str:
    """As stored: without the fields that are empty, and the empty text for no messages."""
    if not messages:
        return ""
    return _ENCODER.encode(
        [{name: value for name, value in zip(Message._fields, one, strict=True) if value} for one in messages]
    )


def from_json(stored: str | None) -> Messages:
    if not stored:
        return ()
    return tuple(
        Message(**one | {"calls": tuple(ToolCall(*call) for call in one["calls"])} if "calls" in one else one)
        for one in json.loads(stored)
    )


def final_text(messages: Sequence[Message]) -> str:
    """The last thing that the agent said in words."""
    return next((one.text for one in reversed(messages) if one.role == "assistant" and one.text.strip()), "")


def beyond_text(messages: Sequence[Message]) -> Messages:
    """What an answer stores beside its final text: nothing if it is one plain reply, so that it keeps its id."""
    return () if list(messages) == [Message("assistant", final_text(messages))] else tuple(messages)


def transcript(asked: Sequence[Message], text: str, answer: Sequence[Message]) -> Messages:
    """A question's messages and an answer's, in the order in which they passed. Steps are numbered from 1 in this.

    A system prompt at the start of the answer is the agent's own, and so comes before the question.
    """
    own = next((place for place, one in enumerate(answer) if one.role != "system"), len(answer))
    return (*answer[:own], *asked, *(answer[own:] if answer else [Message("assistant", text)]))


def passages(messages: Sequence[Message]) -> Messages:
    return tuple(one for one in messages if one.role == "passage")


def cited_steps(reason: str, steps: int) -> list[int]:
    """The steps that a judge's reason names, as in "step 7" or "steps 3 to 5", in a transcript of so many."""
    cited: dict[int, None] = {}
    for numbers in CITATION.findall(reason):
        for first, last in _RANGE.findall(numbers):
            cited |= dict.fromkeys(range(max(int(first), 1), min(int(last or first), steps) + 1))
    return list(cited)
