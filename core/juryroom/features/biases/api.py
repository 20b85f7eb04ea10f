"""The methods that `biases` gives a workspace."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from juryroom.defaults import PROBED_QUESTIONS
from juryroom.features.base import Base, Names, for_guests
from juryroom.jobs.job import OnProgress

if TYPE_CHECKING:
    from juryroom.features.biases.checks import BiasChecks
    from juryroom.features.biases.wording_calls import Probed


class BiasesApi(Base):
    @for_guests
    def bias_checks(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        families: Mapping[str, str | None] | None = None,
        judges: Names = None,
    ) -> BiasChecks:
        """Whether length, position, its own model family or the wording sways each judge. It calls no model.

        `families` gives the model family of agents and judges by name, in place of the one assumed; None is no family.
        `judges` names the versions to check.
        """
        from juryroom.features.biases import checks

        return checks.check_all(self._database, set_name, criterion, {} if families is None else families, judges)

    def probe_wording(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        judges: Names = None,
        count: int = PROBED_QUESTIONS,
        seed: int = 0,
        concurrency: int = 8,
        max_cost: float | None = None,
        dry_run: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Probed:
        """Ask judges about one answer to each of `count` questions, under every wording, for `bias_checks`.

        The verdicts enter no score. Stored ones are not asked for again, and `dry_run` only counts the calls.
        Without `max_cost`, the spending cap is the lowest of the judges' runs.
        """
        from juryroom.features.biases import wording_calls

        options = wording_calls.Options(criterion, judges, count, seed, concurrency, max_cost)
        return wording_calls.probe(self._database, set_name, options, dry_run, on_progress)
