"""The figures on one criterion that the checklist and the report share, each worked out once."""

from dataclasses import replace
from functools import cached_property

import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.scope import Scope
from juryroom.features.agreement import agreement
from juryroom.features.agreement.measures import measures
from juryroom.features.calibration import gate
from juryroom.features.labels import sample
from juryroom.features.labels.weighted import among_people
from juryroom.features.ratings import table
from juryroom.features.ratings.table import Panel
from juryroom.features.scores import formality, leaderboard, loading
from juryroom.features.scores.sheet import Sheet
from juryroom.features.sets import levels
from juryroom.store import draws
from juryroom.store.database import Database


class Figures:
    def __init__(self, database: Database, scope: Scope, verdicts: Panel) -> None:
        self.database, self.panel = database, verdicts
        self.scope = replace(scope, criterion=verdicts.criterion.name)

    @cached_property
    def sheet(self) -> Sheet:
        return loading.load(self.database, self.scope)

    @cached_property
    def without_verdicts(self) -> int:
        """The current questions that no item in view is on. A run or some raters need not cover the set."""
        if self.scope.run is not None or self.scope.raters is not None:
            return 0
        return len(self.sheet.questions.keys() - set(self.sheet.rows.question_id.unique()))

    @cached_property
    def board(self) -> leaderboard.Leaderboard:
        return leaderboard.leaderboard(self.sheet)

    @cached_property
    def gate(self) -> pd.DataFrame:
        """Of the judges in view. Where they are many, only of each one's newest version."""
        names = list(self.panel.raters.name[self.panel.tested])
        return gate.gate(self.database, self.scope.set_name, self.scope.criterion, None, names, brief=True)

    @cached_property
    def threshold(self) -> float:
        with self.database.read() as tables:
            return draws.threshold(tables, table.criterion_of(tables, self.scope).id) or gate.THRESHOLD

    @cached_property
    def people(self) -> Estimate:
        if len(self.gate):
            found: Estimate = self.gate.people[0]
            return found
        [labels] = sample.load(self.database, self.scope.set_name, self.scope.criterion, single=True, stale=True)
        return among_people(labels)

    @cached_property
    def agreement(self) -> agreement.Agreement:
        return agreement.agreement(measures(self.panel, None, None), None)

    @cached_property
    def formality(self) -> formality.Formality:
        order = levels.names(self.database, self.scope.set_name)
        return formality.formality(self.sheet, order, None, None)


def load(database: Database, scope: Scope) -> list[Figures]:
    """For each criterion in scope that has a rated item."""
    return [Figures(database, scope, each) for each in table.load(database, scope) if len(each.items)]
