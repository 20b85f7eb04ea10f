"""Whether a run's agents reach a score, or keep up with a baseline: the pass or fail that a user's CI acts on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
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
from juryroom.features.scores import baseline, loading, scoring
from juryroom.features.scores.sheet import JUDGES, Score, Sheet
from juryroom.store import runs
from juryroom.store.database import Database

ByCriterion = FiniteFloat | dict[str, FiniteFloat] | None


class Threshold(BaseModel):
    """`min_score` and `margin` are each one number, or one by criterion.

    `compare` is the score's `value` or its interval's `low` end. Each agent but the `baseline` must be shown to be no
    more than the `margin` below that. Both must hold for the worst that the missing verdicts could be, and at most the
    share `max_unscored` may be missing.
    """

    min_score: ByCriterion = None
    compare: Annotated[Literal["value", "low"], BeforeValidator(lambda given: fold(str(given)))] = "value"
    max_unscored: float = Field(0.1, ge=0, le=1)
    baseline: str | None = Field(None, min_length=1)
    margin: ByCriterion = None

    @property
    def can_fail(self) -> bool:
        return self.min_score not in (None, {}) or self.baseline is not None

    def check(self, criteria: Sequence[Criterion]) -> None:
        """Refuses a threshold that could never fail, or never be met."""
        names = [criterion.name for criterion in criteria]
        named = [name for given in (self.min_score, self.margin) if isinstance(given, Mapping) for name in given]
        if unknown := [quoted(name) for name in named if fold(name) not in map(fold, names)]:
            raise JuryroomError(f"The threshold names {listed(unknown)}, but the criteria are: {listed(names)}.")
        for criterion in criteria:
            (low, high), least, margin = (
                criterion.scale.bounds,
                _on(criterion, self.min_score),
                _on(criterion, self.margin),
            )
            if (least, margin) != (None, None) and criterion.scale.kind == "nominal":
                raise JuryroomError(f"{criterion.name} has categories and no score. Give thresholds by criterion.")
            scores = f"Scores on {criterion.name} run from {low:g} to {high:g}"
            if least is not None and not low <= least <= high:
                raise JuryroomError(f"{scores}, so {least:g} is no threshold.")
            if margin is not None and not 0 <= margin < high - low:
                raise JuryroomError(f"{scores}, so the margin must be 0 or more and under {high - low:g}.")


@dataclass(frozen=True)
class Check:
    """One agent on one criterion. `passed` is None where there is no threshold.

    `difference` is its score minus the `baseline`'s, and `lowest` the least of that which is not ruled out. Where that
    is unclear, about `questions_needed` in all would settle it.
    """

    agent: str
    criterion: str
    score: Estimate
    unscored: int
    min_score: float | None
    passed: bool | None
    why: str
    basis: str = JUDGES
    baseline: str | None = None
    margin: float | None = None
    difference: Estimate | None = None
    lowest: float | None = None
    questions_needed: int | None = None

    @property
    def is_baseline(self) -> bool:
        return self.agent == self.baseline


@dataclass(frozen=True)
class Result:
    """`passed` needs a run that is done, and every check with a threshold to pass. `summary` is in Markdown."""

    run: Run
    passed: bool
    checks: tuple[Check, ...] = ()
    notes: tuple[str, ...] = ()
    summary: str = ""


def read(given: Mapping[str, object]) -> Threshold:
    found = validated(Threshold, {name: value for name, value in given.items() if value is not None}, "The threshold")
    if (found.baseline is None) != (found.margin in (None, {})):
        raise JuryroomError("The threshold needs both a baseline and a margin, such as 0.02, or neither.")
    return found


def apply(database: Database, set_name: str, run: Run, wanted: Threshold, *, baseline_listed: bool = False) -> Result:
    """The baseline is the run's first agent. It must reach the `min_score` only if it is also `listed` as an agent."""
    if run.state != "done":
        return Result(run, False)
    with database.read() as tables:
        plan = Plan.from_json(runs.numbered(tables, run.number)["plan"])
    first = run.agent_versions[0] if wanted.baseline else None
    checks, notes = [], []
    if first and len(plan.agents) == 1:
        notes.append(f"The agent has not changed since the baseline: both are {first}.")
    for criterion, name in zip(plan.criteria, run.criteria, strict=False):
        sheet = loading.load(database, Scope(set_name, name, None, run.number))
        if sheet.rows.settled.any() or any(agent.basis != JUDGES for agent in sheet.agents.values()):
            notes.append(f"On {name}, people's labels or rulings in this workspace change the judges' scores.")
        for agent, rows in sheet.by_agent.items():
            least = _on(criterion, wanted.min_score) if agent != first or baseline_listed else None
            score, unscored = scoring.score(sheet, rows), int(rows.score.isna().sum())
            why = "" if least is None else _shortfall(score, unscored, len(rows), least, wanted)
            check = Check(
                agent, name, score, unscored, least, None if least is None else not why, why, score.basis, first
            )
            if first and agent != first and (margin := _on(criterion, wanted.margin)) is not None:
                check = _against(sheet, check, first, margin, wanted)
            elif first and len(plan.agents) == 1:
                check = replace(check, passed=not why)
            checks.append(check)
    if len(checks) < len(plan.criteria) * len(plan.agents):
        return Result(run, False, tuple(checks), ("An agent has no rated item on some criterion, so it cannot pass.",))
    return Result(run, all(check.passed is not False for check in checks), tuple(checks), tuple(notes))


def _on(criterion: Criterion, given: float | Mapping[str, float] | None) -> float | None:
    if isinstance(given, Mapping):
        return next((number for name, number in given.items() if fold(name) == fold(criterion.name)), None)
    return given


def _against(sheet: Sheet, check: Check, first: str, margin: float, wanted: Threshold) -> Check:
    found = baseline.test(sheet, check.agent, first, margin)
    missing = _too_many(check.unscored, len(sheet.by_agent[check.agent]), wanted)
    why = "; ".join(dict.fromkeys(filter(None, [check.why, missing, found.why])))
    figures = replace(check, difference=found.difference, lowest=found.lowest, questions_needed=found.questions_needed)
    return replace(figures, margin=margin, passed=not why, why=why)


def _too_many(unscored: int, items: int, wanted: Threshold) -> str:
    return f"{unscored:,} of {items:,} items have no score" if unscored > wanted.max_unscored * items + 1e-9 else ""


def _shortfall(score: Score, unscored: int, items: int, least: float, wanted: Threshold) -> str:
    figure = score.low if wanted.compare == "low" else score.value
    if figure is None:
        return f"undefined: {score.reason}"
    if missing := _too_many(unscored, items, wanted):
        return missing
    if figure < least - 1e-12:
        return f"{'the interval reaches below' if wanted.compare == 'low' else 'below'} {least:g}"
    if score.worst is not None and score.worst < least - 1e-12:
        return f"the missing verdicts could take it to {score.worst:.3g}, below {least:g}"
    return ""
