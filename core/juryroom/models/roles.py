"""Messages in the roles that a model's API takes, and in words for what takes no roles."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count, takewhile

from dspy import lm15

from juryroom.domain.messages import Message, Messages, ToolCall


def split_system(messages: Sequence[Message]) -> tuple[Messages, Messages]:
    """The system messages at the start, and the rest."""
    opening = tuple(takewhile(lambda one: one.role == "system", messages))
    return opening, tuple(messages[len(opening) :])


def in_words(message: Message) -> str:
    """Its text, with its calls, and with what a result or a passage is."""
    calls = [f"[Calls {call.name}({call.arguments})]" for call in message.calls]
    label = {"tool": "Error from the tool" if message.error else "Result of the tool", "passage": "Passage"}
    heading = f"[{label[message.role]} {message.name}".strip() + "]" if message.role in label else ""
    return "\n".join(filter(None, [heading, message.text, *calls]))


def as_one_text(messages: Sequence[Message]) -> str:
    """A lone question as it is, and a conversation with the role before each message."""
    if len(messages) == 1:
        return messages[0].text
    return "\n\n".join(f"{one.role.capitalize()}: {in_words(one)}" for one in messages)


def continued(request: lm15.Request, earlier: Sequence[Message], *, embedded: bool) -> lm15.Request:
    """The request, with these messages before its own. Their system prompt follows the request's."""
    system, turns = for_model(str(request.system or ""), earlier, embedded=embedded)
    return replace(request, system=system, messages=(*turns, *request.messages))


def for_model(
    instructions: str, messages: Sequence[Message], *, embedded: bool
) -> tuple[str | None, tuple[lm15.Message, ...]]:
    """A request's system prompt and messages.

    An embedded model gets the calls and results in words, since many chat templates would drop them. It gets the
    messages' system prompt apart from the `instructions`, so that its engine breaks up control tokens in it.
    """
    opening, rest = ((), tuple(messages)) if embedded else split_system(messages)
    system = "\n\n".join(filter(None, [instructions, *(one.text for one in opening)]))
    return system or None, tuple(map(_worded, rest) if embedded else _with_tools(rest))


def _worded(message: Message) -> lm15.Message:
    make = {"system": lm15.Message.developer, "assistant": lm15.Message.assistant}.get(message.role, lm15.Message.user)
    return make(in_words(message))


def _with_tools(messages: Messages) -> Iterator[lm15.Message]:
    """Providers refuse a repeated id, so each call gets a new one. A call or a result on its own goes in words."""
    place, ids = 0, (f"call_{number}" for number in count(1))
    while place < len(messages):
        message, place = messages[place], place + 1
        if message.role != "assistant" or not message.calls:
            yield _worded(message)
            continue
        results = []
        while place < len(messages) and messages[place].role == "tool":
            results.append(messages[place])
            place += 1
        calls, answers, alone = [], [], []
        for call in message.calls:
            result = next((one for one in results if one.call_id == call.id), None)
            if not call.name or result is None or (arguments := _arguments(call)) is None:
                alone.append(call)
                continue
            results.remove(result)
            calls.append(lm15.ToolCallPart(id_ := next(ids), call.name, arguments))
            answers.append(lm15.ToolResultPart(id_, (lm15.TextPart(result.text),), call.name, result.error))
        words = in_words(message._replace(calls=tuple(alone)))
        yield lm15.Message.assistant([*([lm15.TextPart(words)] if words else []), *calls])
        yield from [lm15.Message.tool(answers)] if answers else []
        yield from map(_worded, results)


def _arguments(call: ToolCall) -> dict[str, object] | None:
    with suppress(ValueError, RecursionError):
        arguments = json.loads(call.arguments or "{}")
        json.dumps(arguments, allow_nan=False)
        return arguments if isinstance(arguments, dict) else None
    return None
