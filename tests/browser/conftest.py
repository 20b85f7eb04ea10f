import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from scripted import wait_until

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=60_000)


class Studio:
    """The `juryroom` command of this environment, started in an empty folder."""

    def __init__(self, folder):
        self.folder, self.process, self.url = folder, None, None

    def start(self, *arguments):
        # Tests run side by side, and two studios that start at once would both take the usual port.
        with socket.create_server(("127.0.0.1", 0)) as free:
            options = ["--no-browser", "--port", str(free.getsockname()[1])]
        command = [shutil.which("juryroom", path=Path(sys.executable).parent), *arguments, *options]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        address = re.search(r"(https?://127\.0\.0\.1:\d+)\S*", self.process.stdout.readline())
        self.url = address[1]
        wait_until(self.listening)
        return address[0]

    def listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(self.url.rpartition(":")[2]))) == 0

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None


@pytest.fixture(scope="session")
def chromium():
    found = os.environ.get("JURYROOM_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not found:
        pytest.skip("needs Chromium on the PATH, or its path in JURYROOM_CHROMIUM")
    return found


@pytest.fixture
def studio(chromium, tmp_path):
    (tmp_path / "empty").mkdir()
    running = Studio(tmp_path / "empty")
    yield running
    running.kill()


@pytest.fixture
def page(chromium):
    """Fails the test if the page asks for anything but the studio's own files."""
    foreign = []

    def refuse(route):
        foreign.append(route.request.url)
        route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        opened = browser.new_page(viewport={"width": 1440, "height": 900}, ignore_https_errors=True)
        opened.set_default_timeout(60_000)
        opened.route(re.compile(r"^https?://(?!127\.0\.0\.1:)|tracker\.png"), refuse)
        yield opened
        browser.close()
    assert foreign == []
