"""What the checks read, and the shape of what each one finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.records import Question
from juryroom.domain.scales import PAIRWISE, Scale
from juryroom.features.labels import held_out
from juryroom.features.labels import sample as samples
from juryroom.features.labels.sample import Mask, Sample
from juryroom.frames import beside
from juryroom.stats import Comparison
from juryroom.store import biases, members, questions
from juryroom.store.database import Database

LEVEL = 0.05


@dataclass(frozen=True)
class Check:
    """`words` states the `gap`, or says what to do if it is undefined. `items` are those that pull it most.

    It is `inconclusive` if errors by the `basis` could leave such a gap with a fair judge.
    """

    gap: Comparison
    words: str = ""
    basis: str = ""
    details: Mapping[str, Estimate] = field(default_factory=dict)
    flips: Mapping[str, Estimate] = field(default_factory=dict)
    items: tuple[str, ...] = ()
    inconclusive: bool = False


def not_checked(reason: str, advice: str = "", basis: str = "") -> Check:
    return Check(Comparison(None, None, None, 0, reason), advice, basis)


def halved(gap: Comparison) -> Comparison:
    """From one side's lead over the other to its lead over one half."""
    value, low, high = (None if x is None else x / 2 for x in (gap.value, gap.low, gap.high))
    return replace(gap, value=value, low=low, high=high)


def warned(gap: Comparison, *warnings: str | None) -> Comparison:
    return replace(gap, warning="; ".join(filter(None, [gap.warning, *warnings])) or None)


def amount(gap: float, scale: Scale) -> str:
    """Its size, without a sign."""
    return f"{abs(gap):.2f} points" if scale.graded else f"{100 * abs(gap):.1f} percentage points"


@dataclass(frozen=True)
class Evidence:
    """On one criterion. `lengths` and `spent` follow the panel's items; `raters` and `agents` are as stored."""

    sample: Sample
    spent: Mask
    lengths: pd.DataFrame
    raters: list[dict[str, Any]]
    agents: list[dict[str, Any]]
    questions: Mapping[str, Question]
    by_order: pd.DataFrame
    probes: pd.DataFrame

    @property
    def scale(self) -> Scale:
        return self.sample.panel.criterion.scale

    @property
    def items(self) -> pd.DataFrame:
        return self.sample.panel.items

    @property
    def pairs(self) -> bool:
        return self.scale == PAIRWISE

    @cached_property
    def judges(self) -> dict[int, dict[str, Any]]:
        """Each version of each judge and rule, by its column in the panel."""
        stored = {rater["id"]: rater for rater in self.raters}
        panel = self.sample.panel
        return {column: stored[panel.raters.id[column]] for column in np.flatnonzero(panel.tested).tolist()}

    def verdicts(self, column: int) -> pd.DataFrame:
        """A judge's `score` on each `row` of the panel. A pair has one for each `order` shown, even if they differ."""
        if self.pairs:
            return self.placed(self.by_order, column)
        scores = self.sample.panel.numbers[:, column]
        rows = np.flatnonzero(~np.isnan(scores))
        return pd.DataFrame({"row": rows, "order": "", "score": scores[rows]})

    def no_verdict(self, column: int) -> int:
        """On how many items a judge was asked in vain."""
        return int(self.sample.panel.asked[:, column].sum() - self.verdicts(column).row.nunique())

    def placed(self, stored: pd.DataFrame, column: int) -> pd.DataFrame:
        """A judge's share of these stored verdicts, with their `row` and `score`. Those on stale items drop out."""
        own = stored[stored.rater_id == self.judges[column]["id"]]
        rows = pd.Index(self.items["item"], dtype="str").get_indexer(own["item"])
        return own.assign(row=rows, score=own.value.map(self.scale.number, na_action="ignore").astype(float))[rows >= 0]


def load(database: Database, set_name: str, criterion: str | None, *, single: bool = False) -> list[Evidence]:
    found = samples.load(database, set_name, criterion, single=single)
    with database.read() as tables:
        set_id = questions.find_set(tables, set_name)
        lengths = biases.lengths(tables, set_id)
        raters, agents = members.every(tables, "raters", set_id), members.every(tables, "agents", set_id)
        asked = {version.question.key: version.question for version in questions.current(tables, set_id)}
        return [
            Evidence(
                sample,
                held_out.spent(tables, set_id, sample.panel),
                beside(sample.panel.items["item"], lengths),
                raters,
                agents,
                asked,
                biases.by_order(tables, sample.criterion_id),
                biases.probes(tables, sample.criterion_id),
            )
            for sample in found
        ]
