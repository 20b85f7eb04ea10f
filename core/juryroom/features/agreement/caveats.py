"""What a reader must know of the ratings behind a figure on raters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.errors import counted, listed
from juryroom.features.ratings.table import FEW_RATERS, NO_ITEMS, RatingTable

_GATE = "The gate, under Calibration, weighs drawn labels so that they do."
_PICKED = "it rests on items that were picked or drawn with uneven chances, so it may not hold for the whole set"


def if_picked(estimate: Estimate, table: RatingTable, columns: Sequence[int], warning: str = _PICKED) -> Estimate:
    """With a warning if one of these raters saw only items that someone had picked."""
    picked = estimate.value is not None and table.raters.picked[list(columns)].any()
    return replace(estimate, warning=warning) if picked else estimate


def caveats(table: RatingTable, *, pooled: bool = False) -> tuple[str, ...]:
    """`pooled` is for a figure over all the raters together."""
    notes = [NO_ITEMS] if table.items.empty else []
    if labelled := listed(table.raters.name[table.raters.kind == "model-labelled"]):
        notes.append(f"{labelled}: a model wrote these labels. Agreement with them is not agreement with people.")
    if pooled and (twins := listed(table.raters.name[pd.Series(table.judges).duplicated(keep=False)])):
        notes.append(
            f"Versions and repeats of one judge count as raters of their own here, which moves alpha: {twins}."
        )
    if missing := int((table.asked & np.isnan(table.given[:, :, 0])).sum()):
        notes.append(f"Left out: {counted(missing, 'rating')} with no verdict. Review lists the items.")
    if split := int((np.ptp(table.given, axis=2) > 0).sum()) if len(table.split) else 0:
        notes.append(f"In {counted(split, 'rating')} the verdict changed with the order shown. Each order counts half.")
    if table.stale:
        notes.append(f"Left out: {counted(table.stale, 'item')} whose question has since been edited or archived.")
    if table.is_checklist:
        notes.append("Each item is one point of an answer's checklist, whatever its weight. A pass means met.")
    return (*notes, *table.clusters.notes(table.items.question_id), *_on_coverage(table))


def _on_coverage(table: RatingTable) -> list[str]:
    notes, names, picked, seen = [], table.raters.name, table.raters.picked.to_numpy(), table.asked.sum(axis=0)
    partial = ~picked & (seen < len(table.items) / 2)
    if len(names) > FEW_RATERS:
        if some := listed(names[picked]):
            notes.append(f"{some} rated picked items. Figures with them do not hold for the whole set. {_GATE}")
        if partial.any():
            notes.append(
                f"{partial.sum():,} of the {len(names):,} raters rated under half of the items. Unless those were "
                "shared out at random, figures with one of them do not hold for the whole set."
            )
        return notes
    for column, name in enumerate(names):
        if picked[column]:
            notes.append(f"{name} rated picked items. Figures with this rater do not hold for the whole set. {_GATE}")
        elif partial[column]:
            notes.append(
                f"{name} rated {seen[column]:,} of {counted(len(table.items), 'item')}. Unless those were drawn at "
                "random, figures with this rater do not hold for the whole set."
            )
    return notes
