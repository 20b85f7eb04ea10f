"""A live round: everyone labels the same item blind, and the host reveals people and judges together.

A verdict becomes a label only when its item is revealed or left. Until then no figure, queue or export can show it.
"""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from numbers import Integral

from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.labels import draws, labels
from juryroom.features.labels import sample as samples
from juryroom.features.people import annotators
from juryroom.features.ratings.table import criterion_of
from juryroom.features.review import rulings
from juryroom.features.review.rulings import Case
from juryroom.files.cells import to_cell
from juryroom.store import live, people
from juryroom.store.database import Database, Tables
from juryroom.store.live import Stored
from juryroom.store.public import Public

MOST_ITEMS = 100

# Everyone looks at one screen, so a pair is shuffled once for all.
_ROOM = "the room"


@dataclass(frozen=True)
class LiveRound:
    """`item` is the one at `place`, counted from 1, and None once the round has ended. `shown` have been revealed.

    Until the reveal, `case` has no ratings, ruling or agents. It is None if the question has since been made private.
    `answered` names those who have given a verdict or skipped. `swapped` says that the studio shows a pair B first.
    """

    id: str
    set_name: str
    criterion: str
    items: tuple[str, ...]
    shown: tuple[str, ...]
    place: int
    item: str | None
    revealed: bool
    answered: tuple[str, ...]
    case: Case | None
    swapped: bool


@dataclass(frozen=True)
class Vote:
    """A person's verdict on a round's current item. `value` is None for a skip, and names a pair's stored answers."""

    item: str
    value: str | None
    note: str


def start(database: Database, scope: Scope, count: int, items: Sequence[str] | None) -> None:
    given = None if items is None else annotators.distinct(items)
    if not isinstance(count, Integral) or not 1 <= (count if given is None else len(given)) <= MOST_ITEMS:
        raise JuryroomError(f"A live round has a whole number of items, from 1 to {MOST_ITEMS}.")
    with Public(database).read() as tables:
        _refuse_another(tables)
        stored = criterion_of(tables, scope)
        public = set(annotators.current_items(tables, stored))
    if unfit := [quoted(str(item)) for item in given or () if item not in public]:
        raise JuryroomError(
            f"A live round takes current items that are rated and not private. These are not: {listed(unfit)}."
        )
    chosen = given or _next_drawn(database, scope, count, public)
    with database.write() as tables:
        _refuse_another(tables)
        live.put(tables, Stored(stored.set_id, secrets.token_hex(8), stored.id, chosen, []))


def view(database: Database) -> LiveRound | None:
    with database.read() as tables:
        if not (every := live.every(tables)):
            return None
        round_ = every[-1]
        scope = Scope(*live.names(tables, round_))
        answered = [one["annotator"] for one in live.verdicts(tables, round_)]
    case, revealed = None, round_.item in round_.revealed
    if round_.item is not None:
        with suppress(JuryroomError):
            [case] = rulings.cases(Public(database), scope, [round_.item])
    # The room has yet to label another point of this answer, and must not know whose it is.
    if case and set(case.other_points) & set(round_.items[round_.place + 1 :]):
        case = case.without_agents()
    return LiveRound(
        id=round_.id,
        set_name=scope.set_name,
        criterion=str(scope.criterion),
        items=tuple(round_.items),
        shown=tuple(round_.revealed),
        place=min(round_.place + 1, len(round_.items)),
        item=round_.item,
        revealed=revealed,
        answered=tuple(answered),
        case=case if revealed or case is None else case.blind(),
        swapped=case is not None and len(case.answers) == 2 and labels.shown_order(case.item, _ROOM) == "BA",
    )


def label(
    database: Database,
    annotator: str,
    item: str,
    verdict: object,
    *,
    note: str = "",
    seen: bool = False,
    shuffled: bool = False,
) -> None:
    with _writing_at(database, item) as (tables, round_, scope):
        if item in round_.revealed:
            raise JuryroomError("The verdicts were revealed before yours came, so it was not stored.")
        stored, note = labels.prepare(tables, scope, annotator, [item])[0], str(to_cell(note))
        name, value = labels.clean_name(annotator), labels.read_verdict(verdict, stored.criterion)
        said = live.Verdict(annotator=name, value=value, note=note, seen=bool(seen), shuffled=bool(shuffled))
        live.put_verdict(tables, round_, said)


def vote_of(database: Database, annotator: str) -> Vote | None:
    with database.read() as tables:
        if (round_ := _under_way(tables)) is None or (said := live.verdict_of(tables, round_, annotator)) is None:
            return None
        item, scope = str(round_.item), Scope(*live.names(tables, round_))
    if item in round_.revealed:
        # It is a label by now, and its note may have changed since.
        own = labels.given(database, scope, annotator)
        said["note"] = next(iter(own.note[own["item"] == item]), said["note"])
    return Vote(item, said["value"], said["note"])


def reveal(database: Database, item: str) -> None:
    with _writing_at(database, item) as (tables, round_, scope):
        if item in round_.revealed:
            return
        if not live.verdicts(tables, round_):
            raise JuryroomError("Nobody has answered yet, and after the reveal nobody could do so blind.")
        _store_labels(tables, round_, scope, revealed=True)
        live.put(tables, replace(round_, revealed=[*round_.revealed, item]))


def move_on(database: Database, item: str | None) -> None:
    """From this item to the next, or with None to the end."""
    with _writing_at(database, item) as (tables, round_, scope):
        if round_.item not in round_.revealed:
            _store_labels(tables, round_, scope, revealed=False)
        live.put(tables, replace(round_, place=len(round_.items) if item is None else round_.place + 1))


@contextmanager
def _writing_at(database: Database, item: str | None) -> Iterator[tuple[Tables, Stored, Scope]]:
    """Naming the item keeps a late or double click from reaching the next one."""
    with database.write() as tables:
        if (round_ := _under_way(tables)) is None:
            raise JuryroomError("No live round is under way.")
        if item not in (None, round_.item):
            raise JuryroomError("The live round is at another item, so that did not count.")
        yield tables, round_, Scope(*live.names(tables, round_))


def _under_way(tables: Tables) -> Stored | None:
    return next((round_ for round_ in live.every(tables) if round_.item is not None), None)


def _refuse_another(tables: Tables) -> None:
    if round_ := _under_way(tables):
        raise JuryroomError(f"A live round on {live.names(tables, round_)[0]} is under way. End it first.")


def _store_labels(tables: Tables, round_: Stored, scope: Scope, *, revealed: bool) -> None:
    for number, one in enumerate(live.verdicts(tables, round_)):
        how = {"seen": one["seen"], "revealed": revealed, "submission": f"{round_.id} {round_.place} {number}"}
        verdict = {str(round_.item): one["value"]}
        labels.add(tables, scope, one["annotator"], verdict, one["note"], _ROOM if one["shuffled"] else None, how)


def _next_drawn(database: Database, scope: Scope, count: int, public: set[str]) -> list[str]:
    """The next drawn items, after drawing more if too few wait. Assigned items are left to their annotators."""
    while True:
        [sample] = samples.load(database, scope.set_name, scope.criterion, single=True)
        with database.read() as tables:
            assigned = people.assignments(tables, sample.criterion_id)["item"]
        unlabelled = sample.table.items["item"][~(sample.labelled | sample.skipped)]
        if not (free := public.intersection(unlabelled).difference(assigned)):
            raise JuryroomError(
                "Every item has a label or a ruling, or is assigned or private. Name the items instead."
            )
        waiting = draws.waiting(sample)["item"]
        chosen = [item for item in waiting if item in free][:count]
        lacking = min(count, len(free)) - len(chosen)
        if not lacking or not draws.draw(database, scope.set_name, scope.criterion, len(waiting) + lacking, None).added:
            return chosen
