"""The alternative annotator test: can a judge take the place of one of the people? (Calderon et al. 2025)"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from juryroom.domain.estimate import Estimate
from juryroom.stats import resampling
from juryroom.stats.means import wilson
from juryroom.stats.resampling import Floats, Ints

FEWEST_PEOPLE, FEWEST_QUESTIONS = 3, 30
EPSILONS = {"experts": 0.2, "skilled": 0.15, "crowd": 0.1}

_FALSE_DISCOVERIES = 0.05


@dataclass(frozen=True)
class Lead(Estimate):
    """The share of items that a person wins less the share that the judge wins, with the test that it is under epsilon.

    `matched` says whether the adjusted p is at most 0.05. `won` has the places of the items that only the person won.
    """

    p: float | None = None
    adjusted_p: float | None = None
    matched: bool | None = None
    won: tuple[int, ...] = ()


@dataclass(frozen=True)
class AlternativeTest:
    """`leads` follow the people. With too few labels `passed` and `winning_rate` are None, and `advantage` says why.

    `winning_rate` is the share of the tested people whom the judge matched, and `advantage` its mean share of wins.
    """

    passed: bool | None
    winning_rate: float | None
    advantage: Estimate
    leads: tuple[Lead, ...]


def benjamini_yekutieli(p_values: Iterable[float | None]) -> list[float | None]:
    """The p-values adjusted for false discoveries under any dependence, in the order given. None is left out."""
    given = resampling.as_numbers(p_values, "p_values")
    if given.ndim != 1 or ((given < 0) | (given > 1)).any():
        raise ValueError("p_values must be a list of numbers from 0 to 1")
    order = np.argsort(given)[: np.count_nonzero(~np.isnan(given))][::-1]
    ranks = np.arange(len(order), 0, -1)
    given[order] = np.minimum(np.minimum.accumulate(given[order] * len(order) * (1 / ranks).sum() / ranks), 1)
    return [None if np.isnan(p) else float(p) for p in given]


def alternative_annotator_test(
    judge: Iterable[Any],
    people: Any,
    *,
    epsilon: float = 0.2,
    graded: bool = False,
    weights: Any = None,
    questions: Iterable[Any] | None = None,
    confidence: float = 0.95,
) -> AlternativeTest:
    """Leave out each person in turn, and see whether they or the judge come closer to the others. A tie is won by both.

    `people` is people by items, None or NaN where there is no verdict. Closeness is the share who agree or, if the
    verdicts are `graded` numbers, the root mean squared error. `epsilon` is the lead that a person is allowed, since a
    judge is cheaper. `weights` says how many items each stands for, in one row or in a row for each person.
    The test needs three people who each share items of 30 questions with the judge and another person.
    """
    resampling.check_confidence(confidence)
    if not 0 <= epsilon < 1:
        raise ValueError(f"epsilon must be at least 0 and under 1, not {epsilon}")
    verdicts, table = _read(judge, people, graded)
    clusters = resampling.question_codes(questions, np.ones(len(verdicts), dtype=bool))
    rated = ~np.isnan(table)
    masses = _checked(weights, table.shape) * (rated & (rated.sum(axis=0) > 1) & ~np.isnan(verdicts))

    leads, wins, tested = [], np.zeros(table.shape), []
    for person, mass in enumerate(masses):
        own = np.flatnonzero(mass)
        count = len(np.unique(clusters[own]))
        if count < FEWEST_QUESTIONS:
            reason = (
                f"shares items of {count} questions with the judge and another person, and needs {FEWEST_QUESTIONS}"
            )
            leads.append(Lead(None, None, None, len(own), reason, count))
            continue
        ahead = _ahead(table[person, own], verdicts[own], np.delete(table, person, axis=0)[:, own], graded)
        lead = _lead(ahead, mass[own] / mass.sum(), clusters[own], epsilon, confidence)
        leads.append(replace(lead, won=tuple(own[ahead > 0].tolist())))
        wins[person, own] = ahead <= 0
        tested.append(person)

    if len(tested) < FEWEST_PEOPLE:
        reason = (
            f"not enough labels: it takes {FEWEST_PEOPLE} people with {FEWEST_QUESTIONS} questions each, "
            f"and {len(tested)} {'has' if len(tested) == 1 else 'have'} that many"
        )
        blank = Estimate(None, None, None, int(masses.any(axis=0).sum()), reason)
        return AlternativeTest(None, None, blank, tuple(replace(lead, p=None) for lead in leads))
    adjusted = benjamini_yekutieli([lead.p for lead in leads])
    leads = [
        replace(lead, adjusted_p=p, matched=None if p is None else p <= _FALSE_DISCOVERIES)
        for lead, p in zip(leads, adjusted, strict=True)
    ]
    rate = sum(bool(lead.matched) for lead in leads) / len(tested)
    shares = masses[tested] / masses[tested].sum(axis=1, keepdims=True)
    return AlternativeTest(rate >= 0.5, rate, _advantage(wins[tested], shares, clusters, confidence), tuple(leads))


def _read(judge: Iterable[Any], people: Any, graded: bool) -> tuple[Floats, Floats]:
    rows = [resampling.as_array(row) for row in (judge, *(people.to_numpy() if hasattr(people, "iloc") else people))]
    if any(row.ndim != 1 or len(row) != len(rows[0]) for row in rows):
        raise ValueError("people must be a table of people by items, with as many items as judge has")
    given = np.vstack(rows if len({row.dtype for row in rows}) == 1 else [row.astype(object) for row in rows])
    if graded:
        table = resampling.as_numbers(given, "graded verdicts")
    else:
        codes = pd.factorize(given.ravel())[0].reshape(given.shape)
        table = np.where(codes < 0, np.nan, codes)
    return table[0], table[1:]


def _checked(weights: Any, shape: tuple[int, ...]) -> Floats:
    given = np.ones(shape) if weights is None else resampling.as_numbers(weights, "weights")
    if given.shape not in (shape, shape[1:]) or not (given >= 0).all():
        raise ValueError("weights must be a number, 0 or more, for each item, or for each person and item")
    return given


def _ahead(person: Floats, judge: Floats, others: Floats, graded: bool) -> Floats:
    """1 where the person is closer to the others, -1 where the judge is, and 0 for a tie."""
    if not graded:
        return np.asarray(np.sign((others == person).sum(axis=0) - (others == judge).sum(axis=0)), dtype=float)
    own, judges = (np.nansum((others - verdicts) ** 2, axis=0) for verdicts in (person, judge))
    return np.where(np.isclose(own, judges, rtol=1e-9, atol=0), 0.0, np.sign(judges - own))


def _effective(shares: NDArray[Any]) -> float:
    """Kish's effective number, for shares that add up to 1."""
    return float(1 / (shares**2).sum())


def _lead(ahead: Floats, shares: Floats, clusters: Ints, epsilon: float, confidence: float) -> Lead:
    """With equal shares and a question for each item, this is the one-sample t-test."""
    count, effective = len(np.unique(clusters)), _effective(np.bincount(clusters, shares))
    if not np.ptp(ahead):
        # The chance of this on every question, where the true lead makes it likeliest.
        value, rare = float(ahead[0]), ((1 - confidence) / 2) ** (1 / effective)
        p = {1.0: 1.0, 0.0: 1 - epsilon, -1.0: (1 - epsilon) / 2}[value] ** effective
        low, high = rare * value - (1 - rare), rare * value + (1 - rare)
        return Lead(value, low, high, len(ahead), questions=count, method="exact test of equal differences", p=p)
    value = float(shares @ ahead)
    clustered = (np.bincount(clusters, shares * (ahead - value)) ** 2).sum() * count / (count - 1)
    # A few heavy labels often all tie by chance, and the first figure then takes their group to have no spread.
    pooled = shares @ (ahead - value) ** 2 / max(_effective(shares) - 1, 1)
    error, freedom = float(np.sqrt(max(clustered, pooled))), max(effective - 1, 1)
    half = float(scipy.special.stdtrit(freedom, (1 + confidence) / 2)) * error
    p = float(scipy.special.stdtr(freedom, (value - epsilon) / error))
    low, high = max(value - half, -1), min(value + half, 1)
    return Lead(value, low, high, len(ahead), questions=count, method="one-sided t-test over questions", p=p)


def _advantage(wins: Floats, shares: Floats, clusters: Ints, confidence: float) -> Estimate:
    each, mass = (wins * shares).sum(axis=1, keepdims=True), shares.mean(axis=0)
    value, count = float(np.clip(each.mean(), 0, 1)), len(np.unique(clusters[mass > 0]))
    variance = (np.bincount(clusters, ((wins - each) * shares).mean(axis=0)) ** 2).sum() * count / (count - 1)
    fewest, most = _effective(np.bincount(clusters, mass)), _effective(shares.ravel() / len(shares))
    effective = float(np.clip(value * (1 - value) / variance, fewest, most)) if variance > 1e-20 else fewest
    result = Estimate(value, None, None, int((mass > 0).sum()), questions=count)
    t = scipy.special.stdtrit(count - 1, (1 + confidence) / 2)
    return wilson(result, value, effective, t, "mean share of wins; Wilson on the effective number of items")
