"""The embedded judges' kappa with people, on NQ301's distinct answers.

    python benchmarks/judges.py PATH/distinct-answers.csv [JUDGE ...]

The prompts were chosen on questions nq001 to nq050, so those are left out. Of each other question one
answer is drawn, with a fixed seed.
"""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd

from juryroom.files.rubrics import read_rubric
from juryroom.models import catalog, specs
from juryroom.models.client import Client
from juryroom.records import Question
from juryroom.stats import cohen_kappa


def verdicts(name, answers):
    [criterion] = read_rubric("correctness")
    with closing(Client(specs.parse(name, "judge"), "judge", threading.Event(), lambda *_: None)) as judge:

        def rate(row):
            question = Question(row.question_id, row.question, tuple(row.reference.split(" | ")))
            return judge.judge(criterion, question, row.answer).value

        with ThreadPoolExecutor(16) as pool:
            return list(pool.map(rate, answers.itertuples()))


def main(path, judges):
    every = pd.read_csv(path, dtype=str, keep_default_na=False)
    answers = every[every.question_id > "nq050"].groupby("question_id").sample(1, random_state=0)
    people = list(answers.human_final)
    print("| Judge | Kappa (95% interval) | False passes | False fails |\n|---|---|---|---|")

    def report(name, values):
        wrong = [value for value, truth in zip(values, people, strict=True) if value not in (None, truth)]
        print(
            f"| {name} | {cohen_kappa(values, people)} | {wrong.count('1')} | {wrong.count('0')} |",
            flush=True,
        )

    report("GPT-4, as recorded in NQ301", [value or None for value in answers["gpt-4"]])
    for name in judges:
        report(f"`{name}`", verdicts(name, answers))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:] or catalog.JUDGES)
