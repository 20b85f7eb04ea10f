"""What each command does: one call to the workspace, and its result in words or JSON."""

import os
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from getpass import getpass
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
    results,
    reviewing,
    running,
    scanning,
    transfer,
    validating,
)
from juryroom.cli.output import progress_bar, result, table
from juryroom.errors import JuryroomError, counted
from juryroom.frames import records
from juryroom.workspace import VARIABLE, Workspace

_PASSPHRASE, _SHORTEST_PASSPHRASE = "JURYROOM_PASSPHRASE", 8


def carry_out(arguments: Namespace) -> None:
    if arguments.command == "workspace restore":
        keeping.restore(arguments)
    else:
        _COMMANDS[arguments.command](Workspace(arguments.workspace), arguments)


def _studio(workspace: Workspace, a: Namespace, *, on_demo: bool = False) -> None:
    if a.address and not a.team:
        raise JuryroomError("--address needs --team, which puts a passphrase in front of the studio.")
    if a.team:
        os.environ[_PASSPHRASE] = _passphrase()
    command = [
        sys.executable,
        "-P",
        "-m",
        "juryroom_studio",
        str(a.port or 0),
        "" if a.no_browser else "open",
        workspace.load_demo() if on_demo else "",
        (a.address or "0.0.0.0") if a.team else "",
        "read-only" if a.read_only else "",
    ]
    os.environ[VARIABLE] = str(workspace.path)
    if sys.platform == "win32":
        raise SystemExit(subprocess.call(command))
    os.execv(sys.executable, command)


def _passphrase() -> str:
    """Never a flag, which other users of this computer and the shell's history would show."""
    given = os.environ.get(_PASSPHRASE, "")
    if not given and sys.stdin and sys.stdin.isatty():
        with suppress(EOFError):
            given = getpass("Choose a passphrase for your guests: ")
    if len(given.strip()) < _SHORTEST_PASSPHRASE:
        raise JuryroomError(
            f"--team needs a passphrase of at least {_SHORTEST_PASSPHRASE} characters. Set {_PASSPHRASE}, or start "
            "Juryroom in a terminal and type one."
        )
    return given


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
        _studio(workspace, a, on_demo=True)


def _sets(workspace: Workspace, a: Namespace) -> None:
    sets = records(workspace.sets())
    result(a.json, sets, table(sets, "No sets yet. Try `juryroom demo`, or `juryroom import questions`."))


_COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "studio": _studio,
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
    **results.COMMANDS,
    **planning.COMMANDS,
    **validating.COMMANDS,
    **scanning.COMMANDS,
    **probing.COMMANDS,
    **guarding.COMMANDS,
    **presenting.COMMANDS,
    **keeping.COMMANDS,
    **reporting.COMMANDS,
}
