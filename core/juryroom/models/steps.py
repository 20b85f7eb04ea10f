"""The record of a call: its requests, tool uses and replies.

The steps gather in the DSPy setting `steps`, which follows a program into the threads that it starts.
"""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TypedDict

import dspy

from juryroom.models.specs import LONGEST_REPLY

_KEPT_OF_OVERLONG = 1000


class Step(TypedDict, total=False):
    """`errors` has the cause of each failed attempt. `lost` means that one of those may have been billed."""

    kind: Literal["request", "tool", "function", "endpoint"]
    name: str
    arguments: str
    messages: list[dict[str, str]]
    settings: dict[str, object]
    errors: list[str]
    lost: bool
    reply: str
    thinking: str
    finish: str
    model: str
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    seconds: float


def current() -> list[Step]:
    """The steps of this thread's call so far."""
    steps: list[Step] = dspy.settings.get("steps", [])
    return steps


@contextmanager
def recorded(step: Step) -> Iterator[Step]:
    """Adds the step to the call under way, and times it. It stays on record even if it fails."""
    current().append(step)
    began = time.perf_counter()
    try:
        yield step
    finally:
        step["seconds"] = round(time.perf_counter() - began, 3)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)


def shortened(value: object) -> str:
    """What the user's code returned, as text. Only the start is kept of one that is too long to store."""
    text = as_text(value)
    return text if len(text) <= LONGEST_REPLY else f"{text[:_KEPT_OF_OVERLONG]}… ({len(text):,} characters in all)"
