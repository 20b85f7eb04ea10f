"""What the commands that start a job share."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from juryroom.cli.output import show
from juryroom.errors import JuryroomError, counted

if TYPE_CHECKING:
    from juryroom.features.runs.control import Run

Background = Annotated[bool, Parameter(help="Return at once. The work goes on.")]


def show_run(run: "Run") -> None:
    if run.active:
        words = f"Run {run.number} goes on in the background. `juryroom status {run.number}` shows how far it is."
        show(run, words)
        return
    show(run, summary_of(run))
    refuse_unfinished(run)


def summary_of(run: "Run") -> str:
    failed = f", {run.failed:,} failed" if run.failed else ""
    unread = f", {run.no_verdict:,} of them with no readable verdict" if run.no_verdict else ""
    ending = {"done": "is done", "running": "is running"}.get(run.state, "is not finished")
    stored = (
        f"Run {run.number} {ending}: {run.done - run.failed:,} of {counted(run.total, 'call')} stored{unread}{failed}."
    )
    return f"{stored} {run.spending}." if run.spending else stored


def refuse_unfinished(run: "Run") -> None:
    if run.state != "done":
        capped = run.state == "stopped" and run.max_cost is not None
        again = "" if capped else "\nThe same command again makes only the calls that are missing."
        raise JuryroomError(run.message + again)
