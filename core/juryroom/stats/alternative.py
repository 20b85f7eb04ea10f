"""The alternative annotator test: can a judge take the place of one of the people? (Calderon et al. 2025)"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats.arrays import Floats, Ints, Values, as_array, as_numbers, group_codes
from juryroom.stats.intervals import check_confidence, clustered_variance, critical_t, effective_size, wilson
from juryroom.stats.multiple_testing import benjamini_yekutieli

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


def alternative_annotator_test(
    judge: Values,
    people: Iterable[Values],
    *,
    epsilon: float = 0.2,
    graded: bool = False,
    weights: Values | None = None,
    questions: Values | None = None,
    confidence: float = 0.95,
) -> AlternativeTest:
    """Leave out each person in turn, and see whether they or the judge come closer to the others. A tie is won by both.

    `people` is people by items, None or NaN where there is no verdict. Closeness is the share who agree or, if the
    verdicts are `graded` numbers, the root mean squared error. `epsilon` is the lead that a person is allowed, since a
    judge is cheaper. `weights` says how many items each stands for, in one row or in a row for each person.
    The test needs three people who each share items of 30 questions with the judge and another person.
    """
    check_confidence(confidence)
    if not 0 <= epsilon < 1:
        raise ValueError(f"epsilon must be at least 0 and under 1, not {epsilon}")
    verdicts, table = _coded(judge, people, graded)
    clusters = group_codes(questions, np.ones(len(verdicts), dtype=bool))
    rated = ~np.isnan(table)
    masses = _checked_weights(weights, table.shape) * (rated & (rated.sum(axis=0) > 1) & ~np.isnan(verdicts))

    leads, wins, tested = [], np.zeros(table.shape), []
    for person, mass in enumerate(masses):
        own = np.flatnonzero(mass)
        count = len(np.unique(clusters[own]))
        if count < FEWEST_QUESTIONS:
            shared = f"shares items of {count} questions with the judge and another person"
            leads.append(Lead(None, None, None, len(own), f"{shared}, and needs {FEWEST_QUESTIONS}", count))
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


def _coded(judge: Values, people: Iterable[Values], graded: bool) -> tuple[Floats, Floats]:
    rows = [as_array(judge, "judge")]
    rows += [
        as_array(row, "each of people") for row in (people.to_numpy() if isinstance(people, pd.DataFrame) else people)
    ]
    if any(row.ndim != 1 or len(row) != len(rows[0]) for row in rows):
        raise ValueError("people must be a table of people by items, with as many items as judge has")
    given = np.vstack(rows if len({row.dtype for row in rows}) == 1 else [row.astype(object) for row in rows])
    if graded:
        table = as_numbers(given, "graded verdicts")
    else:
        codes = pd.factorize(given.ravel())[0].reshape(given.shape)
        table = np.where(codes < 0, np.nan, codes)
    return table[0], table[1:]


def _checked_weights(weights: Values | None, shape: tuple[int, ...]) -> Floats:
    given = np.ones(shape) if weights is None else as_numbers(weights, "weights")
    if given.shape not in (shape, shape[1:]) or not (given >= 0).all():
        raise ValueError("weights must be a number, 0 or more, for each item, or for each person and item")
    return given


def _ahead(person: Floats, judge: Floats, others: Floats, graded: bool) -> Floats:
    """1 where the person is closer to the others, -1 where the judge is, and 0 for a tie."""
    if not graded:
        return np.asarray(np.sign((others == person).sum(axis=0) - (others == judge).sum(axis=0)), dtype=float)
    own, judges = (np.nansum((others - verdicts) ** 2, axis=0) for verdicts in (person, judge))
    return np.where(np.isclose(own, judges, rtol=1e-9, atol=0), 0.0, np.sign(judges - own))


def _lead(ahead: Floats, shares: Floats, clusters: Ints, epsilon: float, confidence: float) -> Lead:
    """With equal shares and a question for each item, this is the one-sample t-test."""
    count, effective = len(np.unique(clusters)), effective_size(np.bincount(clusters, shares))
    if not np.ptp(ahead):
        # The chance of this on every question, where the true lead makes it likeliest.
        value, rare = float(ahead[0]), ((1 - confidence) / 2) ** (1 / effective)
        p = {1.0: 1.0, 0.0: 1 - epsilon, -1.0: (1 - epsilon) / 2}[value] ** effective
        low, high = rare * value - (1 - rare), rare * value + (1 - rare)
        return Lead(value, low, high, len(ahead), questions=count, method="exact test of equal differences", p=p)
    value = float(shares @ ahead)
    clustered = clustered_variance(shares * (ahead - value), clusters, count)
    # A few heavy labels often all tie by chance, and the first figure then takes their group to have no spread.
    pooled = float(shares @ (ahead - value) ** 2) / max(effective_size(shares) - 1, 1)
    error, freedom = float(np.sqrt(max(clustered, pooled))), max(effective - 1, 1)
    half = critical_t(freedom, confidence) * error
    p = float(scipy.special.stdtr(freedom, (value - epsilon) / error))
    low, high = max(value - half, -1), min(value + half, 1)
    return Lead(value, low, high, len(ahead), questions=count, method="one-sided t-test over questions", p=p)


def _advantage(wins: Floats, shares: Floats, clusters: Ints, confidence: float) -> Estimate:
    each, mass = (wins * shares).sum(axis=1, keepdims=True), shares.mean(axis=0)
    value, count = float(np.clip(each.mean(), 0, 1)), len(np.unique(clusters[mass > 0]))
    variance = clustered_variance(((wins - each) * shares).mean(axis=0), clusters, count)
    fewest, most = effective_size(np.bincount(clusters, mass)), effective_size(shares.ravel() / len(shares))
    effective = float(np.clip(value * (1 - value) / variance, fewest, most)) if variance > 1e-20 else fewest
    result = Estimate(value, None, None, int((mass > 0).sum()), questions=count)
    t = critical_t(count - 1, confidence)
    return wilson(result, value, effective, t, "mean share of wins; Wilson on the effective number of items")
