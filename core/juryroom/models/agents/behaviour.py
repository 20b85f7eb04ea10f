"""A digest of all that can be seen to decide what a callable in memory does.

The user's own functions, classes and modules are read through. Installed ones count by their names. Line numbers and
file names do not count, so running a notebook's cell again changes nothing.
"""

import dis
import hashlib
import os
import re
import site
import sys
import sysconfig
from collections import ChainMap, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from itertools import chain, pairwise
from types import BuiltinFunctionType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType

import numpy as np
import pandas as pd

from juryroom.errors import JuryroomError
from juryroom.models.agents import code

_INSTALLED = (
    *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
    "<frozen",
)
_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, type(...))
# Their objects hold connections, locks and clocks, which differ in each process and decide no result.
_RUNTIME = re.compile(
    r"(_?thread(ing)?|_?io|_?queue|_?socket|_?ssl|_?asyncio|_?contextvars|_?weakref(set)?|_abc|logging|concurrent|"
    r"multiprocessing|socketserver|selectors|httpcore|urllib3|anyio|tqdm|diskcache|ipykernel|IPython|_pytest|"
    r"httpx\._client|juryroom\.(workspace|store))(\.|$)"
)
_CLASS_BOOKKEEPING = {"__dict__", "__weakref__", "__module__", "__firstlineno__", "__annotations__", "__slotnames__"}
_DSPY_RECORDS = {"history", "callbacks", "traces", "train", "stage"}
_KEY = re.compile(r"api_?key$", re.IGNORECASE)
_SECRET = re.compile(r"key|secret|password|token", re.IGNORECASE)
_SHORTEST_SECRET = 12
_ADDS = ("append", "appendleft", "extend", "add")

Named = Iterable[tuple[str, object]]


@dataclass
class Behaviour:
    """`secrets` are the texts that look like keys, to be kept out of stored errors."""

    digest: str = ""
    secrets: set[str] = field(default_factory=set)
    uses_dspy: bool = False


def of(*roots: object) -> Behaviour:
    found = Behaviour()
    found.digest = _Walk(found).digest(roots)
    return found


class _Walk:
    def __init__(self, found: Behaviour, outer: ChainMap[int, tuple[str, object]] | None = None) -> None:
        self._found, self._hasher = found, hashlib.blake2b(digest_size=8)
        # Holding each object keeps its id from being used again.
        self._seen = ChainMap[int, tuple[str, object]]() if outer is None else outer.new_child()

    def digest(self, root: object) -> str:
        waiting = [root]
        while waiting:
            value = waiting.pop()
            if type(value) in _PLAIN:
                self._hasher.update(value if isinstance(value, bytes) else ascii(value).encode())
                self._hasher.update(b"\0")
            elif id(value) in self._seen:
                waiting.append(f"object {self._seen[id(value)][0]}")
            else:
                if type(value) not in (tuple, frozenset, CodeType):
                    self._seen[id(value)] = f"{len(self._seen.maps)}.{len(self._seen.maps[0])}", value
                parts: list[object] = []
                # A lazy proxy may raise anything when it is looked at. It then counts by what was seen until then.
                with suppress(Exception):
                    parts.extend(self._parts(value))
                waiting += [*parts, len(parts), type(value).__qualname__]
        return self._hasher.hexdigest()

    def _parts(self, value: object) -> Iterable[object]:
        kind = type(value)
        self._found.uses_dspy |= _package(value if issubclass(kind, type | FunctionType) else kind) == "dspy"
        if kind in (tuple, list, deque) and isinstance(value, Iterable):
            return value
        if kind is dict and isinstance(value, dict):
            return self._named(list(value.items()))
        if isinstance(value, set | frozenset):
            return sorted(_Walk(self._found, self._seen).digest(one) if type(one) not in _PLAIN else ascii(one)
                          for one in value)  # fmt: skip
        if isinstance(value, CodeType):
            arguments = value.co_varnames[: value.co_argcount + value.co_kwonlyargcount]
            return value.co_code, value.co_consts, value.co_names, arguments, value.co_exceptiontable
        if isinstance(value, FunctionType):
            return self._of_function(value)
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, BuiltinFunctionType):
            return value.__qualname__, value.__self__
        if isinstance(value, partial):
            return value.func, value.args, value.keywords
        if isinstance(value, staticmethod | classmethod | property):
            return [value.fget if isinstance(value, property) else value.__func__]
        if isinstance(value, ModuleType):
            return self._of_module(value, [name for name in vars(value) if not name.startswith("_")])
        return self._of_class(value) if isinstance(value, type) else self._of_instance(value)

    def _named(self, pairs: Iterable[tuple[object, object]]) -> Iterator[object]:
        """A new API key is no new behaviour."""
        for name, value in pairs:
            if isinstance(name, str) and isinstance(value, str):
                is_word = len(value) >= _SHORTEST_SECRET and len(value.split()) == 1
                if is_word and (_SECRET.search(name) or value.startswith("sk-")):
                    self._found.secrets.add(value)
                if _KEY.search(name):
                    continue
            yield name, value

    def _of_function(self, function: FunctionType) -> Iterator[object]:
        program, used = function.__code__, {}
        for name, cell in zip(program.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):
                used[name] = cell.cell_contents
        yield vars(function).get("__wrapped__")
        if program.co_filename.startswith(_INSTALLED):
            # A library's decorator keeps the user's function, and its own settings, in its closure.
            yield from (function.__module__, program.co_qualname, *self._named(used.items()))
            return
        blocks = list(_blocks(program))
        steps = [step for block in blocks for step in dis.get_instructions(block) if step.opname != "EXTENDED_ARG"]
        names = sorted({name for block in blocks for name in block.co_names})
        loaded = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used |= {name: function.__globals__[name] for name in sorted(loaded) if name in function.__globals__}
        yield from (program, function.__kwdefaults__, vars(function))
        positional = program.co_varnames[: program.co_argcount]
        yield from self._named(zip(reversed(positional), reversed(function.__defaults__ or ()), strict=False))
        for name, value in list(used.items()):
            if isinstance(value, ModuleType):
                used[name] = tuple(self._of_module(value, names))
            elif type(value) in (list, set, deque) and _only_added_to(name, steps):
                del used[name]
        yield from self._named(used.items())
        for imported in sorted({step.argval for step in steps if step.opname == "IMPORT_NAME"}):
            yield from self._of_import(imported, names)
        if {"environ", "getenv"}.intersection(names):
            texts = sorted({one for block in blocks for one in block.co_consts if isinstance(one, str)})
            yield tuple((name, os.environ[name]) for name in texts if name in os.environ and not _SECRET.search(name))

    def _of_module(self, module: ModuleType, names: list[str], within: tuple[str, ...] = ()) -> Iterator[object]:
        """Of the user's own module, these attributes."""
        yield module.__name__
        self._found.uses_dspy |= module.__name__.partition(".")[0] == "dspy"
        if _is_installed(module.__name__) or module.__name__ in within:
            return
        for name in (name for name in names if name in vars(module)):
            if isinstance(value := vars(module)[name], ModuleType):
                value = tuple(self._of_module(value, names, (*within, module.__name__)))
            yield from self._named([(name, value)])

    def _of_import(self, name: str, names: list[str]) -> Iterator[object]:
        """An import inside a function may not have happened yet, so the user's file counts too."""
        self._found.uses_dspy |= (top := name.partition(".")[0]) == "dspy"
        with suppress(ImportError, ValueError, JuryroomError):
            found = find_spec(top)
            if found and found.has_location and found.origin and not found.origin.startswith(_INSTALLED):
                if name in sys.modules:
                    yield from self._of_module(sys.modules[name], names)
                yield code.fingerprint([f"{found.origin}:"])

    def _of_class(self, kind: type) -> Iterator[object]:
        yield kind.__qualname__
        own = vars(kind)
        if "__pydantic_fields__" in own:
            # As a DSPy signature is. Its docstring and its fields' descriptions are its prompt.
            yield from (kind.__doc__, tuple((name, str(one)) for name, one in own["__pydantic_fields__"].items()))
        if _is_installed(kind.__module__):
            yield kind.__module__
            return
        yield kind.__bases__
        skipped = ("__pydantic", "__dataclass", "__signature")
        yield from self._named(
            (name, one) for name, one in own.items() if name not in _CLASS_BOOKKEEPING and not name.startswith(skipped)
        )

    def _of_instance(self, value: object) -> Iterator[object]:
        kind = type(value)
        yield kind
        if _RUNTIME.match(kind.__module__) or value is os.environ:
            return
        if isinstance(value, pd.DataFrame | pd.Series):
            yield value.to_csv()
        elif isinstance(value, np.ndarray):
            yield value.shape, value.tolist() if value.dtype.hasobject else (value.dtype.str, value.tobytes())
        elif (torch := sys.modules.get("torch")) and issubclass(kind, torch.Tensor):
            yield hashlib.blake2b(torch.Tensor.cpu(value).detach().flatten().view(torch.uint8).numpy()).digest()
        elif isinstance(value, re.Pattern | os.PathLike):
            yield (value.pattern, value.flags) if isinstance(value, re.Pattern) else os.fspath(value)
        elif (dspy := sys.modules.get("dspy")) and issubclass(kind, dspy.BaseLM) and _package(kind) == "dspy":
            kept = ("model", "model_type", "kwargs", "answers")
            yield from self._named((name, one) for name, one in vars(value).items() if name in kept)
        else:
            records = _DSPY_RECORDS if any(_package(base) == "dspy" for base in kind.__mro__) else ()
            yield from self._named((name, one) for name, one in _attributes(value) if name not in records)
            yield from _built_in_state(value)


def _attributes(value: object) -> Named:
    yield from list(getattr(value, "__dict__", {}).items())
    for name, slot in chain.from_iterable(vars(base).items() for base in type(value).__mro__):
        if isinstance(slot, MemberDescriptorType) and not name.startswith("__"):
            with suppress(AttributeError):
                yield name, slot.__get__(value)


def _built_in_state(value: object) -> Iterator[object]:
    """What a container's subclass holds, or an object that is written in C, such as a date."""
    if isinstance(value, dict):
        yield dict(dict.items(value))
    elif isinstance(value, list | tuple | deque):
        yield tuple(value)
    elif isinstance(value, str | int | float | bytes):
        yield str(value)
    elif not hasattr(value, "__dict__") and _is_installed(type(value).__module__):
        # Each type that cannot be copied raises an error of its own.
        with suppress(Exception):
            yield value.__reduce_ex__(4)[1:3]


def _blocks(program: CodeType) -> Iterator[CodeType]:
    """With the functions and comprehensions inside it."""
    yield program
    for constant in program.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)


def _only_added_to(name: str, steps: list[dis.Instruction]) -> bool:
    """Whether the list is a log, which the function never reads."""
    loads = ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME")
    return all(after.argval in _ADDS for step, after in pairwise(steps) if step.opname in loads and step.argval == name)


def _package(named: object) -> str:
    return str(getattr(named, "__module__", "")).partition(".")[0]


def _is_installed(module: str) -> bool:
    if module == "__main__" or module not in sys.modules:
        return False
    top, file = module.partition(".")[0], vars(sys.modules[module]).get("__file__") or ""
    return top in (*sys.builtin_module_names, "juryroom") or file.startswith(_INSTALLED)
