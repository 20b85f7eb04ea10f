"""The commands that open and reset the demo."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from juryroom.cli.app import command
from juryroom.cli.flags import Opened
from juryroom.cli.output import as_json, note, progress_bar, show
from juryroom.cli.serving import USUAL, Serving, serve
from juryroom.errors import JuryroomError, counted, listed
from juryroom.features.demo import recordings


@command("demo")
def _demo(
    *,
    workspace: Opened,
    how: Serving = USUAL,
    load_only: bool = False,
    record: Annotated[str | None, Parameter(metavar="DIR")] = None,
) -> None:
    """Open the studio on the demo.

    Args:
        load_only: Add the demo's sets and open nothing.
        record: Run the models again, and rewrite the demo's files in this folder.
    """
    if record:
        with progress_bar() as on_progress:
            answers, unlabelled = recordings.record(Path(record), on_progress)
        words = f"Recorded {counted(answers, 'answer')}; {unlabelled} of them have no reference label."
        show({"answers": answers, "unlabelled": unlabelled}, words)
    elif load_only or as_json():
        name = workspace.load_demo()
        show({"set": name}, f"The demo is the set {name}.")
    else:
        serve(workspace.path, how, workspace.load_demo)


@command("reset-demo")
def _reset_demo(*, workspace: Opened, yes: bool = False) -> None:
    """Put the demo's sets back as shipped.

    Args:
        yes: Confirm that all that was added to them may be deleted.
    """
    if not yes and (sets := workspace.reset_demo(dry_run=True).sets):
        raise JuryroomError(
            f"This deletes every label, ruling, run and edit in {listed(sets)}. To go ahead, add --yes."
        )
    done = workspace.reset_demo()
    if done.note:
        note(done.note)
    show(asdict(done), f"As shipped: {listed(done.sets) or 'no set'}.")
