"""How far a job has got. Runs, drafting, checks and improvements all report this one record."""

from collections.abc import Callable
from dataclasses import dataclass

ACTIVE = ("starting", "running")


@dataclass(frozen=True)
class Progress:
    """`state` is starting, running, done, stopped, cancelled, interrupted or failed; `message` says what or why.

    `done` of `total` calls have ended. Of those, `failed` are made again on resuming, and `no_verdict` got a reply
    that held none. `download` is the share of a model fetched so far. `cost` is the US dollars known to be spent.
    """

    state: str
    message: str = ""
    done: int = 0
    total: int = 0
    failed: int = 0
    no_verdict: int = 0
    seconds_left: float | None = None
    download: float | None = None
    cost: float | None = None

    @property
    def active(self) -> bool:
        return self.state in ACTIVE

    @property
    def delays(self) -> list[str]:
        """While it runs: why calls are taking long. They are the lines of the `message` after its first."""
        return self.message.splitlines()[1:] if self.state == "running" else []


OnProgress = Callable[[Progress], None]
