"""The embedded models that have short names."""

from dataclasses import dataclass
from typing import Literal

Family = Literal["chat", "seq2seq", "nli"]

CONTAINS = "rule/contains"
REASONING_JUDGE = "embedded/smollm2-1.7b"
ENTAILMENT = "embedded/nli"
REWRITER = "embedded/smollm2-360m"
# The hosted model that messages, help and docs give as an example. A test holds it to DSPy's table of retirements.
EXAMPLE_MODEL = "openai/gpt-6.2-sol"

# The calls to keep in flight for an embedded model. Those that wait together run as one batch.
EMBEDDED_BATCH = 16


@dataclass(frozen=True)
class Entry:
    """The costs are rough seconds a call on two cores; only their ratios matter, for the time left."""

    repository: str
    family: Family
    megabytes: int
    agent_cost: float | None
    judge_cost: float | None


CATALOG = {
    "embedded/smollm2-135m": Entry("HuggingFaceTB/SmolLM2-135M-Instruct", "chat", 272, 0.35, None),
    "embedded/smollm2-360m": Entry("HuggingFaceTB/SmolLM2-360M-Instruct", "chat", 727, 0.6, None),
    "embedded/nli": Entry("cross-encoder/nli-MiniLM2-L6-H768", "nli", 331, None, 0.08),
    "embedded/flan-t5-base": Entry("google/flan-t5-base", "seq2seq", 994, None, 0.2),
    "embedded/flan-t5-large": Entry("google/flan-t5-large", "seq2seq", 3136, None, 0.7),
    REASONING_JUDGE: Entry("HuggingFaceTB/SmolLM2-1.7B-Instruct", "chat", 3426, 2.0, 2.4),
}

AGENTS = tuple(name for name, entry in CATALOG.items() if entry.agent_cost)
JUDGES = (CONTAINS, *(name for name, entry in CATALOG.items() if entry.judge_cost))
DEFAULT_AGENTS = ("embedded/smollm2-135m", "embedded/smollm2-360m")
DEFAULT_JUDGES = (CONTAINS, "embedded/nli", "embedded/flan-t5-base")


def size_text(megabytes: float) -> str:
    return f"{megabytes / 1000:.1f} GB" if megabytes >= 1000 else f"{megabytes:.0f} MB"
