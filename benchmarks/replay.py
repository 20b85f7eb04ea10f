"""Label real data as a user would, with people's labels hidden until the queue asks for them. Seeded.

python benchmarks/replay.py DATA [SEEDS [PART OF A CASE'S NAME]]

DATA is the folder that holds nq301-correctness and pandalm-pairwise.
"""

import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from juryroom import Workspace, stats
from juryroom.analysis.estimates import estimates_in

LABELS = 200
SET = "replay"


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def distinct_answers(data: Path) -> pd.DataFrame:
    """Each answer counts once, as a question of its own."""
    wide = read(data / "nq301-correctness" / "distinct-answers.csv").assign(agent="all systems")
    raters = [name for name in wide.columns[6:] if not name.endswith("justification")]
    wide["question_id"] = wide.answer_id
    long = wide.melt(["question_id", "question", "reference", "agent", "answer"], raters, "rater", "value")
    long["rater_kind"] = np.where(long.rater.str.startswith("annotator"), "human", "judge")
    return long[(long.value != "") | (long.rater_kind != "human")]


class Study:
    """One workspace with every label, for the true figures, and one with the judges' verdicts alone."""

    def __init__(self, ratings: pd.DataFrame, folder: Path) -> None:
        self.folder = folder
        self.whole, self.blind = Workspace(folder / "whole"), Workspace(folder / "blind")
        for workspace, rows in ((self.whole, ratings), (self.blind, ratings[ratings.rater_kind != "human"])):
            rows.to_csv(folder / "ratings.csv", index=False)
            workspace.import_ratings(folder / "ratings.csv", SET)
        self.people = list(ratings.rater[ratings.rater_kind == "human"].unique())
        every = self.whole.disagreements(SET, agreed=True)
        self.verdicts = pd.DataFrame(list(every.verdicts), every["item"])
        self.questions = every.set_index("item").question_id
        self.majority = self.verdicts[self.people].mode(axis=1)[0]
        self.against = every.agent[0]

    def figures(self, workspace: Workspace) -> Iterator[tuple[tuple[str, str], stats.Estimate]]:
        gate = workspace.gate(SET)
        for judge, kappa in zip(gate.judge, estimates_in(gate), strict=True):
            yield ("kappa", judge), kappa
        tables = {"score": workspace.corrected_scores(SET)}
        tables["difference"] = workspace.corrected_comparisons(SET, against=self.against).rename(columns={"b": "agent"})
        for kind, table in tables.items():
            for way, agent, figure in zip(table.way, table.agent, estimates_in(table), strict=True):
                yield (f"{kind}, {way}", agent), figure

    def labelled(self, seed: int) -> Workspace:
        shutil.rmtree(self.folder / "copy", ignore_errors=True)
        workspace = Workspace(shutil.copytree(self.blind.path, self.folder / "copy"))
        workspace.draw(SET, count=LABELS, seed=seed)
        asked = self.verdicts.loc[workspace.to_label(self.people[0], SET)["item"]]
        for person in self.people:
            workspace.label(person, asked[person].dropna().to_dict(), SET)
        return workspace

    def naive(self, disputed: pd.Series, seed: int) -> Iterator[tuple[tuple[str, str], stats.Estimate]]:
        """The same number of labels on disputed items alone, taken as they are."""
        items = disputed.sample(min(LABELS, len(disputed)), random_state=seed)
        for judge in self.verdicts.columns.difference(self.people):
            kappa = stats.cohen_kappa(
                self.verdicts[judge][items], self.majority[items], questions=self.questions[items]
            )
            yield ("kappa, naive", judge), kappa


def replay(study: Study, seeds: int) -> pd.DataFrame:
    truth = {key: figure.value for key, figure in study.figures(study.whole)}
    disputed, found = study.blind.disagreements(SET)["item"], defaultdict(list)
    for seed in range(seeds):
        for key, figure in (*study.figures(study.labelled(seed)), *study.naive(disputed, seed)):
            found[key].append(figure)
    rows = []
    for (kind, name), figures in found.items():
        true = truth["kappa" if kind.startswith("kappa") else f"{kind.split(',')[0]}, people alone", name]
        given = [figure for figure in figures if figure.low is not None]
        values = np.array([figure.value for figure in given])
        rows.append(
            {"figure": kind, "of": name, "all labels": true, "mean": values.mean()}
            | {"rmse": np.sqrt(((values - true) ** 2).mean()), "width": np.mean([f.high - f.low for f in given])}
            # A seed with no interval counts as a miss.
            | {"covered %": 100 * sum(f.low <= true <= f.high for f in given) / seeds, "undefined": seeds - len(given)}
        )
    return pd.DataFrame(rows)


def savings(study: Study, seeds: int) -> None:
    """A squared error varies far more from seed to seed than a coverage does, so this takes five times the seeds."""
    passes = study.majority.astype(float)
    at_random = passes.var() * (1 / LABELS - 1 / len(passes))
    rates = np.array([study.labelled(seed).corrected_scores(SET).value.iloc[-1] for seed in range(5 * seeds)])
    for count in (seeds, 5 * seeds):
        ratios = (rates[:count] - passes.mean()) ** 2 / at_random
        print(
            f"Squared error of the pass rate over that of {LABELS} random labels, {count} seeds: "
            f"{ratios.mean():.3f}, standard error {ratios.std() / count**0.5:.3f}"
        )
    wrong = study.verdicts["gpt-4"].notna() & (study.verdicts["gpt-4"] != study.majority)
    print(f"GPT-4's wrong verdicts in a random 100: {100 * wrong.mean():.1f}")
    for options in ({}, {"queue": "likeliest-wrong"}, {"queue": "likeliest-wrong", "suspect": "gpt-4"}):
        print(
            f"  in the top 100 with {options}: {wrong[study.blind.disagreements(SET, **options)['item'][:100]].sum()}"
        )


def main(data: Path, seeds: int, only: str) -> None:
    cases = {
        "NQ301, distinct answers": lambda: distinct_answers(data),
        "NQ301, 12 systems": lambda: read(data / "nq301-correctness" / "ratings.csv.gz"),
        "PandaLM": lambda: read(data / "pandalm-pairwise" / "ratings.csv.gz"),
    }
    for name, ratings in cases.items():
        if only not in name:
            continue
        with tempfile.TemporaryDirectory() as folder:
            study = Study(ratings(), Path(folder))
            table = replay(study, seeds)
            print(f"\n{name}: {LABELS} labels, {seeds} seeds\n{table.round(3).to_string(index=False)}")
            by_kind = table.groupby("figure", sort=False)
            print(by_kind.agg(rmse=("rmse", "mean"), mean=("covered %", "mean"), least=("covered %", "min")).round(3))
            if "distinct" in name:
                savings(study, seeds)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 200, "".join(sys.argv[3:4]))
