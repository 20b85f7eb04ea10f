"""Which raters a view shows, if it has a row for each and there are too many to read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from juryroom.domain.scales import fold, folded
from juryroom.errors import JuryroomError
from juryroom.features.ratings.table import FEW_RATERS, RatingTable, raters_named
from juryroom.stats.arrays import Mask
from juryroom.store import members, questions
from juryroom.store.database import Database

SHOWN = 12


@dataclass(frozen=True)
class Subset:
    """The `notes` are empty if no rater was left out."""

    columns: list[int]
    notes: tuple[str, ...] = ()


def of(table: RatingTable, among: Mask | None = None, noun: str = "raters", flag: str = "--raters") -> Subset:
    """All the raters `among` these, if they are few. Otherwise judges and people each get half of the places."""
    columns = list(range(len(table.raters))) if among is None else np.flatnonzero(among).tolist()
    if len(columns) <= FEW_RATERS:
        return Subset(columns)
    counts, names = table.asked.sum(axis=0), table.raters.name.tolist()
    human, older = table.people, table.superseded
    ranked = sorted(columns, key=lambda c: (older[c], -c if older[c] else -counts[c], fold(names[c])))
    people, judges = ([c for c in ranked if human[c] == kind] for kind in (True, False))
    judges = judges[: max(SHOWN // 2, SHOWN - len(people))]
    note = (
        f"Shown one by one: {SHOWN} of the {len(columns):,} {noun}, those who rated most, and newer versions before "
        f"older. To see others, choose up to {FEW_RATERS} ({flag})."
    )
    return Subset(sorted(judges + people[: SHOWN - len(judges)]), (note,))


def named(table: RatingTable, names: Sequence[str] | None) -> Mask:
    """Which raters have these names. None is all of them."""
    if names is None:
        return np.ones(len(table.raters), dtype=bool)
    wanted = folded(names)
    return np.array([fold(name) in wanted for name in table.raters.name], dtype=bool)


def refuse_unknown(database: Database, set_name: str, names: Sequence[str] | None) -> None:
    if names is not None:
        with database.read() as tables:
            raters_named(members.every(tables, "raters", questions.find_set(tables, set_name)), names)


def refuse_many(table: RatingTable) -> None:
    """For a bare table, which has no place to say that it shows only some."""
    if len(table.raters) > FEW_RATERS:
        raise JuryroomError(
            f"{len(table.raters):,} raters are too many to score one by one. Choose up to {FEW_RATERS} (--raters)."
        )
