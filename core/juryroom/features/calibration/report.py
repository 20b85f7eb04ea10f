"""One row of the gate's table."""

from dataclasses import dataclass

import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.errors import counted


@dataclass(frozen=True, kw_only=True)
class JudgeReport(Estimate):
    """A judge's kappa with people, and its `status`. docs/python.md lists the fields."""

    judge: str
    criterion: str
    status: str
    threshold: float
    why: str
    labels: int
    more_labels: int | None
    look: int | None
    confidence: float | None
    at_look: Estimate | None
    people: Estimate
    seen_share: float | None
    skipped: int
    if_skips_disagree: Estimate | None
    no_verdict: int
    held_back: int
    stale: int
    uncovered: int
    drift: bool
    spot_checked: int


def remarks(row: JudgeReport) -> list[str]:
    """What a reader should know besides the status."""
    seen = 0 if pd.isna(row.seen_share) else row.seen_share
    lines = {
        "Its latest spot-check is clearly below its first draw.": row.drift,
        f"Caution: {row.warning}.": pd.notna(row.warning),
        f"{seen:.0%} of the weight is on labels made with the verdicts in view.": seen >= 0.005,
        f"If the {counted(row.skipped, 'skip')} disagreed, kappa would be {row.if_skips_disagree}.": row.skipped,
        f"A verdict is missing on {counted(row.no_verdict, 'item')}. Its status takes each as wrong.": row.no_verdict,
        f"Left out: {counted(row.held_back, 'label')} on questions used as anchors or for tuning.": row.held_back,
        f"Still counted, for similar unseen items: {counted(row.stale, 'label')} on edited questions.": row.stale,
        f"No label stands for {counted(row.uncovered, 'item')} yet. Label more to cover them.": row.uncovered,
        f"Not in this kappa: {counted(row.spot_checked, 'label')} of a spot-check, which looks for drift. They join "
        "it with the next draw.": row.spot_checked,
    }
    return [line for line, holds in lines.items() if holds]
