"""The left side of an item's view, and the style sheet of both sides."""

from collections.abc import Collection
from functools import cache
from importlib.resources import files

from juryroom.domain.elements import text
from juryroom.domain.records import ORIGINAL
from juryroom.errors import counted
from juryroom.features.review.rulings import Case
from juryroom.features.review.view.conversation import aside, conversation_html
from juryroom.features.review.view.verdicts import citations

_STALE = (
    "This is the question as its raters saw it; it has since been edited or archived. A ruling here counts only for "
    "the runs that used it, and a drawn label still tests the judges."
)


def item_html(case: Case, raters: Collection[str] | None = None) -> str:
    """The conversation, with the steps that these raters cite marked. Give it `case.blind()` to show neither."""
    question, subject = case.question, case.subject
    facts = [f"Question {question.key}", *question.tags]
    if case.point in question.checklist:
        facts.append(f"point {question.checklist.index(case.point) + 1} of {len(question.checklist)}")
    if not subject.is_plain:
        facts.append(counted(subject.steps, "step"))
    about = []
    if case.formality != ORIGINAL:
        facts.append(f"asked in the wording {case.formality}")
        about.append(aside("The original wording", question.prompt()))
    warnings = [_STALE * case.stale, "The answer was cut off at the token limit." * case.cut_off]
    top = [text(" · ".join(facts), "jr-label jr-facts"), *(text(one, "jr-finding") for one in warnings if one)]
    return "".join(top) + conversation_html(subject, about, citations(case, raters))


@cache
def style_sheet() -> str:
    return (files("juryroom.features.review.view") / "view.css").read_text(encoding="utf-8")
