"""Named annotators, whom all sets share, and how much each has done."""

from collections.abc import Iterable, Sequence

import pandas as pd

from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.labels.labels import clean_name
from juryroom.features.ratings.table import choose
from juryroom.files.cells import to_cell
from juryroom.frames import within
from juryroom.store import members, people, questions, saved, verdicts
from juryroom.store.database import Database, Tables
from juryroom.store.members import StoredCriterion
from juryroom.store.people import Annotator

DONE, SKIPPED, OPEN = "done", "skipped", "open"

_LONGEST_DETAIL = 200


def distinct(names: Iterable[str]) -> list[str]:
    """Each once, in order. A single text counts as one name or id, and not as its letters."""
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def save(database: Database, name: str, field: str | None, experience: str | None) -> str:
    name, given = clean_name(name), {"field": field, "experience": experience}
    details = {key: " ".join(str(to_cell(text)).split()) for key, text in given.items() if text is not None}
    if long := [key for key, text in details.items() if len(text) > _LONGEST_DETAIL]:
        raise JuryroomError(f"Give the {' and '.join(long)} in at most {_LONGEST_DETAIL} characters.")
    with database.write() as tables:
        return put(tables, name, **details)


def put(tables: Tables, name: str, **details: str) -> str:
    """Returns the name as stored. A detail that is not given stays as it is."""
    stored = _everyone(tables).get(fold(name))
    judges = [rater for rater, human in people.raters(tables) if not human]
    judges += [model.name for model in saved.every(tables) if model.role == "judge"]
    if stored is None and fold(name) in map(fold, judges):
        raise JuryroomError(f"{name} is the name of a judge. Give the annotator another.")
    old = stored or Annotator(name)
    new = Annotator(old.name, details.get("field", old.field), details.get("experience", old.experience))
    if new not in people.annotators(tables):
        people.add_annotator(tables, new)
    return new.name


def archive(database: Database, name: str) -> None:
    """Their open assignments go too, or nobody else would be given those items."""
    with database.write() as tables:
        people.add_annotator(tables, find(tables, name)._replace(archived=True))
        for criterion_id in people.assigned_criteria(tables):
            release(tables, criterion_id, name)


def listing(database: Database, set_name: str | None, criterion: str | None, *, archived: bool) -> pd.DataFrame:
    with database.read() as tables:
        labellers, parts = [], []
        if set_name is not None:
            set_id = questions.find_set(tables, set_name)
            labellers = [rater["name"] for rater in members.every(tables, "raters", set_id) if rater["kind"] == "human"]
            for stored in choose(members.criteria(tables, set_id), criterion):
                if len(tasks := tasks_of(tables, stored.id)):
                    parts.append(tasks[within(tasks["item"], current_items(tables, stored))])
        rows = [one for one in _saved_and(tables, labellers).values() if one.archived == archived]
    frame = pd.DataFrame(rows, columns=Annotator._fields).drop(columns="archived")
    if set_name is None:
        return frame
    tasks = pd.concat(parts) if parts else pd.DataFrame(columns=["person", "state", "assigned"])
    kinds = {"assigned": tasks.assigned.astype(bool)} | {state: tasks.state == state for state in (OPEN, DONE, SKIPPED)}
    counts = {kind: tasks.person[own].value_counts() for kind, own in kinds.items()}
    return frame.assign(**{kind: [int(own.get(fold(name), 0)) for name in frame.name] for kind, own in counts.items()})


def find(tables: Tables, name: str) -> Annotator:
    everyone = _everyone(tables)
    if (row := everyone.get(fold(clean_name(name)))) is None:
        names = listed(row.name for row in everyone.values() if not row.archived) or "none"
        raise JuryroomError(f"There is no annotator {quoted(name)}. Add them first. There are: {names}.")
    return row


def available(tables: Tables, set_id: str, names: Sequence[str]) -> list[str]:
    """The stored spellings of people who may be given work in this set, each once."""
    rows = [find(tables, name) for name in distinct(names)]
    if not rows:
        raise JuryroomError("Choose at least one annotator.")
    judges = {fold(rater["name"]) for rater in members.every(tables, "raters", set_id) if rater["kind"] != "human"}
    for row in rows:
        if row.archived:
            raise JuryroomError(f"{row.name} is archived. Save them again to bring them back.")
        if fold(row.name) in judges:
            raise JuryroomError(f"{row.name} is not a person in this set. Choose another annotator.")
    return list(dict.fromkeys(row.name for row in rows))


def tasks_of(tables: Tables, criterion_id: str, *, asked_for: bool = False) -> pd.DataFrame:
    """A row for each item that a `person` (a folded name) has answered or is `assigned`, with its `state`.

    `asked_for` keeps to the drawn and assigned items, which is quick however many labels were imported.
    """
    answered = people.answered(tables, criterion_id, asked_for=asked_for)
    assigned = people.assignments(tables, criterion_id)
    answered = answered.assign(state=answered.rated.map({True: DONE, False: SKIPPED})).drop(columns="rated")
    both = pd.concat([answered.assign(assigned=False), assigned.assign(state=OPEN, assigned=True)], ignore_index=True)
    both["person"] = both.annotator.map({name: fold(name) for name in both.annotator.unique()})
    both["assigned"] = both.groupby(["item", "person"]).assigned.transform("any").astype(bool)
    return both.drop_duplicates(["item", "person"])


def release(tables: Tables, criterion_id: str, name: str) -> int:
    """Withdraws a person's open assignments, and counts them."""
    tasks = tasks_of(tables, criterion_id)
    own = tasks[(tasks.person == fold(name)) & (tasks.state == OPEN)]
    people.add_assignments(tables, criterion_id, zip(own["item"], own.annotator, strict=True), withdrawn=True)
    return len(own)


def current_items(tables: Tables, stored: StoredCriterion) -> pd.Series:
    items, _ = verdicts.rated(tables, stored.set_id, stored.id)
    return items["item"][~items.stale].reset_index(drop=True)


def _everyone(tables: Tables) -> dict[str, Annotator]:
    """With the people who have labels in any set."""
    return _saved_and(tables, (name for name, human in people.raters(tables) if human))


def _saved_and(tables: Tables, others: Iterable[str]) -> dict[str, Annotator]:
    """The saved annotators and these other people, by folded name."""
    known = {fold(one.name): one for one in people.annotators(tables)}
    for name in others:
        known.setdefault(fold(name), Annotator(name))
    return known
