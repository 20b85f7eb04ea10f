"""What calling an agent or a judge would run, load or send. Reads no file."""

from dataclasses import dataclass
from typing import Literal

from juryroom.models import definitions
from juryroom.models.embedded import catalog
from juryroom.models.providers import routes
from juryroom.models.settings import PROMPT_FILE
from juryroom.models.specs import ModelSpec

_BUILT_IN = [entry.repository for entry in catalog.CATALOG.values()]


@dataclass(frozen=True)
class Action:
    """One action that needs consent. That is stored as a digest of these fields, so they may not change.

    `key` is the name of an environment variable.
    """

    kind: Literal["code", "program", "folder", "hub", "served", "endpoint", "scheduler", "unknown"]
    target: str
    address: str | None = None
    key: str | None = None

    def __str__(self) -> str:
        provider = self.target.partition("/")[0]
        own = not self.address or routes.is_openai(self.address)
        usual = f"your {provider} key" if self.kind == "served" and own and provider not in routes.LOCAL else ""
        variable = self.key or ("OPENAI_API_KEY" if usual and provider == "openai" else "")
        key = f"the key in {variable}" if variable else usual
        sent = f"Send questions{key and f' and {key}'} to"
        return {
            "code": f"Run the Python code {self.target}",
            "program": f"Load the DSPy program {self.target}, which can run code",
            "folder": f"Load the model in the folder {self.target}",
            "hub": f"Download the model {self.target} from huggingface.co, and load it",
            "served": f"{sent} {self.address or provider}, for the model {self.target}",
            "endpoint": f"{sent} {self.target}",
            "scheduler": f"Send questions to the Dask scheduler {self.target}, which can run code here",
            "unknown": f"Use settings that Juryroom did not write: {self.target}",
        }[self.kind]


def of(spec: ModelSpec) -> list[Action]:
    """Nothing for a rule, an imported agent or a built-in model."""
    found = [Action("code", str(reference)) for reference in definitions.references_of(spec)]
    # Juryroom stores a file's text, never its name. Saving such a judge again would read the file and send it.
    found += [
        Action("unknown", str(text)) for text in (spec.template, spec.system) if PROMPT_FILE.fullmatch(str(text or ""))
    ]
    if spec.program:
        found.append(Action("program", str(spec.program)))
    if spec.kind in ("served", "endpoint"):
        found.append(Action(spec.kind, str(spec.source), spec.base_url, spec.calling.key_variable))
    elif spec.kind == "folder" or (spec.kind == "hub" and spec.source not in _BUILT_IN):
        found.append(Action(spec.kind, str(spec.source)))
    return found


def of_scheduler(address: object) -> list[Action]:
    return [Action("scheduler", str(address))] if address else []
