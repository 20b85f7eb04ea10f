"""The possible results of comparing an answer with a reference."""

from collections.abc import Iterable
from typing import NamedTuple

from juryroom.errors import listed


class Finding(NamedTuple):
    passed: bool
    evidence: str


class Unclear(Exception):
    """The reader is unsure, so there is no verdict."""


class Hedge(Unclear):
    """The answer offers alternatives.

    Scores count this as the agent's failure and recognise it by "The answer names several". No other message may start
    with those words, or with "The answer gives several".
    """

    def __init__(self, kind: str, alternatives: Iterable[str]) -> None:
        self.alternatives = list(dict.fromkeys(alternatives))
        super().__init__(f"The answer names several {kind}: {listed(one[:60] for one in self.alternatives)}.")
