"""The methods that `validity` gives a workspace."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from juryroom.domain.scope import Filters, Scope
from juryroom.features.base import Base, Names, for_guests
from juryroom.features.imports.importing import record
from juryroom.files.formats import Source
from juryroom.files.tables import Reading
from juryroom.store.imports import batch

if TYPE_CHECKING:
    from juryroom.features.validity.construct import Construct
    from juryroom.features.validity.correlations import Correlations
    from juryroom.features.validity.goodhart import Goodhart
    from juryroom.features.validity.indicators import ImportedIndicators
    from juryroom.features.validity.items import ItemAnalysis
    from juryroom.features.validity.population import Population
    from juryroom.features.validity.scored import ScoredSet


class _View(Filters, total=False):
    criterion: str | None
    raters: Names
    run: int | None


class ValidityApi(Base):
    def state_construct(self, statement: str, skills: Mapping[str, Sequence[str]], set_name: str) -> None:
        """Say what the set measures, and the tags of each sub-skill. One with none takes the tag of its own name.

        This replaces what was stated before. An empty statement with no sub-skills withdraws it.
        """
        from juryroom.features.validity import construct

        construct.state(self._database, set_name, statement, skills)

    @for_guests
    def construct(self, set_name: str, *, private: bool = False, **view: Unpack[_View]) -> Construct:
        """How many questions each sub-skill has, and each agent's score on it."""
        from juryroom.features.validity import construct

        return construct.analyse(self._database, self._marks(set_name, view), private=private)

    def import_indicators(
        self,
        source: Source,
        set_name: str,
        *,
        name: str | None = None,
        lower_is_better: bool | Sequence[str] = False,
        **reading: Any,
    ) -> ImportedIndicators:
        """Add a file's indicators, in place of any of the same names. `name` is for a file that has only one.

        `lower_is_better` is for all of them, or names those that it is for.
        """
        from juryroom.features.validity import indicators

        with batch(self._database) as database:
            done = indicators.import_file(database, source, set_name, name, lower_is_better, Reading(**reading))
            record(database, set_name, "indicators", source, done)
        return done

    def remove_indicator(self, name: str, set_name: str) -> None:
        from juryroom.features.validity import indicators

        indicators.remove(self._database, name, set_name)

    def restore_indicator(self, name: str, set_name: str) -> None:
        """Bring back one that was removed."""
        from juryroom.features.validity import indicators

        indicators.restore(self._database, name, set_name)

    @for_guests
    def indicators(self, set_name: str, **view: Unpack[_View]) -> Correlations:
        """Each indicator's correlation with the scores, across agents and across answers."""
        from juryroom.features.validity import correlations

        return correlations.analyse(self._database, self._marks(set_name, view))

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
        from juryroom.features.validity import goodhart

        goodhart.state(self._database, set_name, indicator, real_world, benchmark, versions or ())

    @for_guests
    def goodhart(self, set_name: str, **view: Unpack[_View]) -> Goodhart:
        """The Goodhart gap, and whether the real world followed the score from version to version."""
        from juryroom.features.validity import goodhart

        return goodhart.analyse(self._database, self._marks(set_name, view))

    def state_mix(self, shares: Mapping[str, float] | None, set_name: str) -> None:
        """Each topic's share of real use, in any unit. Topics are tags. None forgets the mix and the test for shift."""
        from juryroom.features.validity import production

        production.state_mix(self._database, set_name, shares)

    def import_queries(
        self, source: Source, set_name: str, *, predict: bool | Sequence[str] = False, **reading: Any
    ) -> tuple[str, ...]:
        """Test real queries for a shift from the set, and take the mix from their topics. Returns notes.

        With `predict` a classifier guesses the topics, among all the set's tags or those named.
        """
        from juryroom.features.validity import production

        with batch(self._database) as database:
            notes = production.import_queries(database, source, set_name, predict, Reading(**reading))
            record(database, set_name, "queries", source, notes[0])
        return notes

    @for_guests
    def population(self, set_name: str, **view: Unpack[_View]) -> Population:
        """The set's topics against the production mix, the scores re-weighted to it, and the test for shift."""
        from juryroom.features.validity import population

        return population.analyse(self._database, self._marks(set_name, view))

    @for_guests
    def item_analysis(self, set_name: str, *, private: bool = False, **view: Unpack[_View]) -> ItemAnalysis:
        """The questions that all agents pass, that all fail, and that weaker agents do better on."""
        from juryroom.features.validity import items

        return items.analyse(self._marks(set_name, view), private=private)

    def _marks(self, set_name: str, view: _View) -> ScoredSet:
        from juryroom.features.validity import scored

        return scored.of(self._database, Scope(set_name, **view))
