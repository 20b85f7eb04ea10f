"""What a judge is shown of one item. Runs, trials, probes and optimisers all take it from here. Loads no model."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace

from juryroom.domain.messages import Message, Messages, final_text, passages, transcript
from juryroom.domain.records import ORIGINAL, Question
from juryroom.domain.replies import Reply
from juryroom.models.reader.thoughts import without_thoughts

GIVEN = "given with the question"
NO_PASSAGES = "The answer has no passages, and its question no context, to hold it against."


@dataclass(frozen=True, slots=True)
class Shown:
    """One answer or a pair, to the question in the wording of this `level`. A `point` is one of its checklist's."""

    question: Question
    answers: tuple[Reply, ...]
    point: str = ""
    level: str = ORIGINAL

    @property
    def has_steps(self) -> bool:
        """Whether it is shown as a transcript. One plain reply to one plain question is shown as those two texts."""
        opens_otherwise = self.question.history or not self.question.text
        return bool(opens_otherwise) or any(map(_beyond_a_reply, self.answers))

    @property
    def has_passages(self) -> bool:
        given = self.question.context or passages(self.question.history)
        return bool(given) or all(passages(answer.messages) for answer in self.answers)

    @property
    def prompt(self) -> str:
        return self.question.prompt(self.level)

    @property
    def texts(self) -> list[str]:
        """Each answer without its thinking: as a numbered transcript, or else its text."""
        if not self.has_steps:
            return [without_thoughts(answer.text) for answer in self.answers]
        return list(map(self.steps, self.answers))

    def steps(self, answer: Reply) -> str:
        return "\n".join(self._steps(answer))

    @property
    def final_texts(self) -> list[str]:
        """What rules and the entailment judges read. After scripted turns, it is the reply to the last."""
        return ["" if self.question.turns and _unanswered(answer) else answer.text for answer in self.answers]

    def without_references(self) -> "Shown":
        return replace(self, question=replace(self.question, references=(), reference_material=""))

    def transcript(self, answer: Reply) -> Messages:
        """The scripted turns are in the wording that is shown, whichever the agent was given."""
        question, said, due = self.question, list(answer.messages), 0
        wordings = [question.further_turns(level) for level in question.wordings]
        wanted = question.further_turns(self.level)
        for place, one in enumerate(said):
            if one.role == "user" and due < len(wanted) and any(one.text == turns[due] for turns in wordings):
                said[place], due = one._replace(text=wanted[due]), due + 1
        return transcript(question.messages(self.level), answer.text, said)

    def _steps(self, answer: Reply) -> Iterator[str]:
        """Each line of a message's own text starts with a bar, so that none can pass for a step or a call."""
        first = next((place for place, one in enumerate(answer.messages) if one.role != "system"), len(answer.messages))
        given = range(first, first + len(self.question.messages(self.level)))
        for place, one in enumerate(self.transcript(answer)):
            notes = [_name(one.name) if one.name else "", "failed" if one.error else ""]
            notes += [GIVEN] if place in given and one.role == "assistant" else []
            yield ", ".join(filter(None, [f"[step {place + 1}] {one.role}", *notes]))
            yield from _barred(_visible(one))
            for call in one.calls:
                yield f"calls {_name(call.name)} with"
                yield from _barred(call.arguments or "{}")


def characters(answer: Reply) -> int:
    """The length of all that a rubric judge is shown of the answer."""
    said = answer.messages or [Message("assistant", answer.text)]
    return sum(len(_visible(one)) + sum(len(call.name) + len(call.arguments) for call in one.calls) for one in said)


def _beyond_a_reply(answer: Reply) -> bool:
    return any(one.role != "assistant" or one.calls for one in answer.messages) or len(answer.messages) > 1


def _unanswered(answer: Reply) -> bool:
    """Whether the final text came before the user's last turn."""
    turns = [place for place, one in enumerate(answer.messages) if one.role == "user"]
    return bool(turns) and not final_text(answer.messages[turns[-1] :])


def _visible(message: Message) -> str:
    return without_thoughts(message.text) if message.role == "assistant" else message.text


def _barred(text: str) -> list[str]:
    return [f"| {line}" for line in text.splitlines()]


def _name(name: str) -> str:
    return json.dumps(" ".join(name.split()), ensure_ascii=False)
