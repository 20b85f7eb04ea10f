"""A Python function or a DSPy module as judge: what it is given, and the verdict in what it returns."""

import reprlib
from collections.abc import Collection, Mapping, Sequence
from inspect import Parameter

import numpy as np

from juryroom.domain.chat_formats import to_openai
from juryroom.domain.records import Criterion, Outcome
from juryroom.domain.scales import PASS_FAIL, Scale
from juryroom.errors import JuryroomError, listed
from juryroom.models import rules
from juryroom.models.judges import inputs
from juryroom.models.judges.shown import Shown
from juryroom.models.specs import LONGEST_REPLY, OVERLONG

_SINGLE = ("question", "answer", "reference", "references", "messages", "passages")
NAMES = (
    *_SINGLE, "point", "criterion", "reference_material",
    *(f"{name}_{side}" for name in ("answer", "messages", "passages") for side in "ab"),
)  # fmt: skip
_VERDICTS = ("verdict", "score", "label", "grade", "rating", "value")
_REASONS = ("reason", "reasoning", "explanation", "justification", "rationale", "feedback", "comment")

Parameters = Mapping[str, Parameter]


def check(judge: str, parameters: Parameters, criteria: Sequence[Criterion]) -> None:
    """Refuse a function that cannot be called on these criteria's items."""
    needed, offered = _needed(parameters), _offered(parameters)
    if (unknown := [name for name in needed if name not in NAMES]) or not offered:
        cause = f"has the parameter {listed(unknown)}, which Juryroom cannot fill" if unknown else "takes no answer"
        raise JuryroomError(f"The judge {judge} {cause}. Name its parameters from: {', '.join(NAMES)}.")
    for criterion in criteria:
        inputs.check_fit(judge, needed, offered, criterion)
    if len(criteria) > 1 and "criterion" not in offered:
        raise JuryroomError(
            f"{judge} would give every criterion the same verdict. Add the parameter criterion, or use a rubric with "
            "only one."
        )


def lacking(parameters: Parameters, shown: Shown) -> Outcome | None:
    """An empty reference is in every answer, so a function that needs one is not given a stand-in."""
    if {"reference", "references"}.intersection(_needed(parameters)) and not shown.question.references:
        return Outcome("skipped", rules.NO_REFERENCE, cost=0.0)
    return None


def arguments(parameters: Parameters, criterion: Criterion, shown: Shown) -> dict[str, object]:
    question = shown.question
    given: dict[str, object] = {"question": inputs.question_text(shown), "criterion": criterion.name}
    given |= {"reference_material": question.reference_material} | ({"point": shown.point} if shown.point else {})
    if question.references:
        given |= {"reference": question.references[0], "references": list(question.references)}
    for ending, answer, text in inputs.sides(shown):
        given[f"answer{ending}"] = text
        given[f"messages{ending}"] = to_openai([one for one in inputs.said(shown, answer) if one.role != "passage"])
        given[f"passages{ending}"] = inputs.passage_texts(shown, answer)
    offered = _offered(parameters)
    return {name: value for name, value in given.items() if name in offered}


def outcome(returned: object, scale: Scale) -> Outcome:
    """`returned` is a verdict, a verdict and a reason, or a mapping with them. Nothing is rounded or clamped."""
    verdict, reason = returned, ""
    if isinstance(returned, tuple | list) and len(returned) == 2 and isinstance(returned[1], str | None):
        verdict, reason = returned[0], returned[1] or ""
    elif isinstance(returned, Mapping):
        reason = next((str(returned[name]) for name in _REASONS if returned.get(name)), "")
        others = [name for name in returned if name not in _REASONS]
        found = ["verdict"] if "verdict" in others else [name for name in others if name in _VERDICTS] or others
        verdict = returned[found[0]] if len(found) == 1 else returned
    if len(reason) > LONGEST_REPLY:
        return Outcome("failed", OVERLONG)
    verdict = verdict.item() if isinstance(verdict, np.generic) else verdict
    # True is no 1 on a scale of 1 to 5.
    readable = scale == PASS_FAIL if isinstance(verdict, bool) else isinstance(verdict, str | int | float)
    if readable and (value := scale.read(str(verdict))) is not None:
        return Outcome("rated", reason, value)
    cause = f"The function returned {reprlib.repr(verdict)}, which is no verdict on the scale ({scale})."
    return Outcome("unreadable", f"{cause}\n\n{reason}".strip())


def _needed(parameters: Parameters) -> list[str]:
    variable = (Parameter.VAR_KEYWORD, Parameter.VAR_POSITIONAL)
    return [name for name, one in parameters.items() if one.default is one.empty and one.kind not in variable]


def _offered(parameters: Parameters) -> Collection[str]:
    takes_all = any(one.kind == one.VAR_KEYWORD for one in parameters.values())
    return NAMES if takes_all else [name for name in parameters if name in NAMES]
