"""The Variants page's dialogs: generate drafts, write one wording, and edit the levels."""

import uuid
from functools import partial
from typing import Literal

import pandas as pd
import streamlit as st

from juryroom.domain.records import LEVELS, NEXT_TURN
from juryroom.errors import counted
from juryroom.features.definitions import ENTAILMENT, REWRITER, download_notes, has_runtime, parse_model
from juryroom.features.sets import split_turns
from juryroom.features.variants import OWN_LEVEL
from juryroom.workspace import Workspace
from juryroom_studio.state import reads
from juryroom_studio.widgets import draw, launcher, refusals


@st.dialog("Generate variants")
def generate_dialog(set_name: str, lacking: pd.DataFrame) -> None:
    model = st.selectbox("Model", [REWRITER], accept_new_options=True, help=draw.MODEL_HELP)
    names = [name for name in reads.workspace().levels(set_name).name if name in set(lacking.level)]
    levels = st.multiselect("Levels", names, names)
    with st.expander("Your own server"):
        url = st.text_input("Address of an OpenAI-compatible server", placeholder="http://localhost:11434/v1").strip()
        key = st.text_input(launcher.KEY_VARIABLE, placeholder="None").strip()
    has_private = len(reads.cached(Workspace.questions, set_name, split="private"))
    send_private = bool(has_private) and launcher.send_private_input("generate_private")
    with refusals.shown():
        needed = [parse_model(model, "agent", url or None), parse_model(ENTAILMENT, "judge")]
        count = int(lacking.level.isin(levels).sum())
        size = f"{counted(count, 'draft')}, for the wordings that are missing or rejected. It goes on if you leave."
        draw.notes((size, *download_notes(needed if has_runtime() else [])))
        if model == REWRITER and set(levels) - set(LEVELS):
            st.warning(OWN_LEVEL)
        if st.button("Generate", type="primary", disabled=not count, key="generate_go"):
            generate = partial(reads.workspace().generate_variants, set_name, model=model, levels=levels, wait=False)
            generate(base_url=url or None, key_variable=key, send_private=send_private)
            st.session_state.pop("view_variants", None)
            st.rerun()


@st.dialog("Write a variant", width="medium")
def edit_dialog(set_name: str, row: dict[str, str]) -> None:
    turns, typed = split_turns(row["question"]), []
    for number, (old, new) in enumerate(zip(turns, split_turns(row["text"] or row["question"]), strict=True), start=1):
        which = f", turn {number}" if len(turns) > 1 else ""
        st.html(draw.text(f"{row['id']} · original{which}", "jr-label") + draw.text(old))
        typed.append(st.text_area(draw.escaped(row["level"].capitalize()) + which, new))
    text = NEXT_TURN.join(typed)
    if st.button("Save and accept", type="primary"):
        with refusals.shown():
            reads.workspace().accept_variants(pd.DataFrame([row | {"text": text}]), set_name)
            st.rerun()


def levels_dialog(set_name: str) -> None:
    """Each row is a level's id on the form, with its stored name and description."""
    _levels(set_name, [(uuid.uuid4().hex, name, how) for name, how in reads.workspace().levels(set_name).to_numpy()])


@st.dialog("Formality levels", width="large")
def _levels(set_name: str, rows: list[tuple[str, str, str]]) -> None:
    def move_up(place: int) -> None:
        rows.insert(place - 1, rows.pop(place))

    st.caption("The original comes first, as the baseline. Removing a level takes its variants out of the questions.")
    typed = []
    for place, (key, name, description) in enumerate(rows):
        labels: Literal["collapsed", "visible"] = "collapsed" if place else "visible"
        with st.container(horizontal=True, vertical_alignment="bottom"):
            new = st.text_input("Name", name, key=f"{key}_name", label_visibility=labels, width=180)
            how = st.text_input("How a model should write", description, key=f"{key}_how", label_visibility=labels)
            st.button("Move up", key=f"{key}_up", disabled=not place, on_click=move_up, args=(place,))
            st.button("Remove", key=f"{key}_remove", on_click=rows.remove, args=(rows[place],))
        typed += [(name, new, how)] if name or new or how else []
    with st.container(horizontal=True):
        save = st.button("Save", type="primary")
        st.button("Add a level", on_click=rows.append, args=((uuid.uuid4().hex, "", ""),), key="add_level")
    if save:
        wanted, rename = [(new, how) for _, new, how in typed], {old: new for old, new, _ in typed if old}
        with refusals.shown():
            st.session_state.level_notes = tuple(reads.workspace().save_levels(wanted, set_name, rename=rename))
            st.rerun()
