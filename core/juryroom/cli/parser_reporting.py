"""The flags of the threat map, the overview and the report."""

from typing import Any


def add(commands: Any) -> None:
    pass
