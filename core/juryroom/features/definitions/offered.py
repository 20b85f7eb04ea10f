"""The names from `juryroom.models` that pages need. None of them loads DSPy or PyTorch."""

from juryroom.models.embedded.catalog import DEFAULT_AGENTS, ENTAILMENT, EXAMPLE_MODEL, REWRITER
from juryroom.models.embedded.hub import download_notes
from juryroom.models.judges.lessons import GEPA
from juryroom.models.reader.references import references
from juryroom.models.specs import MOST_CONCURRENCY, OFFERED, TIMEOUT_SECONDS, Role, has_runtime
from juryroom.models.specs import parse as parse_model

__all__ = [
    "DEFAULT_AGENTS", "ENTAILMENT", "EXAMPLE_MODEL", "GEPA", "MOST_CONCURRENCY", "OFFERED", "REWRITER",
    "TIMEOUT_SECONDS", "Role", "download_notes", "has_runtime", "parse_model", "references",
]  # fmt: skip
