"""Where a model's calls really go, both for sending them and for recording who got private questions."""

import os
import re
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from juryroom.models.specs import ModelSpec

OLLAMA = ("ollama", "ollama_chat")
OLLAMA_CLOUD = "ollama.com"
# Providers that are a server of the user's, with the address that DSPy tries when none is given.
LOCAL = {**dict.fromkeys(OLLAMA, "http://localhost:11434/v1"), "hosted_vllm": "http://localhost:8000/v1"}

# Ollama passes a model with such a tag on to its own servers.
_CLOUD_TAG = re.compile(r":([^:/]*-)?cloud$", re.IGNORECASE)


def prefix(spec: ModelSpec) -> str:
    return spec.source.partition("/")[0]


def variable(spec: ModelSpec) -> str | None:
    """The environment variable that gives a served model its address, if one does. The order is DSPy's."""
    if spec.kind != "served" or spec.base_url:
        return None
    return next(filter(os.environ.get, (f"{prefix(spec).upper()}_{end}" for end in ("API_BASE", "BASE_URL"))), None)


def address(spec: ModelSpec) -> str | None:
    """The root of a served model's API. None is a hosted provider's own."""
    name = variable(spec)
    if not (url := os.environ[name].strip().rstrip("/") if name else spec.base_url):
        return LOCAL.get(prefix(spec))
    # The SDKs of these two take the server's root, and add the version themselves.
    if prefix(spec) in ("anthropic", *OLLAMA) and not url.endswith("/v1"):
        return f"{url}/v1"
    return url


def recipient(spec: ModelSpec, *, environment: bool = True) -> str:
    """Who reads the model's prompts: a provider's name, a server's host and port, or a kind of model."""
    moved = environment and variable(spec)
    name = host(address(spec) or "") if moved else spec.provider
    relayed = spec.kind == "served" and _CLOUD_TAG.search(spec.source) and (name in LOCAL or is_loopback(name))
    return OLLAMA_CLOUD if relayed else name


def is_openai(url: str) -> bool:
    """Whether the address is one of OpenAI's own, such as a regional one."""
    return bool(re.match(r"https://([a-z]+\.)?api\.openai\.com(/|$)", url, re.IGNORECASE))


def host(url: str) -> str:
    """With its port, and without a password."""
    return url.split("://")[-1].partition("/")[0].rpartition("@")[2].lower()


def is_loopback(host_and_port: str) -> bool:
    with suppress(ValueError):
        name = urlsplit(f"//{host_and_port}").hostname or ""
        return name == "localhost" or ip_address(name).is_loopback or ip_address(name).is_unspecified
    return False
