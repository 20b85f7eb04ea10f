"""People's labels on one criterion, with how each item came to be labelled. docs/methods.md gives the reasons."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from juryroom.analysis import panel as panels
from juryroom.analysis.panel import Panel, Scope
from juryroom.store import draws, labels, members, questions
from juryroom.store.database import Database

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# The stratum of the items that were labelled or ruled before their draw. Each stands for itself alone.
CHOSEN = "labelled beforehand"
IMPORTED, VALIDATION, SPOT_CHECK = "imported", "validation", "spot-check"

# Imported labels on this share of the items count as complete without the user's word.
_NEARLY_ALL = 0.95


@dataclass(frozen=True)
class Design:
    """`strata` numbers each item's stratum, or is -1 outside the population. `used` marks the labels that count.

    `unsampled` names the strata that have items and no label.
    """

    strata: NDArray[np.int64]
    used: Mask
    unsampled: tuple[str, ...]

    @cached_property
    def weights(self) -> Floats:
        """How many items each used label stands for; 0 elsewhere."""
        codes, weights = self.strata[self.used], np.zeros(len(self.strata))
        weights[self.used] = np.bincount(self.strata[self.strata >= 0])[codes] / np.bincount(codes)[codes]
        return weights


@dataclass(frozen=True)
class Sample:
    """The arrays, and the rows of `places`, follow the panel's items.

    `labels` has a column for each of the panel's people and a last one for the ruling. It keeps an item's blind
    labels if it has any, else its ruling, else the labels made with verdicts in view; `seen` marks the last two kinds.

    `places` gives each item's `draw` (-1 if none holds it), `stratum` and `rank`. `picks` lists the items served, in
    order, with their `row` in the panel (-1 once stale) and whether they are `answered`. Until the first draw, a
    random sample that was imported stands in as draw 0.
    """

    criterion_id: str
    panel: Panel
    labels: Floats
    seen: Mask
    skipped: Mask
    places: pd.DataFrame
    picks: pd.DataFrame
    draws: pd.DataFrame

    @cached_property
    def labelled(self) -> Mask:
        return np.asarray(~np.isnan(self.labels).all(axis=1))

    @cached_property
    def judges(self) -> Panel:
        return self.panel.of_raters(~self.panel.people)

    @cached_property
    def verdicts(self) -> tuple[NDArray[np.int64], Floats, Floats]:
        """The people's joint verdicts, as an item's row, a verdict and its share of the item.

        That is the majority, or on a graded scale the median. A tie is shared out: dropping it would drop hard items.
        """
        rows = np.flatnonzero(self.labelled)
        given = np.sort(self.labels[rows], axis=1)
        if self.panel.criterion.scale.graded:
            count, place = (~np.isnan(given)).sum(axis=1, keepdims=True), np.arange(given.shape[1])
            wins = (place == (count - 1) // 2) | (place == count // 2)
        else:
            votes = np.column_stack([(given == one[:, None]).sum(axis=1) for one in given.T])
            wins = votes == votes.max(axis=1, keepdims=True)
        item, column = np.nonzero(wins)
        return rows[item], given[item, column], 1 / wins.sum(axis=1)[item]

    @cached_property
    def scores(self) -> Floats:
        """The people's score for each item, NaN without a label. On a graded scale it is their mean."""
        scores = np.full(len(self.labels), np.nan)
        if self.panel.criterion.scale.graded:
            scores[self.labelled] = np.nanmean(self.labels[self.labelled], axis=1)
        else:
            rows, verdicts, shares = self.verdicts
            scores[self.labelled] = np.bincount(rows, verdicts * shares, len(scores))[self.labelled]
        return scores

    @property
    def answered(self) -> pd.DataFrame:
        return self.picks[self.picks.answered]

    @cached_property
    def _strata(self) -> tuple[NDArray[np.int64], list[str]]:
        grouped = self.places.groupby(["draw", "stratum"], sort=True, dropna=False)
        several = len(self.draws) > 1
        names = [f"{name}{f' in draw {draw}' * several}" for draw, name in grouped.size().index]
        return grouped.ngroup().to_numpy(dtype=np.int64), names

    def design(
        self, picks: pd.DataFrame | None = None, within: Mask | None = None, labelled: Mask | None = None
    ) -> Design:
        """How these of the `answered` picks, by default all, stand for the items of their draws that are `within`.

        A label on an item that was not picked does not count, since someone chose it, unless its whole stratum has one.
        """
        picks = self.answered if picks is None else picks
        labelled = self.labelled if labelled is None else labelled
        codes, names = self._strata
        inside = self.places.draw.isin(picks.draw.unique()).to_numpy() & (True if within is None else within)
        picked = np.zeros(len(codes), dtype=bool)
        picked[picks.row[picks.row >= 0]] = True
        whole = (np.bincount(codes, inside & ~labelled, len(names)) == 0)[codes]
        used = inside & labelled & (picked | whole | (self.places.stratum == CHOSEN).to_numpy())
        empty = np.setdiff1d(codes[inside], codes[used])
        strata = np.where(inside, np.where(whole, len(names), codes), -1)
        return Design(strata, used, tuple(names[code] for code in empty))


def load(database: Database, set_name: str, criterion: str | None, *, single: bool = False) -> list[Sample]:
    """A sample for each criterion that has this name or is in this rubric; with `single`, there must be exactly one."""
    samples = []
    for panel in panels.load(database, Scope(set_name, criterion), single=single):
        with database.read() as tables:
            set_id = questions.find_set(tables, set_name)
            [id_] = (c.id for c in members.criteria(tables, set_id) if c.criterion.name == panel.criterion.name)
            drawn, given = draws.of_criterion(tables, id_), labels.history(tables, id_)
            stored = (draws.population(tables, id_), draws.picks(tables, id_)) if len(drawn) else None
            elsewhere = None if stored else labels.imported(tables, set_id, id_)
        items = pd.Index(panel.items["item"], dtype="str")
        table, seen, skipped = _labels(panel, items, given)
        labelled = np.asarray(~np.isnan(table).all(axis=1))
        population, picks = stored or _imported(panel, labelled, *elsewhere or ())
        places = population.set_index("item").reindex(items).reset_index(drop=True)
        places = places.fillna({"draw": -1, "rank": -1}).astype({"draw": int, "rank": int})
        row = items.get_indexer(picks["item"])
        # A label on an item that has since gone stale keeps its place, so that the planned looks do not move.
        done = np.append(skipped | labelled, False)[row]
        picks = picks.assign(row=row, answered=done | ((row < 0) & picks["item"].isin(given["item"])))
        samples.append(Sample(id_, panel, table, seen, skipped, places, picks, drawn))
    return samples


def _labels(panel: Panel, items: pd.Index, history: pd.DataFrame) -> tuple[Floats, Mask, Mask]:
    people = panel.of_raters(panel.people)
    blind, in_view = people.numbers.copy(), np.full(people.numbers.shape, np.nan)

    def cells(rows: pd.DataFrame) -> tuple[tuple[NDArray[np.intp], NDArray[np.intp]], pd.DataFrame]:
        row, column = (
            items.get_indexer(rows["item"]),
            pd.Index(people.raters.id, dtype="str").get_indexer(rows.rater_id),
        )
        known = (row >= 0) & (column >= 0)
        return (row[known], column[known]), rows[known]

    swayed, _ = cells(history[history.seen])
    in_view[swayed], blind[swayed] = blind[swayed], np.nan
    # What a person said before seeing the verdicts stands, whatever they said or took back afterwards.
    before, rows = cells(history[~history.seen].drop_duplicates(["item", "rater_id"], keep="last"))
    blind[before] = rows.value.map(panel.criterion.scale.number, na_action="ignore").astype(float)

    unblind = np.isnan(blind).all(axis=1)
    ruling = np.where(unblind, panel.rulings, np.nan)
    table = np.column_stack([np.where((unblind & np.isnan(ruling))[:, None], in_view, blind), ruling])
    labelled = ~np.isnan(table).all(axis=1)
    latest = history.drop_duplicates(["item", "rater_id"], keep="last")
    asked = items.isin(latest["item"][latest.status == "skipped"]) | people.asked.any(axis=1)
    return table, labelled & unblind, asked & ~labelled


def _imported(panel: Panel, labelled: Mask, rated: pd.DataFrame, later: set[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The population and the picks of labels that came in a file. They stand only for the agents that they touch.

    Labels on every item are complete, however they came about.
    """
    items = panel.items[labelled.all() | ~panel.items["item"].isin(later)]
    given = labelled.all() | items["item"].isin(rated["item"])
    if not given.any() or given.mean() < _NEARLY_ALL:
        given = items["item"].isin(rated["item"][rated.vouched])
    agents = pd.concat([items.agent[given], items.other_agent[given].dropna()]).unique()
    frame = items[items.agent.isin(agents) & (items.other_agent.isna() | items.other_agent.isin(agents))]
    population = frame[["item"]].assign(draw=0, stratum="all items", rank=0)
    return population, items[["item"]][given].assign(
        draw=0, purpose=IMPORTED, probability=given.sum() / (len(frame) or 1)
    )
