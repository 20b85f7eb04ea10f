"""Open a model behind a provider's API, and price its replies."""

import json
import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.request import getproxies

import dspy
from dspy._vendor.lm15.transports import StdlibTransport, TransportError, TransportRequest, TransportResponse
from dspy.clients.backend_selection import select_backend
from dspy.clients.costs import estimate_cost
from dspy.clients.engines.lm15_engine import LM15Engine, timeouts_for
from dspy.clients.errors import error_boundary
from dspy.clients.lm15_boundary import history_messages
from dspy.clients.model_metadata import model_info, rate
from dspy.lm15 import Adaptation, Message, Request, Response, RouterConfig, Usage

from juryroom.errors import JuryroomError
from juryroom.models import completions, failures
from juryroom.models.specs import ModelSpec, Role

_NO_TEMPERATURE = Adaptation("config.temperature", "dropped", "The model refuses a temperature.", asked=0.0)
# Where each API puts a reply. An empty one comes with the reason why it ended.
_REPLY_FIELDS = ("choices", "candidates", "content", "stop_reason", "output", "incomplete_details")
_CHAT = "/chat/completions"
_NO_ECHO = re.compile(r"echo|logprobs|not supported in the v1/completions", re.IGNORECASE)


class _Transport(StdlibTransport):
    """Keeps the body of each thread's last reply. DSPy's errors drop most of it, such as Gemini's waits and quotas.

    DSPy has no /completions route. While a thread's `last.instead` holds a body for one, its chat request goes there,
    to the same server with the same key.
    """

    def __init__(self, **timeouts: float) -> None:
        # Otherwise each request searches the whole environment for a proxy.
        super().__init__(**timeouts, trust_env=bool(getproxies().keys() - {"no"}))
        self.last = threading.local()

    def stream(self, request: Any) -> Any:
        if instead := getattr(self.last, "instead", None):
            request = _as_completion(request, instead)
        self.last.url = request.url
        with super().stream(request) as reply:
            body = self.last.body = reply.read()
        if instead and reply.status < 300:
            body = _as_chat(body, instead["prompt"])
        head = {name: getattr(reply, name) for name in ("status", "reason", "headers", "http_version")}
        return TransportResponse(**head, chunks=iter([body]), release=lambda *_: None)


class Served:
    """`lm` knows the route and what the model supports. `settings` are the options of each request."""

    def __init__(self, spec: ModelSpec, role: Role) -> None:
        self._spec = spec
        # Judges run at temperature 0, but for the reasoning models, which refuse it.
        temperature = 0.0 if role == "judge" and spec.temperature is None else spec.temperature
        try:
            self.lm = dspy.LM(spec.source, max_tokens=spec.max_tokens, temperature=temperature, **_connection(spec))
            with error_boundary(spec.source):
                self._route = select_backend(self.lm)
        except (dspy.LMError, ValueError) as error:
            raise JuryroomError(f"{spec.name} cannot be used with these settings. {failures.said(error)}") from error
        reasons = "max_completion_tokens" in self.lm.kwargs or spec.reasoning_effort
        self.settings: dict[str, Any] = {
            "model_type": self._route.model_type,
            "temperature": spec.temperature if reasons else temperature,
            "max_tokens": spec.max_tokens,
            **({"reasoning_effort": spec.reasoning_effort} if spec.reasoning_effort else {}),
        }
        self.rates = self._rates()
        self._engine: Any = None
        self._may_drop_temperature, self._no_temperature = role == "judge" and spec.temperature is None, False
        self._ollama_context: int | None = None
        self._form: dict[str, Any] | None = None

    def open(self) -> Callable[[Request], Response]:
        """DSPy's own client is called directly: the LM would route, plan and price each request anew."""
        if key := failures.key(self._spec):
            self.lm.kwargs["api_key"] = key
        route = select_backend(self.lm)
        self._transport = _Transport(**RouterConfig(timeouts=timeouts_for(self._spec.terms.timeout)).transport_kwargs())
        if route.native:
            provider, given = route.resolution.provider, route.clients
            url = given.get("api_base") or given.get("base_url")
            with error_boundary(self._spec.source):
                config = RouterConfig(
                    api_keys={provider: given["api_key"]} if "api_key" in given else None,
                    base_urls={provider: url} if url else None,
                    transport=self._transport,
                )
                self._engine = LM15Engine(config, model_type=self.lm.model_type)
        return self._complete

    def close(self) -> None:
        if self._engine:
            self._engine.close()
            self._transport.close()
        self.lm.close()

    def _complete(self, request: Request) -> Response:
        """No table says in time which models refuse a judge's default temperature, so the first refusal does."""
        if completions.EXTENSION in (request.config.extensions or {}):
            return self._read(replace(request, config=replace(request.config, extensions=None)))
        if not self._no_temperature:
            try:
                return self._send(request)
            except failures.NoTemperature:
                if not self._may_drop_temperature:
                    raise
                self._no_temperature = True
        response = self._send(replace(request, config=replace(request.config, temperature=None)))
        return replace(response, adaptations=(*response.adaptations, _NO_TEMPERATURE))

    def _read(self, request: Request) -> Response:
        """The first form that gives the prompt's log-probabilities is kept. A reply without them then fails alone."""
        if not self._engine:
            raise completions.NoLikelihood(completions.NO_ROUTE)
        known = self._form
        for form in [known] if known else completions.FORMS:
            self._transport.last.instead = {"prompt": request.messages[-1].text, **form}
            try:
                if (response := self._send(request)).text:
                    self._form = form
                    return response
            except (failures.NoApi, dspy.LMInvalidRequestError, dspy.LMConfigurationError) as error:
                if isinstance(error, failures.NoApi) and not known:
                    raise completions.NoLikelihood("there is no /completions route at its address") from error
                if known or not _NO_ECHO.search(error.message):
                    raise
            finally:
                self._transport.last.instead = None
        if known:
            raise dspy.LMInvalidRequestError("the reply lacked the log-probabilities of some of the prompt.")
        raise completions.NoLikelihood(completions.NONE_RETURNED)

    def _send(self, request: Request) -> Response:
        self._transport.last.body = b""
        try:
            with error_boundary(request.model, unexpected=True):
                response = self._engine.complete(request) if self._engine else self.lm(request)
        except dspy.LMProviderError as error:
            body = self._transport.last.body.decode(errors="replace")
            if blocked := _blocked_by_gemini(request, body):
                return blocked
            raise failures.corrected(error, body) from error.__cause__
        if not self._engine:
            return response
        data = response.provider_data or {}
        if not any(map(data.get, _REPLY_FIELDS)) and data.get("status") != "completed":
            # DSPy reads any JSON object as a reply that is empty, which would pass for the model's own.
            raise dspy.LMProviderError(f"the server sent no reply of a model, but {json.dumps(data)}", status=200)
        if data.get("system_fingerprint") == "fp_ollama":
            self._check_ollama(request, response)
        return response

    def _check_ollama(self, request: Request, response: Response) -> None:
        """Ollama cuts a prompt to fit its context, and says so only in its log."""
        read, written = response.usage.input_tokens or 0, response.usage.output_tokens or 0
        if written > (request.config.max_tokens or written):
            raise dspy.LMConfigurationError(
                f"Ollama ignores a token limit in OpenAI's form. Name the model ollama/{response.model}."
            )
        if self._ollama_context is None:
            self._ollama_context = self._ask_context(response.model)
        # No word is less than a token.
        words = sum(len(str(message["content"]).split()) for message in history_messages(request))
        if 0 < read < words or 0 < self._ollama_context <= read + written:
            raise dspy.ContextWindowExceededError(
                message="the prompt and the reply did not fit Ollama's context. Raise OLLAMA_CONTEXT_LENGTH."
            )

    def _ask_context(self, model: str) -> int:
        """The context that Ollama loaded the model with, or 0 if it does not say."""
        url = self._transport.last.url.removesuffix("/v1/chat/completions") + "/api/ps"
        with suppress(TransportError, ValueError, LookupError, TypeError):
            with self._transport.stream(TransportRequest(method="GET", url=url, headers=[])) as reply:
                loaded = json.loads(reply.read())["models"]
            return min(int(one["context_length"]) for one in loaded if one["name"] in (model, f"{model}:latest"))
        return 0

    def price(self, request: Request, response: Response) -> float | None:
        usage = response.usage
        if not self.rates or not any(self.rates):
            return 0.0 if self.rates else None
        if self._spec.terms.input_price is None:
            route = self._route.resolution
            cost: float | None = estimate_cost(
                response, provider=route.provider, requested_model=route.model, request=request
            )[0]
            if cost is not None:
                return cost
        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        return float(usage.input_tokens * self.rates[0] + usage.output_tokens * self.rates[1])

    def _rates(self) -> tuple[float, float] | None:
        """Dollars a token, in and out. A provider's list price says nothing of another server's."""
        terms, route = self._spec.terms, self._route.resolution
        if terms.input_price is not None and terms.output_price is not None:
            return terms.input_price / 1e6, terms.output_price / 1e6
        if self._spec.base_url or route is None:
            return None
        listed = model_info(route.provider, route.model)
        read, written = rate(listed, "input_cost_per_token"), rate(listed, "output_cost_per_token")
        return None if read is None or written is None else (read, written)


def _as_completion(request: Any, fields: dict[str, Any]) -> Any:
    if not request.url.endswith(_CHAT):
        raise completions.NoLikelihood(completions.NO_ROUTE)
    body = json.dumps({"model": json.loads(request.body)["model"], **fields}).encode()
    return replace(request, url=request.url.removesuffix(_CHAT) + "/completions", body=body)


def _as_chat(body: bytes, prompt: str) -> bytes:
    """A chat reply whose text is the prompt's log-probabilities, or empty. What is no completion stays as it is."""
    with suppress(ValueError, TypeError, LookupError):
        if (reply := json.loads(body))["choices"]:
            found = completions.read(reply, prompt)
            message = {"role": "assistant", "content": json.dumps(found) if found else ""}
            kept = {name: reply[name] for name in ("model", "usage") if name in reply}
            return json.dumps(kept | {"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
    return body


def _blocked_by_gemini(request: Request, body: str) -> Response | None:
    """A reply that Gemini wrote and then withheld. DSPy raises it as an error, without the tokens that it cost."""
    with suppress(ValueError, LookupError, TypeError):
        data = json.loads(body)
        used = data["usageMetadata"]
        if data["candidates"][0]["finishReason"] != "STOP":
            written = used.get("candidatesTokenCount", 0) + used.get("thoughtsTokenCount", 0)
            return Response(
                id=None,
                model=data.get("modelVersion") or request.model,
                message=Message.assistant(""),
                finish_reason="content_filter",
                usage=Usage(input_tokens=used["promptTokenCount"], output_tokens=written),
                provider_data=data,
            )
    return None


def _connection(spec: ModelSpec) -> dict[str, Any]:
    # DSPy's cache would answer repeats, and other servers' calls, with the first reply.
    options: dict[str, Any] = {"cache": False, "num_retries": 0, "timeout": spec.terms.timeout}
    if spec.base_url:
        options["api_base"] = spec.base_url
    if spec.base_url and spec.source.startswith("openai/"):
        options |= {"model_type": "chat", "api_key": os.environ.get("OPENAI_API_KEY") or "none"}
    return options
