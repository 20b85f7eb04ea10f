"""Safer scores: on reworded questions, without the flagged ones, or only on those dated after a cutoff."""

import pandas as pd
import streamlit as st

from juryroom import JuryroomError
from juryroom.charts.scores import contrast_plot
from juryroom.errors import counted
from juryroom.features.contamination import MIMICS, SaferScores
from juryroom.frames import records
from juryroom.workspace import Workspace
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, findings, refusals, score_parts, trust

_NO_SCORES = "There are no scores yet. Run agents and judges, or import ratings."


def _scope(set_name: str, if_unrated: str, *pages: str) -> choices.Scope | None:
    if not choices.rated_set():
        draw.next_step(if_unrated, *pages, "Runs")
        return None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        return choices.scope(set_name)


def wording(set_name: str) -> None:
    if not (scope := _scope(set_name, "This check needs scores on originals and on accepted variants.", "Variants")):
        return
    found = reads.cached(Workspace.wording_gap, set_name, **scope)
    if not found.drops.n.any():
        draw.next_step("Not checked: no question has a score in both the original and a variant.", "Variants", "Runs")
        return
    trust.strip(set_name, scope["criterion"], scope["raters"])
    plot, alt = contrast_plot(found.scores, found.drops, "wording"), "Each agent on the originals and on the variants"
    data = found.scores.merge(found.drops.add_prefix("drop_"), left_on="agent", right_on="drop_agent")
    score_parts.agents_chart(plot, data.drop(columns="drop_agent"), "wording-gap", alt, set_name, scope)
    st.caption(
        "A model that has memorised a question does worse once it is reworded. Each original is paired with the mean "
        f"of its variants, and only a drop counts, with Holm's correction for the number of agents. {MIMICS}"
    )
    findings.show(found.findings)
    draw.notes((*score_parts.cautions(found.drops, "agent"), *found.notes))
    listed = found.drops[found.drops.only_original > 0]
    for agent, count, by_chance in zip(listed.agent, listed.only_original, listed.by_chance, strict=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            words = f"{agent}: {counted(count, 'question')} passed only in the original"
            if st.button("Review", key=f"only_original_{agent}", icon=":material/gavel:"):
                items = found.questions["items"][found.questions.agent == agent].explode()
                choices.open_in_review(items, words, criterion=found.criterion, raters=scope["raters"])
            draw.words(f"{words}. Chance alone would give about {by_chance:.1f}.")


def unflagged(set_name: str) -> None:
    if not (scope := _scope(set_name, _NO_SCORES)):
        return
    checks = reads.cached(Workspace.flags, set_name)
    if checks.empty:
        st.info("Not checked: nothing has flagged a question yet. Run Corpus overlap or Likelihood first.")
        return
    chosen = choices.several("Checks that count", "checks", list(checks.check), "All but answer order")
    try:
        found = reads.cached(Workspace.flagged_scores, set_name, **scope, checks=chosen)
    except JuryroomError as refusal:
        st.info(draw.escaped(str(refusal)))
        return
    _result(set_name, scope, found, "on the unflagged")


def window(set_name: str) -> None:
    if not (scope := _scope(set_name, _NO_SCORES)):
        return
    cutoffs = reads.cached(Workspace.cutoffs, set_name)
    stated = int(cutoffs.cutoff.notna().sum())
    with st.expander(f"Cutoffs: {stated} of {len(cutoffs)} stated", expanded=not stated):
        if access.can_edit():
            _cutoff_form(records(cutoffs))
        else:
            draw.notes(tuple(f"{row['agent']}: {row['cutoff'] or 'not stated'}" for row in records(cutoffs)))
    if stated:
        _result(set_name, scope, reads.cached(Workspace.window_scores, set_name, **scope), "in the window")


def _cutoff_form(agents: list[dict[str, str]]) -> None:
    with st.form("cutoffs", border=False):
        st.caption("When each agent's training data ends, as a year, month or day. All sets share these.")
        columns, typed = st.columns(3), []
        for number, row in enumerate(agents):
            label, key = draw.escaped(row["agent"]), f"cutoff_{row['agent']}_{row['cutoff']}"
            typed.append(columns[number % 3].text_input(label, row["cutoff"] or "", key=key, placeholder="2024-03"))
        if not st.form_submit_button("Save cutoffs"):
            return
    with refusals.shown():
        for row, text in zip(agents, map(str.strip, typed), strict=True):
            if text != (row["cutoff"] or ""):
                reads.workspace().set_cutoff(row["agent"] if text else row["stated_for"], text or None)
        st.rerun()


def _result(set_name: str, scope: choices.Scope, found: SaferScores, kept: str) -> None:
    if found.scores.empty:
        st.info(score_parts.NOTHING)
        return
    trust.strip(set_name, scope["criterion"], scope["raters"])
    plot, alt = contrast_plot(found.scores, found.differences, "group"), "Each agent on the two groups of questions"
    if clicked := draw.figure(plot, found.scores.drop(columns="items"), "safer-scores", alt=alt, clickable=True):
        items = found.scores.set_index(["agent", "group"])["items"][clicked[0], clicked[1]]
        choices.open_in_review(items, ", ".join(clicked), criterion=found.criterion, raters=scope["raters"])
    st.caption(
        "The two groups hold different questions, so a gap may also mean that one group is easier. "
        "Click a dot to read its answers."
    )
    draw.notes((*found.notes, *score_parts.cautions(found.scores, "agent", "group")))
    findings.show(found.findings)
    st.subheader(f"The ranking {kept}")
    score_parts.finding(found.ranking.sentence)
    ranks = pd.DataFrame(found.ranks_in_words(), columns=["Agent", f"Rank {kept} (plausible)", "Rank on all"])
    st.dataframe(ranks, hide_index=True, width="content")
