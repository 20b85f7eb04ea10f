"""The methods that `agreement` gives a workspace."""

from typing import Unpack

from juryroom.domain.scope import Scope, Selection
from juryroom.features.agreement import Agreement, Confusion, agreement, confusion, leniency, measures, reliability
from juryroom.features.agreement.leniency import Leniency
from juryroom.features.agreement.measures import Measures
from juryroom.features.agreement.reliability import Alphas, Repeats
from juryroom.features.base import Base, for_guests
from juryroom.features.ratings import table


class AgreementApi(Base):
    """`which` is any of criterion, raters, run, agents, tags and formality. `level` and `weights` follow the scale."""

    @for_guests
    def agreement(
        self,
        set_name: str,
        *,
        level: str | None = None,
        weights: str | None = None,
        statistic: str | None = "kappa",
        **which: Unpack[Selection],
    ) -> Agreement:
        """Krippendorff's alpha, Fleiss' kappa and raw agreement over all raters, and a `statistic` for each pair.

        That is kappa, alpha, raw or ac1. With None it is kappa, or alpha on a long or fractional scale.
        """
        return agreement.agreement(self._measures(set_name, which, level, weights), statistic)

    @for_guests
    def confusion(
        self,
        set_name: str,
        *,
        rater: str | None = None,
        truth: str | None = None,
        weights: str | None = None,
        **which: Unpack[Selection],
    ) -> Confusion:
        """A rater's verdicts against the `truth`: another rater's, or with "people" their majority or median verdict.

        By default it holds the first judge against the people, or against the first of them if they are under three.
        """
        return confusion.confusion(self._measures(set_name, which, None, weights), rater, truth)

    @for_guests
    def leniency(self, set_name: str, **which: Unpack[Selection]) -> Leniency:
        """How often each rater gives each verdict, and how much higher it scores the same items than people do."""
        return leniency.leniency(self._measures(set_name, which))

    @for_guests
    def left_out(self, set_name: str, *, level: str | None = None, **which: Unpack[Selection]) -> Alphas:
        """Alpha with each rater left out, beside alpha over them all."""
        return reliability.left_out(self._measures(set_name, which, level))

    @for_guests
    def self_agreement(self, set_name: str, *, level: str | None = None, **which: Unpack[Selection]) -> Repeats:
        """Each judge's agreement with itself, where it was asked more than once."""
        return reliability.self_agreement(self._measures(set_name, which, level))

    @for_guests
    def versus_people(self, set_name: str, *, level: str | None = None, **which: Unpack[Selection]) -> Alphas:
        """Each judge's alpha with one person at a time, beside the people's alpha among themselves."""
        return reliability.versus_people(self._measures(set_name, which, level))

    def _measures(
        self, set_name: str, which: Selection, level: str | None = None, weights: str | None = None
    ) -> Measures:
        [verdicts] = table.load(self._database, Scope(set_name, **which), single=True)
        return measures.measures(verdicts, level, weights)
