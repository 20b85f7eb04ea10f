"""Which questions and answers a run's agents and rubric can do nothing with, and how to say so."""

from collections.abc import Sequence

from juryroom.domain.messages import passages
from juryroom.domain.records import Criterion, Question
from juryroom.errors import JuryroomError, counted, listed
from juryroom.models.specs import ModelSpec
from juryroom.store.questions import Version


def with_checklists(versions: Sequence[Version], criteria: Sequence[Criterion]) -> tuple[list[Version], list[str]]:
    """The questions to ask, and a note on those with no checklist. No answer is paid for that nothing would judge."""
    by_point = [criterion.name for criterion in criteria if criterion.each_point]
    lacking = [version.question.key for version in versions if not version.question.checklist]
    if not by_point or not lacking:
        return list(versions), []
    if len(lacking) == len(versions):
        raise JuryroomError(
            f"{listed(by_point)} rates the points of a question's checklist, and these questions have none. "
            "Write them on the Questions page, or import them."
        )
    which = f"{counted(len(lacking), 'question')} with no checklist ({listed(lacking)})"
    if len(by_point) < len(criteria):
        return list(versions), [f"No verdict on {listed(by_point)} for {which}."]
    return [version for version in versions if version.question.checklist], [f"Left out: {which}."]


def check_askable(questions: Sequence[Question], agents: Sequence[ModelSpec]) -> None:
    blank = [question.key for question in questions if not question.text]
    if blank and any(agent.kind != "imported" for agent in agents):
        raise JuryroomError(
            f"These questions have no text to ask: {listed(blank)}. Give them one, or archive them. "
            "To judge their imported answers, choose only imported agents (--agent imported)."
        )


def check_passages(questions: Sequence[Question], agents: Sequence[ModelSpec], criteria: Sequence[Criterion]) -> None:
    """Refuses to pay for answers that could have no passages, if nothing else is to be judged."""
    may_retrieve = any(agent.kind in ("imported", "endpoint") or agent.function or agent.program for agent in agents)
    given = any(question.context or passages(question.history) for question in questions)
    if all(criterion.needs_passages for criterion in criteria) and not may_retrieve and not given:
        raise JuryroomError(
            f"{criteria[0].name} holds an answer against its passages, and these answers would have none. Give the "
            "questions a context, or choose a function or an endpoint that returns passages."
        )


def without_passages(count: int, criteria: Sequence[Criterion]) -> str:
    names = listed(criterion.name for criterion in criteria if criterion.needs_passages)
    return f"No verdict on {names} for {counted(count, 'answer')} with no passages." if count else ""
