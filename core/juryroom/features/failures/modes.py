"""A set's failure modes: their names, what they mean, and the answers that are tagged with them."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import pandas as pd

from juryroom.domain.records import FAILURE_QUESTION, LONGEST_NAME, Criterion
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.people.annotators import distinct
from juryroom.files.cells import to_cell
from juryroom.store import members, notes, questions, statements
from juryroom.store.database import Database, Tables
from juryroom.store.members import StoredCriterion

LONGEST_DESCRIPTION = 4_000


@dataclass(frozen=True)
class Mode:
    """It is `proposed` until someone edits, tags or judges it. A `private` name came from private questions alone."""

    name: str
    description: str = ""
    proposed: bool = False
    private: bool = False
    answers: tuple[str, ...] = ()
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:16])

    @property
    def meaning(self) -> str:
        return self.description or self.name

    @property
    def question(self) -> str:
        """What judges and labellers are asked. Their verdicts count for the mode only while this stays the same."""
        return FAILURE_QUESTION + self.meaning

    def criterion(self, name: str) -> Criterion:
        return Criterion.of_failure_mode(name, self.meaning)

    def judged_on(self, stored: Sequence[StoredCriterion]) -> StoredCriterion | None:
        own = (one for one in stored if one.criterion.is_failure_mode and one.criterion.description == self.question)
        return next(own, None)


def of_set(tables: Tables, set_id: str) -> list[Mode]:
    """Oldest first."""
    tags = notes.tags(tables, set_id)
    return [Mode(**one, answers=tuple(tags.get(id_, ())), id=id_) for id_, one in notes.modes(tables, set_id).items()]


def named(every: Sequence[Mode], name: str) -> Mode:
    for mode in every:
        if fold(mode.name) == fold(str(name)):
            return mode
    there = listed(quoted(mode.name) for mode in every) or "none yet"
    raise JuryroomError(f"The set has no failure mode {quoted(str(name))}. It has: {there}.")


def put(tables: Tables, set_id: str, mode: Mode) -> None:
    """Without its tags."""
    value = {name: getattr(mode, name) for name in ("name", "description", "proposed", "private")}
    statements.state(tables, set_id, notes.MODE, mode.id, value)


def add(tables: Tables, set_id: str, mode: Mode) -> Mode:
    """Under its name or, if that is taken, with a number after it."""
    taken = {fold(one["name"]) for one in notes.modes(tables, set_id).values()}
    names = (mode.name if n == 1 else f"{mode.name[: LONGEST_NAME - 5]} ({n})" for n in count(1))
    mode = replace(mode, name=next(name for name in names if fold(name) not in taken))
    put(tables, set_id, mode)
    notes.put_tags(tables, set_id, mode.id, mode.answers)
    return mode


def keep(tables: Tables, set_id: str, mode: Mode) -> None:
    """From now on, proposing again leaves it alone."""
    if mode.proposed:
        put(tables, set_id, replace(mode, proposed=False))


def drop(tables: Tables, set_id: str, mode: Mode) -> None:
    statements.state(tables, set_id, notes.MODE, mode.id, None)
    notes.put_tags(tables, set_id, mode.id, mode.answers, tagged=False)


def answers_named(tables: Tables, set_id: str, ids: Iterable[str]) -> list[str]:
    found = {id_: notes.answer_named(tables, set_id, str(id_)) for id_ in distinct(ids)}
    if unknown := [quoted(str(id_)) for id_, answer in found.items() if answer is None]:
        raise JuryroomError(f"The set has no answer {listed(unknown)}. `juryroom failures` lists the ids.")
    return list(dict.fromkeys(filter(None, found.values())))


def overview(database: Database, set_name: str) -> pd.DataFrame:
    with questions.reading(database, set_name) as (tables, set_id):
        every, stored = of_set(tables, set_id), members.criteria(tables, set_id)
        earlier = [Mode(**state, id=id_) for id_, state in notes.mode_history(tables, set_id)]
    last_judged, rows = {one.id: one.meaning for one in earlier if one.judged_on(stored)}, []
    for mode in every:
        judged = mode.judged_on(stored)
        measure = (judged.criterion.name, "") if judged else ("", last_judged.get(mode.id, ""))
        rows.append((mode.name, mode.description, mode.proposed, len(mode.answers), [*mode.answers], *measure, mode.id))
    columns = ["name", "description", "proposed", "tagged", "answers", "criterion", "judged_as", "id"]
    return pd.DataFrame(rows, columns=columns)


def clean(name: str) -> str:
    words = " ".join(str(to_cell(name)).split())
    if not fold(words) or len(words) > LONGEST_NAME:
        raise JuryroomError(f"A failure mode needs a name of 1 to {LONGEST_NAME} characters.")
    return words


def save(database: Database, set_name: str, name: str, description: str | None, rename: str | None) -> str:
    with questions.editing(database, set_name) as (tables, set_id):
        every = of_set(tables, set_id)
        exists = rename is not None or any(fold(one.name) == fold(str(name)) for one in every)
        mode = named(every, name) if exists else Mode(clean(name))
        if rename is not None and (new := clean(rename)) != mode.name:
            if any(fold(one.name) == fold(new) and one.id != mode.id for one in every):
                raise JuryroomError(f"There is already a failure mode {quoted(new)}. Merge the two instead.")
            mode = replace(mode, name=new, private=False)
        if description is not None:
            mode = replace(mode, description=_clean_description(description))
        put(tables, set_id, replace(mode, proposed=False))
    return mode.name


def _clean_description(description: str) -> str:
    if len(words := str(to_cell(description)).strip()) > LONGEST_DESCRIPTION:
        raise JuryroomError(f"A failure mode's description has at most {LONGEST_DESCRIPTION:,} characters.")
    return words


def tag(database: Database, set_name: str, ids: Iterable[str], name: str, *, tagged: bool) -> None:
    with questions.editing(database, set_name) as (tables, set_id):
        mode = named(of_set(tables, set_id), name)
        notes.put_tags(tables, set_id, mode.id, answers_named(tables, set_id, ids), tagged=tagged)
        keep(tables, set_id, mode)


def merge(database: Database, set_name: str, name: str, into: str) -> None:
    """The mode that stays now means either, so a judge of the narrower meaning no longer counts for it."""
    with questions.editing(database, set_name) as (tables, set_id):
        every = of_set(tables, set_id)
        if (gone := named(every, name)) is (kept := named(every, into)):
            raise JuryroomError("Name two different failure modes to merge.")
        either = _clean_description(f"{kept.meaning.rstrip('.')}. Or: {gone.meaning}")
        put(tables, set_id, replace(kept, description=either, proposed=False, private=kept.private or gone.private))
        notes.put_tags(tables, set_id, kept.id, gone.answers)
        drop(tables, set_id, gone)


def split(database: Database, set_name: str, name: str, new: Mode) -> str:
    """Move the answers of `new` out of the mode. Its meaning stays, and so does its rate."""
    with questions.editing(database, set_name) as (tables, set_id):
        mode, moving = named(of_set(tables, set_id), name), answers_named(tables, set_id, new.answers)
        if not moving or not set(moving) < set(mode.answers):
            raise JuryroomError(f"Name some of the answers that are tagged {quoted(mode.name)}, but not all of them.")
        notes.put_tags(tables, set_id, mode.id, moving, tagged=False)
        keep(tables, set_id, mode)
        return add(tables, set_id, replace(new, answers=tuple(moving))).name


def delete(database: Database, set_name: str, name: str) -> None:
    with questions.editing(database, set_name) as (tables, set_id):
        drop(tables, set_id, named(of_set(tables, set_id), name))
