"""Two agents on the same questions."""

from typing import NamedTuple

import streamlit as st

from juryroom import frames
from juryroom.charts.leaderboard import difference_plot
from juryroom.domain.estimate import Estimate
from juryroom.domain.records import ORIGINAL
from juryroom.features.scores import Gap, HeadToHead
from juryroom.workspace import Workspace
from juryroom_studio.pages.results import answers
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, score_parts

_ONE_COMPARISON = "This p is for a pair chosen beforehand. If you picked it from the leaderboard, go by Holm's p."


class _Differing(NamedTuple):
    question_id: str
    question: str
    formality: str
    references: list[str]
    points: list[str]
    a_score: float
    b_score: float
    a_item_score: float
    b_item_score: float
    a_answer: str
    b_answer: str


def show(set_name: str, scope: choices.Scope) -> None:
    agents = list(reads.cached(Workspace.leaderboard, set_name, **scope).agents.agent)
    if len(agents) < 2:
        st.info("A comparison needs two agents with rated answers. Launch a run with another, or widen the filter.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        a = choices.one("Agent A", "a", agents, width=260)
        b = choices.one("Agent B", "b", [agent for agent in agents if agent != a], width=260)
        metric, title = score_parts.metric(set_name, scope)
        everyone = len(agents) > 2 and choices.switch("Also A against every agent", "everyone")
    found = reads.cached(Workspace.compare, a, b, set_name, **scope, metric=metric)
    gap = found.difference
    score_parts.finding(found.sentence)
    title = title.partition(":")[0]
    test = "" if gap.p is None else f" · {gap.test} test"
    draw.tiles(
        _tile(f"{title} of A, {a}", found.a_score),
        _tile(f"{title} of B, {b}", found.b_score),
        _tile("A minus B", gap, test),
    )
    warning = [f"Caution: {gap.warning}."] if gap.warning else []
    draw.notes((*warning, *found.notes, *([_ONE_COMPARISON] if len(agents) > 2 else [])))
    if everyone:
        _against_all(set_name, scope, a)
    _differing(set_name, found)


def _tile(title: str, figure: Estimate, more: str = "") -> tuple[str, str, str]:
    interval = figure.reason if figure.low is None else figure.interval_text(named=True)
    value = "undefined" if figure.value is None else f"{figure.value:z.3f}"
    return title, value, f"{interval} · {figure.sample}{more}"


def _against_all(set_name: str, scope: choices.Scope, agent: str) -> None:
    gaps = reads.cached(Workspace.comparisons, set_name, **scope, against=agent)
    gaps = gaps.sort_values("value", kind="stable")
    st.subheader("A's mean minus each other agent's")
    plot = difference_plot(gaps, [gap.verdict for gap in frames.rows(gaps, Gap)])
    clicked = draw.figure(plot, gaps, "differences", alt="Agent A's difference from each other agent", clickable=True)
    st.caption("Each pair is compared on the questions that both answered. Click a dot to make that agent B.")
    draw.notes(score_parts.cautions(gaps, "b"))
    if clicked:
        choices.put("b", clicked[0])
        st.rerun()


def _differing(set_name: str, found: HeadToHead) -> None:
    differing = found.differing
    if differing.empty:
        st.info("They differ on no question that both have a score for.")
        return
    sides = {"A is better": differing[differing.difference > 0], "B is better": differing[differing.difference < 0]}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Where they differ", width="content")
        side = choices.view({name: len(rows) for name, rows in sides.items() if len(rows)}, "differing")
        rows = sides[side]
        if st.button("Open these in Review", icon=":material/gavel:"):
            better, worse = (found.a, found.b) if side == "A is better" else (found.b, found.a)
            answers.review(rows, f"Where {better} does better than {worse}", found.criterion)
    st.caption("The widest gap first. Of a question's variants and repeats, these are the two furthest apart.")
    shown = answers.paged(rows, set_name, found.criterion, f"differing_{found.a}_{found.b}_{side}")
    st.html("".join(_question(row, found) for row in frames.rows(shown, _Differing)) or "<p></p>")


def _question(row: _Differing, found: HeadToHead) -> str:
    means = f"means {row.a_score:.3g} and {row.b_score:.3g}"
    alone = (row.a_score, row.b_score) == (row.a_item_score, row.b_item_score)
    asked = "Question" if row.formality == ORIGINAL else f"Question, {row.formality}"
    cards = (
        score_parts.card(asked, row.question, "No text"),
        score_parts.card(f"A, {found.a} · score {row.a_item_score:.3g}", row.a_answer),
        score_parts.card(f"B, {found.b} · score {row.b_item_score:.3g}", row.b_answer),
    )
    top = score_parts.heading(row.question_id, *([] if alone else [means]), references=row.references)
    return top + answers.points(row.points) + draw.tag("div", "jr-row", *cards)
