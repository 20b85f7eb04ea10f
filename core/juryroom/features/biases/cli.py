"""The commands of the bias checks."""

from functools import partial

from juryroom.cli.app import command
from juryroom.cli.figures import beside, for_json, rounded
from juryroom.cli.flags import Assignments, Criterion, Names, Opened, Positive, SetName, Whole
from juryroom.cli.output import note, note_each, progress_bar, show, table
from juryroom.defaults import PROBED_QUESTIONS
from juryroom.errors import JuryroomError, counted
from juryroom.frames import records

_NAMES = "judge", "criterion", "check"


@command("biases")
def _biases(
    *,
    workspace: Opened,
    set_name: SetName,
    criterion: Criterion = None,
    judges: Names = None,
    family: Assignments = None,
) -> None:
    """Whether length, position, model family or wording sways each judge.

    Args:
        judges: By default, every version of every judge.
        family: An agent's or a judge's model family, in place of the one assumed. NAME= is none. Repeatable.
    """
    found = workspace.bias_checks(set_name, criterion=criterion, families=family, judges=judges)
    note_each(found.notes)
    columns = found.checks.columns[: found.checks.columns.get_loc("value")]
    value = {
        "checks": for_json(found.checks, "gap", *columns),
        "details": for_json(found.details, "estimate", *_NAMES, "measure", "part"),
        "families": found.families,
    }
    for row in records(found.checks[found.checks.no_verdict > 0].drop_duplicates(["judge", "criterion"])):
        note(f"{row['judge']} on {row['criterion']}: no verdict on {counted(row['no_verdict'], 'item')}, left out.")
    shown = []
    for row, gap in beside(found.checks, *_NAMES, "finding", "p_holm", "sentence"):
        words = row.pop("sentence") + (f" Caution: {gap.warning}." if gap.warning else "")
        shown.append(rounded(row) | {"gap (95% interval)": None if gap.value is None else gap, "in words": words})
    members = found.families.fillna({"family": "not known"}).groupby("family", sort=False).name.unique()
    families = "".join(f"\n  {one}: {', '.join(names)}" for one, names in members.items())
    ending = f"\n\nModel families, which --family corrects:{families}" if shown else ""
    show(value, table(shown, "No judge has rated these items.") + ending)


@command("probe-wording")
def _probe_wording(
    *,
    workspace: Opened,
    set_name: SetName,
    criterion: Criterion = None,
    judges: Names = None,
    count: Positive = PROBED_QUESTIONS,
    seed: Whole = 0,
    concurrency: Positive = 8,
    max_cost: float | None = None,
    dry_run: bool = False,
) -> None:
    """Ask judges about the same answers under each wording, for `biases`.

    Args:
        judges: By default, all that can be asked.
        count: The number of questions.
        concurrency: Calls at once.
        max_cost: In US dollars. By default, the spending cap of the judges' runs.
        dry_run: Only say how many calls it takes.
    """
    probe = partial(
        workspace.probe_wording,
        set_name,
        criterion=criterion,
        judges=judges,
        count=count,
        seed=seed,
        concurrency=concurrency,
        max_cost=max_cost,
    )
    probed = probe(dry_run=True)
    note_each(probed.notes)
    if probed.calls and not dry_run:
        note(str(probed))
        with progress_bar() as on_progress:
            probed = probe(on_progress=on_progress)
    show(probed, str(probed) if dry_run else f"{probed} `juryroom biases` has the result.")
    if probed.failed:
        raise JuryroomError(
            f"{counted(probed.failed, 'call')} failed; the same command tries again. {' '.join(probed.notes)}"
        )
