"""The shape of every figure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A figure with its interval, from `n` items that belong to `questions` questions.

    When the figure is undefined `value` is None, and when only the interval is, `low` and `high` are.
    Either way `reason` says why. `warning` qualifies a figure that is defined but easy to misread.
    """

    value: float | None
    low: float | None
    high: float | None
    n: int
    reason: str | None = None
    questions: int = 0
    method: str = ""
    warning: str | None = None

    def to_json(self) -> dict[str, float | int | str | None]:
        return {"value": self.value, "low": self.low, "high": self.high, "n": self.n, "reason": self.reason}

    def __str__(self) -> str:
        if self.value is None:
            return f"undefined ({self.reason}), n = {self.n:,}"
        interval = f"no interval: {self.reason}" if self.low is None else f"{self.low:z.3f} to {self.high:z.3f}"
        return f"{self.value:z.3f} ({interval}), n = {self.n:,}"
