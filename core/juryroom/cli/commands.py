"""What each command does: one call to the workspace, and its result in words or JSON."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial

from juryroom.cli import (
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
    transfer,
    validating,
)
from juryroom.cli.output import result, table
from juryroom.cli.removals import confirmed
from juryroom.features.scores import cli as scores
from juryroom.frames import records
from juryroom.workspace import Workspace


def carry_out(arguments: Namespace) -> None:
    if arguments.command == "workspace restore":
        keeping.restore(arguments)
    else:
        _COMMANDS[arguments.command](Workspace(arguments.workspace), arguments)


def _delete_model(workspace: Workspace, a: Namespace) -> None:
    remove = partial(workspace.delete_model, a.name, role=a.command.removesuffix(" delete"))
    confirmed(remove, yes=a.yes, delete_backups=a.delete_backups)


def _sets(workspace: Workspace, a: Namespace) -> None:
    sets = records(workspace.sets())
    result(a.json, sets, table(sets, "No sets yet. Try `juryroom demo`, or `juryroom import questions`."))


_COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "agent delete": _delete_model,
    "judge delete": _delete_model,
    "sets": _sets,
    **transfer.COMMANDS,
    **prepare.COMMANDS,
    **running.COMMANDS,
    **reviewing.COMMANDS,
    **people.COMMANDS,
    **calibrating.COMMANDS,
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
    **reporting.COMMANDS,
}
