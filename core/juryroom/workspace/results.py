"""Figures on the agents."""

from typing import Unpack

import pandas as pd

from juryroom.analysis import panel, scores
from juryroom.analysis.panel import Filters, Scope
from juryroom.sets import levels
from juryroom.store import answers
from juryroom.store import questions as stored_questions
from juryroom.workspace.base import Base, Names


class AgentFigures(Base):
    def scores(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        by: str = "criterion",
        **filters: Unpack[Filters],
    ) -> pd.DataFrame:
        """Each agent's score by criterion, tag, formality or rater. A ruling overrides the raters."""
        panels = panel.load(self._database, Scope(set_name, criterion, raters, run, **filters))
        with self._database.read() as tables:
            failed = answers.failed_calls(tables, stored_questions.find_set(tables, set_name))
        return scores.scores(panels, by, failed, levels.names(self._database, set_name))
