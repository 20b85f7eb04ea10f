"""One person's place in a queue. The order is frozen while they work."""

import uuid
from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypedDict

from juryroom import JuryroomError, Workspace
from juryroom.features.review import Case

# Reading this many items takes hardly longer than reading one.
_AHEAD = 25


def _token() -> str:
    return uuid.uuid4().hex[:12]


class Ruled(NamedTuple):
    ruling: str | None = None
    note: str = ""
    cause: str = ""
    annotator: str = ""


class Where(TypedDict):
    set_name: str
    criterion: str


@dataclass
class Session:
    """`place` equals the number of items at the end of the queue. `turn` changes with every action.

    `notes` and `causes` hold what was entered for each item, so that skipping does not lose it. `form` names what
    stands in for the usual buttons. `history` has each action's item, and how to undo it. `fixed` are the questions
    whose reference was changed here, and which need new verdicts. What is shown is recorded as seen by the `viewer`.
    `ruled` has the rulings made in Juryroom, and `imported` those that came in a file.
    """

    workspace: Workspace
    set_name: str
    criterion: str
    annotator: str
    viewer: str | None = None
    items: list[str] = field(default_factory=list, init=False)
    members: set[str] = field(default_factory=set, init=False)
    place: int = 0
    turn: str = field(default_factory=_token)
    message: str = ""
    refusal: str = ""
    form: str = ""
    linked: str | None = None
    fixed: set[str] = field(default_factory=set)
    notes: dict[str, str] = field(default_factory=dict)
    causes: dict[str, str] = field(default_factory=dict)
    history: list[tuple[str, Callable[[], None]]] = field(default_factory=list)
    ruled: dict[str, Ruled] = field(default_factory=dict)
    imported: dict[str, Ruled] = field(default_factory=dict)
    _cases: dict[str, Case] = field(default_factory=dict)
    _recorded: set[str] = field(default_factory=set)

    @property
    def item(self) -> str | None:
        return self.items[self.place] if self.place < len(self.items) else None

    @property
    def done(self) -> Collection[str]:
        return ChainMap(self.ruled, self.imported)

    def set_items(self, items: Iterable[str]) -> None:
        self.items = list(items)
        self.members = set(self.items)

    @property
    def where(self) -> Where:
        return {"set_name": self.set_name, "criterion": self.criterion}

    def start(self, linked: str | None, *, browsing: bool) -> None:
        """A linked item that the queue does not hold joins it at the front.

        Someone who is `browsing` came to see these items, and is shown them even if all are settled.
        """
        self.read_rulings()
        self.imported = {item: one for item, one in self._rulings(imported=True).items() if item not in self.ruled}
        self.place = self.first_open()
        if browsing and self.item is None:
            self.place = 0
        if linked and linked not in self.items:
            try:
                self.cases([linked])
            except JuryroomError:
                self.refusal = f"The item in this link is not in {self.set_name}. Showing the queue instead."
                return
            self.linked = linked
            self.set_items([linked, *self.items])
        if linked:
            self.place = self.items.index(linked)

    def rename(self, annotator: str, viewer: str | None) -> None:
        """Saying who you are keeps your place. What is on screen then counts as seen under that name too."""
        if viewer != self.viewer:
            self._recorded = set()
        self.annotator, self.viewer = annotator, viewer

    def case(self, item: str) -> Case:
        ruling = self.ruled.get(item) or self.imported.get(item, Ruled())
        return replace(self.cases([item])[0], **ruling._asdict())

    def cases(self, items: Sequence[str]) -> list[Case]:
        """Their rulings may be out of date. `case` has the current one."""
        if any(item not in self._cases for item in items):
            near = list(dict.fromkeys([*items, *self.items[max(self.place - 3, 0) : self.place + _AHEAD]]))
            self._cases = dict(zip(near, self.workspace.cases(near, **self.where), strict=True))
        return [self._cases[item] for item in items]

    def record_seen(self, items: Iterable[str]) -> None:
        if self.viewer and (new := set(items) - self._recorded):
            self.workspace.record_seen(self.viewer, new, **self.where)
            self._recorded |= new

    def read_rulings(self) -> None:
        """Someone else may be ruling too."""
        self.ruled = self._rulings(imported=False)

    def _rulings(self, *, imported: bool) -> dict[str, Ruled]:
        rulings = self.workspace.rulings(**self.where, imported=imported)
        columns = (rulings[name].tolist() for name in Ruled._fields)
        return dict(zip(rulings["item"].tolist(), map(Ruled, *columns), strict=True))

    def first_open(self, start: int = 0) -> int:
        done = self.done
        return next((i for i in range(start, len(self.items)) if self.items[i] not in done), len(self.items))

    def act(self, turn: str, action: Callable[..., None], *arguments: object) -> None:
        """Do what a button drawn on `turn` asks, unless the screen has moved on since."""
        if turn != self.turn:
            self.message = "That click came after the item had changed, and did not count."
            return
        self.message = self.refusal = ""
        try:
            self.attempt(action, *arguments)
        finally:
            self.turn = _token()

    def attempt(self, action: Callable[..., None], *arguments: object) -> None:
        try:
            action(*arguments)
        except JuryroomError as refusal:
            self.refusal = str(refusal)

    def go(self, place: int) -> None:
        self.place, self.form = max(0, min(place, len(self.items))), ""

    def open(self, form: str) -> None:
        self.form = form

    def choose_cause(self, item: str, cause: str, then: str) -> None:
        self.causes[item], self.form = cause, then
        self.message = "The cause is stored when you rule."
        if item in self.ruled:
            self.workspace.annotate_ruling(item, cause=cause, **self.where)
            self.read_rulings()
            self.message = "The cause is stored with the ruling."

    def note_ruling(self, item: str, typed: str, note: str) -> None:
        """`typed` is in the screen's terms, and `note` in the store's. It is a draft until there is a ruling."""
        self.notes[item] = typed
        if item in self.ruled and note.strip() != self.ruled[item].note:
            self.workspace.annotate_ruling(item, note=note, **self.where)
            self.read_rulings()
            self.message = "The note is stored with the ruling."

    def rule(self, item: str, value: str, note: str, said: str) -> None:
        """`value` and `note` are in the store's terms, and `said` in the screen's."""
        cause = self.causes.get(item, self.ruled.get(item, Ruled()).cause)
        self.change(item, Ruled(value, note, cause, self.annotator))
        self.message = f"Ruled {said} on item {self.place + 1:,}{f' ({cause})' if cause else ''}."
        self.go(self.first_open(self.place + 1))

    def change(self, item: str, new: Ruled) -> None:
        """Store a ruling as a step that can be undone. An empty one retracts."""
        before = self.ruled.get(item, Ruled())
        self._put(item, new, self.turn)
        self.history.append((item, partial(self._restore, item, before)))

    def undo(self) -> None:
        """Put the last item changed here back as it was, and return to it."""
        item, put_back = self.history.pop()
        self.go(self.items.index(item) if item in self.items else self.place)
        put_back()

    def fix_reference(self, item: str, references: str) -> None:
        fixed = self.workspace.fix_reference(item, references, self.set_name)
        self._cases, self.form, self.message = {}, "", str(fixed)
        before = self.items, self.history, set(self.fixed), dict(self.causes)
        self.fixed = self.fixed - {fixed.question_id} if fixed.restored else self.fixed | {fixed.question_id}
        # A verdict on the question's other items would count for nothing now.
        gone = set(fixed.stale) - {item}
        self.set_items(one for one in self.items if one not in gone)
        self.history = [step for step in self.history if step[0] not in gone]
        self.place = self.items.index(item)
        self.causes.setdefault(item, "reference wrong")

        def put_back() -> None:
            self.workspace.fix_reference(item, fixed.earlier or None, self.set_name)
            items, self.history, self.fixed, self.causes = before
            self.set_items(items)
            self.place, self._cases = self.items.index(item), {}
            self.message = "The fix is undone: the question has its earlier reference, and its ratings back."

        self.history.append((item, put_back))

    def _restore(self, item: str, before: Ruled) -> None:
        self._put(item, before)
        self.message = "Your last ruling is undone."

    def _put(self, item: str, new: Ruled, submission: str | None = None) -> None:
        if new.ruling is None:
            self.workspace.retract(item, **self.where)
        else:
            about = {"note": new.note, "cause": new.cause, "annotator": new.annotator}
            self.workspace.rule(item, new.ruling, **about, submission=submission, **self.where)
        self.read_rulings()
