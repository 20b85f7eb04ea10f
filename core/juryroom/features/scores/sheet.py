"""A score sheet: all that the agents were asked on one criterion, and what each answer is worth."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.records import Criterion, Question
from juryroom.domain.scales import Scale, fold, folded
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.ratings.table import NO_ITEMS, RatingTable
from juryroom.features.scores import checklists, votes
from juryroom.features.scores.checklists import Points
from juryroom.features.scores.judges import Candidates, Judge
from juryroom.features.scores.labelled import Labelled
from juryroom.features.scores.votes import JUDGED
from juryroom.frames import within
from juryroom.stats import Comparison
from juryroom.stats.arrays import Floats, Ints, Mask
from juryroom.store import questions
from juryroom.store.database import Database

JUDGES, CORRECTED, PEOPLE = "judges", "corrected", "people"
COUNTS = ("ruled", "missing", "agent_failures", "to_rate", "unscored", "failed_calls")


@dataclass(frozen=True)
class Score(Estimate):
    """`worst` is the value if all that is missing were as bad as can be.

    A corrected one has `labels` behind it, and would take `saved` more plain random ones for the same precision.
    """

    basis: str = JUDGES
    worst: float | None = None
    labels: int | None = None
    saved: int | None = None


@dataclass(frozen=True)
class Difference(Comparison):
    basis: str = JUDGES
    labels: int | None = None
    saved: int | None = None


@dataclass(frozen=True)
class Agent:
    """What an agent's score rests on."""

    basis: str
    judges: tuple[Judge, ...]

    @property
    def panel(self) -> list[str]:
        return [judge.name for judge in self.judges]

    @property
    def pool(self) -> tuple[str, ...] | None:
        """Agents are ranked together only if this is the same: the panel, or None where people's labels lead."""
        return tuple(self.panel) if self.basis == JUDGES else None


@dataclass(frozen=True)
class Sheet:
    """`rows` has one for each answer or failed call, and for a pair one for each of its agents.

    | Columns | Hold |
    |---|---|
    | `score` | The ruling, else people's verdict, else the panel's. The worst if the agent `failed`; NaN if missing |
    | `low`, `high` | The least and the most that missing verdicts could make of it. NaN if it is still to be rated |
    | `judged`, `judged_low`, `judged_high` | The same by the panel alone |
    | `people` | People's verdict, without the ruling |
    | `place` | Its row in `verdicts`, or -1 for a failed call |
    | `answer`, `turned` | A number that identical answers share, and whether the row counts 1 less that one's score |
    | `question`, `cluster`, `cell` | Numbers for its question, what is resampled, and its wording or pair |

    `lent` has the rows of edited questions whose labels still count. `unrated` has the items that nobody has rated.
    `orders` are the verdicts as they are counted.

    On a checklist a row is still a whole answer, whose verdicts are among the `points`. Scores that are derived from
    verdicts, as those are, have their `own_scale`.
    """

    database: Database
    scope: Scope
    set_id: str
    verdicts: RatingTable
    orders: Floats
    candidates: Candidates
    agents: dict[str, Agent]
    rows: pd.DataFrame
    lent: pd.DataFrame
    unrated: pd.DataFrame
    sample: Labelled | None
    points: Points | None = None
    own_scale: Scale | None = None

    @property
    def criterion(self) -> Criterion:
        return self.verdicts.criterion

    @property
    def scale(self) -> Scale:
        """That of the scores."""
        return self.own_scale or self.criterion.scale

    def items(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, Ints, Floats]:
        """What was rated for these rows: themselves, or their points. With each one's row, and its share of that."""
        if self.points is None:
            return rows, np.arange(len(rows)), np.ones(len(rows))
        points, owner = self.points.of(rows)
        return points, owner, points.share.to_numpy()

    def floor(self, rows: pd.DataFrame) -> float | None:
        """On a checklist, the lower end that an interval on these rows allows for. That is 0, or below."""
        return None if self.points is None or rows.empty else checklists.usual_floor(rows.floor.to_numpy())

    @property
    def ends(self) -> dict[str, float]:
        return dict(zip(("lowest", "highest"), self.scale.bounds, strict=True))

    @cached_property
    def by_agent(self) -> dict[str, pd.DataFrame]:
        codes, agents = pd.factorize(self.rows.agent)
        places = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        return {agent: self.rows.take(own) for agent, own in zip(agents, places, strict=False)}

    @cached_property
    def questions(self) -> dict[str, Question]:
        """The set's current questions that have a tag in view, rated or not."""
        with self.database.read() as tables:
            current = [version.question for version in questions.current(tables, self.set_id)]
        tags = None if self.scope.tags is None else folded(self.scope.tags)
        return {one.key: one for one in current if tags is None or tags & folded(one.tags)}

    def panel(self, agent: str, basis: str) -> list[str]:
        """The judges behind a score: those that vote or, if it is corrected, all that predict people's labels."""
        if basis == CORRECTED:
            return [judge.name for judge in self.candidates.predicting]
        return self.agents[agent].panel if basis == JUDGES else []

    def named(self, name: str) -> str:
        """The stored spelling of an agent in view."""
        known = {fold(agent): agent for agent in self.by_agent}
        if fold(name) not in known:
            raise JuryroomError(
                f"No agent {quoted(name)} has answers rated on {self.criterion.name} here. "
                f"These have: {listed(known.values()) or 'none'}."
            )
        return known[fold(name)]

    def narrowed(self, keep: Callable[[pd.DataFrame], Mask]) -> "Sheet":
        rows, lent, unrated = (frame[keep(frame)] for frame in (self.rows, self.lent, self.unrated))
        return replace(self, rows=rows, lent=lent, unrated=unrated)

    def on_questions(self, keys: Iterable[str]) -> "Sheet":
        wanted = list(keys)
        return self.narrowed(lambda rows: within(rows.question_id, wanted))

    def among(self, agents: Iterable[str]) -> "Sheet":
        return self.narrowed(partial(of_agents, list(agents)))

    def unchecked(self) -> "Sheet":
        """By the panel alone, without labels or rulings."""
        judged = (self.rows[name].to_numpy() for name in JUDGED)
        return self._scored(votes.Votes(*judged), self.agents)

    def by_the_judges(self) -> "Sheet":
        """Without the correction, but with people's verdicts and rulings on the items that have them."""
        return replace(self, agents={name: replace(one, basis=JUDGES) for name, one in self.agents.items()})

    def by_raters(self, columns: Sequence[int]) -> "Sheet":
        """By these raters alone, on the items that they were given: one rater, or the people."""
        table, rows = self.verdicts, self.rows
        if table.people[list(columns)].all():
            score = votes.of_people(self.orders, table, columns)
            found = votes.Votes(score, score, score)
        else:
            found = votes.count(self.orders, table.asked, [columns], self.criterion.scale)
        items, owner, shares = self.items(rows)
        found = votes.Votes(*(np.append(own, np.nan)[items.place] for own in found))
        score, low, high = found if self.points is None else checklists.total(found, shares, owner)
        sides = zip((score, low, high), (1 - score, 1 - high, 1 - low), ("score", "low", "high"), strict=True)
        own = (np.where(rows.place < 0, rows[name], np.where(rows.second, turned, x)) for x, turned, name in sides)
        sheet = self._scored(votes.Votes(*own), dict.fromkeys(self.agents, Agent(JUDGES, ())))
        rated = sheet.rows[sheet.rows.low.notna()]
        return replace(sheet, rows=rated[rated.agent.isin(rated.agent[rated.place >= 0].unique())])

    def _scored(self, found: votes.Votes, agents: dict[str, Agent]) -> "Sheet":
        rows = self.rows.assign(**found._asdict(), **dict(zip(JUDGED, found, strict=True)), ruled=False, settled=False)
        return replace(self, rows=rows, agents=agents).by_the_judges()

    def counts(self, rows: pd.DataFrame, basis: str) -> dict[str, int]:
        """The COUNTS of one agent's rows."""
        place, low, unknown = rows.place.to_numpy(), rows.low.to_numpy(), np.isnan(rows.score.to_numpy())
        missing, to_rate = low < rows.high.to_numpy(), np.isnan(low)
        unscored = unknown & (place >= 0) & ~to_rate
        if self.sample is not None and basis == CORRECTED:
            items, owner, _ = self.items(rows)
            uncovered = checklists.any_of(~np.append(self.sample.covered, False)[items.place], owner)
            missing, to_rate = np.where(place < 0, missing, uncovered), np.zeros(0, dtype=bool)
        failed = rows.failed.to_numpy()
        marks = rows.ruled.to_numpy(), missing, failed, to_rate, unscored, (place < 0) & (failed | unknown)
        return {name: int(own.sum()) for name, own in zip(COUNTS, marks, strict=True)}

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What the scores count as the worst, take as missing, or leave out."""
        counts = {agent: self.counts(own, self.agents[agent].basis) for agent, own in self.by_agent.items()}
        for agent, count in Counter(self.unrated.agent.to_numpy()).items():
            counts.setdefault(agent, {"to_rate": 0})["to_rate"] += count
        worst = "lose their pairs" if self.scale.kind == "pairwise" else "count as the scale's worst"
        missing = "Missing"
        if self.points is not None:
            worst, missing = "get the least that their checklist allows", "Answers with a point missing"
        words = {
            "agent_failures": f"Answers that an agent failed to give {worst}",
            "missing": f"{missing}, so the intervals allow for the worst and the best",
            "to_rate": "Left to rate, and in no score",
        }
        notes = [
            f"{sentence}: {listed(each)}."
            for name, sentence in words.items()
            if (each := [f"{own[name]:,} of {agent}" for agent, own in counts.items() if own.get(name)])
        ]
        if self.criterion.is_failure_mode:
            notes.insert(0, "This is a failure mode. A score is the share of answers that show it, so lower is better.")
        if bare := int((self.rows.no_passages & ~self.rows.settled).sum()) if self.criterion.needs_passages else 0:
            notes.append(f"Of those missing, {counted(bare, 'answer')} had no passages to be judged against.")
        if self.verdicts.stale:
            stale = counted(self.verdicts.stale, "item")
            notes.append(f"Left out: {stale} whose question has since been edited or archived.")
        notes += self.points.notes if self.points else ()
        notes += self.verdicts.clusters.notes(self.rows.question_id)
        return (*notes, NO_ITEMS) if self.rows.empty else tuple(notes)


def of_agents(names: list[str], rows: pd.DataFrame) -> Mask:
    """A pair passes only with both its agents. Otherwise just some of the other's games would count."""
    return np.asarray(rows.agent.isin(names) & (rows.other_agent.isna() | rows.other_agent.isin(names)))
