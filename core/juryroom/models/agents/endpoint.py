"""An agent behind an HTTP endpoint of the user's own."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import dspy
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from juryroom.domain.messages import Message
from juryroom.domain.records import Outcome
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.models.agents import exchange
from juryroom.models.providers import failures
from juryroom.models.providers.retries import Sender
from juryroom.models.providers.transport import Transport
from juryroom.models.roles import as_one_text
from juryroom.models.settings import BODY, CONVERSATION_BODY, MESSAGES_PLACEHOLDER, PLACEHOLDER
from juryroom.models.specs import ModelSpec
from juryroom.models.steps import Step, as_text, recorded

_ERRORS = {
    401: dspy.LMAuthError,
    403: dspy.LMAuthError,
    402: dspy.LMBillingError,
    408: dspy.LMTimeoutError,
    429: dspy.LMRateLimitError,
}


class Endpoint:
    """Posts JSON. The answer is a field of a JSON reply, its messages, or all of a reply in plain text."""

    def __init__(self, spec: ModelSpec, sender: Sender) -> None:
        self._spec, self._sender, self._answered = spec, sender, False
        self._transport = Transport(spec.source, spec.calling.timeout)
        self._url = quote(spec.source, safe="%/:[]!$&'()*+,;=@#")
        self._headers = [("Content-Type", "application/json"), ("Accept", "*/*")]
        if key := failures.key(spec):
            self._headers.append(("Authorization", f"Bearer {key}"))

    def complete(self, messages: Sequence[Message]) -> Outcome:
        usual = CONVERSATION_BODY if len(messages) > 1 else BODY
        body = _filled(json.loads(self._spec.body or usual), messages)
        step: Step = {"kind": "endpoint", "name": self._spec.source, "arguments": as_text(body), "errors": []}
        with recorded(step):
            step["reply"], content = self._sender.send(lambda: self._post(body), step)
        found = content if isinstance(content, str) else self._field(content)
        # A list that is not of messages is no answer here, though it is from a function.
        value = str(found) if isinstance(found, str | int | float) else exchange.messages_in(found)
        if not (
            answer := exchange.answer_of(value, content if isinstance(content, dict) else {}, messages, "answered")
        ):
            return Outcome("failed", f"The reply held no answer: {quoted(step['reply'], 200)}")
        self._answered = True
        return answer

    def _post(self, body: object) -> tuple[str, object]:
        """The reply as it came, and its content. Failures are raised as DSPy's, so they are handled alike."""
        reply = self._transport.request("POST", self._url, self._headers, json.dumps(body).encode())
        text, status, kind = reply.body.decode(errors="replace"), reply.status, reply.headers.get("content-type", "")
        if status >= 300:
            wait = None
            with suppress(InvalidHeader):
                wait = Retry().parse_retry_after(reply.headers.get("retry-after", ""))
            error = _ERRORS.get(status, dspy.LMServerError if status >= 500 else dspy.LMInvalidRequestError)
            raise error(f"HTTP {status} {quoted(text, 200)}", status=status, retry_after=wait)
        if kind.startswith("text/plain") and not self._spec.answer_field and not text.lstrip().startswith("{"):
            return text, text
        try:
            return text, json.loads(text)
        except (ValueError, RecursionError):
            raise dspy.LMProviderError(f"the reply is not JSON: {quoted(text, 200)}", status=status) from None

    def _field(self, content: Any) -> object:
        path, found = self._spec.answer_field or "answer", content
        try:
            for name in path.split("."):
                found = found[int(name) if isinstance(found, list) else name]
        except (LookupError, TypeError, ValueError):
            said = content.get("messages", content) if isinstance(content, dict) else content
            if not self._spec.answer_field and exchange.messages_in(said):
                return said
            if self._answered:
                return None
            has = f"Its fields are: {listed(content)}. " if isinstance(content, dict) else ""
            raise JuryroomError(
                f"The reply of {self._spec.name} has no field {path}. {has}Name the right one in answer_field."
            ) from None
        return found


def _filled(template: object, messages: Sequence[Message]) -> object:
    """Filled in after the template is parsed, so that no question can change its structure."""
    if isinstance(template, dict):
        return {name: _filled(value, messages) for name, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, messages) for value in template]
    if template == MESSAGES_PLACEHOLDER:
        return exchange.as_dicts(messages)
    return template.replace(PLACEHOLDER, as_one_text(messages)) if isinstance(template, str) else template
