"""Correct the reference of the question under review."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from juryroom.errors import JuryroomError, counted, quoted
from juryroom.features.review.rulings import find_items
from juryroom.files.cells import split_list, to_cell
from juryroom.files.keys import choice_problem
from juryroom.store import answers, questions, ratings
from juryroom.store.database import Database


@dataclass(frozen=True)
class Fixed:
    """`ratings` and `rulings` went stale with the items in `stale`. `restored` ratings count again.

    Putting the `earlier` references back undoes the fix.
    """

    question_id: str
    stale: tuple[str, ...]
    ratings: int
    rulings: int
    restored: int
    references: tuple[str, ...]
    earlier: tuple[str, ...]

    def __str__(self) -> str:
        lost = counted(self.ratings, "rating") + (f" and {counted(self.rulings, 'ruling')}" if self.rulings else "")
        now = f"the reference {quoted(' | '.join(self.references))}" if self.references else "no reference"
        said = f"Question {self.question_id} now has {now}. Kept, but out of the scores: {lost}."
        if self.restored:
            return f"{said} Back from when it last had this reference: {counted(self.restored, 'rating')}."
        return f"{said} Run judges on it to rate its stored answers anew."


def fix(database: Database, set_name: str, item_id: str, references: str | Sequence[str] | None) -> Fixed:
    wanted = () if references is None else split_list(to_cell(references))
    if references is not None and not wanted:
        raise JuryroomError("Give at least one reference. The Questions page can remove them all.")
    with questions.editing(database, set_name) as (tables, set_id):
        find_items(tables, set_name, [item_id])
        key = answers.items(tables, set_id, [item_id])[item_id]["question_id"]
        latest = questions.history(tables, set_id, key)[-1]
        if latest.archived:
            raise JuryroomError(f"Question {quoted(key)} is archived. Restore it first.")
        if sorted(wanted) == sorted(latest.question.references):
            raise JuryroomError(f"Question {quoted(key)} already has this reference, so nothing was changed.")
        if problem := choice_problem(latest.question.choices, wanted):
            raise JuryroomError(f"Nothing was changed{problem}.")
        before = ratings.counts_on_question(tables, set_id, key)
        questions.put(tables, set_id, {key: latest}, [replace(latest.question, references=tuple(wanted))])
        after = ratings.counts_on_question(tables, set_id, key)
    stale = tuple(sorted(before.keys() - after.keys()))
    lost_ratings, lost_rulings = (sum(before[one][part] for one in stale) for part in (0, 1))
    restored = sum(after[one][0] for one in after.keys() - before.keys())
    return Fixed(key, stale, lost_ratings, lost_rulings, restored, tuple(wanted), latest.question.references)
