"""What the pages put beside core's view of an item: the rubric, a person's own verdict, and a pair's sides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from juryroom.domain.call_steps import with_titles
from juryroom.domain.records import Criterion
from juryroom.domain.scales import Scale
from juryroom.features.review import Case, tally_html, verdict_html
from juryroom_studio.widgets.draw import tag, text

_OTHER = {"A": "B", "B": "A"}
_REVERSED = " [This note's A and B are the other way round.]"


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
        turned = replace(case, answers=case.answers[::-1], transcripts=case.transcripts[::-1], ratings=ratings)
        return replace(turned, ruling=case.ruling and self.verdict(case.ruling), note=self.note(case.note))


def task(criterion: Criterion) -> str:
    """What is to be decided, in a line or two."""
    description = text(f" · {criterion.description}" if criterion.description else "", "", "span")
    return tag("div", "jr-label jr-task", text(criterion.name, "", "b"), description)


def own_verdict(value: str, scale: Scale, *about: str) -> str:
    words = tag("div", "jr-who", text("Your verdict", "jr-name"), text(" · ".join(filter(None, about)), "jr-label"))
    return tag("div", "jr-head jr-own", verdict_html(value, scale), words)


def other_wordings(cases: Sequence[Case], raters: Sequence[str] | None) -> str:
    """The same agent's final answers to the same question, put another way."""
    cards = []
    for case in cases:
        parts = [text(f"Asked {case.formality}: {case.asked}", "jr-label jr-text")]
        for title, (agent, answer) in with_titles(case.answers):
            parts.append(text(f"{title} ({agent}): {answer}" if len(case.answers) == 2 else answer))
        ruled = [text(f"Ruled: {case.criterion.scale.label(case.ruling)}", "jr-name")] if case.ruling else []
        cards.append(tag("section", "jr-card jr-spaced", *parts, tally_html(case, raters), *ruled))
    return text("In the other wordings", "jr-answer-title") + "".join(cards) if cards else ""


def rubric(criterion: Criterion) -> str:
    def line(value: str, *inner: str) -> str:
        return tag("div", "jr-level", verdict_html(value, criterion.scale), tag("div", "", *inner))

    asked = text(criterion.description, "jr-text jr-rate-words" if criterion.is_failure_mode else "jr-text")
    parts = [text(criterion.name, "jr-name"), text(str(criterion.scale), "jr-label"), asked]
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
