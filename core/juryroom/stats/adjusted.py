"""The gap between two groups of items that are alike in other ways."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from juryroom.stats.comparison import Comparison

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

    def by_question(values: ArrayLike) -> np.ndarray:
        return np.bincount(clusters, values)

    root = np.sqrt(w / w.sum())
    basis, sizes, _ = np.linalg.svd(root[:, None] * np.column_stack([np.ones(len(y)), held]), full_matrices=False)
    basis = basis[:, sizes > _LEAST_SPREAD * sizes[0]]
    apart = root * inside - basis @ (basis.T @ (root * inside))
    if (spread := float(np.linalg.norm(apart))) ** 2 < _LEAST_SPREAD:
        return replace(result, reason=ENTANGLED)

    # The columns are orthonormal, so leaving a question out takes its own products from the identity.
    columns = np.vstack([apart / spread, basis.T])
    fitted = columns @ (root * y)
    errors = root * y - fitted @ columns
    own = np.array([[by_question(one * other) for one in columns] for other in columns]).T
    pulls = np.array([by_question(one * errors) for one in columns]).T
    shifts = np.linalg.solve((1 + _LEAST_SPREAD) * np.eye(len(columns)) - own, pulls[..., None])[:, 0, 0] / spread
    reach = (root * apart / spread**2) ** 2
    variance = (shifts**2).sum() * (1 - 1 / len(names)) + step**2 * (reach**2).sum() / reach.sum()
    freedom = reach.sum() ** 2 / (by_question(reach) ** 2).sum() - 1
    if freedom < 1:
        return replace(result, reason="the gap rests on one or two questions")

    gap, error = float(fitted[0] / spread), float(np.sqrt(variance))
    if error < _LEAST_SPREAD:
        return replace(result, value=gap, reason="the scores do not vary, so the data cannot bound it")
    half, p = (
        error * float(scipy.special.stdtrit(freedom, 0.975)),
        float(2 * scipy.special.stdtr(freedom, -abs(gap) / error)),
    )
    method = "weighted regression; jackknife over questions"
    return replace(result, value=gap, low=gap - half, high=gap + half, p=p, test="t", method=method)
