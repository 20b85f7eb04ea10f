"""The flags of validity."""

from typing import Any


def add(commands: Any) -> None:
    pass
