"""The methods that `report` gives a workspace."""

from dataclasses import asdict

import pandas as pd

from juryroom.domain.scope import Scope
from juryroom.features.base import Base, Names, for_guests
from juryroom.files.writers import Out
from juryroom.store.snapshot import snapshot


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

        with snapshot(self._database) as database:
            assessed = threats.assess(database, Scope(set_name, criterion, raters, run), page)
        rows = [
            asdict(one.threat) | {"status": one.status, "findings": [*map(asdict, one.findings)]} for one in assessed
        ]
        return pd.DataFrame(rows).rename(columns={"name": "threat"})

    @for_guests
    def overview(
        self, set_name: str, *, criterion: str | None = None, raters: Names = None, run: int | None = None
    ) -> pd.DataFrame:
        """Six checks for each criterion: passed, failed or not checked, with the `evidence` and the next `step`."""
        from juryroom.features.report import checklist

        with snapshot(self._database) as database:
            found = checklist.by_criterion(database, Scope(set_name, criterion, raters, run))
            return checklist.as_frame((one.scope.criterion if one else None, lines) for one, _, lines in found)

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
        """Write the evidence report as .html, or without charts as .md or .tex. Returns its `overview`."""
        from juryroom.features.report import checklist, report

        with snapshot(self._database) as database:
            parts = report.write(database, Scope(set_name, criterion, raters, run), out, force=force)
        return checklist.as_frame((part.criterion, part.lines) for part in parts)
