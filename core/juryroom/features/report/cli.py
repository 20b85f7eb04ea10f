"""The commands that say whether a result can be trusted."""

from collections.abc import Sequence
from typing import Annotated, Literal

import pandas as pd
from cyclopts import Parameter, Token

from juryroom.cli.app import command
from juryroom.cli.flags import Criterion, Force, Names, Opened, SetName, Whole
from juryroom.cli.output import show, table
from juryroom.features.report.checklist import headline
from juryroom.frames import records

Run = Annotated[Whole | None, Parameter(help="Only this run's items and judges.")]


def _page(_: type, tokens: Sequence[Token]) -> str:
    """In any case, since the studio writes these names with capitals."""
    if (page := tokens[-1].value.lower()) not in ("validity", "contamination"):
        raise ValueError("It must be validity or contamination")
    return page


@command("threats")
def _threats(
    *,
    workspace: Opened,
    set_name: SetName,
    page: Annotated[Literal["validity", "contamination"] | None, Parameter(converter=_page)] = None,
    criterion: Criterion = None,
    raters: Names = None,
    run: Run = None,
) -> None:
    """Each threat to the score's meaning, and its status.

    Args:
        page: Only these threats.
    """
    found, lines = workspace.threats(set_name, page=page, criterion=criterion, raters=raters, run=run), []
    for threat in records(found):
        lines.append(f"{threat['threat']}: {threat['status']}")
        for one in threat["findings"]:
            title = ", ".join(filter(None, [one["check"], one["subject"]]))
            lines.append(f"  {title} ({one['status']}): {one['evidence']} {one['advice']}".rstrip())
    show(found, "\n".join(lines))


@command("overview")
def _overview(
    *, workspace: Opened, set_name: SetName, criterion: Criterion = None, raters: Names = None, run: Run = None
) -> None:
    """Whether the result can be trusted, in six checks."""
    found = workspace.overview(set_name, criterion=criterion, raters=raters, run=run)
    columns = ["check", "status", "evidence"]
    show(found, "\n\n".join(f"{_headline(own)}\n{table(records(own[columns]), '')}" for own in _by_criterion(found)))


@command("report")
def _report(
    out: str,
    /,
    *,
    workspace: Opened,
    set_name: SetName,
    force: Force = False,
    criterion: Criterion = None,
    raters: Names = None,
    run: Run = None,
) -> None:
    """Write the evidence report.

    Args:
        out: Ends in .html, or in .md or .tex for the tables alone.
    """
    found = workspace.report(out, set_name, criterion=criterion, raters=raters, run=run, force=force)
    show({"file": out, "checks": found}, "\n".join([f"Wrote {out}.", *map(_headline, _by_criterion(found))]))


def _by_criterion(checks: pd.DataFrame) -> list[pd.DataFrame]:
    return [own for _, own in checks.fillna({"criterion": "the set"}).groupby("criterion", sort=False)]


def _headline(checks: pd.DataFrame) -> str:
    return f"Can the result on {checks.criterion.iloc[0]} be trusted? {headline(list(checks.status))}"
