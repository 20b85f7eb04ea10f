"""A calibration round: people score the same pre-scored examples alone, and then discuss where they differ."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from juryroom.domain.estimates import estimate_frame
from juryroom.domain.messages import Message
from juryroom.domain.records import Criterion
from juryroom.domain.scales import Scale, fold
from juryroom.domain.scope import Scope
from juryroom.domain.subject import Subject
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.labels.labels import clean_name, read_verdict
from juryroom.features.people import annotators, examples
from juryroom.features.ratings import table as rating_table
from juryroom.features.ratings.clusters import Clusters, of_set
from juryroom.features.ratings.table import criterion_of
from juryroom.files.cells import to_cell
from juryroom.stats import mean_score
from juryroom.store import answers, guests, rounds, subjects
from juryroom.store.database import Database, Tables
from juryroom.store.members import StoredCriterion
from juryroom.store.rounds import Example, StoredRound

MOST_EXAMPLES = 100

# On a numeric scale, a score within this share of its length agrees with the key.
_NEAR = 0.1
_OPEN_TO_ALL = [
    "place", "question", "references", "answers", "transcripts", "question_steps", "reference_material", "point",
    "weight",
]  # fmt: skip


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
    [table] = rating_table.load(database, scope, single=True, texts=True)
    with database.write() as tables:
        stored = criterion_of(tables, scope)
        team, earlier = annotators.available(tables, stored.set_id, names), rounds.of_criterion(tables, stored.id)
        if private and (guest_names := guests.among(tables, team)):
            raise JuryroomError(
                f"Guests cannot see private questions. Leave those out, or leave out {listed(sorted(guest_names))}."
            )
        for last in earlier[-1:]:
            alike = (last["people"], len(last["examples"]), last["private"]) == (team, count, private)
            if alike and rounds.scores(tables, last["id"]).empty:
                return len(earlier)
        chosen = examples.choose(tables, stored, table, team, count, seed, private)
        rounds.add(tables, stored.id, len(earlier) + 1, team, chosen, private=private)
    return len(earlier) + 1


def view(database: Database, scope: Scope, annotator: str, number: int | None) -> Round | None:
    with database.read() as tables:
        stored, every = _rounds(tables, scope)
        if not every and number is None:
            return None
        round_ = _numbered(every, number, stored)
        scores, clusters = _scores(tables, round_), of_set(tables, stored.set_id)
        shown = _with_transcripts(tables, stored.set_id, round_)
    name = _participant(round_, annotator)
    progress = {person: int((scores.annotator == person).sum()) for person in round_["people"]}
    finished = [person for person, count in progress.items() if count == len(shown)]
    own = scores[scores.annotator == name].set_index("place")
    may_discuss = name is None or name in finished
    return Round(
        round_["number"],
        stored.criterion,
        name is not None,
        shown[_OPEN_TO_ALL].assign(score=shown.place.map(own.value), note=[own.note.get(at, "") for at in shown.place]),
        progress,
        _discussion(shown, scores, finished, stored.criterion.scale, clusters) if may_discuss else None,
        tuple(one["number"] for one in every),
    )


def score(
    database: Database, scope: Scope, annotator: str, place: int, verdict: object, note: str, number: int | None
) -> None:
    with database.write() as tables:
        stored, every = _rounds(tables, scope)
        round_ = _numbered(every, number, stored)
        if (name := _participant(round_, annotator)) is None:
            raise JuryroomError(f"Round {round_['number']} is for {listed(round_['people'])}, not {quoted(annotator)}.")
        places = [example["place"] for example in round_["examples"]]
        if not isinstance(place, Integral) or place not in places:
            which = f"go from 1 to {len(places)}" if places[-1] == len(places) else f"are {listed(map(str, places))}"
            raise JuryroomError(f"The examples of round {round_['number']} {which}.")
        value, scores = str(read_verdict(str(verdict), stored.criterion)), _scores(tables, round_)
        own = scores[scores.annotator == name]
        if len(own) < len(round_["examples"]):
            rounds.add_score(tables, round_["id"], name, int(place), value, str(to_cell(note)))
        elif value != own.value.iloc[places.index(place)]:
            raise JuryroomError(f"{name} has finished this round and can see its key, so the scores stand.")


def _with_transcripts(tables: Tables, set_id: str, round_: StoredRound) -> pd.DataFrame:
    """The examples. Transcripts are not copied into a round, so that a guest gets them as guests may see them."""
    items = answers.items(tables, set_id, [example["item"] for example in round_["examples"]])

    def subject(example: Example) -> Subject:
        if example["item"] in items:
            return subjects.read(items[example["item"]])[1]
        asked = Message("user", example["question"])
        return Subject(tuple((asked, Message("assistant", answer)) for answer in example["answers"]), 1)

    return pd.DataFrame({**subject(example).to_json(), **example} for example in round_["examples"])


def _rounds(tables: Tables, scope: Scope) -> tuple[StoredCriterion, list[StoredRound]]:
    stored = criterion_of(tables, scope)
    return stored, [round_ for round_ in rounds.of_criterion(tables, stored.id) if round_["examples"]]


def _scores(tables: Tables, round_: StoredRound) -> pd.DataFrame:
    """The round's scores, without those on examples that have since been removed or made private."""
    scores = rounds.scores(tables, round_["id"])
    return scores[scores.place.isin([example["place"] for example in round_["examples"]])]


def _numbered(every: list[StoredRound], number: int | None, stored: StoredCriterion) -> StoredRound:
    if not every:
        raise JuryroomError(f"{stored.criterion.name} has no calibration round yet. Start one first.")
    if found := [round_ for round_ in every if number in (None, round_["number"])]:
        return found[-1]
    raise JuryroomError(f"{stored.criterion.name} has no round {number}. Its latest is round {every[-1]['number']}.")


def _participant(round_: StoredRound, annotator: str) -> str | None:
    wanted = fold(clean_name(annotator))
    return next((name for name in round_["people"] if fold(name) == wanted), None)


def _discussion(
    shown: pd.DataFrame, scores: pd.DataFrame, finished: list[str], scale: Scale, clusters: Clusters
) -> Discussion:
    own = {name: scores[scores.annotator == name] for name in finished}
    given = np.array([[scale.number(value) for value in rows.value] for rows in own.values()])
    gaps = given.reshape(len(own), len(shown)) - shown.key.map(scale.number).to_numpy(dtype=float)
    distances = gaps != 0 if scale.kind == "nominal" else np.abs(gaps) / np.ptp(scale.bounds)
    agrees = distances <= (_NEAR + 1e-9 if scale.kind == "numeric" else 0)
    table = shown.assign(
        scores=pd.Series({name: rows.value.iloc[at] for name, rows in own.items()} for at in range(len(shown))),
        notes=pd.Series({name: rows.note.iloc[at] for name, rows in own.items()} for at in range(len(shown))),
        differing=pd.Series(list(compress(own, ~column)) for column in agrees.T),
        difference=pd.array(distances.mean(axis=0).round(9) if own else [None] * len(shown), dtype="Float64"),
    )

    def figures(values: Iterable[NDArray[np.generic]], *, rate: bool) -> pd.DataFrame:
        keys = shown.question_id
        means = (mean_score(row, rate=rate, questions=keys, clusters=clusters.units(keys)) for row in values)
        found = (clusters.described(mean, keys) for mean in means)
        return estimate_frame([({"annotator": name}, e) for name, e in zip(own, found, strict=False)], ["annotator"])

    ordered = table.sort_values("difference", ascending=False, kind="stable").reset_index(drop=True)
    return Discussion(ordered, figures(agrees, rate=True), figures(gaps if scale.graded else [], rate=False))
