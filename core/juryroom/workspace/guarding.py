"""What limits contamination."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from juryroom import lazy
from juryroom.analysis.panel import Filters, Scope
from juryroom.features.base import Base, Names
from juryroom.files.formats import Source
from juryroom.files.tables import Reading
from juryroom.files.templates import read_templates
from juryroom.findings import Finding
from juryroom.sets.imports import record
from juryroom.sets.summary import Imported
from juryroom.store.imports import batch

if TYPE_CHECKING:
    from juryroom.contamination import flagged, private, procedural, window, wording
    from juryroom.contamination.private import PrivateSplit
    from juryroom.contamination.safer import SaferScores
    from juryroom.contamination.wording import WordingGap
    from juryroom.sets import templates
else:
    flagged, private, procedural, window, wording = lazy.modules(
        "juryroom.contamination", "flagged, private, procedural, window, wording"
    )
    [templates] = lazy.modules("juryroom.sets", "templates")


class Guarding(Base):
    def wording_gap(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        **filters: Unpack[Filters],
    ) -> WordingGap:
        """Whether each agent scores higher on the original wording than on the accepted variants."""
        return wording.gap(self._database, Scope(set_name, criterion, raters, run, **filters))

    def flags(self, set_name: str) -> pd.DataFrame:
        """Each stored `check`, how many questions it `judged` and `flagged`, and whether it counts `by_default`."""
        return flagged.overview(self._database, set_name)

    def flagged_scores(
        self,
        set_name: str,
        *,
        checks: Names = None,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        **filters: Unpack[Filters],
    ) -> SaferScores:
        """Scores on flagged and unflagged questions, and the ranking on the unflagged alone.

        Each of `checks` is a kind, or `kind: subject`. By default all count but answer order.
        """
        return flagged.compare(self._database, Scope(set_name, criterion, raters, run, **filters), checks)

    def cutoffs(self, set_name: str) -> pd.DataFrame:
        """Each agent's `cutoff`, and the name that it was `stated_for`: its own, or its model's."""
        return window.cutoffs(self._database, set_name)

    def set_cutoff(self, agent: str, cutoff: str | date | None) -> str | None:
        """State, for all sets, the year, month or day on which a model's training data ends. None withdraws it."""
        return window.set_cutoff(self._database, agent, cutoff)

    def window_scores(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        **filters: Unpack[Filters],
    ) -> SaferScores:
        """Scores before and after each agent's cutoff, and the ranking on the questions after the latest."""
        return window.compare(self._database, Scope(set_name, criterion, raters, run, **filters))

    def private_split(self, set_name: str) -> PrivateSplit:
        """The set's canary, and which providers have been sent its private questions."""
        return private.overview(self._database, set_name)

    def ask_canary(
        self, agent: str, set_name: str, *, base_url: str | None = None, key_variable: str | None = None
    ) -> Finding:
        """Give a model the first half of the set's canary, and see whether it writes the second."""
        return private.ask_canary(self._database, agent, set_name, base_url, key_variable)

    # Templates. docs/mitigation.md lists their settings.

    def templates(self, set_name: str) -> list[dict[str, Any]]:
        """Each as `save_template` takes it."""
        return templates.overview(self._database, set_name)

    def preview_template(self, template: Mapping[str, Any], *, seed: int = 0) -> pd.DataFrame:
        """The questions that this seed makes. Stores nothing."""
        return templates.preview(template, seed)

    def save_template(self, template: Mapping[str, Any], set_name: str) -> Imported:
        """Add it, or replace the one of its name. Its instances join the set's questions."""
        return templates.save(self._database, [templates.tried(template)], set_name)[0]

    def import_templates(self, source: Source, set_name: str, **reading: Any) -> Imported:
        name, rows, notes = read_templates(source, Reading(**reading))
        with batch(self._database) as database:
            done, _ = templates.save(database, templates.from_entries(name, rows), set_name)
            record(database, set_name, "templates", source, done)
        return replace(done, notes=(*notes, *done.notes))

    def archive_template(self, name: str, set_name: str) -> int:
        """Returns how many instances were archived with it."""
        return templates.remove(self._database, name, set_name)

    def template_scores(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        **filters: Unpack[Filters],
    ) -> pd.DataFrame:
        """Each agent's score on the templates' `instances`. Each template counts as one of the `questions`."""
        return procedural.template_scores(self._database, Scope(set_name, criterion, raters, run, **filters))
