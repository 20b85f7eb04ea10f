"""Agents and judges that were passed as Python objects. They live in this process, and only a digest is stored."""

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from juryroom.errors import JuryroomError
from juryroom.models.specs import IN_MEMORY, ModelSpec, Role

Function = Callable[..., object]

_INSTEAD = "Put it in a file, and name it as FILE.py:NAME."
_DSPY_SETTINGS = ("lm", "adapter", "rm")


@dataclass(frozen=True)
class Held:
    """`settings` are DSPy's as they were at the launch, since the threads that make the calls do not inherit them."""

    function: Function
    settings: Mapping[str, object]
    secrets: frozenset[str] = frozenset()


_held: dict[str | None, Held] = {}
# A callable may change its own counters and caches as it runs. These digests stand for the version that it began as.
_began_as: dict[str, str] = {}
_renamed: dict[tuple[str, str | None], str] = {}


def hold(function: Function, role: Role) -> ModelSpec:
    """Its spec. A lambda has no name, so it is called after its version."""
    if isinstance(function, type):
        raise JuryroomError(f"{function.__name__} is a class. Pass an instance of it, such as {function.__name__}().")
    dspy = sys.modules.get("dspy")
    settings = {name: dspy.settings.get(name) for name in _DSPY_SETTINGS if dspy and dspy.settings.get(name)}
    version, secrets = _version(Held(function, settings))
    _held[version] = Held(function, settings, secrets)
    name = _name(function).replace("<lambda>", f"lambda-{version[:6]}")
    return ModelSpec(_renamed.get((name, version), name), "function", IN_MEMORY, style="function", code=version)


def renamed(spec: ModelSpec) -> ModelSpec:
    """For one whose name another has. It keeps the new name, so that it is not paid for again when it runs alone."""
    name = _renamed[spec.name, spec.code] = f"{spec.name}-{(spec.code or '')[:6]}"
    return replace(spec, name=name)


def held(spec: ModelSpec) -> Held:
    if spec.code not in _held:
        raise JuryroomError(
            f"{spec.name} is a Python object that only the process which launched it had. Pass it to run() again: what "
            "is stored is not asked for twice. To use it from anywhere, put it in a file and name it as FILE.py:NAME."
        )
    return _held[spec.code]


def check_unchanged(spec: ModelSpec) -> None:
    """Refuse one that this process lacks, or that would now give other results under its version."""
    if spec.in_memory and _version(held(spec))[0] != spec.code:
        raise JuryroomError(f"{spec.name} is not what it was when it was launched. Pass it to run() again.")


def refuse(names: Iterable[str], what: str) -> None:
    """`what` cannot be done with the callables of these names, if there are any."""
    for name in names:
        raise JuryroomError(f"{name} is a Python object in this process, so it cannot {what}. {_INSTEAD}")


def names(chosen: Iterable[object]) -> list[str]:
    """Of the callables among them."""
    return [_name(one) for one in chosen if callable(one)]


def settle(specs: Iterable[ModelSpec]) -> None:
    """Call it when their calls have ended, so that what they changed in themselves makes no new version."""
    for spec in specs:
        if spec.in_memory and spec.code and spec.code in _held:
            _began_as.setdefault(_version(_held[spec.code])[0], spec.code)


def parameters(function: Function) -> Mapping[str, inspect.Parameter]:
    """A DSPy module's are those of `forward`, or else its signature's input fields."""
    dspy = sys.modules.get("dspy")
    try:
        if not dspy or not issubclass(type(function), dspy.Module):
            return inspect.signature(function).parameters
        own = list(inspect.signature(inspect.getattr_static(function, "forward")).parameters.values())[1:]
    except (ValueError, TypeError, AttributeError):
        return {}
    if any(one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL) for one in own):
        return {one.name: one for one in own}
    signed = (one.signature for one in (function, *dspy.Module.predictors(function)) if hasattr(one, "signature"))
    inputs = next((signature.input_fields for signature in signed), ())
    return {name: inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in inputs}


def _version(one: Held) -> tuple[str, frozenset[str]]:
    from juryroom.models.agents import behaviour

    found = behaviour.of(one.function)
    if found.uses_dspy:
        found = behaviour.of(one.function, [one.settings.get(name) for name in _DSPY_SETTINGS])
    return found.digest if found.digest in _held else _began_as.get(found.digest, found.digest), frozenset(
        found.secrets
    )


def _name(function: object) -> str:
    """Never its repr, which may show its arguments."""
    if isinstance(name := getattr(function, "__name__", None), str):
        return name
    return _name(function.func) if isinstance(function, partial) else type(function).__name__
