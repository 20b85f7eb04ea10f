"""Open a model behind a provider's API, and price its replies."""

import os
from collections.abc import Callable
from typing import Any

import dspy
from dspy.clients.backend_selection import select_backend
from dspy.clients.costs import estimate_cost
from dspy.clients.engines.lm15_engine import LM15Engine, timeouts_for
from dspy.clients.errors import error_boundary
from dspy.clients.model_metadata import model_info, rate
from dspy.lm15 import Request, Response, RouterConfig

from juryroom.errors import JuryroomError
from juryroom.models import failures
from juryroom.models.specs import ModelSpec, Role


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

    def open(self) -> Callable[[Request], Response]:
        """DSPy's own client is called directly: the LM would route, plan and price each request anew."""
        if key := failures.key(self._spec):
            self.lm.kwargs["api_key"] = key
        route = select_backend(self.lm)
        if not route.native:
            return self.lm  # type: ignore[no-any-return]
        provider, given = route.resolution.provider, route.clients
        url = given.get("api_base") or given.get("base_url")
        with error_boundary(self._spec.source):
            config = RouterConfig(
                api_keys={provider: given["api_key"]} if "api_key" in given else None,
                base_urls={provider: url} if url else None,
                timeouts=timeouts_for(given["timeout"]),
            )
            self._engine = LM15Engine(config, model_type=self.lm.model_type)

        def complete(request: Request) -> Response:
            with error_boundary(request.model, provider=provider, unexpected=True):
                return self._engine.complete(request)

        return complete

    def close(self) -> None:
        if self._engine:
            self._engine.close()
        self.lm.close()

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


def _connection(spec: ModelSpec) -> dict[str, Any]:
    # DSPy's cache would answer repeats, and other servers' calls, with the first reply.
    options: dict[str, Any] = {"cache": False, "num_retries": 0, "timeout": spec.terms.timeout}
    if spec.base_url:
        options["api_base"] = spec.base_url
    if spec.base_url and spec.source.startswith("openai/"):
        options |= {"model_type": "chat", "api_key": os.environ.get("OPENAI_API_KEY") or "none"}
    return options
