"""A question that is a conversation: its turns in a variant, and its messages as text to read."""

import re
from collections.abc import Sequence

from juryroom.domain.messages import Message
from juryroom.domain.records import NEXT_TURN, Question
from juryroom.errors import counted

NO_TEXT = "No text: the user's turns are in each answer's transcript"

_MARK = re.compile(rf"\s*{re.escape(NEXT_TURN.strip())}\s*", re.IGNORECASE)


def split_turns(wording: str) -> list[str]:
    """The user's turns in a variant, however the marks between them are spaced."""
    return _MARK.split(wording)


def turn_problem(question: Question, wording: str) -> str | None:
    """Why this is no rewording of each of the user's turns."""
    own, given = question.user_turns(), split_turns(wording)
    if len(given) != len(own):
        advice = f"; reword each one, with {NEXT_TURN.strip()} between them" if len(own) > 1 else ""
        return f"it has {counted(len(given), 'turn')} and the question has {len(own)}{advice}"
    empty = (number for number, (old, new) in enumerate(zip(own, given, strict=True), start=1) if old and not new)
    return next((f"turn {number} has no text" for number in empty), None)


def message_text(message: Message) -> str:
    """With its calls to tools."""
    return "\n".join(filter(None, [message.text, *(f"{call.name}({call.arguments})" for call in message.calls)]))


def conversation_text(messages: Sequence[Message]) -> str:
    return "\n".join(f"{one.role.capitalize()}: {message_text(one)}" for one in messages)


def title(text: str, reference_material: str) -> str:
    """What stands for a question in a list."""
    return text or (f"No text. Reference material: {reference_material}" if reference_material else NO_TEXT)
