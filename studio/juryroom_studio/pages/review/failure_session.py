"""A session among the failed answers: one person's notes and tags."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from juryroom import JuryroomError
from juryroom.domain.scales import fold
from juryroom.features.review import Case
from juryroom.frames import records
from juryroom_studio.pages.review.session import Session

_AHEAD = 10


class Failure(NamedTuple):
    """A row of `Workspace.failed_answers`. A call that gave no answer has no `items`."""

    id: str
    items: list[str]
    agent: str
    why: str
    notes: dict[str, str]


@dataclass
class FailureSession(Session):
    """Its `items` are the ids of answers. `tagged` has those of each mode, in the order of the modes' keys."""

    failures: dict[str, Failure] = field(default_factory=dict)
    tagged: dict[str, set[str]] = field(default_factory=dict)
    noted: set[str] = field(default_factory=set)
    _rated: dict[str, Case] = field(default_factory=dict)

    @property
    def done(self) -> Collection[str]:
        return self.noted

    def start(self, linked: str | None, *, browsing: bool) -> None:
        self.set_items(self.failures)
        self.noted = {id_ for id_, failure in self.failures.items() if failure.notes}
        self.read_modes()
        self.place = 0 if browsing else self.first_open() % max(len(self.items), 1)
        if linked in self.members:
            self.place = self.items.index(str(linked))

    def read_modes(self) -> None:
        self.tagged = {row["name"]: set(row["answers"]) for row in records(self.workspace.failure_modes(self.set_name))}

    def cases_of(self, id_: str) -> list[Case]:
        """One for each point that the answer missed. Of its lost pairs, only the first."""
        if not (items := self.failures[id_].items):
            return [self.workspace.failed_call(id_, **self.where)]
        if items[0] not in self._rated:
            near = [id_, *self.items[max(self.place - 2, 0) : self.place + _AHEAD]]
            wanted = list(dict.fromkeys(item for one in near for item in self.failures[one].items))
            self._rated = dict(zip(wanted, self.workspace.cases(wanted, **self.where), strict=True))
        return [self._rated[item] for item in (items if self._rated[items[0]].point else items[:1])]

    def cases(self, items: Sequence[str]) -> list[Case]:
        return [self.cases_of(id_)[0] for id_ in items]

    def own_note(self, id_: str) -> str:
        return next((note for name, note in self.failures[id_].notes.items() if self.is_own(name)), "")

    def is_own(self, name: str) -> bool:
        return fold(name) == fold(self.annotator)

    def note(self, id_: str, typed: str) -> None:
        if typed.strip() == self.own_note(id_):
            return
        self.workspace.note_failure(id_, typed, self.set_name, annotator=self.annotator)
        others = {name: note for name, note in self.failures[id_].notes.items() if not self.is_own(name)}
        notes = others | ({self.annotator: typed.strip()} if typed.strip() else {})
        self.failures[id_] = self.failures[id_]._replace(notes=notes)
        (self.noted.add if notes else self.noted.discard)(id_)
        self.message = "The note is stored." if typed.strip() else "The note is taken back."

    def tag(self, id_: str, mode: str, tagged: bool) -> None:
        try:
            self.workspace.tag_failures([id_], mode, self.set_name, tagged=tagged)
        finally:
            # Another tab may have renamed or merged the mode.
            self.read_modes()
        self.message = f"Tagged: {mode}." if tagged else f"No longer tagged: {mode}."

    def tag_by_name(self, id_: str, name: str) -> None:
        if not name.strip():
            raise JuryroomError("Type the name of a failure mode, or press Esc.")
        self.tag(id_, self.workspace.save_failure_mode(name, self.set_name), True)
        self.form = ""
