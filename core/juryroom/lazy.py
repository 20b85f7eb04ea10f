"""Modules that load on first use, so that a page or a command waits only for what it needs."""

from importlib import import_module
from typing import Any


class _Module:
    """Before Python 3.12, importlib's own LazyLoader can show one thread a module that another has half loaded."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self.__name__), name)


def modules(package: str, names: str) -> list[Any]:
    """Stands for `from package import names`. Write that too, under TYPE_CHECKING, for mypy and the layering."""
    return [_Module(f"{package}.{name}") for name in names.split(", ")]
