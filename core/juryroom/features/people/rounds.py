"""A calibration round: people score the same pre-scored examples alone, and then discuss where they differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from juryroom.domain.estimates import estimate_frame
from juryroom.domain.records import Criterion
from juryroom.domain.scales import Scale, fold
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.labels.labels import clean_name
from juryroom.features.people import annotators, examples
from juryroom.features.ratings import table as panels
from juryroom.features.ratings.table import criterion_of, only
from juryroom.files.cells import to_cell
from juryroom.stats import mean_score
from juryroom.store import guests, members, public, questions, rounds
from juryroom.store.database import Database, Tables
from juryroom.store.members import StoredCriterion

MOST_EXAMPLES = 100

# On a numeric scale, a score within this share of its length agrees with the key.
_NEAR = 0.1
_OPEN_TO_ALL = ["place", "question", "references", "answers"]


@dataclass(frozen=True)
class Discussion:
    """The examples with their `key` and the `scores` and `notes` of those who have finished, biggest differences first.

    `agreement` has each person's share of scores that agree with the key and, on a graded scale, `offsets` how much
    higher than the key they score.
    """

    examples: pd.DataFrame
    agreement: pd.DataFrame
    offsets: pd.DataFrame


@dataclass(frozen=True)
class Round:
    """A round as one person may see it. `examples` has their own `score` and `note`, and `progress` everyone's count.

    `discussion` is None for someone `taking_part` who has not finished. `numbers` has all the criterion's rounds.
    """

    number: int
    rounds: int
    criterion: Criterion
    taking_part: bool
    examples: pd.DataFrame
    progress: dict[str, int]
    discussion: Discussion | None
    numbers: tuple[int, ...]


def start(
    database: Database, scope: Scope, names: Sequence[str], count: int, seed: int | None, *, private: bool
) -> int:
    if not isinstance(count, Integral) or not 2 <= count <= MOST_EXAMPLES:
        raise JuryroomError(f"A round has a whole number of examples, from 2 to {MOST_EXAMPLES}.")
    if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
        raise JuryroomError("The seed must be a whole number, 0 or more.")
    [panel] = panels.load(database, scope, single=True, texts=True)
    with database.write() as tables:
        set_id = questions.find_set(tables, scope.set_name)
        criterion_id = only(members.criteria(tables, set_id), scope).id
        team, earlier = annotators.team(tables, set_id, names), rounds.of_criterion(tables, criterion_id)
        if private and (visiting := guests.among(tables, team)):
            raise JuryroomError(
                f"Guests cannot see private questions. Leave those out, or leave out {listed(sorted(visiting))}."
            )
        last = earlier[-1] if earlier else None
        if (
            last
            and (last["people"], len(last["examples"]), "private" in last) == (team, count, private)
            and rounds.scores(tables, last["id"]).empty
        ):
            return len(earlier)
        avoid = examples.Avoid(
            used=[example["item"] for held in earlier for example in held["examples"]],
            private=() if private else public.private_items(tables, criterion_id),
            seen={item for name in team for item in guests.seen(tables, criterion_id, name)},
        )
        chosen = examples.choose(tables, set_id, criterion_id, panel, avoid, count, seed)
        content = {"people": team, "examples": chosen} | ({"private": True} if private else {})
        rounds.add(tables, criterion_id, len(earlier) + 1, content)
    return len(earlier) + 1


def view(database: Database, scope: Scope, annotator: str, number: int | None) -> Round | None:
    with database.read() as tables:
        stored, every = _rounds(tables, scope)
        if not every and number is None:
            return None
        held = _numbered(every, number, stored)
        scores = _scores(tables, held)
    name, shown = _participant(held, annotator), pd.DataFrame(held["examples"])
    progress = {person: int((scores.annotator == person).sum()) for person in held["people"]}
    finished = [person for person, count in progress.items() if count == len(shown)]
    own = scores[scores.annotator == name].set_index("place")
    return Round(
        held["number"],
        every[-1]["number"],
        stored.criterion,
        name is not None,
        shown[_OPEN_TO_ALL].assign(score=shown.place.map(own.value), note=[own.note.get(at, "") for at in shown.place]),
        progress,
        _discussion(shown, scores, finished, stored.criterion.scale) if name is None or name in finished else None,
        tuple(one["number"] for one in every),
    )


def score(
    database: Database, scope: Scope, annotator: str, place: int, verdict: object, note: str, number: int | None
) -> None:
    with database.write() as tables:
        stored, every = _rounds(tables, scope)
        held, scale = _numbered(every, number, stored), stored.criterion.scale
        if (name := _participant(held, annotator)) is None:
            raise JuryroomError(f"Round {held['number']} is for {listed(held['people'])}, not {quoted(annotator)}.")
        places = [example["place"] for example in held["examples"]]
        if not isinstance(place, Integral) or place not in places:
            which = f"go from 1 to {len(places)}" if places[-1] == len(places) else f"are {listed(map(str, places))}"
            raise JuryroomError(f"The examples of round {held['number']} {which}.")
        if (value := scale.read(str(verdict))) is None:
            raise JuryroomError(f"{quoted(str(verdict))} is not on the scale of {stored.criterion.name}: {scale}.")
        scores = _scores(tables, held)
        own = scores[scores.annotator == name]
        if len(own) < len(held["examples"]):
            rounds.add_score(tables, held["id"], name, int(place), value, str(to_cell(note)))
        elif value != own.value.iloc[places.index(place)]:
            raise JuryroomError(f"{name} has finished round {held['number']} and can see its key, so the scores stand.")


def _rounds(tables: Tables, scope: Scope) -> tuple[StoredCriterion, list[dict[str, Any]]]:
    stored = criterion_of(tables, scope)
    return stored, [held for held in rounds.of_criterion(tables, stored.id) if held["examples"]]


def _scores(tables: Tables, held: dict[str, Any]) -> pd.DataFrame:
    """Without those on examples that have been left out since."""
    scores = rounds.scores(tables, held["id"])
    return scores[scores.place.isin([example["place"] for example in held["examples"]])]


def _numbered(every: list[dict[str, Any]], number: int | None, stored: StoredCriterion) -> dict[str, Any]:
    if not every:
        raise JuryroomError(f"{stored.criterion.name} has no calibration round yet. Start one first.")
    if found := [held for held in every if number in (None, held["number"])]:
        return found[-1]
    raise JuryroomError(f"{stored.criterion.name} has no round {number}. Its latest is round {every[-1]['number']}.")


def _participant(held: dict[str, Any], annotator: str) -> str | None:
    wanted = fold(clean_name(annotator))
    return next((str(name) for name in held["people"] if fold(name) == wanted), None)


def _discussion(shown: pd.DataFrame, scores: pd.DataFrame, finished: list[str], scale: Scale) -> Discussion:
    own = {name: scores[scores.annotator == name] for name in finished}
    given = np.array([[scale.number(value) for value in rows.value] for rows in own.values()])
    gaps = given.reshape(len(own), len(shown)) - shown.key.map(scale.number).to_numpy(dtype=float)
    distances = gaps != 0 if scale.kind == "nominal" else np.abs(gaps) / np.ptp(scale.bounds)
    agrees = distances <= (_NEAR + 1e-9 if scale.kind == "numeric" else 0)
    table = shown.assign(
        scores=[{name: rows.value.iloc[at] for name, rows in own.items()} for at in range(len(shown))],
        notes=[{name: rows.note.iloc[at] for name, rows in own.items()} for at in range(len(shown))],
        differing=[[name for name, agree in zip(own, column, strict=True) if not agree] for column in agrees.T],
        difference=pd.array(distances.mean(axis=0).round(9) if own else [None] * len(shown), dtype="Float64"),
    )

    def figures(values: Any, *, rate: bool) -> pd.DataFrame:
        found = (mean_score(row, rate=rate, questions=shown.question_id) for row in values)
        return estimate_frame([({"annotator": name}, e) for name, e in zip(own, found, strict=False)], ["annotator"])

    ordered = table.sort_values("difference", ascending=False, kind="stable").reset_index(drop=True)
    return Discussion(ordered, figures(agrees, rate=True), figures(gaps if scale.graded else [], rate=False))
