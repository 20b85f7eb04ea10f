"""What is left of a run: its plan minus the stored results. Starting and resuming are the same."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING

from juryroom.models.specs import ModelSpec, Role
from juryroom.records import Criterion, Outcome, Question
from juryroom.runs.plan import Plan
from juryroom.store import answers, members, questions, ratings, runs
from juryroom.store.answers import Answer, Item
from juryroom.store.database import Tables
from juryroom.store.questions import Version
from juryroom.store.ratings import Rating

if TYPE_CHECKING:
    from juryroom.models.client import Client

NO_VERDICT = ("unreadable", "cut off")


@dataclass(frozen=True)
class Ask:
    variant_id: str
    repeat: int
    prompt: str
    failed_before: bool

    def call(self, client: "Client") -> Outcome:
        return client.answer(self.prompt)


@dataclass(frozen=True)
class Judge:
    """The judge sees the original wording, so that any effect of formality is the agent's."""

    item_id: str
    criterion: Criterion
    question: Question
    answer: str
    failed_before: bool

    def call(self, client: "Client") -> Outcome:
        return client.judge(self.criterion, self.question, self.answer)


Call = Ask | Judge


@dataclass
class Step:
    """One model's share of the run.

    `calls` are those to make, `ended` of which have been; `later` counts those that wait for an answer.
    """

    role: Role
    spec: ModelSpec
    stored: int = 0
    ended: int = 0
    no_verdict: int = 0
    later: int = 0
    calls: list[Call] = field(default_factory=list)

    @property
    def left(self) -> int:
        return len(self.calls) - self.ended + self.later


def survey(tables: Tables, set_id: str, run_id: str, plan: Plan) -> list[Step]:
    """The steps in order. Also files each stored answer as an item of this run."""
    wordings = [
        (version, version.question.variant_id(level), version.question.prompt(level))
        for version in questions.by_id(tables, plan.question_ids)
        for level in plan.levels(version.question)
    ]
    steps = []
    to_judge: list[tuple[Item, Question, str]] = []
    for spec in plan.agents:
        steps.append(step := Step("agent", spec))
        for version, answer in _answers(tables, set_id, plan, wordings, step):
            step.stored += 1
            item = Item(version.id, answer.variant_id, version.question.basis, answer.id)
            to_judge.append((item, version.question, answer.outcome.text))
    answers.add_items(tables, set_id, (item for item, _, _ in to_judge))
    runs.include(tables, run_id, (item.id for item, _, _ in to_judge))

    unanswered = sum(len(step.calls) for step in steps)
    for spec in plan.judges:
        rater_id = members.find(tables, "raters", set_id, spec.name, spec.to_json())
        steps.append(step := Step("judge", spec, later=unanswered * len(plan.criteria)))
        for criterion in plan.criteria:
            criterion_id = members.find_criterion(tables, set_id, criterion)
            status = ratings.statuses(tables, criterion_id, rater_id) if criterion_id and rater_id else {}
            for item, question, text in to_judge:
                if status.get(item.id, "failed") == "failed":
                    step.calls.append(Judge(item.id, criterion, question, text, item.id in status))
                else:
                    step.stored += 1
                    step.no_verdict += status[item.id] in NO_VERDICT
    for step in steps:
        step.calls.sort(key=lambda call: call.failed_before)
    return steps


def _answers(
    tables: Tables, set_id: str, plan: Plan, wordings: Sequence[tuple[Version, str, str]], step: Step
) -> list[tuple[Version, Answer]]:
    """An agent's stored answers to these wordings. Those that it has yet to give go into the step's calls."""
    if step.spec.kind == "imported":
        versions = {variant_id: version for version, variant_id, _ in wordings}
        given = answers.answered(tables, [members.id_for("agents", set_id, step.spec.name)])
        return [(versions[a.variant_id], a) for a in given if a.variant_id in versions and a.outcome.text]
    agent_id = members.find(tables, "agents", set_id, step.spec.name, step.spec.to_json())
    stored = {(a.variant_id, a.repeat): a for a in reversed(answers.answered(tables, [agent_id] if agent_id else []))}
    failed = answers.failed(tables, agent_id) if agent_id else set()
    found = []
    for (version, variant_id, prompt), repeat in product(wordings, range(1, plan.repeats + 1)):
        if answer := stored.get((variant_id, repeat)):
            found.append((version, answer))
        else:
            step.calls.append(Ask(variant_id, repeat, prompt, (variant_id, repeat) in failed))
    return found


def store(
    tables: Tables, set_id: str, run_id: str, plan: Plan, spec: ModelSpec, results: Sequence[tuple[Call, Outcome]]
) -> None:
    """A model joins the set with its first result, so a mistyped name or address leaves nothing behind."""
    if asked := [(call, outcome) for call, outcome in results if isinstance(call, Ask)]:
        agent_id = members.specified(tables, "agents", set_id, spec.name, spec.to_json())
        answers.add_answers(tables, set_id, (Answer(c.variant_id, agent_id, c.repeat, o) for c, o in asked), run_id)
    if judged := [(call, outcome) for call, outcome in results if isinstance(call, Judge)]:
        rater_id = add_judge(tables, set_id, spec)
        # All of them and in the rubric's order, whichever call happened to end first.
        ids = {criterion.name: members.rubric_criterion(tables, set_id, criterion) for criterion in plan.criteria}
        ratings.add_ratings(tables, (Rating(c.item_id, ids[c.criterion.name], rater_id, o) for c, o in judged), run_id)


def add_judge(tables: Tables, set_id: str, spec: ModelSpec) -> str:
    kind = "rule" if spec.kind == "rule" else "judge"
    return members.specified(tables, "raters", set_id, spec.name, spec.to_json(), kind=kind)
