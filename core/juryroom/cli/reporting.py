"""The commands of the map of threats, the overview and the report."""

from argparse import Namespace
from collections.abc import Callable

import pandas as pd

from juryroom.cli.output import result, scope, table
from juryroom.features.report.checklist import headline
from juryroom.frames import records
from juryroom.workspace import Workspace


def _threats(workspace: Workspace, a: Namespace) -> None:
    found, lines = records(workspace.threats(page=a.page, **scope(a))), []
    for threat in found:
        lines.append(f"{threat['threat']}: {threat['status']}")
        for one in threat["findings"]:
            title = ", ".join(filter(None, [one["check"], one["subject"]]))
            lines.append(f"  {title} ({one['status']}): {one['evidence']} {one['advice']}".rstrip())
    result(a.json, found, "\n".join(lines))


def _overview(workspace: Workspace, a: Namespace) -> None:
    found = workspace.overview(**scope(a))
    parts = [
        f"{_headline(own)}\n{table(records(own[['check', 'status', 'evidence']]), '')}" for own in _by_criterion(found)
    ]
    result(a.json, records(found), "\n\n".join(parts))


def _report(workspace: Workspace, a: Namespace) -> None:
    found = workspace.report(a.out, force=a.force, **scope(a))
    words = "\n".join([f"Wrote {a.out}.", *map(_headline, _by_criterion(found))])
    result(a.json, {"file": a.out, "checks": records(found)}, words)


def _by_criterion(checks: pd.DataFrame) -> list[pd.DataFrame]:
    return [own for _, own in checks.fillna({"criterion": "the set"}).groupby("criterion", sort=False)]


def _headline(checks: pd.DataFrame) -> str:
    return f"Can the result on {checks.criterion.iloc[0]} be trusted? {headline(list(checks.status))}"


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "threats": _threats,
    "overview": _overview,
    "report": _report,
}
