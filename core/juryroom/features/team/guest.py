"""A guest's view of a workspace. What is not listed here is refused."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError
from juryroom.features.base import FOR_GUESTS
from juryroom.features.ratings.table import criterion_of
from juryroom.store import labels, questions
from juryroom.store.public import Public, private_count

if TYPE_CHECKING:
    import pandas as pd

    from juryroom.features.people.rounds import Round
    from juryroom.features.review.rulings import Case
    from juryroom.features.runs.control import Run
    from juryroom.features.team.live import Vote

Result = TypeVar("Result")

# In place of a refusal that names the workspace's folder.
OUT_OF_ORDER = "The workspace cannot be used just now. The host can see why."

# The methods for guests that give verdicts item by item. They leave out what the guest has yet to label or score.
_QUEUES = ("disagreements", "queues", "kept_blind")
_ROWS_OF_ITEMS = ("labels", "rulings", "drawn", "judge_errors")
# So their results differ from guest to guest.
PERSONAL = frozenset({*_QUEUES, *_ROWS_OF_ITEMS, "case", "cases", "withheld"})


class Guest:
    """It has the methods marked `for_guests`, and those below. Without a name it can change nothing.

    A label is stored through the whole workspace, so that it keeps its draw and the record of what was seen.
    """

    def __init__(self, workspace: Any, name: str | None, browser: str | None = None) -> None:
        from juryroom.features.labels import labels as labelling

        self.name, self._browser = None if name is None else labelling.clean_name(name), browser
        self._whole, self._public = workspace, copy.copy(workspace)
        self._public._database = Public(workspace._database)

    def __getattr__(self, name: str) -> Any:
        if name in _QUEUES and self.name:
            return partial(self._own_queue, getattr(self._public, name))
        if name in _ROWS_OF_ITEMS and self.name:
            return partial(self._without_withheld, getattr(self._public, name))
        if name in FOR_GUESTS:
            return partial(self._call, getattr(self._public, name))
        if name.startswith("_") or not hasattr(self._whole, name):
            raise AttributeError(name)
        raise JuryroomError("Only the host can do that." if self.name else "The workspace is read-only here.")

    def join(self) -> str:
        """Become one of the annotators, and take the name for this browser. Returns the name as stored."""
        from juryroom.features.team import names

        if self.name and self._browser:
            return self._call(names.claim, self._whole._database, self.name, self._browser)
        return str(self._call(self._whole.save_annotator, self._own(self.name or "")))

    def has_name(self) -> bool:
        """False once the host has freed the name that this browser took."""
        from juryroom.features.team import names

        if self.name and self._browser:
            return self._call(names.is_held_by, self._whole._database, self.name, self._browser)
        return self.name is not None

    def withheld(self, set_name: str, *, criterion: str | None = None) -> set[str]:
        """The items that wait for a live round's reveal, for this guest's label, or for their score in a round."""
        from juryroom.features.review import seen as sightings

        def read() -> set[str]:
            with self._public._database.read() as tables:
                return sightings.withheld(tables, criterion_of(tables, Scope(set_name, criterion)).id, self.name)

        return self._call(read)

    def hidden(self, set_name: str) -> int:
        """The number of private questions, which every figure of this view leaves out."""

        def count() -> int:
            with self._whole._database.read() as tables:
                return private_count(tables, questions.find_set(tables, set_name))

        return self._call(count)

    def revision(self) -> object:
        return self._call(self._whole.revision)

    def runs(self, set_name: str) -> list[Run]:
        return [replace(run, scheduler=None, max_cost=None) for run in self._call(self._public.runs, set_name)]

    def case(self, item: str, set_name: str, *, criterion: str | None = None) -> Case:
        return self.cases([item], set_name, criterion=criterion)[0]

    def cases(self, items: Sequence[str], set_name: str, *, criterion: str | None = None) -> list[Case]:
        """An item that is `withheld` has no verdicts yet."""
        from juryroom.features.team import live

        found = self._call(self._public.cases, items, set_name, criterion=criterion)
        withheld = self.withheld(set_name, criterion=criterion)
        return [live.blind(case) if case.item in withheld else case for case in found]

    def seen(self, annotator: str, set_name: str, **which: Any) -> set[str]:
        found: set[str] = self._call(self._public.seen, self._own(annotator), set_name, **which)
        return found

    def record_seen(self, annotator: str, items: Iterable[str], set_name: str, **which: Any) -> None:
        name, items = self._own(annotator), [items] if isinstance(items, str) else list(items)
        self._call(self._refuse_unseen, items, set_name)
        self._call(self._whole.record_seen, name, items, set_name, **which)

    def annotate_label(self, annotator: str, item: str, note: str, set_name: str, **which: Any) -> None:
        name = self._own(annotator)
        self._call(self._refuse_unseen, [item], set_name)
        self._call(self._whole.annotate_label, name, item, note, set_name, **which)

    def label(self, annotator: str, verdicts: Mapping[str, Any], set_name: str, **how: Any) -> None:
        name = self._own(annotator)
        self._call(self._refuse_unseen, verdicts, set_name)
        self._call(self._whole.label, name, verdicts, set_name, **how)

    def retract_label(self, annotator: str, item: str, set_name: str, **which: Any) -> None:
        name = self._own(annotator)
        self._call(self._refuse_unseen, [item], set_name)
        self._call(self._whole.retract_label, name, item, set_name, **which)

    def label_live(self, annotator: str, item: str, verdict: str | float | None, **how: Any) -> None:
        self._call(self._whole.label_live, self._own(annotator), item, verdict, **how)

    def live_vote(self, annotator: str) -> Vote | None:
        vote: Vote | None = self._call(self._public.live_vote, self._own(annotator))
        return vote

    def calibration_round(self, annotator: str, set_name: str, **which: Any) -> Round | None:
        """Under another name, it would show the key."""
        held: Round | None = self._call(self._public.calibration_round, self._own(annotator), set_name, **which)
        return held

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
        if (held := self.calibration_round(annotator, set_name, criterion=criterion, number=number)) is None:
            raise JuryroomError("There is no calibration round that guests can take part in.")
        which = {"criterion": criterion, "number": held.number, "note": note}
        self._call(self._whole.score_example, annotator, place, verdict, set_name, **which)

    def _own(self, annotator: str) -> str:
        if self.name is None:
            raise JuryroomError("The workspace is read-only here.")
        if fold(annotator) != fold(self.name):
            raise JuryroomError(f"You are here as {self.name}, and can label only under that name.")
        if not self.has_name():
            raise JuryroomError(f"This browser no longer has the name {self.name}. Reload the page to join again.")
        return self.name

    def _own_queue(self, method: Callable[..., Result], /, *arguments: Any, **options: Any) -> Result:
        return self._call(method, *arguments, **options | {"annotator": self.name})

    def _without_withheld(self, method: Callable[..., pd.DataFrame], /, *arguments: Any, **options: Any) -> Any:
        rows = self._call(method, *arguments, **options)
        given = inspect.signature(method).bind(*arguments, **options).arguments
        withheld = self.withheld(given["set_name"], criterion=given.get("criterion"))
        return rows[~rows["item"].isin(withheld)].reset_index(drop=True)

    def _refuse_unseen(self, items: Iterable[str], set_name: str) -> None:
        """A private item gets the same refusal as one that does not exist."""
        from juryroom.features.review import rulings

        with self._public._database.read() as tables:
            known = labels.are_pairs(tables, questions.find_set(tables, set_name), list(items) or [""])
        if unknown := [item for item in items if item not in known]:
            raise rulings.no_item(set_name, unknown[0])

    def _call(self, method: Callable[..., Result], /, *arguments: Any, **options: Any) -> Result:
        try:
            return method(*arguments, **options)
        except JuryroomError as refusal:
            if str(self._whole.path) in str(refusal):
                raise JuryroomError(OUT_OF_ORDER) from None
            raise
