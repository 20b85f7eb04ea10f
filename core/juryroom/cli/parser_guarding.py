"""The flags of what limits contamination."""

from typing import Any


def add(commands: Any) -> None:
    pass
