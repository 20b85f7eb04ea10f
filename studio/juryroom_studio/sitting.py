"""One person's place in the review queue. The order is frozen while they work."""

import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from juryroom import JuryroomError, Workspace


def _token() -> str:
    return uuid.uuid4().hex[:12]


@dataclass
class Sitting:
    """`place` equals the number of items at the end of the queue. `turn` changes with every action.

    `notes` holds what was typed for each item, so that skipping does not lose it.
    """

    workspace: Workspace
    set_name: str
    criterion: str
    items: Sequence[str]
    place: int = 0
    turn: str = field(default_factory=_token)
    message: str = ""
    refusal: str = ""
    notes: dict[str, str] = field(default_factory=dict)
    history: list[tuple[str, str | None, str]] = field(default_factory=list)

    @property
    def item(self) -> str | None:
        return self.items[self.place] if self.place < len(self.items) else None

    def settled(self) -> set[str]:
        return set(self.workspace.rulings(self.set_name, criterion=self.criterion)["item"]) & set(self.items)

    def first_open(self, settled: Collection[str], start: int = 0) -> int:
        return next((i for i in range(start, len(self.items)) if self.items[i] not in settled), len(self.items))

    def act(self, turn: str, action: Callable[..., None], *arguments: object) -> None:
        """Do what a button drawn on `turn` asks, unless the screen has moved on since."""
        if turn != self.turn:
            self.message = "That click came after the item had changed, and did not count."
            return
        self.message = self.refusal = ""
        try:
            action(*arguments)
        except JuryroomError as refusal:
            self.refusal = str(refusal)
        finally:
            self.turn = _token()

    def rule(self, item: str, value: str, note: Callable[[], str]) -> None:
        before = self.workspace.case(item, self.set_name, criterion=self.criterion)
        self.workspace.rule(item, value, self.set_name, criterion=self.criterion, note=note(), submission=self.turn)
        self.history.append((item, before.ruling, before.note))
        self.message = f"Ruled {before.criterion.scale.label(value)} on item {self.place + 1:,}."
        self.place = self.first_open(self.settled(), self.place + 1)

    def undo(self) -> None:
        """Put the last item ruled here back as it was, and return to it."""
        item, ruling, note = self.history.pop()
        if ruling is None:
            self.workspace.retract(item, self.set_name, criterion=self.criterion)
        else:
            self.workspace.rule(item, ruling, self.set_name, criterion=self.criterion, note=note)
        self.place = self.items.index(item)
        self.message = "Your last ruling is undone."

    def retract(self, item: str) -> None:
        before = self.workspace.case(item, self.set_name, criterion=self.criterion)
        self.workspace.retract(item, self.set_name, criterion=self.criterion)
        self.history.append((item, before.ruling, before.note))

    def go(self, place: int) -> None:
        self.place = max(0, min(place, len(self.items)))
