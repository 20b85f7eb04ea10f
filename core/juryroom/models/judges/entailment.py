"""The judges that ask a small model whether an answer entails a reference."""

from dataclasses import replace
from typing import Any

import dspy
from dspy.lm15 import Message, Request

from juryroom.domain.records import Question
from juryroom.errors import quoted
from juryroom.models.adapter import BARE
from juryroom.models.embedded.catalog import Family
from juryroom.models.programs import line, predict, result
from juryroom.models.reader.references import references


def judge(name: str, family: Family) -> Any:
    """The module for the embedded judge of this name."""
    return NliJudge() if family == "nli" else EntailmentPromptJudge()


class EntailmentPromptJudge(dspy.Module):
    """flan-t5, asked whether the answer entails each reference in turn."""

    def __init__(self) -> None:
        super().__init__()
        self.judge = predict("case -> reply", BARE, labels=["Yes", "No"], max_tokens=1)

    def forward(self, question: Question, answer: str) -> Any:
        asked = line(question.prompt())
        responses = {
            reference: self.judge(
                case=f"Premise: {asked} {line(answer)}\n"
                f'Hypothesis: The answer to "{asked}" is {line(reference).removesuffix(".")}.\n'
                "Does the premise entail the hypothesis? Yes or No?"
            ).response
            for reference in references(question)
        }
        shares = {reference: r.provider_data["probabilities"]["Yes"] for reference, r in responses.items()}
        best = max(shares, key=shares.__getitem__)
        evidence = f"P(the answer entails {quoted(best, 200)}) = {shares[best]:.2f}. It passes above 0.50."
        outcome = result(responses[best], "rated", evidence, str(int(shares[best] > 0.5))).outcome
        read = sum(response.usage.input_tokens for response in responses.values())
        return dspy.Prediction(outcome=replace(outcome, input_tokens=read))


class NliJudge(dspy.Module):
    """An entailment classifier: the answer passes if it entails a reference, or a reference entails it."""

    def forward(self, question: Question, answer: str) -> Any:
        accepted = references(question)
        given = Message.user(f"{question.prompt()} {answer}")
        expected = [Message.user(f"{question.prompt()} {reference}") for reference in accepted]
        lm = dspy.settings.lm
        response = lm(Request(model=lm.model, messages=tuple(m for e in expected for m in (given, e, e, given))))
        shares = response.provider_data["entailment"]
        best = shares.index(max(shares)) // 2
        forward, backward = shares[2 * best : 2 * best + 2]
        evidence = (
            f"P(the answer entails {quoted(accepted[best], 200)}) = {forward:.2f}\n"
            f"P(that reference entails the answer) = {backward:.2f}\nIt passes if either is above 0.50."
        )
        return result(response, "rated", evidence, str(int(max(shares) > 0.5)))
