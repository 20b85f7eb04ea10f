"""Wording: each agent's score on the original against its score on the accepted variants."""

import streamlit as st

from juryroom.charts.contrasts import contrast_plot
from juryroom.errors import counted
from juryroom.features.contamination import MIMICS, WordingGap
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, findings, score_parts, trust


def show(set_name: str) -> None:
    if not choices.rated_set():
        draw.next_step("This check needs scores on the originals and on accepted variants.", "Variants", "Runs")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        scope = choices.scope(set_name)
    found: WordingGap = reads.cached(Workspace.wording_gap, set_name, **scope)
    if not found.drops.n.any():
        draw.next_step("Not checked: no question has a score in both the original and a variant.", "Variants", "Runs")
        return
    trust.strip(set_name, scope["criterion"], scope["raters"])
    plot, alt = contrast_plot(found.scores, found.drops, "wording"), "Each agent on the originals and on the variants"
    data = found.scores.merge(found.drops.add_prefix("drop_"), left_on="agent", right_on="drop_agent")
    if clicked := draw.figure(plot, data.drop(columns="drop_agent"), "wording-gap", alt=alt, clickable=True):
        score_parts.review(set_name, scope, f"The answers of {clicked[0]}", agents=clicked[:1])
    st.caption(
        "A model that has memorised a question does worse once it is reworded. Each original is paired with the mean "
        f"of its variants, and only a drop counts, with Holm's correction for the number of agents. {MIMICS}"
    )
    findings.show(found.findings)
    draw.notes((*score_parts.cautions(found.drops, "agent"), *found.notes))
    for row in found.drops[found.drops.only_original > 0].itertuples():
        with st.container(horizontal=True, vertical_alignment="center"):
            words = f"{counted(row.only_original, 'question')} passed only in the original"
            if st.button("Review", key=f"only_original_{row.agent}", icon=":material/gavel:"):
                items = found.questions["items"][found.questions.agent == row.agent].explode()
                choices.open_in_review(
                    items, f"{row.agent}: {words}", criterion=found.criterion, raters=scope["raters"]
                )
            draw.words(f"{row.agent}: {words}. Chance alone would give about {row.by_chance:.1f}.")
