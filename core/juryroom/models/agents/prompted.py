"""The agents that are a model with a system prompt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from juryroom.domain.messages import Message
from juryroom.domain.records import Outcome
from juryroom.models.chat import CUT_OFF, Completion, Model
from juryroom.models.reader.thoughts import split_thoughts, without_thoughts

ANSWER_CUT_OFF = CUT_OFF.format(flag="--max-tokens", role="agent")

_THINK = "Think step by step. Then end with a line that starts with Answer: and holds your final answer."
_CONCLUDE = Message("user", "So what is the final answer? Give only that.")
_FINAL = re.compile(r"^[ \t>#*_]*(?:final )?answer[*_]*:(?:[*_]+(?=\s))?", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Direct:
    """The `usual` system prompt is for when neither the agent's `instructions` nor the question gives one."""

    model: Model
    instructions: str | None
    usual: str = "Answer the question."

    def complete(self, messages: Sequence[Message]) -> Outcome:
        reply = self.model.complete(messages, system=self._system(messages))
        return _answered(reply, *split_thoughts(reply.text))

    def _system(self, messages: Sequence[Message]) -> str:
        return self.instructions or ("" if messages[0].role == "system" else self.usual)


class ChainOfThought(Direct):
    """Only the final answer is judged: a reference that the reasoning merely mentions must not pass.

    Where the model marks no final answer, it is asked for one in a second request.
    """

    def complete(self, messages: Sequence[Message]) -> Outcome:
        system = self._system(messages)
        first = self.model.complete(messages, system=f"{system}\n\n{_THINK}")
        thinking, reasoning = split_thoughts(first.text)
        *before, answer = _FINAL.split(reasoning)
        if not reasoning or (before and answer.strip()):
            return _answered(first, "\n\n".join([thinking, *map(str.strip, before)]), answer.strip())
        last = self.model.complete([*messages, Message("assistant", reasoning), _CONCLUDE], system=system)
        answer = _FINAL.split(without_thoughts(last.text))[-1].strip()
        return _answered(first if first.cut_off else last, f"{thinking}\n\n{reasoning}", answer)


def _answered(reply: Completion, thinking: str, answer: str) -> Outcome:
    if not answer:
        empty = f"The reply was empty (finish reason: {reply.finish_reason})."
        return reply.outcome("failed", ANSWER_CUT_OFF if reply.cut_off else empty)
    outcome = reply.outcome("cut off" if reply.cut_off else "answered", answer)
    return replace(outcome, messages=(Message("assistant", answer, thinking=thinking.strip()),))
