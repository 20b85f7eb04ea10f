"""An item's verdicts as HTML: all of them at a glance, then the reasons, the two that differ most first."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from juryroom.domain.elements import tag, text
from juryroom.domain.messages import CITATION, cited_steps
from juryroom.domain.scales import Scale
from juryroom.features.review.rulings import Case
from juryroom.features.review.view.markup import prose

_KINDS = {"human": "person", "model-labelled": "model-labelled, not a person"}
_SWAPPED = " · shown B first: its own A or 1 is B here"
# A reason of this length says something beyond its score.
_TELLING = 200
_TAG, _NUMBER = re.compile(r"(<[^>]*>)"), re.compile(r"\d+")


class _Rating(NamedTuple):
    rater: str
    rater_kind: str
    status: str
    value: str
    justification: str
    order: str


def verdicts_html(case: Case, raters: Collection[str] | None = None, *, overview: bool = True) -> str:
    """The ruling, if there is one, and the verdicts of these raters or of all."""
    ratings, scale, parts = _ratings(case, raters), case.criterion.scale, []
    if case.ruling is not None:
        about = [case.note, case.cause and f"Cause: {case.cause}.", case.annotator and f"By {case.annotator}."]
        words = " ".join([f"Ruled: {scale.label(case.ruling)}.", *filter(None, about)])
        parts.append(text(words, "jr-text jr-ruled"))
    if len(ratings) > 2:
        parts.append(tally_html(case, raters) if overview else "")
        ratings = [rating for rating in ratings if rating.justification]
    steps = _citable_steps(case)
    reasons = (
        tag("section", "jr-rater", _heading(rating, scale), _linked(prose(rating.justification), steps))
        for rating in _farthest_first(ratings, scale)
    )
    return "".join([*parts, tag("div", "jr-reasons", *reasons)])


def tally_html(case: Case, raters: Collection[str] | None = None) -> str:
    """Each verdict that was given, with those who gave it."""
    scale, groups = case.criterion.scale, defaultdict(list)
    for rating in sorted(_ratings(case, raters), key=lambda one: _rank(one, scale)):
        kind = "" if rating.rater_kind == "judge" else _KINDS.get(rating.rater_kind, rating.rater_kind)
        about = ", ".join(
            filter(None, ["" if rating.rater_kind in rating.rater else kind, "B first" * (rating.order == "BA")])
        )
        name = text(rating.rater, "jr-name", "span") + (text(f" {about}", "jr-label", "span") if about else "")
        groups[_said(rating, scale)].append(tag("span", "", name))
    return tag("div", "jr-votes", *(tag("div", "jr-voters", said, *names) for said, names in groups.items()))


def citations(case: Case, raters: Collection[str] | None = None) -> dict[int, list[str]]:
    """For each step that a reason cites, the raters who cite it."""
    found: dict[int, dict[str, None]] = defaultdict(dict)
    if steps := _citable_steps(case):
        for rating in _ratings(case, raters):
            for step in cited_steps(rating.justification, steps):
                found[step][rating.rater] = None
    return {step: list(names) for step, names in found.items()}


def note_html(note: str, case: Case) -> str:
    """A person's note as they typed it, with a link for each step that it cites."""
    return _linked(text(note), case.subject.steps)


def verdict_html(value: str, scale: Scale) -> str:
    low, high = scale.bounds
    share = 0.5 if scale.kind == "nominal" else (scale.number(value) - low) / (high - low)
    # Yes to a failure mode is the bad end.
    share = 1 - share if scale.yes_no else share
    shade = "jr-high" if share > 0.6 else "jr-low" if share < 0.4 else "jr-middle"
    return text(scale.label(value), f"jr-verdict {shade}", "span")


def _ratings(case: Case, raters: Collection[str] | None) -> list[_Rating]:
    rows = (_Rating(*row) for row in zip(*(case.ratings[name].tolist() for name in _Rating._fields), strict=True))
    return [rating for rating in rows if raters is None or rating.rater in raters]


def _rank(rating: _Rating, scale: Scale) -> float:
    """The highest verdict comes first, and a missing one last."""
    return -scale.number(rating.value) if rating.status == "rated" else float("inf")


def _farthest_first(ratings: Sequence[_Rating], scale: Scale) -> list[_Rating]:
    """The highest and the lowest verdict, each by someone with a telling reason. The others keep their order."""
    rated = [one for one in ratings if one.status == "rated"]
    if len(ratings) <= 2 or len(rated) < 2:
        return list(ratings)
    rated.sort(key=lambda one: -min(len(one.justification), _TELLING))
    high = min(rated, key=lambda one: _rank(one, scale))
    low = max((one for one in rated if one is not high), key=lambda one: _rank(one, scale))
    return [high, low, *(one for one in ratings if one is not high and one is not low)]


def _citable_steps(case: Case) -> int:
    """On one plain reply, "step 2" is a step of the judge's own reasoning."""
    subject = case.subject
    return 0 if subject.is_plain else subject.steps


def _linked(drawn: str, steps: int) -> str:
    """Makes a link of each cited step's number. `drawn` is HTML, whose every < starts a tag."""

    def link(number: re.Match[str]) -> str:
        if not 1 <= (step := int(number[0])) <= steps:
            return number[0]
        return text(number[0], "jr-cite", "a", href="#", title=f"Go to step {step}", **{"data-cite": str(step)})

    if not steps:
        return drawn
    parts = _TAG.split(drawn)
    parts[::2] = [CITATION.sub(lambda found: _NUMBER.sub(link, found[0]), words) for words in parts[::2]]
    return "".join(parts)


def _said(rating: _Rating, scale: Scale) -> str:
    if rating.status == "rated":
        return verdict_html(rating.value, scale)
    return text(f"no verdict: {rating.status}", "jr-verdict jr-none", "span")


def _heading(rating: _Rating, scale: Scale) -> str:
    kind = _KINDS.get(rating.rater_kind, rating.rater_kind) + (_SWAPPED if rating.order == "BA" else "")
    who = tag("div", "jr-who", text(rating.rater, "jr-name"), text(kind, "jr-label"))
    return tag("header", "jr-head", _said(rating, scale), who)
