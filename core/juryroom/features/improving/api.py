"""The methods that `improving` gives a workspace."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from juryroom.defaults import BUDGET
from juryroom.domain.progress import OnProgress
from juryroom.features.base import Base

if TYPE_CHECKING:
    from juryroom.features.improving import Improvement, ImprovementForecast, VersionTrial


class ImprovingApi(Base):
    def try_judge_version(
        self,
        judge: str | Callable[..., object],
        set_name: str,
        *,
        definition: Mapping[str, object] | None = None,
        against: str | None = None,
        criterion: str | None = None,
        max_cost: float | None = None,
        send_private: bool = False,
        dry_run: bool = False,
        on_progress: OnProgress | None = None,
    ) -> VersionTrial:
        """What a judge's new version fixes and breaks on the answers that people have settled. No score changes.

        The new version is the saved one, a callable, or an unsaved `definition`. It is compared with the judge's last
        version in the set, or with the rater `against`. A later run reuses the calls, and `dry_run` only counts them.
        """
        from juryroom.features.improving import versions

        options = versions.Options(definition, against, criterion, max_cost, send_private)
        if dry_run:
            return versions.forecast(self._database, judge, set_name, options)
        return versions.run(self._database, judge, set_name, options, on_progress)

    def forecast_improvement(
        self,
        judge: str,
        set_name: str,
        *,
        criterion: str | None = None,
        reflection_model: str | None = None,
        budget: int = BUDGET,
    ) -> ImprovementForecast:
        """What `improve` would learn from and test on, and about how many calls it would make. Calls no one."""
        from juryroom.features.improving import forecast, material

        found = material.load(self._database, set_name, criterion, judge)
        return forecast.make(found, budget, forecast.reflector(found.spec, reflection_model))

    def improve(
        self,
        judge: str,
        set_name: str,
        *,
        criterion: str | None = None,
        reflection_model: str | None = None,
        budget: int = BUDGET,
        max_cost: float | None = None,
        wait: bool = True,
        on_progress: OnProgress | None = None,
    ) -> Improvement:
        """Optimise a judge's instructions on people's rulings, and test them on held-out labels.

        No judge or score changes until the result is adopted. A model's failure is not raised: it is in `progress`.
        Without `max_cost`, the spending cap is that of the judge's run.
        """
        from juryroom.features.improving import control, material

        found = material.load(self._database, set_name, criterion, judge)
        number = control.register(self._database, found, reflection_model, budget, max_cost)
        return control.start(self._database, number, wait, on_progress)

    def improvements(self, set_name: str, *, criterion: str | None = None) -> list[Improvement]:
        """The attempts, newest first."""
        from juryroom.features.improving import control

        return control.of_set(self._database, set_name, criterion)

    def stop_improvement(self, number: int) -> None:
        """Stop an attempt once its calls under way have ended."""
        from juryroom.features.improving import control

        if control.status(self._database, number).progress.active:
            control.job_of(self._database, number).stop()

    def resume_improvement(
        self, number: int, *, max_cost: float | None = None, wait: bool = True, on_progress: OnProgress | None = None
    ) -> Improvement:
        """Test the new version on the held-out labels that it lacks, new ones too. Without one, optimise again."""
        from juryroom.features.improving import control

        control.reopen(self._database, number, max_cost)
        return control.start(self._database, number, wait, on_progress)

    def adopt_improvement(self, number: int, *, name: str | None = None) -> Improvement:
        """Save the new version, by default as the judge's newest. Resume the returned `run` to have it rate the set."""
        from juryroom.features.improving import adoption, control

        adoption.adopt(self._database, number, name)
        return control.status(self._database, number)
