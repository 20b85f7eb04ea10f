"""What every interval and test resamples: a question, or the cluster of questions that it belongs to.

The turns of one conversation are a cluster, and so are the instances of one template.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.errors import counted
from juryroom.features.sets import templates
from juryroom.stats.arrays import Ints
from juryroom.store import verdicts
from juryroom.store.database import Tables

Figure = TypeVar("Figure", bound=Estimate)
Keys = pd.Series | pd.Index


@dataclass(frozen=True)
class Clusters:
    """`of_question` has the kind and the name of the cluster of each question that is in one."""

    of_question: Mapping[str, tuple[str, str]] = field(default_factory=dict)

    def numbers(self, question_ids: Keys) -> Ints:
        """A number for each one's cluster, or for its question if that is in none."""
        question, keys = pd.factorize(question_ids)
        if not self.of_question or not len(keys):
            return question
        return pd.factorize(pd.Series([self._unit(key) for key in keys]))[0][question]

    def units(self, question_ids: Keys) -> Ints:
        """The `numbers` to resample by. Questions that are all of one cluster can only be resampled themselves."""
        numbers = self.numbers(question_ids)
        return numbers if numbers.any() else pd.factorize(question_ids)[0]

    def in_words(self, question_ids: Keys) -> str:
        """What is resampled, such as "15 conversations". Empty if that is the questions."""
        if not self.of_question:
            return ""
        keys = question_ids.unique()
        units = set(map(self._unit, keys))
        if len(units) in (1, len(keys)):
            return ""
        kinds = {kind for kind, _ in units}
        return counted(len(units), kinds.pop() if len(kinds) == 1 else "cluster")

    def described(self, figure: Figure, question_ids: Keys) -> Figure:
        """A figure on these questions that resampled their `units`, saying so."""
        if figure.value is None or not (words := self.in_words(question_ids)):
            return figure
        warning = figure.warning and figure.warning.replace(" questions", f" {words.split()[-1]}")
        return replace(figure, questions=question_ids.nunique(), clusters=words, warning=warning)

    def notes(self, question_ids: Keys) -> tuple[str, ...]:
        if not (words := self.in_words(question_ids)):
            return ()
        alike = "The turns of a conversation, or the instances of a template, are not independent"
        return (f"{alike}: intervals and tests count the {question_ids.nunique():,} questions as {words}.",)

    def _unit(self, key: str) -> tuple[str, str]:
        return self.of_question.get(key, ("question", key))


def of_set(tables: Tables, set_id: str) -> Clusters:
    found = {key: ("template", name) for name, one in templates.of_set(tables, set_id).items() for key in one.keys}
    turns = verdicts.conversations(tables, set_id)
    return Clusters(found | {key: ("conversation", name) for key, name in turns.items()})
