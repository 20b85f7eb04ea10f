"""Whether the ranking changes with the rater."""

import streamlit as st

from juryroom.charts.grids import rank_grid
from juryroom.charts.raters import rater_intervals
from juryroom.features.scores import METHODS
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, score_parts

_REVERSALS = {
    "a": "Agent A",
    "b": "Agent B",
    "a_rater": "Puts A ahead",
    "a_lead": "By",
    "b_rater": "Puts B ahead",
    "b_lead": "By ",
    "p": "Corrected p",
    "firm": "Beyond chance",
}


def show(set_name: str, scope: choices.Scope) -> None:
    found = reads.cached(Workspace.rankings, set_name, **scope)
    if found.ranks.empty:
        st.info(score_parts.NOTHING)
        return
    people = found.against
    others = found.matches.sort_values("kind", key=lambda kinds: kinds != "model-labelled", kind="stable").rater
    with st.container(horizontal=True, vertical_alignment="bottom"):
        against = choices.one("Match with the ranking by", "against", [*filter(None, [people]), *others], width=260)
        method = choices.one("Correlation", "correlation", METHODS, width=170)
    if (against, method) != (people, "kendall"):
        found = reads.cached(Workspace.rankings, set_name, **scope, against=against, correlation=method)
    score_parts.finding(found.sentence)
    if len(found.matches):
        st.subheader("How well each ranking matches")
        plot = rater_intervals(found.matches, METHODS[method], span=(-1, 1))
        draw.figure(plot, found.matches, "ranking-matches", alt="Each rater's rank correlation, with its interval")
        meaning = f"1 is the same order of the agents as by {found.against}, 0 no relation, -1 the reverse."
        st.caption(draw.escaped(meaning))
    nobody = [] if people else ["No person has rated these answers, so no ranking here is people's."]
    draw.notes((*score_parts.cautions(found.matches, "rater"), *nobody, *found.notes))

    st.subheader("Each agent's rank by each rater")
    plot = rank_grid(found.ranks, found.against)
    score_parts.agents_chart(plot, found.ranks, "ranks", "Each agent's rank by each rater", set_name, scope)
    st.caption("Darker is better. Rulings play no part here. Click a cell to read that agent's answers.")
    if len(found.reversals):
        with st.expander("The pairs of agents that raters order differently"):
            table = found.reversals.round({"a_lead": 3, "b_lead": 3}).rename(columns=_REVERSALS)
            st.dataframe(table, hide_index=True)
