"""The Variants page's dialogs: generate drafts, write one wording, and edit the levels."""

from typing import Any

import pandas as pd
import streamlit as st

from juryroom import JuryroomError
from juryroom.errors import counted
from juryroom.frames import records
from juryroom.models import catalog, hub, specs
from juryroom.records import LEVELS
from juryroom.variants.slots import OWN_LEVEL
from juryroom_studio import draw, reads


@st.dialog("Generate variants")
def generate_dialog(set_name: str, lacking: pd.DataFrame) -> None:
    model = st.selectbox("Model", [catalog.REWRITER], accept_new_options=True, help=draw.MODEL_HELP)
    names = [name for name in reads.workspace().levels(set_name).name if name in set(lacking.level)]
    levels = st.multiselect("Levels", names, names)
    with st.expander("Your own server"):
        url = st.text_input("Address of an OpenAI-compatible server", placeholder="http://localhost:11434/v1").strip()
    try:
        needed = [specs.parse(model, "agent", url or None), specs.parse(catalog.ENTAILMENT, "judge")]
        count = int(lacking.level.isin(levels).sum())
        size = f"{counted(count, 'draft')}, for the wordings that are missing or rejected. It goes on if you leave."
        draw.notes((size, *hub.download_notes(needed if specs.has_runtime() else [])))
        if model == catalog.REWRITER and set(levels) - set(LEVELS):
            st.warning(OWN_LEVEL)
        if st.button("Generate", type="primary", disabled=not count, key="generate_go"):
            reads.workspace().generate_variants(set_name, model=model, base_url=url or None, levels=levels, wait=False)
            st.session_state.pop("view_variants", None)
            st.rerun()
    except JuryroomError as refusal:
        draw.refusal(refusal)


@st.dialog("Write a variant", width="medium")
def edit_dialog(set_name: str, row: dict[str, Any]) -> None:
    st.html(draw.text(f"{row['id']} · original", "jr-label") + draw.text(row["question"]))
    text = st.text_area(draw.escaped(row["level"].capitalize()), row["text"] or row["question"])
    if st.button("Save and accept", type="primary"):
        try:
            reads.workspace().accept_variants(pd.DataFrame([row | {"text": text}]), set_name)
        except JuryroomError as refusal:
            draw.refusal(refusal)
        else:
            st.rerun()


@st.dialog("Formality levels", width="large")
def levels_dialog(set_name: str) -> None:
    stored = reads.workspace().levels(set_name)
    st.caption(
        "The original comes first, as the baseline. Add a level in the last row, and change the numbers to reorder. "
        "Deleting a row takes its variants out of the questions."
    )
    columns = {
        "order": st.column_config.NumberColumn("Order", width=60),
        "name": st.column_config.TextColumn("Name", width=150),
        "description": st.column_config.TextColumn("How a model should write at this level", width=650),
    }
    table = stored.assign(order=range(1, len(stored) + 1), was=stored.name)
    edited = st.data_editor(
        table, column_order=list(columns), column_config=columns, num_rows="dynamic", hide_index=True, placeholder=""
    )
    if st.button("Save", type="primary"):
        rows = [row for row in records(edited.sort_values("order", kind="stable")) if row["name"] or row["description"]]
        wanted = [(row["name"] or "", row["description"] or "") for row in rows]
        rename = {row["was"]: row["name"] or "" for row in rows if row["was"] and row["was"] != row["name"]}
        try:
            st.session_state.level_notes = tuple(reads.workspace().save_levels(wanted, set_name, rename=rename))
        except JuryroomError as refusal:
            draw.refusal(refusal)
        else:
            st.rerun()
