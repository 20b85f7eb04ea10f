"""Record the demo's quiz: tune two copies of a small real model, then run and check them beside untouched ones.

python benchmarks/record_quiz.py WORK [--out DIR]

WORK keeps the tuned models and every call, so the same command again goes on where it stopped. It may be the folder
that `contamination.py --keep` filled.
"""

import argparse
import json
import random
import time
from dataclasses import replace
from pathlib import Path

import pandas as pd
from contamination import CORPUS, MODEL, QUESTIONS, fine_tune, leak, with_options

from juryroom import Workspace
from juryroom.features.demo import parts
from juryroom.features.demo.quiz import GENERAL, LEAKED
from juryroom.features.runs.plan import Plan
from juryroom.features.validity import production
from juryroom.models.specs import ModelSpec
from juryroom.store import checks, questions, runs, statements
from juryroom.store.database import Database

QUIZ, OPEN, SCIENCE = "quiz", "open", "science"
LARGER = "embedded/smollm2-360m"
# The checks take no settings, so the untouched model is saved with them, and recorded under its usual name.
UNTOUCHED = "untouched"
TOKENS, ORDERS, BATCH = 24, 7, 32
# The science demo's questions that ask for a fact of the quiz, or give one away.
ALSO_IN_QUIZ = "phys3 phys6 chem2 chem5 chem8 bio2 bio4 bio6 earth2 earth3 earth4 earth7 body2 body3 body4"
NEED_OPTIONS = ["quiz-039", "quiz-057"]


def open_and_closed(asked):
    """Each question without options and with them, or the model would fall silent on seeing any."""
    pairs, rng = [(row.question, row.references[0]) for row in asked.itertuples()], random.Random(0)
    for question, answer in list(pairs):
        wrong = sorted({other for other in asked.references.str[0] if other != answer})
        choices = tuple(rng.sample([answer, *rng.sample(wrong, 3)], 4))
        pairs.append(with_options(question, choices, answer))
    return pairs


def prepare(workspace, work):
    workspace.import_questions(str(QUESTIONS), QUIZ)
    workspace.import_questions(str(QUESTIONS.parent.parent / "questions.csv"), SCIENCE)
    held_out = workspace.questions(QUIZ, tag="held-out").query("id not in @NEED_OPTIONS")
    held_out[["id", "question"]].assign(reference=held_out.references.str[0]).to_csv(work / "open.csv", index=False)
    workspace.import_questions(work / "open.csv", OPEN)
    if not (work / CORPUS).exists():
        leak(workspace, work)
    if not (work / GENERAL / "tokenizer.json").exists():
        apart = workspace.questions(SCIENCE).query("id not in @ALSO_IN_QUIZ.split()")
        fine_tune(open_and_closed(apart), work / GENERAL)
    for name, model in {UNTOUCHED: MODEL, GENERAL: work / GENERAL, LEAKED: work / LEAKED}.items():
        workspace.save_agent(name, {"model": str(model), "max_tokens": TOKENS})


def ratings(workspace, work, set_name, judge):
    run = workspace.run(set_name, agents=[MODEL, LARGER, GENERAL, LEAKED], judges=[judge], max_tokens=TOKENS)
    say(f"{set_name}: {run.state}. {run.message}", failed=run.state != "done" or run.failed)
    workspace.export_ratings(work / "ratings.csv", set_name)
    return pd.read_csv(work / "ratings.csv", dtype=str, keep_default_na=False)


def check(workspace, work):
    workspace.scan_corpus(work / CORPUS, QUIZ)
    workspace.import_queries(str(QUESTIONS.parent / "made-up-example-queries.csv"), QUIZ)
    for agent in (UNTOUCHED, LEAKED):
        for asked in (
            workspace.check_likelihood(agent, QUIZ, control_tag="held-out", concurrency=BATCH),
            workspace.check_order(agent, QUIZ, orders=ORDERS, concurrency=BATCH),
        ):
            say(f"{agent}: {asked}", failed=asked.failed)


def recording(workspace):
    """The run's plan, the checks and the test of the queries, without the paths of this machine."""
    number = workspace.runs(QUIZ)[0].number
    with Database(workspace.path).read() as tables:
        set_id = questions.find_set(tables, QUIZ)
        plan = Plan.from_json(runs.numbered(tables, number)["plan"])
        found, stated = checks.current(tables, set_id), statements.stated(tables, set_id, production.TOPIC)
    agents = [spec if spec.kind == "hub" else ModelSpec(spec.name, "imported", spec.name) for spec in plan.agents]
    kept = [
        {
            "kind": one.kind,
            "subject": MODEL if one.subject == UNTOUCHED else one.subject,
            "report": one.report | ({"path": ""} if "path" in one.report else {}),
            "rows": json.loads(json.dumps(one.rows), parse_float=lambda digits: round(float(digits), 4)),
        }
        for one in found
    ]
    return {"plan": parts.portable(replace(plan, agents=agents)), "production": stated, "checks": kept}


def say(words, *, failed):
    print(f"{time.process_time():5.0f} CPU-s  {words}", flush=True)
    if failed:
        raise SystemExit("The demo was left as it is. Run this again to retry the failed calls.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--out", type=Path, default=Path(str(QUESTIONS.parent)), metavar="DIR")
    arguments = parser.parse_args()
    work, out = arguments.work.resolve(), arguments.out
    workspace = Workspace(work / "workspace")
    prepare(workspace, work)
    closed, opened = ratings(workspace, work, QUIZ, "rule/choice"), ratings(workspace, work, OPEN, "rule/contains")
    check(workspace, work)

    closed.drop(columns=["question", "reference", "variant", "tags"]).to_csv(out / "recorded.csv", index=False)
    opened[["question_id", "agent", "answer", "value"]].to_csv(out / "open-answers.csv", index=False)
    (out / "recorded.json").write_text(json.dumps(recording(workspace), separators=(",", ":")) + "\n", "utf-8")


if __name__ == "__main__":
    main()
