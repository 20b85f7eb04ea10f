"""Have a model read a text, with the retries, the record and the failure messages of any other call."""

from typing import Any

import dspy
from dspy.lm15 import Config, Message, Request

from juryroom.domain.records import Outcome
from juryroom.models.client import Client
from juryroom.models.programs import result
from juryroom.models.providers import completions


def read(client: Client, text: str) -> Outcome:
    """The outcome's text is a JSON list of the tokens' log-probabilities. The text gets no chat template."""
    return client._call(_read, text=text)


def _read(text: str) -> Any:
    lm, config = dspy.settings.lm, Config(max_tokens=1, extensions={completions.EXTENSION: True})
    response = lm(Request(model=lm.model, messages=(Message.user(text),), config=config))
    return result(response, "answered", response.text)
