"""The log-probabilities of a text's own tokens: which models can give them, and how a server's reply holds them."""

import math
from collections.abc import Mapping
from typing import Any

from juryroom.errors import JuryroomError
from juryroom.models.embedded.catalog import Family
from juryroom.models.specs import ModelSpec

# The key in a request's extensions that asks for log-probabilities, as JSON, in place of a reply.
EXTENSION = "prompt_logprobs"
CANNOT_RUN = "The check cannot run on this model"
NO_ROUTE = "its provider has no /completions route that scores a prompt"
NONE_RETURNED = "its server returns no log-probabilities for the prompt"

# OpenAI's form, then vLLM's, whose field other servers may refuse. Some refuse to write no token at all.
FORMS: tuple[dict[str, object], ...] = tuple(
    {"max_tokens": 1, "temperature": 0, **form} for form in ({"echo": True, "logprobs": 1}, {"prompt_logprobs": 0})
)

_CHAT_ONLY = ("openai", "azure", "anthropic", "gemini")
# vLLM writes a probability of 0 as this.
_FLOOR = -9999.0
_ROUNDING = 1e-3


class NoLikelihood(JuryroomError):
    def __init__(self, why: str) -> None:
        super().__init__(f"{CANNOT_RUN}: {why}.")


def check(spec: ModelSpec, family: Family | None) -> None:
    """Refuse a model that is known, without a call, to give no log-probabilities."""
    if spec.kind == "endpoint" or spec.style == "function":
        raise NoLikelihood("an endpoint or a function returns only text")
    if family in ("nli", "seq2seq"):
        kind = "a classifier" if family == "nli" else "an encoder-decoder"
        raise NoLikelihood(f"{kind} gives no probability to the text that it reads")
    if spec.provider in _CHAT_ONLY:
        raise NoLikelihood(NO_ROUTE)


def read(reply: Mapping[str, Any], prompt: str) -> list[float] | None:
    """The log-probability of each of the prompt's tokens after the first. None if the reply lacks any of them."""
    try:
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        if own := choice.get("prompt_logprobs"):
            # By token id. Asked for no alternatives, the server gives only the prompt's own token.
            later = [only["logprob"] for [only] in (entry.values() for entry in own[1:])]
        else:
            later = _echoed(choice["logprobs"], usage, prompt)[1:]
        # Each word takes at least one token. The count of tokens read may include a start token that is not echoed.
        whole = len(later) + 1 >= max(len(prompt.split()), (usage.get("prompt_tokens") or 0) - 1)
        real = all(type(value) in (int, float) and _FLOOR < value < _ROUNDING for value in later)
        # Zeros throughout are placeholders.
        return [min(float(value), 0.0) for value in later] if whole and real and math.fsum(later) else None
    except (LookupError, TypeError, ValueError, AttributeError):
        return None


def _echoed(logprobs: Mapping[str, list[float]], usage: Mapping[str, int], prompt: str) -> list[float]:
    """Without the token that the server wrote. Offsets come second: vLLM's also count a start token's letters."""
    values = list(logprobs["token_logprobs"])
    if (written := usage.get("completion_tokens")) is not None:
        return values[: max(len(values) - written, 0)]
    return [value for value, offset in zip(values, logprobs["text_offset"], strict=True) if offset < len(prompt)]
