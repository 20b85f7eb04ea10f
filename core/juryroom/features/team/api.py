"""The methods that `team` gives a workspace."""

from typing import Unpack

from juryroom.defaults import LIVE_ITEMS
from juryroom.domain.scope import Scope
from juryroom.features.base import Base, Names, for_guests
from juryroom.features.team import LiveAgreement, LiveRound, Vote, live, live_agreement, names
from juryroom.features.team.guest import Guest, VoteOptions


class TeamApi(Base):
    def free_name(self, name: str) -> bool:
        """Let the next guest who gives this name have it, with its work. Returns whether it was taken."""
        return names.free(self._database, name)

    def as_guest(self, name: str | None = None, *, browser: str | None = None) -> Guest:
        """A view that lacks the private questions, and can only look and label as `name`; without one, only look.

        With a `browser`'s secret token, joining takes the name for it, and the view labels only while it has the name.
        """
        return Guest(self, name, browser)

    def start_live_round(
        self, set_name: str, *, criterion: str | None = None, count: int = LIVE_ITEMS, items: Names = None
    ) -> None:
        """Start on the next `count` drawn items, or on these `items`. A workspace has one round at a time."""
        live.start(self._database, Scope(set_name, criterion), count, items)

    @for_guests
    def live_round(self) -> LiveRound | None:
        """The latest live round, as everyone may see it. None if there has been none."""
        return live.view(self._database)

    def label_live(self, annotator: str, item: str, verdict: str | float | None, **how: Unpack[VoteOptions]) -> None:
        """Give or change a verdict on the round's current item; None skips it. The options are those of `label`."""
        live.label(self._database, annotator, item, verdict, **how)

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

    @for_guests
    def live_agreement(self) -> LiveAgreement:
        """People with each other, and each judge with people, on the items that the latest round has revealed."""
        return live_agreement.agreement(self._database)
