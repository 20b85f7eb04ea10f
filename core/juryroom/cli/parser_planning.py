"""The flags of the commands that size a study."""

from typing import Any


def add(commands: Any) -> None:
    pass
