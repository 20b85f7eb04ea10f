"""Prediction-powered inference: a judge's scores on all the items, corrected by people's labels on a few."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from juryroom.stats import resampling
from juryroom.stats.estimate import Estimate
from juryroom.stats.resampling import Floats, Ints


def ppi_mean(
    human: Iterable[Any],
    judge: Iterable[Any],
    unlabelled: Iterable[Any],
    *,
    rate: bool = False,
    confidence: float = 0.95,
) -> Estimate:
    """PPI++ (Angelopoulos, Duchi and Zrnic 2023) for independent items, of which a random few have a `human` score.

    `judge` holds the judge's scores on those, and `unlabelled` on the rest. A `rate` gets 2/n² more variance, without
    which its interval is too short at 50 labels.
    """
    resampling.check_confidence(confidence)
    y, f, rest = (resampling.as_numbers(given, "scores") for given in (human, judge, unlabelled))
    if y.ndim != 1 or y.shape != f.shape or rest.ndim != 1 or np.isnan(np.concatenate([y, f, rest])).any():
        raise ValueError("human and judge must be equally long lists, and no score may be missing")
    n, result = len(y), Estimate(None, None, None, len(y), questions=len(y) + len(rest), method="PPI++")
    if n < 2 or not len(rest):
        return replace(result, reason="it needs two labelled items and an unlabelled one")
    spread = (1 + n / len(rest)) * np.concatenate([f, rest]).var(ddof=1)
    trust = float(np.clip(np.cov(y, f, ddof=0)[0, 1] / spread, 0, 1)) if spread > 1e-18 else 0.0
    value = float(trust * rest.mean() + (y - trust * f).mean())
    variance = trust**2 * rest.var() / len(rest) + (y - trust * f).var() / n + rate * 2 / n**2
    if variance < 1e-18:
        return replace(result, value=value, reason="the labels do not vary, so the data cannot bound it")
    half = scipy.special.ndtri((1 + confidence) / 2) * np.sqrt(variance)
    value, low, high = np.clip([value, value - half, value + half], *((0, 1) if rate else (-np.inf, np.inf))).tolist()
    return replace(result, value=value, low=low, high=high)


@dataclass(frozen=True)
class Corrected:
    """`p` tests a mean of 0. `worth` is how many plain random labels would pin the figure down as well."""

    estimate: Estimate
    p: float | None
    worth: int | None


class Correction:
    """PPI++ within strata, fitted on all the labels so that each agent borrows from the others.

    `human` is NaN but for a random sample of each stratum, and `judge` may be NaN anywhere. `step` is the size of an
    ordinary error: the sample is taken to have missed two. With one stratum the mean of all items is `ppi_mean`'s.
    A row that is no `member` of the population lends it a label, which counts as its `parts` of one.
    """

    def __init__(
        self, human: Floats, judge: Floats, strata: Ints, step: float, member: Any = True, parts: Any = 1.0
    ) -> None:
        codes, labelled = pd.factorize(strata)[0], ~np.isnan(human)
        self._member, counted = np.broadcast_to(member, codes.shape), labelled * parts
        sizes, labels = np.bincount(codes, self._member), np.bincount(codes, counted)
        if not labels.all():
            raise ValueError("every stratum needs a label")

        def among(values: Floats, rows: Any) -> Floats:
            """Each item's stratum's mean of `values` on `rows`, which may be weights."""
            counts = np.maximum(np.bincount(codes, rows), 1e-12)
            return np.asarray((np.bincount(codes, rows * np.nan_to_num(values)) / counts)[codes])

        judge = np.where(np.isnan(judge), among(judge, ~np.isnan(judge)), judge)
        y, f = np.where(labelled, human - among(human, counted), 0), judge - among(judge, counted)
        self._weights = parts * (sizes / labels)[codes]
        # A stratum has a say in the judge's slope as far as the slope matters there: not at all if it is all labelled.
        say, apart = (sizes / labels - 1).clip(0)[codes], judge - among(judge, self._member)
        spread = (self._member * say * apart**2 * (sizes / np.maximum(sizes - 1, 1))[codes]).sum()
        most = len(human) / max(len(human) - labelled.sum(), 1)
        slope = np.clip((say * self._weights * y * f).sum() / spread, 0, most) if spread > 1e-12 else 0.0

        self._labelled, self._step, self._free = labelled, step, max(int(labelled.sum()) - len(sizes), 1)
        self._predicted = among(human, counted) + slope * f
        self._errors = np.where(labelled, y - slope * f, 0)
        padded = np.bincount(codes, parts * self._errors**2) + 2 * step**2 * sizes / sizes.sum()
        self._spreads = np.where(labels > 1, padded / np.maximum(labels - 1, 1), step**2)[codes]

    def total(
        self, rows: Ints, factors: Floats, offsets: Floats, questions: Ints, confidence: float = 0.95
    ) -> Corrected:
        """The sum of `factors` × the people's score + `offsets` over these items, where every question weighs the same.

        The variance is that of the questions, plus that of the labels. An agent has too few labels to show all its
        errors, so the second part is the larger of what its own show and what everyone's do.
        """
        labelled, errors, member = self._labelled[rows], self._errors[rows], self._member[rows]
        weights, clusters = self._weights[rows], pd.factorize(questions)[0]
        value = float((member * (factors * self._predicted[rows] + offsets) + factors * weights * errors).sum())
        own = (np.bincount(clusters, factors * errors * np.sqrt(weights * (weights - member).clip(0))) ** 2).sum()
        rows, factors, offsets, clusters = (
            rows[member],
            factors[member],
            offsets[member],
            pd.factorize(clusters[member])[0],
        )
        count, predicted, spreads = int(clusters.max()) + 1, self._predicted[rows], self._spreads[rows]
        result = Estimate(value, None, None, int(labelled.sum()), questions=count, method="PPI++ within strata")
        labelled, errors, weights = labelled[member], errors[member], weights[member]
        if count == 1:
            return Corrected(replace(result, reason=resampling.ONE_QUESTION), None, None)

        of_labels = max(own, (factors**2 * (weights - 1).clip(0) * spreads).sum())
        parts, unknown = factors * (predicted + errors) + offsets, (factors**2 * spreads)[~labelled].sum()
        of_questions = count * np.bincount(clusters, parts).var(ddof=1) + unknown + 2 * (self._step / count) ** 2
        error, free = np.sqrt(of_labels + of_questions), min(count - 1, self._free)
        half = float(scipy.special.stdtrit(free, (1 + confidence) / 2) * error)

        # What the same figure's variance would be at one plain random label, less the share of items labelled.
        scores, worth = predicted + errors, None
        plain = len(rows) * ((factors**2 * (scores - scores.mean()) ** 2).sum() + unknown)
        if of_labels > 0 and plain > 0:
            worth = round(1 / (of_labels / plain + 1 / len(rows)))
        p = float(2 * scipy.special.stdtr(free, -abs(value) / error))
        return Corrected(replace(result, low=value - half, high=value + half), p, worth)
