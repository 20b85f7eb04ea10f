"""Which family of models an agent or a judge belongs to, as far as its name tells."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.store.members import Member

# The first match counts: several open models have "gpt" in their name, and a distilled one names its teacher first.
_PATTERNS = {
    "cerebras": r"cerebras",
    "eleuther": r"gpt-?(neo|j\b)|pythia",
    "deepseek": r"deepseek",
    "gpt": r"(chat|instruct)?gpt(?!4all)|davinci|o[134](?![a-z0-9])",
    "claude": r"claude|sonnet|opus(?!-mt)|haiku",
    "gemini": r"gemini|(code|med)?gemma|palm",
    "llama": r"(code|tiny)?llama|alpaca|vicuna",
    "mistral": r"(mi[sx]|mini|code|magi|dev|pix)s?tral",
    "qwen": r"qwen|qwq",
    "smollm": r"smollm",
    "t5": r"flan|t5",
    "phi": r"phi-?\d",
    "command": r"command-?[ra]|aya(?![a-z])",
    "grok": r"grok",
    "glm": r"(chat)?glm",
    "kimi": r"kimi",
    "olmo": r"olmo",
    "bloom": r"bloom",
    "opt": r"opt-\d",
    "reka": r"reka",
}
_MAKERS = {"openai": "gpt", "anthropic": "claude", "gemini": "gemini", "xai": "grok", "mistral": "mistral"}


class Assigned(NamedTuple):
    """A judge's or an agent's family, which is `assumed` from its name unless the user gave it."""

    name: str
    role: str
    family: str | None
    assumed: bool


def family(name: str, spec: Mapping[str, str] | None = None) -> str | None:
    """A model that ran here and matches no known family is a family of its own."""
    spec = spec or {}
    if spec.get("kind") not in ("served", "hub", "folder"):
        return _known(name)
    source = spec["source"]
    # With an address of its own, `openai/` names only the protocol.
    maker = None if spec.get("base_url") else _MAKERS.get(source.partition("/")[0])
    return _known(source) or maker or _model(source)


def assign(member: Member, role: str, given: Mapping[str, str | None]) -> Assigned:
    chosen = {fold(name): fold(value or "") for name, value in given.items()}.get(fold(member["name"]))
    found = family(member["name"], json.loads(member["spec"] or "{}")) if chosen is None else _known(chosen) or chosen
    return Assigned(member["name"], role, found or None, chosen is None)


def refuse_invalid(given: Mapping[str, str | None], names: Sequence[str]) -> None:
    if not isinstance(given, Mapping) or not all(
        isinstance(name, str) and isinstance(value, str | None) for name, value in given.items()
    ):
        raise JuryroomError('Give the families by name, such as {"my-judge": "llama"}.')
    if unknown := [quoted(name) for name in given if fold(name) not in map(fold, names)]:
        raise JuryroomError(f"The set has no agent or judge {listed(unknown)}. It has: {listed(names)}.")


def _model(name: str) -> str:
    return fold(re.split(r"[/\\]", name)[-1])


def _known(name: str) -> str | None:
    model = _model(name)
    return next((found for found, pattern in _PATTERNS.items() if re.search(rf"(?<![a-z0-9])({pattern})", model)), None)
