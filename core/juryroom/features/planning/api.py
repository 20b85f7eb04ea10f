"""The workspace's methods that size a study."""

from collections.abc import Sequence
from typing import Unpack

from juryroom.domain.scope import Scope, Selection
from juryroom.features.base import Base, for_guests
from juryroom.features.planning import planning
from juryroom.features.planning.planning import Labelling, Study
from juryroom.features.scores import loading, pilot
from juryroom.features.scores.pilot import Pilot
from juryroom.stats.designs import DesignOptions


class PlanningApi(Base):
    @for_guests
    def power(
        self,
        *,
        effect: float | None = None,
        n: int | None = None,
        power: float | None = None,
        **design: Unpack[DesignOptions],
    ) -> Study:
        """The questions needed for `effect`, the smallest effect that `n` detect, or, given both, the power.

        `power` is 0.8 unless given. The design is as in `stats.sample_size`, and `pilot` can measure it.
        """
        return planning.study(effect, n, power, design)

    @for_guests
    def pilot(self, a: str, b: str, set_name: str, **which: Unpack[Selection]) -> Pilot:
        """The spread of two agents' scores on the questions that both answered, for `power` to plan with."""
        return pilot.pilot(loading.load(self._database, Scope(set_name, **which)), a, b)

    @for_guests
    def labels_needed(
        self, width: float, *, kappa: float, shares: Sequence[float] = (0.5, 0.5), weights: str | None = None
    ) -> Labelling:
        """The labels at which kappa's 95% interval is typically `width` from end to end.

        `kappa` is the agreement expected, and `shares` how often each value of the scale is given, in order.
        """
        return planning.labelling(width, kappa, shares, weights)
