"""The figures on one criterion that the checklist and the report share, each worked out once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from juryroom.domain.estimate import Estimate
from juryroom.domain.scope import Scope
from juryroom.features.calibration import JudgeReport, gate
from juryroom.features.ratings import table
from juryroom.features.ratings.table import RatingTable
from juryroom.features.scores import formality, leaderboard, loading
from juryroom.features.scores.sheet import Sheet
from juryroom.features.sets import levels
from juryroom.frames import rows
from juryroom.store import members, questions
from juryroom.store.database import Database


@dataclass(frozen=True, kw_only=True)
class AgentScore(Estimate):
    """A row of the leaderboard."""

    agent: str
    pool: int | None
    basis: str
    panel: list[str]
    missing: int


class Figures:
    def __init__(self, database: Database, scope: Scope, verdicts: RatingTable) -> None:
        self.database, self.table = database, verdicts
        self.scope = replace(scope, criterion=verdicts.criterion.name)

    @cached_property
    def sheet(self) -> Sheet:
        return loading.load(self.database, self.scope)

    @cached_property
    def without_verdicts(self) -> int:
        """The current questions that no item in view is on. A run or some raters need not cover the set."""
        if self.scope.run is not None or self.scope.raters is not None:
            return 0
        asked = self.sheet.questions
        if self.sheet.points is not None:
            asked = {key: one for key, one in asked.items() if any(point.weight > 0 for point in one.checklist)}
        return len(asked.keys() - set(self.sheet.rows.question_id.unique()))

    @cached_property
    def board(self) -> leaderboard.Leaderboard:
        return leaderboard.leaderboard(self.sheet)

    @cached_property
    def agents(self) -> list[AgentScore]:
        return rows(self.board.agents, AgentScore)

    @cached_property
    def gate(self) -> gate.Gate:
        return gate.load(self.database, self.scope.set_name, self.table.criterion.name)

    @cached_property
    def judges(self) -> list[JudgeReport]:
        """Those in view. Where they are many, only each one's newest version."""
        return list(self.gate.reports(list(self.table.raters.name[self.table.tested]), brief=True))

    @cached_property
    def formality(self) -> formality.Formality:
        return formality.formality(self.sheet, levels.names(self.database, self.scope.set_name), None, None)


def load(database: Database, scope: Scope) -> Iterator[Figures]:
    """For each criterion in scope that has a rated item. One at a time, since only a few stay cached."""
    narrowed = scope.raters is not None or scope.run is not None
    found = table.load(database, scope) if narrowed else _whole(database, scope)
    return (Figures(database, scope, one) for one in found if len(one.items))


def _whole(database: Database, scope: Scope) -> Iterator[RatingTable]:
    """The scores and the gate load the same tables, with the stale items. If there are none, one load serves all."""
    with database.read() as tables:
        stored = members.criteria(tables, questions.find_set(tables, scope.set_name))
    for name in (one.criterion.name for one in table.choose(stored, scope.criterion)):
        shared = gate.load(database, scope.set_name, name).sample
        yield from table.load(database, replace(scope, criterion=name)) if shared.stale.any() else [shared.table]
