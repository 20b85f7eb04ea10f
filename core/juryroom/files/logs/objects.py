"""What the readers of transcripts share: a file's JSON objects, one at a time, and the figures in them."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from juryroom.domain.chat_formats import BadMessage, read_messages
from juryroom.domain.messages import Messages
from juryroom.domain.scales import write_number
from juryroom.errors import JuryroomError
from juryroom.files import limits
from juryroom.files.cells import structured
from juryroom.files.logs.columns import digest
from juryroom.files.logs.recognise import tools_of
from juryroom.files.logs.samples import CORRECT, PASS_FAIL, Sample, Verdict
from juryroom.files.tables import Record

FROM_0_TO_1 = "numeric 0 to 1"

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"\s*")
# τ-bench takes a reward this near to 1 for a success.
_REWARD_TOLERANCE = 1e-6


@dataclass(frozen=True)
class LogFile:
    """`folder` is None for an upload. `agent` is the name that the user gave, if any."""

    name: str
    tool: str
    text: str
    folder: Path | None = None
    agent: str = ""
    encoding: str | None = None

    @property
    def stem(self) -> str:
        return re.sub(r"(\.(traj|jsonl?|ndjson|gz))+\Z", "", self.name, flags=re.IGNORECASE)

    def objects(self) -> Iterator[tuple[int, Record]]:
        """Each object with its number, whether they stand alone, one to a line, or in lists. All are one tool's."""
        for number, value in enumerate(self.values(), start=1):
            limits.check_shape(self.name, number, noun="records")
            tools = tools_of(value) if isinstance(value, dict) else []
            if self.tool not in tools:
                other = f"is from {tools[0]}" if tools else "lacks its fields"
                raise JuryroomError(
                    f"{self.name} begins as a log of {self.tool}, but record {number:,} {other}. "
                    "Mend that record, or put each kind in a file of its own."
                )
            yield number, value

    def values(self) -> Iterator[Any]:
        """A list is read entry by entry, so that only one is in memory at a time."""
        text, in_list = self.text, False
        at = _after_space(text, 0)
        try:
            while at < len(text) or in_list:
                if not in_list and text[at] == "[":
                    at = _after_space(text, at + 1)
                    in_list = not text.startswith("]", at)
                    at = at if in_list else _after_space(text, at + 1)
                    continue
                value, at = _DECODER.raw_decode(text, at)
                at = _after_space(text, at)
                if in_list:
                    if not text.startswith((",", "]"), at):
                        raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
                    in_list, at = text[at] == ",", _after_space(text, at + 1)
                yield value
        except json.JSONDecodeError as error:
            raise JuryroomError(
                f"{self.name}, line {error.lineno}, is not valid JSON ({error.msg}). "
                "The log is damaged or cut short: copy or write it again."
            ) from error
        except RecursionError:
            raise limits.deep_nesting(self.name, text.count("\n", 0, at) + 1) from None


def messages_of(given: object) -> Messages:
    if not isinstance(given, list):
        raise TypeError(given)
    if len(given) > limits.MOST_MESSAGES:
        raise BadMessage(f"there are more than {limits.MOST_MESSAGES:,} messages")
    return read_messages(given)


def _after_space(text: str, start: int) -> int:
    gap = _SPACE.match(text, start)
    return gap.end() if gap else start


def unpacked(value: object) -> Any:
    """JSON inside a string, however many times over. Any other text stays as it is."""
    while isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        try:
            value = json.loads(value)
        except ValueError:
            break
    return value


def literal(value: object) -> Any:
    """As `unpacked`, and also a list or a dict as Python prints it. Nothing is run."""
    value = unpacked(value)
    found = structured(value) if isinstance(value, str) and len(value) <= limits.MOST_CHARACTERS else None
    return value if found is None else found


def amount(value: object) -> float | None:
    """A count, a cost or a time. Exports write some as text."""
    if value is None or value == "":
        return None
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise TypeError(value)
    number = float(value)
    return number if math.isfinite(number) and number >= 0 else None


def total(values: Iterable[object]) -> float | None:
    """Unknown if any part is, since the sum of the others would be too low."""
    parts = [amount(value) for value in values]
    return math.fsum(part for part in parts if part is not None) if parts and None not in parts else None


def usage(
    input_tokens: object = None, output_tokens: object = None, cost: object = None, seconds: object = None
) -> Record:
    """A sample's fields for those that are known."""
    counts = {"input_tokens": amount(input_tokens), "output_tokens": amount(output_tokens)}
    known: Record = {name: round(value) for name, value in counts.items() if value is not None}
    # Finer digits come from adding floats, or from subtracting two clock times.
    for name, value, places in (("cost", amount(cost), 12), ("seconds", amount(seconds), 3)):
        if value is not None:
            known[name] = round(value, places)
    return known


def moment(value: str) -> float:
    """An ISO time in seconds. One with no zone is in UTC."""
    time = datetime.fromisoformat(value)
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def agent_name(program: str, model: str) -> str:
    return f"{program} ({model})" if program and model and program != model else program or model


def reward(value: object, reason: str = "") -> list[Verdict]:
    """A program's score of an episode, as a rating. Give its sample to `set_reward_scale`."""
    if value is None:
        return []
    if not isinstance(value, str | int | float):
        raise TypeError(value)
    number = float(value)
    if not math.isfinite(number):
        return [Verdict(CORRECT, "reward", "rule", status="unreadable", justification=reason, scale=PASS_FAIL)]
    spelled = "1" if abs(number - 1) <= _REWARD_TOLERANCE else write_number(number)
    return [Verdict(CORRECT, "reward", "rule", spelled, justification=reason, scale=PASS_FAIL)]


def set_reward_scale(samples: Sequence[Sample]) -> None:
    """Rewards are pass or fail, unless some are neither 0 nor 1."""
    others = {float(one.value) for sample in samples for one in sample.verdicts if one.value not in ("0", "1", "")}
    if others:
        scale = FROM_0_TO_1 if min(others) > 0 and max(others) < 1 else ""
        for sample in samples:
            sample.verdicts = [replace(one, scale=scale) for one in sample.verdicts]


def number_repeats(samples: Sequence[Sample]) -> None:
    """An agent's answers to one question are its repeats. A question with no id is known by its messages."""
    seen: Counter[tuple[str, str]] = Counter()
    for sample in samples:
        if not sample.place:
            first = next((at for at, one in enumerate(sample.transcript, start=1) if one.role == "user"), 0)
            asked = sample.transcript[: first if sample.asked is None else sample.asked]
            sample.place = digest([(one.role, one.text.split()) for one in asked if one.role != "system"])
        seen[sample.fields["agent"], sample.place] += 1
        sample.fields["repeat"] = seen[sample.fields["agent"], sample.place]
