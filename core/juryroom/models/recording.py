"""Keep what each call sent and got back, step by step.

A call's steps gather in the DSPy setting `steps`, which follows a program into the threads that it starts.
"""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import dspy
from dspy.clients.call_result import response_text
from dspy.clients.lm15_boundary import history_messages
from dspy.lm15 import Request, Response
from dspy.utils.callback import BaseCallback

from juryroom.models.providers.failures import Withheld
from juryroom.models.providers.retries import Sender
from juryroom.models.specs import LONGEST_REPLY

Step = dict[str, Any]
Price = Callable[[Request, Response], float | None]

_START = 1000
_WHOLE = {
    "stop",
    "end_turn",
    "stop_sequence",
    "eos",
    "eos_token",
    "completed",
    "tool_calls",
    "tool_use",
    "function_call",
}
_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded", "model_length"}
_SETTINGS = {
    "config.temperature": "temperature",
    "config.max_tokens": "max_tokens",
    "config.reasoning": "reasoning_effort",
    "config.reasoning.effort": "reasoning_effort",
}


@contextmanager
def step(kind: str, **known: object) -> Iterator[Step]:
    """A step of the call under way, which stays even if it fails."""
    entry: Step = {"kind": kind, **known}
    dspy.settings.get("steps", []).append(entry)
    began = time.perf_counter()
    try:
        yield entry
    finally:
        entry["seconds"] = round(time.perf_counter() - began, 3)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)


def kept(value: object) -> str:
    """What the user's code gave, for the record. Of one that is too long, only the start."""
    text = as_text(value)
    return text if len(text) <= LONGEST_REPLY else f"{text[:_START]}… ({len(text):,} characters in all)"


class Recorder:
    """A DSPy engine around another way to complete a request. `model` says what that one supports."""

    def __init__(self, complete: Callable[[Request], Response], sender: Sender, price: Price, model: Any) -> None:
        self._complete, self._sender, self._price, self._model = complete, sender, price, model

    def __getattr__(self, name: str) -> Any:
        if name.startswith("support"):
            return getattr(self._model, name)
        raise AttributeError(name)

    def complete(self, request: Request) -> Response:
        messages = [{**message, "content": as_text(message["content"])} for message in history_messages(request)]
        with step("request", messages=messages, settings=_settings(request), errors=[]) as entry:
            response = self._sender.send(lambda: self._complete(request), entry)
            calls = [f"{call.name}({as_text(call.input)})" for call in response.tool_calls]
            refusals = [part.text for part in response.message.parts if part.type == "refusal"]
            finish = "refusal" if refusals else _finish(response)
            entry |= {
                "reply": "\n".join(filter(None, [response_text(response), *refusals, *calls])),
                "finish": finish,
                "model": response.model,
                "input_tokens": response.usage.input_tokens,
                "output_tokens": response.usage.output_tokens,
                "cost": self._price(request, response),
            }
            if thinking := "".join(part.text for part in response.message.parts if part.type == "thinking"):
                entry["thinking"] = thinking
            for change in response.adaptations:
                # The record holds what was sent, which is not always what was asked for.
                if name := _SETTINGS.get(change.field):
                    entry["settings"].pop(name, None)
                    entry["settings"] |= {} if change.applied is None else {name: change.applied}
        if finish not in ("stop", "tool_call", "length"):
            raise Withheld(f"the provider withheld the reply or left it incomplete (finish reason: {finish}).")
        return response if finish == response.finish_reason else replace(response, finish_reason=finish)


class ToolSteps(BaseCallback):
    """Adds each use of a tool to the steps."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[Step, float]] = {}

    def on_tool_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        entry = {"kind": "tool", "name": instance.name, "arguments": as_text(inputs.get("kwargs", inputs))}
        dspy.settings.get("steps", []).append(entry)
        self._open[call_id] = entry, time.perf_counter()

    def on_tool_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        entry, began = self._open.pop(call_id)
        entry |= {"errors": [repr(exception)]} if exception else {"reply": kept(outputs)}
        entry["seconds"] = round(time.perf_counter() - began, 3)


def _finish(response: Response) -> str:
    """Why a reply ended. DSPy reads a reason that it does not know as "stop", and hides any behind a tool call."""
    body = response.provider_data or {}
    if first := (body.get("choices") or body.get("candidates") or [None])[0]:
        stated = first.get("finish_reason") or first.get("finishReason")
    else:
        stated = body.get("stop_reason") or (body.get("incomplete_details") or {}).get("reason") or body.get("status")
    if not stated or (reason := str(stated).lower()) in _WHOLE:
        return str(response.finish_reason)
    return "length" if reason in _CUT_OFF else reason


def _settings(request: Request) -> dict[str, object]:
    config = request.config
    given = {
        "temperature": config.temperature,
        "max_tokens": config.max_tokens,
        "reasoning_effort": config.reasoning and config.reasoning.effort,
        "tools": [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in request.tools]
        or None,
    }
    return {name: value for name, value in given.items() if value is not None}
