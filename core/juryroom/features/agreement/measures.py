"""The statistics of agreement as a criterion's scale allows them, and the caveats that every figure on raters bears."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from juryroom.domain.estimate import Estimate
from juryroom.domain.scales import MOST_ORDINAL_LEVELS
from juryroom.errors import JuryroomError, counted, listed
from juryroom.features.ratings.table import FEW_RATERS, NO_ITEMS, Panel
from juryroom.stats import cohen_kappa, fleiss_kappa, gwet_ac1, krippendorff_alpha, raw_agreement
from juryroom.stats.alpha import LEVELS as LEVELS
from juryroom.stats.categories import MOST_CATEGORIES
from juryroom.stats.categories import WEIGHTS as WEIGHTS
from juryroom.stats.packing import NARROW, packed

Scores = NDArray[np.float64]
Codes = NDArray[np.int64]

_SKEWED = 0.8
_MOST_CROSSED = 40_000_000
_GATE = "The gate, under Calibration, weighs drawn labels so that they do."
_PICKED = "it rests on items that were picked or drawn with uneven chances, so it may not hold for the whole set"


@dataclass(frozen=True)
class Measures:
    """Each method takes a table of the panel's items by some raters, with NaN where there is no verdict.

    The table may have the orders shown as a third axis, as `Panel.given` does. Each is then an equal part of its item.
    """

    panel: Panel
    level: str
    weights: str

    @cached_property
    def questions(self) -> NDArray[np.int64]:
        return np.asarray(pd.factorize(self.panel.items.question_id)[0])

    def alpha(self, table: Scores, *, same_order: bool = False) -> Estimate:
        return _over_orders(self._alpha, table, self.questions, same_order)

    def alpha_with_each(self, verdicts: Scores, others: Scores) -> Estimate:
        """Alpha over the pairs that one rater's verdict makes with each of the others'. Both have the orders' axis."""
        return self._with_each(self._alpha, verdicts, others)

    def raw(self, table: Scores, *, same_order: bool = False) -> Estimate:
        return _over_orders(_raw, table, self.questions, same_order)

    def raw_with_each(self, verdicts: Scores, others: Scores) -> Estimate:
        return self._with_each(_raw, verdicts, others)

    def _with_each(
        self, figure: Callable[[Scores, NDArray[np.int64]], Estimate], verdicts: Scores, others: Scores
    ) -> Estimate:
        item, other = np.nonzero(~np.isnan(others[:, :, 0]) & ~np.isnan(verdicts[:, :1]))
        table = np.stack([verdicts[item], others[item, other]], axis=1)
        return replace(_over_orders(figure, table, self.questions[item]), n=len(np.unique(item)))

    def share(self, made: NDArray[np.bool_], possible: NDArray[np.bool_]) -> Estimate:
        """Of the items on which something is `possible`. Both have a column for each of the `crossed` tables."""
        # Agreement with a rater who always says yes is the plain share of the items.
        rows, copies = np.stack([made.ravel(), np.where(possible, 1, np.nan).ravel()]), made.shape[1]
        found = raw_agreement(rows, questions=np.repeat(self.questions, copies))
        return replace(found, n=found.n // copies, method=found.method.replace("raw agreement", "share of items"))

    def kappa(self, table: Scores) -> Estimate:
        def figure(points: list[float], own: Scores, asked: Codes) -> Estimate:
            return cohen_kappa(own[:, 0], own[:, 1], scale=points, weights=self.weights, questions=asked)

        return self._on_categories("kappa", table, figure, MOST_CATEGORIES)

    def fleiss(self, table: Scores) -> Estimate:
        return self._on_categories("kappa", table, lambda _, own, asked: fleiss_kappa(own.T, questions=asked))

    def ac1(self, table: Scores) -> Estimate:
        return self._on_categories(
            "AC1", table, lambda points, own, asked: gwet_ac1(own.T, scale=points, questions=asked)
        )

    def ac1_if_skewed(self, table: Scores) -> Estimate | None:
        """Where one verdict dominates, kappa can be low although the raters seldom differ."""
        table = packed(table)
        given = table[_paired(np.atleast_3d(table)[:, :, 0])]
        counts = np.unique(given[~np.isnan(given)], return_counts=True)[1]
        return self.ac1(table) if len(counts) and counts.max() / counts.sum() > _SKEWED else None

    def categories(self, table: Scores, most: int = MOST_ORDINAL_LEVELS) -> list[float] | None:
        """The scale's values as scores, or None if it is numeric with over `most` whole ones, or `table` has fractions.

        Beyond a few values, a figure that counts only exact matches says little.
        """
        scale = self.panel.criterion.scale
        if scale.kind != "numeric":
            return [scale.number(value) for value in scale.values]
        low, high = np.ceil(scale.bounds[0]), np.floor(scale.bounds[1])
        return None if high - low >= most or (table % 1 > 0).any() else list(np.arange(low, high + 1))

    def _alpha(self, table: Scores, questions: NDArray[np.int64]) -> Estimate:
        try:
            return krippendorff_alpha(table.T, level=self.level, questions=questions)
        except ValueError as error:
            raise JuryroomError(f"Choose another level: {error}.") from error

    def _on_categories(
        self,
        name: str,
        table: Scores,
        figure: Callable[[list[float], Scores, Codes], Estimate],
        most: int = MOST_ORDINAL_LEVELS,
    ) -> Estimate:
        def on_rows(rows: Scores, questions: Codes) -> Estimate:
            paired = _paired(rows)
            own = np.where(paired[:, None], rows, np.nan)
            if (points := self.categories(own, most)) is not None:
                return figure(points, own, questions)
            reason = f"{name} needs whole-number scores on a short scale; use alpha"
            return Estimate(None, None, None, int(paired.sum()), reason, len(np.unique(questions[paired])))

        return _over_orders(on_rows, table, self.questions)


def crossed(table: Scores, same_order: bool = False) -> Scores:
    """Tables of items by raters, in which each order of one rater's meets each of another's equally often.

    Two judges that both follow the position would seem to agree if only their verdicts in the `same_order` met.
    """
    table = np.atleast_3d(table)
    first, last = table[:, :, 0], table[:, :, -1]
    if table.shape[2] == 1 or not (split := np.abs(first - last) > 0).any():
        return first[None]
    # Among many raters, far fewer are split on one item than on any.
    wide = table.shape[1] > NARROW
    split = split if wide else split.max(axis=0, keepdims=True)
    # The columns of a Hadamard matrix are balanced, and so is every two of them.
    columns = split.astype(int) if same_order else split.cumsum(axis=1) * split
    count = 2 ** int(columns.max()).bit_length()
    if wide and count * first.size > _MOST_CROSSED:
        raise JuryroomError(
            f"Too many of these {table.shape[1]:,} raters change their verdict with the order shown to hold each "
            "against all the others. Choose fewer (--raters)."
        )
    return np.where((scipy.linalg.hadamard(count) > 0)[:, columns], first, last)


def _raw(table: Scores, questions: NDArray[np.int64]) -> Estimate:
    return raw_agreement(table.T, questions=questions)


def _over_orders(
    figure: Callable[[Scores, Codes], Estimate], table: Scores, questions: Codes, same_order: bool = False
) -> Estimate:
    tables = crossed(packed(table), same_order)
    if len(tables) == 1:
        return figure(tables[0], questions)
    found = figure(np.concatenate(tables), np.tile(questions, len(tables)))
    return replace(found, n=found.n // len(tables))


def in_items(count: float) -> float:
    """A whole number, unless the orders of a pair are counted apart and leave a part of one."""
    return int(count) if count % 1 == 0 else float(count)


def measures(panel: Panel, level: str | None = None, weights: str | None = None) -> Measures:
    """Alpha's `level` and kappa's `weights` follow the scale unless they are given."""
    scale = panel.criterion.scale
    level = level or {"ordinal": "ordinal", "numeric": "interval"}.get(scale.kind, "nominal")
    weights = weights or ("quadratic" if scale.graded else "none")
    if level not in LEVELS or weights not in WEIGHTS:
        raise JuryroomError(f"The level must be one of {listed(LEVELS)}, and the weights one of {listed(WEIGHTS)}.")
    if scale.kind == "nominal" and (level, weights) != ("nominal", "none"):
        raise JuryroomError(
            f"The values of {panel.criterion.name} have no order, so only the nominal level without weights "
            "applies. To give them one, import again with a scale such as --scale 'poor<fair<good'."
        )
    return Measures(panel, level, weights)


def if_picked(estimate: Estimate, panel: Panel, columns: Sequence[int], warning: str = _PICKED) -> Estimate:
    """With a warning if one of these raters saw only items that someone had picked."""
    picked = estimate.value is not None and panel.raters.picked[list(columns)].any()
    return replace(estimate, warning=warning) if picked else estimate


def caveats(panel: Panel, *, pooled: bool = False) -> tuple[str, ...]:
    """What a reader must know of these ratings. `pooled` is for a figure over all the raters together."""
    notes = [NO_ITEMS] * panel.items.empty
    if labelled := list(panel.raters.name[panel.raters.kind == "model-labelled"]):
        notes.append(
            f"{listed(labelled)}: a model wrote these labels. Agreement with them is not agreement with people."
        )
    if pooled and (twins := list(panel.raters.name[pd.Series(panel.judges).duplicated(keep=False)])):
        notes.append(
            f"Versions and repeats of one judge count as raters of their own here, which moves alpha: {listed(twins)}."
        )
    if missing := int((panel.asked & np.isnan(panel.given[:, :, 0])).sum()):
        notes.append(f"Left out: {counted(missing, 'rating')} with no verdict. Review lists the items.")
    if split := int((np.ptp(panel.given, axis=2) > 0).sum()) if len(panel.split) else 0:
        notes.append(f"In {counted(split, 'rating')} the verdict changed with the order shown. Each order counts half.")
    if panel.stale:
        notes.append(f"Left out: {counted(panel.stale, 'item')} whose question has since been edited or archived.")
    return (*notes, *_on_coverage(panel))


def _on_coverage(panel: Panel) -> list[str]:
    notes = []
    if len(panel.raters) > FEW_RATERS:
        names, picked = panel.raters.name, panel.raters.picked.to_numpy()
        if picked.any():
            notes.append(
                f"{listed(names[picked])} rated picked items. Figures with them do not hold for the whole set. {_GATE}"
            )
        if few := int((~picked & (panel.asked.sum(axis=0) < len(panel.items) / 2)).sum()):
            notes.append(
                f"{few:,} of the {len(names):,} raters rated under half of the items. Unless those were shared out "
                "at random, figures with one of them do not hold for the whole set."
            )
        return notes
    for name, picked, seen in zip(panel.raters.name, panel.raters.picked, panel.asked.sum(axis=0), strict=True):
        if picked:
            notes.append(f"{name} rated picked items. Figures with this rater do not hold for the whole set. {_GATE}")
        elif seen < len(panel.items) / 2:
            notes.append(
                f"{name} rated {seen:,} of {counted(len(panel.items), 'item')}. Unless those were drawn at "
                "random, figures with this rater do not hold for the whole set."
            )
    return notes


def _paired(table: Scores) -> NDArray[np.bool_]:
    return np.asarray((~np.isnan(table)).sum(axis=1) >= 2)
