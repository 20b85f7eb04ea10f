"""The commands on contamination."""

from juryroom.features.contamination.cli import checks, scores

__all__ = ["checks", "scores"]
