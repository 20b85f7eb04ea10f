"""The parts of providers' APIs that DSPy's client lacks or misreads, repaired in the JSON of requests and replies."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from juryroom.models.providers import completions
from juryroom.models.providers.transport import Reply, Transport

Json = dict[str, Any]

CHAT = "/chat/completions"
OLLAMA_FINGERPRINT = "fp_ollama"

_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
_OLLAMA_OPTIONS = {
    **{name: name for name in ("temperature", "top_p", "top_k", "seed", "stop")},
    **{name: name for name in ("frequency_penalty", "presence_penalty")},
    **dict.fromkeys(("max_tokens", "max_completion_tokens"), "num_predict"),
}
_OLLAMA_THINKING = {"none": False, "minimal": "low", "xhigh": "max"}


@dataclass(frozen=True)
class Reroute:
    """Sends a chat request to another route of the same server, with the same key, and reads the reply as a chat's.

    The route's `path` takes the place of `instead_of`.
    """

    instead_of: str
    path: str
    request: Callable[[Json], Json]
    reply: Callable[[Json], Json]


class ProviderTransport(Transport):
    """For DSPy's client. `last` holds each thread's `reroute`, and the `url` and `body` of its latest exchange.

    DSPy's errors drop most of a body, such as Gemini's waits and quotas.
    """

    def __init__(self, url: str | None, timeout: float) -> None:
        super().__init__(url, timeout)
        self.last = self._exchange

    def stream(self, request: Any) -> object:
        reroute: Reroute | None = self.last.reroute
        self.last.url = request.url
        if reroute:
            # Only the likelihood check can ask for rerouting from a provider that has no chat route.
            if not request.url.endswith(reroute.instead_of):
                raise completions.NoLikelihood(completions.NO_ROUTE)
            body = json.dumps(reroute.request(json.loads(request.body))).encode()
            request = replace(request, url=request.url.removesuffix(reroute.instead_of) + reroute.path, body=body)
        reply = self.exchange(request)
        self.last.body = reply.body
        with suppress(*_MALFORMED):
            reply = _repaired(reply, reroute)
        return reply.for_dspy()


def _repaired(reply: Reply, reroute: Reroute | None) -> Reply:
    if reply.status >= 300 or not (reroute or b'"error"' in reply.body or b'"commentary"' in reply.body):
        return reply
    data = json.loads(reply.body)
    # OpenRouter sends its status before the model starts, so a later error comes inside a 200.
    error = data.get("error") or (data.get("choices") or [{}])[0].get("error")
    if isinstance(error, dict) and error.get("code") in range(400, 600) and not any(usage(data) or ()):
        return reply._replace(status=error["code"], body=json.dumps({"error": error}).encode())
    if isinstance(data.get("output"), list):
        # What an OpenAI model says on the way to its final answer is no part of it.
        data["output"] = [item for item in data["output"] if item.get("phase") != "commentary"]
    return reply._replace(body=json.dumps(reroute.reply(data) if reroute else data).encode())


def usage(data: Json) -> tuple[int, int] | None:
    """The tokens read and written, as any of the APIs reports them."""
    with suppress(*_MALFORMED):
        if used := data.get("usageMetadata"):
            return used["promptTokenCount"], used.get("candidatesTokenCount", 0) + used.get("thoughtsTokenCount", 0)
        used = data["usage"]
        if "prompt_tokens" in used:
            return int(used["prompt_tokens"]), int(used.get("completion_tokens") or 0)
        return int(used["input_tokens"]), int(used.get("output_tokens") or 0)
    return None


def scoring(prompt: str, form: Json) -> Reroute:
    """To /completions. The chat reply's text is the prompt's log-probabilities, or empty."""

    def as_chat(reply: Json) -> Json:
        if not reply["choices"]:
            return reply
        found = completions.read(reply, prompt)
        message = {"role": "assistant", "content": json.dumps(found) if found else ""}
        kept = {name: reply[name] for name in ("model", "usage") if name in reply}
        return kept | {"choices": [{"message": message, "finish_reason": "stop"}]}

    return Reroute(CHAT, "/completions", lambda chat: {"model": chat["model"], "prompt": prompt, **form}, as_chat)


def _to_ollama(chat: Json) -> Json:
    options = {_OLLAMA_OPTIONS[name]: value for name, value in chat.items() if name in _OLLAMA_OPTIONS}
    body = {"model": chat["model"], "messages": [_ollama_message(message) for message in chat["messages"]]}
    body |= {"stream": False, "truncate": False, "shift": False, "options": options}
    if effort := chat.get("reasoning_effort"):
        body["think"] = _OLLAMA_THINKING.get(effort, effort)
    if (form := chat.get("response_format")) and form["type"] != "text":
        body["format"] = form.get("json_schema", {}).get("schema", "json")
    return body | ({"tools": chat["tools"]} if chat.get("tools") else {})


def _ollama_message(chat: Json) -> Json:
    message = chat | {"role": "system" if chat["role"] == "developer" else chat["role"]}
    if isinstance(parts := chat.get("content") or "", list):
        message["content"] = "\n".join(part["text"] for part in parts if "text" in part)
        message["images"] = [part["image_url"]["url"].partition(",")[2] for part in parts if "image_url" in part]
    if calls := chat.get("tool_calls"):
        message["tool_calls"] = [_with_arguments(call, json.loads) for call in calls]
    return message


def _from_ollama(reply: Json) -> Json:
    said = reply["message"]
    message = {"role": "assistant", "content": said.get("content"), "reasoning": said.get("thinking")}
    if calls := said.get("tool_calls"):
        named = ({"id": f"call_{place}", "type": "function", **call} for place, call in enumerate(calls))
        message["tool_calls"] = [_with_arguments(call, json.dumps) for call in named]
    finish = reply.get("done_reason") or ("stop" if reply.get("done") else "unfinished")
    return {
        "model": reply.get("model"),
        "system_fingerprint": OLLAMA_FINGERPRINT,
        "choices": [{"message": message, "finish_reason": "tool_calls" if calls and finish == "stop" else finish}],
        "usage": {"prompt_tokens": reply.get("prompt_eval_count"), "completion_tokens": reply.get("eval_count")},
    }


def _with_arguments(call: Json, convert: Callable[[Any], object]) -> Json:
    """OpenAI's arguments are JSON in a string, and Ollama's an object."""
    return call | {"function": call["function"] | {"arguments": convert(call["function"]["arguments"])}}


# Ollama cuts a prompt to fit its context, and only its own route can be told to refuse it instead.
OLLAMA = Reroute(f"/v1{CHAT}", "/api/chat", _to_ollama, _from_ollama)
