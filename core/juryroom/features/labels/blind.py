"""Which of people's verdicts count as their labels: the blind ones, wherever there are any."""

import numpy as np
import pandas as pd

from juryroom import frames
from juryroom.features.ratings.identical import Identical
from juryroom.features.ratings.table import RatingTable
from juryroom.stats.arrays import Floats, Ints, Mask


def labels(table: RatingTable, history: pd.DataFrame, overwritten: pd.DataFrame) -> tuple[Floats, Mask, Mask]:
    """A sample's `labels`, `seen` and `skipped`."""
    people, items = table.people, table.items["item"]
    blind, rater_ids = table.numbers[:, people], table.raters.id[people]
    in_view = np.full(blind.shape, np.nan)

    def located(verdicts: pd.DataFrame) -> pd.DataFrame:
        return verdicts.assign(row=rows_of(verdicts["item"], items), column=frames.places(verdicts.rater_id, rater_ids))

    history = located(history)
    swayed = history[history.seen & (history.row >= 0) & (history.column >= 0)]
    cells = swayed.row.to_numpy(), swayed.column.to_numpy()
    in_view[cells], blind[cells] = blind[cells], np.nan
    # What a person said before seeing the verdicts stands, whatever they said or took back afterwards.
    for said in (located(overwritten), latest(history[~history.seen])):
        for row, column, value in zip(said.row, said.column, said.value, strict=True):
            if row >= 0 and column >= 0:
                blind[row, column] = np.nan if pd.isna(value) else table.criterion.scale.number(value)

    unblind = np.isnan(blind).all(axis=1)
    ruling = np.where(unblind, table.rulings, np.nan)
    scores = np.column_stack([np.where((unblind & np.isnan(ruling))[:, None], in_view, blind), ruling])
    labelled, last = ~np.isnan(scores).all(axis=1), latest(history)
    skipped = np.isin(np.arange(len(items)), last.row[last.status == "skipped"])
    return scores, labelled & unblind, skipped & ~labelled


def latest(history: pd.DataFrame) -> pd.DataFrame:
    """Each person's last entry on each item."""
    return history.drop_duplicates(["item", "rater_id"], keep="last")


def of_copies(table: Floats, seen: Mask, same: Identical, wanted: Mask) -> Floats:
    """For the `wanted` items, each person's blind label on their copies. None if the person's labels differ."""
    means = np.column_stack([same.shared(np.where(seen, np.nan, column))[wanted] for column in table.T])
    return np.where(np.isin(means, np.unique(table[~np.isnan(table)])), means, np.nan)


def rows_of(few: pd.Series, items: pd.Series) -> Ints:
    """Where a few items lie among all, or -1. As `frames.places`, without making a hash table of every item."""
    if few.empty:
        return np.zeros(0, dtype=np.int64)
    named = np.flatnonzero(frames.within(items, few))
    return np.asarray(np.append(named, -1)[frames.places(few, items.iloc[named])])
