"""The methods that `validity` gives a workspace."""

from collections.abc import Mapping, Sequence
from typing import Unpack

from juryroom.domain.scope import Scope, Selection
from juryroom.features.base import Base, Names, for_guests
from juryroom.features.imports.importing import record
from juryroom.features.validity import (
    Construct,
    Correlations,
    Goodhart,
    ItemAnalysis,
    Population,
    construct,
    correlations,
    goodhart,
    indicators,
    items,
    population,
    production,
    scored,
)
from juryroom.features.validity.indicators import ImportedIndicators
from juryroom.features.validity.scored import ScoredSet
from juryroom.files.formats import Source
from juryroom.files.tables import Reading, ReadingOptions
from juryroom.store.imports import batch


class ValidityApi(Base):
    def state_construct(self, statement: str, skills: Mapping[str, Sequence[str]], set_name: str) -> None:
        """Say what the set measures, and the tags of each sub-skill. One without tags uses its name as its tag.

        This replaces what was stated before. An empty statement with no sub-skills withdraws it.
        """
        construct.state(self._database, set_name, statement, skills)

    @for_guests
    def construct(self, set_name: str, *, private: bool = False, **selection: Unpack[Selection]) -> Construct:
        """How many questions each sub-skill has, and each agent's score on it."""
        return construct.analyse(self._scored_set(set_name, selection), private=private)

    def import_indicators(
        self,
        source: Source,
        set_name: str,
        *,
        name: str | None = None,
        lower_is_better: bool | Sequence[str] = False,
        **reading: Unpack[ReadingOptions],
    ) -> ImportedIndicators:
        """Add a file's indicators, in place of any of the same names. `name` is for a file that has only one.

        `lower_is_better` is True for all of the file's indicators, or a list of their names.
        """
        with batch(self._database) as database:
            done = indicators.import_file(database, source, set_name, name, lower_is_better, Reading(**reading))
            record(database, set_name, "indicators", source, done)
        return done

    def remove_indicator(self, name: str, set_name: str) -> None:
        indicators.remove(self._database, name, set_name)

    def restore_indicator(self, name: str, set_name: str) -> None:
        """Bring back an indicator that was removed."""
        indicators.restore(self._database, name, set_name)

    @for_guests
    def indicators(self, set_name: str, **selection: Unpack[Selection]) -> Correlations:
        """Each indicator's correlation with the scores, across agents and across answers."""
        return correlations.analyse(self._scored_set(set_name, selection))

    def state_goodhart(
        self,
        indicator: str | None,
        set_name: str,
        *,
        real_world: str | None = None,
        benchmark: str | None = None,
        versions: Names = None,
    ) -> None:
        """Choose the indicator that stands for the real world, and the system that was tuned for each side.

        `versions` lists agents, oldest first, in place of those named `bot`, `bot (v2)`. None withdraws the choice.
        """
        goodhart.state(self._database, set_name, indicator, real_world, benchmark, versions or ())

    @for_guests
    def goodhart(self, set_name: str, **selection: Unpack[Selection]) -> Goodhart:
        """The Goodhart gap, and whether the real world followed the score from version to version."""
        return goodhart.analyse(self._scored_set(set_name, selection))

    def state_mix(self, shares: Mapping[str, float] | None, set_name: str) -> None:
        """Each topic's share of real use, in any unit. Topics are tags. None forgets the mix and the test for shift."""
        production.state_mix(self._database, set_name, shares)

    def import_queries(
        self, source: Source, set_name: str, *, predict: bool | Sequence[str] = False, **reading: Unpack[ReadingOptions]
    ) -> tuple[str, ...]:
        """Test real queries for a shift from the set, and take the mix from their topics. Returns notes.

        With `predict` a classifier guesses the topics, among all the set's tags or those named.
        """
        with batch(self._database) as database:
            notes = production.import_queries(database, source, set_name, predict, Reading(**reading))
            record(database, set_name, "queries", source, notes[0])
        return notes

    @for_guests
    def population(self, set_name: str, **selection: Unpack[Selection]) -> Population:
        """The set's topics against the production mix, the scores re-weighted to it, and the test for shift."""
        return population.analyse(self._scored_set(set_name, selection))

    @for_guests
    def item_analysis(self, set_name: str, *, private: bool = False, **selection: Unpack[Selection]) -> ItemAnalysis:
        """The questions that all agents pass, that all fail, and that weaker agents do better on."""
        return items.analyse(self._scored_set(set_name, selection), private=private)

    def _scored_set(self, set_name: str, selection: Selection) -> ScoredSet:
        return scored.load(self._database, Scope(set_name, **selection))
