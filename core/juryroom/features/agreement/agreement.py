"""How far a set's raters agree: all of them together, and each pair."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.errors import JuryroomError, listed
from juryroom.features.agreement.measures import Measures, caveats, crossed, if_picked
from juryroom.features.ratings import subset
from juryroom.stats import mean_score
from juryroom.stats.kappa import band
from juryroom.stats.packing import packed

STATISTICS = {"kappa": "Cohen's kappa", "alpha": "Krippendorff's alpha", "raw": "Raw agreement", "ac1": "Gwet's AC1"}


@dataclass(frozen=True)
class Agreement:
    """`alpha`, `fleiss`, `raw` and `ac1` cover all the raters; `ac1` is None unless one verdict dominates.

    `pairs` has a row for each two raters, with their `statistic` in the columns of an estimate. Beside kappa,
    `skewed` has the AC1 of those pairs where one verdict dominates. `raters` has each one's counts, and as its
    estimate the share of the rulings that its verdict matched. `settled` of the `disputed` items have a ruling.
    Of many raters, the three tables have some, and a note says so.
    """

    criterion: str
    level: str
    weights: str
    alpha: Estimate
    pairs: pd.DataFrame
    raters: pd.DataFrame
    notes: tuple[str, ...]
    statistic: str
    fleiss: Estimate
    raw: Estimate
    ac1: Estimate | None
    skewed: pd.DataFrame
    disputed: int
    settled: int


def agreement(measures: Measures, statistic: str | None) -> Agreement:
    panel = measures.panel
    statistic = statistic or ("alpha" if measures.categories(packed(panel.numbers)) is None else "kappa")
    if statistic not in STATISTICS:
        raise JuryroomError(f"The statistic must be one of {listed(STATISTICS)}.")
    alpha = measures.alpha(panel.given)
    shown = subset.of(panel)
    pairs, skewed = _pairs(measures, statistic, shown.columns)
    disputed = panel.disputed
    return Agreement(
        criterion=panel.criterion.name,
        level=measures.level,
        weights=measures.weights,
        alpha=alpha,
        pairs=pairs,
        raters=_raters(measures, shown.columns),
        notes=(*shown.notes, *caveats(panel, pooled=True)),
        statistic=statistic,
        fleiss=measures.fleiss(panel.given),
        raw=measures.raw(panel.given),
        ac1=measures.ac1_if_skewed(panel.given),
        skewed=skewed,
        disputed=int(disputed.sum()),
        settled=int(panel.items.ruling[disputed].notna().sum()),
    )


def _pairs(measures: Measures, statistic: str, columns: list[int]) -> tuple[pd.DataFrame, pd.DataFrame]:
    panel, kappa, pairs, skewed = measures.panel, statistic == "kappa", [], []
    picked = (
        "these items were picked or drawn with uneven chances, "
        f"so this {'kappa' if kappa else 'figure'} holds only for them"
    )
    for two in combinations(columns, 2):
        table, names = panel.given[:, two], dict(zip("ab", panel.raters.name[list(two)], strict=True))
        figure = if_picked(getattr(measures, statistic)(table), panel, two, picked)
        words = band(figure.value) if kappa and figure.value is not None else None
        met = crossed(table)
        pairs.append(
            (names | {"agree": round(int((met[:, :, 0] == met[:, :, 1]).sum()) / len(met)), "band": words}, figure)
        )
        if kappa and (ac1 := measures.ac1_if_skewed(table)):
            skewed.append((names, if_picked(ac1, panel, two)))
    return estimate_frame(pairs, ["a", "b", "agree", "band"]), estimate_frame(skewed, ["a", "b"])


def _raters(measures: Measures, columns: list[int]) -> pd.DataFrame:
    panel = measures.panel
    rulings = panel.rulings
    rows = []
    for column, name, kind in panel.raters.loc[columns, ["name", "kind"]].itertuples():
        verdicts = panel.given[:, column]
        rated = ~np.isnan(verdicts[:, 0])
        ruled = rated & ~np.isnan(rulings)
        same = (verdicts[ruled] == rulings[ruled, None]).mean(axis=1)
        matched = mean_score(same, rate=True, questions=measures.questions[ruled])
        counts = {"rated": int(rated.sum()), "no_verdict": int((panel.asked[:, column] & ~rated).sum())}
        rows.append(
            (
                {"rater": name, "kind": kind, **counts},
                matched if ruled.any() else replace(matched, reason="no ruling yet"),
            )
        )
    return estimate_frame(rows, ["rater", "kind", "rated", "no_verdict"])
