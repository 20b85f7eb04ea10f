"""What every validity check reads: the set's questions, and each agent's score on each."""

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
from juryroom.errors import JuryroomError
from juryroom.features.ratings.clusters import Clusters
from juryroom.features.scores import loading, rated_items, scoring, tables
from juryroom.features.scores.sheet import Sheet
from juryroom.features.validity import indicators
from juryroom.frames import within
from juryroom.stats import Comparison
from juryroom.stats.arrays import Ints, Mask
from juryroom.store import members, questions, statements
from juryroom.store.database import Database

_UNFIT = {"nominal": scoring.NO_MEAN, "pairwise": "a share of wins depends on the opponent, so it is no score to check"}


@dataclass(frozen=True)
class ScoredSet:
    """The questions in view and their score sheet. If there is no `sheet`, `why_unscored` says why."""

    database: Database
    set_id: str
    questions: list[Question]
    sheet: Sheet | None = None
    why_unscored: str = ""
    findings_only: bool = False

    @property
    def scale(self) -> Scale:
        return PASS_FAIL if self.sheet is None else self.sheet.scale

    @property
    def clusters(self) -> Clusters:
        return Clusters() if self.sheet is None else self.sheet.verdicts.clusters

    @cached_property
    def units(self) -> Ints:
        """For each question, the number of what is resampled: its conversation, its template, or itself."""
        return self.clusters.units(self.table.index)

    def items_by_question(self) -> dict[str, list[str]]:
        if self.sheet is None:
            return {}
        return rated_items.by_question(self.sheet, self.sheet.rows[self.sheet.rows.score.notna()])

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The sheet's rows that have a score."""
        if self.sheet is None:
            return pd.DataFrame(columns=["item", "question_id", "agent", "score"])
        return self.sheet.rows.loc[self.sheet.rows.score.notna(), ["item", "question_id", "agent", "score"]]

    @cached_property
    def agents(self) -> list[str]:
        """The agents that have a score."""
        return list(self.rows.agent.unique())

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each question and a column for each agent: the mean over variants and repeats, or NaN."""
        means = self.rows.groupby(["question_id", "agent"], sort=False).score.mean().unstack()
        return means.reindex(index=[question.key for question in self.questions], columns=self.agents).astype(float)

    @property
    def notes(self) -> tuple[str, ...]:
        if self.sheet is None or self.findings_only:
            return (f"There are no scores: {self.why_unscored}.",) if self.why_unscored else ()
        return *(f"{agent}: {warning}." for agent, warning in tables.coverage(self.sheet).items()), *self.sheet.notes

    @cached_property
    def indicators(self) -> dict[str, indicators.Indicator]:
        """The set's indicators, by folded name."""
        with self.database.read() as stored:
            return indicators.current(stored, self.set_id)

    def stated(self, topic: str) -> dict[str, Any]:
        """What the user has stated about the set under this topic, as stored JSON."""
        with self.database.read() as stored:
            return statements.stated(stored, self.set_id, topic)

    def score(self, agent: str, keys: Iterable[str] | None = None) -> Estimate:
        """The agent's score as the leaderboard computes it, on all questions or on those with these keys."""
        assert self.sheet
        own = self.sheet.by_agent[agent]
        return scoring.score(self.sheet, own if keys is None else own[within(own.question_id, keys)])

    def difference(self, a: str, b: str) -> Comparison:
        assert self.sheet
        return scoring.difference(self.sheet, self.sheet.by_agent[a], self.sheet.by_agent[b])

    def tagged(self, tags: Iterable[str]) -> Mask:
        """Which questions have any of these tags."""
        wanted = set(map(fold, tags))
        return np.array([not wanted.isdisjoint(own) for own in self._folded_tags], dtype=bool)

    @cached_property
    def tags(self) -> list[str]:
        """The questions' tags, each in the spelling that comes first."""
        spellings = dict.fromkeys(tag for question in self.questions for tag in question.tags)
        return sorted({fold(tag): tag for tag in reversed(spellings)}.values(), key=fold)

    @cached_property
    def _folded_tags(self) -> list[set[str]]:
        return [folded(question.tags) for question in self.questions]


def load(database: Database, scope: Scope, *, findings_only: bool = False) -> ScoredSet:
    """With `findings_only`, the notes are skipped, and a scope that fits no score sheet is not refused."""
    with questions.reading(database, scope.set_name) as (stored, set_id):
        versions, rated = questions.latest(stored, set_id), members.criteria(stored, set_id)
    sheet, why_unscored = _sheet(database, scope, findings_only) if rated else (None, "the set has no ratings yet")
    # A run is shown as it was, with the questions that have been archived since.
    asked = set() if sheet is None else set(sheet.rows.question_id.unique())
    shown = [version.question for key, version in versions.items() if not version.archived or key in asked]
    if scope.tags is not None:
        shown = [question for question in shown if folded(scope.tags) & folded(question.tags)]
    return ScoredSet(database, set_id, shown, sheet, why_unscored, findings_only)


def _sheet(database: Database, scope: Scope, findings_only: bool) -> tuple[Sheet | None, str]:
    try:
        sheet = loading.load(database, scope)
    except JuryroomError as refusal:
        if not findings_only:
            raise
        return None, str(refusal).rstrip(".")
    if sheet.scale.kind in _UNFIT:
        return None, _UNFIT[sheet.scale.kind]
    return (sheet, "") if sheet.rows.score.notna().any() else (None, "no item in view has a final score")


def tidy(name: str) -> str:
    return " ".join(name.split())
