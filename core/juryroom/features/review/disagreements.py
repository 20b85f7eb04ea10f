"""The items that need a person, in the order of the chosen queue."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.labels import draws
from juryroom.features.labels import sample as samples
from juryroom.features.labels.labels import read_verdict, with_related
from juryroom.features.people import annotators
from juryroom.features.ratings import identical
from juryroom.features.ratings import table as rating_table
from juryroom.features.ratings.table import RatingTable, criterion_of
from juryroom.features.review import queues, seen
from juryroom.features.review.queues import LIKELIEST_WRONG, QUEUES, CannotRankError, Evidence
from juryroom.frames import places, within
from juryroom.stats.arrays import Floats, Mask
from juryroom.store import draws as stored_draws
from juryroom.store import members, people, ratings
from juryroom.store import questions as stored_questions
from juryroom.store.database import Database

COLUMNS = [
    "item", "criterion", "disagreement", "no_verdict", "question_id", "question", "formality",
    "agent", "answer", "other_agent", "other_answer", "verdicts", "ruling", "point",
]  # fmt: skip


@dataclass(frozen=True)
class Wanted:
    """What narrows or widens any queue, as `Workspace.disagreements` describes it."""

    suspect: str | None = None
    search: str = ""
    spare_drawn: bool = False
    agreed: bool = False
    questions: Sequence[str] | None = None
    verdicts: Mapping[str, str | float] | None = None
    annotator: str | None = None


@dataclass(frozen=True)
class _Candidates:
    """One criterion's items. `matching` passed the search, and `spared` wait for a blind label."""

    evidence: Evidence
    matching: Mask
    spared: Mask


def disagreements(database: Database, scope: Scope, queue: str, wanted: Wanted, *, settled: bool) -> pd.DataFrame:
    """An item on which fewer than two raters gave a verdict has no `disagreement`, and ranks as if they agreed."""
    if queue not in QUEUES:
        raise JuryroomError(f"There is no queue {quoted(str(queue))}. The queues are: {listed(QUEUES)}.")
    if wanted.suspect is not None and queue != LIKELIEST_WRONG:
        raise JuryroomError(f"Only the queue {LIKELIEST_WRONG} has a suspect.")
    single = bool(wanted.verdicts) or queue == LIKELIEST_WRONG
    parts, refusals = [], []
    for place, found in enumerate(_load(database, scope, wanted, single=single, texts=True)):
        try:
            held, keys = _ranked(found, queue, wanted)
        except CannotRankError as refusal:
            refusals.append(refusal)
            continue
        if queue == queues.VARIANTS:
            # The wordings of one question stay together, criterion by criterion.
            keys.insert(-1, np.full(len(held), -place))
        keep = held & ~found.spared & (settled | np.isnan(found.evidence.table.rulings))
        parts.append(_rows(found.evidence.table, keep, keys))
    if not parts:
        if refusals:
            raise refusals[0]
        return pd.DataFrame(columns=COLUMNS)
    rows = pd.concat(parts, ignore_index=True)
    order = [name for name in rows.columns if name.startswith("key_")]
    return rows.sort_values(order, ascending=False, kind="stable", ignore_index=True)[COLUMNS]


def sizes(database: Database, scope: Scope, wanted: Wanted) -> pd.DataFrame:
    loaded = _load(database, scope, wanted, single=True, texts=False)
    rows = []
    for name, queue in QUEUES.items():
        row = {"queue": name, "title": queue.title, "items": 0, "open": 0, "spared": 0, "reason": None}
        for found in loaded:
            try:
                held, _ = _ranked(found, name, wanted)
            except JuryroomError as refusal:
                row |= {"items": None, "open": None, "spared": None, "reason": str(refusal)}
            else:
                kept, unruled = held & ~found.spared, np.isnan(found.evidence.table.rulings)
                row |= {"items": kept.sum(), "open": (kept & unruled).sum(), "spared": (held & found.spared).sum()}
        rows.append(row)
    return pd.DataFrame(rows).astype(dict.fromkeys(("items", "open", "spared"), "Int64"))


def kept_blind(database: Database, scope: Scope, annotator: str | None = None) -> set[str]:
    with database.read() as tables:
        stored = criterion_of(tables, scope)
        picked, assigned = stored_draws.sizes(tables, stored.id)[1], len(people.assignments(tables, stored.id))
        blind = seen.awaited(tables, stored.id, annotator)
        if assigned:
            tasks = annotators.tasks_of(tables, stored.id)
            blind |= set(tasks["item"][tasks.state == annotators.OPEN])
    if picked:
        [sample] = samples.load(database, scope.set_name, scope.criterion, single=True)
        blind |= set(draws.waiting(sample)["item"])
    with database.read() as tables:
        return with_related(tables, blind)


def _load(database: Database, scope: Scope, wanted: Wanted, *, single: bool, texts: bool) -> list[_Candidates]:
    loaded = rating_table.load(database, scope, single=single, texts=texts)
    if wanted.questions is not None:
        wanted = replace(wanted, questions=annotators.distinct(wanted.questions))
        known = {key for table in loaded for key in table.items.question_id.unique()}
        if unknown := [quoted(str(key)) for key in wanted.questions or () if key not in known]:
            raise JuryroomError(f"None of these items belongs to the question {listed(unknown)}. Check its id.")
    shared = (identical.with_shared_rulings(database, scope.set_name, table) for table in loaded if len(table.items))
    return [_candidates(database, scope.set_name, table, wanted) for table in shared]


def _candidates(database: Database, set_name: str, table: RatingTable, wanted: Wanted) -> _Candidates:
    name, items, phrase = table.criterion.name, table.items["item"], wanted.search.strip()
    matching, spared, turned = _matching(table, wanted), np.full(len(items), False), None
    with stored_questions.reading(database, set_name) as (tables, set_id):
        [id_] = (c.id for c in members.criteria(tables, set_id) if c.criterion.name == name)
        if phrase:
            matching &= within(items, ratings.mentioning(tables, set_id, id_, phrase))
        twice = ratings.in_both_orders(tables, id_) if table.criterion.scale.kind == "pairwise" else None
    if twice is not None and (within(twice["item"], items) & twice.rater_id.isin(table.raters.id)).any():
        flips = twice[twice.flipped]
        row, column = places(flips["item"], items), places(flips.rater_id, table.raters.id)
        turned, known = np.zeros_like(table.asked), (row >= 0) & (column >= 0)
        turned[row[known], column[known]] = True
    if wanted.spare_drawn or wanted.annotator is not None:
        spared = items.isin(kept_blind(database, Scope(set_name, name), wanted.annotator)).to_numpy()
    return _Candidates(Evidence(table, turned, wanted.suspect), matching, spared)


def _matching(table: RatingTable, wanted: Wanted) -> Mask:
    scale, questions = table.criterion.scale, wanted.questions
    match = np.full(len(table.items), True) if questions is None else np.array(table.items.question_id.isin(questions))
    for rater, verdict in (wanted.verdicts or {}).items():
        value = str(read_verdict(str(verdict), table.criterion))
        match &= table.numbers[:, table.column(rater)] == scale.number(value)
    return match


def _ranked(found: _Candidates, queue: str, wanted: Wanted) -> queues.Ranked:
    """Items that are only there because they were asked for come after the queue's own."""
    own, keys = QUEUES[queue].rank(found.evidence)
    others = wanted.agreed or wanted.questions is not None or bool(wanted.verdicts)
    held = found.matching & (own | (others & found.evidence.table.asked.any(axis=1)))
    return held, [own.astype(float), *map(np.nan_to_num, keys)]


def _rows(table: RatingTable, keep: Mask, keys: Sequence[Floats]) -> pd.DataFrame:
    asked = table.asked[keep]
    row, column = np.nonzero(asked)
    names, values = table.raters.name.to_numpy(dtype=object), table.values[np.flatnonzero(keep)[row], column]
    said = zip(names[column].tolist(), values.tolist(), strict=True)
    return table.items[keep].assign(
        criterion=table.criterion.name,
        disagreement=pd.array(queues.disagreement(table)[keep], dtype="Float64"),
        no_verdict=queues.missing(table)[keep],
        verdicts=np.array([dict(islice(said, count)) for count in asked.sum(axis=1).tolist()], dtype=object),
        **{f"key_{place}": key[keep] for place, key in enumerate(keys)},
    )
