"""A session in Audit: a person's blind labels on the items drawn for them."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from juryroom import JuryroomError
from juryroom.features.labels import BATCH, shown_order
from juryroom.features.review import Case
from juryroom.features.scores import Progress
from juryroom.frames import records
from juryroom_studio.pages.review.session import Session
from juryroom_studio.widgets.cards import Sides

_LABELS_AN_UPDATE = 5


class Label(NamedTuple):
    """`value` is in the store's terms, and None for a skip."""

    value: str | None
    note: str
    revealed: bool


@dataclass
class AuditSession(Session):
    """`seen` has the items whose verdicts had been shown to this person when the queue was read.

    `unnamed` stands for whoever was at this browser without giving a name: what they saw counts as seen too.
    `finished` also has the items that this person labelled in a file, which `labels` does not.
    """

    unnamed: str | None = None
    seen: set[str] = field(default_factory=set)
    labels: dict[str, Label] = field(default_factory=dict)
    finished: set[str] = field(default_factory=set)
    reasons: dict[str, str] = field(default_factory=dict)
    _progress: tuple[object, Progress | None] = (None, None)

    @property
    def progress(self) -> Progress | None:
        """Progress towards the stored aim. Working it out after every label would slow the keys down."""
        moment = len(self.finished) // _LABELS_AN_UPDATE, self.item is None
        if self._progress[0] != moment:
            self._progress = moment, None
            with suppress(JuryroomError):
                self._progress = moment, self.workspace.aim(**self.where)
        return self._progress[1]

    @property
    def done(self) -> Collection[str]:
        return self.finished

    def read_queue(self) -> None:
        queue = self.workspace.to_label(self.annotator, **self.where)
        given = records(self.workspace.labels(annotator=self.annotator, **self.where))
        self.labels = {row["item"]: Label(row["value"], row["note"], row["revealed"]) for row in given}
        self.finished = {*queue["item"][queue.done], *self.labels}
        self.seen = self.workspace.seen(self.annotator, **self.where) | self._seen_unnamed()
        self._progress = None, None
        self.set_items(queue["item"])

    def _seen_unnamed(self) -> set[str]:
        """Another tab may add to them at any time. The workspace itself looks up what was seen under a name."""
        return self.workspace.seen(self.unnamed, **self.where) if self.unnamed else set()

    def draw(self) -> None:
        drawn = self.workspace.draw(count=BATCH, **self.where)
        self.look_again()
        if self.item is None:
            taken = "The items that wait are assigned to other people, or in a live round."
            self.message = taken if drawn.waiting else str(drawn)

    def look_again(self) -> None:
        self.read_queue()
        self.linked = None
        self.go(self.first_open())
        if self.item is None:
            self.message = "Nothing waits for you yet. The host draws the items."

    def has_open_points(self, case: Case) -> bool:
        """A reveal would name the agent, and the reasons may speak of the answer's other points."""
        return any(other in self.members and other not in self.finished for other in case.other_points)

    def sides(self, case: Case) -> Sides:
        return Sides(len(case.answers) == 2 and shown_order(case.item, self.annotator) == "BA")

    def label(self, item: str, label: Label, said: str) -> None:
        before = self.labels.get(item)
        self._store(item, label, self.turn)
        self.history.append((item, partial(self._take_back, item, before)))
        if label.revealed:
            if self.cases([item])[0].ratings.empty:
                # A guest gets an item's verdicts only once their own is in.
                self._cases[item] = self.workspace.case(item, **self.where)
            self.read_rulings()
        else:
            self.message = f"{'Skipped' if label.value is None else f'Labelled {said} on'} item {self.place + 1:,}."
            self.go(self.first_open(self.place + 1))

    def note_label(self, item: str, note: str) -> None:
        """A note on an item without a label or a skip is kept until it has one."""
        self.reasons[item] = note
        if (label := self.labels.get(item)) and note != label.note:
            self.workspace.annotate_label(self.annotator, item, note, **self.where)
            self.labels[item] = label._replace(note=note)
            self.message = f"The note is stored with your {'skip' if label.value is None else 'label'}."

    def take_back(self, item: str) -> None:
        self._take_back(item, None)
        self.history = [step for step in self.history if step[0] != item]

    def _take_back(self, item: str, before: Label | None) -> None:
        last = self.labels.get(item, Label(None, "", revealed=False))
        self._store(item, before)
        self.message = f"Your {'skip' if last.value is None else 'label'} is undone."
        if last.revealed and item not in self.seen:
            self.message += " You have seen the other verdicts since, so the gate keeps your blind verdict."

    def _store(self, item: str, label: Label | None, submission: str | None = None) -> None:
        if label is None:
            self.workspace.retract_label(self.annotator, item, **self.where)
            self.labels.pop(item, None)
            self.finished.discard(item)
            return
        self.workspace.label(
            self.annotator,
            {item: label.value},
            note=label.note,
            seen=item in self._seen_unnamed(),
            revealed=label.revealed,
            shuffled=True,
            submission=submission,
            **self.where,
        )
        self.labels[item] = label
        self.finished.add(item)
