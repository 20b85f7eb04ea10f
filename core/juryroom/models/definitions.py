"""From the definition of an agent or a judge to its spec. Calls no model."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.models import rules, specs, tool_use
from juryroom.models.agents import code
from juryroom.models.settings import KINDS, MODEL_SETTINGS, settings_of
from juryroom.models.specs import CallSettings, ModelSpec, Role

# Stored JSON, which in someone else's workspace can hold anything.
Definition = dict[str, Any]

_SERVED_ONLY = ("base_url", "key_variable", "reasoning_effort", "input_price", "output_price")
_STYLES = ("chain-of-thought", "react", "dspy-program", "function", "template")
_CALL_SETTINGS = [field.name for field in fields(CallSettings)]


def clean(role: Role, given: object, folder: Path) -> Definition:
    """The definition as it is stored: checked, without empty settings, and with paths that start at `folder`."""
    from juryroom.models.validation import validated

    if not isinstance(given, Mapping):
        raise JuryroomError(f"Give the {role}'s settings by name, such as kind and model.")
    named = {fold(str(name)).replace(" ", "_").replace("-", "_"): value for name, value in given.items()}
    named = {name: value for name, value in named.items() if not _is_blank(name, value)}
    kind = (
        fold(str(named.pop("kind", implied_kind(role, named) or next(iter(KINDS[role])))))
        .replace(" ", "-")
        .replace("_", "-")
    )
    if kind not in KINDS[role]:
        raise JuryroomError(f"There is no kind of {role} called {quoted(kind)}. The kinds are: {listed(KINDS[role])}.")
    allowed = settings_of(role, kind)
    if unknown := [quoted(name) for name in named if name not in allowed]:
        raise JuryroomError(f"The kind {kind} has no setting {listed(unknown)}. It has: {', '.join(allowed)}.")
    values = validated(named, folder)
    definition = {"kind": kind} | {name: values[name] for name in allowed if name in values}
    if missing := [name for name in KINDS[role][kind][0] if name not in definition]:
        raise JuryroomError(f"The kind {kind} needs the setting {listed(missing)}.")
    if ("input_price" in definition) != ("output_price" in definition):
        raise JuryroomError("Give both input_price and output_price, or neither.")
    if kind != "panel":
        spec = to_spec(role, f"The {role}", definition)
        if spec.template:
            from juryroom.models.judges import reading, templates

            specs.check_fit(spec, spec.family, None)
            templates.check(spec.template, spec.system)
            reading.check(spec)
    return definition


def check_instructions(role: Role, definition: Definition, earlier: Iterable[Definition]) -> None:
    """Refuse a placeholder in a judge's instructions, unless one of its `earlier` versions had it."""
    if role == "judge" and "instructions" in definition:
        from juryroom.models.judges import templates

        templates.check_instructions(definition["instructions"], (one.get("instructions") for one in earlier))


def to_spec(role: Role, name: str, definition: Definition, *, read: bool = True) -> ModelSpec:
    """The spec holds a digest of the files that the definition names. Without `read`, none is opened."""
    own = {name: value for name, value in definition.items() if name not in _CALL_SETTINGS}
    kind, model, base_url, url = (own.pop(key, None) for key in ("kind", "model", "base_url", "url"))
    if model:
        base = specs.parse(model, role, base_url, read=read)
        if read:
            _check_model(base, definition)
        base = replace(base, model=base.name)
    elif kind in rules.RULES:
        rules.check(kind, pattern=own.get("pattern"), tolerance=own.get("tolerance"))
        base = specs.of_rule(name, f"rule/{kind}")
    elif kind == rules.TOOL:
        tool_use.from_settings([*own.get("called", ()), *own.get("not_called", ())])
        base = specs.of_rule(name, f"rule/{kind}")
    elif url:
        base = ModelSpec(name, "endpoint", url, base_url=url)
    elif unused := [key for key in MODEL_SETTINGS if key in definition]:
        raise JuryroomError(f"{listed(unused)} would have no effect without a model. Name one, or leave that out.")
    else:
        base = ModelSpec(name, "function", "function")
    style = kind if kind in _STYLES else None
    spec = ModelSpec.from_json({**base.to_json(), **own, "name": name, "style": style})
    return replace(spec, calling=calling_of(definition), code=_code(spec) if read else None)


def calling_of(definition: Definition, version: int = 1) -> CallSettings:
    return CallSettings(version=version, **{name: definition[name] for name in _CALL_SETTINGS if name in definition})


def typed_agent(typed: str, role: Role = "agent", *, read: bool = True) -> ModelSpec | None:
    """The unsaved function that `FILE.py:NAME` stands for, or the agent at an endpoint's address."""
    if role == "agent" and re.match(r"https?://", typed, re.IGNORECASE):
        definition = clean("agent", {"kind": "endpoint", "url": typed}, Path.cwd())
        return to_spec("agent", definition["url"].partition("://")[2], definition)
    if code.REFERENCE.fullmatch(typed):
        definition = {"kind": "function", "function": code.locate(typed, Path.cwd())}
        return to_spec(role, Path(definition["function"]).name, definition, read=read)
    return None


def check_code(spec: ModelSpec) -> None:
    if not spec.in_memory and spec.code != _code(spec):
        raise JuryroomError(f"The code of {spec.name} is not what it was when this run began. Launch it anew.")


def references_of(spec: ModelSpec) -> list[str]:
    """Each `FILE.py:NAME` that it uses."""
    return [one for one in (spec.function, *(spec.tools or ())) if one and one != "calculator"]


def implied_kind(role: Role, named: Mapping[str, object]) -> str | None:
    """A judge with a template or a function is of that kind."""
    return next((kind for kind in ("template", "function") if role == "judge" and named.get(kind)), None)


def _code(spec: ModelSpec) -> str | None:
    references = references_of(spec)
    return code.fingerprint(references, spec.program) if references or spec.program else None


def _check_model(model: ModelSpec, definition: Definition) -> None:
    if model.kind == "rule":
        raise JuryroomError(f"{model.name} is a rule, not a model. Use the kind {model.rule}.")
    unused = [] if model.kind == "served" else [name for name in _SERVED_ONLY if name in definition]
    if definition["kind"] == "rubric" and model.embedded:
        unread = ("instructions", "reference") if model.family in ("nli", "seq2seq") else ()
        unused += [name for name in ("temperature", "max_tokens", *unread) if name in definition]
    if unused:
        raise JuryroomError(f"{model.name} has no use for {listed(unused)}. Leave that out.")
    if "base_url" in definition and not model.base_url:
        raise JuryroomError(f"{model.name} has no use for base_url. For a model on your own server, write openai/NAME.")
    if "@" in definition["model"] and "base_url" in definition:
        raise JuryroomError("The model's name already has an address after its @. Leave out base_url.")


def _is_blank(name: str, value: object) -> bool:
    """A pattern may be all spaces."""
    return value in (None, "", [], ()) or (isinstance(value, str) and value.isspace() and name != "pattern")
