"""The flags of the checks that ask a model."""

from typing import Any


def add(commands: Any) -> None:
    pass
