"""The metrics that can stand in for an agent's mean score."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from juryroom.domain.scales import Scale, fold, read_number, write_number
from juryroom.errors import JuryroomError, quoted
from juryroom.stats.arrays import Floats

Function = Callable[[Floats], float | None]


MOST_TRIES = 1_000


@dataclass(frozen=True)
class Tries:
    """Of `count` tries at a question, `every` one must pass, or else any."""

    count: int
    every: bool


@dataclass(frozen=True)
class Metric:
    """`ends` are the least and the most that it can be, where that differs from the scale's. A share has a `mark`.

    pass@k and pass^k have `tries`.
    """

    name: str
    function: Function
    ends: tuple[float, float] | None = None
    mark: float | None = None
    tries: Tries | None = None

    def reached(self, scores: Floats) -> Floats:
        """For a share: 1 or 0 for each score, and NaN where there is none."""
        assert self.mark is not None
        return np.where(np.isnan(scores), np.nan, scores >= self.mark)

    @property
    def is_mean(self) -> bool:
        return self.function is np.mean and self.tries is None


MEAN = Metric("mean", np.mean)


def chosen(wanted: str | Function, scale: Scale) -> Metric:
    """Read `mean`, `median`, `sd`, `p10`, `at-least-4`, `pass@4`, `pass^4` and their like; or take a function."""
    if callable(wanted):
        return MEAN if wanted is np.mean else Metric(getattr(wanted, "__name__", "own metric"), _guarded(wanted))
    name, (low, high) = fold(str(wanted)), scale.bounds
    if name in ("mean", "median"):
        return MEAN if name == "mean" else Metric(name, _named(name, lambda scores: _percentile(scores, 50)))
    if name == "sd":
        # Two scores, one at each end, have the largest sample standard deviation.
        spread = _named(name, lambda scores: scores.std(ddof=1) if len(scores) > 1 else None)
        return Metric(name, spread, (0, (high - low) / 2**0.5))
    if found := re.fullmatch(r"p([1-9][0-9]?)", name):
        percent = int(found[1])
        return Metric(name, _named(name, lambda scores: _percentile(scores, percent)))
    if found := re.fullmatch(r"pass ?([@^]) ?([1-9][0-9]{0,8})", name):
        if scale.kind in ("nominal", "pairwise"):
            raise JuryroomError(
                f"{name} needs answers that pass or fail, and a {scale.kind} criterion has none. "
                "Choose another with --criterion."
            )
        if int(found[2]) > MOST_TRIES:
            raise JuryroomError(f"pass@k and pass^k take a k of up to {MOST_TRIES:,}.")
        return Metric(f"pass{found[1]}{found[2]}", np.mean, (0, 1), tries=Tries(int(found[2]), found[1] == "^"))
    if name.startswith("at-least-") and (mark := read_number(name.removeprefix("at-least-"))) is not None:
        # A mean of verdicts can fall short of the mark by rounding alone.
        least = mark - 1e-9 * (high - low)
        return Metric(f"at-least-{write_number(mark)}", lambda scores: (scores >= least).mean(), (0, 1), least)
    raise JuryroomError(
        f"{quoted(str(wanted))} is not a metric. Use mean, median, sd, a percentile from p1 to p99, "
        "the share of scores that reach a mark, such as at-least-4, or over repeats pass@4 or pass^4."
    )


def _percentile(scores: Floats, percent: int) -> float:
    """What `np.percentile` gives, without its overhead, which would be most of the time of 10,000 resamples."""
    ordered, place = np.sort(scores), (len(scores) - 1) * percent / 100
    below, above = ordered[int(place)], ordered[min(int(place) + 1, len(scores) - 1)]
    return float(below + (above - below) * (place % 1))


def _named(name: str, function: Function) -> Function:
    """An estimate's `method` gives the function's name."""
    function.__name__ = name
    return function


def _guarded(function: Function) -> Function:
    def one_number(scores: Floats) -> float | None:
        value = function(scores)
        if np.asarray(value).ndim or isinstance(value, str):
            raise JuryroomError("A metric must give one number for an array of scores.")
        return value

    return _named(getattr(function, "__name__", ""), one_number)
