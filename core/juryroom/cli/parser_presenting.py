"""The flags of live rounds."""

from typing import Any


def add(commands: Any) -> None:
    pass
