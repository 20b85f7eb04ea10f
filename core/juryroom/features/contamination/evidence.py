"""When a gap in scores counts as evidence of contamination."""

from collections.abc import Callable

from juryroom.domain.estimate import Estimate
from juryroom.domain.findings import Finding
from juryroom.domain.scales import Scale
from juryroom.errors import JuryroomError
from juryroom.features.scores.sheet import Sheet

# One side of a 95% interval.
SIGNIFICANCE = 0.025
# "No evidence" takes an interval that rules out a gap of this share of the scale, on at least so many questions:
# among fewer, a tenth that swing the whole scale could have gone unseen.
MARGIN = 0.1
FEWEST_TO_RULE_OUT = 36


def with_scores(sheet: Sheet) -> Sheet:
    if sheet.scale.kind == "nominal":
        raise JuryroomError(f"{sheet.criterion.name} has categories and no score. Choose another criterion.")
    return sheet


def or_not_checked(check: str, work: Callable[[], list[Finding]]) -> list[Finding]:
    try:
        return work() or [Finding(check, "", "not checked", "No agent has a score in view.", "Run agents and judges.")]
    except JuryroomError as refusal:
        return [Finding(check, "", "not checked", str(refusal))]


def margin(scale: Scale) -> float:
    return MARGIN * (scale.bounds[1] - scale.bounds[0])


def rules_out(gap: Estimate, scale: Scale, questions: int) -> bool:
    return gap.high is not None and gap.high < margin(scale) and questions >= FEWEST_TO_RULE_OUT


def in_words(gap: Estimate) -> str:
    interval = "no interval" if gap.low is None else f"95% interval {gap.low:+z.3f} to {gap.high:+z.3f}"
    return f"{gap.value:+z.3f} ({interval})"
