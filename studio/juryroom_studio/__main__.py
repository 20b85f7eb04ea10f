"""Serve the studio on loopback. The `juryroom` command runs this with: PORT or 0, "open" or "", SET or ""."""

import contextlib
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from streamlit import net_util

HERE = Path(__file__).parent

OPTIONS: dict[str, Any] = {
    "theme.base": str(HERE / "theme.toml"),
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


def serve(port: int, open_browser: bool, set_name: str) -> None:
    @contextlib.asynccontextmanager
    async def announce(_: object) -> AsyncIterator[None]:
        page = f"/review?{urlencode({'set': set_name})}" if set_name else ""
        url = f"http://127.0.0.1:{st.get_option('server.port')}{page}"
        print(f"Juryroom is open at {url}\nCtrl-C closes it; runs go on without it.", flush=True)
        if open_browser:
            threading.Timer(0.5, webbrowser.open, [url]).start()
        yield

    # To vet a connection from another site's page, Streamlit would ask a public host for this machine's address.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    options = OPTIONS | {"logger.hideWelcomeMessage": True, "logger.level": "warning"}
    with contextlib.suppress(KeyboardInterrupt):
        st.App(HERE / "shell.py", lifespan=announce).run(config=options | ({"server.port": port} if port else {}))


if __name__ == "__main__":
    serve(int(sys.argv[1]), bool(sys.argv[2]), sys.argv[3])
