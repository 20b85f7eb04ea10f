"""The methods that `review` gives a workspace."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

import pandas as pd

from juryroom.domain.scope import Scope, Selection
from juryroom.domain.subject import Subject
from juryroom.features.base import Base, Names, for_guests
from juryroom.features.review import disagreements, rulings, seen
from juryroom.features.review import references as fixing
from juryroom.features.review.references import Fixed
from juryroom.features.review.rulings import Case
from juryroom.store.ratings import Ruling


class ReviewApi(Base):
    def record_seen(self, annotator: str, items: Iterable[str], set_name: str, *, criterion: str | None = None) -> None:
        """Store that this person was shown verdicts on these items. Their later labels on them are not blind."""
        seen.record(self._database, Scope(set_name, criterion), annotator, items)

    def seen(self, annotator: str, set_name: str, *, criterion: str | None = None) -> set[str]:
        """The items given to `record_seen` for this person, and the examples of their calibration rounds."""
        return seen.recorded(self._database, Scope(set_name, criterion), annotator)

    @for_guests
    def disagreements(
        self,
        set_name: str,
        *,
        queue: str = "raters",
        suspect: str | None = None,
        search: str = "",
        spare_drawn: bool = False,
        settled: bool = False,
        agreed: bool = False,
        questions: Names = None,
        verdicts: Mapping[str, str | float] | None = None,
        annotator: str | None = None,
        **which: Unpack[Selection],
    ) -> pd.DataFrame:
        """The items of one of the `queues`; by default those on which raters differ or gave no verdict, worst first.

        In the queue likeliest-wrong, `suspect` is the rater whose verdict is in doubt, if not the judges' joint one.
        `search` keeps the items that mention a phrase. `spare_drawn` leaves out those that wait for a blind label.
        `settled` keeps the ruled ones, and `agreed` adds all the others. With the ids of `questions`, or
        `verdicts` by rater, it lists the items that match, disputed or not. With an `annotator`, it leaves out
        all that is `kept_blind` for that person.
        """
        wanted = disagreements.Wanted(suspect, search, spare_drawn, agreed, questions, verdicts, annotator)
        return disagreements.disagreements(self._database, Scope(set_name, **which), queue, wanted, settled=settled)

    @for_guests
    def queues(
        self,
        set_name: str,
        *,
        suspect: str | None = None,
        search: str = "",
        spare_drawn: bool = False,
        annotator: str | None = None,
        **which: Unpack[Selection],
    ) -> pd.DataFrame:
        """Each queue's number of `items`, how many are `open` and how many were `spared`; or the `reason` for none."""
        wanted = disagreements.Wanted(suspect, search, spare_drawn, annotator=annotator)
        return disagreements.sizes(self._database, Scope(set_name, **which), wanted)

    @for_guests
    def kept_blind(self, set_name: str, *, criterion: str | None = None, annotator: str | None = None) -> set[str]:
        """The items whose verdicts nobody should see yet: drawn and unlabelled, or with an open assignment.

        An `annotator` adds those that still wait for this person's own label, or for their score in a round.
        """
        return disagreements.kept_blind(self._database, Scope(set_name, criterion), annotator)

    def case(self, item: str, set_name: str, *, criterion: str | None = None) -> Case:
        """One item with its question, its ratings and its ruling."""
        return self.cases([item], set_name, criterion=criterion)[0]

    def cases(self, items: Sequence[str], set_name: str, *, criterion: str | None = None) -> list[Case]:
        """The same for several items, in about the time that one takes."""
        return rulings.cases(self._database, Scope(set_name, criterion), items)

    def transcript(self, number: int, set_name: str) -> Subject:
        """One answer's whole conversation, rated or not. Answers count from 1, in the order of their questions."""
        return rulings.transcript(self._database, set_name, number)

    def calls(self, item: str, set_name: str, *, criterion: str | None = None) -> list[dict[str, Any]]:
        """The calls behind an item's answers and verdicts, with the exact prompts, replies and tool `steps`."""
        return rulings.calls_of(self._database, Scope(set_name, criterion), item)

    def rule(
        self,
        item: str,
        verdict: str | float,
        set_name: str,
        *,
        criterion: str | None = None,
        note: str = "",
        cause: str = "",
        annotator: str = "",
        submission: str | None = None,
    ) -> None:
        """Settle an item. Its ratings stay as they are. Calls with the same `submission` count once."""
        given = Ruling(str(verdict), note, cause, annotator)
        rulings.rule(self._database, Scope(set_name, criterion), item, given, submission)

    def annotate_ruling(
        self,
        item: str,
        set_name: str,
        *,
        criterion: str | None = None,
        note: str | None = None,
        cause: str | None = None,
    ) -> None:
        """Change a ruling's note or cause; None leaves it as it is. The verdict and who gave it stay."""
        rulings.annotate(self._database, Scope(set_name, criterion), item, note, cause)

    def retract(self, item: str, set_name: str, *, criterion: str | None = None) -> None:
        """Take back an item's ruling."""
        rulings.retract(self._database, Scope(set_name, criterion), item)

    @for_guests
    def rulings(self, set_name: str, *, criterion: str | None = None, imported: bool = True) -> pd.DataFrame:
        """Each ruled item, with its ruling, note, cause and annotator, oldest first.

        The `imported` ones come from a file's column of settled verdicts, whose name is their annotator.
        """
        found = rulings.current(self._database, Scope(set_name, criterion), imported=imported)
        rows = [(item, *ruling) for item, ruling in found.items()]
        return pd.DataFrame(rows, columns=["item", "ruling", "note", "cause", "annotator"])

    @for_guests
    def causes(self, set_name: str, *, criterion: str | None = None) -> pd.DataFrame:
        """The `count` of rulings made here with each cause, and with none, out of all `n`. Stale items count too."""
        return rulings.count_causes(self.rulings(set_name, criterion=criterion, imported=False))

    def fix_reference(self, item: str, references: str | Sequence[str] | None, set_name: str) -> Fixed:
        """Give an item's question these references, or None, in a new version. Says how many ratings went stale."""
        return fixing.fix(self._database, set_name, item, references)
