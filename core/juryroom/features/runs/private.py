"""Keep a run's private text on this machine, until the user says that it may leave."""

from collections.abc import Sequence
from dataclasses import replace

from juryroom.errors import JuryroomError
from juryroom.features.runs.options import RunOptions
from juryroom.features.runs.plan import Plan
from juryroom.features.sets import privacy
from juryroom.store.database import Tables
from juryroom.store.questions import Version


def screen(tables: Tables, plan: Plan, asked: Sequence[Version], options: RunOptions) -> tuple[Plan, list[str]]:
    """The plan without the private questions and anchors that would go outside, and notes on what goes where.

    All agents lose the same questions, so that their scores can still be compared.
    """
    models, notes = [*plan.agents, *plan.judges], []
    if not options.send_private and (readers := privacy.outside(models, options.scheduler)):
        public = [version for version in asked if not version.question.private]
        if len(public) < len(asked):
            notes.append(privacy.left_out(len(asked) - len(public), readers))
        if not public:
            raise JuryroomError(f"No question is left to ask. {notes[0]}")
        asked, plan = public, replace(plan, question_ids=tuple(version.id for version in public))
        if judging := privacy.outside(plan.judges, options.scheduler):
            criteria, count = privacy.without_private_anchors(tables, plan.criteria)
            plan = replace(plan, criteria=criteria)
            notes += [privacy.left_out(count, judging, "anchor")] if count else []
        check_prompts(tables, plan, options.scheduler)
    return plan, notes + privacy.warning([version.question for version in asked], models, options.scheduler)


def check_prompts(tables: Tables, plan: Plan, scheduler: str | None) -> None:
    for chosen, criteria in ((plan.agents, ()), (plan.judges, plan.criteria)):
        for spec in chosen:
            privacy.check_prompt(tables, spec, criteria, scheduler)


def note_prompts(tables: Tables, plan: Plan, scheduler: str | None) -> None:
    for chosen, criteria in ((plan.agents, ()), (plan.judges, plan.criteria)):
        for spec in chosen:
            privacy.note_prompt(tables, spec, criteria, "run", scheduler)
