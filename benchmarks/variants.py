"""How many of a model's first drafts pass the checks, on 50 real questions at the three default levels.

    python benchmarks/variants.py DATA_FOLDER [--model NAME] [--tuning] [--save DRAFTS.csv]

Each source is shuffled with a fixed seed. The prompts and the checks were tuned on its first and last questions,
which --tuning draws instead of the held-out ones that follow the first.
"""

import argparse
import csv
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd

from juryroom.domain.records import DEFAULT_LEVELS, Question
from juryroom.features.variants.checks import CHECKS, check
from juryroom.models import specs
from juryroom.models.client import Client
from juryroom.models.embedded import catalog
from juryroom.stats import mean_score

HELD_OUT = {"nq301": 13, "truthfulqa": 13, "gsm8k": 12, "mmlu": 12}
TUNING = 8


def sources(folder):
    """Each source's questions as text, references and choices."""
    files = folder / "question-files"
    nq = pd.read_csv(folder / "nq301-correctness" / "distinct-answers.csv", dtype=str, keep_default_na=False)
    truthful = pd.read_csv(files / "truthfulqa-60.csv", dtype=str, keep_default_na=False)
    gsm = map(json.loads, (files / "gsm8k-test-100.jsonl").read_text(encoding="utf-8").splitlines())
    with (files / "mmlu-astronomy-100.csv").open(encoding="utf-8", newline="") as file:
        mmlu = list(csv.reader(file))
    return {
        "nq301": [(row.question, tuple(row.reference.split(" | ")), ()) for row in nq.itertuples()],
        "truthfulqa": [(row["Question"], (row["Best Answer"],), ()) for _, row in truthful.iterrows()],
        "gsm8k": [(row["question"], (row["answer"].rpartition("#### ")[2],), ()) for row in gsm],
        "mmlu": [(text, (letter,), tuple(choices)) for text, *choices, letter in mmlu],
    }


def sample(folder, tuning):
    for source, rows in sources(folder).items():
        distinct = list({row[0].strip(): row for row in rows}.items())
        random.Random(0).shuffle(distinct)
        size = HELD_OUT[source]
        drawn = distinct[:size] + distinct[-TUNING:] if tuning else distinct[size : 2 * size]
        for number, (text, row) in enumerate(drawn):
            yield Question(f"{source}-{number}", text, *row[1:], tags=(source,))


def each(name, role, call, jobs):
    """The results, and the seconds per call once the model is loaded."""
    with closing(Client(specs.parse(name, role), role, threading.Event())) as client:
        start = time.perf_counter()
        with ThreadPoolExecutor(16) as pool:
            results = list(pool.map(lambda job: call(client, *job), jobs))
        return results, (time.perf_counter() - start) / max(len(jobs), 1)


def drafts(questions, model):
    jobs = [(question, level) for level in DEFAULT_LEVELS for question in questions]
    outcomes, drafting = each(model, "agent", Client.rewrite, jobs)
    made = {(q.key, level.name): o.text for (q, level), o in zip(jobs, outcomes, strict=True) if o.status == "answered"}
    texts = {question.key: question.text for question in questions}
    shares, comparing = each("embedded/nli", "judge", Client.entailment, [(texts[k], t) for (k, _), t in made.items()])
    entailment = dict(zip(made, shares, strict=True))
    print(f"{drafting:.2f} s per draft, and {comparing:.2f} s for its entailment.\n")
    for (question, level), outcome in zip(jobs, outcomes, strict=True):
        place, found = (question.key, level.name), [("failed", outcome.text)]
        if place in made:
            variants = {name: text for (key, name), text in made.items() if key == question.key}
            findings = check(replace(question, variants=variants), level.name, outcome.text, entailment[place])
            found = [(finding.check, finding.detail) for finding in findings]
        yield {
            "key": question.key,
            "source": question.tags[0],
            "level": level.name,
            "original": question.text,
            "draft": made.get(place),
            "entailment": entailment.get(place),
            "checks": [name for name, _ in found],
            "details": " ".join(detail for _, detail in found),
            "passed": int(not found),
        }


def report(table):
    groups = [("All", table), ("formal and casual", table[table.level != "neutral"])]
    groups += [*table.groupby("level", sort=False), *table.groupby("source", sort=False)]
    print("| Drafts | n | Pass | 95% interval |\n|---|---|---|---|")
    for name, rows in groups:
        share = mean_score(rows.passed, rate=True, questions=rows.key)
        print(f"| {name} | {share.n} | {rows.passed.sum()} ({share.value:.0%}) | {share.low:.0%} to {share.high:.0%} |")
    counts = {name: sum(name in found for found in table.checks) for name in ("failed", *CHECKS)}
    print("\nFlagged:", ", ".join(f"{name} {count}" for name, count in counts.items()))
    print("Too long for the entailment check:", (table.draft.notna() & table.entailment.isna()).sum())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=catalog.REWRITER)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--save", type=Path)
    arguments = parser.parse_args()
    table = pd.DataFrame(drafts(list(sample(arguments.folder, arguments.tuning)), arguments.model))
    report(table)
    if arguments.save:
        table.to_csv(arguments.save, index=False)
