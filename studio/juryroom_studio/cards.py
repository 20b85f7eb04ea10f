"""An item as Review shows it: question, reference and answer above, a column for each rater below."""

from typing import Any

import streamlit as st

from juryroom.records import ORIGINAL
from juryroom.review.rulings import Case
from juryroom.scales import Scale
from juryroom_studio.draw import tag, text

_KINDS = {"human": "person", "model-labelled": "model-labelled, not a person"}
_SWAPPED = " · shown B first: its own A or 1 is B here"
_MOST_SIDE_BY_SIDE = 5


def show_case(case: Case, raters: list[str] | None) -> None:
    question = case.question
    top = [_card(" · ".join([f"Question {question.key}", *question.tags]), question.prompt(), "The file gave no text")]
    if case.formality != ORIGINAL:
        top.append(_card(f"As the agent was asked: {case.formality}", case.asked))
    if question.references or len(case.answers) == 1:
        top.append(
            _card("References" if len(question.references) > 1 else "Reference", "\n".join(question.references), "None")
        )
    titles = ["Answer A", "Answer B"] if len(case.answers) == 2 else ["Answer"]
    cut_off = " · cut off at the token limit" if case.cut_off else ""
    answers = [
        _card(f"{title} · {agent}{cut_off}", answer, "Empty")
        for title, (agent, answer) in zip(titles, case.answers, strict=True)
    ]

    ratings = case.ratings if raters is None else case.ratings[case.ratings.rater.isin(raters)]
    scale = case.criterion.scale
    rows = [tag("div", "jr-row", *top), tag("div", "jr-row jr-answers", *answers)]
    if len(ratings) > _MOST_SIDE_BY_SIDE or 1 < (ratings.justification == "").sum() < len(ratings):
        # Every verdict comes first, in a strip, so that the columns' width goes to the reasons.
        rows.append(tag("div", "jr-strip", *(_heading(rating, scale) for rating in ratings.itertuples())))
        ratings = ratings[ratings.justification != ""]
    columns = (
        tag("section", "jr-card jr-rater", _heading(r, scale), text(r.justification)) for r in ratings.itertuples()
    )
    st.html("".join([*rows, tag("div", "jr-row", *columns)]))


def _card(title: str, content: str, if_empty: str = "") -> str:
    body = text(content) if content else text(if_empty, "jr-absent")
    return tag("section", "jr-card jr-main", text(title, "jr-label"), body)


def _heading(rating: Any, scale: Scale) -> str:
    kind = _KINDS.get(rating.rater_kind, rating.rater_kind) + (_SWAPPED if rating.order == "BA" else "")
    if rating.status == "rated":
        verdict = text(scale.label(rating.value), f"jr-verdict {_shade(rating.value, scale)}", "span")
    else:
        verdict = text(f"no verdict: {rating.status}", "jr-verdict jr-none", "span")
    who = tag("div", "jr-who", text(rating.rater, "jr-name"), text(kind, "jr-label"))
    return tag("header", "jr-head", verdict, who)


def _shade(value: str, scale: Scale) -> str:
    low, high = scale.bounds
    share = 0.5 if scale.kind == "nominal" else (scale.number(value) - low) / (high - low)
    return "jr-high" if share > 0.6 else "jr-low" if share < 0.4 else "jr-middle"
