"""Scores corrected by people's labels: all the judges predict each label, and a random sample measures their errors.

Scores run from 0 to 1 here. docs/methods.md has the formulas, and docs/calibration.md how well they do.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from juryroom.stats import looks
from juryroom.stats.arrays import Floats, Ints, Mask
from juryroom.stats.intervals import critical_t, two_sided_p

# The ridge penalty, and the scale of the intercept's column and of the judges' mean, which are penalised less.
_PENALTY, _INTERCEPT, _MEAN = 8.0, 3.0, 2.0
# How many labels the pooled error variance counts for, in one stratum's and in one agent's.
_OTHER_STRATA, _OTHER_AGENTS = 10, 2
# Errors that no label has shown yet are taken to be this much larger than the least that would explain a score.
_UNSEEN_ERRORS = 1.15
# Shrinkage: the value keeps back this share of an agent's own correction, and at most so many of its standard errors.
_KEPT_BACK, _MOST_KEPT_BACK = 0.25, 0.5


class Terms(NamedTuple):
    """A weighted sum of answers' scores, a row for each term.

    `answers` is -1 where there is no answer to label. Such a term has a `known` score, or is missing. A `turned` term
    counts 1 less the score. One that is not `counted` only lends its label. `clusters` numbers the questions from 0.
    """

    answers: Ints
    turned: Mask
    factors: Floats
    known: Floats
    counted: Mask
    clusters: Ints

    def take(self, rows: Mask | Ints) -> "Terms":
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        return Terms._make(column[rows] for column in self)

    def and_then(self, others: "Terms") -> "Terms":
        return Terms._make(map(np.concatenate, zip(self, others, strict=True)))


@dataclass(frozen=True)
class Total:
    """`p` tests a total of 0. `labels` bear on it, and `worth` plain random labels would be as precise.

    The value would fall by `missing` if all that is missing were at its worst. One question gives no interval, but NaN.
    """

    value: float
    low: float
    high: float
    missing: float
    p: float
    labels: int
    worth: int | None


@dataclass(frozen=True)
class _Part:
    """The terms of one sign. `below` and `above` allow for the labels, `floor` and `ceiling` for the missing."""

    centre: float
    kept_back: float
    below: float
    above: float
    floor: float
    ceiling: float
    variance: float
    labels: int


class Correction:
    """Each argument but the last two has a row for each distinct answer.

    `labels` is NaN outside the sample, and `judges` may be NaN anywhere. `weights` is one over an answer's chance of a
    label, 0 if it had none. `certain` answers were bound to get theirs. `step` is the size of an ordinary error.
    `looked` counts the labels of a sample that is still growing, and is None for one whose size was fixed.
    """

    def __init__(
        self,
        labels: Floats,
        judges: Floats,
        weights: Floats,
        certain: Mask,
        strata: Ints,
        step: float,
        looked: int | None,
    ) -> None:
        self._sampled = ~np.isnan(labels) & ~certain
        self._weights, self._certain, self._step = weights, certain, step
        self._widening = 1.0 if looked is None else between_looks(looked)
        self.predicted = np.where(certain, labels, predictions(np.where(self._sampled, labels, np.nan), judges))
        self._errors = np.where(self._sampled, labels - self.predicted, 0)
        count, codes = int(self._sampled.sum()), pd.factorize(strata)[0]
        pooled = ((self._errors**2).sum() + step**2 / 2) / max(count, 1)
        squares = np.bincount(codes, self._errors**2) + _OTHER_STRATA * pooled
        self.variances = np.where(certain, 0, (squares / (np.bincount(codes, self._sampled) + _OTHER_STRATA))[codes])
        self._freedom = max(count - 2, 1) if count else np.inf

    def total(self, terms: Terms, confidence: float = 0.95) -> Total:
        """Its interval allows for the choice of questions, and for that of the labels."""
        count = int(terms.clusters[terms.counted].max()) + 1
        freedom = min(max(count - 1, 1), self._freedom)
        t = critical_t(freedom, confidence)
        net = _netted(terms)
        plus, minus = (self._part(net.take(sign * net.factors > 0), t) for sign in (1, -1))
        centre, of_questions = plus.centre - minus.centre, t * np.sqrt(self._question_variance(terms, net, count))
        below = float(np.hypot(of_questions, self._widening * np.hypot(plus.below, minus.above)))
        above = float(np.hypot(of_questions, self._widening * np.hypot(plus.above, minus.below)))
        least, most = centre - plus.floor - minus.ceiling, centre + plus.ceiling + minus.floor
        p = 1.0 if count == 1 else two_sided_p(freedom, t * max(least / below, -most / above, 0))
        value = centre - plus.kept_back + minus.kept_back
        worth = self._worth(terms, plus.variance + minus.variance)
        missing = plus.floor + minus.ceiling
        return Total(value, least - below, most + above, missing, p, plus.labels + minus.labels, worth)

    def value(self, terms: Terms) -> float:
        """The value that `total` would give, without the work for its interval."""
        net = _netted(terms)
        plus, minus = (self._part(net.take(sign * net.factors > 0), 0) for sign in (1, -1))
        return plus.centre - plus.kept_back - minus.centre + minus.kept_back

    def _expected(self, terms: Terms) -> Floats:
        """Each term's predicted score, or NaN if it is missing."""
        predicted = np.where(terms.turned, 1 - self.predicted[terms.answers], self.predicted[terms.answers])
        return np.where(terms.answers < 0, terms.known, predicted)

    def _part(self, terms: Terms, t: float) -> _Part:
        mass, expected, rows = np.abs(terms.factors), self._expected(terms), terms.answers
        present, missing = rows >= 0, np.isnan(expected)
        uncertain = present & terms.counted & ~self._certain[rows]
        reached = uncertain & (self._weights[rows] > 0)
        sampled = present & self._sampled[rows]
        if not sampled.any():
            reached[:] = False
        size = float(mass[reached].sum())
        error = below = above = variance = 0.0
        if size:
            errors = np.where(terms.turned, -1, 1) * self._errors[rows]
            room = float(mass[reached] @ expected[reached]) / size
            parts = rows[sampled], mass[sampled], errors[sampled], terms.clusters[sampled]
            error, variance, below, above = self._mean_error(*parts, room, t)
        counted = terms.counted & ~missing
        centre = float(mass[counted] @ expected[counted]) + size * error
        # What no label stands for keeps its prediction, and what is missing gets the mean. Either could be anything.
        unknown = (uncertain & ~reached) | missing
        guessed = np.where(missing, np.clip(centre / (mass[counted].sum() or 1), 0, 1), expected)
        centre += float(mass[missing] @ guessed[missing])
        floor, ceiling = (float(mass[unknown] @ reach[unknown]) for reach in (guessed, 1 - guessed))
        kept_back = np.sign(error) * min(_KEPT_BACK * abs(error), _MOST_KEPT_BACK * np.sqrt(variance))
        labels = int((sampled | (present & self._certain[rows])).sum())
        return _Part(centre, size * kept_back, size * below, size * above, floor, ceiling, size**2 * variance, labels)

    def _mean_error(
        self, rows: Ints, mass: Floats, errors: Floats, clusters: Ints, predicted: float, t: float
    ) -> tuple[float, float, float, float]:
        """The labels' weighted mean error, its variance, and how far its interval reaches below and above."""
        weights = self._weights[rows]
        shares, unlabelled = mass * weights / (mass @ weights), (1 - 1 / weights).clip(0)
        mean, count = float(shares @ errors), 1 / float(shares @ shares)
        own = (np.bincount(clusters, shares * (errors - mean) * np.sqrt(unlabelled)) ** 2).sum()
        own *= count / max(count - 1, 1)
        pooled = float(shares**2 * unlabelled @ self.variances[rows])
        variance = max(pooled, (count * own + _OTHER_AGENTS * pooled) / (count + _OTHER_AGENTS))
        # As in Wilson's interval, a score far from the prediction implies errors, whether or not a label met one.
        spread, reaches = t**2 * float(shares**2 @ unlabelled), []
        for seen, room in ((-mean, predicted), (mean, 1 - predicted)):
            slope = 2 * seen + spread * room * _UNSEEN_ERRORS * np.sqrt(self._step)
            root = slope**2 - 4 * (1 + spread) * seen**2
            furthest = (slope + np.sqrt(root)) / (2 * (1 + spread)) if root > 0 else seen
            reach = max(t * np.sqrt(variance), furthest - seen)
            reaches.append(float(min(reach, max(room - seen, reach / 2))))
        return mean, variance, reaches[0], reaches[1]

    def _question_variance(self, terms: Terms, net: Terms, count: int) -> float:
        """Of the predictions, and of the errors, which are taken to go together within a question."""
        if count == 1:
            return np.nan
        expected = self._expected(terms)
        kept = terms.counted & ~np.isnan(expected)
        sums = np.bincount(terms.clusters[kept], (terms.factors * expected)[kept], count)
        # A question's size is its positive factors: a checklist's negative ones give it no more weight in the mean.
        sizes = np.bincount(terms.clusters[kept], terms.factors[kept].clip(0), count)
        variance = ((sums - sums.sum() * sizes / (sizes.sum() or 1)) ** 2).sum() * count / (count - 1)
        deviations = net.factors * np.sqrt(self.variances[net.answers]) * (net.counted & (net.answers >= 0))
        sides = deviations.clip(0), deviations.clip(None, 0)
        variance += sum((np.bincount(net.clusters, side) ** 2).sum() for side in sides)
        # Two pseudo-questions, without which a score near an end of the scale would get too short an interval.
        return float(variance + 2 * (self._step / count) ** 2)

    def _worth(self, terms: Terms, variance: float) -> int | None:
        kept = terms.counted & (terms.answers >= 0)
        if not variance or not kept.any():
            return None
        expected, factors = self._expected(terms)[kept], terms.factors[kept]
        variances = (expected - expected.mean()) ** 2 + self.variances[terms.answers[kept]]
        at_one_label = kept.sum() * factors**2 @ variances
        return round(float(1 / (variance / at_one_label + 1 / kept.sum())))


def predictions(labels: Floats, judges: Floats) -> Floats:
    """By ridge regression, which without labels gives the judges' mean. No label predicts its own answer."""
    rated, known = ~np.isnan(judges), ~np.isnan(labels)
    usual = float(judges[rated].mean()) if rated.any() else 0.5
    counts = rated.sum(axis=1)
    mean = np.divide(np.nansum(judges, axis=1), counts, out=np.full(len(judges), usual), where=counts > 0)
    columns = np.column_stack([np.where(rated, judges, mean[:, None]), _MEAN * mean])
    columns = np.column_stack([columns - columns.mean(axis=0), np.full(len(mean), _INTERCEPT)])
    seen, gaps = columns[known], (labels - mean)[known]
    inverse = np.linalg.inv(seen.T @ seen + _PENALTY * np.eye(columns.shape[1]))
    predicted = mean + columns @ (inverse @ seen.T @ gaps)
    leverage = (seen @ inverse * seen).sum(axis=1)
    predicted[known] = labels[known] - (labels - predicted)[known] / (1 - leverage)
    return np.asarray(predicted.clip(0, 1))


def between_looks(labels: int) -> float:
    """How much to widen an interval. Each look is another chance to miss, so only the planned ones need none."""
    passed = [look for look in looks.planned(labels) if look <= labels]
    return float((labels / passed[-1] if passed else looks.LOOKS[0] / max(labels, 1)) ** (1 / 3))


def _netted(terms: Terms) -> Terms:
    """One term for each distinct answer, so that what two agents both said drops out of their difference."""
    keys = np.where(terms.answers < 0, -1 - np.arange(len(terms.answers)), 2 * terms.answers + terms.turned)
    codes, distinct = pd.factorize(keys)
    if len(distinct) == len(keys):
        return terms
    firsts = np.zeros(len(distinct), dtype=np.int64)
    firsts[codes[::-1]] = np.arange(len(keys))[::-1]
    factors = np.bincount(codes, terms.factors)
    return terms.take(firsts)._replace(factors=np.where(np.abs(factors) < 1e-14, 0, factors))
