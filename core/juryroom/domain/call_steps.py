"""Answers and a call's steps in words, the same on a page and in a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from textwrap import indent
from typing import Any, TypeVar

from juryroom.errors import dollars

Answer = TypeVar("Answer")

NONE_RECORDED = "No call is on record for this item: its answers and verdicts were imported, or stored without one."


def with_titles(answers: Sequence[Answer]) -> Iterator[tuple[str, Answer]]:
    return zip(["Answer A", "Answer B"] if len(answers) == 2 else ["Answer"], answers, strict=True)


def title(call: Mapping[str, Any]) -> str:
    """For a stored call."""
    order = call["order"] and f"{call['order'][0]} shown first"
    return " · ".join(filter(None, [call["model"], call["criterion"], order, call["status"], f"run {call['run']}"]))


def measures(call: Mapping[str, Any]) -> str:
    """The tokens, cost and time of a call or of one step, as far as they are known."""
    tokens = [
        f"{call[f'{way}put_tokens']:,} {way}" for way in ("in", "out") if call.get(f"{way}put_tokens") is not None
    ]
    parts = [f"tokens: {', '.join(tokens)}"] if tokens else []
    if "cost" in call:
        parts.append("cost unknown" if call["cost"] is None else dollars(call["cost"]) if call["cost"] else "no cost")
    return " · ".join([*parts, *([] if call.get("seconds") is None else [f"{call['seconds']:.2f} s"])])


def heading(step: Mapping[str, Any]) -> str:
    if step["kind"] != "request":
        return f"{step['kind'].capitalize()} {step['name']}"
    settings = [f"{name.replace('_', ' ')} {value}" for name, value in step["settings"].items() if name != "tools"]
    return " · ".join([f"Request to {step['model']}" if "model" in step else "Request", *settings])


def parts(step: Mapping[str, Any]) -> Iterator[tuple[str, str, bool]]:
    """Each text of a step in order: its title, the text, and whether it came back rather than went out."""
    for message in step.get("messages", ()):
        yield message["role"], message["content"], False
    if tools := step.get("settings", {}).get("tools"):
        yield "tools", "\n".join(f"{t['name']}: {t['description']} {t['parameters']}" for t in tools), False
    if "arguments" in step:
        yield "sent", step["arguments"], False
    for attempt, cause in enumerate(step.get("errors", ()), start=1):
        yield f"attempt {attempt} failed", cause, True
    if "thinking" in step:
        yield "thinking", step["thinking"], True
    if "reply" in step:
        finish = step.get("finish", "stop")
        yield "reply" if finish == "stop" else f"reply, ended by: {finish}", step["reply"], True


def as_text(name: str, call: Mapping[str, Any]) -> str:
    lines = [" · ".join(filter(None, [name, measures(call)]))]
    for step in call["steps"]:
        lines.append(f"  {heading(step)}")
        lines += [f"    [{part}]\n{indent(text, '      ')}" for part, text, _ in parts(step)]
    return "\n".join(lines)
