"""Safer scores: without the flagged questions, or only on those dated after a cutoff."""

from typing import Any

import streamlit as st

from juryroom import JuryroomError
from juryroom.charts.contrasts import contrast_plot
from juryroom.features.contamination import SaferScores, place
from juryroom.frames import records
from juryroom.workspace import Workspace
from juryroom_studio.state import access, choices, reads
from juryroom_studio.state.choices import Scope
from juryroom_studio.widgets import draw, findings, score_parts, trust


def _scope(set_name: str) -> Scope | None:
    if not choices.rated_set():
        draw.next_step("There are no scores yet. Run agents and judges, or import ratings.", "Runs")
        return None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        return choices.scope(set_name)


def unflagged(set_name: str) -> None:
    if not (scope := _scope(set_name)):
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
    if not (scope := _scope(set_name)):
        return
    cutoffs = reads.cached(Workspace.cutoffs, set_name)
    with st.expander(f"Cutoffs: {cutoffs.cutoff.notna().sum()} of {len(cutoffs)} stated", cutoffs.cutoff.isna().all()):
        if access.can_edit():
            _cutoff_form(records(cutoffs))
        else:
            draw.notes(tuple(f"{row['agent']}: {row['cutoff'] or 'not stated'}" for row in records(cutoffs)))
    if cutoffs.cutoff.notna().any():
        _result(set_name, scope, reads.cached(Workspace.window_scores, set_name, **scope), "in the window")


def _cutoff_form(agents: list[dict[str, str]]) -> None:
    with st.form("cutoffs", border=False):
        st.caption("When each agent's training data ends, as a year, month or day. All sets share these.")
        columns, typed = st.columns(3), []
        for number, row in enumerate(agents):
            look: dict[str, Any] = {"placeholder": "2024-03", "key": f"cutoff_{row['agent']}_{row['cutoff']}"}
            typed.append(columns[number % 3].text_input(draw.escaped(row["agent"]), row["cutoff"] or "", **look))
        if not st.form_submit_button("Save cutoffs"):
            return
    try:
        for row, text in zip(agents, map(str.strip, typed), strict=True):
            if text != (row["cutoff"] or ""):
                reads.workspace().set_cutoff(row["agent"] if text else row["stated_for"], text or None)
    except JuryroomError as refusal:
        draw.refusal(refusal)
    else:
        st.rerun()


def _result(set_name: str, scope: Scope, found: SaferScores, kept: str) -> None:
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
    ranks = [
        {"Agent": row["agent"], f"Rank {kept} (plausible)": place(row), "Rank on all": place(row, "full_")}
        for row in records(found.ranks)
    ]
    st.dataframe(ranks, hide_index=True, width="content")
