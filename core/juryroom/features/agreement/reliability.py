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
    table, shown = measures.table, subset.of(measures.table)
    rows = [(table.rater(column), measures.alpha(np.delete(table.given, column, axis=1))) for column in shown.columns]
    baseline, frame = measures.alpha(table.given), estimate_frame(rows, ["rater", "kind"])
    return Alphas(table.criterion.name, measures.level, baseline, frame, (*shown.notes, *caveats(table, pooled=True)))


def versus_people(measures: Measures) -> Alphas:
    """Alpha among people holds each one's verdict against another person's. Here a judge stands in for that other.

    Against the people's majority a judge would look better than a person does, since a majority errs less.
    """
    table = measures.table
    people, theirs = list(table.raters.index[table.people]), table.given[:, table.people]
    baseline = if_picked(measures.alpha(theirs), table, people)
    if not baseline.n:
        baseline = replace(baseline, reason="no item has verdicts from two people" if people else _NO_PERSON)
    twice = (~np.isnan(theirs[:, :, 0])).sum(axis=1) >= 2
    rows, shown = [], subset.of(table, ~table.people, "judges")
    for judge in shown.columns:
        verdicts = table.given[:, judge]
        alpha, both = measures.alpha_with_each(verdicts, theirs), int((twice & ~np.isnan(verdicts[:, 0])).sum())
        if not alpha.n:
            alpha = replace(alpha, reason="it shares no item with a person" if people else _NO_PERSON)
        elif baseline.n and both < _MUCH_THE_SAME_ITEMS * max(alpha.n, baseline.n):
            common = f"it has only {counted(both, 'item')} in common with the people's own figure"
            alpha = replace(alpha, warning="; ".join(filter(None, [common, alpha.warning])))
        rows.append((table.rater(judge), if_picked(alpha, table, [judge, *people])))
    frame = estimate_frame(rows, ["rater", "kind"])
    return Alphas(table.criterion.name, measures.level, baseline, frame, (*shown.notes, *caveats(table)))


def self_agreement(measures: Measures) -> Repeats:
    table = measures.table
    alphas, raws = [], []
    judges = table.raters.name.map(without_repeat)
    repeated = judges.duplicated(keep=False)
    shown = subset.of(table, (repeated & ~judges.duplicated()).to_numpy(dtype=bool), "judges with repeats")
    repeated &= judges.isin(judges[shown.columns])
    for judge, own in table.raters[repeated].groupby(judges[repeated], sort=False):
        repeats = table.given[:, own.index]
        changed = int((np.fmax.reduce(repeats, axis=1) > np.fmin.reduce(repeats, axis=1)).any(axis=1).sum())
        labels = {"rater": judge, "repeats": list(own.name), "changed": changed}
        alphas.append((labels, if_picked(measures.alpha(repeats, same_order=True), table, list(own.index))))
        raws.append((labels, if_picked(measures.raw(repeats, same_order=True), table, list(own.index))))
    alpha, raw = (estimate_frame(rows, ["rater", "repeats", "changed"]) for rows in (alphas, raws))
    notes = caveats(table.of_raters(repeated.to_numpy(dtype=bool)))
    return Repeats(table.criterion.name, measures.level, alpha, raw, (*shown.notes, *notes))
