"""Questions: import a file, or add and edit in a grid, with the variants beside each question."""

import pandas as pd
import streamlit as st

from juryroom import JuryroomError
from juryroom.demo import SET_NAME as DEMO
from juryroom.errors import counted
from juryroom_studio import choices, draw, grid, reads, transfer


def open_demo() -> None:
    choices.put("set", reads.workspace().load_demo())
    st.switch_page(choices.page("Review"))


@st.dialog("New set")
def new_set() -> None:
    with st.form("new_set", border=False):
        name = st.text_input("Name")
        if st.form_submit_button("Create", type="primary"):
            try:
                reads.workspace().save_questions(pd.DataFrame(), name)
            except JuryroomError as refusal:
                draw.refusal(refusal)
            else:
                transfer.show_set(name)


def welcome() -> None:
    st.title("Can I trust this score?")
    st.write(
        "Write questions, have agents answer and judges rate, settle their disagreements, and see how far they agree."
    )
    demo, own = st.columns(2)
    with demo.container(border=True):
        st.subheader("Look around first")
        st.write(
            "The demo has 48 science questions in three wordings, with the recorded answers of two small models "
            "and the verdicts of four judges. It needs no key and no download."
        )
        if st.button("Open the demo", type="primary"):
            open_demo()
    with demo.container(border=True):
        st.subheader("Type your own questions")
        st.write("Name a set, then fill in a grid.")
        if st.button("New set"):
            new_set()
    with own.container(border=True):
        st.subheader("Import a file")
        transfer.import_form(None)


def questions_of(set_name: str) -> None:
    questions = reads.cached("questions", set_name)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Questions")
        if st.button("Import", icon=":material/upload:"):
            transfer.import_dialog(set_name)
        if st.button("Export", icon=":material/download:"):
            transfer.export_dialog(set_name)
        if st.button("New set", icon=":material/add:"):
            new_set()
        if DEMO not in list(reads.workspace().sets().name) and st.button("Open the demo", type="tertiary"):
            open_demo()

    if summary := st.session_state.pop("stored", None):
        st.success(str(summary), icon=":material/check:")
        draw.notes(summary.notes)
    with st.container(horizontal=True, vertical_alignment="center"):
        if questions.empty:
            st.info("This set has no questions yet. Type the first in the grid below, or import a file.")
        else:
            variants = sum((questions[level] != "").sum() for level in ("formal", "neutral", "casual"))
            st.caption(f"{counted(len(questions), 'question')} and {counted(variants, 'variant')}.")
            rated = summary is not None and summary.noun == "rating"
            st.page_link(
                choices.page("Review" if rated else "Runs"),
                label="Review the disagreements" if rated else "Run agents on them",
            )
    with st.container(key="grid"):
        grid.edit_questions(set_name, questions)


if chosen := choices.set_name():
    questions_of(chosen)
else:
    welcome()
