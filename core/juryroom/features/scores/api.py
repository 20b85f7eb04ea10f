"""The workspace's methods on scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import pandas as pd

from juryroom.domain.records import ORIGINAL
from juryroom.domain.scales import fold, folded
from juryroom.domain.scope import Scope, Selection
from juryroom.features.base import Base, Names, for_guests
from juryroom.features.ratings import table
from juryroom.features.scores import (
    Aim,
    Change,
    Costs,
    Flips,
    Formality,
    HeadToHead,
    History,
    Leaderboard,
    Progress,
    Rankings,
    aims,
    comparisons,
    costs,
    flips,
    formality,
    history,
    judges,
    leaderboard,
    loading,
    rankings,
    tables,
    three_ways,
    versions,
)
from juryroom.features.scores.metrics import Function
from juryroom.features.scores.sheet import Sheet
from juryroom.features.sets import levels
from juryroom.store import answers
from juryroom.store import questions as stored_questions


class ScoresApi(Base):
    """`which` is any of criterion, raters, run, agents, tags and formality."""

    @for_guests
    def scores(
        self, set_name: str, *, by: str = "criterion", metric: str | Function = "mean", **which: Unpack[Selection]
    ) -> pd.DataFrame:
        """Each agent's score by criterion, tag, formality or rater. Its `basis` is judges, corrected or people.

        `metric` is mean, median, sd, a percentile such as p10, a share such as at-least-4, pass@4 or pass^4 over
        repeats, or a function of an array.
        """
        scope, order = Scope(set_name, **which), levels.names(self._database, set_name)
        return _of_tags(tables.scores(loading.load_each(self._database, scope), by, order, metric), by, scope)

    @for_guests
    def rater_scores(self, set_name: str, *, by: str = "criterion", **which: Unpack[Selection]) -> pd.DataFrame:
        """The mean score that each rater gives, by criterion, tag or formality."""
        scope, order = Scope(set_name, **which), levels.names(self._database, set_name)
        rated = table.load(self._database, scope)
        found = tables.rater_scores(rated, by, order, lambda name: self._sheet(replace(scope, criterion=name)))
        return _of_tags(found, by, scope)

    @for_guests
    def metrics(self, set_name: str, **which: Unpack[Selection]) -> dict[str, str]:
        """The titles of the usual metrics that suit a criterion's scale and its repeats, by name."""
        return tables.usual_metrics(self._sheet(Scope(set_name, **which)))

    @for_guests
    def costs(self, set_name: str, **which: Unpack[Selection]) -> Costs:
        """Each agent's cost, tokens, seconds, steps and tool calls per answer; and the judges' sums, apart."""
        return costs.costs(self._database, Scope(set_name, **which))

    @for_guests
    def leaderboard(self, set_name: str, **which: Unpack[Selection]) -> Leaderboard:
        """The agents in order, and which neighbours can be told apart. Pairwise verdicts get Bradley-Terry."""
        return leaderboard.leaderboard(self._sheet(Scope(set_name, **which)))

    @for_guests
    def compare(
        self, a: str, b: str, set_name: str, *, metric: str | Function = "mean", **which: Unpack[Selection]
    ) -> HeadToHead:
        """Two agents on the questions that both answered, with those on which they differ."""
        sheet = self._sheet(Scope(set_name, **which))
        found = comparisons.head_to_head(sheet, a, b, metric)
        return replace(found, differing=comparisons.with_texts(sheet, found))

    @for_guests
    def agent_versions(self, set_name: str) -> dict[str, list[str]]:
        """For each agent, the names of its versions in results, oldest first."""
        with stored_questions.reading(self._database, set_name) as (stored, set_id):
            return versions.of_set(stored, set_id)

    def set_agent_versions(self, agents: Sequence[str], set_name: str) -> None:
        """State that these agents are versions of one, oldest first. Naming one alone parts it from the others."""
        versions.join(self._database, set_name, agents)

    @for_guests
    def agent_history(self, agent: str, set_name: str, **which: Unpack[Selection]) -> History:
        """An agent's score and cost over its versions, and each one's difference from the one before."""
        with stored_questions.reading(self._database, set_name) as (stored, set_id):
            name, own = versions.of_agent(stored, set_id, agent)
        return history.history(self._sheet(Scope(set_name, **which)), name, own)

    @for_guests
    def version_change(self, before: str, after: str, set_name: str, **which: Unpack[Selection]) -> Change:
        """The questions that one version fixed and broke, beside those that flip between identical repeats."""
        known = [name for own in self.agent_versions(set_name).values() for name in own]
        first, second = (versions.named(known, typed) for typed in (before, after))
        return history.change(self._sheet(Scope(set_name, **which)), first, second)

    def version_diff(self, before: str, after: str, set_name: str) -> dict[str, tuple[str, str]]:
        """Each setting that differs between two versions, such as the `instructions`, as text before and after."""
        return versions.settings_changed(self._database, set_name, before, after)

    @for_guests
    def comparisons(self, set_name: str, *, against: str | None = None, **which: Unpack[Selection]) -> pd.DataFrame:
        """Every two agents, or the one named in `against` with each other one, under Holm's correction."""
        return comparisons.comparisons(self._sheet(Scope(set_name, **which)), against)

    @for_guests
    def rankings(
        self, set_name: str, *, against: str | None = None, correlation: str = "kendall", **which: Unpack[Selection]
    ) -> Rankings:
        """Each rater's order of the agents, and how well it matches the people's, or that of the rater `against`."""
        return rankings.rankings(self._sheet(Scope(set_name, **which)), against, correlation)

    @for_guests
    def formality(
        self, set_name: str, *, gap: float | None = None, margin: float | None = None, **which: Unpack[Selection]
    ) -> Formality:
        """Whether each agent's score depends on the wording.

        Scores `gap` apart are a flip (half the scale by default), and a change within `margin` is none (5% of it).
        """
        sheet = self._sheet(_with_original(Scope(set_name, **which)))
        return formality.formality(sheet, levels.names(self._database, set_name), gap, margin)

    @for_guests
    def flips(self, agent: str, set_name: str, *, gap: float | None = None, **which: Unpack[Selection]) -> Flips:
        """One agent's score on each question at each level, and the answers that flip."""
        sheet = self._sheet(_with_original(Scope(set_name, **which)))
        found = flips.flips(sheet, agent, levels.names(self._database, set_name), gap)
        shown = self._texts(set_name, found.answers.original_item, found.answers["item"])
        return replace(found, answers=flips.with_texts(found, shown))

    @for_guests
    def corrected_scores(self, set_name: str, **which: Unpack[Selection]) -> pd.DataFrame:
        """Each agent's score in three `way`s: judges alone, people alone, and corrected, with the labels `saved`.

        Here `raters` names the judges to use. People's labels count whether or not they are named.
        """
        return three_ways.scores(loading.load_each(self._database, self._with_people(Scope(set_name, **which))))

    @for_guests
    def corrected_comparisons(
        self, set_name: str, *, against: str | None = None, **which: Unpack[Selection]
    ) -> pd.DataFrame:
        """The same for the difference between every two agents, or between `against` and each other one."""
        scope = self._with_people(Scope(set_name, **which))
        return three_ways.comparisons(loading.load_any(self._database, scope), against)

    @for_guests
    def panel(self, set_name: str, *, criterion: str | None = None) -> pd.DataFrame:
        """Each judge of a criterion: whether it `votes`, `why` not, and how many answers it has left `to_rate`."""
        return tables.panel(loading.load_any(self._database, Scope(set_name, criterion)))

    def set_panel(self, names: Names, set_name: str, *, criterion: str | None = None) -> None:
        """Choose the judges behind a criterion's scores, everywhere. None goes back to the usual panel."""
        judges.choose(self._database, Scope(set_name, criterion), names)

    @for_guests
    def aim(self, set_name: str, *, criterion: str | None = None, **aim: Unpack[Aim]) -> Progress | None:
        """How far the labels have got towards an aim, and about how many more it takes. None if there is no aim.

        Name two agents to tell `apart`, a precision for each score to be `within`, or a `judge` to test. Otherwise it
        is the stored aim.
        """
        return aims.progress(self._database, Scope(set_name, criterion), aims.read(**aim))

    def set_aim(self, set_name: str, *, criterion: str | None = None, **aim: Unpack[Aim]) -> None:
        """Store what people label for, so that they are told when to stop. Naming none withdraws it."""
        aims.store(self._database, Scope(set_name, criterion), aims.read(**aim))

    def _sheet(self, scope: Scope) -> Sheet:
        return loading.load(self._database, scope)

    def _with_people(self, scope: Scope) -> Scope:
        return replace(scope, raters=judges.and_people(self._database, scope))

    def _texts(self, set_name: str, *items: pd.Series) -> pd.DataFrame:
        with self._database.read() as stored:
            wanted = pd.concat(items).dropna().tolist()
            return answers.texts(stored, stored_questions.find_set(stored, set_name), wanted)


def _of_tags(frame: pd.DataFrame, by: str, scope: Scope) -> pd.DataFrame:
    """Keep only the chosen tags. Another tag of their items would get a score from only part of its own."""
    if by != "tag" or scope.tags is None:
        return frame
    return frame[frame.group.map(fold).isin(folded(scope.tags))].reset_index(drop=True)


def _with_original(scope: Scope) -> Scope:
    return scope if scope.formality is None else replace(scope, formality=[ORIGINAL, *folded(scope.formality)])
