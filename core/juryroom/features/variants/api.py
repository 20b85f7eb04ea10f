"""The methods that `variants` gives a workspace. A set has one job of drafting or checking at a time."""

import pandas as pd

from juryroom.domain.progress import OnProgress, Progress
from juryroom.features.base import Base, Names
from juryroom.features.variants import slots
from juryroom.features.variants.drafter import Drafter, rewriter
from juryroom.jobs.job import Job
from juryroom.models.embedded import catalog
from juryroom.store import questions


class VariantsApi(Base):
    def variants(
        self, set_name: str, *, ids: Names = None, levels: Names = None, check_accepted: bool = True
    ) -> pd.DataFrame:
        """A row for each question and level, with its `state`, its `text` and what the `checks` found.

        Without `check_accepted`, which takes 2 s for 10,000, an accepted variant has no result in `checks`.
        """
        return slots.overview(self._database, set_name, ids, levels, check_accepted)

    def generate_variants(
        self,
        set_name: str,
        *,
        model: str = catalog.REWRITER,
        base_url: str | None = None,
        key_variable: str | None = None,
        send_private: bool = False,
        ids: Names = None,
        levels: Names = None,
        concurrency: int = 8,
        wait: bool = True,
        on_progress: OnProgress | None = None,
    ) -> Progress:
        """Draft the variants that are missing, rejected or failed, and check them. No draft runs until accepted."""
        drafter = Drafter(rewriter(model, base_url, key_variable), ids, levels, concurrency, send_private)
        return drafter.start(self._database, set_name, wait, on_progress)

    def check_variants(self, set_name: str, *, wait: bool = True, on_progress: OnProgress | None = None) -> Progress:
        """Check the entailment of the variants and drafts that lack it. The other checks need no model."""
        return Drafter().start(self._database, set_name, wait, on_progress)

    def variant_progress(self, set_name: str) -> Progress | None:
        """How far the set's last drafting or checking has got."""
        with self._database.read() as tables:
            return Job.of_set(self.path, "variants", questions.find_set(tables, set_name)).status(tables)

    def stop_variants(self, set_name: str) -> None:
        with self._database.read() as tables:
            Job.of_set(self.path, "variants", questions.find_set(tables, set_name)).stop()

    def accept_variants(self, rows: pd.DataFrame, set_name: str) -> int:
        """Make each row's `text` the variant of its `id` at its `level`. Returns the number that changed."""
        return slots.decide(self._database, rows, set_name, "accepted")

    def reject_variants(self, rows: pd.DataFrame, set_name: str) -> int:
        """Turn down rows of `variants`. One that was accepted leaves its question."""
        return slots.decide(self._database, rows, set_name, "rejected")
