"""The messages that the user's code or endpoint is given, and the answer in what it gives back."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from juryroom.domain.chat_formats import looks_like_messages, read_messages, to_openai
from juryroom.domain.messages import Message, Messages, final_text
from juryroom.domain.records import Outcome
from juryroom.errors import JuryroomError
from juryroom.models.roles import as_one_text, in_words, split_system
from juryroom.models.specs import LONGEST_REPLY, OVERLONG
from juryroom.models.steps import as_text

BESIDE_THE_ANSWER = ("messages", "passages")

_PASSAGE_TEXT = ("text", "content", "page_content", "long_text", "passage")
_PASSAGE_NAME = ("title", "name", "id", "source")


def as_dicts(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """In OpenAI's chat form, which has no role for a passage."""
    return to_openai([Message("user", in_words(one)) if one.role == "passage" else one for one in messages])


def messages_in(value: object) -> list[Any]:
    """The message or messages that the value is, if it is. Providers' libraries make theirs with pydantic."""
    given = [_plain(one) for one in (value if isinstance(value, list | tuple) else [value])]
    return given if looks_like_messages(given) else []


def answer_of(value: object, beside: Mapping[str, object], sent: Sequence[Message], status: str) -> Outcome | None:
    """`value` is a text, a number, a list, messages or None, and `beside` may hold messages and passages.

    None if there is no answer in them. One that only calls tools is an answer, with no text.
    """
    direct = messages_in(value)
    usable = not math.isnan(value) if isinstance(value, float) else isinstance(value, str | int | list) and value != []
    text = as_text(value) if usable and not direct else ""
    if len(text) > LONGEST_REPLY:
        return Outcome("failed", OVERLONG)
    try:
        said = _new(read_messages(messages_in(beside.get("messages")) or direct), sent)
        text = (text or final_text(_new(read_messages(direct), sent) or said)).strip()
    except JuryroomError as problem:
        return Outcome("failed", f"The agent's messages cannot be read: {str(problem).removesuffix('.')}.")
    if not text and not any(one.calls for one in said):
        return None
    if text != final_text(said).strip():
        said.append(Message("assistant", text))
    last = max((place for place, one in enumerate(said) if one.role == "assistant"), default=len(said))
    said[last:last] = _passages(beside.get("passages"))
    return Outcome(status, text, messages=() if said == [Message("assistant", text)] else tuple(said))


def _new(given: Messages, sent: Sequence[Message]) -> list[Message]:
    """Much code returns the whole conversation, so what it was sent is left out. A system prompt of its own stays."""
    (system, rest), (sent_system, asked) = split_system(given), split_system(read_messages(as_dicts(sent)))
    own = [one for one in system if one.text not in [known.text for known in sent_system]]
    for echo in (asked, (Message("user", as_one_text(sent)),), asked[-1:]):
        if [(one.role, one.text) for one in rest[: len(echo)]] == [(one.role, one.text) for one in echo]:
            rest = rest[len(echo) :]
            break
    # Spacing around a lone reply must not make it a transcript.
    return [*own, *(one._replace(text=one.text.strip()) if one.role == "assistant" else one for one in rest)]


def _passages(given: object) -> list[Message]:
    found = []
    for entry in map(_plain, given if isinstance(given, list | tuple) else [given]):
        fields = entry if isinstance(entry, Mapping) else {}
        text = next((fields[key] for key in _PASSAGE_TEXT if key in fields), entry)
        name = next((fields[key] for key in _PASSAGE_NAME if fields.get(key) is not None), "")
        if text is not None and as_text(text).strip():
            found.append(Message("passage", as_text(text), name=as_text(name)))
    return found


def _plain(value: object) -> object:
    return value.model_dump(exclude_none=True) if isinstance(value, BaseModel) else value
