"""The flags of backups."""

from typing import Any


def add(commands: Any) -> None:
    pass
