"""The verdicts on one criterion, as a table of items by raters. Every figure and the queue start here."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from juryroom.domain.records import ORIGINAL, Criterion, without_repeat
from juryroom.domain.scales import fold, folded
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.ratings import clusters as stored_clusters
from juryroom.features.ratings.clusters import Clusters
from juryroom.files.ratings import settled_rank
from juryroom.frames import places
from juryroom.stats.arrays import Floats, Ints, Mask
from juryroom.store import members, questions, runs
from juryroom.store import verdicts as stored_verdicts
from juryroom.store.database import Database, Tables
from juryroom.store.members import Member, StoredCriterion

# Up to this many, a view with a row for each rater shows them all.
FEW_RATERS = 50
# The tables are dense. A set with more than a few raters must keep within both of these.
MOST_RATERS, MOST_CELLS = 5_000, 20_000_000
NO_ITEMS = "No rated item is in view. Widen the filters, or choose another run."

_IS_A_RULING = " Beside people, their settled verdict is a ruling. To see it as a rater, leave them out of --raters."
_NOUNS = {"agents": "agent", "tags": "tag", "formality": "formality level"}


class TooLargeError(JuryroomError):
    """A table of these items by these raters would not fit in memory."""


@dataclass(frozen=True)
class RatingTable:
    """`values` holds the stored verdicts, None where there is none; `numbers` the same as scores, with NaN.

    `asked` is true wherever a rater was given the item, even if no verdict came of it. `stale` counts the
    items left out because their question has changed since. `split` has a row for each pair and rater whose two
    orders gave no single verdict: its `item`, `rater_id`, and the score in the order `AB` and in `BA`, or NaN.
    """

    criterion: Criterion
    items: pd.DataFrame
    raters: pd.DataFrame
    values: NDArray[np.object_]
    numbers: Floats
    asked: Mask
    stale: int
    split: pd.DataFrame
    clusters: Clusters = field(default_factory=Clusters)

    @cached_property
    def units(self) -> Ints:
        """For each item, a number for what an interval resamples: its question, conversation or template."""
        return self.clusters.units(self.items.question_id)

    @cached_property
    def is_checklist(self) -> bool:
        """An imported criterion is one if points were rated on it."""
        return self.criterion.each_point or bool((self.items.point != "").any())

    def of_items(self, keep: Mask) -> "RatingTable":
        items = self.items[keep].reset_index(drop=True)
        return replace(self, items=items, values=self.values[keep], numbers=self.numbers[keep], asked=self.asked[keep])

    def of_raters(self, keep: Mask | list[int]) -> "RatingTable":
        raters, values = self.raters.iloc[keep].reset_index(drop=True), self.values[:, keep]
        return replace(self, raters=raters, values=values, numbers=self.numbers[:, keep], asked=self.asked[:, keep])

    def rater(self, column: int) -> dict[str, object]:
        """The columns that name a rater in a table of results."""
        return {"rater": self.raters.name[column], "kind": self.raters.kind[column]}

    def column(self, rater: str) -> int:
        """Where a rater's verdicts lie in the tables."""
        names = [fold(name) for name in self.raters.name]
        if fold(rater) not in names:
            ruling = "" if settled_rank(rater) is None or not self.people.any() else _IS_A_RULING
            there = listed(self.raters.name) or "none"
            raise JuryroomError(f"{quoted(rater)} is not among the raters of these items: {there}.{ruling}")
        return names.index(fold(rater))

    @property
    def people(self) -> Mask:
        """Which raters are people. Labels that a model wrote never are."""
        return np.asarray(self.raters.kind == "human", dtype=bool)

    @cached_property
    def judges(self) -> Ints:
        """A number for each rater, which the versions and repeats of one judge share."""
        return np.asarray(pd.factorize(self.raters.key.map(without_repeat))[0])

    @cached_property
    def superseded(self) -> Mask:
        """Which raters are a version of a judge, or its repeat, that has a newer one here."""
        versions = self.raters.name.map(without_repeat)
        first = versions.drop_duplicates()
        newest = first[~pd.Series(self.judges)[first.index].duplicated(keep="last")]
        return np.asarray(~versions.isin(newest), dtype=bool)

    @property
    def tested(self) -> Mask:
        """Which raters are held against people: each version of each judge and rule, without its repeats."""
        first = self.raters.name == self.raters.name.map(without_repeat)
        return np.asarray(self.raters.kind.isin(["judge", "rule"]) & first, dtype=bool)

    @cached_property
    def orders(self) -> Floats:
        """Items by raters by orders shown. A pair has two, which are equal unless it is `split`; an answer has one."""
        if self.criterion.scale.kind != "pairwise":
            return self.numbers[:, :, None]
        both = np.stack([self.numbers, self.numbers], axis=2)
        row, column = places(self.split["item"], self.items["item"]), places(self.split.rater_id, self.raters.id)
        known = (row >= 0) & (column >= 0)
        both[row[known], column[known]] = self.split[["AB", "BA"]].to_numpy(dtype=float)[known]
        return _read_only(both)

    @cached_property
    def given(self) -> Floats:
        """As `orders`, where a pair's only verdict stands for both. There is one order unless some pair is `split`."""
        return either_order(self.orders) if len(self.split) else self.numbers[:, :, None]

    @property
    def disputed(self) -> Mask:
        """Which items two raters differ on, or one gave no verdict on."""
        lowest, highest = (end.reduce(self.numbers, axis=1, initial=np.nan) for end in (np.fmin, np.fmax))
        return np.asarray((lowest < highest) | (self.asked & np.isnan(self.numbers)).any(axis=1))

    @property
    def rulings(self) -> Floats:
        """Each item's ruling as a score, NaN where it has none."""
        scores, ruled = np.full(len(self.items), np.nan), self.items.ruling.notna().to_numpy()
        scores[ruled] = list(map(self.criterion.scale.number, self.items.ruling[ruled]))
        return scores

    @cached_property
    def weights(self) -> Floats:
        """Items by raters: how much each verdict counts towards the item's score.

        A judge has one vote. It goes to the newest version that gave a verdict, split evenly among its repeats.
        """
        rated = ~np.isnan(self.numbers)
        rated &= self.people | ~(rated & self.people).any(axis=1, keepdims=True)
        judges: dict[str, dict[str, list[int]]] = {}
        for column, (key, name) in enumerate(zip(self.raters.key, self.raters.name, strict=True)):
            judges.setdefault(without_repeat(key), {}).setdefault(without_repeat(name), []).append(column)
        weights = np.zeros_like(rated, dtype=float)
        for versions in judges.values():
            voted = np.zeros((len(rated), 1), dtype=bool)
            for repeats in reversed(versions.values()):
                own = rated[:, repeats] & ~voted
                weights[:, repeats] = own / np.maximum(own.sum(axis=1, keepdims=True), 1)
                voted |= own.any(axis=1, keepdims=True)
        return _read_only(weights)

    @cached_property
    def joint_verdicts(self) -> Floats:
        """Several verdicts give their mean on a graded scale, and otherwise the one with most votes."""
        weights = self.weights
        scale = self.criterion.scale
        if scale.graded:
            total = weights.sum(axis=1)
            summed = (weights * np.nan_to_num(self.numbers)).sum(axis=1)
            return _read_only(np.divide(summed, total, out=np.full(len(total), np.nan), where=total > 0))
        points = np.array([scale.number(value) for value in scale.values])
        counts = np.stack([(weights * (self.numbers == point)).sum(axis=1) for point in points], axis=1).round(9)
        alone = (counts == counts.max(axis=1, keepdims=True)).sum(axis=1) == 1
        return _read_only(np.where(alone, points[counts.argmax(axis=1)], np.nan))


def either_order(orders: Floats) -> Floats:
    """The orders run along the last axis. One that has no verdict takes the other's."""
    return np.where(np.isnan(orders), orders[..., ::-1], orders)


def _read_only(array: Floats) -> Floats:
    """Several figures share it, so none may change it."""
    array.flags.writeable = False
    return array


def choose(stored: Sequence[StoredCriterion], name: str | None) -> list[StoredCriterion]:
    """The criterion with this name, the criteria of the rubric with this name, or all but the failure modes."""
    if name is None:
        return [c for c in stored if not c.criterion.is_failure_mode]
    chosen = [c for c in stored if fold(c.criterion.name) == fold(name)]
    chosen = chosen or [c for c in stored if c.criterion.rubric and fold(c.criterion.rubric) == fold(name)]
    if not chosen:
        there = listed(c.criterion.name for c in stored) or "none"
        raise JuryroomError(f"The set has no criterion {quoted(name)}. It has: {there}.")
    return chosen


def only(stored: Sequence[StoredCriterion], scope: Scope) -> StoredCriterion:
    chosen = choose(stored, scope.criterion)
    if not chosen:
        raise JuryroomError(f"{scope.set_name} has no ratings yet. Run agents and judges on it, or import ratings.")
    if len(chosen) > 1:
        raise JuryroomError(f"Choose one criterion with --criterion: {listed(c.criterion.name for c in chosen)}.")
    return chosen[0]


def criterion_of(tables: Tables, scope: Scope) -> StoredCriterion:
    return only(members.criteria(tables, questions.find_set(tables, scope.set_name)), scope)


def raters_named(raters: Sequence[Member], names: Sequence[str]) -> list[Member]:
    known, wanted = [rater["name"] for rater in raters], folded(names)
    if lacking := wanted - folded(known):
        unknown = [quoted(name) for name in ([names] if isinstance(names, str) else names) if fold(name) in lacking]
        raise JuryroomError(f"The set has no rater {listed(unknown)}. It has: {listed(known)}.")
    return [rater for rater in raters if fold(rater["name"]) in wanted]


def filters(database: Database, set_name: str) -> dict[str, list[str]]:
    """The names that each filter takes. Physics and physics are one tag, under its first spelling."""
    with questions.reading(database, set_name) as (tables, set_id):
        found = stored_verdicts.facets(tables, set_id)
        levels = [ORIGINAL, *(level.name for level in questions.levels(tables, set_id))]
    return {
        "agents": found["agents"],
        "tags": sorted({fold(tag): tag for tag in reversed(found["tags"])}.values(), key=fold),
        "formality": [level for level in dict.fromkeys(levels + found["formality"]) if level in found["formality"]],
    }


def load(
    database: Database, scope: Scope, *, single: bool = False, texts: bool = False, stale: bool = False
) -> list[RatingTable]:
    """A table for each criterion in scope; with `single`, there must be exactly one. `stale` keeps such items too."""
    with questions.reading(database, scope.set_name) as (tables, set_id):
        stored = members.criteria(tables, set_id)
        chosen = [only(stored, scope)] if single else choose(stored, scope.criterion)
        run = None if scope.run is None else runs.numbered(tables, scope.run)
        if run and run["set_id"] != set_id:
            raise JuryroomError(f"Run {scope.run} belongs to another set than {scope.set_name}.")
        raters = members.every(tables, "raters", set_id)
        wanted = _spellings(tables, set_id, scope)
        read = [stored_verdicts.rated(tables, set_id, c.id, run["id"] if run else None, texts=texts) for c in chosen]
        split = [stored_verdicts.split(tables, c.id, c.criterion.scale) for c in chosen]
        clusters = stored_clusters.of_set(tables, set_id)
    if scope.raters is not None:
        raters = raters_named(raters, scope.raters)
    elif run:
        raters = [r for r in raters if r["spec"] is None or json.loads(r["spec"]) in run["plan"]["judges"]]
    frame = pd.DataFrame(raters, columns=["id", "key", "name", "kind"])
    found = []
    for one, (items, verdicts), halves in zip(chosen, read, split, strict=True):
        # Among many raters, those who rated only other criteria must take no room.
        crowded = scope.raters is None and len(frame) > FEW_RATERS
        own = frame[frame.id.isin(verdicts.rater_id.cat.categories)].reset_index(drop=True) if crowded else frame
        # A run is shown as it was, whatever has been edited since.
        table = _table(one.criterion, _filtered(items, wanted), verdicts, own, halves, keep_stale=stale or bool(run))
        table = _with_settled_as_rulings(replace(table, clusters=clusters))
        present = np.asarray(table.asked.any(axis=0))
        found.append(table if scope.raters is not None or present.all() else table.of_raters(present))
    return found


def _with_settled_as_rulings(table: RatingTable) -> RatingTable:
    """A column of the people's settled verdicts is the ruling on each item that one of them rated, unless it has one.

    On the other items it is all that is known of the people, and stays as their label.
    """
    people, names = np.flatnonzero(table.people).tolist(), table.raters.name
    ranked = sorted((rank, fold(names[at]), at) for at in people if (rank := settled_rank(names[at])) is not None)
    settled = [column for *_, column in ranked]
    if not settled or len(people) == 1:
        return table
    covered = ~np.isnan(table.numbers[:, sorted({*people} - {*settled})]).all(axis=1)
    rulings, unruled = table.items.ruling.to_numpy(dtype=object, copy=True), table.items.ruling.isna().to_numpy()
    unruled, keep = unruled & covered, np.ones(len(table.raters), dtype=bool)
    for column in settled:
        said = ~np.isnan(table.numbers[:, column])
        rulings[unruled & said] = table.values[unruled & said, column]
        emptied = (table.asked[:, column] & covered).any()
        table.values[covered, column], table.numbers[covered, column] = None, np.nan
        table.asked[covered, column] = False
        keep[column] = not emptied or table.asked[:, column].any()
        unruled, covered = unruled & ~said, covered | said
    items = table.items.assign(ruling=pa.array(rulings, from_pandas=True).to_pandas())
    split = table.split[~table.split.rater_id.isin(table.raters.id[settled])]
    return replace(table, items=items, split=split).of_raters(keep)


def _spellings(tables: Tables, set_id: str, scope: Scope) -> dict[str, list[str]]:
    """For each filter in use, the stored names that it lets through."""
    given = {facet: names for facet in _NOUNS if (names := getattr(scope, facet)) is not None}
    known = stored_verdicts.facets(tables, set_id) if given else {}
    spellings = {}
    for facet, names in given.items():
        asked = {fold(name): name for name in ([names] if isinstance(names, str) else names)}
        spellings[facet] = [name for name in known[facet] if fold(name) in asked]
        if unknown := [quoted(asked[key]) for key in sorted(asked.keys() - map(fold, spellings[facet]))]:
            there = listed(known[facet]) or "none"
            raise JuryroomError(f"No item of the set has the {_NOUNS[facet]} {listed(unknown)}. There are: {there}.")
    return spellings


def _filtered(items: pd.DataFrame, wanted: dict[str, list[str]]) -> pd.DataFrame:
    if "agents" in wanted:
        items = items[items.agent.isin(wanted["agents"]) | items.other_agent.isin(wanted["agents"])]
    if "formality" in wanted:
        items = items[items.formality.isin(wanted["formality"])]
    if "tags" in wanted:
        tags = items.tags.explode()
        items = items[items.index.isin(tags.index[tags.isin(wanted["tags"])])]
    return items


def _table(
    criterion: Criterion,
    every_item: pd.DataFrame,
    verdicts: pd.DataFrame,
    raters: pd.DataFrame,
    split: pd.DataFrame,
    *,
    keep_stale: bool,
) -> RatingTable:
    items = every_item[~every_item.stale] if every_item.stale.any() and not keep_stale else every_item
    if len(raters) > FEW_RATERS and (len(raters) > MOST_RATERS or len(raters) * len(items) > MOST_CELLS):
        raise TooLargeError(
            f"{criterion.name} has {len(items):,} items by {len(raters):,} raters. Juryroom takes {MOST_RATERS:,} "
            f"raters, and items times raters up to {MOST_CELLS:,}. Choose fewer with --raters, delete those that "
            "you no longer need, or split the set."
        )
    row = items.index.get_indexer(pd.Index(verdicts.place))
    column = places(verdicts.rater_id.cat.categories, raters.id)[verdicts.rater_id.cat.codes]
    inside = (row >= 0) & (column >= 0) & verdicts.asked.to_numpy()
    cells, distinct = (row[inside], column[inside]), verdicts.value.cat.categories

    # By columns, because NumPy is slow to sum along short rows.
    table = np.full((len(items), len(raters)), -1, order="F")
    table[cells] = verdicts.value.cat.codes.to_numpy()[inside]
    asked = np.zeros_like(table, dtype=bool)
    asked[cells] = True
    values = np.array([*distinct, None], dtype=object)[table]
    numbers = np.array([*map(criterion.scale.number, distinct), np.nan])[table]
    raters = raters.assign(picked=np.isin(np.arange(len(raters)), column[inside & verdicts.picked.to_numpy()]))
    stale = len(every_item) - len(items)
    return RatingTable(criterion, items.reset_index(drop=True), raters, values, numbers, asked, stale, split)
