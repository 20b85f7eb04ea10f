"""What a failed call means: the cause in plain words, and whether any further call could succeed."""

import os
import re
import sys

import dspy

from juryroom.models.specs import ModelSpec

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_KEY_VARIABLES = {"gemini": "GEMINI_API_KEY", "together_ai": "TOGETHER_API_KEY", "azure": "AZURE_OPENAI_API_KEY"}


def fatal(error: Exception, spec: ModelSpec, *, reached: bool) -> str | None:
    """The message that stops the run, if every other call to this model would fail in the same way."""
    provider = spec.source.partition("/")[0]
    server = spec.base_url or provider
    variable = _KEY_VARIABLES.get(provider, f"{provider.upper()}_API_KEY")
    if isinstance(error, dspy.LMAuthError):
        # Providers repeat part of a wrong key in their own message, so it is left out.
        return f"{server} refused the key for {spec.name}. Set {variable} to a valid key and start Juryroom again."
    if isinstance(error, dspy.LMNotConfiguredError) and (keys := getattr(error, "env_keys", None)):
        return f"{spec.name} needs a key. Set {keys[0]} in the environment and start Juryroom again."
    if isinstance(error, dspy.LMBillingError):
        return f"The account behind {spec.name} has no credit or quota left. Top it up, then resume. {said(error)}"
    if isinstance(error, dspy.LMUnsupportedModelError) or getattr(error, "status", None) == 404:
        path = " and that the address is the API's (it usually ends in /v1)" if spec.base_url else ""
        return f"{server} does not know the model {spec.name}. Check its name{path}. {said(error)}"
    if isinstance(error, ImportError):
        return (
            f"DSPy's own client does not know the provider of {spec.name}. Check the spelling. For a model on "
            f"your own server write openai/{spec.name} and give its address. Further providers need LiteLLM: "
            f'"{sys.executable}" -m pip install "dspy[litellm]"'
        )
    if isinstance(error, dspy.LMConfigurationError | dspy.LMUnsupportedFeatureError):
        return f"{spec.name} cannot be used with these settings. {said(error)}"
    if isinstance(error, dspy.LMTransportError) and not reached and not timed_out(error):
        return f"Could not reach {server} for {spec.name}. Check the address, and that the server is up. {said(error)}"
    return None


def timed_out(error: BaseException | None) -> bool:
    """Whether the server took the call and was too slow, as against not being there."""
    return error is not None and (type(error).__name__ == "ReadTimeout" or timed_out(error.__cause__))


def said(error: Exception) -> str:
    """The first line of an error, without any key from the environment."""
    text = str(getattr(error, "message", error)).strip().partition("\n")[0]
    text = text or (f"HTTP {status}" if (status := getattr(error, "status", None)) else type(error).__name__)
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value) >= 8:
            text = text.replace(value, "[key]")
    return f"The cause: {text[:500]}"
