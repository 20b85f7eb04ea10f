"""Disagreements and rulings."""

from collections.abc import Mapping
from typing import Any, Unpack

import pandas as pd

from juryroom.analysis import panel
from juryroom.analysis.panel import Filters, Scope
from juryroom.review import queue, rulings
from juryroom.review.rulings import Case
from juryroom.workspace.base import Base, Names


class Reviewing(Base):
    def filters(self, set_name: str) -> dict[str, list[str]]:
        """The names that the filters `agents`, `tags` and `formality` take in this set."""
        return panel.filters(self._database, set_name)

    def disagreements(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        settled: bool = False,
        agreed: bool = False,
        questions: Names = None,
        verdicts: Mapping[str, str | float] | None = None,
        **filters: Unpack[Filters],
    ) -> pd.DataFrame:
        """The items on which raters differ or one gave no verdict, worst first.

        `settled` keeps the ruled ones, and `agreed` adds all the others. With the ids of `questions`, or
        `verdicts` by rater, it lists the items that match, disputed or not.
        """
        panels = panel.load(
            self._database, Scope(set_name, criterion, raters, run, **filters), single=bool(verdicts), texts=True
        )
        return queue.disagreements(panels, settled=settled, agreed=agreed, questions=questions, verdicts=verdicts)

    def case(self, item: str, set_name: str, *, criterion: str | None = None) -> Case:
        """One item with its question, its ratings and its ruling."""
        return rulings.case(self._database, Scope(set_name, criterion), item)

    def calls(self, item: str, set_name: str, *, criterion: str | None = None) -> list[dict[str, Any]]:
        """The calls behind an item's answers and verdicts, with the exact prompts, replies and tool `steps`."""
        return rulings.calls_of(self._database, Scope(set_name, criterion), item)

    def rule(
        self,
        item: str,
        verdict: str | float,
        set_name: str,
        *,
        criterion: str | None = None,
        note: str = "",
        submission: str | None = None,
    ) -> None:
        """Settle an item. Its ratings stay as they are. Calls with the same `submission` count once."""
        rulings.rule(self._database, Scope(set_name, criterion), item, verdict, note, submission)

    def retract(self, item: str, set_name: str, *, criterion: str | None = None) -> None:
        """Take back an item's ruling."""
        rulings.retract(self._database, Scope(set_name, criterion), item)

    def rulings(self, set_name: str, *, criterion: str | None = None) -> pd.DataFrame:
        """Each ruled item, with its ruling and note."""
        return rulings.ruled(self._database, Scope(set_name, criterion))
