"""Figures on the raters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from juryroom import lazy
from juryroom.analysis import panel
from juryroom.analysis.panel import Filters, Scope
from juryroom.features.base import Base

if TYPE_CHECKING:
    from juryroom.analysis import agreement, confusion, leniency, measures, reliability
    from juryroom.analysis.agreement import Agreement
    from juryroom.analysis.confusion import Confusion
    from juryroom.analysis.leniency import Leniency
    from juryroom.analysis.measures import Measures
    from juryroom.analysis.reliability import Alphas, Repeats
else:
    agreement, confusion, leniency, measures, reliability = lazy.modules(
        "juryroom.analysis", "agreement, confusion, leniency, measures, reliability"
    )


class _Ratings(Filters, total=False):
    criterion: str | None
    raters: Sequence[str] | None
    run: int | None


class RaterFigures(Base):
    """`which` is any of criterion, raters, run, agents, tags and formality. `level` and `weights` follow the scale."""

    def agreement(
        self,
        set_name: str,
        *,
        level: str | None = None,
        weights: str | None = None,
        statistic: str | None = "kappa",
        **which: Unpack[_Ratings],
    ) -> Agreement:
        """Krippendorff's alpha, Fleiss' kappa and raw agreement over all raters, and a `statistic` for each pair.

        That is kappa, alpha, raw or ac1. With None it is kappa, or alpha on a long or fractional scale.
        """
        return agreement.agreement(self._measures(set_name, which, level, weights), statistic)

    def confusion(
        self,
        set_name: str,
        *,
        rater: str | None = None,
        truth: str | None = None,
        weights: str | None = None,
        **which: Unpack[_Ratings],
    ) -> Confusion:
        """A rater's verdicts against the `truth`: another rater's, or with "people" their majority or median verdict.

        By default it holds the first judge against the people, or against the first of them if they are under three.
        """
        return confusion.confusion(self._measures(set_name, which, None, weights), rater, truth)

    def leniency(self, set_name: str, **which: Unpack[_Ratings]) -> Leniency:
        """How often each rater gives each verdict, and how much higher it scores the same items than people do."""
        return leniency.leniency(self._measures(set_name, which))

    def left_out(self, set_name: str, *, level: str | None = None, **which: Unpack[_Ratings]) -> Alphas:
        """Alpha with each rater left out, beside alpha over them all."""
        return reliability.left_out(self._measures(set_name, which, level))

    def self_agreement(self, set_name: str, *, level: str | None = None, **which: Unpack[_Ratings]) -> Repeats:
        """Each judge's agreement with itself, where it was asked more than once."""
        return reliability.self_agreement(self._measures(set_name, which, level))

    def versus_people(self, set_name: str, *, level: str | None = None, **which: Unpack[_Ratings]) -> Alphas:
        """Each judge's alpha with one person at a time, beside the people's alpha among themselves."""
        return reliability.versus_people(self._measures(set_name, which, level))

    def _measures(
        self, set_name: str, which: _Ratings, level: str | None = None, weights: str | None = None
    ) -> Measures:
        [verdicts] = panel.load(self._database, Scope(set_name, **which), single=True)
        return measures.measures(verdicts, level, weights)
