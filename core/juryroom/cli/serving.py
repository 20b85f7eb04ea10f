"""Start the studio."""

import os
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from getpass import getpass
from typing import NoReturn

from juryroom.errors import JuryroomError
from juryroom.store.location import VARIABLE, locate

_PASSPHRASE, _SHORTEST_PASSPHRASE = "JURYROOM_PASSPHRASE", 8


def studio(a: Namespace, first_set: Callable[[], str] = str) -> NoReturn:
    """Becomes the studio's process, which opens the workspace while the browser is loading."""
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
        first_set(),
        (a.address or "0.0.0.0") if a.team else "",
        "read-only" if a.read_only else "",
    ]
    os.environ[VARIABLE] = str(locate(a.workspace))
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
