"""A person's own verdicts, and the items that wait for them."""

import uuid
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from juryroom.defaults import RATERS_PER_ITEM
from juryroom.domain.records import Criterion, digest
from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.labels import blind
from juryroom.features.labels import sample as samples
from juryroom.features.labels.sample import IMPORTED
from juryroom.features.ratings.table import criterion_of, only
from juryroom.files.cells import to_cell
from juryroom.frames import records
from juryroom.store import guests, labels, live, members, people, points, questions, rounds, subjects
from juryroom.store.database import Database, Tables
from juryroom.store.labels import with_copies
from juryroom.store.members import StoredCriterion

LONGEST_NAME = 80

_RETRACTED = {"status": "retracted", "value": None, "justification": "", "revealed": False}


def clean_name(name: str) -> str:
    words = " ".join(str(to_cell(name)).split())
    if not fold(words) or len(words) > LONGEST_NAME or "," in words:
        raise JuryroomError(f"An annotator needs a name of up to {LONGEST_NAME} characters, without a comma.")
    return words


def shown_order(item: str, annotator: str) -> str:
    """AB or BA: the order in which this person is shown this pair. It is as good as random, and never changes."""
    return "BA" if int(digest(item, fold(annotator)), 16) % 2 else "AB"


def refuse_if_live(tables: Tables, scope: Scope, items: Iterable[str]) -> None:
    if live.sealed_and_revealed(tables, criterion_of(tables, scope).id)[0].intersection(items):
        raise JuryroomError("This item is in the live round. Label it there, or once the round has ended.")


def add(
    tables: Tables,
    scope: Scope,
    annotator: str,
    verdicts: Mapping[str, object],
    note: str,
    shuffled_for: str | None,
    how: Mapping[str, object],
) -> None:
    """`how` gives `seen`, `revealed` and the `submission`."""
    stored, rater_id, known = prepare(tables, scope, annotator, list(verdicts))
    pairwise = stored.criterion.scale.kind == "pairwise"
    current, retractions, rows = _current(tables, stored.id, rater_id) if pairwise else {}, [], []
    for item, verdict in verdicts.items():
        value = read_verdict(verdict, stored.criterion)
        order = "" if not pairwise else "AB" if shuffled_for is None else shown_order(item, shuffled_for)
        row = {"item_id": item, "shown_order": order, "status": "skipped" if value is None else "rated", **how}
        rows.append(row | {"seen": how["seen"] or item in known, "value": value, "justification": str(to_cell(note))})
        # A person has one label on a pair, whichever way round they saw it.
        if current.get(item, order) != order:
            retractions.append(rows[-1] | _RETRACTED | {"shown_order": order[::-1]})
    labels.add(tables, stored.id, rater_id, retractions + rows)


def read_verdict(verdict: object, criterion: Criterion) -> str | None:
    """The stored spelling. None is a skip."""
    value = None if verdict is None else criterion.scale.read(str(verdict))
    if value is None and verdict is not None:
        raise JuryroomError(f"{quoted(str(verdict))} is not on the scale of {criterion.name}: {criterion.scale}.")
    return value


def retract(database: Database, scope: Scope, annotator: str, item: str) -> None:
    with database.write() as tables:
        stored, rater_id, known = prepare(tables, scope, annotator, [item])
        if (order := _current(tables, stored.id, rater_id).get(item)) is None:
            raise JuryroomError(f"{annotator} has no label on item {item} to take back.")
        row = {"item_id": item, "shown_order": order, "seen": item in known, "submission": uuid.uuid4().hex}
        labels.add(tables, stored.id, rater_id, [row | _RETRACTED])


def change_note(database: Database, scope: Scope, annotator: str, item: str, note: str) -> None:
    """The verdict stays as blind as it was. One that waits for a live round's reveal goes on waiting."""
    note, name = str(to_cell(note)), fold(clean_name(annotator))
    with database.write() as tables:
        criterion_id = criterion_of(tables, scope).id
        for held in live.every(tables):
            waiting = held.criterion_id == criterion_id and held.item == item and item in held.sealed
            if waiting and (vote := live.verdict_of(tables, held, annotator)):
                live.put_verdict(tables, held, vote | {"note": note})
                return
        standing = _standing(labels.history(tables, criterion_id))
        standing = standing[standing["item"] == item]
        if not (own := [row for row in records(standing) if fold(row["annotator"]) == name]):
            raise JuryroomError(f"{annotator} has no label on item {item} to add a note to.")
        if note != own[0]["note"]:
            same = {key: own[0][key] for key in ("status", "value", "seen", "revealed")}
            row = {"item_id": item, "shown_order": own[0]["order"], "submission": uuid.uuid4().hex, **same}
            labels.add(tables, criterion_id, own[0]["rater_id"], [row | {"justification": note}])


def given(database: Database, scope: Scope, annotator: str | None) -> pd.DataFrame:
    with database.read() as tables:
        stored = criterion_of(tables, scope)
        standing = _standing(labels.history(tables, stored.id))
    own = standing if annotator is None else standing[standing.annotator.map(fold) == fold(annotator)]
    return own.drop(columns="rater_id").reset_index(drop=True)


def to_label(database: Database, scope: Scope, annotator: str) -> pd.DataFrame:
    """A person's queue: the items they have done, then those without a label, then those that need another."""
    [sample] = samples.load(database, scope.set_name, scope.criterion, single=True)
    with database.read() as tables:
        assigned = people.assignments(tables, sample.criterion_id)
        standing = _standing(labels.history(tables, sample.criterion_id))
        sealed, revealed = live.sealed_and_revealed(tables, sample.criterion_id)
    table, name = sample.table, fold(annotator)
    mine = assigned["item"][assigned.annotator.map(fold) == name]
    drawn = sample.picks[sample.picks.purpose != IMPORTED]
    queue = pd.concat([drawn[["item", "purpose"]], pd.DataFrame({"item": mine, "purpose": "assigned"})])
    queue = queue.drop_duplicates("item").assign(row=lambda q: blind.rows_of(q["item"], table.items["item"]))
    queue = queue[queue.row >= 0]
    own = table.people & (table.raters.name.map(fold) == name).to_numpy()
    rows = queue.row.to_numpy()
    rated = ~np.isnan(table.numbers[rows])
    done = queue["item"].isin(standing["item"][standing.annotator.map(fold) == name]) | (rated[:, own].sum(axis=1) > 0)
    queue = queue.assign(labels=rated[:, table.people].sum(axis=1), assigned=queue["item"].isin(mine), done=done)
    # A ruling stands in for a label where the person who made it could no longer give a blind one.
    free = ~queue["item"].isin(assigned["item"]) & (queue.labels < RATERS_PER_ITEM)
    free &= (queue.labels > 0) | ~sample.labelled[rows]
    # After a live round's reveal, a further opinion would not be blind.
    free &= ~(queue["item"].isin(revealed) & (queue.labels > 0))
    queue = queue[(queue.done | queue.assigned | free) & ~queue["item"].isin(sealed)]
    stage = np.select([queue.done, queue.assigned | (queue.labels == 0)], [0, 1], 2)
    return queue.iloc[np.argsort(stage, kind="stable")].drop(columns="row").reset_index(drop=True)


def _standing(history: pd.DataFrame) -> pd.DataFrame:
    """The labels and skips that have not been replaced or taken back."""
    latest = blind.latest(history)
    return latest[latest.status != "retracted"]


def _current(tables: Tables, criterion_id: str, rater_id: str) -> dict[str, str]:
    """The order shown, for each item that this person has labelled or skipped here."""
    standing = _standing(labels.history(tables, criterion_id))
    own = standing[standing.rater_id == rater_id]
    return dict(zip(own["item"], own.order, strict=True))


def prepare(tables: Tables, scope: Scope, annotator: str, items: list[str]) -> tuple[StoredCriterion, str, set[str]]:
    """The criterion, the person's id as a rater, and the items whose verdicts they have seen."""
    set_id, name = questions.find_set(tables, scope.set_name), clean_name(annotator)
    stored = only(members.criteria(tables, set_id), scope)
    criterion, pairs = stored.criterion, labels.are_pairs(tables, set_id, items) if items else {}
    if unknown := [quoted(item) for item in items if item not in pairs]:
        raise JuryroomError(f"{scope.set_name} has no item {listed(unknown)}. `juryroom to-label` lists the ids.")
    unfit = [item for item in items if pairs[item] != (criterion.scale.kind == "pairwise")]
    if unfit := unfit or of_other_kind(tables, stored, items):
        raise JuryroomError(f"{criterion.name} does not apply to item {listed(unfit)}. Choose another criterion.")
    for rater in members.every(tables, "raters", set_id):
        if fold(rater["name"]) == fold(name) and rater["kind"] != "human":
            raise JuryroomError(f"{rater['name']} is not a person in {scope.set_name}. Label under another name.")
    rater_id = members.named(tables, "raters", set_id, {name: {"kind": "human"}})[name]
    return stored, rater_id, known_to(tables, stored.id, rater_id, name)


def of_other_kind(tables: Tables, stored: StoredCriterion, items: list[str]) -> list[str]:
    """The items that are whole answers, if the criterion is a checklist, and otherwise those that are points."""
    if not items:
        return []
    own, is_checklist = (
        labels.are_points(tables, items),
        stored.criterion.each_point or points.are_rated(tables, stored.id),
    )
    return [item for item in items if (item in own) != is_checklist]


def known_to(tables: Tables, criterion_id: str, rater_id: str, name: str) -> set[str]:
    """The items whose verdicts this person may have seen, or those of a related one. Anyone may watch a live round."""
    watched = live.sealed_and_revealed(tables, criterion_id)[1]
    shown = labels.seen_by(tables, criterion_id, rater_id, name) | shown_to(tables, criterion_id, name) | watched
    return with_related(tables, shown) | labels.too_old_to_correct(tables, criterion_id, rater_id)


def with_related(tables: Tables, items: set[str]) -> set[str]:
    """With their copies, and their answers' other points, since a reason may speak of any point."""
    found = with_copies(tables, items)
    return found.union(*subjects.other_points(tables, list(found)).values())


def shown_to(tables: Tables, criterion_id: str, name: str) -> set[str]:
    """The items whose verdicts a page has shown this person, or whose key a calibration round shows them."""
    own = (held for held in rounds.of_criterion(tables, criterion_id) if fold(name) in map(fold, held["people"]))
    return guests.seen(tables, criterion_id, name) | {example["item"] for held in own for example in held["examples"]}
