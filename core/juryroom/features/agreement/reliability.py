"""Alpha in three comparisons: without each rater, a judge with itself, and each judge beside the people."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.records import without_repeat
from juryroom.errors import counted
from juryroom.features.agreement.caveats import caveats, if_picked
from juryroom.features.agreement.measures import Measures
from juryroom.features.ratings import subset

_NO_PERSON = "no person rated these items"
_MUCH_THE_SAME_ITEMS = 0.9


@dataclass(frozen=True)
class Alphas:
    """`raters` has an alpha in each row, and `baseline` is the one to hold them against."""

    criterion: str
    level: str
    baseline: Estimate
    raters: pd.DataFrame
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Repeats:
    """Each table has a row for each judge that was asked more than once, with its figure over the `repeats`.

    `changed` counts the items on which its verdicts differ.
    """

    criterion: str
    level: str
    alpha: pd.DataFrame
    raw: pd.DataFrame
    notes: tuple[str, ...]


def left_out(measures: Measures) -> Alphas:
    panel, shown = measures.panel, subset.of(measures.panel)
    rows = [(panel.rater(column), measures.alpha(np.delete(panel.given, column, axis=1))) for column in shown.columns]
    baseline, frame = measures.alpha(panel.given), estimate_frame(rows, ["rater", "kind"])
    return Alphas(panel.criterion.name, measures.level, baseline, frame, (*shown.notes, *caveats(panel, pooled=True)))


def versus_people(measures: Measures) -> Alphas:
    """Alpha among people holds each one's verdict against another person's. Here a judge stands in for that other.

    Against the people's majority a judge would look better than a person does, since a majority errs less.
    """
    panel = measures.panel
    people, theirs = list(panel.raters.index[panel.people]), panel.given[:, panel.people]
    baseline = if_picked(measures.alpha(theirs), panel, people)
    if not baseline.n:
        baseline = replace(baseline, reason="no item has verdicts from two people" if people else _NO_PERSON)
    twice = (~np.isnan(theirs[:, :, 0])).sum(axis=1) >= 2
    rows, shown = [], subset.of(panel, ~panel.people, "judges")
    for judge in shown.columns:
        verdicts = panel.given[:, judge]
        alpha, both = measures.alpha_with_each(verdicts, theirs), int((twice & ~np.isnan(verdicts[:, 0])).sum())
        if not alpha.n:
            alpha = replace(alpha, reason="it shares no item with a person" if people else _NO_PERSON)
        elif baseline.n and both < _MUCH_THE_SAME_ITEMS * max(alpha.n, baseline.n):
            common = f"it has only {counted(both, 'item')} in common with the people's own figure"
            alpha = replace(alpha, warning="; ".join(filter(None, [common, alpha.warning])))
        rows.append((panel.rater(judge), if_picked(alpha, panel, [judge, *people])))
    frame = estimate_frame(rows, ["rater", "kind"])
    return Alphas(panel.criterion.name, measures.level, baseline, frame, (*shown.notes, *caveats(panel)))


def self_agreement(measures: Measures) -> Repeats:
    panel = measures.panel
    alphas, raws = [], []
    judges = panel.raters.name.map(without_repeat)
    repeated = judges.duplicated(keep=False)
    shown = subset.of(panel, (repeated & ~judges.duplicated()).to_numpy(dtype=bool), "judges with repeats")
    repeated &= judges.isin(judges[shown.columns])
    for judge, own in panel.raters[repeated].groupby(judges[repeated], sort=False):
        table = panel.given[:, own.index]
        changed = int((np.fmax.reduce(table, axis=1) > np.fmin.reduce(table, axis=1)).any(axis=1).sum())
        labels = {"rater": judge, "repeats": list(own.name), "changed": changed}
        alphas.append((labels, if_picked(measures.alpha(table, same_order=True), panel, list(own.index))))
        raws.append((labels, if_picked(measures.raw(table, same_order=True), panel, list(own.index))))
    alpha, raw = (estimate_frame(rows, ["rater", "repeats", "changed"]) for rows in (alphas, raws))
    notes = caveats(panel.of_raters(repeated.to_numpy(dtype=bool)))
    return Repeats(panel.criterion.name, measures.level, alpha, raw, (*shown.notes, *notes))
