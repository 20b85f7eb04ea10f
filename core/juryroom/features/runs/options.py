"""What a user may choose about a run, and the range of each number."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral

# Before Python 3.12, pydantic can check a study file only against this TypedDict.
from typing_extensions import TypedDict

from juryroom.errors import JuryroomError
from juryroom.models import specs
from juryroom.models.agents import callables

MOST_JUDGE_REPEATS = 10

NameOrCallable = str | Callable[..., object]


class RunArguments(TypedDict, total=False):
    """The fields of `RunOptions`, as keyword arguments and as a study's settings."""

    agents: Sequence[NameOrCallable] | None
    judges: Sequence[NameOrCallable] | None
    rubric: str
    base_url: str | None
    concurrency: int
    repeats: int
    limit: int | None
    variants: bool
    temperature: float | None
    max_tokens: int | None
    judge_max_tokens: int | None
    judge_temperature: float | None
    judge_repeats: int
    max_cost: float | None
    provider_concurrency: Mapping[str, int] | None
    timeout: float
    scheduler: str | None
    after: str | None
    fresh: bool
    key_variable: str | None
    send_private: bool


@dataclass(frozen=True)
class RunOptions:
    """`temperature` and `max_tokens` are the agents'. None leaves a setting to the model. `max_cost` is US dollars.

    `after` keeps to the questions dated after it. Without `fresh`, templates' instances stay as they are.
    `key_variable` names the environment variable with the key for `base_url`. Without `send_private`, private
    questions and anchors are left out if a model is outside this machine.
    """

    agents: Sequence[NameOrCallable] | None = None
    judges: Sequence[NameOrCallable] | None = None
    rubric: str = "correctness"
    base_url: str | None = None
    concurrency: int = 8
    repeats: int = 1
    limit: int | None = None
    variants: bool = True
    temperature: float | None = None
    max_tokens: int | None = None
    judge_max_tokens: int | None = None
    judge_temperature: float | None = None
    judge_repeats: int = 1
    max_cost: float | None = None
    provider_concurrency: Mapping[str, int] | None = None
    timeout: float = specs.TIMEOUT_SECONDS
    scheduler: str | None = None
    after: str | None = None
    fresh: bool = True
    key_variable: str | None = None
    send_private: bool = False

    def __post_init__(self) -> None:
        for name in ("repeats", "limit", "max_tokens", "judge_max_tokens", "judge_repeats"):
            check_amount(name, getattr(self, name), least=1)
        for name in ("temperature", "judge_temperature", "max_cost"):
            check_amount(name, getattr(self, name))
        if self.judge_repeats > MOST_JUDGE_REPEATS:
            raise JuryroomError(f"The judge repeats can be at most {MOST_JUDGE_REPEATS}.")
        check_timeout(self.timeout)
        for concurrency in (self.concurrency, *(self.provider_concurrency or {}).values()):
            specs.check_concurrency(concurrency)
        if self.scheduler:
            self.refuse_callables("run on a cluster")

    def refuse_callables(self, what: str) -> None:
        callables.refuse(callables.names([*as_list(self.agents), *as_list(self.judges)]), what)


def as_list(chosen: object) -> list[object]:
    """One name or callable counts as a list of one."""
    if chosen is None:
        return []
    return list(chosen) if isinstance(chosen, Iterable) and not isinstance(chosen, str | Mapping) else [chosen]


def check_amount(name: str, value: float | None, least: int = 0) -> None:
    if value is not None and not least <= value < math.inf:
        raise JuryroomError(f"The {name.replace('_', ' ')} must be {least} or more, not {value}.")


def check_whole(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise JuryroomError(f"The {name} must be a whole number, {least} or more, not {value}.")


def check_timeout(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds <= 86_400:
        raise JuryroomError(f"The timeout must be above 0 seconds and at most a day, not {seconds}.")
