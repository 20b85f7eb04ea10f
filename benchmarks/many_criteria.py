"""CPU time of the overview and the report on a set with 20 criteria and 600 answers.

    python benchmarks/many_criteria.py [--keep FOLDER] [--rounds N] [CHECKOUT ...]

Four agents answer 150 questions, and three judges rate each answer: pass or fail on ten criteria, and 1 to 5 on ten.
Each CHECKOUT (by default this one) is measured in turn, in a new process that has nothing cached. The first builds the
workspace, so name the oldest first. "Call" is the time of `Workspace.overview` or `report`, with the imports that it
sets off. "Process" adds starting Python and opening the workspace.
"""

import csv
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from itertools import product
from pathlib import Path
from statistics import median

SET, QUESTIONS, AGENTS, JUDGES, CRITERIA = "study", 150, 4, 3, 20


def build(workspace, folder):
    draw = random.Random(0)
    with (path := folder.with_suffix(".csv")).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["question_id", "question", "agent", "answer", "criterion", "rater", "value", "justification"])
        for question in range(QUESTIONS):
            ease = draw.gauss()
            for agent, criterion in product(range(AGENTS), range(CRITERIA)):
                item = f"q{question}", f"Question {question}?", f"agent{agent}", f"Answer {agent} to {question}"
                quality = ease + agent / 4 + draw.gauss()
                for judge in range(JUDGES):
                    seen = quality + draw.gauss(0, 0.3 + judge / 8)
                    value = min(max(round(seen) + 3, 1), 5) if criterion % 2 else int(seen > 0)
                    writer.writerow([*item, f"criterion{criterion}", f"judge{judge}", value, f"It seems {seen:.2f}."])
    workspace.import_ratings(path, SET)


JOBS = {
    "build": build,
    "overview": lambda workspace, folder: workspace.overview(SET),
    "report": lambda workspace, folder: workspace.report(folder.with_name(f"{os.getpid()}.html"), SET),
}


def work(job, folder):
    from juryroom import Workspace

    workspace = Workspace(folder)
    opened = time.process_time()
    JOBS[job](workspace, folder)
    print(time.process_time() - opened, time.process_time())


def seconds(checkout, job, folder):
    path = os.pathsep.join(str(checkout.resolve() / part) for part in ("core", "studio", "data"))
    command = [sys.executable, __file__, "--job", job, "--keep", folder]
    return [float(word) for word in subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}).split()]


def main(checkouts, keep, rounds):
    with tempfile.TemporaryDirectory() as scratch:
        if not (built := keep or Path(scratch, "built")).exists():
            seconds(checkouts[0], "build", built)
        print("| Job | Checkout | Call: CPU seconds | Ratio | Process: CPU seconds | Ratio |")
        copies = {one: shutil.copytree(built, Path(scratch, str(number))) for number, one in enumerate(checkouts)}
        for job in ("overview", "report"):
            times = [[seconds(checkout, job, copy) for checkout, copy in copies.items()] for _ in range(rounds)]
            medians = [list(map(median, zip(*own, strict=True))) for own in zip(*times, strict=True)]
            for checkout, own in zip(copies, medians, strict=True):
                cells = (f"{spent:.2f} | {spent / first:.2f}" for spent, first in zip(own, medians[0], strict=True))
                print(f"| {job} | {checkout} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("checkouts", nargs="*", type=Path, default=[Path(__file__).parents[1]])
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--job", choices=JOBS, help="do only this, in this process")
    given = parser.parse_args()
    work(given.job, given.keep) if given.job else main(given.checkouts, given.keep, given.rounds)
