"""The settings of a run that apply when it only judges stored answers."""

from collections.abc import Sequence
from typing import TypedDict

from juryroom.features.runs.options import NameOrCallable


class JudgeArguments(TypedDict, total=False):
    judges: Sequence[NameOrCallable] | None
    base_url: str | None
    key_variable: str | None
    send_private: bool
    max_cost: float | None
    concurrency: int
    timeout: float
    judge_max_tokens: int | None
