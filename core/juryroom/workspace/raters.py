"""Figures on the raters."""

from typing import Unpack

from juryroom.analysis import agreement, panel
from juryroom.analysis.agreement import Agreement
from juryroom.analysis.panel import Filters, Scope
from juryroom.workspace.base import Base, Names


class RaterFigures(Base):
    def agreement(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        level: str | None = None,
        weights: str | None = None,
        **filters: Unpack[Filters],
    ) -> Agreement:
        """Krippendorff's alpha, and Cohen's kappa for each pair. `level` and `weights` follow the scale."""
        [verdicts] = panel.load(self._database, Scope(set_name, criterion, raters, run, **filters), single=True)
        return agreement.agreement(verdicts, level, weights)
