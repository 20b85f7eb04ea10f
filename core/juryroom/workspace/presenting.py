"""Showing a workspace to others: a guest's view, live rounds, and the demo afresh."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from juryroom import lazy
from juryroom.analysis.panel import Scope
from juryroom.defaults import DEMO_SETS, LIVE_ITEMS
from juryroom.errors import JuryroomError, listed
from juryroom.features.base import Base, Names
from juryroom.jobs import ACTIVE, Job
from juryroom.scales import fold
from juryroom.store import questions, removal
from juryroom.store.database import Tables
from juryroom.workspace.guest import Guest

if TYPE_CHECKING:
    from juryroom import demo
    from juryroom.review import live, live_agreement
    from juryroom.review.live import LiveRound, Vote
    from juryroom.review.live_agreement import LiveAgreement
else:
    [demo] = lazy.modules("juryroom", "demo")
    live, live_agreement = lazy.modules("juryroom.review", "live, live_agreement")


@dataclass(frozen=True)
class Reset:
    """`sets` are the demo's. `spared` have the name of one, but are the user's own."""

    sets: tuple[str, ...]
    spared: tuple[str, ...]

    @property
    def note(self) -> str:
        return f"Your own set with a demo's name stays as it is: {listed(self.spared)}." if self.spared else ""


class Presenting(Base):
    def as_guest(self, name: str | None = None, *, browser: str | None = None) -> Guest:
        """A view that lacks the private questions, and can only look and label as `name`; without one, only look.

        With a `browser`'s secret token, joining takes the name for it, and the view labels only while it has the name.
        """
        return Guest(cast(Any, self), name, browser)

    def start_live_round(
        self, set_name: str, *, criterion: str | None = None, count: int = LIVE_ITEMS, items: Names = None
    ) -> None:
        """Start on the next `count` drawn items, or on these `items`. A workspace has one round at a time."""
        live.start(self._database, Scope(set_name, criterion), count, items)

    def live_round(self) -> LiveRound | None:
        """The latest live round, as everyone may see it. None if there has been none."""
        return live.view(self._database)

    def label_live(
        self,
        annotator: str,
        item: str,
        verdict: str | float | None,
        *,
        note: str = "",
        seen: bool = False,
        shuffled: bool = False,
    ) -> None:
        """Give or change a verdict on the round's current item; None skips it. The options are those of `label`."""
        live.label(self._database, annotator, item, verdict, note, seen=seen, shuffled=shuffled)

    def live_vote(self, annotator: str) -> Vote | None:
        """This person's verdict and note on the round's current item. None until they have answered."""
        return live.vote_of(self._database, annotator)

    def reveal_live(self, item: str) -> None:
        """Store the verdicts on the current item as labels, and show them with the judges'."""
        live.reveal(self._database, item)

    def advance_live(self, item: str) -> None:
        """Go on from the current item. Verdicts that were not revealed are stored as labels all the same."""
        live.move_on(self._database, item)

    def end_live_round(self) -> None:
        """End the round early. Its remaining drawn items go back to Audit."""
        live.move_on(self._database, None)

    def live_agreement(self) -> LiveAgreement:
        """People with each other, and each judge with people, on the items that the latest round has revealed."""
        return live_agreement.agreement(self._database)

    def reset_demo(self, *, dry_run: bool = False) -> Reset:
        """Put the demo's sets back as shipped, deleting all that was added to them. `dry_run` only names them."""
        with self._database.read() if dry_run else self._database.write() as tables:
            shipped, spared = _demo_sets(tables)
            if not dry_run:
                for name, set_id in shipped.items():
                    self._refuse_if_busy(tables, name, set_id)
                    removal.remove_set(tables, set_id)
                demo.load(removal.Within(self._database, tables))
                shipped, _ = _demo_sets(tables)
        return Reset(tuple(shipped), spared)

    def _refuse_if_busy(self, tables: Tables, name: str, set_id: str) -> None:
        for stored in removal.jobs(tables, set_id):
            if Job(self.path, stored["job"]).progress(stored).state in ACTIVE:
                raise JuryroomError(f"Models are at work on {name}. Stop them, and then reset the demo.")


def _demo_sets(tables: Tables) -> tuple[dict[str, str], tuple[str, ...]]:
    """The ids of those that came with the demo, by name, and the names of the user's own."""
    names = [name for name in questions.list_sets(tables).name if fold(name) in DEMO_SETS]
    ids = {name: questions.find_set(tables, name) for name in names}
    shipped = {name: set_id for name, set_id in ids.items() if removal.came_recorded(tables, set_id)}
    return shipped, tuple(name for name in names if name not in shipped)
