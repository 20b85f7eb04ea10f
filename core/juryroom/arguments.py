"""Check a call's arguments against the method's annotations, which are first read when it is first called.

What a notebook has at hand is converted: NumPy's numbers, a Series or an array for a list, one name for a list of one.
A validation library would add its import and its schemas to the start of every command.
"""

import difflib
import inspect
import io
import os
import reprlib
import typing
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin

import numpy as np
import pandas as pd
from typing_extensions import get_type_hints, is_protocol, is_typeddict

from juryroom.errors import WrongType

_UNFIT = object()
_LISTS = (Sequence, Collection, Iterable, list, set, frozenset)
_NAMED_CLASSES: dict[object, str] = {
    NoneType: "None", date: "a date", pd.DataFrame: "a data frame", pd.Series: "a Series", io.StringIO: "a StringIO",
    io.BytesIO: "a BytesIO",
}  # fmt: skip


@dataclass(frozen=True)
class _Type:
    """`read` gives the value as the method takes it, or _UNFIT. A list or a dict has the type of its `entries`.

    A type that only Juryroom itself passes has no `words`.
    """

    words: tuple[str, ...]
    read: Callable[[object], object]
    entries: "_Type | None" = None


def checked(
    method: Callable[..., object], given: Sequence[object], named: Mapping[str, object]
) -> tuple[list[object], dict[str, object]]:
    """The arguments after `self`, as the method takes them."""
    positional, types, falsy_defaults = _parameters(method)
    call = f"{'Workspace' if method.__name__ == '__init__' else method.__name__}({', '.join(positional)})"
    if len(given) > len(positional):
        raise WrongType(f"{call} got {len(given)} arguments by position. Give the others by name.")
    for name in named.keys() - types.keys():
        likely = "".join(f" Did you mean {one}?" for one in difflib.get_close_matches(name, types, 1))
        raise WrongType(f"{call} takes no argument {name}.{likely} It takes: {', '.join(types)}.")

    def read(name: str, value: object) -> object:
        if (taken := types[name].read(value)) is not _UNFIT:
            return taken
        if value is None and name in falsy_defaults:
            return falsy_defaults[name]
        swapped = value is not None and any(
            types[other].read(value) is not _UNFIT and types[name].read(its) is not _UNFIT
            for other, its in zip(positional, given, strict=False)
        )
        advice = " The arguments seem to be in another order." if swapped else _advice(types[name], value)
        raise WrongType(f"In {call}, {name} must be {_either(types[name])}, not {_shown(types[name], value)}.{advice}")

    return list(map(read, positional, given)), {name: read(name, value) for name, value in named.items()}


def hints(method: Callable[..., object]) -> dict[str, object]:
    """Each parameter's annotation, with those of `**options` unpacked. Only the result's may be for mypy alone."""
    found: dict[str, object] = {}
    for name, parameter in list(inspect.signature(method).parameters.items())[1:]:
        hint = parameter.annotation
        hint = eval(hint, method.__globals__) if isinstance(hint, str) else hint
        found |= get_type_hints(get_args(hint)[0]) if parameter.kind is parameter.VAR_KEYWORD else {name: hint}
    return found


@cache
def _parameters(method: Callable[..., object]) -> tuple[list[str], dict[str, _Type], dict[str, object]]:
    parameters = list(inspect.signature(method).parameters.values())[1:]
    positional = [one.name for one in parameters if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]
    falsy_defaults = {one.name: one.default for one in parameters if one.default in ("", ()) or one.default is False}
    return positional, {name: _type(hint) for name, hint in hints(method).items()}, falsy_defaults


def _type(hint: object) -> _Type:
    origin, inner = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        return _any_of(list(map(_type, inner)))
    if origin is Literal:
        return _Type(tuple(map(repr, inner)), lambda value: value if _is_one_of(value, inner) else _UNFIT)
    if origin in _SIMPLE:
        return _SIMPLE[origin]
    if origin in _LISTS:
        return _list_of(inner[0] if inner else object, ordered=origin in (Sequence, list))
    if origin in (Mapping, dict) or is_typeddict(origin):
        return _dict_of(inner[1] if inner else object)
    if not isinstance(origin, type) or origin in (object, typing.Any):
        return _Type(("anything",), lambda value: value)
    if is_protocol(origin) and not getattr(origin, "_is_runtime_protocol", False):
        return _SIMPLE[Callable]
    words = (_NAMED_CLASSES[origin],) if origin in _NAMED_CLASSES else ()
    kinds = (tuple, list) if origin is tuple else origin
    return _Type(words, lambda value: value if isinstance(value, kinds) else _UNFIT)


def _is_one_of(value: object, allowed: Sequence[object]) -> bool:
    return isinstance(value, str | int) and value in allowed


def _any_of(members: Sequence[_Type]) -> _Type:
    def read(value: object) -> object:
        return next((taken for one in members if (taken := one.read(value)) is not _UNFIT), _UNFIT)

    words = tuple(dict.fromkeys(word for one in members for word in one.words))
    return _Type(words, read, next((one.entries for one in members if one.entries), None))


def _list_of(hint: object, *, ordered: bool) -> _Type:
    entries = _NAME if hint is str else _type(hint)
    usual = {str} if hint is str else {dict} if entries is _ANY_DICT else set()

    def read(value: object) -> object:
        if isinstance(value, str) or callable(value):
            value = [] if value == "" else [value]
        refused = isinstance(value, bytes | pd.DataFrame | io.IOBase) or (ordered and isinstance(value, Mapping))
        if refused or not isinstance(value, Iterable):
            return _UNFIT
        if isinstance(value, list | tuple) and set(map(type, value)) <= usual:
            return value
        taken = list(map(entries.read, value))
        return _UNFIT if any(one is _UNFIT for one in taken) else taken

    words = "a list of dicts" if entries is _ANY_DICT else "a list of names" if hint is str else "a list"
    return _Type((words,), read, entries)


def _dict_of(hint: object) -> _Type:
    if hint in (object, typing.Any):
        return _ANY_DICT
    entries = _type(hint)

    def read(value: object) -> object:
        if not (isinstance(value, Mapping) or (isinstance(value, pd.Series) and value.index.is_unique)):
            return _UNFIT
        taken = {_name(key): entries.read(one) for key, one in value.items()}
        return _UNFIT if _UNFIT in taken or any(one is _UNFIT for one in taken.values()) else taken

    return _Type(("a dict",), read, entries)


def _name(value: object) -> object:
    """pandas reads ids and columns' names as numbers if it can."""
    return value if isinstance(value, str) else _UNFIT if (number := _whole(value)) is _UNFIT else str(number)


def _whole(value: object) -> object:
    if isinstance(value, Integral):
        return _UNFIT if isinstance(value, bool) else int(value)
    return int(value) if isinstance(value, float | np.floating) and float(value).is_integer() else _UNFIT


def _number(value: object) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, Real) else _UNFIT


def _truth(value: object) -> object:
    return bool(value) if isinstance(value, np.bool_ | Integral) and value in (0, 1) else _UNFIT


def _binary_file(value: object) -> object:
    return value if callable(getattr(value, "read", None)) and not isinstance(value, io.TextIOBase) else _UNFIT


_NAME = _Type(("text",), _name)
_ANY_DICT = _Type(("a dict",), lambda value: value if isinstance(value, Mapping) else _UNFIT)
_SIMPLE: dict[object, _Type] = {
    str: _Type(("text",), lambda value: value if isinstance(value, str) else _UNFIT),
    int: _Type(("a whole number",), _whole),
    float: _Type(("a number",), _number),
    bool: _Type(("True", "False"), _truth),
    Path: _Type(("a path",), lambda value: Path(value) if isinstance(value, os.PathLike) else _UNFIT),
    typing.IO: _Type(("a file opened with 'rb'",), _binary_file),
    Callable: _Type(("a function",), lambda value: value if callable(value) else _UNFIT),
}


def _either(wanted: _Type) -> str:
    *others, last = [word for word in wanted.words if word != "text" or "a path" not in wanted.words] or ["a tuple"]
    return f"{', '.join(others)} or {last}" if others else last


def _unfit_entries(wanted: _Type, value: object) -> list[object]:
    """The first entry that is at fault, if the list or dict itself is of the right kind."""
    is_list = isinstance(value, list | tuple | set | np.ndarray) and any("a list" in word for word in wanted.words)
    if wanted.entries and (is_list or "a dict" in wanted.words) and isinstance(value, Iterable):
        entries = value.values() if isinstance(value, Mapping) else value if is_list else ()
        return next(([one] for one in entries if wanted.entries.read(one) is _UNFIT), [])
    return []


def _shown(wanted: _Type, value: object) -> str:
    if wanted.entries and (unfit := _unfit_entries(wanted, value)):
        return f"one that holds {_described(unfit[0])}. Each entry must be {_either(wanted.entries)}"
    return _described(value)


def _described(value: object) -> str:
    if value is None or isinstance(value, str | Real):
        return reprlib.repr(value)
    if inspect.isroutine(value):
        return "a function"
    name = "text file" if isinstance(value, io.TextIOWrapper) else type(value).__name__
    return _NAMED_CLASSES.get(type(value), f"{'an' if name[0].lower() in 'aeiou' else 'a'} {name}")


def _advice(wanted: _Type, value: object) -> str:
    if "a function" in (*wanted.words, *(wanted.entries.words if wanted.entries else ())):
        return " Give a function itself, such as grade, and not what it returns, such as grade(…)."
    if "a data frame" in wanted.words and isinstance(value, Mapping):
        return " For a dict of columns give pandas.DataFrame(columns), and for one row give [row]."
    if "a data frame" in wanted.words and isinstance(value, pd.Series):
        return ' Name its column, as in series.to_frame("question").'
    if wanted.words[0] == "text" and isinstance(value, pd.DataFrame):
        return " To work on a data frame, first import it into a set, and then give that set's name."
    return ""
