"""The workspace's methods that draw items and store people's labels."""

import uuid

import pandas as pd

from juryroom.domain.scope import Scope
from juryroom.features.base import Base, for_guests
from juryroom.features.labels import draws, labels, sample, sheets
from juryroom.features.labels.draws import Drawn


class LabelsApi(Base):
    def draw(self, set_name: str, *, count: int = 50, criterion: str | None = None, seed: int | None = None) -> Drawn:
        """Pick distinct answers at random, more of them where the judges differ, until `count` wait for a label."""
        return draws.draw(self._database, set_name, criterion, count, seed)

    @for_guests
    def drawn(self, set_name: str, *, criterion: str | None = None) -> pd.DataFrame:
        """Each drawn item in the order served, with how it was chosen, its label and its weight."""
        [found] = sample.load(self._database, set_name, criterion, single=True, stale=True)
        return draws.record(found)

    @for_guests
    def to_label(
        self, annotator: str, set_name: str, *, criterion: str | None = None, texts: bool = False
    ) -> pd.DataFrame:
        """This person's items in the order to work through them. `done` marks those that they labelled or skipped.

        With `texts` it has only those that wait, with what a rater sees and an empty `verdict` to fill for `label`.
        """
        scope = Scope(set_name, criterion)
        queue = labels.to_label(self._database, scope, annotator)
        return sheets.with_texts(self._database, scope, queue) if texts else queue

    def label(
        self,
        annotator: str,
        verdicts: sheets.Verdicts,
        set_name: str,
        *,
        criterion: str | None = None,
        note: str = "",
        seen: bool = False,
        revealed: bool = False,
        shuffled: bool = False,
        submission: str | None = None,
    ) -> None:
        """Store a person's verdict on each item; None skips it. Calls with the same `submission` count once.

        In a Series by item, or a data frame with `item`, `verdict` and perhaps `note`, an empty cell goes on waiting.
        Say if they had `seen` other verdicts on it, or will have them `revealed` next. A and B always name a pair's
        stored answers; `shuffled` records that the pair was shown as the studio shows it to this person.
        """
        scope = Scope(set_name, criterion)
        how = {"seen": seen, "revealed": revealed, "submission": submission or uuid.uuid4().hex}
        with self._database.write() as tables:
            sheets.add(tables, scope, annotator, verdicts, note, annotator if shuffled else None, how)

    def annotate_label(
        self, annotator: str, item: str, note: str, set_name: str, *, criterion: str | None = None
    ) -> None:
        """Change the note of a label, a skip or a live verdict. The verdict stays as blind as it was."""
        labels.change_note(self._database, Scope(set_name, criterion), annotator, item, note)

    def retract_label(self, annotator: str, item: str, set_name: str, *, criterion: str | None = None) -> None:
        """Take back a label or a skip. The gate keeps a blind label whose verdicts were revealed, or that is older
        than the person's last three.
        """
        labels.retract(self._database, Scope(set_name, criterion), annotator, item)

    @for_guests
    def labels(self, set_name: str, *, criterion: str | None = None, annotator: str | None = None) -> pd.DataFrame:
        """The labels and skips given here, oldest first. Imported ones are not among them."""
        return labels.given(self._database, Scope(set_name, criterion), annotator)
