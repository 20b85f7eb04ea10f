"""How far a set's raters agree: all of them together, and each pair."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.errors import JuryroomError, listed
from juryroom.features.agreement.caveats import caveats, if_picked
from juryroom.features.agreement.measures import Measures, crossed
from juryroom.features.ratings import subset
from juryroom.stats import mean_score
from juryroom.stats.arrays import Floats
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
    table = measures.table
    statistic = statistic or ("alpha" if measures.categories(packed(table.numbers)) is None else "kappa")
    if statistic not in STATISTICS:
        raise JuryroomError(f"The statistic must be one of {listed(STATISTICS)}.")
    alpha, shown, disputed = measures.alpha(table.given), subset.of(table), table.disputed
    pairs, skewed = _pairs(measures, statistic, shown.columns)
    return Agreement(
        criterion=table.criterion.name,
        level=measures.level,
        weights=measures.weights,
        alpha=alpha,
        pairs=pairs,
        raters=_raters(measures, shown.columns),
        notes=(*shown.notes, *caveats(table, pooled=True)),
        statistic=statistic,
        fleiss=measures.fleiss(table.given),
        raw=measures.raw(table.given),
        ac1=measures.ac1_if_skewed(table.given),
        skewed=skewed,
        disputed=int(disputed.sum()),
        settled=int(table.items.ruling[disputed].notna().sum()),
    )


def _pairs(measures: Measures, statistic: str, columns: list[int]) -> tuple[pd.DataFrame, pd.DataFrame]:
    table, is_kappa, pairs, skewed = measures.table, statistic == "kappa", [], []
    by_name: dict[str, Callable[[Floats], Estimate]]
    by_name = {"kappa": measures.kappa, "alpha": measures.alpha, "raw": measures.raw, "ac1": measures.ac1}
    noun = "kappa" if is_kappa else "figure"
    picked = f"these items were picked or drawn with uneven chances, so this {noun} holds only for them"
    for a, b in combinations(columns, 2):
        given, names = table.given[:, [a, b]], {"a": table.raters.name[a], "b": table.raters.name[b]}
        figure, met = if_picked(by_name[statistic](given), table, [a, b], picked), crossed(given)
        agree = round(int((met[:, :, 0] == met[:, :, 1]).sum()) / len(met))
        pairs.append((names | {"agree": agree, "band": band(figure.value) if is_kappa else None}, figure))
        if is_kappa and (ac1 := measures.ac1_if_skewed(given)):
            skewed.append((names, if_picked(ac1, table, [a, b])))
    return estimate_frame(pairs, ["a", "b", "agree", "band"]), estimate_frame(skewed, ["a", "b"])


def _raters(measures: Measures, columns: list[int]) -> pd.DataFrame:
    table, rulings, rows = measures.table, measures.table.rulings, []
    for column in columns:
        verdicts = table.given[:, column]
        ruled = ~np.isnan(verdicts[:, 0] + rulings)
        same = (verdicts[ruled] == rulings[ruled, None]).mean(axis=1)
        matched = mean_score(same, rate=True, questions=table.items.question_id[ruled], clusters=table.units[ruled])
        matched = measures.described(matched, ruled)
        rows.append((measures.counts(column), matched if ruled.any() else replace(matched, reason="no ruling yet")))
    return estimate_frame(rows, ["rater", "kind", "rated", "no_verdict"])
