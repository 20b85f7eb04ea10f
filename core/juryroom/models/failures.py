"""What a failed call means: the cause in plain words, and whether any further call could succeed."""

import os
import re
import sys

import dspy

from juryroom.errors import JuryroomError
from juryroom.models.specs import ModelSpec

LONGEST_WAIT_SECONDS = 120

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_KEY_VARIABLES = {"gemini": "GEMINI_API_KEY", "together_ai": "TOGETHER_API_KEY", "azure": "AZURE_OPENAI_API_KEY"}


def fatal(error: Exception, spec: ModelSpec, *, reached: bool) -> str | None:
    """The message that stops the run, if every other call to this model would fail in the same way."""
    provider = spec.source.partition("/")[0]
    server = spec.base_url or provider
    variable = spec.terms.key_variable or _KEY_VARIABLES.get(provider, f"{provider.upper()}_API_KEY")
    if spec.kind == "endpoint":
        if isinstance(error, dspy.LMAuthError) and not spec.terms.key_variable:
            return f"{server} wants a key. Name the environment variable that holds it in key_variable."
        if getattr(error, "status", None) in (301, 302, 303, 307, 308, 404, 405):
            return f"{server} takes no questions by POST. Check the address of {spec.name}. {said(error)}"
    if isinstance(error, dspy.LMAuthError):
        # Providers repeat part of a wrong key in their own message, so it is left out.
        return f"{server} refused the key for {spec.name}. Set {variable} to a valid key and start Juryroom again."
    if isinstance(error, dspy.LMNotConfiguredError) and (names := getattr(error, "env_keys", None)):
        return f"{spec.name} needs a key. Set {names[0]} in the environment and start Juryroom again."
    if (asked := getattr(error, "retry_after", None) or 0) > LONGEST_WAIT_SECONDS:
        return f"{server} asks for a wait of {asked:,.0f} seconds before the next call. Resume after that."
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


def passing(error: BaseException) -> bool:
    """Whether the same request may succeed next time. DSPy does not count a reply that is broken JSON."""
    broken = type(error) is dspy.LMProviderError and (getattr(error, "status", None) or 200) < 300
    return broken or bool(dspy.is_retryable_lm_error(error))


def timed_out(error: BaseException | None) -> bool:
    """Whether the server took the call and was too slow, as against not being there."""
    return error is not None and (type(error).__name__ == "ReadTimeout" or timed_out(error.__cause__))


def said(error: BaseException) -> str:
    """The first line of an error, without any key from the environment."""
    text = str(getattr(error, "message", error)).strip().partition("\n")[0]
    text = text or (f"HTTP {status}" if (status := getattr(error, "status", None)) else type(error).__name__)
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value) >= 8:
            text = text.replace(value, "[key]")
    return f"The cause: {text[:500]}"


def keys(spec: ModelSpec) -> list[str]:
    """The keys to take out of replies. Narrower than for errors: a reply must otherwise be stored as it came."""
    named = [value for name, value in os.environ.items() if name.endswith("_API_KEY") and len(value) >= 16]
    own = os.environ.get(spec.terms.key_variable or "", "")
    return [*named, own] if len(own) >= 8 else named


def key(spec: ModelSpec) -> str | None:
    """The key in the variable that a saved agent or judge names."""
    variable = spec.terms.key_variable
    if variable and not os.environ.get(variable):
        raise JuryroomError(f"{spec.name} needs a key. Set {variable} in the environment and start Juryroom again.")
    return os.environ[variable].strip() if variable else None
