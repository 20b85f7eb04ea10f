"""Whether one system is worse than another by more than a margin: a paired test of non-inferiority."""

import math

import numpy as np
import pandas as pd
import scipy

from juryroom.stats.arrays import Floats, Ints
from juryroom.stats.intervals import critical_t, critical_z
from juryroom.stats.means import least_mean

CONFIDENCE, POWER = 0.95, 0.8
_MOST_QUESTIONS = 10**8


def lowest_difference(gaps: Floats, questions: Ints, clusters: Ints, span: float) -> float:
    """The lower end of a 95% score interval for the mean over questions of paired differences, each within ±`span`.

    It allows for an unseen question, or cluster of questions, that loses the whole span. So a sample in which the
    systems never differ rules out only what so many questions can. On passes and fails it is close to Tango's
    (1998) interval, and never narrower.
    """
    means, sizes = _by_cluster(gaps, questions, clusters)
    if len(means) < 2:
        return -span
    return _lowest(means, sizes, span, critical_t(len(means) - 1, CONFIDENCE))


def questions_to_show(gaps: Floats, questions: Ints, clusters: Ints, span: float, margin: float) -> int | None:
    """About how many questions like these would rule out a loss of `margin`, four times in five.

    None if no number would, as their mean is no better than that.
    """
    means, sizes = _by_cluster(gaps, questions, clusters)
    mean = float(means @ sizes / sizes.sum())

    def room(t: float) -> float:
        return _lowest(means, sizes, span, t) + margin

    least_t, most_t = math.sqrt(len(means) / _MOST_QUESTIONS), 100 * math.sqrt(len(means))
    if room(least_t) <= 0:
        return None
    # The bound depends on t / √clusters alone, so the t at which it meets the margin gives the clusters needed.
    t = most_t if room(most_t) > 0 else scipy.optimize.brentq(room, least_t, most_t, rtol=1e-4)
    spread = math.sqrt(float(np.mean((sizes / sizes.mean() * (means - mean)) ** 2)))
    root = critical_z(CONFIDENCE) * math.sqrt(len(means)) / t + scipy.special.ndtri(POWER) * spread / (mean + margin)
    # Student's t costs about two more.
    return math.ceil(float((root**2 + 2) * sizes.mean()))


def questions_to_narrow(questions: int, half_width: float, room: float) -> int:
    """The same from an interval alone: those that take its `half_width` within `room`, four times in five."""
    return math.ceil(questions * (half_width / room * (1 + scipy.special.ndtri(POWER) / critical_z(CONFIDENCE))) ** 2)


def _by_cluster(gaps: Floats, questions: Ints, clusters: Ints) -> tuple[Floats, Floats]:
    """Each cluster's mean over its questions, and their number."""
    question = pd.factorize(questions)[0]
    cluster = np.zeros(question.max() + 1, dtype=np.int64)
    cluster[question] = pd.factorize(clusters)[0]
    sizes = np.bincount(cluster).astype(float)
    return np.bincount(cluster, np.bincount(question, gaps) / np.bincount(question)) / sizes, sizes


def _lowest(means: Floats, sizes: Floats, span: float, t: float) -> float:
    return 2 * span * least_mean((means + span) / (2 * span), sizes, t, 1) - span
