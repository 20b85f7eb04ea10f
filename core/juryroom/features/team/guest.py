"""A guest's view of a workspace. It refuses every method that is neither defined here nor marked `for_guests`."""

import copy
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, ParamSpec, TypedDict, TypeVar, Unpack

from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError
from juryroom.features.base import FOR_GUESTS, Base
from juryroom.features.labels import clean_name
from juryroom.features.labels.api import LabelsApi
from juryroom.features.people import Round
from juryroom.features.people.api import PeopleApi
from juryroom.features.review import Case, rulings, seen
from juryroom.features.review.api import ReviewApi
from juryroom.features.runs.api import RunsApi
from juryroom.features.team import live, names
from juryroom.features.team.live import Vote
from juryroom.store.database import Database
from juryroom.store.public import Public, private_count

if TYPE_CHECKING:
    from juryroom.features.runs import Run

Given = ParamSpec("Given")
Result = TypeVar("Result")

# In place of a refusal that names the workspace's folder.
OUT_OF_ORDER = "The workspace cannot be used just now. The host can see why."

# The methods for guests that give verdicts item by item. They leave out what the guest has yet to label or score.
_QUEUES = ("disagreements", "queues", "kept_blind")
_ROWS_OF_ITEMS = ("labels", "rulings", "drawn", "judge_errors")
# The methods whose results differ from guest to guest, and must be cached for each.
PERSONAL = frozenset({*_QUEUES, *_ROWS_OF_ITEMS, "case", "cases", "withheld"})


class VoteOptions(TypedDict, total=False):
    note: str
    seen: bool
    shuffled: bool


class _LabelOptions(VoteOptions, total=False):
    criterion: str | None
    revealed: bool
    submission: str | None


class _Methods(LabelsApi, PeopleApi, ReviewApi, RunsApi):
    """The methods that a guest's own ones call once they have checked the arguments."""

    def __init__(self, database: Database) -> None:
        self.path, self._database = database.folder, database


class Guest:
    """It reads the workspace without its private questions. Without a name it can change nothing.

    A label is stored through the whole workspace, so that it keeps its draw and the record of what was seen.
    """

    def __init__(self, workspace: Base, name: str | None, browser: str | None = None) -> None:
        self.name, self._browser = None if name is None else clean_name(name), browser
        self._database, self._view = workspace._database, copy.copy(workspace)
        self._view._database = Public(self._database)
        self._whole, self._public = _Methods(self._database), _Methods(self._view._database)
        self._revision = workspace.revision

    def __getattr__(self, name: str) -> Callable[..., object]:
        if name.startswith("_") or not hasattr(self._view, name):
            raise AttributeError(name)
        if name not in FOR_GUESTS:
            raise JuryroomError("Only the host can do that." if self.name else "The workspace is read-only here.")
        return partial(self._call, self._read, name)

    def join(self) -> str:
        """Become one of the annotators, and take the name for this browser. Returns the name as stored."""
        if self.name and self._browser:
            return self._call(names.claim, self._database, self.name, self._browser)
        return self._call(self._whole.save_annotator, self._own_name(self.name or ""))

    def has_name(self) -> bool:
        """False once the host has freed the name that this browser took."""
        if self.name and self._browser:
            return self._call(names.is_held_by, self._database, self.name, self._browser)
        return self.name is not None

    def withheld(self, set_name: str, *, criterion: str | None = None) -> set[str]:
        """The items that wait for a live round's reveal, for this guest's label, or for their score in a round."""
        return self._call(seen.withheld, self._view._database, Scope(set_name, criterion), self.name)

    def hidden(self, set_name: str) -> int:
        """The number of private questions, which every figure of this view leaves out."""
        return self._call(private_count, self._database, set_name)

    def revision(self) -> object:
        return self._call(self._revision)

    def runs(self, set_name: str) -> list["Run"]:
        return [replace(run, scheduler=None, max_cost=None) for run in self._call(self._public.runs, set_name)]

    def case(self, item: str, set_name: str, *, criterion: str | None = None) -> Case:
        return self.cases([item], set_name, criterion=criterion)[0]

    def cases(self, items: Sequence[str], set_name: str, *, criterion: str | None = None) -> list[Case]:
        """An item that is `withheld` has no verdicts yet."""
        found = self._call(self._public.cases, items, set_name, criterion=criterion)
        withheld = self.withheld(set_name, criterion=criterion)
        return [case.blind() if case.item in withheld else case for case in found]

    def seen(self, annotator: str, set_name: str, *, criterion: str | None = None) -> set[str]:
        return self._call(self._public.seen, self._own_name(annotator), set_name, criterion=criterion)

    def record_seen(self, annotator: str, items: Iterable[str], set_name: str, *, criterion: str | None = None) -> None:
        name, items = self._own_name(annotator), self._call(self._visible, items, set_name)
        self._call(self._whole.record_seen, name, items, set_name, criterion=criterion)

    def annotate_label(
        self, annotator: str, item: str, note: str, set_name: str, *, criterion: str | None = None
    ) -> None:
        name, [item] = self._own_name(annotator), self._call(self._visible, [item], set_name)
        self._call(self._whole.annotate_label, name, item, note, set_name, criterion=criterion)

    def label(
        self,
        annotator: str,
        verdicts: Mapping[str, str | float | None],
        set_name: str,
        **options: Unpack[_LabelOptions],
    ) -> None:
        name = self._own_name(annotator)
        self._call(self._visible, verdicts, set_name)
        self._call(self._whole.label, name, verdicts, set_name, **options)

    def retract_label(self, annotator: str, item: str, set_name: str, *, criterion: str | None = None) -> None:
        name, [item] = self._own_name(annotator), self._call(self._visible, [item], set_name)
        self._call(self._whole.retract_label, name, item, set_name, criterion=criterion)

    def label_live(self, annotator: str, item: str, verdict: str | float | None, **how: Unpack[VoteOptions]) -> None:
        self._call(live.label, self._database, self._own_name(annotator), item, verdict, **how)

    def live_vote(self, annotator: str) -> Vote | None:
        return self._call(live.vote_of, self._view._database, self._own_name(annotator))

    def calibration_round(
        self, annotator: str, set_name: str, *, criterion: str | None = None, number: int | None = None
    ) -> Round | None:
        """Only under their own name: someone who is not in the round is shown its key."""
        name = self._own_name(annotator)
        return self._call(self._public.calibration_round, name, set_name, criterion=criterion, number=number)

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
        if (found := self.calibration_round(annotator, set_name, criterion=criterion, number=number)) is None:
            raise JuryroomError("There is no calibration round that guests can take part in.")
        score = partial(self._whole.score_example, criterion=criterion, number=found.number, note=note)
        self._call(score, annotator, place, verdict, set_name)

    def _read(self, name: str, /, *arguments: object, **options: object) -> object:
        """Calls a method that is marked `for_guests`."""
        method = getattr(self._view, name)
        if self.name and name in _QUEUES:
            options["annotator"] = self.name
        found = method(*arguments, **options)
        if self.name and name in _ROWS_OF_ITEMS:
            given = inspect.signature(method).bind(*arguments, **options).arguments
            withheld = self.withheld(given["set_name"], criterion=given.get("criterion"))
            return found[~found["item"].isin(withheld)].reset_index(drop=True)
        return found

    def _own_name(self, annotator: str) -> str:
        if self.name is None:
            raise JuryroomError("The workspace is read-only here.")
        if fold(annotator) != fold(self.name):
            raise JuryroomError(f"You are here as {self.name}, and can label only under that name.")
        if not self.has_name():
            raise JuryroomError(f"This browser no longer has the name {self.name}. Reload the page to join again.")
        return self.name

    def _visible(self, items: Iterable[str], set_name: str) -> list[str]:
        """These items. A private one gets the same refusal as one that does not exist."""
        with self._view._database.read() as tables:
            return list(rulings.find_items(tables, set_name, items))

    def _call(self, method: Callable[Given, Result], /, *arguments: Given.args, **options: Given.kwargs) -> Result:
        """Every call goes through here, so that no refusal tells a guest where the workspace lies."""
        try:
            return method(*arguments, **options)
        except JuryroomError as refusal:
            if str(self._database.folder) in str(refusal):
                raise JuryroomError(OUT_OF_ORDER) from None
            raise
