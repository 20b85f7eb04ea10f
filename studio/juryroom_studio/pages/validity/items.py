"""The questions that all pass, that all fail, and that favour weaker agents."""

from typing import NoReturn

import pandas as pd
import streamlit as st

from juryroom.charts.validity import items_scatter
from juryroom.features.validity import BACKWARDS, FEWEST_AGENTS, FLAGGED
from juryroom.workspace import Workspace
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import blind, draw, findings

_FIGURES = {"discrimination": "Discrimination", "low": "95% from", "high": "to", "p": "p"}


def show(set_name: str, scope: choices.Scope) -> None:
    found = reads.cached(Workspace.item_analysis, set_name, **scope, private=access.can_edit())
    findings.show(found.findings)
    if (found.questions.agents > 1).any():
        waiting = blind.items(set_name, scope["criterion"])
        rows = found.questions[found.questions["items"].map(waiting.isdisjoint)]
        left, right = st.columns([2, 1])
        with left:
            _listing(rows, scope)
            blind.say_left_out(len(found.questions) - len(rows), "question")
        # The chart can be downloaded, so it leaves out the private questions.
        if (public := rows[~rows.private]).discrimination.notna().any():
            with right:
                data, alt = public.drop(columns=["references", "items"]), "Each question's discrimination and mean"
                if clicked := draw.figure(items_scatter(public), data, "item-analysis", alt=alt, clickable=True):
                    _review(rows[rows.question_id == clicked[0]], f"The answers to {clicked[0]}", scope)
        st.caption(
            "Discrimination is the correlation, over agents, between the score on a question and on all the others. "
            "Below 0, weaker agents do better. With few agents that often happens by chance, and p is not corrected "
            "for the number of questions: the list is an order in which to read them. Click a row or a dot to do so."
        )
    draw.notes(found.notes)


def _listing(rows: pd.DataFrame, scope: choices.Scope) -> None:
    kinds = {kind.capitalize(): own for kind in FLAGGED if len(own := rows[rows.kind == kind])}
    if not kinds:
        st.info("No question to list: none is passed by all, failed by all, or reversed.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = choices.view({name: len(own) for name, own in kinds.items()}, "item_analysis")
        if st.button("Open these in Review", icon=":material/gavel:"):
            _review(kinds[kind], f"Item analysis: {kind.lower()}", scope)
    figures = _FIGURES if kind.lower() == BACKWARDS else {"references": "Reference"}
    columns = {"question": "Question", "agents": "Agents", **figures}
    look = {title: st.column_config.NumberColumn(format="%.2f") for title in _FIGURES.values()}
    look |= {"p": st.column_config.NumberColumn(format="%.3f"), "Question": st.column_config.TextColumn(width=300)}
    table = kinds[kind][list(columns)].dropna(axis=1, how="all").rename(columns=columns)
    picked = st.dataframe(
        table,
        hide_index=True,
        column_config=look,
        placeholder="",
        row_height=52,
        height=min(350, 38 + 52 * len(table)),
        on_select="rerun",
        selection_mode="single-cell",
    )
    if kind.lower() == BACKWARDS and kinds[kind].low.isna().any():
        st.caption(f"An interval needs scores from {FEWEST_AGENTS} agents.")
    for row, _ in picked["selection"]["cells"]:
        one = kinds[kind].iloc[[row]]
        _review(one, f"The answers to {one.question_id.iloc[0]}", scope)


def _review(rows: pd.DataFrame, title: str, scope: choices.Scope) -> NoReturn:
    choices.open_in_review(rows["items"].explode(), title, criterion=scope["criterion"], raters=scope["raters"])
