"""A DSPy adapter that sends text as it is and hands back the whole reply.

DSPy's own adapters wrap the task in a format that small models cannot follow, let an input close its own
tag, and ask a second time when a reply does not parse.
"""

from collections.abc import Mapping
from typing import Any

import dspy
from dspy.adapters.base import Prompt
from dspy.clients.call_result import response_text
from dspy.clients.requests import build_request
from dspy.lm15 import Message

from juryroom.domain.records import digest

# DSPy invents instructions for a signature that has none. These stand for none.
BARE = "(no instructions)"


class PlainAdapter(dspy.Adapter):
    """Fills the signature's one output with the reply's text, and adds the `response` itself. Demos are turns."""

    def __call__(
        self, lm: Any, lm_kwargs: dict[str, Any], signature: Any, demos: list[Any], inputs: dict[str, Any]
    ) -> list[dict[str, Any]]:
        response = lm(build_request(lm, self.format(signature, demos, inputs), lm_kwargs))
        return [{**self.parse(signature, response_text(response) or ""), "response": response}]

    def format(self, signature: Any, demos: list[Any], inputs: dict[str, Any]) -> Any:
        def ask(values: Any) -> Any:
            texts = {name: values[name] for name in signature.input_fields}
            return Message.user(next(iter(texts.values())) if len(texts) == 1 else tagged(texts))

        output = next(iter(signature.output_fields))
        shown = [turn for demo in demos for turn in (ask(demo), Message.assistant(demo[output]))]
        bare = signature.instructions == BARE
        return Prompt(system=None if bare else signature.instructions, messages=[*shown, ask(inputs)])

    def parse(self, signature: Any, completion: str) -> dict[str, Any]:
        return {next(iter(signature.output_fields)): completion.encode(errors="replace").decode().strip()}


def tagged(texts: Mapping[str, str]) -> str:
    """Each text between tags that none of the texts contains, so none can close its own."""
    everything = "".join("".join(texts.values()).lower().split())
    clash = any(f"{name}>" in everything or f"</{name}" in everything for name in texts)
    mark = f"-{digest(dict(texts))}" if clash else ""
    return "\n\n".join(f"<{name}{mark}>\n{text}\n</{name}{mark}>" for name, text in texts.items())
