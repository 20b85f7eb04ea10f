"""`complete(messages)`: the one way to call a served model, an embedded model or an agent.

Texts are sent as they are. DSPy's adapters wrap a task in a format that small models cannot follow, let an input close
its own tag, and ask a second time when a reply does not parse.
"""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import dspy
from dspy import lm15
from dspy.clients.call_result import response_text
from dspy.clients.requests import build_request

from juryroom.domain.messages import Message
from juryroom.domain.records import Outcome, digest
from juryroom.models import roles
from juryroom.models.providers import completions
from juryroom.models.recording import Recorder

CUT_OFF = "The reply was cut off at the token limit. Raise it with {flag}, or in a saved {role}'s max_tokens."


class Agent(Protocol):
    def complete(self, messages: Sequence[Message]) -> Outcome: ...


@dataclass(frozen=True)
class Completion:
    """`probabilities` holds each label's share, if labels were given."""

    text: str
    finish_reason: str
    model: str
    probabilities: Mapping[str, float]

    @property
    def cut_off(self) -> bool:
        return self.finish_reason == "length"

    def outcome(self, status: str, text: str, value: str | None = None) -> Outcome:
        return Outcome(status, text, value, self.model)


class Model:
    """A served or embedded model. `lm` is the same model for DSPy programs; both record each request."""

    def __init__(self, name: str, recorder: Recorder, settings: Mapping[str, object]) -> None:
        self._name, self._recorder, self._settings = name, recorder, settings
        self.lm = dspy.LM(name, engine=recorder, cache=False, num_retries=0, **settings)

    def after(self, earlier: Sequence[Message]) -> "Model":
        """The same model, with these messages at the start of every request."""
        return Model(self._name, replace(self._recorder, earlier=tuple(earlier)), self._settings) if earlier else self

    def complete(
        self,
        messages: Sequence[Message],
        *,
        system: str = "",
        max_tokens: int | None = None,
        temperature: float | None = None,
        labels: Sequence[str] = (),
        then: str = "",
    ) -> Completion:
        """With `labels`, an embedded model's reply starts with the likeliest of them, followed by the text `then`."""
        extensions = {"labels": list(labels), "then": then} if labels else None
        given = {"max_tokens": max_tokens, "temperature": temperature, "extensions": extensions}
        overrides = {name: value for name, value in given.items() if value is not None}
        config = replace(self._config, **overrides) if overrides else self._config
        # Stored results came from system prompts that were tidied like this, so it is part of `specs.PROMPTS`.
        return self._send(messages, inspect.cleandoc(system), config)

    def complete_verbatim(self, prompt: str, system: str) -> Completion:
        """Not even the system prompt is tidied."""
        return self._send([Message("user", prompt)], system, self._config)

    def log_probabilities(self, text: str) -> Outcome:
        """The text is a JSON list of the log-probabilities of the given text's tokens, read with no chat template."""
        config = lm15.Config(max_tokens=1, extensions={completions.EXTENSION: True})
        reply = self._send([Message("user", text)], "", config)
        return reply.outcome("answered", reply.text)

    @cached_property
    def _config(self) -> lm15.Config:
        return build_request(self.lm, "any prompt").config

    def _send(self, messages: Sequence[Message], system: str, config: lm15.Config) -> Completion:
        prompt, turns = roles.for_model(system, messages, embedded=self._recorder.embedded)
        request = lm15.Request(self.lm.model, turns, system=prompt, config=config)
        response = self._recorder.complete(request)
        text = (response_text(response) or "").encode(errors="replace").decode().strip()
        probabilities = (response.provider_data or {}).get("probabilities", {})
        return Completion(text, response.finish_reason, response.model, probabilities)


def tagged(texts: Mapping[str, str]) -> str:
    """Each text between tags that none of the texts contains, so none can close its own."""
    everything = "".join("".join(texts.values()).lower().split())
    clash = any(f"{name}>" in everything or f"</{name}" in everything for name in texts)
    mark = f"-{digest(dict(texts))}" if clash else ""
    return "\n\n".join(f"<{name}{mark}>\n{text}\n</{name}{mark}>" for name, text in texts.items())


def one_line(text: str) -> str:
    """So that a text cannot start another field of a small model's prompt."""
    return " ".join(text.split())
