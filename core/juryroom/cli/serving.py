"""Start the studio."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from getpass import getpass
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, NoReturn

from cyclopts import Parameter, Token

from juryroom.errors import JuryroomError
from juryroom.store.location import VARIABLE, locate

_PASSPHRASE, _SHORTEST_PASSPHRASE = "JURYROOM_PASSPHRASE", 8


def _port(_: type, tokens: Sequence[Token]) -> int:
    text = tokens[-1].value
    if not text.isdecimal() or not 1 <= int(text) <= 65535:
        raise ValueError("It must be a whole number from 1 to 65535")
    return int(text)


def _address(_: type, tokens: Sequence[Token]) -> str:
    try:
        return str(IPv4Address(tokens[-1].value))
    except ValueError:
        raise ValueError("It must be an IPv4 address of this computer, such as 192.168.1.20") from None


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Serving:
    """How the studio is served.

    Args:
        port: By default 8501, or the next that is free.
        no_browser: Only print the address.
        team: Serve it on the network over HTTPS, behind the passphrase in $JURYROOM_PASSPHRASE or one that you type.
        address: With --team. By default 0.0.0.0, which is all of this computer's addresses.
        https: With --team on a loopback --address, which is otherwise served in the clear.
        certificate: With --team: a PEM certificate, in place of one made on the spot.
        certificate_key: Its key, if that is in another file.
        read_only: For presenting. Nobody can change anything, and private questions are hidden.
    """

    port: Annotated[int | None, Parameter(converter=_port)] = None
    no_browser: bool = False
    team: bool = False
    address: Annotated[str | None, Parameter(converter=_address)] = None
    https: bool = False
    certificate: Annotated[str | None, Parameter(metavar="FILE")] = None
    certificate_key: Annotated[str | None, Parameter(metavar="FILE")] = None
    read_only: bool = False


USUAL = Serving()


def studio(*, folder: Annotated[str | None, Parameter(parse=False)], how: Serving = USUAL) -> None:
    """Open the studio. `juryroom` alone does the same."""
    serve(folder, how)


def serve(folder: str | Path | None, how: Serving, first_set: Callable[[], str] = str) -> NoReturn:
    """Becomes the studio's process, which opens the workspace while the browser is loading."""
    if how.address and not how.team:
        raise JuryroomError("--address needs --team, which puts a passphrase in front of the studio.")
    if (how.https or how.certificate) and not how.team:
        raise JuryroomError("--https and --certificate need --team. Without it, only this computer reaches the studio.")
    if how.certificate_key and not how.certificate:
        raise JuryroomError("--certificate-key needs --certificate.")
    if how.certificate:
        _check_certificate(how.certificate, how.certificate_key)
    if how.team:
        os.environ[_PASSPHRASE] = _passphrase()
    settings = {
        "port": how.port,
        "open_browser": not how.no_browser,
        "set_name": first_set(),
        "address": (how.address or "0.0.0.0") if how.team else "",
        "read_only": how.read_only,
        "https": how.https,
        "certificate": how.certificate,
        "key": how.certificate_key,
    }
    command = [sys.executable, "-P", "-m", "juryroom_studio", json.dumps(settings)]
    os.environ[VARIABLE] = str(locate(folder))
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
