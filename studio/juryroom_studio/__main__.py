"""Serve the studio.

The `juryroom` command runs this with one argument: the fields of `Settings`, as a JSON object.
"""

import contextlib
import gc
import ipaddress
import json
import os
import socket
import struct
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from urllib.parse import urlencode, urlunsplit

import streamlit as st
from starlette.middleware import Middleware
from streamlit import delta_generator, net_util

from juryroom import JuryroomError
from juryroom_studio.server import browsers

APP = Path(__file__).parent / "app"

OPTIONS: dict[str, object] = {
    "theme.base": str(APP / "theme.toml"),
    "server.address": "127.0.0.1",
    "server.allowedHosts": ["127.0.0.1", "localhost"],
    "server.maxUploadSize": 1024,
    "server.headless": True,
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": False,
    "client.toolbarMode": "viewer",
    "client.showErrorLinks": False,
    "runner.magicEnabled": False,
    # A full collection after every key press triples the time to the next item.
    "runner.postScriptGC": False,
}
PASSPHRASE = "JURYROOM_PASSPHRASE"
# The request that reads an interface's IPv4 address (SIOCGIFADDR).
_ASK_ADDRESS = {"linux": 0x8915, "darwin": 0xC0206921}


@dataclass(frozen=True)
class Settings:
    """With an `address`, the studio is served there behind the passphrase; without one, on loopback.

    A `certificate` is a PEM file, which holds its key unless a `key` file is named.
    """

    port: int | None = None
    open_browser: bool = False
    set_name: str = ""
    address: str = ""
    read_only: bool = False
    https: bool = False
    certificate: str | None = None
    key: str | None = None

    @property
    def encrypted(self) -> bool:
        """Only what never leaves this computer may be sent in the clear."""
        on_network = bool(self.address) and not ipaddress.ip_address(self.address).is_loopback
        return on_network or self.https or bool(self.certificate)


def serve(settings: Settings) -> None:
    address, read_only, set_name = settings.address, settings.read_only, settings.set_name
    # Taken out, so that no run and no agent's code inherits it.
    passphrase = os.environ.pop(PASSPHRASE, "")
    options = OPTIONS | {"logger.hideWelcomeMessage": True, "logger.level": "warning"}
    login = None
    if address or read_only:
        from juryroom_studio.server.login import HEADER, VISITOR, Login
        from juryroom_studio.state import access

        # A traceback names the host's files.
        options["client.showErrorDetails"] = "none"
        if address:
            if not passphrase.strip():
                raise SystemExit(f"The studio is served to a team only behind a passphrase. Set {PASSPHRASE}.")
            login = Login(passphrase, named=not read_only)
            # A tunnel or a proxy may use any name. The cookie belongs to that name, so no other site gains by this.
            options |= {"server.address": address, "server.allowedHosts": ["*"]}
            options["server.trustedUserHeaders"] = json.dumps({HEADER: VISITOR})
        access.login, access.read_only = login, read_only
    scheme, about_traffic = "http", ["It is plain HTTP, so only this computer can reach it."]
    if settings.encrypted:
        certificate, about_traffic = _certificate(settings)
        scheme = "https"
        options |= {"server.sslCertFile": certificate, "server.sslKeyFile": settings.key or certificate}

    @contextlib.asynccontextmanager
    async def announce(_: object) -> AsyncIterator[None]:
        taken = st.get_option("server.port")
        query = urlencode(({"set": set_name} if set_name else {}) | (login.host_link if login else {}))
        host = f"{_host_address(address or '127.0.0.1')}:{taken}"
        url = urlunsplit((scheme, host, "/review" if set_name else "", query, ""))
        lines = [f"Juryroom is open at {url}"]
        if login:
            login.addresses = [f"{scheme}://{one}:{taken}" for one in _guest_addresses(address)]
            lines += [
                "That link lets anyone in without the passphrase" + (", as the host." if login.named else "."),
                f"Guests join at {' or '.join(login.addresses)}",
                *about_traffic,
            ]
        threading.Thread(target=_prepare, args=[lines], daemon=True).start()
        if settings.open_browser:
            threading.Thread(target=webbrowser.open, args=[url]).start()
        yield

    # To vet a connection from another site's page, Streamlit would ask a public host for this machine's address.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    # Before its first element it would spend 0.1 s on reading the stack, to see if it runs in an interactive shell.
    vars(delta_generator).update(_use_warning_has_been_displayed=True)
    middleware = [Middleware(browsers.remember), *([Middleware(login.guard)] if login else [])]
    app = st.App(APP / "shell.py", lifespan=announce, middleware=middleware)
    with contextlib.suppress(KeyboardInterrupt):
        app.run(config=options | ({"server.port": settings.port} if settings.port else {}))


def _certificate(settings: Settings) -> tuple[str, list[str]]:
    """Its file, and what to tell the host about it."""
    if settings.certificate:
        return settings.certificate, ["Give guests a name that your certificate covers, if it is none of those."]
    from juryroom.scratch import home
    from juryroom_studio.server import certificate

    path = certificate.own(home(), ["127.0.0.1", "localhost", *_guest_addresses(settings.address)])
    return str(path), [
        "The certificate was made on this computer, so each browser warns of it. Go on if its SHA-256 fingerprint is",
        f"  {certificate.fingerprint(path)}",
    ]


def _guest_addresses(address: str) -> list[str]:
    """Where guests can reach this computer, the likeliest first. No host is contacted to find them."""
    if not ipaddress.ip_address(address).is_unspecified:
        return [address]
    return [*(one for one in _interfaces() if not ipaddress.ip_address(one).is_loopback), socket.gethostname()]


def _host_address(address: str) -> str:
    return "127.0.0.1" if ipaddress.ip_address(address).is_unspecified else address


def _interfaces() -> list[str]:
    found: list[str] = []
    if sys.platform != "win32" and (request := _ASK_ADDRESS.get(sys.platform)):
        import fcntl

        with socket.socket() as unconnected:
            for _, name in socket.if_nameindex():
                with contextlib.suppress(OSError):
                    reply = fcntl.ioctl(unconnected, request, struct.pack("256s", name.encode()))
                    found.append(socket.inet_ntoa(reply[20:24]))
    return found


def _prepare(announcement: list[str]) -> None:
    """Load the libraries and open the workspace, while the browser loads Streamlit's own files."""
    try:
        import_module("juryroom_studio.app.shell").switching.shown()
    except JuryroomError as refusal:
        print("".join(sign if sign.isprintable() else "?" for sign in str(refusal)), file=sys.stderr, flush=True)
        os._exit(1)
    print(*announcement, "Ctrl-C closes it; runs go on without it.", sep="\n", flush=True)


if __name__ == "__main__":
    # Loading the libraries makes many objects and no garbage.
    gc.set_threshold(50_000, 20)
    serve(Settings(**json.loads(sys.argv[1])))
