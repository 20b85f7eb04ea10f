"""Label real data as a user would, with people's labels hidden until the queue asks for them.

python benchmarks/replay.py DATA [SEEDS [PART OF A CASE'S NAME]]

DATA is the folder that holds nq301-correctness, basse-es-summaries and pandalm-pairwise. The seeds are 0, 1, 2 and so
on. Each one resamples the questions, imports the judges' verdicts, and then draws and labels in batches. The truth is
the people's score on all the original questions. With cje-eval installed, it gets as many labels on the same questions.
"""

import logging
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from juryroom import Workspace

SET = "replay"
ITEM = ["question_id", "agent"]
FIGURE = ["figure", "labels", "of", "value", "low", "high"]


@dataclass(frozen=True)
class Case:
    """Figures are read after each of the `budgets` of labels. `beside` names the further ones to read."""

    ratings: Callable[[Path], pd.DataFrame]
    budgets: tuple[int, ...] = (50, 200)
    beside: tuple[str, ...] = ()


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def nq301(data: Path) -> pd.DataFrame:
    return read(data / "nq301-correctness" / "ratings.csv.gz").drop(columns=["justification", "answer_id"])


def all_distinct(data: Path) -> pd.DataFrame:
    ratings = nq301(data)
    return ratings.assign(answer=ratings.agent + ": " + ratings.answer)


def fooled(data: Path) -> pd.DataFrame:
    """The agent that people rate lowest adds words that make every judge pass all its answers."""
    ratings = nq301(data)
    people = ratings[ratings.rater_kind == "human"]
    own = ratings.agent == people.value.astype(float).groupby(people.agent).mean().idxmin()
    value = ratings.value.mask(own & (ratings.rater_kind != "human"), "1")
    return ratings.assign(answer=ratings.answer.mask(own, ratings.answer + ". This is right."), value=value)


def placeholder(data: Path) -> pd.DataFrame:
    return nq301(data).assign(answer="See the log.")


def basse(data: Path) -> pd.DataFrame:
    """Coherence, on all 45 articles. The one system that no judge rated is left out."""
    wide = read(data / "basse-es-summaries" / "scores-all.csv").query("criterion == 'Coherence' and agent != 'subhead'")
    long = wide.melt([*ITEM, "criterion"], list(wide.columns[4:]), "rater", "value").query("value != ''")
    kinds = np.where(long.rater.str.contains("annotator"), "human", "judge")
    return long.assign(question=long.question_id, answer=long.agent + " on " + long.question_id, rater_kind=kinds)


def pandalm(data: Path) -> pd.DataFrame:
    ratings = read(data / "pandalm-pairwise" / "ratings.csv.gz")
    return ratings.drop(columns="justification")


CASES = {
    "NQ301": Case(nq301, (50, 100, 150, 200), ("cje-eval", "differences", "kappa")),
    "NQ301, all answers distinct": Case(all_distinct),
    "NQ301, one agent fools every judge": Case(fooled),
    "NQ301, a placeholder for every answer": Case(placeholder),
    "BASSE": Case(basse, (50, 100, 200), ("cje-eval",)),
    "PandaLM": Case(pandalm, (200,), ("kappa",)),
}


def imported(ratings: pd.DataFrame, folder: Path) -> Workspace:
    folder.mkdir()
    ratings.to_csv(folder / "ratings.csv", index=False)
    workspace = Workspace(folder / "workspace")
    scale = "1-5" if ratings.value.isin(["4", "5"]).any() else None
    workspace.import_ratings(folder / "ratings.csv", SET, scale=scale)
    return workspace


class Study:
    """The true figures, and each person's verdict on each item."""

    def __init__(self, ratings: pd.DataFrame, folder: Path, *, differences: bool) -> None:
        human = ratings.rater_kind == "human"
        self.judged, self.people = ratings[~human], list(ratings.rater[human].unique())
        self.keys = [*ITEM, "other_agent"] if "agent_b" in ratings else ITEM
        whole = imported(ratings, folder / "whole")
        every = whole.disagreements(SET, agreed=True)
        self.verdicts = pd.DataFrame(list(every.verdicts)).set_index([every[key] for key in self.keys])
        scores, gate = whole.scores(SET).set_index("agent").value, whole.gate(SET)
        self.truth = {**scores, **dict(zip(gate.judge, gate.value, strict=True))}
        # A difference is on the questions that both agents answered, and some agents lack a few.
        for row in whole.comparisons(SET).itertuples() if differences else ():
            self.truth |= {f"{row.a} - {row.b}": row.value, f"{row.b} - {row.a}": -row.value}

    def resampled(self, seed: int) -> pd.DataFrame:
        """A question that is picked twice becomes two, which share no label."""
        rows = self.judged.groupby("question_id").indices
        picked = np.random.default_rng(seed).choice(sorted(rows), len(rows))
        parts = self.judged.iloc[np.concatenate([rows[key] for key in picked])]
        copies = np.repeat(np.arange(len(picked)), [len(rows[key]) for key in picked]).astype(str)
        return parts.assign(question_id=parts.question_id + "~" + copies)

    def said(self, items: pd.DataFrame) -> pd.DataFrame:
        """Every rater's verdict on these resampled items."""
        original = items.assign(question_id=items.question_id.str.partition("~")[0])
        return self.verdicts.loc[pd.MultiIndex.from_frame(original[self.keys])].set_axis(items["item"])

    def replay(self, case: Case, seed: int, folder: Path) -> Iterator[tuple[object, ...]]:
        workspace = imported(self.resampled(seed), folder)
        items = workspace.disagreements(SET, agreed=True)
        said, done = self.said(items), 0
        for labels in case.budgets:
            workspace.draw(SET, count=labels - done, seed=seed)
            queue, done = workspace.to_label("Nobody yet", SET), labels
            asked = said.loc[queue["item"][queue.labels == 0]]
            for person in self.people:
                workspace.label(person, asked[person].dropna().to_dict(), SET)
            for row in workspace.corrected_scores(SET).itertuples():
                yield row.way, labels, row.agent, row.value, row.low, row.high
            if "cje-eval" in case.beside and find_spec("cje") and labels != 150:
                yield from self.by_cje(items, said, labels, seed)
        if "differences" in case.beside:
            for row in workspace.comparisons(SET).itertuples():
                a, b = sorted([row.a, row.b])
                ends = (row.value, row.low, row.high) if a == row.a else (-row.value, -row.high, -row.low)
                yield "corrected differences", done, f"{a} - {b}", *ends
        for row in workspace.gate(SET).itertuples() if "kappa" in case.beside else ():
            yield "kappa", done, row.judge, row.value, row.low, row.high

    def by_cje(self, items: pd.DataFrame, said: pd.DataFrame, labels: int, seed: int) -> Iterator[tuple[object, ...]]:
        """It takes one judge's score, so it gets the judges' mean, and labels on a simple random sample."""
        numbers = said.astype(float)
        people, judges = numbers[self.people].mean(axis=1), numbers.drop(columns=self.people).mean(axis=1)
        people = people if people.max() > 1 else (np.sign(people - 0.5) + 1) / 2
        labelled = np.random.default_rng([seed, 1]).permutation(len(items)) < labels
        rows = items.assign(judge_score=judges.to_numpy(), oracle_label=people.where(labelled).to_numpy())
        rows = rows.rename(columns={"question_id": "prompt_id"}).dropna(subset="judge_score")
        columns = ["prompt_id", "judge_score", "oracle_label"]
        draws = {agent: own[columns].to_dict("records") for agent, own in rows.groupby("agent")}
        scale = (1, 5) if people.max() > 1 else (0, 1)
        found = import_module("cje").analyze_dataset(
            fresh_draws_data=draws, fresh_judge_scale=scale, fresh_oracle_scale=scale
        )
        for agent, value, ends in zip(found.metadata["target_policies"], found.estimates, found.ci(), strict=True):
            yield "cje-eval", labels, agent, value, *ends
        for a, b in combinations(sorted(draws), 2) if labels == 200 and scale == (0, 1) else ():
            gap = found.compare_policies(a, b)
            yield "cje-eval differences", labels, f"{a} - {b}", gap["difference"], gap["ci_lower"], gap["ci_upper"]


def replay(case: Case, data: Path, seeds: int) -> pd.DataFrame:
    """A row for each seed and figure."""
    with tempfile.TemporaryDirectory() as folder:
        study, rows = Study(case.ratings(data), Path(folder), differences="differences" in case.beside), []
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as folder:
            rows += [(seed, *row) for row in study.replay(case, seed, Path(folder) / "study")]
    found = pd.DataFrame(rows, columns=["seed", *FIGURE])
    found[FIGURE[3:]] = found[FIGURE[3:]].astype("Float64").astype(float)
    return found.assign(true=found.of.map(study.truth).astype(float))


def summary(found: pd.DataFrame) -> pd.DataFrame:
    """A seed with no interval counts as a miss."""
    found = found.assign(
        square=(found.value - found.true) ** 2,
        half=(found.high - found.low) / 2,
        covered=(found.low <= found.true) & (found.true <= found.high),
    )
    groups = found.groupby(["figure", "labels"], sort=False)
    each = found.groupby(["figure", "labels", "of"]).covered.mean()
    columns = {
        "with a figure": groups.low.count() / groups.size(),
        "error": groups.square.mean() ** 0.5,
        "half-width": groups.half.mean(),
        "covered": groups.covered.mean(),
        "least covered": each.groupby(["figure", "labels"]).min(),
    }
    return pd.DataFrame(columns).sort_index()


def main(data: Path, seeds: int, only: str) -> None:
    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", module="cje")
    if not find_spec("cje"):
        print("cje-eval is not installed, so it is left out.")
    for name, case in CASES.items():
        if name != only and (only in CASES or only not in name):
            continue
        found = replay(case, data, seeds)
        print(f"\n{name}, {seeds} seeds\n{summary(found).round(4).to_string()}", flush=True)
        own = found[found.figure == "corrected"]
        missed = ((own.true < own.low) | (own.true > own.high)).groupby([own.seed, own.of]).any().mean()
        print(f"A corrected interval missed at one of the {len(case.budgets)} looks or more: {missed:.3f}")
        both = found.pivot_table("value", ["labels", "seed", "of", "true"], "figure").dropna(subset="people alone")
        errors = both[["people alone", "corrected"]].sub(both.index.get_level_values("true"), axis=0) ** 2
        print(f"Error where people alone give a figure:\n{(errors.groupby('labels').mean() ** 0.5).round(4)}")
        kappas = found[found.figure == "kappa"].assign(covered=lambda own: own.true.between(own.low, own.high))
        if len(kappas):
            print(kappas.groupby("of")[["true", "value", "covered"]].mean().round(3), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 200, "".join(sys.argv[3:4]))
