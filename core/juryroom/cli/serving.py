"""Start the studio."""

import json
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
    if (a.https or a.certificate) and not a.team:
        raise JuryroomError("--https and --certificate need --team. Without it, only this computer reaches the studio.")
    if a.certificate_key and not a.certificate:
        raise JuryroomError("--certificate-key needs --certificate.")
    if a.certificate:
        _check_certificate(a.certificate, a.certificate_key)
    if a.team:
        os.environ[_PASSPHRASE] = _passphrase()
    settings = {
        "port": a.port,
        "open_browser": not a.no_browser,
        "set_name": first_set(),
        "address": (a.address or "0.0.0.0") if a.team else "",
        "read_only": a.read_only,
        "https": a.https,
        "certificate": a.certificate,
        "key": a.certificate_key,
    }
    command = [sys.executable, "-P", "-m", "juryroom_studio", json.dumps(settings)]
    os.environ[VARIABLE] = str(locate(a.workspace))
    if sys.platform == "win32":
        raise SystemExit(subprocess.call(command))
    os.execv(sys.executable, command)


def _check_certificate(certificate: str, key: str | None) -> None:
    """The server would only end in a traceback."""
    import ssl

    files = f"{certificate} and {key}" if key else certificate

    def refuse_password() -> NoReturn:
        raise JuryroomError(f"The key in {key or certificate} needs a password. Give a copy that has none.")

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, refuse_password)
    except ssl.SSLError as error:
        advice = "" if key else " If the key is in a file of its own, name that with --certificate-key."
        raise JuryroomError(f"There is no PEM certificate with its own key in {files}.{advice}") from error
    except OSError as error:
        raise JuryroomError(f"Cannot read {files}: {error.strerror}.") from error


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
