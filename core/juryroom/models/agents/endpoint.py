"""An agent behind an HTTP endpoint of the user's own."""

import json
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import dspy
from dspy._vendor.lm15.transports import TransportRequest
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from juryroom.domain.records import Outcome
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.models import recording
from juryroom.models.definitions import BODY, PLACEHOLDER
from juryroom.models.providers import failures
from juryroom.models.providers.retries import Sender
from juryroom.models.providers.transport import Transport
from juryroom.models.specs import ModelSpec

_ERRORS = {
    401: "LMAuthError",
    403: "LMAuthError",
    402: "LMBillingError",
    408: "LMTimeoutError",
    429: "LMRateLimitError",
}


class Endpoint(dspy.Module):
    """Posts JSON. The answer is a field of a JSON reply, or all of a reply in plain text."""

    def __init__(self, spec: ModelSpec, sender: Sender) -> None:
        super().__init__()
        self._spec, self._sender, self._answered = spec, sender, False
        self._body = json.loads(spec.body or BODY)
        self._transport = Transport(spec.source, spec.terms.timeout)
        self._url = quote(spec.source, safe="%/:[]!$&'()*+,;=@#")
        self._headers = [("Content-Type", "application/json"), ("Accept", "*/*")]
        if key := failures.key(spec):
            self._headers.append(("Authorization", f"Bearer {key}"))

    def forward(self, prompt: str) -> Any:
        body = _filled(self._body, prompt)
        with recording.step("endpoint", name=self._spec.source, arguments=recording.as_text(body), errors=[]) as step:
            step["reply"], content = self._sender.send(lambda: self._post(body), step)
        answer = content if isinstance(content, str) else self._field(content)
        if not isinstance(answer, str | int | float) or not str(answer).strip():
            return dspy.Prediction(outcome=Outcome("failed", f"The reply held no answer: {quoted(step['reply'], 200)}"))
        self._answered = True
        return dspy.Prediction(outcome=Outcome("answered", str(answer).strip()))

    def _post(self, body: object) -> tuple[str, Any]:
        """The reply as it came, and its content. Failures are raised as DSPy's, so they are handled alike."""
        reply = self._transport.exchange(TransportRequest("POST", self._url, self._headers, json.dumps(body).encode()))
        text, status, kind = reply.body.decode(errors="replace"), reply.status, reply.headers.get("content-type", "")
        if status >= 300:
            wait = None
            with suppress(InvalidHeader):
                wait = Retry().parse_retry_after(reply.headers.get("retry-after", ""))
            name = _ERRORS.get(status, "LMServerError" if status >= 500 else "LMInvalidRequestError")
            raise getattr(dspy, name)(f"HTTP {status} {quoted(text, 200)}", status=status, retry_after=wait)
        if kind.startswith("text/plain") and not self._spec.answer_field and not text.lstrip().startswith("{"):
            return text, text
        try:
            return text, json.loads(text)
        except (ValueError, RecursionError):
            raise dspy.LMProviderError(f"the reply is not JSON: {quoted(text, 200)}", status=status) from None

    def _field(self, content: Any) -> Any:
        path, found = self._spec.answer_field or "answer", content
        try:
            for name in path.split("."):
                found = found[int(name) if isinstance(found, list) else name]
        except (LookupError, TypeError, ValueError):
            if self._answered:
                return None
            has = f"Its fields are: {listed(content)}. " if isinstance(content, dict) else ""
            raise JuryroomError(
                f"The reply of {self._spec.name} has no field {path}. {has}Name the right one in answer_field."
            ) from None
        return found


def _filled(template: Any, prompt: str) -> Any:
    """Filled in after the template is parsed, so that no question can change its structure."""
    if isinstance(template, dict):
        return {name: _filled(value, prompt) for name, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, prompt) for value in template]
    return template.replace(PLACEHOLDER, prompt) if isinstance(template, str) else template
