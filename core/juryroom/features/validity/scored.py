"""What every check on validity looks at: the set's questions, and each agent's score on each."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.records import Question
from juryroom.domain.scales import PASS_FAIL, Scale, fold, folded
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted
from juryroom.features.scores import loading, scoring, tables
from juryroom.features.scores.sheet import Sheet
from juryroom.frames import within
from juryroom.stats import Comparison
from juryroom.store import members, questions, statements
from juryroom.store.database import Database

_UNFIT = {"nominal": scoring.NO_MEAN, "pairwise": "a share of wins depends on the opponent, so it is no score to check"}


@dataclass(frozen=True)
class ScoredSet:
    """If there is no `sheet`, `why_none` says why."""

    set_id: str
    questions: list[Question]
    sheet: Sheet | None
    why_none: str = ""

    @property
    def scale(self) -> Scale:
        return PASS_FAIL if self.sheet is None else self.sheet.scale

    @cached_property
    def scored(self) -> pd.DataFrame:
        """The sheet's rows that have a score."""
        if self.sheet is None:
            return pd.DataFrame(columns=["item", "question_id", "formality", "agent", "score"])
        return self.sheet.rows.dropna(subset="score").reset_index(drop=True)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Questions by agents: the mean over variants and repeats, or NaN."""
        means = self.scored.groupby(["question_id", "agent"], sort=False).score.mean().unstack()
        keys = [question.key for question in self.questions]
        return means.reindex(index=keys, columns=self.scored.agent.unique()).astype(float)

    @property
    def left_out(self) -> tuple[str, ...]:
        return () if self.sheet is None else self.sheet.notes

    @property
    def notes(self) -> tuple[str, ...]:
        if self.sheet is None:
            return (f"There are no scores: {self.why_none}.",)
        return *(f"{agent}: {warning}." for agent, warning in tables.coverage(self.sheet).items()), *self.left_out

    def score(self, agent: str, keys: Iterable[str] | None = None) -> Estimate:
        """As on the leaderboard, on all questions or on these."""
        assert self.sheet
        own = self.sheet.by_agent[agent]
        return scoring.score(self.sheet, own if keys is None else own[within(own.question_id, keys)])

    def difference(self, a: str, b: str) -> Comparison:
        assert self.sheet
        return scoring.difference(self.sheet, self.sheet.by_agent[a], self.sheet.by_agent[b])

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


def of(database: Database, scope: Scope, *, lenient: bool = False) -> ScoredSet:
    """With `lenient`, a scope that gives no one score sheet is a reason for having no scores, not a refusal."""
    sheet, why_none = _sheet(database, scope, lenient)
    with database.read() as stored:
        set_id = questions.find_set(stored, scope.set_name)
        versions = questions.latest(stored, set_id)
    # A run is shown as it was, with the questions that have been archived since.
    asked = set() if sheet is None else set(sheet.rows.question_id.unique())
    shown = [version.question for key, version in versions.items() if not version.archived or key in asked]
    if scope.tags is not None:
        shown = [question for question in shown if folded(scope.tags) & folded(question.tags)]
    return ScoredSet(set_id, shown, sheet, why_none)


def _sheet(database: Database, scope: Scope, lenient: bool) -> tuple[Sheet | None, str]:
    with database.read() as stored:
        if not members.criteria(stored, questions.find_set(stored, scope.set_name)):
            return None, "the set has no ratings yet"
    try:
        sheet = loading.load(database, scope)
    except JuryroomError as refusal:
        if not lenient:
            raise
        return None, str(refusal).rstrip(".")
    if sheet.scale.kind in _UNFIT:
        return None, _UNFIT[sheet.scale.kind]
    return (sheet, "") if sheet.rows.score.notna().any() else (None, "no item in view has a final score")


def stated(database: Database, marks: ScoredSet, topic: str) -> dict[str, Any]:
    with database.read() as tables:
        return statements.stated(tables, marks.set_id, topic)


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
