"""How each rater uses the scale, and whether it scores higher than the others do."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.features.agreement.caveats import caveats, if_picked
from juryroom.features.agreement.measures import Measures, in_items
from juryroom.features.ratings import subset
from juryroom.features.ratings.bins import binned
from juryroom.stats.clustered import compare_means


@dataclass(frozen=True)
class Leniency:
    """`counts` has the `count`, `share` and `items` of each rater's every verdict, lowest first if they are `ordered`.

    In `raters`, the estimate is how much higher the rater scores the same items than those whom it is held `against`:
    the people, or without them the other raters. `unit` says in what.
    """

    criterion: str
    against: str
    unit: str
    ordered: bool
    counts: pd.DataFrame
    raters: pd.DataFrame
    notes: tuple[str, ...]


def leniency(measures: Measures) -> Leniency:
    table = measures.table
    scale, people = table.criterion.scale, table.people
    bins, shown = binned(table.given, scale), subset.of(table)
    ids, counts, rows = table.items["item"].to_numpy(), [], []
    for column in shown.columns:
        name, rated = table.raters.name[column], int((bins.places[:, column, 0] >= 0).sum())
        for place, verdict in enumerate(bins.labels):
            said = bins.places[:, column] == place
            count = in_items(said.sum() / said.shape[1])
            counts.append((name, verdict, count, count / rated if rated else None, list(ids[said.any(axis=1)])))
        rows.append((measures.counts(column), if_picked(_above_others(measures, column), table, [column])))
    frame = pd.DataFrame(counts, columns=["rater", "verdict", "count", "share", "items"])
    units = {"pass/fail": "pass rate", "pairwise": "share of wins given to A"}
    return Leniency(
        criterion=table.criterion.name,
        against="the people" if people.any() else "the other raters",
        unit="share of points met" if table.is_checklist else units.get(scale.kind, "points"),
        ordered=scale.kind != "nominal",
        counts=frame.astype({"share": "Float64"}),
        raters=estimate_frame(rows, ["rater", "kind", "rated", "no_verdict"]),
        notes=(*shown.notes, *caveats(table), *bins.notes),
    )


def _above_others(measures: Measures, column: int) -> Estimate:
    table = measures.table
    verdicts, people = table.given[:, column].mean(axis=1), table.people
    rated = int((~np.isnan(verdicts)).sum())
    if table.criterion.scale.kind == "nominal":
        return Estimate(None, None, None, rated, "categories with no order have no mean")
    # A judge's own versions and repeats are no yardstick for it, and another judge's count as one.
    judges = table.judges
    others = (judges != judges[column]) & (people | ~people.any())
    if not others.any():
        reason = "the only person is the yardstick" if people[column] else "there is no other rater"
        return Estimate(None, None, None, rated, reason)
    yardstick = pd.DataFrame(table.given[:, others].mean(axis=2).T).groupby(judges[others]).mean().mean().to_numpy()
    found = compare_means(verdicts, yardstick, pd.factorize(table.items.question_id)[0], table.units)
    unshared = Estimate(None, None, None, 0, "it shares no item with those whom it is held against")
    return measures.described(found.plain(), ~np.isnan(verdicts + yardstick)) if found.n else unshared
