"""The names from `juryroom.models` that pages need. None of them loads DSPy or PyTorch."""

from juryroom.models.embedded.catalog import CATALOG, DEFAULT_AGENTS, ENTAILMENT, EXAMPLE_MODEL, REWRITER
from juryroom.models.embedded.hub import download_notes
from juryroom.models.judges.lessons import GEPA
from juryroom.models.reader.references import references
from juryroom.models.settings import KIND_HELP, KINDS, READING, SETTING_HELP, settings_of
from juryroom.models.specs import MOST_CONCURRENCY, OFFERED, TIMEOUT_SECONDS, Role, has_runtime
from juryroom.models.specs import parse as parse_model

__all__ = [
    "CATALOG", "DEFAULT_AGENTS", "ENTAILMENT", "EXAMPLE_MODEL", "GEPA", "KINDS", "KIND_HELP",
    "MOST_CONCURRENCY", "OFFERED", "READING", "REWRITER", "SETTING_HELP", "TIMEOUT_SECONDS", "Role",
    "download_notes", "has_runtime", "parse_model", "references", "settings_of",
]  # fmt: skip
