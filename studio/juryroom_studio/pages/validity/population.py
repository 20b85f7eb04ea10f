"""The set against real use."""

import pandas as pd
import streamlit as st

from juryroom.charts.validity import mix_plot, reweighted_plot
from juryroom.features.validity import REWEIGHTED, Population
from juryroom.workspace import Workspace
from juryroom_studio.pages.validity import saving
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, findings, score_parts, uploads


def show(set_name: str, scope: choices.Scope) -> None:
    found = reads.cached(Workspace.population, set_name, **scope)
    saving.show_notes()
    findings.show(found.findings)
    if access.can_edit():
        with st.container(horizontal=True):
            if st.button("Type the mix", icon=":material/edit:"):
                _mix_form(set_name, found)
            if st.button("Import real queries", icon=":material/upload:"):
                _queries_form(set_name)
            if (found.origin or found.shift.n) and st.button("Forget both", type="tertiary"):
                saving.attempt(lambda: reads.workspace().state_mix(None, set_name))
    if not found.origin:
        return
    left, right = st.columns([2, 3])
    with left:
        alt = "Each topic's share of the set and of production"
        clicked = draw.figure(mix_plot(found.topics), found.topics, "topics", alt=alt, clickable=len(found.scores) > 0)
        if clicked and (questions := list(reads.workspace().questions(set_name, tag=clicked[0]).id)):
            score_parts.review(set_name, scope, f"The answers on {clicked[0]}", questions=questions)
    weighted = found.scores[found.scores.way == REWEIGHTED]
    if len(weighted):
        with right:
            plot, alt = reweighted_plot(found.scores), "Each agent's score, as the set is and re-weighted"
            score_parts.agents_chart(plot, found.scores, "reweighted", alt, set_name, scope)
        st.caption(
            "A re-weighted score is each topic's mean times its share of production. It is as precise as a plain "
            "sample of the effective size, which is smaller where few questions carry much weight."
        )
        with st.expander("The re-weighted scores as a table"):
            columns = {"agent": "Agent", "effective": "Effective size"}
            draw.estimates(weighted.round({"effective": 1}), columns, "Score (95% interval)")
    draw.notes((*(score_parts.cautions(weighted, "agent") if len(weighted) else ()), *found.notes))


@st.dialog("The production mix")
def _mix_form(set_name: str, found: Population) -> None:
    st.caption("Each topic's share of real use, in any unit. Topics are tags; add those that the set lacks.")
    shares = dict(zip(found.topics.topic, 100 * found.topics.share, strict=True))
    shares = shares or dict.fromkeys(reads.cached(Workspace.questions, set_name).tags.explode().dropna())
    given = pd.DataFrame(shares.items(), columns=["Topic", "Share"]).astype({"Topic": "string", "Share": float})
    column = st.column_config.NumberColumn(min_value=0, format="%.3g", help="A topic left empty is no part of the mix")
    edited = st.data_editor(given, num_rows="dynamic", hide_index=True, column_config={"Share": column}, placeholder="")
    if st.button("Save", type="primary"):
        typed = edited.dropna(subset="Share").fillna({"Topic": ""}).groupby("Topic", sort=False).Share.sum()
        saving.attempt(lambda: reads.workspace().state_mix(dict(zip(typed.index, typed, strict=True)), set_name))


@st.dialog("Import real queries")
def _queries_form(set_name: str) -> None:
    st.caption("A random sample, with a `query` column or one on each line. A `topic` column gives the mix. Not kept.")
    file = st.file_uploader("Text, CSV, TSV, xlsx, JSON, JSONL or Parquet", key="queries_file")
    reading = uploads.table(file)
    predict: bool | list[str] = st.checkbox("Have a classifier guess the topics from the set's tags (--predict)")
    if predict:
        tags = reads.cached(Workspace.questions, set_name).tags.explode().dropna().unique()
        predict = st.multiselect("The tags that are topics (--predict A,B)", tags, placeholder="All") or True
    if st.button("Import", type="primary", disabled=reading is None) and file and reading:
        saving.attempt(lambda: reads.workspace().import_queries(file, set_name, predict=predict, **reading))
