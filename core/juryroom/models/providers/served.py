"""Open a model behind a provider's API, and price its replies."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import dspy
from dspy.clients.backend_selection import select_backend
from dspy.clients.costs import estimate_cost
from dspy.clients.engines.lm15_engine import LM15Engine
from dspy.clients.errors import error_boundary
from dspy.clients.lm15_boundary import history_messages
from dspy.clients.model_metadata import model_info, rate
from dspy.lm15 import Adaptation, Message, Request, Response, RouterConfig, Usage

from juryroom.errors import JuryroomError
from juryroom.models.providers import completions, dialects, failures, routes
from juryroom.models.providers.dialects import ProviderTransport, Reroute
from juryroom.models.specs import ModelSpec, Role

_NO_TEMPERATURE = Adaptation("config.temperature", "dropped", "The model refuses a temperature.", asked=0.0)
# Where each API puts a reply. An empty one comes with the reason why it ended.
_REPLY_FIELDS = ("choices", "candidates", "content", "stop_reason", "output", "incomplete_details")
_NO_ECHO = re.compile(r"echo|logprobs|not supported in the v1/completions", re.IGNORECASE)
# These take a temperature of 0, but Google warns that it makes them loop and reason worse.
_GEMINI_3_OR_LATER = re.compile(r"gemini-([3-9]|[1-9]\d|[a-z-]+-latest)")
# These keep every prompt and reply for later reading, unless a request says otherwise.
_STORING = ("openai", "azure")


class Served:
    """`lm` knows the route and what the model supports. `settings` are the options of each request."""

    def __init__(self, spec: ModelSpec, role: Role) -> None:
        self._spec, self._url, self._prefix = spec, routes.address(spec), routes.prefix(spec)
        self._may_drop_temperature, self._no_temperature = role == "judge" and spec.temperature is None, False
        # Judges run at temperature 0, but for the reasoning models, which refuse it.
        temperature = 0.0 if self._may_drop_temperature else spec.temperature
        # An OpenAI-compatible server or a gateway, rather than OpenAI itself.
        self._compatible = self._prefix == "openai" and bool(self._url) and not routes.is_openai(self._url or "")
        try:
            self.lm = dspy.LM(spec.source, max_tokens=spec.max_tokens, temperature=temperature, **self._connection())
            with error_boundary(spec.source):
                self._route = select_backend(self.lm)
        except (dspy.LMError, ValueError) as error:
            raise self._unusable(error) from error
        reasons = "max_completion_tokens" in self.lm.kwargs or spec.reasoning_effort
        self.settings: dict[str, object] = {
            "model_type": self._route.model_type,
            "temperature": spec.temperature if reasons or _GEMINI_3_OR_LATER.search(spec.source) else temperature,
            "max_tokens": spec.max_tokens,
            **({"reasoning_effort": spec.reasoning_effort} if spec.reasoning_effort else {}),
        }
        self.rates = self._rates()
        self._engine: LM15Engine | None = None
        self._sends_no_store = self._prefix in _STORING
        # Whether to use Ollama's own route. None until a reply shows that the server is Ollama.
        self._ollama = True if self._prefix in routes.OLLAMA else None
        self._ollama_context: int | None = None
        self._form: dict[str, object] | None = None

    def open(self) -> Callable[[Request], Response]:
        """DSPy's own client is called directly: the LM would route, plan and price each request anew."""
        if key := failures.key(self._spec):
            self.lm.kwargs["api_key"] = key
        route = select_backend(self.lm)
        try:
            self._transport = ProviderTransport(self._url, self._spec.calling.timeout)
            if route.native:
                self._engine = self._new_engine(route.resolution.provider, self.lm.model_type)
        except dspy.LMError as error:
            raise self._unusable(error) from error
        return self._complete

    def close(self) -> None:
        if self._engine:
            self._engine.close()
            self._transport.close()
        self.lm.close()

    def _unusable(self, error: Exception) -> JuryroomError:
        return JuryroomError(f"{self._spec.name} cannot be used with these settings. {failures.cause(error)}")

    def _connection(self) -> dict[str, object]:
        spec = self._spec
        # DSPy's cache would answer repeats, and other servers' calls, with the first reply.
        options: dict[str, object] = {"cache": False, "num_retries": 0, "timeout": spec.calling.timeout}
        if self._url:
            options["api_base"] = self._url
        # Every compatible server has the chat route. A gateway to OpenAI's own models may have the newer one.
        if self._compatible and (spec.base_url or not self._listed_by_openai()):
            options["model_type"] = "chat"
        # With no key given, DSPy would send the provider's usual one to whatever address this is.
        if failures.withholds_usual_key(spec) or (self._compatible and not os.environ.get("OPENAI_API_KEY")):
            options["api_key"] = "none"
        return options

    def _listed_by_openai(self) -> bool:
        return "input_cost_per_token" in model_info("openai", self._spec.source.partition("/")[2])

    def _new_engine(self, provider: str, model_type: str) -> LM15Engine:
        key = select_backend(self.lm).clients.get("api_key")
        with error_boundary(self._spec.source):
            config = RouterConfig(
                api_keys={provider: key} if key else None,
                base_urls={provider: self._url} if self._url else None,
                transport=self._transport,
            )
            return LM15Engine(config, model_type=model_type)

    def _complete(self, request: Request) -> Response:
        """Learns from the first refusal what this model or server does not accept, and asks again without it."""
        if completions.EXTENSION in (request.config.extensions or {}):
            return self._score_prompt(replace(request, config=replace(request.config, extensions=None)))
        engine, ollama, no_temperature = self._engine, self._ollama, self._no_temperature
        sends_no_store = self._sends_no_store
        try:
            response = self._send(self._adjusted(request), dialects.OLLAMA if ollama else None)
        except failures.NoTemperature:
            if no_temperature or not self._may_drop_temperature:
                raise
            self._no_temperature = True
        except failures.NoStoreField:
            if not (sends_no_store and self._compatible):
                raise
            self._sends_no_store = False
        except failures.NoApi:
            if ollama:
                self._ollama = False
            elif self._compatible and engine and engine.model_type != "chat":
                self._engine = self._new_engine("openai-chat", "chat")
            else:
                raise
        else:
            if not self._turns_out_to_be_ollama(response, ollama):
                return self._checked(request, response, no_temperature)
            self._ollama = self._ollama is not False
        return self._complete(request)

    def _adjusted(self, request: Request) -> Request:
        config = request.config
        if self._no_temperature:
            config = replace(config, temperature=None)
        if self._sends_no_store:
            config = replace(config, store=False)
        # DSPy asks for a summary of the reasoning, which OpenAI refuses to an organisation that is not verified.
        if config.reasoning and self._prefix in _STORING:
            config = replace(config, reasoning=replace(config.reasoning, summary=None))
        return request if config is request.config else replace(request, config=config)

    def _turns_out_to_be_ollama(self, response: Response, known: bool | None) -> bool:
        """Its reply on OpenAI's route may be to a prompt that it cut, so the request is made again on its own."""
        return known is None and _by_ollama(response) and self._transport.last.url.endswith(dialects.OLLAMA.instead_of)

    def _checked(self, request: Request, response: Response, no_temperature: bool) -> Response:
        if _by_ollama(response):
            self._check_ollama(request, response)
        return replace(response, adaptations=(*response.adaptations, _NO_TEMPERATURE)) if no_temperature else response

    def _score_prompt(self, request: Request) -> Response:
        """Tries each request form until one returns log-probabilities. After that, a reply without them fails alone."""
        if not self._engine:
            raise completions.NoLikelihood(completions.NO_ROUTE)
        known = self._form
        for form in [known] if known else completions.FORMS:
            try:
                if (response := self._send(request, dialects.scoring(request.messages[-1].text, form))).text:
                    self._form = form
                    return response
            except (failures.NoApi, dspy.LMInvalidRequestError, dspy.LMConfigurationError) as error:
                if isinstance(error, failures.NoApi) and not known:
                    raise completions.NoLikelihood("there is no /completions route at its address") from error
                if known or not _NO_ECHO.search(error.message):
                    raise
        if known:
            raise dspy.LMInvalidRequestError("the reply lacked the log-probabilities of some of the prompt.")
        raise completions.NoLikelihood(completions.NONE_RETURNED)

    def _send(self, request: Request, reroute: Reroute | None) -> Response:
        last = self._transport.last
        last.body, last.reroute = b"", reroute
        try:
            with error_boundary(request.model, unexpected=True):
                response = self._engine.complete(request) if self._engine else self.lm(request)
        except dspy.LMProviderError as error:
            body = last.body.decode(errors="replace")
            if (error.status or 200) < 300 and (paid := _billed_empty_reply(request, body)):
                return paid
            through_openrouter = "openrouter" in (self._prefix, *routes.host(self._url or "").split("."))
            raise failures.corrected(error, body, openrouter=through_openrouter) from error.__cause__
        data = response.provider_data or {}
        if not self._engine or any(map(data.get, _REPLY_FIELDS)) or data.get("status") == "completed":
            return response
        if paid := _billed_empty_reply(request, json.dumps(data)):
            return paid
        # DSPy reads any JSON object as a reply that is empty, which would pass for the model's own.
        raise dspy.LMProviderError(f"the server sent no reply of a model, but {json.dumps(data)}", status=200)

    def _check_ollama(self, request: Request, response: Response) -> None:
        """Catch a silently cut prompt on an old Ollama, or behind a gateway that lacks Ollama's own route."""
        read, written = response.usage.input_tokens or 0, response.usage.output_tokens or 0
        if written > (request.config.max_tokens or written):
            raise dspy.LMConfigurationError(
                f"Ollama ignores a token limit in OpenAI's form. Name the model ollama/{response.model}."
            )
        if self._ollama_context is None:
            self._ollama_context = self._context_length(response.model)
        # Each word takes at least one token.
        words = sum(len(str(message["content"]).split()) for message in history_messages(request))
        if 0 < read < words or 0 < self._ollama_context <= read + written:
            raise dspy.ContextWindowExceededError(message="the prompt and the reply did not fit Ollama's context.")

    def _context_length(self, model: str) -> int:
        """The context that Ollama loaded the model with, or 0 if it does not say."""
        url = self._transport.last.url.removesuffix(dialects.OLLAMA.instead_of) + "/api/ps"
        with suppress(dspy.LMError, ValueError, LookupError, TypeError):
            loaded = json.loads(self._transport.request("GET", url).body)["models"]
            return min(int(one["context_length"]) for one in loaded if one["name"] in (model, f"{model}:latest"))
        return 0

    @property
    def is_ollama(self) -> bool:
        return self._ollama is not None

    def price(self, request: Request, response: Response) -> float | None:
        usage = response.usage
        if not self.rates or not any(self.rates):
            return 0.0 if self.rates else None
        if self._spec.calling.input_price is None:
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
        calling, route = self._spec.calling, self._route.resolution
        if calling.input_price is not None and calling.output_price is not None:
            return calling.input_price / 1e6, calling.output_price / 1e6
        if self._spec.base_url or route is None:
            return None
        listed = model_info(route.provider, route.model)
        read, written = rate(listed, "input_cost_per_token"), rate(listed, "output_cost_per_token")
        return None if read is None or written is None else (read, written)


def _by_ollama(response: Response) -> bool:
    return (response.provider_data or {}).get("system_fingerprint") == dialects.OLLAMA_FINGERPRINT


def _billed_empty_reply(request: Request, body: str) -> Response | None:
    """A reply that holds no text but reports its tokens, as when Gemini withholds one. Asking again would pay again."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        data = json.loads(body)
        if (tokens := dialects.usage(data)) and any(tokens):
            why = (data.get("promptFeedback") or {}).get("blockReason") or (data.get("error") or {}).get("code")
            return Response(
                id=None,
                model=data.get("modelVersion") or request.model,
                message=Message.assistant(""),
                finish_reason="error",
                usage=Usage(input_tokens=tokens[0], output_tokens=tokens[1]),
                provider_data=data | {"status": why or "no reply"},
            )
    return None
