"""What each command does: one call to the workspace, and its result in words or JSON."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from juryroom import demo
from juryroom.cli import (
    biases,
    calibrating,
    guarding,
    improving,
    keeping,
    people,
    planning,
    prepare,
    presenting,
    probing,
    raters,
    reporting,
    reviewing,
    running,
    scanning,
    serving,
    transfer,
    validating,
)
from juryroom.cli.output import progress_bar, result, table
from juryroom.errors import counted
from juryroom.features.removal import cli as removal
from juryroom.features.scores import cli as scores
from juryroom.frames import records
from juryroom.workspace import Workspace


def carry_out(arguments: Namespace) -> None:
    if arguments.command == "workspace restore":
        keeping.restore(arguments)
    else:
        _COMMANDS[arguments.command](Workspace(arguments.workspace), arguments)


def _demo(workspace: Workspace, a: Namespace) -> None:
    if a.record:
        with progress_bar() as show:
            answers, unlabelled = demo.record(Path(a.record), show)
        words = f"Recorded {counted(answers, 'answer')}; {unlabelled} of them have no reference label."
        result(a.json, {"answers": answers, "unlabelled": unlabelled}, words)
    elif a.load_only or a.json:
        name = workspace.load_demo()
        result(a.json, {"set": name}, f"The demo is the set {name}.")
    else:
        serving.studio(a, workspace.load_demo)


def _sets(workspace: Workspace, a: Namespace) -> None:
    sets = records(workspace.sets())
    result(a.json, sets, table(sets, "No sets yet. Try `juryroom demo`, or `juryroom import questions`."))


_COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "demo": _demo,
    "sets": _sets,
    **transfer.COMMANDS,
    **prepare.COMMANDS,
    **running.COMMANDS,
    **reviewing.COMMANDS,
    **people.COMMANDS,
    **calibrating.COMMANDS,
    **biases.COMMANDS,
    **improving.COMMANDS,
    **raters.COMMANDS,
    **scores.COMMANDS,
    **planning.COMMANDS,
    **validating.COMMANDS,
    **scanning.COMMANDS,
    **probing.COMMANDS,
    **guarding.COMMANDS,
    **presenting.COMMANDS,
    **keeping.COMMANDS,
    **removal.COMMANDS,
    **reporting.COMMANDS,
}
