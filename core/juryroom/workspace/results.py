"""Figures on the agents."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from juryroom import lazy
from juryroom.analysis import panel
from juryroom.analysis.panel import Filters, Panel, Scope
from juryroom.records import ORIGINAL
from juryroom.scales import fold
from juryroom.sets import levels
from juryroom.store import answers, texts
from juryroom.store import questions as stored_questions
from juryroom.workspace.base import Base, Names

if TYPE_CHECKING:
    from juryroom.analysis import comparisons, flips, formality, leaderboard, metrics, rankings, scores
    from juryroom.analysis.comparisons import Duel
    from juryroom.analysis.flips import Flips
    from juryroom.analysis.formality import Formality
    from juryroom.analysis.leaderboard import Leaderboard
    from juryroom.analysis.rankings import Rankings
else:
    comparisons, flips, formality, leaderboard, metrics, rankings, scores = lazy.modules(
        "juryroom.analysis", "comparisons, flips, formality, leaderboard, metrics, rankings, scores"
    )


class AgentFigures(Base):
    def scores(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        by: str = "criterion",
        metric: str | metrics.Function = "mean",
        **filters: Unpack[Filters],
    ) -> pd.DataFrame:
        """Each agent's score by criterion, tag, formality or rater. A ruling overrides the raters.

        `metric` is mean, median, sd, a percentile such as p10, a share such as at-least-4, or a function of an array.
        """
        scope = Scope(set_name, criterion, raters, run, **filters)
        order = levels.names(self._database, set_name)
        return _of_tags(scores.scores(self._panels(scope), by, self._failed(scope), order, metric), by, scope)

    def rater_scores(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        by: str = "criterion",
        **filters: Unpack[Filters],
    ) -> pd.DataFrame:
        """The mean score that each rater gives, by criterion, tag or formality."""
        scope = Scope(set_name, criterion, raters, run, **filters)
        order = levels.names(self._database, set_name)
        return _of_tags(scores.rater_scores(self._panels(scope), by, order), by, scope)

    def leaderboard(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        **filters: Unpack[Filters],
    ) -> Leaderboard:
        """The agents in order, and which neighbours can be told apart. Pairwise verdicts get Bradley-Terry."""
        scope = Scope(set_name, criterion, raters, run, **filters)
        return leaderboard.leaderboard(self._panel(scope), self._failed(scope))

    def compare(
        self,
        a: str,
        b: str,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        metric: str | metrics.Function = "mean",
        **filters: Unpack[Filters],
    ) -> Duel:
        """Two agents on the questions that both answered, with those on which they differ."""
        scope = Scope(set_name, criterion, raters, run, **filters)
        found = comparisons.duel(self._panel(scope), a, b, metric, self._failed(scope))
        shown = self._texts(set_name, found.differing.a_item, found.differing.b_item)
        return replace(found, differing=comparisons.with_texts(found, shown))

    def comparisons(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        against: str | None = None,
        **filters: Unpack[Filters],
    ) -> pd.DataFrame:
        """Every two agents, or the one named in `against` with each other one, under Holm's correction."""
        return comparisons.comparisons(self._panel(Scope(set_name, criterion, raters, run, **filters)), against)

    def rankings(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        against: str | None = None,
        correlation: str = "kendall",
        **filters: Unpack[Filters],
    ) -> Rankings:
        """Each rater's order of the agents, and how well it matches the people's, or that of the rater `against`."""
        scope = Scope(set_name, criterion, raters, run, **filters)
        return rankings.rankings(self._panel(scope), against, correlation, self._failed(scope))

    def formality(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        gap: float | None = None,
        margin: float | None = None,
        **filters: Unpack[Filters],
    ) -> Formality:
        """Whether each agent's score depends on the wording.

        Scores `gap` apart are a flip (half the scale by default), and a change within `margin` is none (5% of it).
        """
        scope = _with_original(Scope(set_name, criterion, raters, run, **filters))
        order = levels.names(self._database, set_name)
        return formality.formality(self._panel(scope), order, gap, margin, self._failed(scope))

    def flips(
        self,
        agent: str,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        gap: float | None = None,
        **filters: Unpack[Filters],
    ) -> Flips:
        """One agent's score on each question at each level, and the answers that flip."""
        scope = _with_original(Scope(set_name, criterion, raters, run, **filters))
        found = flips.flips(self._panel(scope), agent, levels.names(self._database, set_name), gap)
        shown = self._texts(set_name, found.answers.original_item, found.answers["item"])
        return replace(found, answers=flips.with_texts(found, shown))

    def _panels(self, scope: Scope, *, single: bool = False) -> list[Panel]:
        panels = panel.load(self._database, scope, single=single)
        return panels if scope.agents is None else [scores.among(each, _folded(scope.agents)) for each in panels]

    def _panel(self, scope: Scope) -> Panel:
        return self._panels(scope, single=True)[0]

    def _failed(self, scope: Scope) -> dict[str, int]:
        with self._database.read() as tables:
            failed = answers.failed_calls(tables, stored_questions.find_set(tables, scope.set_name))
        return {agent: n for agent, n in failed.items() if scope.agents is None or fold(agent) in _folded(scope.agents)}

    def _texts(self, set_name: str, *items: pd.Series) -> pd.DataFrame:
        with self._database.read() as tables:
            return texts.of_items(tables, stored_questions.find_set(tables, set_name), pd.concat(items).tolist())


def _folded(names: Names) -> set[str]:
    return set(map(fold, [names] if isinstance(names, str) else names or ()))


def _of_tags(frame: pd.DataFrame, by: str, scope: Scope) -> pd.DataFrame:
    """A chosen item's other tags would get a score from only some of their items."""
    if by != "tag" or scope.tags is None:
        return frame
    return frame[frame.group.map(fold).isin(_folded(scope.tags))].reset_index(drop=True)


def _with_original(scope: Scope) -> Scope:
    return scope if scope.formality is None else replace(scope, formality=[ORIGINAL, *_folded(scope.formality)])
