"""The embedded judges' kappa with people, on NQ301's distinct answers.

    python benchmarks/judges.py PATH/distinct-answers.csv [JUDGE ...] [--tuning]

Every answer to questions nq051 to nq301 counts, and the intervals resample whole questions. Questions nq001 to
nq050 are for choosing prompts and thresholds: --tuning measures those instead.
"""

import argparse
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd

from juryroom.domain.records import Question
from juryroom.domain.replies import Reply
from juryroom.files.rubrics import read_rubric
from juryroom.models import specs
from juryroom.models.client import Client
from juryroom.models.embedded import catalog
from juryroom.models.judges.shown import Shown
from juryroom.stats import cohen_kappa


def verdicts(name, answers):
    [criterion] = read_rubric("correctness")
    with closing(Client(specs.parse(name, "judge"), "judge", threading.Event())) as judge:

        def rate(row):
            question = Question(row.question_id, row.question, tuple(row.reference.split(" | ")))
            return judge.rate(criterion, Shown(question, (Reply(row.answer),))).value

        with ThreadPoolExecutor(catalog.EMBEDDED_BATCH) as pool:
            return list(pool.map(rate, answers.itertuples()))


def main(path, judges, tuning):
    every = pd.read_csv(path, dtype=str, keep_default_na=False)
    answers = every[(every.question_id <= "nq050") == tuning]
    people = list(answers.human_final)
    print(f"People passed {people.count('1'):,} of {len(people):,} answers.\n")
    print("| Judge | Kappa (95% interval) | False passes | False fails |\n|---|---|---|---|")

    def report(name, values):
        wrong = [value for value, truth in zip(values, people, strict=True) if value not in (None, truth)]
        kappa = cohen_kappa(values, people, questions=answers.question_id)
        print(f"| {name} | {kappa} | {wrong.count('1')} | {wrong.count('0')} |", flush=True)

    report("GPT-4, as recorded in NQ301", [value or None for value in answers["gpt-4"]])
    for name in judges:
        report(f"`{name}`", verdicts(name, answers))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("path")
    parser.add_argument("judges", nargs="*", default=catalog.JUDGES)
    parser.add_argument("--tuning", action="store_true")
    main(**vars(parser.parse_args()))
