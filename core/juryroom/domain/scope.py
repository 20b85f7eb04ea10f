"""Which of a set's ratings a figure is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict


class Filters(TypedDict, total=False):
    """An item stays if it has any of the names in each list. A pair has the names of both its agents."""

    agents: Sequence[str] | None
    tags: Sequence[str] | None
    formality: Sequence[str] | None


class Selection(Filters, total=False):
    """All of a scope but its set."""

    criterion: str | None
    raters: Sequence[str] | None
    run: int | None


@dataclass(frozen=True)
class Scope:
    """Which ratings to look at. None means all."""

    set_name: str
    criterion: str | None = None
    raters: Sequence[str] | None = None
    run: int | None = None
    agents: Sequence[str] | None = None
    tags: Sequence[str] | None = None
    formality: Sequence[str] | None = None
