"""What each person has been shown, and what a guest may not be shown yet."""

from collections.abc import Iterable

from juryroom.defaults import RATERS_PER_ITEM
from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.features.labels.labels import clean_name, shown_to, with_related
from juryroom.features.people import annotators
from juryroom.features.people.annotators import DONE, OPEN
from juryroom.features.people.assignments import drawn_items
from juryroom.features.ratings.table import criterion_of
from juryroom.features.review.rulings import find_items
from juryroom.store import guests, live, ratings, rounds
from juryroom.store.database import Database, Tables


def record(database: Database, scope: Scope, annotator: str, items: Iterable[str]) -> None:
    name = clean_name(annotator)
    with database.write() as tables:
        stored = criterion_of(tables, scope)
        before = guests.seen(tables, stored.id, name)
        new = find_items(tables, scope.set_name, [item for item in annotators.distinct(items) if item not in before])
        guests.add_seen(tables, stored.set_id, stored.id, name, new)


def recorded(database: Database, scope: Scope, annotator: str) -> set[str]:
    with database.read() as tables:
        return with_related(tables, shown_to(tables, criterion_of(tables, scope).id, clean_name(annotator)))


def withheld(database: Database, scope: Scope, name: str | None) -> set[str]:
    """The items that are `awaited`, and those that would give them away."""
    with database.read() as tables:
        return with_related(tables, awaited(tables, criterion_of(tables, scope).id, name))


def awaited(tables: Tables, criterion_id: str, name: str | None) -> set[str]:
    """The items that wait for a live round's reveal, for this person's label, or for their score in a round."""
    sealed, revealed = live.sealed_and_revealed(tables, criterion_id)
    if name is None:
        return sealed
    return sealed | _still_to_label(tables, criterion_id, name, revealed) | _still_to_score(tables, criterion_id, name)


def _still_to_label(tables: Tables, criterion_id: str, name: str, revealed: set[str]) -> set[str]:
    """As in `labels.to_label`, but without loading every rating: a guest's pages ask at each key press."""
    tasks, drawn = annotators.tasks_of(tables, criterion_id, asked_for=True), drawn_items(tables, criterion_id)
    own, counts = tasks[tasks.person == fold(name)], tasks["item"][tasks.state == DONE].value_counts()
    labelled = set(counts.index)
    closed = {*own["item"], *tasks["item"][tasks.assigned], *counts.index[counts >= RATERS_PER_ITEM]}
    closed |= revealed & labelled
    if set(drawn) - labelled:
        closed |= set(ratings.rulings(tables, criterion_id)) - labelled
    return (set(drawn) - closed) | set(own["item"][own.state == OPEN])


def _still_to_score(tables: Tables, criterion_id: str, name: str) -> set[str]:
    """All the examples of each round that they take part in and have not finished."""
    found: set[str] = set()
    for round_ in rounds.of_criterion(tables, criterion_id):
        for person in (person for person in round_["people"] if fold(person) == fold(name)):
            scores = rounds.scores(tables, round_["id"])
            if {example["place"] for example in round_["examples"]} - set(scores.place[scores.annotator == person]):
                found |= {example["item"] for example in round_["examples"]}
    return found
