"""Run "Improve a judge" with GEPA once, on NQ301's people's labels and embedded models.

python benchmarks/improving.py FOLDER [--judge MODEL] [--reflection-model MODEL] [--answers N] [--budget N]

FOLDER holds NQ301's distinct-answers.csv.
"""

import argparse
import tempfile
import time
from pathlib import Path

import pandas as pd

from juryroom import Workspace

SEED = 0


def labelled_answers(folder, count):
    """One random answer to each of `count` random questions, with the people's final verdict."""
    answers = pd.read_csv(folder / "distinct-answers.csv", dtype=str).dropna(subset=["human_final", "answer"])
    chosen = answers.sample(frac=1, random_state=SEED).drop_duplicates("question_id")[:count]
    rated = chosen.assign(agent="nq301", criterion="correct", rater="people", rater_kind="human")
    columns = ["question_id", "question", "reference", "agent", "answer", "criterion", "rater", "rater_kind"]
    return rated[columns].assign(value=chosen.human_final)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--judge", default="embedded/HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--reflection-model", default="embedded/smollm2-360m")
    parser.add_argument("--answers", type=int, default=50)
    parser.add_argument("--budget", type=int, default=50)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace, file = Workspace(Path(scratch) / "workspace"), Path(scratch) / "labels.csv"
        labelled_answers(given.folder, given.answers).to_csv(file, index=False)
        workspace.import_ratings(file, "nq301")
        workspace.save_judge("small", {"model": given.judge})
        run = workspace.run("nq301", agents=["imported"], judges=["small"])
        print(f"Run {run.state}. {run.message} {time.process_time():.0f} CPU-s", flush=True)
        options = {"reflection_model": given.reflection_model, "budget": given.budget}
        print(workspace.forecast_improvement("small", "nq301", **options), flush=True)
        found = workspace.improve("small", "nq301", **options)
    print(f"{found.progress.state}, {found.progress.done} calls. {found.progress.message}")
    print(f"{found.result}. {found.why}\nInstructions: {found.instructions}")
    print(f"Before: {found.before}\nAfter: {found.after}\nChange: {found.gain}")
    print(f"Fixed {len(found.fixed)}, broken {len(found.broken)}. {time.process_time():.0f} CPU-s in all")


if __name__ == "__main__":
    main()
