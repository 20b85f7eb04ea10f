"""What a failed call means: the cause in plain words, and whether any further call could succeed."""

import os
import re

import dspy

from juryroom.errors import JuryroomError
from juryroom.models import installing
from juryroom.models.providers import routes
from juryroom.models.specs import OVERLONG, TOO_LONG, WITHHELD, ModelSpec

LONGEST_WAIT_SECONDS = 120

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_REDIRECTS = (301, 302, 303, 307, 308)
_WEB_PAGE = re.compile(r"\s*<(!doctype|html)", re.IGNORECASE)
_GEMINI_WAIT = re.compile(r'(?:"retryDelay":\s*"|Please retry in )(\d+(?:\.\d+)?)s')


class Withheld(dspy.LMProviderError):
    """The provider filtered, refused or broke off this one reply. Other texts may well pass."""


class NoTemperature(dspy.LMConfigurationError):
    """The model takes no temperature."""


class NoStoreField(dspy.LMInvalidRequestError):
    """The server refuses the field that tells OpenAI not to keep a request."""


class TimedOut(dspy.LMTransportError):
    """The server took the request, and had not finished its reply by the deadline."""

    def __init__(self, seconds: float = 0) -> None:
        super().__init__(f"no whole reply came within the timeout of {seconds:,g} s. Raise it with --timeout.")


class Dropped(dspy.LMTransportError):
    """The connection broke after the request was sent."""


class Overlong(dspy.LMProviderError):
    """The reply passed the limit on its size, and was read no further."""


class NoApi(dspy.LMConfigurationError):
    """A server is there, but has no API under this path."""


class QuotaSpent(dspy.LMBillingError):
    """A quota that no short wait brings back."""


# Errors that DSPy misclassifies, or only calls a bad request: the statuses, the provider's words, the right class.
_MEANINGS = [
    (statuses, re.compile(words), kind)
    for statuses, words, kind in (
        ((429,), r'"quotaId":\s*"[^"]*(PerDay|Daily)', QuotaSpent),
        ((400,), r"credit balance is too low|reached your specified [\w ]*usage limits", dspy.LMBillingError),
        (
            (429,),
            r"_spend_limit_(reached|exceeded)|organization_usage_limit_exceeded|credit_balance_exhausted"
            r"|billing_not_active|prepayment credits are depleted|monthly spending cap",
            dspy.LMBillingError,
        ),
        ((400, 403), r"location is not supported|territory not supported", dspy.LMConfigurationError),
        ((404, 405), r"(?is)\A(?!.*(model|deployment|endpoints found))", NoApi),
        ((409,), r"", dspy.LMServerError),
        ((413, 429), r"Request too large for", dspy.ContextWindowExceededError),
        (
            (400, 422),
            r"maximum context length|exceeds the available context size|but the model takes at most"
            r"|context_length_exceeded|(is longer than|exceeds) the context length|larger than the max context size",
            dspy.ContextWindowExceededError,
        ),
        (
            (400,),
            r"[`']temperature[`'] (is deprecated|is not supported|does not support|may only)|invalid temperature: only",
            NoTemperature,
        ),
        ((400, 422), r"""['"`]store\\?['"`]|: store\b""", NoStoreField),
        (
            (400,),
            r"Unsupported (parameter|value):|max_tokens(: \d+ >| is too large)|does not support (thinking|tools)",
            dspy.LMConfigurationError,
        ),
        ((400,), r"Server is pinned to", dspy.LMUnsupportedModelError),
        ((403,), r'"limit_source"|(?i:(key|budget) limit exceeded)', dspy.LMBillingError),
        (
            (403,),
            r"requires moderation|flagged_input|content_policy_violation|(?i:guardrail|request blocked)",
            Withheld,
        ),
        (
            (None, 200, 400),
            r"\A(content_filter|invalid_prompt|\w+_policy\w*|promptFeedback"
            r"|SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII) ",
            Withheld,
        ),
    )
]


def corrected(error: dspy.LMProviderError, body: str, *, openrouter: bool = False) -> dspy.LMError:
    """The error in its right class, judged from the `body` of the reply, most of which DSPy drops."""
    message = error.message if error.message.strip() else " ".join(["HTTP", str(error.status), *body.split()])
    if _WEB_PAGE.match(body):
        message, body = f"HTTP {error.status}, with a web page for a reply", ""
    text = f"{error.provider_code} {message} {body}"
    kind = next((kind for codes, words, kind in _MEANINGS if error.status in codes and words.search(text)), None)
    # DSPy reads "too long" into any message of Anthropic's or Gemini's that has the words token and limit.
    if not kind and error.status == 429 and isinstance(error, dspy.ContextWindowExceededError):
        kind = dspy.LMRateLimitError
    # OpenRouter holds credit back for the calls under way, and says when to ask again.
    if error.status == 402 and error.retry_after is not None:
        kind = dspy.LMRateLimitError
    # It refuses a key with 401. Its 403 is about this one request.
    if not kind and error.status == 403 and openrouter:
        kind = dspy.LMInvalidRequestError
    if kind:
        error = kind(message=message, status=error.status, retry_after=error.retry_after)
    error.message = message
    if error.retry_after is None and (error.status or 0) >= 400 and (wait := _GEMINI_WAIT.search(text)):
        error.retry_after = float(wait[1])
    return error


def fatal(error: Exception, spec: ModelSpec, *, reached: bool) -> str | None:
    """The message that stops the run, if every other call to this model would fail in the same way."""
    provider, url_variable = routes.prefix(spec), routes.variable(spec)
    server = f"{routes.host(os.environ[url_variable])} (from {url_variable})" if url_variable else provider
    server = spec.base_url or server
    status, names = getattr(error, "status", None), getattr(error, "env_keys", None)
    if spec.kind == "endpoint" and status in (*_REDIRECTS, 404, 405):
        return f"{server} takes no questions by POST. Check the address of {spec.name}. {cause(error)}"
    if status in _REDIRECTS:
        return f"{server} redirects elsewhere, where no key or question is sent. Give {spec.name} the final address."
    if isinstance(error, dspy.LMAuthError):
        if not spec.calling.key_variable and (withholds_usual_key(spec) or provider in routes.LOCAL):
            usual = f"{provider.upper()}_API_KEY"
            kept = f" {usual} goes only to its own provider." if spec.kind == "served" and usual in os.environ else ""
            return (
                f"{server} wants a key, and none was sent.{kept} Name the environment variable that holds this "
                "server's key, with --key-variable or in a saved agent's or judge's key_variable."
            )
        names = names or [f"{provider.upper()}_API_KEY"]
        variable = spec.calling.key_variable or next(filter(os.environ.get, names), names[0])
        # Providers repeat part of a wrong key in their own message, so it is left out.
        fit = "a key that may use this model" if status == 403 else "a valid key"
        return f"{server} refused the key for {spec.name}. Set {variable} to {fit} and start Juryroom again."
    if isinstance(error, dspy.LMNotConfiguredError) and names:
        return f"{spec.name} needs a key. Set {names[0]} in the environment and start Juryroom again."
    if isinstance(error, dspy.LMTransportError) and "forbidden byte in HTTP header" in error.message:
        return f"The key for {spec.name} holds a line break. Set its variable anew and start Juryroom again."
    if isinstance(error, QuotaSpent):
        return f"{spec.name} has no quota left for today. Resume tomorrow, or raise the quota. {cause(error)}"
    if (asked := getattr(error, "retry_after", None) or 0) > LONGEST_WAIT_SECONDS:
        return f"{server} asks for a wait of {asked:,.0f} seconds before the next call. Resume after that."
    if isinstance(error, dspy.LMBillingError):
        return f"The account behind {spec.name} has no credit or quota left. Top it up, then resume. {cause(error)}"
    if isinstance(error, NoApi):
        return f"{server} has no API for {spec.name}. Check the address, which usually ends in /v1. {cause(error)}"
    if isinstance(error, dspy.LMUnsupportedModelError) or status == 404:
        pull = " Ollama serves only what ollama pull has fetched." if provider.startswith("ollama") else ""
        return f"{server} does not know the model {spec.name}. Check its name.{pull} {cause(error)}"
    if isinstance(error, ImportError):
        return (
            f"DSPy's own client does not know the provider of {spec.name}. Check the spelling. For a model on "
            f"your own server write openai/{spec.name} and give its address. Further providers need LiteLLM:\n"
            + installing.advice("dspy[litellm]")
        )
    if isinstance(error, dspy.LMConfigurationError | dspy.LMUnsupportedFeatureError):
        return f"{spec.name} cannot be used with these settings. {cause(error)}"
    if isinstance(error, dspy.LMTransportError) and "CERTIFICATE_VERIFY_FAILED" in error.message:
        return f"The certificate of {server} is not trusted. Name its authority's file in SSL_CERT_FILE. {cause(error)}"
    if isinstance(error, dspy.LMTransportError) and not reached and not timed_out(error):
        return f"Could not reach {server} for {spec.name}. Check the address, and that the server is up. {cause(error)}"
    return None


def of_one_call(error: BaseException) -> str:
    """The cause of a failure that leaves the other calls to go on. Scores read its opening words."""
    if isinstance(error, Overlong):
        return OVERLONG
    if isinstance(error, dspy.LMRateLimitError):
        return f"The call failed, rate-limited on every try. Resume later, or lower --concurrency. {cause(error)}"
    kinds = {dspy.ContextWindowExceededError: TOO_LONG, Withheld: WITHHELD}
    opening = next((words for kind, words in kinds.items() if isinstance(error, kind)), "The call failed.")
    return f"{opening} {cause(error)}"


def trouble(error: BaseException) -> str:
    """What went wrong with an attempt that will be made again, to follow the model's name."""
    status = getattr(error, "status", None)
    if isinstance(error, dspy.LMRateLimitError):
        return f"is rate-limited (HTTP {status or 429}), so fewer calls go at once"
    if timed_out(error):
        return "did not finish a reply within the timeout (--timeout)"
    if isinstance(error, dspy.LMTransportError):
        return "lost its connection" if isinstance(error, Dropped) else "cannot be reached"
    return "sent a reply that cannot be read" if _is_unreadable(error) else f"has a server error (HTTP {status})"


def is_transient(error: BaseException) -> bool:
    """Whether the same request may succeed next time. DSPy does not count a reply that is broken JSON."""
    return _is_unreadable(error) or bool(dspy.is_retryable_lm_error(error))


def may_be_billed(error: BaseException) -> bool:
    """Whether the provider may bill for a reply whose token counts never arrived."""
    return timed_out(error) or _is_unreadable(error) or isinstance(error, Dropped | Overlong)


def timed_out(error: BaseException | None) -> bool:
    """Whether the server took the call and was too slow, as against not being there. LiteLLM says so in its own way."""
    if error is None:
        return False
    return isinstance(error, TimedOut) or type(error).__name__ == "ReadTimeout" or timed_out(error.__cause__)


def _is_unreadable(error: BaseException) -> bool:
    return type(error) is dspy.LMProviderError and (getattr(error, "status", None) or 200) < 300


def cause(error: BaseException) -> str:
    """The first line of an error, without any key from the environment."""
    text = str(getattr(error, "message", error)).strip().partition("\n")[0]
    text = text or (f"HTTP {status}" if (status := getattr(error, "status", None)) else type(error).__name__)
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value.strip()) >= 8:
            text = text.replace(value.strip(), "[key]")
    return f"The cause: {text[:500]}"


def keys(spec: ModelSpec) -> list[str]:
    """The keys to take out of replies. Narrower than for errors: a reply must otherwise be stored as it came."""
    named = [key for name, value in os.environ.items() if name.endswith("_API_KEY") and len(key := value.strip()) >= 16]
    own = os.environ.get(spec.calling.key_variable or "", "").strip()
    return [*named, own] if len(own) >= 8 else named


def withholds_usual_key(spec: ModelSpec) -> bool:
    """Whether to keep back the provider's usual key: a server given by its address gets only a key named for it."""
    return bool(spec.base_url) and not (routes.prefix(spec) == "openai" and routes.is_openai(spec.base_url or ""))


def key(spec: ModelSpec) -> str | None:
    """The key in the variable that was named for this model."""
    variable = spec.calling.key_variable
    if variable and not os.environ.get(variable):
        raise JuryroomError(f"{spec.name} needs a key. Set {variable} in the environment and start Juryroom again.")
    return os.environ[variable].strip() if variable else None
