"""What an agent did in one of Inspect AI's samples: its messages, tokens, cost and time."""

from collections import Counter
from typing import Any

from juryroom.domain.chat_formats import read_messages
from juryroom.domain.messages import Message, Messages, final_text
from juryroom.files.cells import to_text as text
from juryroom.files.cells import with_numbers
from juryroom.files.logs.objects import amount, total, usage
from juryroom.files.tables import Record

_ATTACHMENT = "attachment://"
_OTHER_ROLES = ("user", "grader")


def steps(sample: Record, answer: str) -> Messages:
    """The agent's system prompt and all that followed the sample's input. Nothing if that is one plain reply."""
    logged = sample.get("messages") or []
    given = [{"role": "user", "content": sample["input"]}] if isinstance(sample["input"], str) else sample["input"]
    prompts = [one["content"] for one in given if one["role"] == "system"]
    to_skip = Counter(one["role"] for one in given if one["role"] != "system")
    own = []
    for one in logged:
        if to_skip[one["role"]] and one.get("source") != "generate":
            to_skip[one["role"]] -= 1
        elif one["role"] != "system" or one["content"] not in prompts:
            own.append(one)
    if not any(one.get("tool_calls") for one in own) and sum(one["role"] == "assistant" for one in own) < 2:
        return ()
    messages = read_messages([_message(_resolved(one, sample.get("attachments") or {})) for one in own])
    # An agent may hand in its answer through a tool.
    return messages if answer in ("", text(final_text(messages))) else (*messages, Message("assistant", answer))


def spent(sample: Record, agent: str) -> Record:
    """Up to where scoring began, since the agent's model may be a judge too. Helper models count as the agent's."""
    events = sample.get("events") or []
    scoring = next((at for at, event in enumerate(events) if event.get("type") == "scorer"), len(events))
    calls = [one for one in events[:scoring] if one["event"] == "model" and one.get("role") not in _OTHER_ROLES]
    logged = [(call.get("output") or {}).get("usage") for call in calls]
    if not events and not any(scorer.startswith("model_graded") for scorer in sample.get("scores") or ()):
        logged = [(sample.get("model_usage") or {}).get(agent)]
    used = [one for one in logged if one]
    seconds = amount(sample.get("working_time") or sample.get("total_time"))
    until_scoring = amount(events[scoring].get("working_start")) if scoring < len(events) else None
    return usage(
        total(map(_input_tokens, used)),
        total(one.get("output_tokens") for one in used),
        total(one.get("total_cost") for one in used),
        min(seconds, until_scoring) if seconds and until_scoring else seconds,
    )


def _input_tokens(used: Record) -> float | None:
    """With those from the cache, which some providers count among the input and others beside it."""
    read, written, stated = (amount(used.get(f"{kind}_tokens")) for kind in ("input", "output", "total"))
    cached = sum(amount(used.get(f"input_tokens_cache_{use}")) or 0 for use in ("read", "write"))
    beside = read is not None and (stated or 0) >= read + cached + (written or 0)
    return read + cached if read is not None and beside else read


def _resolved(value: Any, attachments: Record) -> Any:
    """Long texts and images are kept apart from the messages."""
    if isinstance(value, dict):
        return {key: _resolved(one, attachments) for key, one in value.items()}
    if isinstance(value, list):
        return [_resolved(one, attachments) for one in value]
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    return with_numbers(value)


def _message(one: Record) -> Record:
    message = {"role": one["role"], "content": one["content"], "tool_calls": one.get("tool_calls")}
    if one["role"] != "tool":
        return message
    error = one.get("error") or {}
    return message | {
        "content": one["content"] or error.get("message"),
        "tool_call_id": one.get("tool_call_id"),
        "name": one.get("function"),
        "is_error": bool(error),
    }
