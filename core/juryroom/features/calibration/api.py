"""The workspace's methods that test judges against people."""

import pandas as pd

from juryroom.domain.scope import Scope
from juryroom.features.base import Base, Names, for_guests
from juryroom.features.calibration import alternative, gate
from juryroom.features.calibration.alternative import Alternatives


class CalibrationApi(Base):
    @for_guests
    def gate(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        threshold: float | None = None,
        judges: Names = None,
        brief: bool = False,
    ) -> pd.DataFrame:
        """Each judge version's kappa with people on held-out labels, its `status`, and `why`.

        `threshold` replaces the stored one, 0.6 unless set, for this call alone. `judges` names the versions to
        test. Of more than 50, `brief` leaves out those that a newer version replaces.
        """
        return gate.gate(self._database, set_name, criterion, threshold, judges, brief=brief)

    @for_guests
    def judge_errors(self, judge: str, set_name: str, *, criterion: str | None = None) -> pd.DataFrame:
        """The sampled items on which a judge's score differs from the people's, the widest gap first."""
        return gate.errors(self._database, Scope(set_name, criterion), judge)

    def set_threshold(self, kappa: float, set_name: str, *, criterion: str | None = None) -> None:
        """Store the kappa that a judge of this criterion must clear."""
        gate.set_threshold(self._database, Scope(set_name, criterion), kappa)

    @for_guests
    def spot_checks(
        self, set_name: str, *, criterion: str | None = None, judges: Names = None, brief: bool = False
    ) -> pd.DataFrame:
        """Each judge's kappa with people on each draw, oldest first. `drift` marks a clear fall from the first."""
        return gate.spot_checks(self._database, set_name, criterion, judges, brief=brief)

    @for_guests
    def alternative_test(
        self, set_name: str, *, criterion: str | None = None, epsilon: float = 0.2, raters: Names = None
    ) -> Alternatives:
        """Whether each judge could take the place of one of the people, who are allowed a lead of `epsilon`.

        `raters` names the judges and the people who take part.
        """
        return alternative.alternatives(self._database, set_name, criterion, epsilon, raters)
