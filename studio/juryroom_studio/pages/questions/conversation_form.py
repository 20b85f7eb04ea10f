"""The part of the question form for a conversation: a system prompt, earlier turns, and scripted further turns."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from juryroom.domain.messages import Message, Messages
from juryroom.features.sets import message_text
from juryroom_studio.widgets import draw

# Some messages that are added and removed together, under the id of their boxes.
Part = tuple[str, Messages]


@dataclass(frozen=True)
class Conversation:
    """The form's boxes, which its buttons add and remove. Each of the `earlier` parts opens with a user's turn."""

    system: Part
    earlier: list[Part]
    further: list[Part]

    @classmethod
    def of(cls, history: Messages, turns: Sequence[str]) -> "Conversation":
        start = next((place for place, one in enumerate(history) if one.role != "system"), len(history))
        exchanges: list[list[Message]] = []
        for message in history[start:]:
            if message.role == "user" or not exchanges:
                exchanges.append([])
            exchanges[-1].append(message)
        system = _part(*history[:start] or [Message("system")])
        return cls(system, [_part(*one) for one in exchanges], [_part(Message("user", text)) for text in turns])


def edit_history(conversation: Conversation, stored: Messages) -> Messages:
    """A box left empty is no message, unless it was `stored` so."""
    history = _boxes(conversation.system, {"system": "System prompt"})
    for number, part in enumerate(conversation.earlier, start=1):
        history += _removable(part, conversation.earlier, f"Earlier turn {number}")
    added = _part(Message("user"), Message("assistant"))
    st.button("Add an earlier turn", icon=":material/add:", on_click=conversation.earlier.append, args=(added,))
    return tuple(one for one in history if one.text.strip() or one.calls or one.role == "tool" or one in stored)


def edit_turns(conversation: Conversation) -> list[str]:
    st.caption(
        "The agent is sent the system prompt, the earlier turns and the question. "
        "A further turn follows each of its replies."
    )
    turns = []
    for number, part in enumerate(conversation.further, start=1):
        turns += _removable(part, conversation.further, f"Further turn {number}")
    added = _part(Message("user"))
    st.button("Add a further turn", icon=":material/add:", on_click=conversation.further.append, args=(added,))
    return [one.text for one in turns if one.text.strip()]


def _part(*messages: Message) -> Part:
    return uuid.uuid4().hex, messages


def _removable(part: Part, parts: list[Part], name: str) -> list[Message]:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container():
            typed = _boxes(part, {"user": f"{name}: the user"})
        st.button("Remove", key=f"{part[0]}_remove", on_click=parts.remove, args=(part,), size="small")
    return typed


def _boxes(part: Part, labels: dict[str, str]) -> list[Message]:
    """Only the texts can be edited. All else that a message has stays as it is."""
    key, messages = part
    typed = []
    for place, message in enumerate(messages):
        label = labels.get(message.role, f"The {message.role}")
        text = st.text_area(label, message.text, key=f"{key}_{place}", height=68)
        if message.calls:
            st.html(draw.text(f"Calls {message_text(message._replace(text=''))}", "jr-label"))
        typed.append(message._replace(text=text))
    return typed
