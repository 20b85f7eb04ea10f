"""The user's own code: find it, tell when it has changed, and load it. Only `load` runs any of it."""

import ast
import hashlib
import inspect
import re
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.util import cache_from_source
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType

from juryroom.domain.records import digest
from juryroom.errors import JuryroomError, listed, quoted

REFERENCE = re.compile(r"(.+\.py):(\w+)")

_INSTALLED = tuple(sysconfig.get_path(part) for part in ("stdlib", "purelib", "platlib"))

_loading = threading.Lock()
_loaded: dict[Path, tuple[str, ModuleType]] = {}


def locate(reference: str, folder: Path) -> str:
    """`FILE.py:NAME` with the file's whole path. A relative one starts at `folder`."""
    if not (parts := REFERENCE.fullmatch(reference)):
        raise JuryroomError(f"{quoted(reference)} does not name a function. Write FILE.py:NAME, as in bot.py:answer.")
    return f"{(folder / Path(parts[1]).expanduser()).resolve()}:{parts[2]}"


def fingerprint(references: Iterable[str], program: str | None = None) -> str:
    """Changes with the files, with what they import from their own folders, and with a saved program."""
    files = [path for reference in references for path in _modules(Path(reference.rpartition(":")[0])).values()]
    if program:
        files.append(Path(program) / "program.pkl" if Path(program).is_dir() else Path(program))
    try:
        return digest(sorted({hashlib.blake2b(path.read_bytes()).hexdigest() for path in files}))
    except OSError as error:
        raise _unreadable(error) from error


def load(reference: str) -> Callable[..., object]:
    """The named object. Its file is run once for each state of the code, with its folder on the import path."""
    file, _, name = reference.rpartition(":")
    path, state = Path(file), fingerprint([reference])
    neighbours = {module: source for module, source in _modules(path).items() if module != "__main__"}
    with _loading:
        _put_first(path.parent, neighbours)
        if path not in _loaded or _loaded[path][0] != state:
            _loaded[path] = state, _run(path, neighbours)
    found: object = getattr(_loaded[path][1], name, None)
    if not callable(found):
        raise JuryroomError(f"{path} has no function {name}. Check the name.")
    return found


def parameters(reference: str) -> dict[str, inspect.Parameter] | None:
    """A function's parameters, read without running its file. None unless it is a plain `def` there."""
    file, _, name = reference.rpartition(":")
    statements = ast.parse(Path(file).read_bytes()).body
    found = [one for one in statements if isinstance(one, ast.FunctionDef | ast.AsyncFunctionDef) and one.name == name]
    if len(found) != 1 or found[0].decorator_list:
        return None
    given, make = found[0].args, inspect.Parameter
    names = [one.arg for one in (*given.posonlyargs, *given.args, *given.kwonlyargs)]
    defaults = [*given.defaults, *given.kw_defaults]
    padded = zip(names, [*[None] * (len(names) - len(defaults)), *defaults], strict=True)
    named = {name: make(name, make.KEYWORD_ONLY, default=default or make.empty) for name, default in padded}
    return named | ({given.kwarg.arg: make(given.kwarg.arg, make.VAR_KEYWORD)} if given.kwarg else {})


def give_up_loading() -> None:
    """A file that hangs as it loads keeps the lock, so later loads take a new one."""
    global _loading
    _loading = threading.Lock()


def check_apart(references: Iterable[str]) -> None:
    """Refuse same-named modules in two folders if one is imported inside a function, which could get the other."""
    found = [_modules(Path(reference.rpartition(":")[0])) for reference in references]
    late = {name for modules in found for file in modules.values() for name in _imported_late(file)}
    for name in sorted(late):
        if len(files := {modules[name] for modules in found if name in modules}) > 1:
            raise JuryroomError(
                f"{listed(sorted(map(str, files)))} are both imported as {name}, inside a function. Import it at the "
                "top of the file, or run these agents one after the other."
            )


def _imported_late(file: Path) -> set[str]:
    nodes = ast.walk(ast.parse(file.read_bytes())) if file.suffix == ".py" else ()
    inside = [n for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) for n in ast.walk(node)]
    names = [alias.name for node in inside if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "" for node in inside if isinstance(node, ast.ImportFrom)]
    return {name.partition(".")[0] for name in names}


def _put_first(folder: Path, neighbours: dict[str, Path]) -> None:
    """Put the folder first on the import path, and forget same-named modules that came from other folders."""
    for name, file in neighbours.items():
        other = getattr(sys.modules.get(name), "__file__", None)
        if other and other != str(file) and not other.startswith(_INSTALLED):
            del sys.modules[name]
    sys.path[:] = dict.fromkeys([str(folder), *sys.path])


def _run(path: Path, neighbours: dict[str, Path]) -> ModuleType:
    # An earlier import of an edited neighbour would give the old code's answers under the new code's name.
    for name, file in neighbours.items():
        if file.suffix == ".py":
            with suppress(OSError):
                Path(cache_from_source(str(file))).unlink()
            if getattr(sys.modules.get(name), "__file__", None) == str(file):
                del sys.modules[name]
    module = ModuleType(f"juryroom_user_{digest(str(path))}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise JuryroomError(f"{path} failed as it was loaded, with {type(error).__name__}: {error}") from error
    return module


def _modules(path: Path) -> dict[str, Path]:
    finder = ModuleFinder([str(path.parent)])
    try:
        finder.run_script(str(path))
    except OSError as error:
        raise _unreadable(error) from error
    except SyntaxError as error:
        raise JuryroomError(f"{error.filename} has a syntax error on line {error.lineno}: {error.msg}.") from error
    except ImportError as error:
        raise JuryroomError(f"{path} cannot be run as a script: {error}. Import its neighbours by name.") from error
    return {name: Path(file) for name, module in finder.modules.items() if (file := getattr(module, "__file__", None))}


def _unreadable(error: OSError) -> JuryroomError:
    return JuryroomError(f"Cannot read {error.filename}: {error.strerror}. Check the path.")
