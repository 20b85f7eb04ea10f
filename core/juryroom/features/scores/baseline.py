"""Whether an agent is shown to be no more than a margin below a baseline, on the questions that both were asked."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from juryroom.errors import counted
from juryroom.features.scores import scoring
from juryroom.features.scores.pairing import Paired
from juryroom.features.scores.sheet import CORRECTED, Difference, Sheet
from juryroom.stats import margins
from juryroom.stats.arrays import Floats


@dataclass(frozen=True)
class AgainstBaseline:
    """`difference` is the agent's score minus the baseline's, and `lowest` the least of it that is not ruled out.

    `why` is empty if the agent passes. In an unclear case, about `questions_needed` in all would settle it.
    """

    difference: Difference
    lowest: float | None
    why: str = ""
    questions_needed: int | None = None


def test(sheet: Sheet, agent: str, baseline: str, margin: float) -> AgainstBaseline:
    """It must hold for the worst that all that is missing could be, and both with the rulings and without."""
    sheet = sheet.among([agent, baseline])
    own, theirs = (sheet.by_agent.get(name, sheet.rows[:0]) for name in (agent, baseline))
    found = scoring.difference(sheet, own, theirs)
    if found.value is None or (found.basis == CORRECTED and found.low is None):
        return AgainstBaseline(found, None, f"not comparable with the baseline: {found.reason}")
    both = scoring.pair(sheet, own, theirs)
    cases = [] if found.basis == CORRECTED else _gaps(both)
    span = _span(sheet, sheet.rows)
    bounds = [margins.lowest_difference(gaps, both.questions, both.clusters, span) for gaps in cases]
    shared = len(np.unique(both.questions))
    # A question that only one of the two was asked is missing, and could be lost outright.
    lost = 1 - shared / sheet.rows.question.nunique()
    lowest = (1 - lost) * min([*bounds, *([] if found.low is None else [found.low])]) - lost * span
    if lowest > -margin:
        return AgainstBaseline(found, lowest)
    if found.high is not None and found.high < -margin:
        return AgainstBaseline(found, lowest, f"worse than the baseline by more than {margin:g}")

    unclear = f"a loss of up to {-lowest:.3g} is not ruled out, and the margin is {margin:g}"
    room, needed = (margin - lost * span) / (1 - lost), None
    if found.value <= -margin + 1e-12:
        if found.high is not None and found.value < -margin - 1e-12:
            needed = margins.questions_to_narrow(shared, found.high - found.value, -margin - found.value)
        unclear = f"it is {-found.value:.3g} below the baseline, which is not within the margin of {margin:g}"
        more = f"; about {_about(needed)} would show whether that is chance" if needed else ""
        return AgainstBaseline(found, lowest, unclear + more, needed and _rounded(needed))
    if cases:
        each = [margins.questions_to_show(gaps, both.questions, both.clusters, span, room) for gaps in cases]
        needed = None if None in each else max(filter(None, each))
    elif found.low is not None and found.value + room > 0:
        needed = margins.questions_to_narrow(shared, found.value - found.low, found.value + room)
    if needed is None:
        cause = "what is missing or overruled" if lost or len(cases) > 1 else "so close a case"
        return AgainstBaseline(found, lowest, f"{unclear}; more questions would not settle {cause}")
    needed = max(needed, shared + 1)
    labels = ", with labels in proportion," if found.basis == CORRECTED else ""
    why = f"{unclear}; about {_about(needed)} in all{labels} would settle it"
    return AgainstBaseline(found, lowest, why, _rounded(needed))


def _gaps(both: Paired) -> list[Floats]:
    """Each wording's difference, in every case that the claim must hold for."""
    cases = [both.means(*scores) for scores in list(scoring.scenarios(both)) or [both.scores]]
    return [first - second for first, second in cases]


def _span(sheet: Sheet, rows: pd.DataFrame) -> float:
    """The most that one question can lose. On a checklist, a score can lie below the scale."""
    (low, high), floor = sheet.scale.bounds, sheet.floor(rows)
    return float(high - (low if floor is None else min(floor, rows.low.min())))


def _rounded(count: int) -> int:
    """Up, to two digits."""
    step: int = 10 ** max(len(str(count)) - 2, 0)
    return -(-count // step) * step


def _about(count: int) -> str:
    return counted(_rounded(count), "question")
