"""Whether a run's agents reach a score: the pass or fail that a user's CI acts on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat

from juryroom.domain.estimate import Estimate
from juryroom.domain.records import Criterion
from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.runs.control import Run
from juryroom.features.runs.plan import Plan
from juryroom.features.runs.study_file import validated
from juryroom.features.scores import loading, scoring
from juryroom.features.scores.sheet import JUDGES, Score
from juryroom.store import members, runs
from juryroom.store.database import Database


class Threshold(BaseModel):
    """`min_score` is one number, or one by criterion. `compare` is the score's `value` or its interval's `low` end.

    It must hold for the worst that the missing verdicts could be, and at most the share `max_unscored` may be missing.
    """

    min_score: FiniteFloat | dict[str, FiniteFloat] | None = None
    compare: Annotated[Literal["value", "low"], BeforeValidator(lambda given: fold(str(given)))] = "value"
    max_unscored: float = Field(0.1, ge=0, le=1)

    def least(self, criterion: Criterion) -> float | None:
        if isinstance(self.min_score, Mapping):
            return next((least for name, least in self.min_score.items() if fold(name) == fold(criterion.name)), None)
        return self.min_score

    def check(self, criteria: Sequence[Criterion]) -> None:
        """Refuses a threshold that could never fail, or never be met."""
        names = [criterion.name for criterion in criteria]
        named = self.min_score if isinstance(self.min_score, Mapping) else ()
        if unknown := [quoted(name) for name in named if fold(name) not in map(fold, names)]:
            raise JuryroomError(f"The threshold names {listed(unknown)}, but the criteria are: {listed(names)}.")
        for criterion in criteria:
            least, (low, high) = self.least(criterion), criterion.scale.bounds
            if least is not None and criterion.scale.kind == "nominal":
                raise JuryroomError(f"{criterion.name} has categories and no score. Give thresholds by criterion.")
            if least is not None and not low <= least <= high:
                raise JuryroomError(
                    f"Scores on {criterion.name} run from {low:g} to {high:g}, so {least:g} is no threshold."
                )


@dataclass(frozen=True)
class Check:
    """One agent on one criterion. `passed` is None where there is no threshold."""

    agent: str
    criterion: str
    score: Estimate
    unscored: int
    min_score: float | None
    passed: bool | None
    why: str


@dataclass(frozen=True)
class Result:
    """`passed` needs a run that is done, and every check with a threshold to pass."""

    run: Run
    passed: bool
    checks: tuple[Check, ...] = ()
    notes: tuple[str, ...] = ()


def read(given: Mapping[str, object]) -> Threshold:
    return validated(Threshold, {name: value for name, value in given.items() if value is not None}, "The threshold")


def apply(database: Database, set_name: str, run: Run, wanted: Threshold) -> Result:
    if run.state != "done":
        return Result(run, False)
    with database.read() as tables:
        stored = runs.numbered(tables, run.number)
        plan = Plan.from_json(stored["plan"])
        names = members.criterion_names(tables, stored["set_id"], plan.criteria)
    checks, notes = [], []
    for criterion, name in zip(plan.criteria, names, strict=False):
        sheet = loading.load(database, Scope(set_name, name, None, run.number))
        if sheet.rows.settled.any() or any(agent.basis != JUDGES for agent in sheet.agents.values()):
            notes.append(f"On {name}, people's labels or rulings in this workspace change the judges' scores.")
        for agent, rows in sheet.by_agent.items():
            score, least = scoring.score(sheet, rows), wanted.least(criterion)
            unscored = int(rows.score.isna().sum())
            why = "" if least is None else _shortfall(score, unscored, len(rows), least, wanted)
            checks.append(Check(agent, name, score, unscored, least, None if least is None else not why, why))
    if len(checks) < len(plan.criteria) * len(plan.agents):
        return Result(run, False, tuple(checks), ("An agent has no rated item on some criterion, so it cannot pass.",))
    return Result(run, all(check.passed is not False for check in checks), tuple(checks), tuple(notes))


def _shortfall(score: Score, unscored: int, items: int, least: float, wanted: Threshold) -> str:
    figure = score.low if wanted.compare == "low" else score.value
    if figure is None:
        return f"undefined: {score.reason}"
    if unscored > wanted.max_unscored * items + 1e-9:
        return f"{unscored:,} of {items:,} items have no score"
    if figure < least - 1e-12:
        return f"{'the interval reaches below' if wanted.compare == 'low' else 'below'} {least:g}"
    if score.worst is not None and score.worst < least - 1e-12:
        return f"the missing verdicts could take it to {score.worst:.3g}, below {least:g}"
    return ""
