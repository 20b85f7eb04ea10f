"""Whether a judge of pairs favours the answer that it is shown first."""

from dataclasses import replace

import numpy as np
import pandas as pd

from juryroom.features.biases import favour
from juryroom.features.biases.evidence import Check, Evidence, amount, halved, not_checked, warned
from juryroom.stats import compare, mean_score

BOTH_ORDERS = "both orders"
ONLY_PAIRS = "it applies only to pairs"

# With fewer, not even a judge that always picks the first answer could reach p = 0.05.
_FEWEST_QUESTIONS = 6
_RUN = "Or run the judge here, which asks both orders."


def position(evidence: Evidence, column: int) -> Check:
    """The gap is the first answer's share of the wins, less one half."""
    if not evidence.pairs:
        return not_checked(ONLY_PAIRS)
    given = evidence.verdicts(column).pivot(index="row", columns="order", values="score")
    both = given.reindex(columns=["AB", "BA"]).dropna()
    items = evidence.items.iloc[both.index]
    if items.question_id.nunique() >= _FEWEST_QUESTIONS:
        return _both_orders(both, items)
    if len(both) == len(given):
        count = f"{items.question_id.nunique()} of the {_FEWEST_QUESTIONS} questions needed"
        return not_checked(f"it has verdicts in both orders on {count}", "Add questions.")
    return _one_order(evidence, column)


def _both_orders(both: pd.DataFrame, items: pd.DataFrame) -> Check:
    first, flipped = np.concatenate([both.AB, 1 - both.BA]), (both.AB != both.BA).to_numpy()
    gap = replace(halved(compare(first, 1 - first, questions=np.tile(items.question_id, 2))), n=len(both))
    flips = mean_score(flipped, rate=True, questions=items.question_id)
    words = (
        f"The answer shown first wins {0.5 + (gap.value or 0):.1%} of the time, where a fair judge gives it half. "
        f"Swapping the two changes {flips.value:.1%} of its verdicts."
    )
    flipping = tuple(items["item"][flipped])
    return Check(gap, words, BOTH_ORDERS, {"All pairs": gap}, {"The two swapped": flips}, flipping)


def _one_order(evidence: Evidence, column: int) -> Check:
    if isinstance(yardstick := favour.people(evidence, column), Check):
        reason = f"it saw one order, and {yardstick.gap.reason}"
        return not_checked(reason, f"{yardstick.words} {_RUN}", yardstick.basis)
    sides = favour.answers(evidence, column, yardstick)
    found = favour.contrast(evidence, sides, sides["first"] > 0, yardstick, ["long"])
    gap = halved(found.gap)
    if gap.value is None:
        return replace(found, words=f"{found.words} {_RUN}")
    words = (
        f"Of two answers that people rate alike, it picks the one shown first {amount(gap.value, evidence.scale)} "
        f"{'more' if gap.value > 0 else 'less'} often than half the time."
    )
    weaker = "weaker than asking both orders: it saw one, and people may have been swayed by the same"
    return replace(found, gap=warned(gap, weaker), words=words, details={"All pairs": gap})
