"""What the benchmarks in a browser share: servers on loopback, Chromium, and when a page counts as drawn."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from juryroom_studio.__main__ import OPTIONS

SCREEN = {"width": 1366, "height": 768}

# Follows a link of the navigation, if one is named, and gives the clock's time when the page had been drawn: the script
# has ended, nothing is loading or left from the last page, and each chart and table is there. That must then last.
DRAWN = """
async (link) => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const busy = "[data-testid=stSkeleton], [data-testid=stSpinner], [data-stale=true]";
    const content = () => document.querySelector("[data-testid=stMain]")?.textContent;
    const before = link ? content() : "", started = Date.now();
    const drawn = () => document.querySelector("[data-test-script-state=notRunning]") && !all(busy).length
        && all("[data-testid=stMain] h1").length && content() !== before
        && all("[data-testid=stPlotlyChart], [data-testid=stDataFrame]")
            .every((one) => !one.checkVisibility() || one.querySelector(".main-svg, canvas"));
    if (link) all("[data-testid=stSidebarNavLink]").find((one) => one.textContent.endsWith(link)).click();
    for (let since = null; Date.now() - started < 60000; ) {
        await new Promise((resolve) => setTimeout(resolve, 15));
        await new Promise(requestAnimationFrame);
        since = drawn() ? (since ?? Date.now()) : null;
        if (!since || Date.now() - since < 150) continue;
        for (const fault of all("[data-testid=stException], [data-testid=stAlertContentError]")) {
            throw new Error(fault.textContent);
        }
        return [started / 1000, since / 1000];
    }
    throw new Error("The page was never drawn");
}
"""


@contextmanager
def chromium():
    found = os.environ.get("JURYROOM_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        with playwright.chromium.launch(executable_path=found, args=quiet) as browser:
            yield browser


def studio(folder, *flags, **environment):
    """The `juryroom` command."""
    return _served("juryroom", ["--workspace", folder, "--no-browser", *flags, "--port"], environment)


def bare_app(script):
    """`streamlit run`, with the studio's settings."""
    plain = {name: value for name, value in OPTIONS.items() if not isinstance(value, list)}
    flags = [f"--{name}={str(value).lower() if isinstance(value, bool) else value}" for name, value in plain.items()]
    return _served("streamlit", ["run", script, *flags, "--logger.level=warning", "--server.port"], {})


@contextmanager
def _served(program, arguments, environment):
    """Gives the address and the process, once that is listening. The port goes after the `arguments`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [shutil.which(program, path=Path(sys.executable).parent), *arguments, str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | environment) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.01)
            yield f"http://127.0.0.1:{port}", server
        finally:
            server.kill()
