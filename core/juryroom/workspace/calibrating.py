"""The gate, spot-checks and corrected scores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from juryroom import lazy
from juryroom.analysis.panel import Filters, Scope
from juryroom.workspace.base import Base

if TYPE_CHECKING:
    from juryroom.analysis import corrected, gate
else:
    corrected, gate = lazy.modules("juryroom.analysis", "corrected, gate")


class _Items(Filters, total=False):
    criterion: str | None
    raters: Sequence[str] | None
    run: int | None


class Calibrating(Base):
    def gate(self, set_name: str, *, criterion: str | None = None, threshold: float | None = None) -> pd.DataFrame:
        """Each judge version's kappa with people on held-out labels, its `status`, and `why`.

        `threshold` replaces the stored one, 0.6 unless set, for this call alone.
        """
        return gate.gate(self._database, set_name, criterion, threshold)

    def judge_errors(self, judge: str, set_name: str, *, criterion: str | None = None) -> pd.DataFrame:
        """The sampled items on which a judge's score differs from the people's, the widest gap first."""
        return gate.errors(self._database, Scope(set_name, criterion), judge)

    def set_threshold(self, kappa: float, set_name: str, *, criterion: str | None = None) -> None:
        """Store the kappa that a judge of this criterion must clear."""
        gate.set_threshold(self._database, Scope(set_name, criterion), kappa)

    def spot_checks(self, set_name: str, *, criterion: str | None = None) -> pd.DataFrame:
        """Each judge's kappa with people on each draw, oldest first. `drift` marks a clear fall from the first."""
        return gate.spot_checks(self._database, set_name, criterion)

    def corrected_scores(self, set_name: str, **which: Unpack[_Items]) -> pd.DataFrame:
        """Each agent's score in three `way`s: judges alone, people alone, and corrected, with the labels `saved`.

        `which` is any of criterion, run, agents, tags and formality, and the `raters` to use as judges.
        """
        return corrected.scores(self._database, Scope(set_name, **which))

    def corrected_comparisons(
        self, set_name: str, *, against: str | None = None, **which: Unpack[_Items]
    ) -> pd.DataFrame:
        """The same for the difference between every two agents, or between `against` and each other one."""
        return corrected.comparisons(self._database, Scope(set_name, **which), against)
