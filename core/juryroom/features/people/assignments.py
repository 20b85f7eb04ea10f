"""Share items out among annotators, and count how many people have labelled each."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from numbers import Integral

import pandas as pd

from juryroom.defaults import RATERS_PER_ITEM
from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.labels.labels import known_to
from juryroom.features.labels.sample import IMPORTED
from juryroom.features.people import annotators
from juryroom.features.people.annotators import DONE, OPEN, SKIPPED
from juryroom.features.ratings.table import criterion_of
from juryroom.store import draws, guests, members, people, public
from juryroom.store.database import Database, Tables
from juryroom.store.members import StoredCriterion


@dataclass(frozen=True)
class Assigned:
    """`added` counts each person's new assignments. Of the `items`, `short` still have too few raters."""

    added: dict[str, int]
    items: int
    short: int
    warning: str | None

    def __str__(self) -> str:
        if not any(self.added.values()):
            return f"Nothing to add: these people already have their share of the {counted(self.items, 'item')}."
        shares = ", ".join(f"{name} {count:,}" for name, count in self.added.items())
        return f"Added {counted(sum(self.added.values()), 'assignment')} on {counted(self.items, 'item')}: {shares}."


@dataclass(frozen=True)
class Coverage:
    """`items` has each one's number of people's `labels`, and of `open` assignments.

    They are the items `drawn` or assigned or, while there are none, all the items.
    """

    items: pd.DataFrame
    drawn: bool

    @property
    def groups(self) -> dict[str, list[str]]:
        """The items with 0, 1, 2 and 3+ labels."""
        capped = self.items.labels.clip(upper=RATERS_PER_ITEM)
        return {
            f"{count}+" if count == RATERS_PER_ITEM else str(count): list(self.items["item"][capped == count])
            for count in range(RATERS_PER_ITEM + 1)
        }

    @property
    def warning(self) -> str | None:
        if not (short := int((self.items.labels < RATERS_PER_ITEM).sum())):
            return None
        left = int((self.items.labels + self.items.open < RATERS_PER_ITEM).sum())
        outlook = f"leave {left:,} short" if left else "will make up for that"
        return (
            f"{short:,} of {counted(len(self.items), 'item')} {'has' if short == 1 else 'have'} labels from fewer than "
            f"{RATERS_PER_ITEM} people." + (f" The open assignments {outlook}." if self.items.open.any() else "")
        )


def assign(
    database: Database, scope: Scope, names: Sequence[str], per_item: int, items: Sequence[str] | None
) -> Assigned:
    if not isinstance(per_item, Integral) or per_item < 1:
        raise JuryroomError("The raters per item must be a whole number, 1 or more.")
    with database.write() as tables:
        stored = criterion_of(tables, scope)
        team = {fold(name): name for name in annotators.available(tables, stored.set_id, names)}
        wanted, tasks = _wanted(tables, scope, stored, items), annotators.tasks_of(tables, stored.id)
        tasks = tasks[tasks["item"].isin(wanted)]
        raters: dict[str, list[str]] = {item: [] for item in wanted}
        barred = _not_blind(tables, stored, team)
        private = public.private_items(tables, stored.id).intersection(wanted)
        guest_names = guests.among(tables, team.values()) if private else set()
        for name in guest_names:
            barred[fold(name)] |= private
        for item, person, state in zip(tasks["item"], tasks.person, tasks.state, strict=True):
            barred[person].add(item)
            if state != SKIPPED:
                raters[item].append(person)
        added = _share(raters, list(team), barred, per_item)
        people.add_assignments(tables, stored.id, ((item, team[person]) for item, person in added))
    short, counts = {item for item, own in raters.items() if len(own) < per_item}, Counter(p for _, p in added)
    not_for_guests, warnings = short & private if guest_names else set(), []
    if others := len(short - not_for_guests):
        warnings.append(f"{counted(others, 'item')} will have fewer than {counted(per_item, 'rater')}. Add annotators.")
        if len(team) >= per_item:
            warnings.append("Nobody is given an item that they skipped, or whose verdicts they saw.")
    if not_for_guests:
        warnings.append(
            f"Guests cannot see private questions, so {counted(len(not_for_guests), 'private item')} will have fewer "
            f"than {counted(per_item, 'rater')}. Label those in Audit, as the host."
        )
    shares = {name: counts[person] for person, name in team.items()}
    return Assigned(shares, len(wanted), len(short), " ".join(warnings) or None)


def withdraw(database: Database, scope: Scope, name: str) -> int:
    with database.write() as tables:
        return annotators.release(tables, criterion_of(tables, scope).id, annotators.find(tables, name).name)


def coverage(database: Database, scope: Scope) -> Coverage:
    with database.read() as tables:
        stored = criterion_of(tables, scope)
        every, tasks = annotators.current_items(tables, stored), annotators.tasks_of(tables, stored.id)
        asked = every[every.isin(drawn_items(tables, stored.id)) | every.isin(tasks["item"][tasks.assigned])]
    items = pd.Index(asked if len(asked) else every, name="item")
    counts = {
        column: tasks["item"][tasks.state == state].value_counts().reindex(items, fill_value=0)
        for column, state in (("labels", DONE), ("open", OPEN))
    }
    return Coverage(pd.DataFrame(counts).reset_index(), drawn=bool(len(asked)))


def drawn_items(tables: Tables, criterion_id: str) -> list[str]:
    picks = draws.picks(tables, criterion_id)
    return list(picks["item"][picks.purpose != IMPORTED])


def _wanted(tables: Tables, scope: Scope, stored: StoredCriterion, items: Sequence[str] | None) -> list[str]:
    current = set(annotators.current_items(tables, stored))
    if items is None:
        if drawn := [item for item in drawn_items(tables, stored.id) if item in current]:
            return drawn
        raise JuryroomError("No item has been drawn for this criterion yet. Draw some first, or name the items.")
    given = annotators.distinct(items)
    if unknown := [quoted(str(item)) for item in given if item not in current]:
        raise JuryroomError(f"{scope.set_name} has no current item {listed(unknown)} that is rated on this criterion.")
    if not given:
        raise JuryroomError("There is no item to assign. Name at least one.")
    return given


def _not_blind(tables: Tables, stored: StoredCriterion, team: Mapping[str, str]) -> dict[str, set[str]]:
    """For each person, the items whose verdicts they have seen, or whose key a round shows them."""
    ids = {fold(rater["name"]): rater["id"] for rater in members.every(tables, "raters", stored.set_id)}
    return defaultdict(set, {p: known_to(tables, stored.id, ids.get(p, ""), team[p]) for p in team})


def _share(
    raters: dict[str, list[str]], team: list[str], barred: Mapping[str, set[str]], per_item: int
) -> list[tuple[str, str]]:
    """Fills up each item's `raters` with whoever has the fewest items, and then shares the fewest with the others."""
    load = Counter(person for own in raters.values() for person in own)
    met = Counter(pair for own in raters.values() for pair in permutations(own, 2))
    added = []
    for turn, (item, own) in enumerate(raters.items()):
        # The order moves on with each item, so that ties do not always fall to the same people.
        free = [p for p in team[turn % len(team) :] + team[: turn % len(team)] if item not in barred[p]]
        while free and len(own) < per_item:
            claims = [(load[p], sum(met[p, other] ** 2 for other in own)) for p in free]
            person = free.pop(claims.index(min(claims)))
            met.update(pair for other in own for pair in ((person, other), (other, person)))
            load[person] += 1
            own.append(person)
            added.append((item, person))
    return added
