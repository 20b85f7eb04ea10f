"""The methods that `biases` gives a workspace."""

from collections.abc import Mapping

from juryroom.defaults import PROBED_QUESTIONS
from juryroom.domain.progress import OnProgress
from juryroom.features.base import Base, Names, for_guests
from juryroom.features.biases import checks, probes
from juryroom.features.biases.checks import BiasChecks
from juryroom.features.biases.probes import Probed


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
        By default all judges that can be asked are, and the spending cap is the lowest that their runs had.
        """
        options = probes.Options(set_name, criterion, judges, count, seed, concurrency, max_cost)
        return probes.probe(self._database, options, dry_run, on_progress)
