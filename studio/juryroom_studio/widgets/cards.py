"""An item as Review shows it: question, reference and answer above, a column for each rater below."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from juryroom.domain.call_steps import with_titles
from juryroom.domain.records import ORIGINAL, Criterion
from juryroom.domain.scales import Scale
from juryroom.features.review import Case
from juryroom_studio.widgets.draw import tag, text

_KINDS = {"human": "person", "model-labelled": "model-labelled, not a person"}
_SWAPPED = " · shown B first: its own A or 1 is B here"
_STALE = (
    "This is the question as its raters saw it; it has since been edited or archived. A ruling here counts only for "
    "the runs that used it, and a drawn label still tests the judges."
)
_MOST_SIDE_BY_SIDE = 5
_OTHER = {"A": "B", "B": "A"}
_REVERSED = " [This note's A and B are the other way round.]"


class _Rating(NamedTuple):
    rater: str
    rater_kind: str
    status: str
    value: str
    justification: str
    order: str


@dataclass(frozen=True)
class Sides:
    """A pair with its answers the other way round. Each method undoes itself, so it maps to the screen and back."""

    swapped: bool = False

    def verdict(self, value: str) -> str:
        return _OTHER.get(value, value) if self.swapped else value

    def note(self, note: str) -> str:
        """A ruling keeps no order, so its note says when it was written with the sides changed."""
        if not self.swapped or not note.strip():
            return note
        return note.removesuffix(_REVERSED) if note.endswith(_REVERSED) else note + _REVERSED

    def case(self, case: Case) -> Case:
        if not self.swapped:
            return case
        ratings = case.ratings.assign(
            value=[self.verdict(value) for value in case.ratings.value],
            order=["AB" if order == "BA" else "BA" for order in case.ratings.order],
        )
        ruling = case.ruling and self.verdict(case.ruling)
        return replace(case, answers=case.answers[::-1], ratings=ratings, ruling=ruling, note=self.note(case.note))


def item(case: Case, *, blind: bool = False) -> str:
    """The question and the answers. `blind` leaves out who gave them."""
    question = case.question
    top = [card(" · ".join([f"Question {question.key}", *question.tags]), question.prompt(), "The file gave no text")]
    if case.formality != ORIGINAL:
        top.append(card(f"As the agent was asked: {case.formality}", case.asked))
    if question.references or len(case.answers) == 1:
        title = "References" if len(question.references) > 1 else "Reference"
        top.append(card(title, "\n".join(question.references), "None"))
    cut_off = "cut off at the token limit" if case.cut_off else ""
    answers = [
        card(" · ".join(filter(None, [title, "" if blind else agent, cut_off])), answer, "Empty")
        for title, (agent, answer) in with_titles(case.answers)
    ]
    task = [text(case.criterion.description, "jr-label jr-task")] if case.criterion.description else []
    stale = [text(_STALE, "jr-finding jr-task")] if case.stale else []
    return "".join([*task, *stale, tag("div", "jr-row", *top), tag("div", "jr-row jr-answers", *answers)])


def verdicts(case: Case, raters: Sequence[str] | None = None) -> str:
    """The ruling, if there is one, and each rater's verdict and reason."""
    ratings, scale, rows = _ratings(case, raters), case.criterion.scale, []
    if case.ruling is not None:
        about = [case.note, case.cause and f"Cause: {case.cause}.", case.annotator and f"By {case.annotator}."]
        words = " ".join([f"Ruled: {scale.label(case.ruling)}.", *filter(None, about)])
        rows.append(text(words, "jr-text jr-ruled"))
    explained = [rating for rating in ratings if rating.justification]
    if len(ratings) > _MOST_SIDE_BY_SIDE or 0 < len(explained) < len(ratings) - 1:
        # Every verdict comes first, in a strip, so that the columns' width goes to the reasons.
        rows.append(tag("div", "jr-strip", *(_heading(rating, scale) for rating in ratings)))
        ratings = explained
    columns = (tag("section", "jr-card jr-rater", _heading(r, scale), text(r.justification)) for r in ratings)
    return "".join([*rows, tag("div", "jr-row", *columns)])


def own_verdict(value: str, scale: Scale, *about: str) -> str:
    words = tag("div", "jr-who", text("Your verdict", "jr-name"), text(" · ".join(filter(None, about)), "jr-label"))
    return tag("div", "jr-head jr-own", verdict(value, scale), words)


def other_wordings(cases: Sequence[Case], raters: Sequence[str] | None) -> str:
    """The same agent's answers to the same question, put another way."""
    cards = []
    for case in cases:
        scale, parts = case.criterion.scale, [text(f"Asked {case.formality}: {case.asked}", "jr-label jr-text")]
        for title, (agent, answer) in with_titles(case.answers):
            parts.append(text(f"{title} ({agent}): {answer}" if len(case.answers) == 2 else answer))
        headings = [_heading(rating, scale) for rating in _ratings(case, raters)]
        ruled = [text(f"Ruled: {scale.label(case.ruling)}", "jr-name")] if case.ruling is not None else []
        cards.append(tag("section", "jr-card jr-wording", *parts, tag("div", "jr-strip", *headings, *ruled)))
    return text("In the other wordings", "jr-name jr-task") + tag("div", "jr-row", *cards) if cards else ""


def rubric(criterion: Criterion) -> str:
    def line(value: str, *inner: str) -> str:
        return tag("div", "jr-level", verdict(value, criterion.scale), tag("div", "", *inner))

    parts = [text(criterion.name, "jr-name"), text(str(criterion.scale), "jr-label"), text(criterion.description)]
    parts += [line(value, text(meaning)) for value, meaning in criterion.levels.items()]
    parts += [text("Anchors", "jr-label jr-spaced")] if criterion.anchors else []
    for anchor in criterion.anchors:
        answers = [f"A: {anchor.answer}", f"B: {anchor.other_answer}"] if anchor.other_answer else [anchor.answer]
        question, reason = text(anchor.question, "jr-text jr-label"), text(anchor.reason, "jr-text jr-absent")
        parts.append(line(anchor.value, question, *map(text, answers), reason))
    if not (criterion.description or criterion.levels or criterion.anchors):
        parts.append(
            text("No rubric describes this criterion. Import its ratings with one to see it here.", "jr-absent")
        )
    return "".join(parts)


def _ratings(case: Case, raters: Sequence[str] | None) -> list[_Rating]:
    rows = (_Rating(*row) for row in zip(*(case.ratings[name].tolist() for name in _Rating._fields), strict=True))
    return [rating for rating in rows if raters is None or rating.rater in raters]


def card(title: str, content: str, if_empty: str = "") -> str:
    body = text(content) if content else text(if_empty, "jr-absent")
    return tag("section", "jr-card jr-main", text(title, "jr-label"), body)


def _heading(rating: _Rating, scale: Scale) -> str:
    kind = _KINDS.get(rating.rater_kind, rating.rater_kind) + (_SWAPPED if rating.order == "BA" else "")
    if rating.status == "rated":
        said = verdict(rating.value, scale)
    else:
        said = text(f"no verdict: {rating.status}", "jr-verdict jr-none", "span")
    who = tag("div", "jr-who", text(rating.rater, "jr-name"), text(kind, "jr-label"))
    return tag("header", "jr-head", said, who)


def verdict(value: str, scale: Scale) -> str:
    return text(scale.label(value), f"jr-verdict {_shade(value, scale)}", "span")


def _shade(value: str, scale: Scale) -> str:
    low, high = scale.bounds
    share = 0.5 if scale.kind == "nominal" else (scale.number(value) - low) / (high - low)
    return "jr-high" if share > 0.6 else "jr-low" if share < 0.4 else "jr-middle"
