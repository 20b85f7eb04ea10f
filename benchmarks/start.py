"""From the `juryroom` command to its first page, beside `streamlit run` on an app with only a title. Needs Chromium.

    python benchmarks/start.py [ROUNDS]

The browser is open already, with an empty cache. It asks for the page as soon as the port answers, and the clock stops
when all of the page is drawn. The cases take turns, after one round that is not counted.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from browsing import DRAWN, SCREEN, bare_app, chromium, studio

from juryroom import Workspace


def seconds(browser, server):
    with browser.new_context(viewport=SCREEN) as context:
        page, started = context.new_page(), time.time()
        with server as (url, _):
            page.goto(url, wait_until="commit")
            return page.evaluate(DRAWN)[1] - started


def main(rounds=7):
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        scratch = Path(folder)
        (scratch / "empty.py").write_text("import streamlit as st\n\nst.title('Empty')\n")
        (scratch / "grid.py").write_text("import streamlit as st\n\nst.title('Grid')\nst.data_editor({'a': ['b']})\n")
        Workspace(scratch / "empty")
        Workspace(scratch / "demo").load_demo()
        cases = {
            "An empty Streamlit app": lambda: bare_app(scratch / "empty.py"),
            "The same with a grid of one cell": lambda: bare_app(scratch / "grid.py"),
            "Juryroom, making a new workspace": lambda: studio(tempfile.mkdtemp(dir=scratch)),
            "Juryroom, with an empty workspace": lambda: studio(scratch / "empty"),
            "Juryroom, with the demo": lambda: studio(scratch / "demo"),
        }
        _, *times = [[seconds(browser, server()) for server in cases.values()] for _ in range(int(rounds) + 1)]
    print(f"| Median of {rounds} starts | Time | Range | Ratio |")
    for name, own in zip(cases, zip(*times, strict=True), strict=True):
        ratio = median(own) / median(empty for empty, *_ in times)
        print(f"| {name} | {median(own):.2f} s | {min(own):.2f} to {max(own):.2f} s | {ratio:.2f} |")
    print(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
