"""The alternative annotator test for each judge, on the blind labels of a random sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.errors import JuryroomError, counted
from juryroom.features.labels import held_out
from juryroom.features.labels import sample as samples
from juryroom.features.labels.sample import CHOSEN, Sample
from juryroom.features.labels.weighted import by_order
from juryroom.features.ratings import subset
from juryroom.stats import packing
from juryroom.stats.alternative import EPSILONS as EPSILONS
from juryroom.stats.alternative import FEWEST_PEOPLE, FEWEST_QUESTIONS, Lead, alternative_annotator_test
from juryroom.stats.arrays import Floats, Ints, Mask
from juryroom.store import labels, questions
from juryroom.store.database import Database

PASSED, NOT_PASSED, NOT_ENOUGH = "passed", "not passed", "not enough labels"
REQUIREMENT = f"{FEWEST_PEOPLE} people who have each labelled {FEWEST_QUESTIONS} randomly drawn questions blind"

# A person's items are no random part of the sample if their disagreement is off by this much, and by this many SEs.
_PLAIN_GAP, _PLAIN_ERRORS = 0.05, 4
# The share of the items for which none of a person's labels need stand.
_MOST_UNCOVERED = 0.1
# An independent person does not side with the majority in every one of this many disputes.
_MOST_IN_A_ROW = 100

_PICKED = "their labels were imported as picked by hand"
_OF_JUDGE = ["judge", "kind", "status", "matched", "tested", "no_verdict"]
_OF_PERSON = ["judge", "annotator", "p", "adjusted_p", "matched", "items"]


@dataclass(frozen=True, kw_only=True)
class JudgeOutcome(Estimate):
    """A judge's mean share of wins, and how many people it `matched` of those `tested`."""

    judge: str
    kind: str
    status: str
    matched: int | None
    tested: int
    no_verdict: int


@dataclass(frozen=True)
class Alternatives:
    """`judges` has a `JudgeOutcome` in each row.

    `people` has each person's lead over each judge, with the `items` that only the person won.
    """

    criterion: str
    epsilon: float
    judges: pd.DataFrame
    people: pd.DataFrame
    notes: tuple[str, ...]


def alternatives(
    database: Database, set_name: str, criterion: str | None, epsilon: float, raters: Sequence[str] | None = None
) -> Alternatives:
    if not isinstance(epsilon, Real) or not 0 <= epsilon < 1:
        raise JuryroomError(
            "Epsilon must be at least 0 and under 1: 0.2 for experts, 0.15 if skilled, 0.1 for a crowd."
        )
    subset.refuse_unknown(database, set_name, raters)
    [sample] = samples.load(database, set_name, criterion, single=True, stale=True)
    table = sample.table
    with database.read() as tables:
        tuned = held_out.used_in_tuning(tables, questions.find_set(tables, set_name), table)
        here = labels.history(tables, sample.criterion_id).rater_id
    named = subset.named(table, raters)
    persons, tested = subset.of(table, named & table.people, "people"), subset.of(table, named & table.tested, "judges")
    people = table.raters.loc[persons.columns]
    study = _Study(sample, persons.columns, (people.picked & ~people.id.isin(here)).to_numpy())

    judges, leads = [], []
    for column in tested.columns:
        outcome, own = study.test(column, tuned[:, column], epsilon)
        judges.append(outcome)
        for name, lead in zip(people.name, own, strict=True):
            items = list(table.items["item"].iloc[list(lead.won)])
            leads.append(({"judge": outcome.judge, "annotator": name, "items": items}, lead))
    by_person = estimate_frame(leads, _OF_PERSON, {"p": "Float64", "adjusted_p": "Float64", "matched": "boolean"})
    by_judge = estimate_frame([({}, outcome) for outcome in judges], _OF_JUDGE, {"matched": "Int64"})
    held_back = int((study.used & tuned[:, ~table.people].any(axis=1)).sum())
    notes = *persons.notes, *tested.notes, *study.notes(held_back)
    return Alternatives(table.criterion.name, float(epsilon), by_judge, by_person, notes)


class _Study:
    """The blind labels of the people in these `columns` of the table, less those of anyone whose items were chosen."""

    def __init__(self, sample: Sample, columns: list[int], declared_picked: Mask) -> None:
        self._sample, self.used = sample, sample.design().used
        self._groups = np.asarray(sample.places.groupby(["draw", "stratum"], dropna=False).ngroup())
        self._chosen = (sample.places.stratum == CHOSEN).to_numpy()
        own = sample.labels[:, np.searchsorted(np.flatnonzero(sample.table.people), columns)]
        self._labels = np.where((self.used & ~sample.seen)[:, None], own, np.nan)
        self._refused = [
            _PICKED if picked else self._not_random(person) or self._derived(person)
            for person, picked in enumerate(declared_picked)
        ]
        # A tie-breaker appears only where the others differ, so they cannot serve as one of the others either.
        self._labels[:, [bool(reason) for reason in self._refused]] = np.nan
        self._uncovered = 0.0

    def test(self, column: int, tuned: Mask, epsilon: float) -> tuple[JudgeOutcome, list[Lead]]:
        sample, table, rated = self._sample, self._sample.table, ~np.isnan(self._labels)
        orders, asked = table.orders[:, column], table.asked[:, column]
        design = sample.design(within=sample.domain(column, asked) & ~tuned)
        shared = rated & ((rated.sum(axis=1) > 1) & design.used & asked)[:, None]
        weights, refused = np.zeros(shared.T.shape), list(self._refused)
        for person, own in enumerate(shared.T):
            if isinstance(weighed := refused[person] or self._weights(own, design), str):
                refused[person] = weighed
            else:
                weights[person] = weighed
        rows = np.flatnonzero(shared.any(axis=1))
        # A missing verdict lies off the scale, further from the people than any of them can be.
        low, high = table.criterion.scale.bounds
        place, verdicts, shares = by_order(np.nan_to_num(orders[rows], nan=2 * high - low + 1))
        rows = rows[place]
        found = alternative_annotator_test(
            verdicts,
            self._labels[rows].T,
            epsilon=epsilon,
            graded=table.criterion.scale.graded,
            weights=weights[:, rows] * shares,
            questions=table.units[rows],
        )
        leads = [
            Lead(None, None, None, int(own.sum()), reason)
            if reason
            else replace(lead, n=int(np.count_nonzero(mass)), won=tuple(np.unique(rows[list(lead.won)])))
            for lead, reason, own, mass in zip(found.leads, refused, shared.T, weights, strict=True)
        ]
        keys = table.items.question_id
        leads = [table.clusters.described(lead, keys[mass > 0]) for lead, mass in zip(leads, weights, strict=True)]
        tested = [found.passed is None or lead.value is not None for lead in leads]
        counted_on = np.asarray(weights[tested].any(axis=0))
        advantage = table.clusters.described(replace(found.advantage, n=int(counted_on.sum())), keys[counted_on])
        outcome = JudgeOutcome(
            **vars(advantage.plain()),
            judge=table.raters.name[column],
            kind=table.raters.kind[column],
            status={True: PASSED, False: NOT_PASSED, None: NOT_ENOUGH}[found.passed],
            matched=None if found.passed is None else sum(bool(lead.matched) for lead in leads),
            tested=sum(lead.value is not None for lead in leads),
            no_verdict=int((rated.any(axis=1) & asked & np.isnan(orders).any(axis=1) & ~tuned).sum()),
        )
        return outcome, leads

    def notes(self, tuned: int) -> tuple[str, ...]:
        unblind = int((self.used & self._sample.seen).sum())
        lines = {
            f"The test needs {REQUIREMENT}. "
            "Draw items and assign them, or import labels as complete or random.": not self.used.any(),
            f"Left out: {counted(unblind, 'item')} settled only with the verdicts in view.": unblind,
            f"Left out for the judges built from them: {counted(tuned, 'item')} of anchors or tuning.": tuned,
            f"For up to {self._uncovered:.0%} of the items, none of a tested person's blind labels stands. The result "
            "holds for the rest.": self._uncovered >= 0.005,
        }
        return tuple(line for line, applies in lines.items() if applies)

    def _weights(self, own: Mask, design: samples.Design) -> Floats | str:
        """A person labelled part of the sample, so each label stands for more items. Or why they cannot be tested."""
        groups, places, inside = self._groups, self._sample.places, design.member
        table, at_random = self._sample.table, own & ~self._chosen
        if (count := len(np.unique(table.units[at_random]))) < FEWEST_QUESTIONS:
            keys = table.items.question_id[at_random]
            drawn = table.clusters.in_words(keys) or counted(count, "randomly drawn question")
            return f"has blind labels beside another person's on {drawn}, and needs {FEWEST_QUESTIONS}"
        weights = own * design.weights
        held, sizes = np.bincount(groups, weights)[groups], np.bincount(groups, inside)[groups]
        weights = np.where(self._chosen, own, weights * sizes / np.where(held > 0, held, 1))
        inside = inside & places.draw.isin(places.draw[own]).to_numpy()
        bare = inside & np.where(self._chosen, ~own, held == 0)
        if (share := bare.sum() / inside.sum()) > _MOST_UNCOVERED:
            name = places.stratum[bare].mode()[0]
            kind = "that were labelled or ruled before the draw" if name == CHOSEN else f"on which the {name}"
            return f"has no blind labels for {share:.0%} of the items: assign them those {kind}"
        self._uncovered = max(self._uncovered, share)
        return np.asarray(weights)

    def _derived(self, person: int) -> str | None:
        """A file's column of settled verdicts can pass for a person, and would count each of the others twice."""
        own, others = self._labels[:, person], np.delete(self._labels, person, axis=1)
        given, alike = (~np.isnan(others)).sum(axis=1), (others == own[:, None]).sum(axis=1)
        most = packing.votes(others).max(axis=1, initial=0)
        split = ~np.isnan(own) & (alike < given) & (given > 1) & (2 * most > given)
        if split.sum() < _MOST_IN_A_ROW or (alike < most)[split].any():
            return None
        return f"they side with the others' majority in all {split.sum():,} disputes, as a settled verdict would"

    def _not_random(self, person: int) -> str | None:
        """Whether the other raters disagree plainly more or less on this person's items than on their strata's."""
        rows = np.flatnonzero(self.used & ~self._chosen)
        own, scale = ~np.isnan(self._labels[rows, person]), self._sample.table.criterion.scale
        if own.all() or not own.any():
            return None
        others, judges = np.delete(self._labels[rows], person, axis=1), self._sample.judges.numbers[rows]
        of_people, of_judges, of_all = (
            np.array(packing.gaps(table, ordered=scale.graded))
            for table in (others, judges, np.hstack([others, judges]))
        )
        kinds = {
            "the other people": of_people,
            "the judges and the other people": of_all - of_people - of_judges,
            "the judges": of_judges,
        }
        for kind, (gaps, count) in kinds.items():
            total = gaps / np.ptp(scale.bounds) if scale.graded else gaps
            known = count > 0
            if odd := _stands_out(total[known] / count[known], own[known], self._groups[rows][known]):
                return (
                    f"their items are not a random part of the sample: disagreement between {kind} is {odd[0]:.0%} on "
                    f"them, against {odd[1]:.0%} on the whole"
                )
        return None


def _stands_out(values: Floats, own: Mask, groups: Ints) -> tuple[float, float] | None:
    """The mean of the `own` values and that of a random part, if a permutation test plainly tells them apart."""
    if not own.any():
        return None
    grouped = pd.DataFrame({"value": values, "own": own}).groupby(groups)
    taken, found = grouped.own.sum(), float(values[own].mean())
    expected = float((taken * grouped.value.mean()).sum() / own.sum())
    error = np.sqrt((taken * (1 - grouped.own.mean()) * grouped.value.var()).sum()) / own.sum()
    return (found, expected) if abs(found - expected) > max(_PLAIN_GAP, _PLAIN_ERRORS * error) else None
