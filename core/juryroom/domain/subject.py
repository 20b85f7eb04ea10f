"""What a rater reads on one item."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from textwrap import indent
from typing import Any

from juryroom.domain.call_steps import with_titles
from juryroom.domain.chat_formats import read_messages, to_openai
from juryroom.domain.messages import Message, Messages
from juryroom.domain.records import Point

ROLES = {"system": "System prompt", "user": "User", "assistant": "Agent", "tool": "Result", "passage": "Passage"}


@dataclass(frozen=True)
class Subject:
    """The whole conversation of one answer, or of A and B. `question_steps` of its messages are the question's.

    The agents saw neither the `references` nor the `reference_material`. `agents` are empty while they are hidden.
    """

    transcripts: tuple[Messages, ...]
    question_steps: int
    references: tuple[str, ...] = ()
    reference_material: str = ""
    point: Point | None = None
    agents: tuple[str, ...] = ()

    @property
    def steps(self) -> int:
        return max(map(len, self.transcripts), default=0)

    @property
    def is_plain(self) -> bool:
        """One question and one reply, which need no step numbers."""
        return self.question_steps <= 1 and all(
            [one.role for one in said] == [*["user"] * self.question_steps, "assistant"]
            and not (said[-1].calls or said[-1].thinking)
            for said in self.transcripts
        )

    def answer_start(self, transcript: Messages) -> int:
        """How many messages come before the answer's: the agent's own system prompt, and the question."""
        opening = next((place for place, one in enumerate(transcript) if one.role != "system"), len(transcript))
        # The question may open with a system prompt too. It ends with what the user said.
        ends = range(self.question_steps, min(opening + self.question_steps, len(transcript) - 1) + 1)
        if not self.question_steps:
            return min(opening, len(transcript) - 1)
        return next((end for end in reversed(ends) if transcript[end - 1].role == "user"), self.question_steps)

    def titles(self) -> list[str]:
        agents = self.agents or [""] * len(self.transcripts)
        return [f"{title} of {agent}" if agent else title for title, agent in with_titles(agents)]

    def to_json(self) -> dict[str, Any]:
        """Without the agents. Each transcript is in OpenAI's chat form."""
        return {
            "references": list(self.references),
            "transcripts": list(map(to_openai, self.transcripts)),
            "question_steps": self.question_steps,
            "reference_material": self.reference_material,
            "point": self.point.text if self.point else None,
            "weight": self.point.weight if self.point else None,
        }

    @classmethod
    def from_json(cls, given: Mapping[str, Any]) -> "Subject":
        point = Point(given["point"], given["weight"]) if given["point"] else None
        transcripts, references = tuple(map(read_messages, given["transcripts"])), tuple(given["references"])
        return cls(transcripts, given["question_steps"], references, given["reference_material"], point)

    def lines(self) -> Iterator[str]:
        """For a terminal, or a report without HTML."""
        if self.point:
            yield f"Point (weight {self.point.weight:+g}): {self.point.text}"
        if self.is_plain and self.question_steps:
            yield f"Question: {self.transcripts[0][0].text}"
        if self.references:
            yield f"Reference: {' | '.join(self.references)}"
        if self.reference_material:
            yield f"Reference material, hidden from the agent:\n{indent(self.reference_material, '    ')}"
        for title, said in zip(self.titles(), self.transcripts, strict=True):
            if self.is_plain:
                yield f"{title}: {said[-1].text}"
            else:
                yield f"{title}, with the whole conversation:"
                yield from (_step(number, one) for number, one in enumerate(said, start=1))


def _step(number: int, message: Message) -> str:
    """Indented, so that no text can pass for the next step."""
    name = message.name if message.role in ("tool", "passage") else ""
    heading = " ".join(filter(None, [f"Step {number}.", ROLES[message.role], *name.split(), "(error)" * message.error]))
    parts = [message.thinking and f"Thinking: {message.thinking}", message.text]
    parts += [f"Calls {call.name}({call.arguments})" for call in message.calls]
    return "\n".join([heading, *(indent(part, "    ") for part in parts if part)])
