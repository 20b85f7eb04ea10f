"""The gap between two groups of items, adjusted by regression for how else they differ."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from juryroom.stats.arrays import Floats
from juryroom.stats.comparison import Comparison
from juryroom.stats.intervals import critical_t, two_sided_p

FEWEST_QUESTIONS = 10
ENTANGLED = "the two groups never meet at equal verdicts"

_LEAST_SPREAD = 1e-9


def adjusted_gap(
    scores: ArrayLike, group: ArrayLike, held: ArrayLike, *, weights: ArrayLike, questions: ArrayLike, step: float = 0
) -> Comparison:
    """How much higher the scores are in `group` than outside it, with the columns of `held` held equal.

    It is the group's coefficient in a weighted regression. Its variance is the jackknife's over whole questions, with
    Satterthwaite's degrees of freedom, so a few heavy questions widen the interval. One pseudo-error the size of a
    `step` is added: a sample that happens to hold no error does not show that there are none.
    """
    y, inside, w = np.asarray(scores, float), np.asarray(group, bool), np.asarray(weights, float)
    clusters, names = pd.factorize(np.asarray(questions))
    result = Comparison(None, None, None, len(y), questions=len(names), a_better=None, b_better=None)
    if (fewest := min(len(np.unique(clusters[side])) for side in (inside, ~inside))) < FEWEST_QUESTIONS:
        return replace(result, reason=f"one group has {fewest} of the {FEWEST_QUESTIONS} questions needed")

    def by_question(values: Floats) -> Floats:
        return np.bincount(clusters, values).astype(float)

    root = np.sqrt(w / w.sum())
    basis, sizes, _ = np.linalg.svd(root[:, None] * np.column_stack([np.ones(len(y)), held]), full_matrices=False)
    basis = basis[:, sizes > _LEAST_SPREAD * sizes[0]]
    residual = root * inside - basis @ (basis.T @ (root * inside))
    if (spread := float(np.linalg.norm(residual))) ** 2 < _LEAST_SPREAD:
        return replace(result, reason=ENTANGLED)

    # The columns are orthonormal, so leaving a question out takes its own products from the identity.
    columns = np.vstack([residual / spread, basis.T])
    fitted = columns @ (root * y)
    errors = root * y - fitted @ columns
    own = np.array([[by_question(one * other) for one in columns] for other in columns]).T
    gradients = np.array([by_question(one * errors) for one in columns]).T
    shifts = np.linalg.solve((1 + _LEAST_SPREAD) * np.eye(len(columns)) - own, gradients[..., None])[:, 0, 0] / spread
    influence = (root * residual / spread**2) ** 2
    variance = (shifts**2).sum() * (1 - 1 / len(names)) + step**2 * (influence**2).sum() / influence.sum()
    freedom = influence.sum() ** 2 / (by_question(influence) ** 2).sum() - 1
    if freedom < 1:
        return replace(result, reason="the gap rests on one or two questions")

    gap, error = float(fitted[0] / spread), float(np.sqrt(variance))
    if error < _LEAST_SPREAD:
        return replace(result, value=gap, reason="the scores do not vary, so the data cannot bound it")
    half, p = error * critical_t(freedom), two_sided_p(freedom, gap / error)
    method = "weighted regression; jackknife over questions"
    return replace(result, value=gap, low=gap - half, high=gap + half, p=p, test="t", method=method)
