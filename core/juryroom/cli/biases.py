"""The commands of the bias checks."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict

from juryroom.cli.figures import beside, for_json, rounded
from juryroom.cli.output import note, pick, progress_bar, result, table
from juryroom.errors import JuryroomError, counted
from juryroom.frames import records
from juryroom.workspace import Workspace

_NAMES = "judge", "criterion", "check"


def _biases(workspace: Workspace, a: Namespace) -> None:
    found = workspace.bias_checks(a.set_name, criterion=a.criterion, families=dict(a.family), judges=a.judges)
    for line in found.notes:
        note(line)
    columns = found.checks.columns[: found.checks.columns.get_loc("value")]
    value = {
        "checks": for_json(found.checks, "gap", *columns),
        "details": for_json(found.details, "estimate", *_NAMES, "measure", "part"),
        "families": records(found.families),
    }
    for row in found.checks[found.checks.no_verdict > 0].drop_duplicates(["judge", "criterion"]).itertuples():
        note(f"{row.judge} on {row.criterion}: no verdict on {counted(row.no_verdict, 'item')}, left out.")
    shown = []
    for row, gap in beside(found.checks, *_NAMES, "finding", "p_holm", "sentence"):
        words = row.pop("sentence") + (f" Caution: {gap.warning}." if gap.warning else "")
        shown.append(rounded(row) | {"gap (95% interval)": None if gap.value is None else gap, "in words": words})
    kin = found.families.fillna({"family": "not known"}).groupby("family", sort=False).name.unique()
    families = "".join(f"\n  {family}: {', '.join(names)}" for family, names in kin.items())
    ending = f"\n\nModel families, which --family corrects:{families}" if shown else ""
    result(a.json, value, table(shown, "No judge has rated these items.") + ending)


def _probe_wording(workspace: Workspace, a: Namespace) -> None:
    options = pick(a, "set_name", "criterion", "judges", "count", "seed", "concurrency", "max_cost")
    probed = workspace.probe_wording(**options, dry_run=True)
    for line in probed.notes:
        note(line)
    if probed.calls and not a.dry_run:
        note(str(probed))
        with progress_bar() as show:
            probed = workspace.probe_wording(**options, on_progress=show)
    result(a.json, asdict(probed), str(probed) + " `juryroom biases` has the result." * (not a.dry_run))
    if probed.failed:
        raise JuryroomError(
            f"{counted(probed.failed, 'call')} failed; the same command tries again. {' '.join(probed.notes)}"
        )


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {"biases": _biases, "probe-wording": _probe_wording}
