"""Ten guests label in Review while a run writes to the same set. Is any label lost or doubled? Needs Chromium.

    python benchmarks/ten_labellers.py [LABELS_EACH]

The studio is served with --team on loopback. Each guest has a browser context of their own, comes in by the door, and
is assigned the same items. They read each item for 0.3 to 1 s and press a random verdict's key; one time in five they
press it twice. Half of them see the judges after each verdict. A press is acknowledged once the page counts it as done.
The run is in a process of its own, and calls a scripted server until the last guest has finished.
"""

import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles

import duckdb
from browsing import SCREEN, chromium, studio
from made_up import SET, build

from juryroom import Workspace

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from scripted import ScriptedServer, usual, wait_until

GUESTS, PASSPHRASE, CRITERION = [f"Guest {number}" for number in range(10)], "only on loopback", "helpful"

# Gives each acknowledged press as its item, its key and the milliseconds until the page counted it.
LABEL = """
async ([count, reveal]) => {
    const desk = () => document.querySelector(".jr-desk"), pause = (ms) => new Promise((go) => setTimeout(go, ms));
    const done = () => Number(desk()?.textContent.match(/(\\d+) done/)[1]), given = [];
    const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    async function until(condition) {
        for (const started = Date.now(); !condition(); await pause(20)) {
            if (Date.now() - started > 60000) throw new Error(`Nothing came of a key: ${document.body.innerText}`);
        }
    }
    const listener = () => [...document.querySelectorAll(".st-key-keys *")].find((part) => part.shadowRoot)?.shadowRoot;
    const ready = () => desk() && listener()?.querySelector(".notice").dataset.turn === desk().dataset.turn;
    while (given.length < count) {
        await until(ready);
        await pause(300 + 700 * Math.random());
        const item = desk().querySelector(".jr-item").dataset.item, key = String(1 + Math.floor(5 * Math.random()));
        const started = performance.now();
        press(key);
        if (Math.random() < 0.2) press(key);
        await until(() => done() > given.length && ready());
        given.push([item, key, performance.now() - started]);
        if (!reveal) continue;
        const turn = desk().dataset.turn;
        await pause(300);
        press("Enter");
        await until(() => desk()?.dataset.turn !== turn);
    }
    return given;
}
"""


def join(browser, url, name, reveal):
    page = browser.new_page(viewport=SCREEN)
    page.set_default_timeout(120_000)
    page.goto(f"{url}/review?set={SET}&criterion={CRITERION}&mode=audit{'' if reveal else '&quick=yes'}")
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Passphrase").fill(PASSPHRASE)
    page.get_by_role("button", name="Join").click()
    page.wait_for_selector(".notice[data-turn]", state="attached")
    return page


def slowly(model, prompt):
    time.sleep(0.2)
    return usual(model, prompt)


def main(each=30):
    with ExitStack() as stack:
        folder = build(Path(stack.enter_context(tempfile.TemporaryDirectory())) / "workspace", 100_000)
        workspace, where = Workspace(folder), {"set_name": SET, "criterion": CRITERION}
        workspace.draw(count=each, seed=0, **where)
        for name in GUESTS:
            workspace.save_annotator(name)
        workspace.assign(annotators=GUESTS, per_item=len(GUESTS), **where)
        models = stack.enter_context(ScriptedServer())
        models.script = slowly
        url, _ = stack.enter_context(studio(folder, "--team", "--address", "127.0.0.1", JURYROOM_PASSPHRASE=PASSPHRASE))
        browser = stack.enter_context(chromium())
        pages = [join(browser, url, name, number % 2) for number, name in enumerate(GUESTS)]

        options = {"agents": ["openai/agent"], "judges": ["openai/judge"], "base_url": models.url, "repeats": 10}
        run = workspace.run(SET, wait=False, **options).number
        stack.callback(lambda: workspace.runs(SET)[0].state == "running" and workspace.cancel_run(run))
        before = wait_until(lambda: workspace.runs(SET)[0].done)
        for number, page in enumerate(pages):
            page.evaluate(f"(how) => void (window.labelling = ({LABEL})(how))", [each, number % 2])
        given = {name: page.evaluate("window.labelling") for name, page in zip(GUESTS, pages, strict=True)}
        [after] = workspace.runs(SET)
        if after.state != "running" or after.failed:
            sys.exit(f"The run did not go on throughout: {after}")
        workspace.stop_run(run)
        wait_until(lambda: workspace.runs(SET)[0].state != "running")
        # The rows themselves, since the workspace shows only the last of a person's labels on an item.
        with duckdb.connect(folder / "juryroom.duckdb", read_only=True) as file:
            rows = "SELECT name, item_id, value FROM ratings JOIN raters ON id = rater_id WHERE name LIKE 'Guest %'"
            stored = Counter(file.execute(rows).fetchall())
    pressed = Counter((name, item, key) for name, own in given.items() for item, key, _ in own)
    waits = [wait for own in given.values() for *_, wait in own]
    lost, extra = (pressed - stored).total(), (stored - pressed).total()
    print("| Acknowledged | Stored | Lost | Doubled or stray | The run's results meanwhile | Key to acknowledgement |")
    print(
        f"| {pressed.total()} | {stored.total()} | {lost} | {extra} | {after.done - before:,} "
        f"| {median(waits):.0f} ms; 95th percentile {quantiles(waits, n=20)[-1]:.0f} ms |"
    )
    print(f"Load average: {os.getloadavg()[0]:.1f}")
    sys.exit(bool(lost or extra))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
