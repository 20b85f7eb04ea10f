"""What every check on validity starts from: the set's questions, and each agent's score on each."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from juryroom.analysis import panel, scores
from juryroom.analysis.panel import Scope
from juryroom.errors import JuryroomError, counted
from juryroom.frames import within
from juryroom.records import Question
from juryroom.scales import PASS_FAIL, Scale, fold
from juryroom.stats import Estimate
from juryroom.store import answers, members, questions, statements
from juryroom.store.database import Database

_COLUMNS = ["item", "question_id", "formality", "agent", "score"]
_UNFIT = {"nominal": scores.NO_MEAN, "pairwise": "a share of wins depends on the opponent, so it is no score to check"}


@dataclass(frozen=True)
class Marks:
    """`scored` has the items with a final score. If there are none, `why_none` says why.

    `warnings` are on the agents whose scores rest on other questions or raters than the rest.
    """

    set_id: str
    questions: list[Question]
    why_none: str
    scale: Scale = PASS_FAIL
    scored: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=_COLUMNS))
    warnings: dict[str, str] = field(default_factory=dict)
    left_out: tuple[str, ...] = ()

    @cached_property
    def table(self) -> pd.DataFrame:
        """Questions by agents: the mean over variants and repeats, or NaN."""
        means = self.scored.groupby(["question_id", "agent"], sort=False).score.mean().unstack()
        keys = [question.key for question in self.questions]
        return means.reindex(index=keys, columns=self.scored.agent.unique()).astype(float)

    @property
    def notes(self) -> tuple[str, ...]:
        missing = [f"There are no scores: {self.why_none}."] if self.why_none else []
        return *missing, *(f"{agent}: {warning}." for agent, warning in self.warnings.items()), *self.left_out

    def score(self, agent: str, keys: Iterable[str] | None = None) -> Estimate:
        """As on the leaderboard, on all questions or on these."""
        own = self.scored.iloc[self._rows[agent]]
        own = own if keys is None else own[within(own.question_id, keys)]
        return scores.summary(own.score.to_numpy(dtype=float), own.question_id.to_numpy(), self.scale)

    def tagged(self, tags: Iterable[str]) -> np.typing.NDArray[np.bool_]:
        """Which questions have any of these tags."""
        wanted = set(map(fold, tags))
        return np.array([not wanted.isdisjoint(own) for own in self._tags], dtype=bool)

    @cached_property
    def tags(self) -> list[str]:
        """Each under its first spelling."""
        spellings = dict.fromkeys(tag for question in self.questions for tag in question.tags)
        return sorted({fold(tag): tag for tag in reversed(spellings)}.values(), key=fold)

    @cached_property
    def _tags(self) -> list[set[str]]:
        return [set(map(fold, question.tags)) for question in self.questions]

    @cached_property
    def _rows(self) -> dict[str, Any]:
        return dict(self.scored.groupby("agent").indices)


def load(database: Database, scope: Scope, *, lenient: bool = False) -> Marks:
    """With `lenient`, a scope that gives no one table of verdicts is a reason for having no scores, not a refusal."""
    with database.read() as tables:
        set_id = questions.find_set(tables, scope.set_name)
        rated = bool(members.criteria(tables, set_id))
        versions, failed = questions.latest(tables, set_id), answers.failed_calls(tables, set_id)
    if scope.tags is not None:
        wanted = folded(scope.tags)
        versions = {key: v for key, v in versions.items() if not wanted.isdisjoint(map(fold, v.question.tags))}
    current = [version.question for version in versions.values() if not version.archived]
    if not rated:
        return Marks(set_id, current, "the set has no ratings yet")
    try:
        [found] = panel.load(database, scope, single=True)
    except JuryroomError as refusal:
        if not lenient:
            raise
        return Marks(set_id, current, str(refusal).rstrip("."))
    scale = found.criterion.scale
    if scale.kind in _UNFIT:
        return Marks(set_id, current, _UNFIT[scale.kind])

    items = scores.scored_items(found)
    # A question may have been added since the first read.
    scored = items.loc[items.score.notna() & within(items.question_id, versions), _COLUMNS].reset_index(drop=True)
    # A run is shown as it was, with the questions that have been archived since.
    asked = set(scored.question_id.unique())
    shown = [version.question for key, version in versions.items() if not version.archived or key in asked]
    failed = {agent: n for agent, n in failed.items() if scope.agents is None or fold(agent) in folded(scope.agents)}
    notes = scores.left_out(found, failed)
    if unscored := int(items.score.isna().sum()):
        notes.append(f"Left out: {counted(unscored, 'item')} with no final score.")
    why_none = "" if len(scored) else "no item in view has a final score"
    return Marks(set_id, shown, why_none, scale, scored, scores.unlike(found), tuple(notes))


def stated(database: Database, marks: Marks, topic: str) -> dict[str, Any]:
    with database.read() as tables:
        return statements.stated(tables, marks.set_id, topic)


def folded(names: Iterable[str]) -> set[str]:
    return set(map(fold, [names] if isinstance(names, str) else names))


def tidy(name: str) -> str:
    return " ".join(name.split())


def in_words(figure: Estimate, unit: str, form: str = "z.2f") -> str:
    """For a finding: the figure with its interval and its n, which counts `unit`s."""
    if figure.value is None:
        return f"undefined ({figure.reason})"
    interval = f"no interval: {figure.reason}"
    if figure.low is not None:
        interval = f"95% interval {figure.low:{form}} to {figure.high:{form}}"
    return f"{figure.value:{form}} ({interval}; {counted(figure.n, unit)})"
