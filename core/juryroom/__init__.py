"""Juryroom: can I trust this score?

The public names are `Workspace`, `JuryroomError` and those in `juryroom.stats`. All else may change.
"""

from typing import TYPE_CHECKING, Any

from juryroom.errors import JuryroomError

if TYPE_CHECKING:
    from juryroom import stats
    from juryroom.workspace import Workspace

__all__ = ["JuryroomError", "Workspace", "stats"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `juryroom --help` and the statistics do not wait for the store.
    from importlib import import_module

    if name == "Workspace":
        return import_module("juryroom.workspace").Workspace
    if name == "stats":
        return import_module("juryroom.stats")
    raise AttributeError(f"module 'juryroom' has no attribute {name!r}")
