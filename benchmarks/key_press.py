"""From a key press to the next item in Review, beside a bare Streamlit button's round trip. Needs Chromium.

    python benchmarks/key_press.py [FOLDER]
    python benchmarks/key_press.py --transcripts      # that case alone, in about a minute

The workspace holds a million ratings: 200,000 answers, each with five judges' scores and reasons. With a FOLDER it
is built there once, and copied for each run. A second set has transcripts of 60 messages, with Markdown, tool calls
and two judges who cite steps. Both apps run with the studio's settings, in one browser.

The clock is the page's, and starts as the key goes down. It is read twice, each time after the browser has painted:
once the new content is on screen, and once the server has stored the verdict and drawn the page. The bare app has
one button, clicked by script as Review's keys click theirs, and one line that counts the clicks. The cases take
turns in rounds, so a busy spell slows them all.
"""

import json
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
ANSWER, DESK, ALONE = ".jr-answers", ".jr-desk", "--transcripts"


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


def transcript(number):
    """No two share a reply, so that none is drawn from a cache."""
    said = [{"role": "system", "content": "# Policy\n" + "- Check the **booking** before a change.\n" * 150}]
    for turn in range(15):
        name = f"booking {number}-{turn}"
        call = {"id": f"c{turn}", "function": {"name": "search", "arguments": json.dumps({"booking": name})}}
        flights = [{"flight": f"{name}-{n}", "price": 100 + n, "seats": {"economy": n}} for n in range(12)]
        options = "".join(f"{n}. **Flight {n}** leaves at {n + 6}:00, and costs ${100 + n}.\n" for n in range(1, 7))
        said += [
            {"role": "user", "content": f"Please move {name} to a later flight, in the same cabin if you can."},
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{turn}", "content": json.dumps(flights)},
            {"role": "assistant", "content": f"These flights suit {name}:\n\n{options}\nWhich would you like?"},
        ]
    return said[:-4] + said[-3:]


def add_transcripts(folder):
    reason = "The agent looked the booking up in step 3, and offered flights in steps 5 and 9. " * 6
    rows = [
        {"question_id": f"q{number}", "agent": "bot", "messages": transcript(number), "criterion": "solved"}
        | {"rater": judge, "rater_kind": "judge", "value": verdict, "justification": reason}
        for number in range(200)
        for judge, verdict in (("strict", "fail"), ("lenient", "pass"))
    ]
    file = folder.with_name("transcripts.jsonl")
    file.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    workspace = Workspace(folder)
    workspace.import_ratings(file, "t")
    assert workspace.case(workspace.disagreements("t")["item"][0], "t").subject.steps == 60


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


def measure(browser, bare_url, studio_url, alone):
    review = f"{studio_url}/review?set=s"
    # Each page with the presses of one item: what is timed, the key, and what must change.
    cases = {
        bare_url: [("A bare Streamlit button", "", ".clicks")],
        f"{studio_url}/review?set=t": [("Triage: ruling to next 60-message transcript", "1", ANSWER)],
        review: [("Triage: ruling to next item", "3", ANSWER)],
        f"{review}&mode=audit&as=Ann&quick=yes": [("Audit, no reveal: verdict to next item", "3", ANSWER)],
        f"{review}&mode=audit&as=Bo": [
            ("Audit: verdict to reveal", "3", DESK),
            ("Audit: Enter to next item", "Enter", ANSWER),
        ],
    }
    cases = dict(list(cases.items())[:2]) if alone else cases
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
        folder, alone = scratch / "workspace", kept == ALONE
        if not alone:
            shutil.copytree(build(Path(kept) if kept else scratch / "built"), folder)
        add_transcripts(folder)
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
        times = measure(browser, stack.enter_context(bare), stack.enter_context(studio), alone)
        browser.close()
        workspace = Workspace(folder)
        stored = [len(workspace.rulings("t"))]
        if not alone:
            stored += [len(workspace.rulings("s")), len(workspace.labels("s")) / 2]
    if set(stored) != {ROUNDS * PRESSES}:
        sys.exit(f"Of {ROUNDS * PRESSES} presses in each case, these were stored: {stored}.")
    baseline = median(shown for shown, _ in next(iter(times.values())))
    print(f"| Median of {ROUNDS * PRESSES} presses | On screen | Ratio | 95th percentile | Server's answer | Ratio |")
    for name, own in times.items():
        shown, answered = zip(*own, strict=True)
        first, second = (f"{median(part):.0f} ms | {median(part) / baseline:.1f}" for part in (shown, answered))
        print(f"| {name} | {first} | {quantiles(shown, n=20, method='inclusive')[-1]:.0f} ms | {second} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
