"""What an agent's formality figures mean, in a sentence."""

from collections.abc import Sequence
from typing import NamedTuple

from juryroom.domain.estimate import Estimate, range_text
from juryroom.errors import counted, listed
from juryroom.features.scores.comparisons import Gap, p_text
from juryroom.features.scores.scoring import NOT_FIRM

SCORE_CHANGES = "score changes"
ANSWERS_CHANGE = "answers change"
TOO_FEW = "too few questions"
STEADY = "steady"
NO_VARIANTS = "no variants"
# The gravest first.
FINDINGS = (SCORE_CHANGES, ANSWERS_CHANGE, TOO_FEW, STEADY, NO_VARIANTS)


class Level(NamedTuple):
    """One level against the original: the `change` in score, and the `excess` of flips `between` over `within`."""

    change: Gap
    excess: Gap
    between: Estimate
    within: Estimate


def finding(agent: str, levels: Sequence[Level], margin: float, span: float) -> tuple[str, str]:
    """Only a test that holds up under Holm's correction makes a finding; a worst case or a flip alone never does."""
    changes = [level.change for level in levels]
    if not (sizes := [change.questions for change in changes if change.n]):
        return NO_VARIANTS, f"{agent} has no question with a score in both the original and another wording."
    if parts := "; and ".join(_change(change) for change in changes if change.apart):
        return SCORE_CHANGES, f"Wording changes the score of {agent}. Against the original it scores {parts}."

    unbounded = listed(change.b for change in changes if not change.n)
    ends = [] if unbounded else [end for change in changes for end in _allowed(change, span)]
    steady = bool(ends) and max(map(abs, ends)) <= margin
    if flipping := [level for level in levels if level.excess.apart and (level.excess.value or 0) > 0]:
        mean = f"Its mean score stays within {margin:g}" if steady else "Too few questions to tell if its mean moves"
        flips = _flips(max(flipping, key=lambda level: level.excess.value or 0))
        return ANSWERS_CHANGE, f"Wording changes which questions {agent} does well on: {flips}. {mean}."

    size = ("" if min(sizes) == max(sizes) else f"{min(sizes):,} to ") + counted(max(sizes), "question")
    reach = range_text(min(ends), max(ends), "+z.3f") if ends else ""
    flipped, aside = max(share.value or 0 for level in levels for share in (level.between, level.within)), ""
    if flipped and not any(level.excess.n for level in levels):
        aside = f" Up to {_percent(flipped)} flip, but without repeats that cannot be told from chance."
    if steady:
        return STEADY, f"No level moves the score of {agent} by more than {margin:g}: {size} allow {reach}.{aside}"
    if any(change.warning == NOT_FIRM for change in changes):
        return TOO_FEW, f"It cannot be told whether wording changes the score of {agent}, as {NOT_FIRM}."
    limit = f"allow a change of anything from {reach}" if ends else f"set no limit on the change for {unbounded}"
    doubt = f"Too few questions to tell whether wording changes the score of {agent}"
    return TOO_FEW, f"{doubt}: the data ({size}) {limit}.{aside}"


def _allowed(change: Gap, span: float) -> list[float]:
    """The interval, widened to allow for rare questions that the sample missed and that swing the whole scale."""
    value, unseen = change.value or 0, span * (1 - 0.025 ** (1 / change.questions))
    ends = [end for end in (change.low, change.high) if end is not None]
    return [*ends, max(value - unseen, -span), min(value + unseen, span)]


def _percent(share: float | None) -> str:
    return f"{share:.0%}" if share and share >= 0.1 else f"{100 * (share or 0):.2g}%"


def _flips(level: Level) -> str:
    excess, across = level.excess, f"flip between the original and {level.excess.b} wording"
    # The two shares rest on the same questions only if all of them have repeats.
    if level.between.n == level.within.n == excess.n:
        between, within = _percent(level.between.value), _percent(level.within.value)
        words = f"{between} {across}, and {within} between identical repeats"
    else:
        words = f"of those with repeats, {_percent(excess.value)} more {across} than between repeats"
    return f"{words} ({counted(excess.n, 'question')}, Holm's {p_text(excess.p_holm or 0)})"


def _change(change: Gap) -> str:
    value, interval = change.value or 0, "" if change.low is None else f"{change.interval_text('+z.3f', named=True)}, "
    return (
        f"{abs(value):.3f} {'higher' if value > 0 else 'lower'} on {change.b} wording "
        f"({interval}{change.sample}, Holm's {p_text(change.p_holm or 0)})"
    )
