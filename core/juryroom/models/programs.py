"""What agents and judges share. Each is a DSPy module whose prediction holds the `outcome` to store."""

from typing import Any

import dspy

from juryroom.domain.records import Outcome

CUT_OFF = "The reply was cut off at the token limit. Raise it with {flag}, or in a saved {role}'s max_tokens."


def predict(signature: str, instructions: str, **config: Any) -> Any:
    return dspy.Predict(dspy.Signature(signature, instructions), **config)


def result(response: Any, status: str, text: str, value: str | None = None) -> Any:
    return dspy.Prediction(outcome=Outcome(status, text, value, response.model))


def line(text: str) -> str:
    """On one line, so that a text cannot start another field of a small model's prompt."""
    return " ".join(text.split())
