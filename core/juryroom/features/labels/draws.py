"""Draw items for people to label, and record how each was chosen."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from juryroom.domain.records import Criterion, digest
from juryroom.errors import JuryroomError, counted
from juryroom.features.labels import sample as samples
from juryroom.features.labels import strata
from juryroom.features.labels.sample import CHOSEN, SPOT_CHECK, UNSORTED, VALIDATION, Sample
from juryroom.features.ratings.table import TooLargeError
from juryroom.frames import records
from juryroom.stats import successive
from juryroom.stats.arrays import Mask
from juryroom.stats.looks import LOOKS
from juryroom.store import draws, members
from juryroom.store.database import Database, Tables

BATCH = 50
MOST_AT_ONCE = 10_000
SPOT_CHECK_SIZE = 30

# Identical answers share these.
_PLACE = ["draw", "stratum", "rank"]


@dataclass(frozen=True)
class Drawn:
    """`added` items were drawn just now, `waiting` have no label yet, and `left` could still be drawn."""

    added: int
    waiting: int
    left: int

    def __str__(self) -> str:
        if not self.waiting:
            return "Every item has a label or a ruling, so there is nothing left to draw."
        return f"Drew {counted(self.added, 'item')}; {self.waiting:,} now wait for a label."


def draw(database: Database, set_name: str, criterion: str | None, count: int, seed: int | None) -> Drawn:
    """Tops up the items that wait for a label to `count`, so that pressing twice draws once."""
    if not isinstance(count, Integral) or not 1 <= count <= MOST_AT_ONCE:
        raise JuryroomError(f"Draw a whole number of items, from 1 to {MOST_AT_ONCE:,}.")
    if seed is not None and not (isinstance(seed, Integral) and 0 <= seed < 2**63):
        raise JuryroomError("The seed must be a whole number, 0 or more.")
    while True:
        [sample] = samples.load(database, set_name, criterion, single=True, stale=True)
        if drawn := _Drawing(sample, seed).store(database, count, VALIDATION):
            return drawn


def spot_check(database: Database, set_id: str, run_id: str, criteria: Sequence[Criterion]) -> None:
    """After a run, draw from the items that are new since people last labelled, unless some already wait."""
    with database.read() as tables:
        set_name, names = draws.set_with_people(tables, set_id), members.criterion_names(tables, set_id, criteria)
    if set_name is None:
        return
    for name in names:
        while True:
            try:
                [sample] = samples.load(database, set_name, name, single=True, stale=True)
            except TooLargeError:
                # The run itself went well, and the gate says why it has nothing to give.
                break
            due = len(sample.answered) and not len(waiting(sample)) and ((sample.places.draw < 0) & ~sample.stale).any()
            if not due or _Drawing(sample, None, run_id).store(database, SPOT_CHECK_SIZE, SPOT_CHECK):
                break


def waiting(sample: Sample) -> pd.DataFrame:
    return sample.picks[sample.picks.waiting]


def record(sample: Sample) -> pd.DataFrame:
    """Each drawn item, with all that its weight comes from."""
    picks = sample.picks[~sample.stale[sample.picks.row] | sample.picks.answered].reset_index(drop=True)
    places = sample.places.assign(
        question_id=sample.table.items.question_id,
        copies=sample.copies,
        stratum_items=sample.places.groupby(["draw", "stratum"]).draw.transform("size"),
        label=sample.in_words(*sample.verdicts[:2]),
        score=pd.array(sample.scores, dtype="Float64"),
        seen=sample.seen,
        skipped=sample.skipped,
        stale=sample.stale,
        weight=sample.design().weights,
    )
    rows = pd.concat([picks, places.drop(columns="draw").iloc[picks.row].reset_index(drop=True)], axis=1)
    about = sample.draws[["number", "seed", "run", "created"]].rename(columns={"number": "draw"})
    return pd.merge(rows, about, on="draw", how="left").drop(columns=["row", "answered", "stored"])


class _Drawing:
    """Puts the items that no draw holds yet into a new one, in a fixed random order, and picks from all the draws."""

    def __init__(self, sample: Sample, seed: int | None, run_id: str | None = None) -> None:
        same = sample.identical()
        self._sample, self._run_id, self._groups = sample, run_id, same.group
        blind = same.shared(np.where(sample.labelled & ~sample.seen, 0.0, np.nan))
        self._open = ~(sample.labelled | sample.skipped | sample.stale) & np.isnan(blind)
        self._seed = secrets.randbits(32) if seed is None else int(seed)
        self._stored = int(sample.draws.stored.sum()), int(sample.picks.stored.sum())
        self._items = sample.places.assign(item=sample.table.items["item"], picked=False)
        self._items.loc[sample.picks.row[sample.picks.row >= 0], "picked"] = True
        self._new: list[int] = []
        for unstored in (*sample.draws.number[~sample.draws.stored], -1):
            # An imported sample keeps its stale items, whose labels still count. They are never picked.
            rows = (sample.places.draw.to_numpy() == unstored) & (~sample.stale | (unstored > 0))
            self._add_draw(rows, imported=unstored > 0)

    def _add_draw(self, rows: Mask, *, imported: bool) -> None:
        if not rows.any():
            return
        number, sample = self._stored[0] + len(self._new) + 1, self._sample
        self._new.append(number)
        # An imported sample was drawn before any ruling, so none is set apart from it.
        names = np.where(sample.labelled & (not imported), CHOSEN, strata.names(sample.judges))
        if imported and set(names[rows & ~sample.stale]) - set(names[rows & sample.labelled & self._items.picked]):
            # Sorted into strata, it would leave one with no label, and lose the verdict that it gave.
            names[:] = UNSORTED
        # An imported sample was drawn among items, and goes on that way. Other draws are among distinct answers.
        groups = np.where(imported | (names == CHOSEN), -1 - np.arange(len(names)), self._groups)
        own = self._items.assign(group=groups, stratum=names)[rows].sort_values("item")
        own.loc[own.groupby("group").stratum.transform("nunique") > 1, "stratum"] = strata.DISPUTED
        answers = own.groupby("group", sort=False).agg(
            stratum=("stratum", "first"), copies=("item", "size"), picked=("picked", "any")
        )
        order = successive.order(answers.copies.to_numpy(), np.random.default_rng([self._seed, number]))
        shuffled = answers.iloc[order].sort_values("picked", ascending=False, kind="stable")
        self._items["stratum"] = self._items.stratum.astype(object)
        self._items.loc[own.index, "draw"] = number
        self._items.loc[own.index, "stratum"] = own.stratum
        self._items.loc[own.index, "rank"] = own.group.map(shuffled.groupby("stratum").cumcount() + 1)

    def _answers(self) -> pd.DataFrame:
        """One current item, chosen at random, for each distinct answer of each draw, with its number of `copies`."""
        items = self._items.assign(open=self._open)
        alike = items.groupby(_PLACE).picked
        items = items.assign(copies=alike.transform("size"), picked=alike.transform("any"))[~self._sample.stale]
        order = np.random.default_rng([self._seed, 0, self._stored[1], 1]).permutation(len(items))
        return items.sort_values("item").iloc[order].drop_duplicates(_PLACE).sort_values("rank", kind="stable")

    def _pick(self, count: int, purpose: str) -> pd.DataFrame:
        """An answer that got a label or a ruling since its draw is picked in its turn, and needs no work."""
        items = self._answers()
        items = items[items.draw == self._new[-1]] if purpose == SPOT_CHECK else items
        chosen, items = items[items.stratum == CHOSEN], items[items.stratum != CHOSEN]
        rows = list(chosen.index[chosen.open & ~chosen.picked][: max(count, 0)])
        count -= len(rows)
        grouped = items.assign(size=successive.sizes(items.copies.to_numpy())).groupby(["draw", "stratum"])
        groups = grouped.agg(answers=("item", "size"), picked=("picked", "sum"), size=("size", "sum")).reset_index()
        queues = [zip(own.index[~own.picked], own.open[~own.picked], strict=True) for _, own in grouped]
        for turn in strata.turns(groups):
            if count <= 0:
                break
            row, needs_label = next(queues[turn])
            rows.append(row)
            count -= needs_label
        self._items.loc[rows, "picked"] = True
        stratum, answer = (np.asarray(self._items.groupby(by, dropna=False).ngroup()) for by in (_PLACE[:2], _PLACE))
        chances = successive.item_chances(stratum, answer, self._items.picked.to_numpy())
        # Shuffled, so that an item's place says nothing of what the judges made of it.
        order = np.random.default_rng([self._seed, 0, self._stored[1]]).permutation(np.array(rows, dtype=int))
        chances = np.where(self._items.stratum == CHOSEN, 1, chances)
        return self._items.assign(purpose=purpose, probability=chances).loc[order]

    def store(self, database: Database, count: int, purpose: str) -> Drawn | None:
        """None if someone else drew in the meantime."""
        sample, before = self._sample, len(waiting(self._sample))
        picks = self._pick(count - before, purpose)
        added, answers = int(self._open[picks.index].sum()), self._answers()
        drawn = Drawn(added, before + added, int((answers.open & ~answers.picked).sum()))
        if picks.empty:
            return drawn
        with database.write() as tables:
            if draws.sizes(tables, sample.criterion_id) != self._stored:
                return None
            for number in self._new:
                self._store_draw(tables, number)
            new = pd.concat([sample.picks[~sample.picks.stored], picks])
            new = new.assign(draw_id=new.draw.map(self._id), item_id=new["item"])
            draws.add_picks(tables, sample.criterion_id, records(new[["draw_id", "item_id", "purpose", "probability"]]))
        return drawn

    def _id(self, number: int) -> str:
        return digest("draw", self._sample.criterion_id, int(number))

    def _store_draw(self, tables: Tables, number: int) -> None:
        sample, own = self._sample, self._items[self._items.draw == number]
        about = {"id": self._id(number), "criterion_id": sample.criterion_id, "number": number, "seed": self._seed}
        run_id = self._run_id if number == self._new[-1] else None
        about |= {"run_id": run_id, "rule": strata.RULE, "judges": list(sample.judges.raters.id), "looks": list(LOOKS)}
        own = own.assign(item_id=own["item"], question=sample.table.items.question_id)
        columns = {name: own[name].to_numpy().tolist() for name in ("item_id", "question", "rank", "stratum")}
        draws.add(tables, about, columns | {"verdicts": sample.judges.values[own.index].tolist()})
