"""The methods that `report` gives a workspace."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import pandas as pd

from juryroom.domain.scope import Scope
from juryroom.features.base import Base, Names, for_guests
from juryroom.files.writers import Out


class ReportApi(Base):
    @for_guests
    def threats(
        self,
        set_name: str,
        *,
        page: str | None = None,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
    ) -> pd.DataFrame:
        """Each threat with its `status` and `findings`, or those of the `page` Validity or Contamination."""
        from juryroom.features.report import threats

        rows = [
            {name: getattr(one.threat, name) for name in ("name", "detection", "mitigation", "step", "page", "view")}
            | {"status": one.status, "findings": list(map(asdict, one.findings))}
            for one in threats.assess(self._database, Scope(set_name, criterion, raters, run), page)
        ]
        return pd.DataFrame(rows).rename(columns={"name": "threat"})

    @for_guests
    def overview(
        self, set_name: str, *, criterion: str | None = None, raters: Names = None, run: int | None = None
    ) -> pd.DataFrame:
        """Six checks for each criterion: passed, failed or not checked, with the `evidence` and the next `step`."""
        from juryroom.features.report import checklist, figures

        scope = Scope(set_name, criterion, raters, run)
        rated = {one.panel.criterion.name: one for one in figures.load(self._database, scope)}
        found = {name: checklist.of(self._database, scope, one) for name, one in rated.items()}
        return _as_frame(found or {"": checklist.of(self._database, scope, None)})

    def report(
        self,
        out: Out,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        force: bool = False,
    ) -> pd.DataFrame:
        """Write the evidence report as .html, or its tables as .md or .tex. Returns its `overview`."""
        from juryroom.features.report import report

        parts = report.write(self._database, Scope(set_name, criterion, raters, run), out, force=force)
        return _as_frame({part.criterion: part.lines for part in parts})


def _as_frame(by_criterion: dict[str, Any]) -> pd.DataFrame:
    rows = [{"criterion": name or None, **asdict(line)} for name, lines in by_criterion.items() for line in lines]
    return pd.DataFrame(rows, columns=["criterion", "check", "status", "evidence", "step", "page", "view"])
