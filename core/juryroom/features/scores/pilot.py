"""What two agents' scores in a pilot say about the spread that a larger study will meet."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from juryroom.domain.estimate import Estimate
from juryroom.errors import JuryroomError, counted
from juryroom.features.scores import scoring, tables
from juryroom.features.scores.comparisons import two_agents
from juryroom.features.scores.sheet import Sheet
from juryroom.stats import bootstrap_ci, mean_score
from juryroom.stats.arrays import Floats

ONLY_PAIRED = "Pairwise verdicts need both agents to answer each question. Plan a paired study."
TITLES = {
    "sd": "Standard deviation",
    "correlation": "Correlation",
    "rate": "Base pass rate",
    "discordant": "Discordant share",
}


@dataclass(frozen=True)
class Pilot:
    """`figures` holds `rate` (a's) and `discordant` if each question has one pass or fail, else `sd` and `correlation`.

    Only `pairwise` verdicts rule out an unpaired study.
    """

    criterion: str
    a: str
    b: str
    figures: Mapping[str, Estimate]
    pairwise: bool
    notes: tuple[str, ...]

    def design(self, *, paired: bool = True) -> dict[str, float | bool]:
        """The arguments for `Workspace.power`."""
        if self.pairwise and not paired:
            raise JuryroomError(ONLY_PAIRED)
        if "sd" in self.figures:
            names = ["sd", "correlation"] if paired else ["sd"]
        else:
            names = ["discordant" if paired else "rate"]
        return {"paired": paired} | {name: self._usable(name) for name in names}

    def _usable(self, name: str) -> float:
        value = float(f"{self.figures[name].value or 0:.6g}")
        ends, why = {
            "sd": ((0,), "each agent has one and the same score on every question"),
            "correlation": ((1,), "the agents differ by the same amount on every question"),
            "rate": ((0, 1), f"{self.a} {'passes' if value else 'fails'} every question"),
            "discordant": ((0,), "the agents pass and fail the very same questions"),
        }[name]
        if value in ends:
            raise JuryroomError(f"This pilot shows no spread to plan with: {why}. Use a larger pilot, or other agents.")
        return value


def pilot(sheet: Sheet, a: str, b: str) -> Pilot:
    scale = sheet.scale
    if scale.kind == "nominal":
        raise JuryroomError(f"{sheet.criterion.name} gives no scores to plan with: {scoring.NO_MEAN}.")
    a, b = two_agents(sheet, a, b)
    pairwise, sheet = scale.kind == "pairwise", sheet.among([a, b]).by_the_judges()
    scored = sheet.rows
    if sheet.agents[a].panel != sheet.agents[b].panel and not scored.settled.all():
        raise JuryroomError(f"{a} and {b} cannot be compared: {scoring.NO_JUDGE_IN_COMMON}.")
    both = scoring.pair(sheet, scored[scored.agent == a], scored[scored.agent == b])
    means, count = both.by_unit()
    if len(rows := means.round(12)) < 2:
        raise JuryroomError(f"{a} and {b} both have a score on {counted(count, 'question')}. A pilot needs at least 2.")

    notes = [f"{agent}: {warning}." for agent, warning in tables.coverage(sheet).items()]
    if left_out := scored.question_id.nunique() - count:
        notes.append(f"Left out: {counted(left_out, 'question')} on which they do not both have a score.")
    notes += sheet.notes
    if len(rows) < count:
        units = sheet.verdicts.clusters.in_words(both.a.question_id)
        notes.append(
            f"The pilot's units are its {units}, of {count / len(rows):.3g} questions on average. "
            "Read the plan's number of questions as a number of such units."
        )
    if pairwise:
        notes.append("An effect is one agent's share of the wins minus the other's: 0.2 means 60% against 40%.")
    if scored.dropna(subset="score").duplicated(["agent", "question_id"]).any():
        notes.append("A question's score is the mean of several. Plan for as many wordings and repeats as here.")
    if not scale.graded and np.isin(rows, (0, 1)).all():
        passed = {"rate": rows[:, 0], "discordant": rows[:, 0] != rows[:, 1]}
        figures = {name: mean_score(flags, rate=True) for name, flags in passed.items()}
    else:
        figures = {"sd": bootstrap_ci(rows, pooled_sd), "correlation": bootstrap_ci(rows, correlation)}
    return Pilot(sheet.criterion.name, a, b, figures, pairwise, tuple(notes))


def pooled_sd(rows: Floats) -> float:
    # Less the first row, so that equal scores have a spread of exactly 0.
    return float(np.sqrt((rows - rows[0]).var(axis=0, ddof=1).mean()))


def correlation(rows: Floats) -> float:
    """The covariance over the pooled variance. Unlike Pearson's, it suits the formula if the two spreads differ."""
    return max(1 - float((rows[:, 0] - rows[:, 1]).var(ddof=1)) / (2 * pooled_sd(rows) ** 2), -1)
