"""The scores that a check on contamination looks at, and when a gap in them counts as evidence."""

from collections.abc import Callable
from dataclasses import dataclass

from juryroom.analysis import panel as panels
from juryroom.analysis import scores
from juryroom.analysis.panel import Panel, Scope
from juryroom.errors import JuryroomError
from juryroom.findings import Finding
from juryroom.records import Question
from juryroom.scales import Scale, fold
from juryroom.stats import Estimate
from juryroom.store import answers, questions
from juryroom.store.database import Database

# One side of a 95% interval.
SIGNIFICANCE = 0.025
# "No evidence" takes an interval that rules out a gap of this share of the scale, on at least so many questions:
# among fewer, a tenth that swing the whole scale could have gone unseen.
MARGIN = 0.1
FEWEST_TO_RULE_OUT = 36


@dataclass(frozen=True)
class Viewed:
    """`questions` are the set's current ones that have a tag in scope."""

    set_id: str
    panel: Panel
    questions: dict[str, Question]
    failed_calls: dict[str, int]

    @property
    def scale(self) -> Scale:
        return self.panel.criterion.scale


def load(database: Database, scope: Scope) -> Viewed:
    [panel] = panels.load(database, scope, single=True)
    if panel.criterion.scale.kind == "nominal":
        raise JuryroomError(f"{panel.criterion.name} has categories and no score. Choose another criterion.")
    with database.read() as tables:
        set_id = questions.find_set(tables, scope.set_name)
        current, failed = questions.current(tables, set_id), answers.failed_calls(tables, set_id)
    agents, tags = (
        None if names is None else set(map(fold, [names] if isinstance(names, str) else names))
        for names in (scope.agents, scope.tags)
    )
    return Viewed(
        set_id,
        panel if agents is None else scores.among(panel, agents),
        {v.question.key: v.question for v in current if tags is None or tags & set(map(fold, v.question.tags))},
        {agent: count for agent, count in failed.items() if agents is None or fold(agent) in agents},
    )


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
