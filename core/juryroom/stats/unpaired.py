"""The difference between the scores on two separate groups of questions."""

import math

from juryroom.domain.estimate import Estimate


def difference(a: Estimate, b: Estimate) -> Estimate:
    """a minus b. The interval is built from theirs (Zou and Donner 2008), and has the same confidence.

    From two Wilson intervals this is Newcombe's (1998) hybrid score interval.
    """
    n, questions = a.n + b.n, a.questions + b.questions
    if a.value is None or b.value is None:
        return Estimate(None, None, None, n, "one of the two groups has no score", questions)
    gap = a.value - b.value
    if a.low is None or a.high is None or b.low is None or b.high is None:
        return Estimate(gap, None, None, n, f"in one of the two groups, {a.reason or b.reason}", questions)
    low = gap - math.hypot(a.value - a.low, b.high - b.value)
    high = gap + math.hypot(a.high - a.value, b.value - b.low)
    return Estimate(gap, low, high, n, None, questions, "from the two groups' intervals", a.warning or b.warning)
