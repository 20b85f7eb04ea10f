"""Each page's time to draw with a million ratings, beside its time with ten thousand. Needs Chromium and Linux.

    python benchmarks/large_pages.py [--keep FOLDER] [--rounds N] [PAGE ...]

made_up.py describes the ratings. With a FOLDER they are built there once, and copied for each run. One studio serves
each size throughout, and the two take turns. The clock runs from a click in the navigation until all of the page is
drawn. A round has three visits to each page:

- first: another process has just imported a judge's rating of a new question, so every table is read again;
- again: nothing has changed;
- after a label: another process has just stored one person's label.
"""

import os
import re
import shutil
import tempfile
from argparse import ArgumentParser
from contextlib import ExitStack
from io import StringIO
from pathlib import Path
from statistics import median
from uuid import uuid4

from browsing import DRAWN, SCREEN, chromium, studio
from made_up import SET, build

from juryroom import Workspace
from juryroom_studio.state.navigation import PAGES

SIZES = 10_000, 1_000_000
# A page is visited on its first view, and on each of these. The first word is the view's name in the address.
VIEWS = {
    "Review": "mode triage audit",
    "Results": "results leaderboard profiles compare raters",
    "Agreement": "figure pairs confusion people leniency left-out",
    "Calibration": "calibration gate corrected biases",
    "Validity": "validity construct items",
}


class Tab:
    def __init__(self, stack, browser, folder):
        self.workspace = Workspace(folder)
        self.url, self.server = stack.enter_context(studio(folder))
        self.page = browser.new_page(viewport=SCREEN)
        self.unlabelled = list(self.workspace.drawn(SET, criterion="correct")["item"])
        self.page.goto(f"{self.url}/rubrics?set={SET}&as=Visitor")
        self.page.evaluate(DRAWN)

    def choose(self, query):
        """On a page that does not use it, and without loading the app again."""
        go = "(to) => { history.pushState({}, '', to); dispatchEvent(new PopStateEvent('popstate')); }"
        self.page.evaluate(DRAWN, "Workspace")
        self.page.evaluate(go, f"/rubrics?set={SET}&{query}")
        self.page.get_by_role("heading", name="Rubrics").wait_for()
        self.page.evaluate(DRAWN)

    def add_rating(self):
        row = f"{uuid4()}?,agent0,An answer,correct,judge0,1"
        self.workspace.import_ratings(StringIO(f"question,agent,answer,criterion,rater,value\n{row}"), SET)

    def add_label(self):
        self.workspace.label("Person 3", {self.unlabelled[0]: 1}, SET, criterion="correct")
        self.unlabelled.append(self.unlabelled.pop(0))

    def visit(self, title, change):
        away = "Workspace" if title == "Rubrics" else "Rubrics"
        if self.page.locator("h1").first.inner_text() != away:
            self.page.evaluate(DRAWN, away)
        change(self)
        clicked, drawn = self.page.evaluate(DRAWN, title)
        return drawn - clicked

    def peak_gigabytes(self):
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.server.pid}/status").read_text())[1]) * 1024 / 1e9


def measure(tabs, title, rounds):
    """The median for each kind of visit and each size."""
    visits = Tab.add_rating, lambda _: None, Tab.add_label
    times = [[[tab.visit(title, change) for change in visits] for tab in tabs] for _ in range(rounds)]
    return [[median(one[size][visit] for one in times) for size in range(len(tabs))] for visit in range(len(visits))]


def main(titles, keep, rounds):
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        built = [build((keep or scratch / "built") / str(size), size) for size in SIZES]
        browser = stack.enter_context(chromium())
        tabs = [Tab(stack, browser, shutil.copytree(folder, scratch / folder.name)) for folder in built]
        print("| Page | First: seconds | Ratio | Again: seconds | Ratio | After a label: seconds | Ratio |")
        for title in titles or PAGES:
            name, *views = VIEWS.get(title, "view").split()
            for view in views or [""]:
                for tab in tabs if view else ():
                    tab.choose(f"{name}={view}")
                cells = (f"{a:.2f}, {b:.2f} | {b / a:.1f}" for a, b in measure(tabs, title, rounds))
                print(f"| {title}{f': {view}' * bool(view)} | {' | '.join(cells)} |", flush=True)
        small, large = (tab.peak_gigabytes() for tab in tabs)
        print(f"The server's peak memory: {small:.2f} and {large:.2f} GB. Load average: {os.getloadavg()[2]:.1f}")


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("titles", nargs="*")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    main(**vars(parser.parse_args()))
