"""The statistics of agreement as a criterion's scale allows them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.domain.scales import MOST_ORDINAL_LEVELS
from juryroom.errors import JuryroomError, listed
from juryroom.features.ratings.table import RatingTable
from juryroom.stats import cohen_kappa, fleiss_kappa, gwet_ac1, krippendorff_alpha, raw_agreement
from juryroom.stats.alpha import LEVELS as LEVELS
from juryroom.stats.arrays import Floats, Ints, Mask
from juryroom.stats.categories import MOST_CATEGORIES
from juryroom.stats.categories import WEIGHTS as WEIGHTS
from juryroom.stats.categories import describe_weights as describe_weights
from juryroom.stats.packing import NARROW, packed

# Takes a table of items by raters, and a number for each item's question.
_Figure = Callable[[Floats, Ints], Estimate]
# The same, after the scale's values.
_OnScale = Callable[[list[float], Floats, Ints], Estimate]

_SKEWED = 0.8
_MOST_CROSSED = 40_000_000


@dataclass(frozen=True)
class Measures:
    """Each method takes a table of the items by some raters, with NaN where there is no verdict.

    The table may have the orders shown as a third axis, as `RatingTable.given` does.
    Each order is then an equal part of its item.
    """

    table: RatingTable
    level: str
    weights: str

    def described(self, figure: Estimate, items: Mask | Ints) -> Estimate:
        """A figure on these items that resampled the table's `units`, saying what those are."""
        clusters = self.table.clusters
        return clusters.described(figure, self.table.items.question_id.iloc[items]) if clusters.of_question else figure

    def _of(self, figure: _Figure, table: Floats, same_order: bool = False) -> Estimate:
        found = _over_orders(figure, table, self.table.units, same_order)
        return (
            self.described(found, _paired(np.atleast_3d(table)[:, :, 0])) if self.table.clusters.of_question else found
        )

    def counts(self, column: int) -> dict[str, object]:
        """A rater, with how many items it `rated` and on how many it gave `no_verdict`."""
        rated = ~np.isnan(self.table.given[:, column, 0])
        silent = self.table.asked[:, column] & ~rated
        return self.table.rater(column) | {"rated": int(rated.sum()), "no_verdict": int(silent.sum())}

    def alpha(self, table: Floats, *, same_order: bool = False) -> Estimate:
        return self._of(self._alpha, table, same_order)

    def alpha_with_each(self, verdicts: Floats, others: Floats) -> Estimate:
        """Alpha over the pairs that one rater's verdict makes with each of the others'. Both have the orders' axis."""
        return self._with_each(self._alpha, verdicts, others)

    def raw(self, table: Floats, *, same_order: bool = False) -> Estimate:
        return self._of(_raw, table, same_order)

    def raw_with_each(self, verdicts: Floats, others: Floats) -> Estimate:
        return self._with_each(_raw, verdicts, others)

    def _with_each(self, figure: _Figure, verdicts: Floats, others: Floats) -> Estimate:
        item, other = np.nonzero(~np.isnan(others[:, :, 0]) & ~np.isnan(verdicts[:, :1]))
        table = np.stack([verdicts[item], others[item, other]], axis=1)
        return self.described(
            replace(_over_orders(figure, table, self.table.units[item]), n=len(np.unique(item))), item
        )

    def share(self, made: Mask, possible: Mask) -> Estimate:
        """Of the items on which something is `possible`. Both have a column for each of the `crossed` tables."""
        # Agreement with a rater who always says yes is the plain share of the items.
        rows, copies = np.stack([made.ravel(), np.where(possible, 1, np.nan).ravel()]), made.shape[1]
        found = self.described(
            raw_agreement(rows, questions=np.repeat(self.table.units, copies)), possible.sum(axis=1) > 0
        )
        return replace(found, n=found.n // copies, method=found.method.replace("raw agreement", "share of items"))

    def kappa(self, table: Floats) -> Estimate:
        def figure(points: list[float], own: Floats, ids: Ints) -> Estimate:
            return cohen_kappa(own[:, 0], own[:, 1], scale=points, weights=self.weights, questions=ids)

        return self._on_categories("kappa", table, figure, MOST_CATEGORIES)

    def fleiss(self, table: Floats) -> Estimate:
        return self._on_categories("kappa", table, lambda _, own, ids: fleiss_kappa(own.T, questions=ids))

    def ac1(self, table: Floats) -> Estimate:
        return self._on_categories("AC1", table, lambda points, own, ids: gwet_ac1(own.T, scale=points, questions=ids))

    def ac1_if_skewed(self, table: Floats) -> Estimate | None:
        """Where one verdict dominates, kappa can be low although the raters seldom differ."""
        table = packed(table)
        given = table[_paired(np.atleast_3d(table)[:, :, 0])]
        counts = np.unique(given[~np.isnan(given)], return_counts=True)[1]
        return self.ac1(table) if len(counts) and counts.max() / counts.sum() > _SKEWED else None

    def categories(self, table: Floats, most: int = MOST_ORDINAL_LEVELS) -> list[float] | None:
        """The scale's values as scores, or None if it is numeric with over `most` whole ones, or `table` has fractions.

        Beyond a few values, a figure that counts only exact matches says little.
        """
        scale = self.table.criterion.scale
        if scale.kind != "numeric":
            return [scale.number(value) for value in scale.values]
        low, high = np.ceil(scale.bounds[0]), np.floor(scale.bounds[1])
        return None if high - low >= most or (table % 1 > 0).any() else list(np.arange(low, high + 1))

    def _alpha(self, table: Floats, questions: Ints) -> Estimate:
        try:
            return krippendorff_alpha(table.T, level=self.level, questions=questions)
        except ValueError as error:
            raise JuryroomError(f"Choose another level: {error}.") from error

    def _on_categories(self, name: str, table: Floats, figure: _OnScale, most: int = MOST_ORDINAL_LEVELS) -> Estimate:
        def on_rows(rows: Floats, questions: Ints) -> Estimate:
            paired = _paired(rows)
            own = np.where(paired[:, None], rows, np.nan)
            if (points := self.categories(own, most)) is not None:
                return figure(points, own, questions)
            reason = f"{name} needs whole-number scores on a short scale; use alpha"
            return Estimate(None, None, None, int(paired.sum()), reason, len(np.unique(questions[paired])))

        return self._of(on_rows, table)


def crossed(table: Floats, same_order: bool = False) -> Floats:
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


def _raw(table: Floats, questions: Ints) -> Estimate:
    return raw_agreement(table.T, questions=questions)


def _over_orders(figure: _Figure, table: Floats, questions: Ints, same_order: bool = False) -> Estimate:
    tables = crossed(packed(table), same_order)
    if len(tables) == 1:
        return figure(tables[0], questions)
    found = figure(np.concatenate(tables), np.tile(questions, len(tables)))
    return replace(found, n=found.n // len(tables))


def in_items(count: float) -> float:
    """A whole number, unless the orders of a pair are counted apart and leave a part of one."""
    return int(count) if count % 1 == 0 else float(count)


def measures(table: RatingTable, level: str | None = None, weights: str | None = None) -> Measures:
    """Alpha's `level` and kappa's `weights` follow the scale unless they are given."""
    scale = table.criterion.scale
    level = level or {"ordinal": "ordinal", "numeric": "interval"}.get(scale.kind, "nominal")
    weights = weights or ("quadratic" if scale.graded else "none")
    if level not in LEVELS or weights not in WEIGHTS:
        raise JuryroomError(f"The level must be one of {listed(LEVELS)}, and the weights one of {listed(WEIGHTS)}.")
    if scale.kind == "nominal" and (level, weights) != ("nominal", "none"):
        raise JuryroomError(
            f"The values of {table.criterion.name} have no order, so only the nominal level without weights "
            "applies. To give them one, import again with a scale such as --scale 'poor<fair<good'."
        )
    return Measures(table, level, weights)


def _paired(table: Floats) -> Mask:
    return np.asarray((~np.isnan(table)).sum(axis=1) >= 2)
