"""People's labels on one criterion, with how each item came to be labelled. docs/methods.md gives the reasons."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
import pandas as pd

from juryroom import frames
from juryroom.domain.scales import MOST_ORDINAL_LEVELS, Scale, write_number
from juryroom.domain.scope import Scope
from juryroom.features.labels import blind, undrawn
from juryroom.features.ratings import identical
from juryroom.features.ratings import table as rating_table
from juryroom.features.ratings.identical import Identical
from juryroom.features.ratings.table import RatingTable
from juryroom.stats import packing, successive
from juryroom.stats.arrays import Floats, Ints, Mask
from juryroom.store import draws, labels, members, public, questions
from juryroom.store.database import Database

# The stratum of the items that were labelled or ruled before their draw. Each stands for itself alone.
CHOSEN = "items were settled before the draw"
UNSORTED = "items were sampled together"
IMPORTED, VALIDATION, SPOT_CHECK = "imported", "validation", "spot-check"

_NEGLIGIBLE = 0.02
_PICK_TYPES = {"item": object, "draw": int, "purpose": object, "probability": float, "row": int, "stored": bool}
_NO_PICKS = pd.DataFrame(columns=[*_PICK_TYPES]).astype(_PICK_TYPES).assign(answered=False, waiting=False)
_NO_DRAWS = pd.DataFrame({"number": 0, "run": None, "seed": 0, "created": None, "stored": False}, index=[])


@dataclass(frozen=True)
class Design:
    """`strata` numbers each item's stratum, or is -1 outside the population. `used` marks the labels that count.

    `unsampled` names the strata that have items and no label. A stale item is no `member` of the population, but its
    label may still count. `parts` is how much a label counts beside the others of its stratum: less if it is stale or
    was likelier to be picked. `chances` is each item's chance of a label that counts, or 0 if none stands for it.
    """

    strata: Ints
    used: Mask
    unsampled: tuple[str, ...]
    member: Mask
    parts: Floats
    chances: Floats

    @cached_property
    def weights(self) -> Floats:
        """How many items each used label stands for; 0 elsewhere."""
        codes, parts, weights = self.strata[self.used], self.parts[self.used], np.zeros(len(self.strata))
        weights[self.used] = parts * np.bincount(self.strata[self.member])[codes] / np.bincount(codes, parts)[codes]
        return weights


@dataclass(frozen=True)
class Sample:
    """The arrays, and the rows of `places`, follow the table's items.

    `labels` has a column for each of the table's people and a last one for the ruling. It keeps an item's blind
    labels if it has any, else its ruling, else the labels made with verdicts in view; `seen` marks the last two kinds.

    `places` gives each item's `draw` (-1 if none holds it), `stratum` and `rank`. Identical answers share a rank, and
    only one of them is picked. `picks` lists the items served, in order, with their `row` in the table (-1 if it lacks
    them) and whether they are `answered` or `waiting`. An imported sample is among the `draws` and the picks, but not
    `stored` as such until the next draw. `identical` finds the identical answers, once.

    No label stands for the items that are `out_of_reach`: a draw's private ones, while its labellers pass them over.
    """

    criterion_id: str
    table: RatingTable
    labels: Floats
    seen: Mask
    skipped: Mask
    archived: Mask
    places: pd.DataFrame
    picks: pd.DataFrame
    draws: pd.DataFrame
    identical: Callable[[], Identical]
    out_of_reach: Mask

    @cached_property
    def labelled(self) -> Mask:
        return np.asarray(~np.isnan(self.labels).all(axis=1))

    @cached_property
    def stale(self) -> Mask:
        return np.asarray(self.table.items.stale, dtype=bool)

    @cached_property
    def question_codes(self) -> Ints:
        return np.asarray(pd.factorize(self.table.items.question_id)[0])

    @cached_property
    def steps(self) -> Scale:
        """The scale on which kappa counts verdicts. A long numeric one is cut down to the part in use."""
        if (scale := self.table.criterion.scale).kind != "numeric":
            return scale
        given = np.concatenate([self.table.numbers, self.labels], axis=None)
        given = given[~np.isnan(given)]
        short = np.ptp(scale.bounds) < MOST_ORDINAL_LEVELS and not (given % 1).any()
        if short or not len(given) or not np.ptp(given):
            return scale
        return Scale("numeric", (write_number(float(given.min())), write_number(float(given.max()))))

    def in_words(self, rows: Ints, numbers: Floats) -> pd.Series:
        """Verdicts as shown on screen, by row. Several on one row are joined by "or"."""
        scale = self.table.criterion.scale
        words = {} if scale.kind == "numeric" else {scale.number(value): scale.label(value) for value in scale.values}
        said = pd.DataFrame({"row": rows, "word": [words.get(x) or f"{x:g}" for x in numbers]}).drop_duplicates()
        return said.groupby("row").word.agg(" or ".join).astype("string")

    @cached_property
    def judges(self) -> RatingTable:
        return self.table.of_raters(~self.table.people)

    @cached_property
    def verdicts(self) -> tuple[Ints, Floats, Floats]:
        """The people's joint verdicts, as an item's row, a verdict and its share of the item.

        That is the majority, or on a graded scale the median. A tie is shared out: dropping it would drop hard items.
        """
        rows = np.flatnonzero(self.labelled)
        given = np.sort(packing.packed(self.labels[rows]), axis=1)
        if self.table.criterion.scale.graded:
            count, place = (~np.isnan(given)).sum(axis=1, keepdims=True), np.arange(given.shape[1])
            wins = (place == (count - 1) // 2) | (place == count // 2)
        else:
            votes = packing.votes(given)
            wins = votes == votes.max(axis=1, keepdims=True)
        item, column = np.nonzero(wins)
        return rows[item], given[item, column], 1 / wins.sum(axis=1)[item]

    @cached_property
    def scores(self) -> Floats:
        """The people's score for each item, NaN without a label. On a graded scale it is their mean."""
        scores = np.full(len(self.labels), np.nan)
        if self.table.criterion.scale.graded:
            scores[self.labelled] = np.nanmean(self.labels[self.labelled], axis=1)
        else:
            rows, verdicts, shares = self.verdicts
            scores[self.labelled] = np.bincount(rows, verdicts * shares, len(scores))[self.labelled]
        return scores

    @cached_property
    def answered(self) -> pd.DataFrame:
        return self.picks[self.picks.answered]

    @cached_property
    def _chosen(self) -> Mask:
        return np.asarray(self.places.stratum == CHOSEN)

    @cached_property
    def _strata(self) -> tuple[Ints, list[str]]:
        grouped = self.places.groupby(["draw", "stratum"], sort=True, dropna=False)
        several = len(self.draws) > 1
        names = [f"{name}{f' in draw {draw}' * several}" for draw, name in grouped.size().index]
        return np.asarray(grouped.ngroup(), dtype=np.int64), names

    @cached_property
    def groups(self) -> Ints:
        """A number that the items of one stratum and rank share."""
        rank = self.places["rank"].to_numpy()
        shared = self._strata[0] * (rank.max(initial=0) + 1) + rank
        return np.asarray(pd.factorize(np.where(rank > 0, shared, -1 - np.arange(len(rank))))[0])

    @property
    def copies(self) -> Ints:
        """For each item, how many items of its draw are that same answer."""
        return np.bincount(self.groups)[self.groups]

    @cached_property
    def copy_picked(self) -> Mask:
        """The items that will never be picked, because an identical answer has been."""
        rows = self.picks.row[self.picks.row >= 0].to_numpy()
        found = np.isin(self.groups, self.groups[rows])
        found[rows] = False
        return found

    def in_draws_of(self, picks: pd.DataFrame) -> Mask:
        """The items of the draws that these picks come from."""
        return np.isin(self.places.draw.to_numpy(), np.unique(picks.draw.to_numpy()))

    def domain(self, column: int, rated: Mask) -> Mask:
        """The items for which the judge in this column is tested: those that it `rated`.

        One that was tried on labelled items alone is tested for all that those stand for.
        """
        asked = self.table.asked[:, column] & ~self.stale
        return np.asarray(rated | ((self.labelled | self.skipped)[asked].all() & ~asked))

    def design(
        self, picks: pd.DataFrame | None = None, within: Mask | None = None, labelled: Mask | None = None
    ) -> Design:
        """How these of the `answered` picks, by default all, stand for the items of their draws that are `within`.

        A label on an item that was not picked does not count, since someone chose it, unless its whole stratum has one.
        """
        picks = self.answered if picks is None else picks
        if picks.empty:
            nobody, zeros = np.zeros(len(self.seen), dtype=bool), np.zeros(len(self.seen))
            return Design(np.full(len(zeros), -1), nobody, (), nobody, zeros, zeros)
        labelled = self.labelled if labelled is None else labelled
        inside = self.in_draws_of(picks) & ~self.out_of_reach & (True if within is None else within)
        key = b"".join(np.asarray(part).tobytes() for part in (inside, labelled, picks.row))
        if key not in self._designs:
            self._designs[key] = self._design(picks, inside, labelled)
        return self._designs[key]

    @cached_property
    def _designs(self) -> dict[bytes, Design]:
        """Judges that rated the same items have the same design."""
        return {}

    def _design(self, picks: pd.DataFrame, inside: Mask, labelled: Mask) -> Design:
        codes, names = self._strata
        current, picked = ~self.stale, np.zeros(len(codes), dtype=bool)
        picked[picks.row[picks.row >= 0]] = True

        def count(rows: Mask) -> Floats:
            """For each item, how many of its stratum's are among these."""
            return np.bincount(codes, inside & rows, len(names))[codes].astype(float)

        whole, chosen = count(current & ~labelled) == 0, self._chosen
        used = inside & labelled & (picked | whole | chosen)
        chances = np.where(whole | chosen, 1, successive.item_chances(codes, self.groups, picked))
        # People fix or archive the questions that their labels showed to be faulty. Such a label still stands for the
        # similar items that nobody saw. Its weight falls to the extent that unlabelled questions went stale too, and is
        # 0 if another label showed the same fault, since the question would then have been fixed without it.
        parts, asked = current.astype(float), self.table.items.question_id
        for kind in (self.archived, self.stale & ~self.archived):
            if (kind & used).any():
                unseen = ~asked.isin(asked[self.labelled]).to_numpy()
                by_chance = count(kind & unseen) / np.maximum(count(unseen), 1) * count(used)
                driven = (1 - by_chance / np.maximum(count(kind & used), 1)).clip(0)
                parts[kind] = (driven * (1 - chances * self.copies).clip(0) * self._shown_by_no_other(used))[kind]
        used &= parts > 0
        # Within a stratum, a label counts by the inverse of its chance.
        rarity = np.divide(1, chances, out=np.zeros(len(codes)), where=chances > 0)
        total = np.bincount(codes, used * parts * rarity, len(names))[codes]
        rarity *= np.divide(np.bincount(codes, used * parts, len(names))[codes], total, out=0 * total, where=total > 0)
        parts = np.where(used, parts * rarity, parts).round(12)
        # A stratum of nothing but skips can never get a label. Only the kappa that takes skips as errors covers it.
        tiny = chosen & (count(self.labelled) == 0) & (count(current) <= _NEGLIGIBLE * inside.sum())
        inside = inside & (current | used) & ~((count(used) == 0) & (tiny | (count(current & ~self.skipped) == 0)))
        held, sampled = (np.bincount(codes[rows], minlength=len(names)) > 0 for rows in (inside, used))
        empty = np.flatnonzero(held & ~sampled)
        strata = np.where(inside, np.where(whole, len(names), codes), -1)
        member, among = inside & current, np.maximum(strata, 0)
        stands_for = rarity * np.bincount(among, member)[among]
        chances = np.divide(np.bincount(among, used * parts)[among], stands_for, out=0 * total, where=stands_for > 0)
        return Design(strata, used, tuple(names[code] for code in empty), member, parts, chances * member)

    def _shown_by_no_other(self, used: Mask) -> Mask:
        """For each item, whether the judges' verdict matches the label on every other used item of its question."""
        scale = self.table.criterion.scale
        near = np.abs(self.judges.joint_verdicts - self.scores) <= np.ptp(scale.bounds) / 4 * scale.graded
        showing = used & ~near
        return np.asarray(np.bincount(self.question_codes, showing)[self.question_codes] == showing)


def load(
    database: Database, set_name: str, criterion: str | None, *, single: bool = False, stale: bool = False
) -> list[Sample]:
    """A sample for each criterion that has this name or is in this rubric; with `single`, there must be exactly one.

    With `stale`, the table keeps the items whose question has changed since, and a design can weigh their labels.
    """
    found = rating_table.load(database, Scope(set_name, criterion), single=single, stale=stale)
    return [of_table(database, set_name, table) for table in found]


def of_table(database: Database, set_name: str, table: RatingTable) -> Sample:
    items, find = table.items["item"], cache(partial(identical.find, database, set_name, table))
    with questions.reading(database, set_name) as (tables, set_id):
        [id_] = (c.id for c in members.criteria(tables, set_id) if c.criterion.name == table.criterion.name)
        if not (table.people.any() or table.items.ruling.notna().any() or labels.begun(tables, id_)):
            none, scores = np.zeros(len(items), dtype=bool), np.full((len(items), 1), np.nan)
            places = pd.DataFrame({"draw": -1, "stratum": pd.Series(index=items.index, dtype="str"), "rank": -1})
            return Sample(id_, table, scores, none, none, none, places, _NO_PICKS, _NO_DRAWS, find, none)
        drawn, history = draws.of_criterion(tables, id_), labels.history(tables, id_)
        population, picks = draws.population(tables, id_), draws.picks(tables, id_)
        imported, overwritten = labels.imported(tables, set_id, id_), labels.overwritten(tables, id_)
        versions = questions.latest(tables, set_id) if table.items.stale.any() else {}
    archived = table.items.question_id.isin([key for key, last in versions.items() if last.archived]).to_numpy()
    scores, seen, skipped = blind.labels(table, history, overwritten)
    labelled = np.asarray(~np.isnan(scores).all(axis=1))
    picks = picks.assign(row=blind.rows_of(picks["item"], items), stored=True)
    if (lacking := np.isin(np.arange(len(items)), picks.row) & ~labelled & ~skipped).any() and (labelled & ~seen).any():
        # An answer that was labelled blind is not shown again when a copy of it is picked.
        scores[lacking] = blind.of_copies(scores, seen, find(), lacking)
        labelled[lacking] = ~np.isnan(scores[lacking]).all(axis=1)
    places = frames.beside(items, population).fillna({"draw": -1, "rank": -1})
    places = places.astype({"draw": int, "rank": int, "stratum": "str"})
    drawn, picks = _add_undrawn(table.items.assign(labelled=labelled), imported, places, drawn, picks)
    row = picks.row.to_numpy()
    # A label on an item that has since gone stale keeps its place, so that the planned looks do not move.
    answered = np.append(skipped | labelled, False)[row] | ((row < 0) & frames.within(picks["item"], history["item"]))
    picks = picks.assign(answered=answered, waiting=~answered & ~np.append(table.items.stale, True)[row])
    out_of_reach = _out_of_reach(database, id_, items, places, picks, seen)
    return Sample(id_, table, scores, seen, skipped, archived, places, picks, drawn, find, out_of_reach)


def _out_of_reach(
    database: Database, criterion_id: str, items: pd.Series, places: pd.DataFrame, picks: pd.DataFrame, seen: Mask
) -> Mask:
    """Picks are served in random order, so the first few are a fair sample. Guests and live rounds leave gaps in it."""
    served = picks[picks.purpose != IMPORTED]
    followed = np.logical_or.accumulate((served.answered.to_numpy() & ~np.append(seen, True)[served.row])[::-1])[::-1]
    passed_over = served[served.waiting & followed]
    if passed_over.empty:
        return np.zeros(len(items), dtype=bool)
    with database.read() as tables:
        private = frames.within(items, public.private_items(tables, criterion_id))
    with_gaps = passed_over.draw[private[passed_over.row]]
    return np.asarray(private & places.draw.isin(with_gaps) & (places.stratum != CHOSEN))


def _add_undrawn(
    items: pd.DataFrame, imported: pd.DataFrame, places: pd.DataFrame, drawn: pd.DataFrame, picks: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The draws and the picks, with the samples that no draw asked for.

    One that covers a whole draw joins its picks. One of undrawn items stands in as a further draw, in `places` too.
    """
    held_by, added = places.draw.to_numpy(copy=True), []
    further: list[int] = []
    imported_rows = blind.rows_of(imported["item"][imported.imported], items["item"])
    # Only imported labels can cover a whole draw.
    for draw in pd.unique(held_by[np.isin(held_by, [-1, *np.unique(held_by[imported_rows[imported_rows >= 0]])])]):
        own = items[held_by == draw]
        for given in undrawn.samples(own if draw < 0 else own.assign(labelled=False), imported):
            if draw < 0:
                further.append(len(drawn) + len(further) + 1)
                places.loc[given.index] = further[-1], UNSORTED, 0
            elif len(given) < len(own):
                continue
            rows = items.loc[given.index[given], ["item"]].assign(draw=places.draw, probability=given.mean())
            rows = rows.assign(row=rows.index, purpose=IMPORTED, stored=False)
            added.append(rows[~rows["item"].isin(picks["item"])])
    every = [drawn.assign(stored=True), pd.DataFrame({"number": further, "stored": False})]
    drawn = pd.concat(every, ignore_index=True).astype({"number": int, "stored": bool})
    return drawn, pd.concat([picks, *added], ignore_index=True).astype({"draw": int})
