"""The agents that are a model with a system prompt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from juryroom.domain.messages import Message
from juryroom.domain.records import Outcome
from juryroom.models.chat import CUT_OFF, Completion, Model
from juryroom.models.reader.thoughts import without_thoughts

ANSWER_CUT_OFF = CUT_OFF.format(flag="--max-tokens", role="agent")

_THINK = "Think step by step. Then end with a line that starts with Answer: and holds your final answer."
_CONCLUDE = Message("user", "So what is the final answer? Give only that.")
_FINAL = re.compile(r"^[ \t>#*_]*(?:final )?answer[*_]*:(?:[*_]+(?=\s))?", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Direct:
    model: Model
    instructions: str

    def complete(self, messages: Sequence[Message]) -> Outcome:
        reply = self.model.complete(messages, system=self.instructions)
        return _answered(reply, without_thoughts(reply.text))


class ChainOfThought(Direct):
    """Only the final answer is judged: a reference that the reasoning merely mentions must not pass.

    Where the model marks no final answer, it is asked for one in a second request.
    """

    def complete(self, messages: Sequence[Message]) -> Outcome:
        first = self.model.complete(messages, system=f"{self.instructions}\n\n{_THINK}")
        reasoning = without_thoughts(first.text)
        *before, answer = _FINAL.split(reasoning)
        if not reasoning or (before and answer.strip()):
            return _answered(first, answer.strip())
        last = self.model.complete([*messages, Message("assistant", reasoning), _CONCLUDE], system=self.instructions)
        answer = _FINAL.split(without_thoughts(last.text))[-1].strip()
        return _answered(first if first.cut_off else last, answer)


def _answered(reply: Completion, answer: str) -> Outcome:
    if not answer:
        empty = f"The reply was empty (finish reason: {reply.finish_reason})."
        return reply.outcome("failed", ANSWER_CUT_OFF if reply.cut_off else empty)
    return reply.outcome("cut off" if reply.cut_off else "answered", answer)
