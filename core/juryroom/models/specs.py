"""From the name that a user typed to a model's full description. Loads and calls no model."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from juryroom.domain.records import Criterion, digest, repeat_name
from juryroom.domain.scales import PASS_FAIL
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.models import installing, rules
from juryroom.models.embedded.catalog import AGENTS, CATALOG, EXAMPLE_MODEL, JUDGES, Family

# Raise this when a prompt changes, so that new results are stored as a new version of the model.
PROMPTS = 1
# What a cluster's workers must share with the process that stores their results.
VERSIONS = (PROMPTS, rules.READER)

MOST_CONCURRENCY = 100
TIMEOUT_SECONDS = 300
ATTEMPTS = 8
# In bytes from a server, and in characters from code. It is below the longest cell that an import takes.
LONGEST_REPLY = 4_000_000
TOO_LONG = "The text is too long for this model."
WITHHELD = "The provider gave no whole reply to this text."
OVERLONG = f"The reply was longer than {LONGEST_REPLY // 10**6} MB, the most that Juryroom keeps."

# The regex rule needs a pattern, so it exists only as a saved judge.
RULE_JUDGES = tuple(f"rule/{rule}" for rule in (*rules.RULES, rules.TOOL) if rule != "regex")
OFFERED = {"agent": AGENTS, "judge": tuple(dict.fromkeys([*JUDGES, *RULE_JUDGES]))}

Role = Literal["agent", "judge"]

# The source of an agent or a judge that was passed as a Python object.
IN_MEMORY = "callable"

# Providers whose address --base-url replaces. Others keep theirs, so that their keys go nowhere else.
OWN_SERVER = ("openai", "ollama", "ollama_chat", "hosted_vllm")
_RUBRIC_JUDGES = "Choose embedded/smollm2-1.7b or a served model as the judge."
_PATH = re.compile(r"[./~\\]|[A-Za-z]:[/\\]")
_TORCH_INDEX = " --index-url https://download.pytorch.org/whl/cpu" if sys.platform == "linux" else ""


@dataclass(frozen=True)
class CallSettings:
    """Settings that do not affect a call's result, and so are not part of a model's identity.

    Prices are in US dollars for a million tokens. `version` is that of a saved agent or judge.
    """

    key_variable: str | None = None
    input_price: float | None = None
    output_price: float | None = None
    version: int = 1
    timeout: float = TIMEOUT_SECONDS
    attempts: int = ATTEMPTS


@dataclass(frozen=True)
class ModelSpec:
    """All that affects a model's results. `source` is a provider's model, a hub repository, a folder or a rule.

    A saved agent or judge has a name of its own, with its model's in `model`. The fields after that are the
    settings of its definition, with `code`, a digest of the files that they name, and a judge's `repeat`.
    `reader` is the version of the reader with which a rule judges.
    """

    name: str
    kind: Literal["rule", "hub", "folder", "served", "imported", "function", "endpoint"]
    source: str
    prompts: int = PROMPTS
    base_url: str | None = None
    files: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    model: str | None = None
    style: str | None = None
    instructions: str | None = None
    reasoning_effort: str | None = None
    tools: tuple[str, ...] | None = None
    max_steps: int | None = None
    program: str | None = None
    function: str | None = None
    body: str | None = None
    answer_field: str | None = None
    revision: str | None = None
    reference: bool | None = None
    pattern: str | None = None
    tolerance: str | None = None
    code: str | None = None
    repeat: int | None = None
    reader: int | None = None
    called: tuple[str, ...] | None = None
    not_called: tuple[str, ...] | None = None
    template: str | None = None
    system: str | None = None
    verdict_field: str | None = None
    verdict_pattern: str | None = None
    verdict_map: str | None = None
    calling: CallSettings = field(default=CallSettings(), compare=False)

    def to_json(self) -> dict[str, Any]:
        # Without the unset fields, so that adding one later changes no stored model's identity.
        given = {name: value for name, value in vars(self).items() if value is not None and name != "calling"}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in given.items()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "ModelSpec":
        given: dict[str, Any] = {name: tuple(one) if isinstance(one, list) else one for name, one in stored.items()}
        return cls(**given)

    @property
    def label(self) -> str:
        return repeat_name(self.name, self.repeat)

    @property
    def embedded(self) -> bool:
        return self.kind in ("hub", "folder")

    @property
    def in_memory(self) -> bool:
        return self.kind == "function" and self.source == IN_MEMORY

    @property
    def is_function(self) -> bool:
        return self.style == "function"

    @property
    def outdated(self) -> bool:
        """Whether an earlier release stored it, and this one would give other results under its name."""
        return self.prompts != PROMPTS or (self.kind == "rule" and self.reader != rules.READER)

    @property
    def model_name(self) -> str:
        return self.model or self.name

    @property
    def rule(self) -> str:
        return self.source.removeprefix("rule/")

    @property
    def provider(self) -> str:
        """Calls to one provider share its limits: a provider's name, a server's host and port, or a kind."""
        if self.base_url:
            return urlsplit(self.base_url).netloc.lower()
        return self.source.partition("/")[0] if self.kind == "served" else "embedded" if self.embedded else self.kind

    @property
    def family(self) -> Family | None:
        """The kind of embedded model, where that is known without a download."""
        if self.kind == "folder":
            return family_of(Path(self.source))
        return CATALOG[self.model_name].family if self.model_name in CATALOG else None

    def effort(self, role: Role, concurrency: int) -> float:
        """Rough seconds per call."""
        if entry := CATALOG.get(self.model_name):
            return (entry.agent_cost if role == "agent" else entry.judge_cost) or 1.0
        return 0.001 if self.kind == "rule" else 1.0 if self.embedded else 2 / concurrency


def parse(typed: str, role: Role, base_url: str | None = None, *, read: bool = True) -> ModelSpec:
    """`embedded/NAME`, `rule/NAME`, a folder, or `PROVIDER/MODEL` with an optional `@URL`.

    Without `read`, a folder's files are not opened.
    """
    name = typed.strip()
    provider, _, rest = name.partition("/")
    offered = OFFERED[role]
    if name.lower() in offered:
        name = name.lower()
        return ModelSpec(name, "hub", CATALOG[name].repository) if name in CATALOG else of_rule(name, name)
    if _PATH.match(name):
        return _folder(Path(name).expanduser().resolve()) if read else ModelSpec(name, "folder", name)
    if provider == "embedded" and re.fullmatch(r"[\w.-]+/[\w.-]+", rest):
        return ModelSpec(name, "hub", rest)
    if name.lower() == "rule/regex":
        raise JuryroomError("The regex rule needs a pattern. Save a judge of the kind regex, and use its name.")
    if provider.lower() in ("embedded", "rule"):
        what = (
            f"is no use as {'an' if role == 'agent' else 'a'} {role}"
            if name.lower() in (*AGENTS, *OFFERED["judge"])
            else "is not a built-in model"
        )
        raise JuryroomError(f"{quoted(name)} {what}. Choose from {listed(offered)}.")

    name, *own_url = re.split(r"@(?=https?://)", name, maxsplit=1)
    # A server's own model names may hold a slash, or have no provider at all.
    source = name if "/" in name else f"openai/{name}"
    url = own_url[0] if own_url else base_url if source.partition("/")[0] in OWN_SERVER else None
    if not name or source.endswith("/") or ("/" not in name and not url):
        raise JuryroomError(
            f"{quoted(name)} is not a model's full name. Write PROVIDER/MODEL, such as {EXAMPLE_MODEL} "
            f"or ollama/llama3.2, or choose from {listed(offered)}."
        )
    spec = ModelSpec(name, "served", source)
    return replace(spec, base_url=api_root(url)) if url else spec


def of_rule(name: str, source: str) -> ModelSpec:
    return ModelSpec(name, "rule", source, reader=rules.READER)


def family_of(folder: Path) -> Family:
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except (OSError, ValueError) as error:
        raise JuryroomError(
            f"{folder} is not a model's folder: it needs config.json, safetensors weights and the tokenizer's files."
        ) from error
    if any(name.endswith("ForSequenceClassification") for name in config.get("architectures") or ()):
        return "nli"
    return "seq2seq" if config.get("is_encoder_decoder") else "chat"


def check_fit(spec: ModelSpec, family: Family | None, criterion: Criterion | None) -> None:
    """Refuse a model that cannot answer (no criterion), or cannot judge this criterion."""
    if spec.style and family == "nli":
        raise JuryroomError(f"{spec.name} needs a model that writes text, and {spec.model_name} is a classifier.")
    if criterion is None and family == "nli":
        raise JuryroomError(f"{spec.name} is a classifier and cannot answer questions. Use it as a judge.")
    if criterion and (criterion.each_point or criterion.needs_passages) and reads_no_rubric(spec, family):
        what = "a checklist's points" if criterion.each_point else "passages"
        raise JuryroomError(f"{spec.name} cannot read {what}, so it cannot judge {criterion.name}. {_RUBRIC_JUDGES}")
    if criterion and spec.kind == "rule" and (spec.rule == rules.TOOL or not needs_reference(spec, family)):
        if criterion.scale != PASS_FAIL:
            raise JuryroomError(f"{spec.name} can only pass or fail an answer, so it cannot judge {criterion.name}.")
    elif criterion and needs_reference(spec, family) and criterion.rubric != "correctness":
        raise JuryroomError(
            f"{spec.name} only compares an answer with its reference, so it cannot judge {criterion.name}. "
            f"{_RUBRIC_JUDGES}"
        )


def reads_no_rubric(spec: ModelSpec, family: Family | None) -> bool:
    return spec.kind == "rule" or (family in ("nli", "seq2seq") and not spec.style)


def needs_reference(spec: ModelSpec, family: Family | None) -> bool:
    if spec.kind == "rule" and spec.rule == rules.TOOL:
        return not (spec.called or spec.not_called)
    return rules.needs_reference(spec.rule, spec.pattern) if spec.kind == "rule" else reads_no_rubric(spec, family)


def check_concurrency(concurrency: int) -> None:
    if concurrency < 1:
        raise JuryroomError(f"The concurrency must be 1 or more, not {concurrency}.")
    if concurrency > MOST_CONCURRENCY:
        raise JuryroomError(f"The concurrency can be at most {MOST_CONCURRENCY}.")


def check_address(chosen: Sequence[ModelSpec], base_url: str | None) -> None:
    if base_url and not any(spec.base_url for spec in chosen):
        raise JuryroomError(
            "No chosen model is on your server. Name its models as openai/NAME, or leave out the address."
        )


def check_key_variable(name: str) -> str:
    # The message leaves the text out, in case it is the key itself.
    if not re.fullmatch(r"[A-Z][A-Z0-9]{0,19}(_[A-Z0-9]{1,19}){0,6}", name):
        raise JuryroomError("key_variable is the name of an environment variable, such as MY_API_KEY, not the key.")
    return name


def with_key(spec: ModelSpec, variable: str | None) -> ModelSpec:
    """Give a key variable to an unsaved model that was named with its server's address."""
    if not variable:
        return spec
    check_key_variable(variable)
    if spec.model or not spec.base_url:
        raise JuryroomError(
            f"The key's variable is for a server given by its address, and {spec.name} is not named with one. "
            "Give --base-url, or save the model with its key_variable."
        )
    return replace(spec, calling=replace(spec.calling, key_variable=variable))


def has_runtime() -> bool:
    return find_spec("torch") is not None and find_spec("transformers") is not None


def check_runtime() -> None:
    if not has_runtime():
        raise JuryroomError(
            "The embedded models need PyTorch and transformers, which are not installed. Served models and "
            "rules work without them. To install them:\n"
            + installing.advice(f"torch==2.13.0{_TORCH_INDEX}", "transformers>=5.27,<6")
        )


def _folder(folder: Path) -> ModelSpec:
    family_of(folder)
    # A model trained further in the same folder is another model.
    files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(folder.iterdir())]
    return ModelSpec(f"folder/{folder.name}", "folder", str(folder), files=digest(files))


def api_root(url: str) -> str:
    return address(url).rstrip("/").removesuffix("/chat/completions")


def address(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    # Neither message repeats the address, in case it holds a key.
    if not whole:
        raise JuryroomError("The server's address must look like http://localhost:11434/v1.")
    if "@" in parts.netloc or parts.query:
        raise JuryroomError(
            "The server's address is stored with the run, so it cannot hold a password or a query. "
            "Put the key in an environment variable, and name that with --key-variable or in key_variable."
        )
    return parts.geturl()
