"""Verdicts on a checklist's points, made into one score for each answer."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from juryroom.domain.scales import Scale
from juryroom.errors import counted, listed
from juryroom.features.scores.votes import JUDGED, Votes
from juryroom.frames import places, within
from juryroom.stats.arrays import Floats, Ints, Mask

# Of the mean. One answer can score below it.
SCALE = Scale("numeric", ("0", "1"))

_VOTES = list(Votes._fields)
_NO_VERDICT = {"place": -1, "answer": -1, "ruled": False, "settled": False, "turned": False}
_NO_VERDICT_SCORES = [*_VOTES, *JUDGED, "people"]


@dataclass(frozen=True)
class Points:
    """`rows` has one for each answer or failed call and each point of its checklist, with the columns of a sheet's.

    A point's `share` is its weight over the checklist's positive weights. One that nobody has rated has the `place` -1.
    An answer's points stand together, from the `first_point` of its row in the sheet. `notes` say what has no score.
    """

    rows: pd.DataFrame
    notes: tuple[str, ...]

    def of(self, answers: pd.DataFrame) -> tuple[pd.DataFrame, Ints]:
        """The points of these rows of the sheet, and for each one its answer's position among them."""
        sizes = answers.points.to_numpy()
        owner = np.repeat(np.arange(len(sizes)), sizes)
        offsets = answers.first_point.to_numpy() - (np.cumsum(sizes) - sizes)
        return self.rows.take(np.arange(len(owner)) + offsets[owner]), owner


def scored(rows: pd.DataFrame, checklists: pd.DataFrame, answer_of: pd.DataFrame) -> tuple[pd.DataFrame, Points]:
    """From a row for each rated point or failed call, one for each answer or failed call, and their points.

    An answer's `item` and `place` are those of its first rated point, and its `floor` is the least that it could score.
    """
    shares = with_shares(checklists)
    whole = (rows.place >= 0) & (rows.point == "")
    unweighted = rows.question_id[within(rows.question_id, {*checklists.question_id} - {*shares.question_id})]
    notes = _notes(list(unweighted.unique()), int(whole.sum()))
    rows = rows[~whole & within(rows.question_id, shares.question_id)].reset_index(drop=True)

    rated, number = rows.place.to_numpy() >= 0, -1 - np.arange(len(rows))
    number[rated] = pd.factorize(answer_of.answer_id)[0][places(rows["item"][rated], answer_of["item"])]
    rows = rows.assign(owner=pd.factorize(number)[0])
    answers = rows.drop_duplicates("owner").reset_index(drop=True)

    verdicts = rows.loc[rated, ["owner", "point", *_NO_VERDICT, *_NO_VERDICT_SCORES]]
    points = answers[["owner", "question_id", "second"]].merge(shares, on="question_id", how="left")
    points = points.merge(verdicts.drop_duplicates(["owner", "point"], keep="last"), on=["owner", "point"], how="left")
    points = points.fillna(_NO_VERDICT).astype({name: type(blank) for name, blank in _NO_VERDICT.items()})
    owner, share = points.owner.to_numpy(), points.share.to_numpy()
    # An agent that failed misses every point that would raise its score, and meets every one that would lower it.
    failed = answers.failed.to_numpy()[owner]
    points.loc[failed, _NO_VERDICT_SCORES] = (
        (share[failed] < 0).astype(float)[:, None].repeat(len(_NO_VERDICT_SCORES), axis=1)
    )
    lost = (answers.place.to_numpy() < 0)[owner] & ~failed
    points.loc[lost, ["low", "high", *JUDGED[1:]]] = [0.0, 1.0, 0.0, 1.0]

    def summed(*columns: pd.Series) -> Votes:
        return total(Votes(*(column.to_numpy() for column in columns)), share, owner)

    sizes, unruled = np.bincount(owner, minlength=len(answers)), points.people.fillna(points.score)
    by_people = summed(unruled, unruled, unruled)
    answers = answers.assign(
        **summed(points.score, points.low, points.high)._asdict(),
        **dict(zip(JUDGED, summed(*(points[name] for name in JUDGED)), strict=True)),
        people=np.where(by_people.low < by_people.high, np.nan, by_people.score),
        ruled=any_of(points.ruled.to_numpy(), owner),
        settled=~any_of(~points.settled.to_numpy(), owner),
        floor=np.bincount(owner, share.clip(None, 0)),
        first_point=np.cumsum(sizes) - sizes,
        points=sizes,
    )
    return answers.drop(columns=["owner", "point", "weight"]), Points(points, notes)


def with_shares(checklists: pd.DataFrame) -> pd.DataFrame:
    """The checklists that have a positive weight, with each point's `share`."""
    positive = checklists.weight.clip(lower=0).groupby(checklists.question_id).transform("sum")
    return checklists.assign(share=checklists.weight / positive)[positive > 0].drop(columns="weight")


def total(points: Votes, shares: Floats, owner: Ints) -> Votes:
    """Each answer's score from its points'. All three are NaN for an answer of which no point has been rated.

    A point without a verdict could be met or not. In the value it goes as well as the answer's other points do.
    """
    sizes, known, good = np.abs(shares), ~np.isnan(points.score), np.where(shares < 0, 1 - points.score, points.score)
    judged = np.bincount(owner, sizes * known)
    usual = np.bincount(owner, sizes * np.nan_to_num(good)) / np.where(judged > 0, judged, np.nan)
    guessed = np.where(known, points.score, np.where(shares < 0, 1 - usual[owner], usual[owner]))
    low, high = np.nan_to_num(points.low, nan=0), np.nan_to_num(points.high, nan=1)
    each = guessed, np.where(shares < 0, high, low), np.where(shares < 0, low, high)
    rated = any_of(~np.isnan(points.low), owner)
    # Rounded, so that the order of the points cannot part two equal answers.
    return Votes(*(np.where(rated, np.bincount(owner, shares * own).round(12), np.nan) for own in each))


def usual_floor(floors: Floats) -> float:
    """The score of the bad question that a sample may have missed, from the least that each answer could score.

    It is the mean of the lowest tenth, since a few checklists reach far below the others.
    """
    return float(np.sort(floors)[: math.ceil(len(floors) / 10)].mean())


def any_of(marked: Mask, owner: Ints) -> Mask:
    """For each answer, whether any of its points is marked."""
    return np.bincount(owner, marked) > 0


def left_to_rate(
    unrated: pd.DataFrame, rated: pd.Series, checklists: pd.DataFrame, answer_of: pd.DataFrame
) -> pd.DataFrame:
    """One of the `unrated` items for each answer that has a checklist, and no point among the `rated` items."""
    unrated = unrated[within(unrated.question_id, with_shares(checklists).question_id)]
    own, begun = (answer_of.answer_id.iloc[places(items, answer_of["item"])] for items in (unrated["item"], rated))
    return unrated[~within(own, begun) & ~own.duplicated().to_numpy()]


def _notes(unweighted: list[str], whole: int) -> tuple[str, ...]:
    questions = f"{counted(len(unweighted), 'question')} whose checklist has no positive weight"
    notes = {
        f"No score for {questions}: {listed(unweighted)}.": len(unweighted),
        f"Left out: {counted(whole, 'item')} rated as a whole answer, and not on a point of its checklist.": whole,
    }
    return tuple(note for note, applies in notes.items() if applies)
