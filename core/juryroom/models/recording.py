"""Send each request to a model, with retries, and record it with its reply as a step of the call."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from dspy.clients.call_result import response_text
from dspy.clients.lm15_boundary import history_messages
from dspy.lm15 import Request, Response

from juryroom.domain.messages import Messages
from juryroom.models import roles
from juryroom.models.providers.failures import Withheld
from juryroom.models.providers.retries import Sender
from juryroom.models.steps import as_text, recorded

_STOPPED = {"stop", "end_turn", "stop_sequence", "eos", "eos_token", "completed"}
_TOOL_CALLED = {"tool_calls", "tool_use", "function_call"}
_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded", "model_length"}
_SETTINGS = {
    "config.temperature": "temperature",
    "config.max_tokens": "max_tokens",
    "config.reasoning": "reasoning_effort",
    "config.reasoning.effort": "reasoning_effort",
}


@dataclass(frozen=True, eq=False, repr=False)
class Recorder:
    """A DSPy engine around `send`. DSPy's questions about what the model supports go to `capabilities`.

    Each request continues the conversation in `earlier`.
    """

    send: Callable[[Request], Response]
    sender: Sender
    price: Callable[[Request, Response], float | None]
    capabilities: object
    embedded: bool = False
    earlier: Messages = ()

    def __getattr__(self, name: str) -> object:
        if name.startswith("support"):
            return getattr(self.capabilities, name)
        raise AttributeError(name)

    def complete(self, request: Request) -> Response:
        if self.earlier:
            request = roles.continued(request, self.earlier, embedded=self.embedded)
        messages = [{**message, "content": as_text(message["content"])} for message in history_messages(request)]
        with recorded({"kind": "request", "messages": messages, "settings": _settings(request), "errors": []}) as step:
            response = self.sender.send(lambda: self.send(request), step)
            calls = [f"{call.name}({as_text(call.input)})" for call in response.tool_calls]
            refusals = [part.text for part in response.message.parts if part.type == "refusal"]
            finish = "refusal" if refusals else _finish(response)
            step |= {
                "reply": "\n".join(filter(None, [response_text(response), *refusals, *calls])),
                "finish": finish,
                "model": response.model,
                "input_tokens": response.usage.input_tokens,
                "output_tokens": response.usage.output_tokens,
                "cost": self.price(request, response),
            }
            if thinking := "".join(part.text for part in response.message.parts if part.type == "thinking"):
                step["thinking"] = thinking
            for change in response.adaptations:
                # The record holds what was sent, which is not always what was asked for.
                if name := _SETTINGS.get(change.field):
                    step["settings"].pop(name, None)
                    step["settings"] |= {} if change.applied is None else {name: change.applied}
        if finish not in ("stop", "tool_call", "length"):
            raise Withheld(f"the provider withheld the reply or left it incomplete (finish reason: {finish}).")
        return response if finish == response.finish_reason else replace(response, finish_reason=finish)


def _finish(response: Response) -> str:
    """Why a reply ended. DSPy reads a reason that it does not know as "stop", and hides any behind a tool call."""
    body = response.provider_data or {}
    if first := (body.get("choices") or body.get("candidates") or [None])[0]:
        stated = first.get("finish_reason") or first.get("finishReason")
    else:
        stated = body.get("stop_reason") or (body.get("incomplete_details") or {}).get("reason") or body.get("status")
    if not stated or (reason := str(stated).lower()) in _STOPPED | _TOOL_CALLED:
        return str(response.finish_reason)
    return "length" if reason in _CUT_OFF else reason


def _settings(request: Request) -> dict[str, object]:
    config = request.config
    given = {
        "temperature": config.temperature,
        "max_tokens": config.max_tokens,
        "reasoning_effort": config.reasoning and config.reasoning.effort,
        "tools": [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in request.tools]
        or None,
    }
    return {name: value for name, value in given.items() if value is not None}
