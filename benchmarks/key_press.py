"""From a key press to the next item in Review, beside a bare Streamlit button's round trip. Needs Chromium.

    python benchmarks/key_press.py [FOLDER]

The workspace holds a million ratings: 200,000 answers, each with five judges' scores and reasons. With a FOLDER it
is built there once, and copied for each run. Both apps run with the studio's settings, in one browser.

The clock is the page's, and starts as the key goes down. It is read twice, each time after the browser has painted:
once the new content is on screen, and once the server has stored the verdict and drawn the page. The bare app has
one button, clicked by script as Review's keys click theirs, and one line that counts the clicks. The cases take
turns in rounds, so a busy spell slows them all.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median, quantiles

from import_ratings import write
from playwright.sync_api import sync_playwright

from juryroom import Workspace
from juryroom_studio.__main__ import OPTIONS

RATINGS, ROUNDS, PRESSES, PAUSE_MS = 1_000_000, 5, 12, 250

BARE = """
import streamlit as st

st.session_state.clicks = st.session_state.get("clicks", 0) + st.button("Next", key="next")
st.html(f'<div class="clicks">{st.session_state.clicks}</div>')
"""

# Gives the milliseconds from a press until `shown` has changed, and until the server's answer is drawn.
PRESS = """
async ([key, shown]) => {
    const now = () => document.querySelector(shown)?.textContent, before = now();
    const turn = () => document.querySelector(".jr-desk")?.dataset.turn, last = turn();
    const listener = () => [...document.querySelectorAll(".st-key-keys *")].find((part) => part.shadowRoot);
    const answered = () => turn() !== last && listener()?.shadowRoot.querySelector(".notice").dataset.turn === turn();
    const started = performance.now();
    async function painted(condition) {
        do {
            if (performance.now() - started > 60000) throw new Error(`Nothing came of the key ${key}`);
            await new Promise(requestAnimationFrame);
        } while (!condition());
        await new Promise((resolve) => setTimeout(resolve));
        return performance.now() - started;
    }
    if (key) document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true, composed: true}));
    else document.querySelector(".st-key-next button").click();
    const changed = () => now() !== before;
    return Promise.all([painted(changed), painted(key ? answered : changed)]);
}
"""
ANSWER, DESK = ".jr-answers .jr-text", ".jr-desk"


def build(folder):
    if not folder.exists():
        file = folder.with_suffix(".csv")
        write(file, RATINGS, agents=10, criteria=1, raters=5, reason=10)
        file.write_text(file.read_text(encoding="utf-8").replace(",human,", ",judge,"), encoding="utf-8")
        workspace = Workspace(folder)
        workspace.import_ratings(file, "s")
        workspace.draw("s", count=4 * ROUNDS * PRESSES, seed=0)
        file.unlink()
    return folder


@contextmanager
def served(command):
    """`command` is given a free port, and gives the arguments for Python."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, *command(str(port))], stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def measure(browser, bare_url, studio_url):
    review = f"{studio_url}/review?set=s"
    # Each page with the presses of one item: what is timed, the key, and what must change.
    cases = {
        bare_url: [("A bare Streamlit button", "", ".clicks")],
        review: [("Triage: ruling to next item", "3", ANSWER)],
        f"{review}&mode=audit&as=Ann&quick=yes": [("Audit, no reveal: verdict to next item", "3", ANSWER)],
        f"{review}&mode=audit&as=Bo": [
            ("Audit: verdict to reveal", "3", DESK),
            ("Audit: Enter to next item", "Enter", ANSWER),
        ],
    }
    pages, times = {}, {name: [] for steps in cases.values() for name, *_ in steps}
    for url in cases:
        pages[url] = browser.new_page(viewport={"width": 1366, "height": 768})
        pages[url].goto(url)
        pages[url].wait_for_selector(".clicks, .notice[data-turn]", state="attached", timeout=300_000)
    for _ in range(ROUNDS):
        for url, steps in cases.items():
            for name, key, shown in steps * PRESSES:
                pages[url].wait_for_timeout(PAUSE_MS)
                times[name].append(pages[url].evaluate(PRESS, [key, shown]))
    return times


def main(kept=None):
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder = shutil.copytree(build(Path(kept) if kept else scratch / "built"), scratch / "workspace")
        os.environ["JURYROOM_WORKSPACE"] = str(folder)
        (scratch / "bare.py").write_text(BARE)
        plain = {
            name: value
            for name, value in (OPTIONS | {"logger.level": "warning"}).items()
            if not isinstance(value, list)
        }
        flags = [
            f"--{name}={str(value).lower() if isinstance(value, bool) else value}" for name, value in plain.items()
        ]
        bare = served(lambda port: ["-m", "streamlit", "run", scratch / "bare.py", *flags, "--server.port", port])
        studio = served(lambda port: ["-m", "juryroom_studio", f'{{"port": {port}}}'])
        chromium = os.environ.get("JURYROOM_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = stack.enter_context(sync_playwright()).chromium.launch(executable_path=chromium, args=quiet)
        times = measure(browser, stack.enter_context(bare), stack.enter_context(studio))
        browser.close()
        workspace = Workspace(folder)
        stored = len(workspace.rulings("s")), len(workspace.labels("s"))
    if stored != (ROUNDS * PRESSES, 2 * ROUNDS * PRESSES):
        sys.exit(f"Some presses were not stored: there are {stored[0]} rulings and {stored[1]} labels.")
    baseline = median(shown for shown, _ in next(iter(times.values())))
    print(f"| Median of {ROUNDS * PRESSES} presses | On screen | Ratio | 95th percentile | Server's answer | Ratio |")
    for name, own in times.items():
        shown, answered = zip(*own, strict=True)
        first, second = (f"{median(part):.0f} ms | {median(part) / baseline:.1f}" for part in (shown, answered))
        print(f"| {name} | {first} | {quantiles(shown, n=20, method='inclusive')[-1]:.0f} ms | {second} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
