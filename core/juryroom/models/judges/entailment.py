"""The judges that ask a small model whether an answer entails a reference."""

import json
from collections.abc import Iterable, Sequence

from juryroom.domain.messages import Message
from juryroom.domain.records import Outcome
from juryroom.errors import quoted
from juryroom.models.chat import Completion, Model, one_line


def by_prompt(model: Model, question: str, accepted: Sequence[str], answer: str) -> Outcome:
    """flan-t5, asked whether the answer entails each reference in turn."""
    asked = one_line(question)

    def ask(reference: str) -> Completion:
        prompt = (
            f"Premise: {asked} {one_line(answer)}\n"
            f'Hypothesis: The answer to "{asked}" is {one_line(reference).removesuffix(".")}.\n'
            "Does the premise entail the hypothesis? Yes or No?"
        )
        return model.complete([Message("user", prompt)], labels=["Yes", "No"], max_tokens=1)

    replies = {reference: ask(reference) for reference in accepted}
    best = max(replies, key=lambda reference: replies[reference].probabilities["Yes"])
    share = replies[best].probabilities["Yes"]
    evidence = f"P(the answer entails {quoted(best, 200)}) = {share:.2f}. It passes above 0.50."
    return replies[best].outcome("rated", evidence, str(int(share > 0.5)))


def by_classifier(model: Model, asked: str, accepted: Sequence[str], answer: str) -> Outcome:
    """The answer passes if it entails a reference, or a reference entails it."""
    reply = both_ways(model, [(f"{asked} {answer}", f"{asked} {reference}") for reference in accepted])
    shares = json.loads(reply.text)
    best = shares.index(max(shares)) // 2
    forward, backward = shares[2 * best : 2 * best + 2]
    evidence = (
        f"P(the answer entails {quoted(accepted[best], 200)}) = {forward:.2f}\n"
        f"P(that reference entails the answer) = {backward:.2f}\nIt passes if either is above 0.50."
    )
    return reply.outcome("rated", evidence, str(int(max(shares) > 0.5)))


def both_ways(model: Model, pairs: Iterable[tuple[str, str]]) -> Completion:
    """A classifier's reply is a JSON list with, for each pair, P(the first entails the second) and the reverse."""
    return model.complete([Message("user", text) for one, other in pairs for text in (one, other, other, one)])
