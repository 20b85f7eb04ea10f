"""The methods that `people` gives a workspace."""

from collections.abc import Sequence

import pandas as pd

from juryroom.defaults import RATERS_PER_ITEM, ROUND_EXAMPLES
from juryroom.domain.scope import Scope
from juryroom.features.base import Base, Names, for_guests
from juryroom.features.people import annotators, assignments, rounds
from juryroom.features.people.assignments import Assigned, Coverage
from juryroom.features.people.rounds import Round


class PeopleApi(Base):
    @for_guests
    def annotators(
        self, set_name: str | None = None, *, criterion: str | None = None, archived: bool = False
    ) -> pd.DataFrame:
        """The saved annotators. A set adds its other people, and the counts `assigned`, `open`, `done`, `skipped`."""
        return annotators.listing(self._database, set_name, criterion, archived=archived)

    def save_annotator(self, name: str, *, field: str | None = None, experience: str | None = None) -> str:
        """Add, change or bring back an annotator, and return the name as stored. None leaves a detail as it is."""
        return annotators.save(self._database, name, field, experience)

    def archive_annotator(self, name: str) -> None:
        """Offer this person no longer, and withdraw their open assignments in every set. Their labels stay."""
        annotators.archive(self._database, name)

    def assign(
        self,
        annotators: Sequence[str],
        set_name: str,
        *,
        criterion: str | None = None,
        per_item: int = RATERS_PER_ITEM,
        items: Names = None,
    ) -> Assigned:
        """Share the drawn items, or these `items`, evenly until each has `per_item` labels or open assignments."""
        return assignments.assign(self._database, Scope(set_name, criterion), annotators, per_item, items)

    def withdraw(self, annotator: str, set_name: str, *, criterion: str | None = None) -> int:
        """Take back the assignments that this person has not answered, and return how many there were."""
        return assignments.withdraw(self._database, Scope(set_name, criterion), annotator)

    @for_guests
    def coverage(self, set_name: str, *, criterion: str | None = None) -> Coverage:
        """How many people have labelled each drawn or assigned item."""
        return assignments.coverage(self._database, Scope(set_name, criterion))

    def start_round(
        self,
        annotators: Sequence[str],
        set_name: str,
        *,
        criterion: str | None = None,
        count: int = ROUND_EXAMPLES,
        seed: int | None = None,
        private: bool = False,
    ) -> int:
        """Start a calibration round and return its number. One like it that nobody has begun is kept instead.

        With `private` it may take private questions, and guests cannot take part.
        """
        return rounds.start(self._database, Scope(set_name, criterion), annotators, count, seed, private=private)

    def calibration_round(
        self, annotator: str, set_name: str, *, criterion: str | None = None, number: int | None = None
    ) -> Round | None:
        """The latest round, or round `number`, as this person may see it. None if there has been none."""
        return rounds.view(self._database, Scope(set_name, criterion), annotator, number)

    def score_example(
        self,
        annotator: str,
        place: int,
        verdict: str | float,
        set_name: str,
        *,
        criterion: str | None = None,
        number: int | None = None,
        note: str = "",
    ) -> None:
        """Score a round's example, counted from 1. It is never a rating, and can change until the last is scored."""
        rounds.score(self._database, Scope(set_name, criterion), annotator, place, verdict, note, number)
