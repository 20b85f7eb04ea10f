"""What the checks read, and the shape of what each one finds."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.records import Question
from juryroom.domain.scales import PAIRWISE, Scale
from juryroom.features.labels import held_out
from juryroom.features.labels import sample as samples
from juryroom.features.labels.sample import Sample
from juryroom.frames import beside, places
from juryroom.models.embedded.catalog import CATALOG
from juryroom.models.judges import shown
from juryroom.models.reader.thoughts import without_thoughts
from juryroom.stats import Comparison
from juryroom.stats.arrays import Mask
from juryroom.store import biases, members, questions
from juryroom.store.database import Database, Tables
from juryroom.store.members import Member

SIGNIFICANCE = 0.05
UNORDERED = "its categories have no order, so no verdict is higher than another"


@dataclass(frozen=True)
class Check:
    """`words` states the `gap`, or says what to do if it is undefined. `items` contribute most to the gap.

    `basis` is what the judge was compared with. The check is `inconclusive` if errors in that could explain the gap.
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


def warned(gap: Comparison, *warnings: str | None) -> Comparison:
    return replace(gap, warning="; ".join(filter(None, [gap.warning, *warnings])) or None)


def amount(gap: float, scale: Scale) -> str:
    """A gap's size in words, without its sign."""
    return f"{abs(gap):.2f} points" if scale.graded else f"{100 * abs(gap):.1f} percentage points"


def direction(gap: float, scale: Scale) -> str:
    if scale.graded:
        return "higher" if gap > 0 else "lower"
    return "more often" if gap > 0 else "less often"


@dataclass(frozen=True)
class Evidence:
    """All that the checks read about one criterion. A `column` is a rater's column in the sample's table.

    `text_lengths` and `whole_lengths` have a row for each of the table's items, and leave out the thinking.
    `tuned` marks the labels that a judge was tuned on.
    """

    sample: Sample
    tuned: Mask
    text_lengths: pd.DataFrame
    whole_lengths: pd.DataFrame
    raters: list[Member]
    agents: list[Member]
    questions: Mapping[str, Question]
    by_order: pd.DataFrame
    probes: pd.DataFrame

    @property
    def scale(self) -> Scale:
        return self.sample.table.criterion.scale

    @cached_property
    def items(self) -> pd.DataFrame:
        """With the `unit` that tests and intervals resample: the question, or its conversation or template."""
        return self.sample.table.items.assign(unit=self.sample.table.units)

    @property
    def pairs(self) -> bool:
        return self.scale == PAIRWISE

    @cached_property
    def judges(self) -> dict[int, Member]:
        """Each version of each judge and rule, by its column in the table."""
        stored, table = {rater["id"]: rater for rater in self.raters}, self.sample.table
        return {column: stored[table.raters.id[column]] for column in np.flatnonzero(table.tested).tolist()}

    def lengths(self, column: int) -> pd.DataFrame:
        """Of what this judge saw: the final text for a rule or an entailment judge, and else all the messages."""
        judge = self.judges[column]
        spec = json.loads(judge["spec"] or "{}")
        built_in = CATALOG.get(spec.get("model") or spec.get("name"))
        reads_text = judge["kind"] == "rule" or (built_in and built_in.family != "chat")
        return self.text_lengths if reads_text else self.whole_lengths

    def verdicts(self, column: int) -> pd.DataFrame:
        """A judge's `score` on each `row` of the table. A pair has one for each `order` shown, even if they differ."""
        if self.pairs:
            return self.on_table(self.by_order, column)
        scores = self.sample.table.numbers[:, column]
        rows = np.flatnonzero(~np.isnan(scores))
        return pd.DataFrame({"row": rows, "order": "", "score": scores[rows]})

    def no_verdict(self, column: int) -> int:
        """How many items a judge was asked about and gave no verdict on."""
        return int(self.sample.table.asked[:, column].sum() - self.verdicts(column).row.nunique())

    def on_table(self, stored: pd.DataFrame, column: int) -> pd.DataFrame:
        """One judge's rows of these stored verdicts, with their table `row` and `score`. Stale items drop out."""
        own = stored[stored.rater_id == self.judges[column]["id"]]
        rows = places(list(own["item"]), self.items["item"])
        scores = own.value.map(self.scale.number, na_action="ignore").astype(float)
        return own.assign(row=rows, score=scores).loc[rows >= 0]


def load(database: Database, set_name: str, criterion: str | None, *, single: bool = False) -> list[Evidence]:
    loaded = samples.load(database, set_name, criterion, single=single)
    with questions.reading(database, set_name) as (tables, set_id):
        lengths = _lengths(tables, set_id)
        raters, agents = members.every(tables, "raters", set_id), members.every(tables, "agents", set_id)
        asked = {version.question.key: version.question for version in questions.current(tables, set_id)}
        found = []
        for sample in loaded:
            tuned = held_out.used_in_tuning(tables, set_id, sample.table)
            text, whole = (beside(sample.table.items["item"], one) for one in lengths)
            by_order, probes = biases.by_order(tables, sample.criterion_id), biases.probes(tables, sample.criterion_id)
            found.append(Evidence(sample, tuned, text, whole, raters, agents, asked, by_order, probes))
    return found


def _lengths(tables: Tables, set_id: str) -> list[pd.DataFrame]:
    """Each item's answers in characters: their final texts, and all their messages."""
    sides, plain = biases.sides(tables, set_id), biases.lengths(tables, set_id)
    rows = [
        (id_, len(without_thoughts(answer.text)), shown.characters(answer))
        for id_, answer in biases.beyond_text(tables, set_id)
    ]
    others = pd.DataFrame(rows, columns=["id", "text", "whole"]).set_index("id").astype(float)
    by_answer = (others[part].reindex(plain.index).fillna(plain) for part in others)
    return [sides.assign(answer=sides.answer.map(one), other_answer=sides.other_answer.map(one)) for one in by_answer]
