"""Saved agents and judges: which settings each kind takes, and the spec that they make. Calls no one."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from juryroom.domain.scales import fold, read_number
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.models import rules, specs
from juryroom.models.agents import code
from juryroom.models.specs import ModelSpec, Role, Terms

Definition = dict[str, Any]

PLACEHOLDER = "$question"
BODY = json.dumps({"question": PLACEHOLDER})
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
LONGEST_TEXT = 100_000

_MODEL = (
    "model", "base_url", "key_variable", "temperature", "max_tokens", "reasoning_effort", "input_price", "output_price"
)  # fmt: skip

# For each kind, the settings that it must have and those that it may.
KINDS: dict[Role, dict[str, tuple[tuple[str, ...], tuple[str, ...]]]] = {
    "agent": {
        "direct": (("model",), ("instructions", *_MODEL)),
        "chain-of-thought": (("model",), ("instructions", *_MODEL)),
        "react": (("model", "tools"), ("instructions", "max_steps", *_MODEL)),
        "dspy-program": (("model", "program"), ("function", "answer_field", *_MODEL)),
        "function": (("function",), _MODEL),
        "endpoint": (("url",), ("body", "answer_field", "key_variable")),
    },
    "judge": {
        "rubric": (("model",), ("instructions", "reference", *_MODEL)),
        **dict.fromkeys(rules.RULES, ((), ())),
        "numeric": ((), ("tolerance",)),
        "regex": (("pattern",), ()),
        "panel": (("judges",), ()),
    },
}
COUNTS = ("max_tokens", "max_steps")
AMOUNTS = ("temperature", "input_price", "output_price")
LISTS = ("tools", "judges")

_SERVED_ONLY = ("base_url", "key_variable", "reasoning_effort", "input_price", "output_price")
_TERMS = [field.name for field in fields(Terms)]


def settings_of(role: Role, kind: str) -> list[str]:
    needed, optional = KINDS[role][kind]
    return list(dict.fromkeys([*needed, *optional, *(() if kind == "panel" else ("revision",))]))


def every_setting(role: Role) -> list[str]:
    return list(dict.fromkeys(name for kind in KINDS[role] for name in settings_of(role, kind)))


def clean(role: Role, given: object, folder: Path) -> Definition:
    """The definition as it is stored: checked, without empty settings, and with paths that start at `folder`."""
    if not isinstance(given, Mapping):
        raise JuryroomError(f"Give the {role}'s settings by name, such as kind and model.")
    named = {fold(str(name)).replace(" ", "_").replace("-", "_"): value for name, value in given.items()}
    named = {name: value for name, value in named.items() if value is not None and value not in ("", [], ())}
    kind = fold(str(named.pop("kind", next(iter(KINDS[role]))))).replace(" ", "-").replace("_", "-")
    if kind not in KINDS[role]:
        raise JuryroomError(f"There is no kind of {role} called {quoted(kind)}. The kinds are: {listed(KINDS[role])}.")
    allowed = settings_of(role, kind)
    if unknown := [quoted(name) for name in named if name not in allowed]:
        raise JuryroomError(f"The kind {kind} has no setting {listed(unknown)}. It has: {', '.join(allowed)}.")
    values = {name: _value(name, named[name], folder) for name in allowed if name in named}
    definition = {"kind": kind} | {name: value for name, value in values.items() if value not in (None, "", [])}
    if missing := [name for name in KINDS[role][kind][0] if name not in definition]:
        raise JuryroomError(f"The kind {kind} needs the setting {listed(missing)}.")
    if ("input_price" in definition) != ("output_price" in definition):
        raise JuryroomError("Give both input_price and output_price, or neither.")
    if kind != "panel":
        to_spec(role, f"The {role}", definition)
    return definition


def to_spec(role: Role, name: str, definition: Definition, *, read: bool = True) -> ModelSpec:
    """Reads the files that the definition names, so the spec is that of the code as it is now.

    Without `read` it touches none of them, and tells only what they are.
    """
    own = {name: value for name, value in definition.items() if name not in _TERMS}
    kind, model, base_url, url = (own.pop(key, None) for key in ("kind", "model", "base_url", "url"))
    if model:
        base = specs.parse(model, role, base_url, read=read)
        if read:
            _check_model(base, definition)
        base = replace(base, model=base.name)
    elif kind in rules.RULES:
        rules.check(kind, pattern=own.get("pattern"), tolerance=own.get("tolerance"))
        base = specs.of_rule(name, f"rule/{kind}")
    elif url:
        base = ModelSpec(name, "endpoint", url, base_url=url)
    elif idle := [key for key in _MODEL if key in definition]:
        raise JuryroomError(f"{listed(idle)} would have no effect without a model. Name one, or leave that out.")
    else:
        base = ModelSpec(name, "function", "function")
    style = kind if role == "agent" and kind not in ("direct", "endpoint") else None
    spec = ModelSpec.from_json({**base.to_json(), **own, "name": name, "style": style})
    return replace(spec, terms=terms_of(definition), code=_code(spec) if read else None)


def terms_of(definition: Definition, version: int = 1) -> Terms:
    return Terms(version=version, **{name: definition[name] for name in _TERMS if name in definition})


def typed_agent(typed: str) -> ModelSpec | None:
    """`FILE.py:NAME` and an endpoint's address are agents without being saved."""
    if re.match(r"https?://", typed, re.IGNORECASE):
        definition = clean("agent", {"kind": "endpoint", "url": typed}, Path.cwd())
        return to_spec("agent", definition["url"].partition("://")[2], definition)
    if code.REFERENCE.fullmatch(typed):
        definition = clean("agent", {"kind": "function", "function": typed}, Path.cwd())
        return to_spec("agent", Path(definition["function"]).name, definition)
    return None


def check_code(spec: ModelSpec) -> None:
    if spec.code != _code(spec):
        raise JuryroomError(f"The code of {spec.name} is not what it was when this run began. Launch it anew.")


def references_of(spec: ModelSpec) -> list[str]:
    """Each `FILE.py:NAME` that it uses."""
    return [one for one in (spec.function, *(spec.tools or ())) if one and one != "calculator"]


def _code(spec: ModelSpec) -> str | None:
    references = references_of(spec)
    return code.fingerprint(references, spec.program) if references or spec.program else None


def _check_model(model: ModelSpec, definition: Definition) -> None:
    if model.kind == "rule":
        raise JuryroomError(f"{model.name} is a rule, not a model. Use the kind {model.rule}.")
    idle = [] if model.kind == "served" else [name for name in _SERVED_ONLY if name in definition]
    if definition["kind"] == "rubric" and model.embedded:
        unread = ("instructions", "reference") if model.family in ("nli", "seq2seq") else ()
        idle += [name for name in ("temperature", "max_tokens", *unread) if name in definition]
    if idle or ("base_url" in definition and not model.base_url):
        advice = "" if idle else " For a model on your own server, write openai/NAME."
        raise JuryroomError(f"{model.name} has no use for {listed(idle or ['base_url'])}. Leave that out.{advice}")
    if "@" in definition["model"] and "base_url" in definition:
        raise JuryroomError("The model's name already has an address after its @. Leave out base_url.")


def _value(name: str, given: Any, folder: Path) -> Any:
    if name in (*COUNTS, *AMOUNTS):
        number = None if isinstance(given, bool) else read_number(str(given))
        if name in COUNTS and not (number and number >= 1 and number.is_integer()):
            raise JuryroomError(f"{name} must be a whole number, 1 or more, not {quoted(str(given))}.")
        if number is None or not 0 <= number < math.inf:
            raise JuryroomError(f"{name} must be a number, 0 or more, not {quoted(str(given))}.")
        return int(number) if name in COUNTS else number
    if name == "reference":
        if not isinstance(given, bool):
            raise JuryroomError("reference must be true or false.")
        return None if given else False
    if name in LISTS:
        entries = [_text(name, one) for one in (given if isinstance(given, list | tuple) else [given])]
        found = (one if name == "judges" or one == "calculator" else code.locate(one, folder) for one in entries if one)
        return list(dict.fromkeys(found))
    text = _text(name, json.dumps(given) if name == "body" and isinstance(given, Mapping) else given)
    return text and _checked(name, text, folder)


def _text(name: str, given: object) -> str:
    if not isinstance(given, str | int | float | Path) or len(str(given)) > LONGEST_TEXT:
        raise JuryroomError(f"{name} must be a text of at most {LONGEST_TEXT:,} characters.")
    text = str(given).encode(errors="replace").decode()
    return text if name == "pattern" else text.replace("\r\n", "\n").strip()


def _checked(name: str, text: str, folder: Path) -> str:
    if name == "function":
        return code.locate(text, folder)
    if name == "program" or (name == "model" and text.startswith(".")):
        return str((folder / Path(text).expanduser()).resolve())
    if name in ("url", "base_url"):
        return specs.address(text)
    if name == "key_variable":
        specs.check_key_variable(text)
    if name == "reasoning_effort" and text not in EFFORTS:
        raise JuryroomError(f"reasoning_effort must be one of {listed(EFFORTS)}.")
    if name == "body":
        try:
            usable = PLACEHOLDER in json.dumps(json.loads(text))
        except (ValueError, RecursionError):
            usable = False
        if not usable:
            raise JuryroomError(f"body must be JSON with {PLACEHOLDER} inside one of its strings, such as {BODY}.")
    return text
