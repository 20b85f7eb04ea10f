"""Independent indicators, such as experts' judgments or outcomes in deployment: importing and keeping them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.records import ORIGINAL, Question
from juryroom.domain.scales import fold, folded
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.files.formats import Source
from juryroom.files.indicators import MOST_INDICATORS, read_indicators
from juryroom.files.tables import Reading
from juryroom.stats import mean_score
from juryroom.store import members, questions, statements
from juryroom.store.database import Database, Tables

# One statement for each indicator, under its name. It has the other fields of `Indicator`, with a digest as `values`.
_TOPIC = "indicator"


@dataclass(frozen=True)
class Indicator:
    """`values` has the columns `agent`, `question` and `value`, and `source` is the name of their file.

    They are `per` agent, task or question; only the last can refer to the set's own questions. `asked` has a
    fingerprint of each such question's wording at the import.
    """

    name: str
    per: str
    lower_is_better: bool
    source: str
    values: pd.DataFrame
    asked: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def agents(self) -> dict[str, str]:
        """Each agent's name as the file spells it, by its folded name."""
        return {fold(agent): agent for agent in self.values.agent.unique()}

    @property
    def sign(self) -> int:
        return -1 if self.lower_is_better else 1

    @cached_property
    def _is_rate(self) -> bool:
        return self.per != "agent" and bool(self.values.value.isin((0, 1)).all())

    def of(self, agent: str) -> pd.Series:
        """An agent's values by task."""
        return self.values[self.values.agent == self.agents.get(fold(agent))].set_index("question").value

    def mean(self, agent: str) -> Estimate:
        own = self.of(agent).to_numpy()
        if self.per == "agent" and len(own):
            return Estimate(float(own[0]), None, None, 1, "the file gives one value for each agent")
        return mean_score(own, rate=self._is_rate)

    def edited(self, known: Sequence[Question]) -> set[str]:
        """The keys of the questions reworded since the import. Their values are about answers to the old wording."""
        return {one.key for one in known if one.key in self.asked and self.asked[one.key] != _fingerprint(one)}

    def on_questions(self, known: Sequence[Question]) -> pd.DataFrame:
        """The values that name one of these questions by its id or its text, with that `question_id`."""
        texts = pd.Series([question.key for question in known], [fold(question.text) for question in known])
        by_text, keys = texts[~texts.index.duplicated(keep=False)].to_dict(), set(texts)
        named = self.values.question.unique() if self.per == "question" else []
        found = {name: name if name in keys else by_text.get(fold(name)) for name in named}
        return self.values.assign(question_id=self.values.question.map(found)).dropna(subset="question_id")


@dataclass(frozen=True)
class ImportedIndicators:
    """How many `values` each indicator has. Those of `unknown_agents` are kept, and count once the set has them."""

    values: dict[str, int]
    unknown_agents: tuple[str, ...]
    notes: tuple[str, ...]

    def __str__(self) -> str:
        each = (f"{name} ({counted(count, 'value')})" for name, count in self.values.items())
        return f"Stored {counted(len(self.values), 'indicator')}: {listed(each)}."


def import_file(
    database: Database, source: Source, set_name: str, name: str | None, lower: bool | Sequence[str], reading: Reading
) -> ImportedIndicators:
    """`lower` says which indicators are better when lower: all, none, or those named."""
    with questions.reading(database, set_name) as (tables, set_id):
        agents = [row["name"] for row in members.every(tables, "agents", set_id)]
        known = [version.question for version in questions.current(tables, set_id)]
    file = read_indicators(source, reading, agents, name)
    inverted = folded(file.indicators if lower is True else lower or ())
    if strays := inverted - folded(file.indicators):
        raise JuryroomError(f"{file.source} has no indicator {quoted(min(strays))}. It has: {listed(file.indicators)}.")
    whole = Indicator("", file.per, False, file.source, pd.concat(file.indicators.values()))
    if not np.abs(whole.values.value).max() < 1e100:
        raise JuryroomError(f"{file.source} has a value too large to compute with. Choose a larger unit.")
    notes, matched = list(file.notes), whole.on_questions(known)
    named_here = set(matched.question_id)
    asked = {question.key: _fingerprint(question) for question in known if question.key in named_here}
    with database.write() as tables:
        before = {fold(title): title for title in statements.stated(tables, set_id, _TOPIC)}
        _check_count(len(before.keys() | folded(file.indicators)))
        for title, values in file.indicators.items():
            stored = {"per": file.per, "lower_is_better": fold(title) in inverted, "source": file.source}
            stored |= {"values": statements.add_indicator(tables, values), "asked": asked}
            statements.state(tables, set_id, _TOPIC, before.get(fold(title), title), stored)
    for side, is_lower in (("Lower", True), ("Higher", False)):
        if titles := [title for title in file.indicators if (fold(title) in inverted) == is_lower]:
            notes.append(f"{side} is better for {listed(titles)}.")
    if replaced := [title for title in file.indicators if fold(title) in before]:
        notes.append(f"Replaced the earlier values of {listed(replaced)}.")
    if unknown := tuple(agent for key, agent in whole.agents.items() if key not in folded(agents)):
        notes.append(f"The set has no agent {listed(map(quoted, unknown))}. It has: {listed(agents) or 'none'}.")
    if file.per == "question":
        found, given = (rows.question.nunique() for rows in (matched, whole.values))
        notes.append(f"The set has {found:,} of the file's {counted(given, 'question')}.")
    return ImportedIndicators({title: len(rows) for title, rows in file.indicators.items()}, unknown, tuple(notes))


def remove(database: Database, name: str, set_name: str) -> None:
    with questions.editing(database, set_name) as (tables, set_id):
        statements.state(tables, set_id, _TOPIC, named(tables, set_id, name).name, None)


def restore(database: Database, name: str, set_name: str) -> None:
    with questions.editing(database, set_name) as (tables, set_id):
        standing = folded(list(statements.stated(tables, set_id, _TOPIC)))
        removed = {
            fold(title): (title, stored)
            for title, stored in statements.last_values(tables, set_id, _TOPIC).items()
            if fold(title) not in standing
        }
        if fold(name) not in removed:
            others = listed(title for title, _ in removed.values()) or "none"
            raise JuryroomError(f"No indicator {quoted(name)} was removed from the set. Those removed are: {others}.")
        _check_count(len(standing) + 1)
        statements.state(tables, set_id, _TOPIC, *removed[fold(name)])


def current(tables: Tables, set_id: str) -> dict[str, Indicator]:
    """The set's indicators, by folded name."""
    return {
        fold(name): Indicator(name, **stored | {"values": statements.indicator_values(tables, stored["values"])})
        for name, stored in statements.stated(tables, set_id, _TOPIC).items()
    }


def named(tables: Tables, set_id: str, name: str) -> Indicator:
    if fold(name) in (known := current(tables, set_id)):
        return known[fold(name)]
    others = listed(indicator.name for indicator in known.values()) or "none"
    raise JuryroomError(f"The set has no indicator {quoted(name)}. It has: {others}.")


def _check_count(count: int) -> None:
    if count > MOST_INDICATORS:
        raise JuryroomError(f"A set may have {MOST_INDICATORS} indicators. Remove some first.")


def _fingerprint(question: Question) -> str:
    return question.variant_id(ORIGINAL)[:8]
